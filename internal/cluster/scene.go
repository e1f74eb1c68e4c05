package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/wire"
)

// scene is a cluster file laid out against the cluster as it is. Plans, saves and the
// status all start from one, so they cannot disagree about what a file means.
type scene struct {
	*Manager
	file    *spec.File
	current *state
	// saved is the newest version.
	saved       history.Version
	view        *store.View
	fleetByName map[string]fleet.Host
	observed    map[render.Ref]wire.InstanceStatus
	// marked holds the instances that are known to have had data.
	marked map[render.Ref]bool
	// others holds the other clusters.
	others clusters
	// secrets gives the ID of each secret's value, and fresh has the values that are not stored yet.
	secrets map[string]string
	fresh   secret.Values
	// woken holds the stopped services that are to run again.
	woken set

	layout    *layout.Layout
	summaries map[*render.Instance]*digested
	warnings  []string
}

// newScene gathers all that a layout depends on. It waits only for the awaited hosts.
func (m *Manager) newScene(ctx context.Context, file *spec.File, saved history.Version, await bool) (_ *scene, err error) {
	s := &scene{Manager: m, file: file, saved: saved, secrets: map[string]string{}, fresh: secret.Values{}}
	maps.Copy(s.secrets, saved.Secrets)
	if s.others, err = m.glancedClusters(ctx); err != nil {
		return nil, err
	}
	if s.current = s.others[file.Name]; s.current == nil {
		s.current = &state{Name: file.Name}
	} else if s.current, err = s.current.editable(); err != nil {
		return nil, err
	} else {
		s.others[file.Name] = s.current
	}
	var wanted []string
	if await && m.fleet.Reconnecting() {
		wanted = sortedKeys(s.current.Racks)
		for _, host := range file.Members {
			wanted = append(wanted, host.Name)
		}
	}
	s.fleetByName = m.hosts(ctx, wanted)
	s.observed = observedIn(file.Name, s.fleetByName)
	if s.marked, err = initialised(ctx, m.db, file.Name); err != nil {
		return nil, err
	}
	for ref, status := range s.observed {
		s.marked[ref] = s.marked[ref] || status.Running()
		if status.State == wire.Healthy {
			s.current.Founded.add(keyOf(ref))
		}
	}
	return s, s.chooseDefinitions(ctx)
}

// savedScene lays out a cluster's newest version.
func (m *Manager) savedScene(ctx context.Context, cluster string) (*scene, error) {
	saved, err := m.File(ctx, cluster, 0)
	if err != nil {
		return nil, err
	}
	s, err := m.newScene(ctx, spec.Parse(saved.Source), saved, false)
	if err != nil {
		return nil, err
	}
	return s, s.layOut(ctx)
}

func observedIn(cluster string, hosts map[string]fleet.Host) map[render.Ref]wire.InstanceStatus {
	observed := make(map[render.Ref]wire.InstanceStatus, 2*len(hosts))
	for _, host := range hosts {
		for _, status := range host.Instances {
			if status.Cluster == cluster {
				observed[status.Ref] = status
			}
		}
	}
	return observed
}

// observedOn spares whoever walks all instances once the making of observedIn's map.
func observedOn(host fleet.Host, ref render.Ref) (status wire.InstanceStatus, present bool) {
	for i := range host.Instances {
		if host.Instances[i].Ref == ref {
			return host.Instances[i], true
		}
	}
	return status, false
}

// sketchedScene is for showing a file, and renders no instance. It returns a scene along with most mistakes.
func (m *Manager) sketchedScene(ctx context.Context, file *spec.File, saved history.Version) (*scene, error) {
	others, err := m.glancedClusters(ctx)
	if err != nil {
		return nil, err
	}
	s := &scene{Manager: m, file: file, saved: saved, secrets: saved.Secrets, others: others, fleetByName: m.fleet.ByName()}
	s.current = cmp.Or(others[file.Name], &state{Name: file.Name})
	if err := s.chooseDefinitions(ctx); err != nil {
		return nil, err
	}
	if s.layout, err = layout.Sketch(ctx, file, s.world()); s.layout == nil {
		return nil, err
	}
	return s, err
}

func (s *scene) layOut(ctx context.Context) (err error) {
	world := s.world()
	world.Others, s.summaries = s.otherInstances(), nil
	if s.layout, err = layout.Build(ctx, s.file, world); err != nil {
		return err
	}
	s.takeGenerated()
	return nil
}

func (s *scene) world() layout.World {
	world := layout.World{
		View: s.view, Previous: s.current.Choices, Racks: s.current.Racks, Occupied: len(s.current.deployed()) > 0,
		Facts: make(map[string]wire.Facts, len(s.fleetByName)), Initialised: map[string]bool{},
		Secrets: s.secrets, Claimers: s.claimers, Released: s.current.Released, Made: s.current.Made,
		Alone: s.current.alone(), Maintenance: s.current.Maintenance,
		Upgrading: func(service string, software render.Software) bool {
			open := s.current.upgradeTo(service, software)
			return open != nil && !open.Back
		},
		Lookup: func(name discovery.Name) (layout.Published, error) {
			return s.others.lookup(name, s.claimers)
		},
	}
	for name, host := range s.fleetByName {
		if host.Facts.DataDir != "" {
			world.Facts[name] = host.Facts
		}
	}
	for ref, marked := range s.marked {
		if key := keyOf(ref); marked && !world.Initialised[key] && slices.Contains(s.current.Choices.Hosts[key], ref.Host) {
			world.Initialised[key] = true
		}
	}
	return world
}

func (s *scene) otherInstances() (instances []render.Instance) {
	for _, name := range sortedKeys(s.others) {
		if name == s.file.Name {
			continue
		}
		for _, service := range s.others[name].Services {
			for _, instance := range service.Instances {
				instances = append(instances, render.Instance{Ref: instance.Ref, Ports: instance.Ports})
			}
		}
	}
	return instances
}

func (s *scene) laidOut(service string) *layout.Service {
	if index := slices.IndexFunc(s.layout.Services, func(laid *layout.Service) bool { return laid.Name == service }); index >= 0 {
		return s.layout.Services[index]
	}
	return nil
}
