package cluster

import (
	"context"
	"slices"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/survey"
	"howdah.dev/howdah/internal/window"
	"howdah.dev/howdah/internal/wire"
)

// Summary is a Status whose size does not grow with the cluster. Its services have no instances.
type Summary struct {
	Status
	Hosts      int
	Components []ComponentSummary
	// Usage is what the masters last said of all their workers.
	Usage     []survey.Usage
	Instances window.Page[ServiceInstance]
}

// ComponentSummary counts a component's instances.
type ComponentSummary struct {
	Service, Name                               string
	Instances, Healthy, Stopped, Stale, Drifted int
	// URL is the web page of the one that leads, if the component has pages and only a few instances.
	URL string
}

// ServiceInstance is an instance of a service.
type ServiceInstance struct {
	Service string
	InstanceStatus
}

// InstanceQuery chooses the instances of a service or of a host. With neither, it chooses none.
type InstanceQuery struct {
	Service, Host string
	window.Window
}

// mostMasters tells a component with one page that matters from workers, each with a page of its own.
const mostMasters = 3

// Summary counts a cluster's instances, and lists those that a query asks for.
func (m *Manager) Summary(ctx context.Context, name string, query InstanceQuery) (summary Summary, err error) {
	current, err := m.glance(ctx, name)
	if err != nil {
		return summary, err
	}
	if _, err := current.selected(query.Service); err != nil {
		return summary, err
	}
	// Masters come first, or a long list of workers would hide them.
	listed := map[[2]string]*window.Page[ServiceInstance]{}
	enough := window.Window{Limit: query.Offset + query.Limit}
	if query.Limit == 0 {
		enough.Limit = 0
	}
	summary.Status, err = m.status(ctx, current, true, func(service *ServiceStatus, row *InstanceStatus) {
		summary.count(service.Name, row)
		wanted := query.Service+query.Host != "" && (query.Service == "" || query.Service == service.Name) && (query.Host == "" || query.Host == row.Host)
		if wanted && query.Admits(row.troubled(), row.Host, row.Component, row.Rack) {
			key := [2]string{service.Name, row.Component}
			if listed[key] == nil {
				listed[key] = &window.Page[ServiceInstance]{}
			}
			listed[key].Add(enough, ServiceInstance{service.Name, *row})
		}
	})
	slices.SortStableFunc(summary.Components, func(a, b ComponentSummary) int { return a.Instances - b.Instances })
	for at, component := range summary.Components {
		if component.Instances > mostMasters || current.service(component.Service).Rules[component.Name].has(pack.HookSurvey) {
			summary.Components[at].URL = ""
		}
		if own := listed[[2]string{component.Service, component.Name}]; own != nil {
			for _, instance := range own.Items {
				summary.Instances.Add(query.Window, instance)
			}
			summary.Instances.Total += own.Total - len(own.Items)
		}
	}
	summary.Hosts, summary.Usage = len(current.Racks), m.lastSight(current).usage
	return summary, err
}

func (row *InstanceStatus) troubled() bool {
	return row.State != string(wire.Healthy) || row.Stale || len(row.Drifted) > 0
}

// count relies on a component's instances coming together.
func (s *Summary) count(service string, row *InstanceStatus) {
	if last := len(s.Components) - 1; last < 0 || s.Components[last].Service != service || s.Components[last].Name != row.Component {
		s.Components = append(s.Components, ComponentSummary{Service: service, Name: row.Component, URL: row.URL})
	}
	component := &s.Components[len(s.Components)-1]
	component.Instances++
	switch wire.State(row.State) {
	case wire.Healthy:
		component.Healthy++
	case wire.Stopped:
		component.Stopped++
	}
	if row.Stale {
		component.Stale++
	}
	if len(row.Drifted) > 0 {
		component.Drifted++
	}
	if row.Leader {
		component.URL = row.URL
	}
}
