package cluster

import (
	"context"
	"fmt"
	"net/url"

	"howdah.dev/howdah/internal/render"
)

// ScrapeTarget is a port at which an instance serves metrics.
type ScrapeTarget struct {
	render.Ref
	Rack, Port    string
	Address, Path string
	Maintenance   bool
}

// ScrapeTargets includes instances that are down, so that Prometheus sees that they are.
// It leaves out services that were stopped on purpose.
func (m *Manager) ScrapeTargets(ctx context.Context) (targets []ScrapeTarget, err error) {
	all, err := m.glancedClusters(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range sortedKeys(all) {
		current := all[name]
		for _, instance := range current.instances() {
			for _, port := range instance.Ports {
				if port.Metrics == "" || current.service(instance.Service).Stopped {
					continue
				}
				at, err := url.Parse(port.Metrics)
				if err != nil {
					return nil, fmt.Errorf("cannot read where %s serves metrics: %w", instance.Ref, err)
				}
				targets = append(targets, ScrapeTarget{
					Ref: instance.Ref, Rack: current.Racks[instance.Host], Port: port.Name,
					Address: at.Host, Path: at.Path, Maintenance: current.Maintenance[instance.Host],
				})
			}
		}
	}
	return targets, nil
}
