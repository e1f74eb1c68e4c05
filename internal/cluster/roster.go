package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// roster is who belongs to a service at one moment, and how each is doing. A plan and
// the steps that carry it out both judge by one, so they apply the same rules.
type roster struct {
	cluster *state
	service *serviceState
	hosts   map[string]fleet.Host
	// ports, if set, keeps what portsOf has worked out for a state that no longer changes.
	ports *sync.Map
}

// currentRoster needs a target that names a service. Its cluster is shared, and must not be edited.
func (m *Manager) currentRoster(ctx context.Context, target Target) (roster, error) {
	current, err := m.glance(ctx, target.Cluster)
	if err != nil {
		return roster{}, err
	}
	services, err := current.selected(target.Service)
	if err != nil {
		return roster{}, err
	}
	return roster{cluster: current.state, service: &services[0], hosts: m.hostsOf(ctx, current.state), ports: &current.ports}, nil
}

func (p *planner) roster(desired *state, service string) roster {
	return roster{cluster: desired, service: desired.service(service), hosts: p.fleetByName}
}

func (r roster) ref(component, host string) render.Ref {
	return render.Ref{Cluster: r.cluster.Name, Service: r.service.Name, Component: component, Host: host}
}

func (r roster) observed(ref render.Ref) (status wire.InstanceStatus, present bool) {
	return observedOn(r.hosts[ref.Host], ref)
}

// seen is the zero status for an instance that its host does not have.
func (r roster) seen(ref render.Ref) wire.InstanceStatus {
	status, _ := r.observed(ref)
	return status
}

func (r roster) healthy(ref render.Ref) bool {
	return r.hosts[ref.Host].Online && r.seen(ref).State == wire.Healthy
}

// dependable leaves out an instance in maintenance, which can go down at any moment.
func (r roster) dependable(ref render.Ref) bool {
	return r.healthy(ref) && !r.cluster.Maintenance[ref.Host]
}

// instancesOf returns a list that the caller may append to, but not edit. A component's instances lie together.
func (s *serviceState) instancesOf(component string) []placed {
	first := 0
	for first < len(s.Instances) && s.Instances[first].Component != component {
		first++
	}
	end := first
	for end < len(s.Instances) && s.Instances[end].Component == component {
		end++
	}
	return s.Instances[first:end:end]
}

func (r roster) departing(component string) []placed {
	return slices.DeleteFunc(slices.Clone(r.cluster.Departing), func(instance placed) bool {
		return instance.Service != r.service.Name || instance.Component != component
	})
}

// seated returns the instances that count towards a majority.
func (r roster) seated(component string) []placed {
	return slices.DeleteFunc(slices.Concat(r.service.instancesOf(component), r.departing(component)), func(instance placed) bool {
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
		if !found || r.seen(instance.Ref).Leader {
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
		all := append(staying, r.departing(name)...)
		ports := r.portsOf(name, all)
		scene.Members = slices.Grow(scene.Members, len(all))
		for i := range all {
			instance, host := &all[i], r.hosts[all[i].Host]
			seen, present := observedOn(host, instance.Ref)
			member := capability.Member{
				Component: name, Host: instance.Host, ID: instance.ID, Address: instance.Address, Rack: r.cluster.Racks[instance.Host],
				Ports: ports[i], Healthy: host.Online && seen.State == wire.Healthy, Maintenance: r.cluster.Maintenance[instance.Host],
				Leaving: i >= len(staying), Arriving: i < len(staying) && !present,
			}
			// Until its turn comes, it listens where its old files say.
			if name == in && present && seen.Configured != instance.Digest {
				if running, err := loadInstance(ctx, m.db, seen.Configured); err == nil {
					member.Ports = addressesOf(running.Ports, instance.Address)
				} else if !errors.Is(err, db.ErrNotFound) {
					return scene, err
				}
			}
			scene.Members = append(scene.Members, member)
		}
	}
	return scene, nil
}

// portsOf returns the addresses of each of a component's instances. Every turn of a restart needs them all.
func (r roster) portsOf(component string, all []placed) []map[string]string {
	kept, key := cmp.Or(r.ports, &sync.Map{}), [2]string{r.service.Name, component}
	if known, found := kept.Load(key); found {
		return known.([]map[string]string)
	}
	ports := make([]map[string]string, len(all))
	for i := range all {
		ports[i] = addressesOf(all[i].Ports, all[i].Address)
	}
	kept.Store(key, ports)
	return ports
}

func addressesOf(ports []render.Port, address string) map[string]string {
	addresses := make(map[string]string, len(ports))
	for _, port := range ports {
		addresses[port.Name] = net.JoinHostPort(cmp.Or(port.IP, address), strconv.Itoa(port.Number))
	}
	return addresses
}
