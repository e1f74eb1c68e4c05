package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// roster is who belongs to a service at one moment, and how each is doing. A plan and
// the steps that carry it out both judge by one, so they apply the same rules.
type roster struct {
	cluster  *state
	service  *serviceState
	hosts    map[string]fleet.Host
	observed map[render.Ref]wire.InstanceStatus
}

func (m *Manager) currentRoster(ctx context.Context, target Target) (roster, error) {
	current, service, err := m.targetService(ctx, target)
	if err != nil {
		return roster{}, err
	}
	hosts := m.hosts(ctx, sortedKeys(current.Racks))
	return roster{cluster: current, service: &service, hosts: hosts, observed: observedIn(current.Name, hosts)}, nil
}

func (p *planner) roster(desired *state, service string) roster {
	return roster{cluster: desired, service: desired.service(service), hosts: p.fleetByName, observed: p.observed}
}

func (r roster) ref(component, host string) render.Ref {
	return render.Ref{Cluster: r.cluster.Name, Service: r.service.Name, Component: component, Host: host}
}

func (r roster) healthy(ref render.Ref) bool {
	return r.hosts[ref.Host].Online && r.observed[ref].State == wire.Healthy
}

// dependable leaves out an instance in maintenance, which can go down at any moment.
func (r roster) dependable(ref render.Ref) bool {
	return r.healthy(ref) && !r.cluster.Maintenance[ref.Host]
}

func (s *serviceState) instancesOf(component string) []placed {
	own := make([]placed, 0, count(s.Instances, func(instance placed) bool { return instance.Component == component }))
	for _, instance := range s.Instances {
		if instance.Component == component {
			own = append(own, instance)
		}
	}
	return own
}

func (r roster) departing(component string) []placed {
	return slices.DeleteFunc(slices.Clone(r.cluster.Departing), func(instance placed) bool {
		return instance.Service != r.service.Name || instance.Component != component
	})
}

// seated returns the instances that count towards a majority.
func (r roster) seated(component string) []placed {
	return slices.DeleteFunc(append(r.service.instancesOf(component), r.departing(component)...), func(instance placed) bool {
		return r.cluster.Unseated[instance.String()]
	})
}

// outage says why a component cannot do without some hosts, going by numbers alone.
func (r roster) outage(component string, without []string, up func(render.Ref) bool) string {
	rules := r.service.Rules[component]
	if !rules.Quorum && !rules.Roles {
		return ""
	}
	seated := r.seated(component)
	left := count(seated, func(instance placed) bool { return up(instance.Ref) && !slices.Contains(without, instance.Host) })
	switch {
	case rules.Quorum && len(seated) > 2 && !majority(left, len(seated)):
		return fmt.Sprintf("only %d of its %d members would be up, which is no majority", left, len(seated))
	case rules.Roles && len(seated) > 1 && left == 0:
		return "no other instance would be up"
	}
	return ""
}

func majority(part, whole int) bool { return 2*part > whole }

func count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

// runner chooses where a hook that is about others runs: in the leader if that can be.
func (r roster) runner(component, hook string, about []string) (chosen render.Ref, found bool) {
	in := r.service.Rules[component].Hooks[hook].In
	// One that is departing may be all that runs until a plan has added the others.
	for _, instance := range append(r.service.instancesOf(in), r.departing(in)...) {
		if !r.healthy(instance.Ref) || in == component && slices.Contains(about, instance.Host) {
			continue
		}
		if !found || r.observed[instance.Ref].Leader {
			chosen, found = instance.Ref, true
		}
	}
	return chosen, found
}

// hookScene describes a service to one of its hooks.
func (m *Manager) hookScene(ctx context.Context, r roster, component, hook string, groups [][]string) (capability.Scene, error) {
	scene, in := capability.Scene{Component: component, Groups: groups}, r.service.Rules[component].Hooks[hook].In
	for _, name := range slices.Compact([]string{component, in}) {
		staying := r.service.instancesOf(name)
		for i, instance := range append(staying, r.departing(name)...) {
			seen, present := r.observed[instance.Ref]
			// Until its turn comes, it listens where its old files say.
			if name == in && present && seen.Configured != instance.Digest {
				if running, err := loadInstance(ctx, m.db, seen.Configured); err == nil {
					instance.Ports = running.Ports
				} else if !errors.Is(err, db.ErrNotFound) {
					return scene, err
				}
			}
			member := capability.Member{
				Component: name, Host: instance.Host, ID: instance.ID, Address: instance.Address, Rack: r.cluster.Racks[instance.Host],
				Ports: map[string]string{}, Healthy: r.healthy(instance.Ref), Maintenance: r.cluster.Maintenance[instance.Host],
				Leaving: i >= len(staying), Arriving: i < len(staying) && !present,
			}
			for _, port := range instance.Ports {
				member.Ports[port.Name] = net.JoinHostPort(cmp.Or(port.IP, instance.Address), strconv.Itoa(port.Number))
			}
			scene.Members = append(scene.Members, member)
		}
	}
	return scene, nil
}
