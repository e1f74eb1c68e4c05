package cluster

import (
	"context"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/internal/alert"
	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/wire"
)

// handledTime is how long an instance is excused after a step. It spans the gap to the next
// step, and the time that agents take to notice who leads after a handover.
const handledTime = 10 * time.Second

func alertRules(declared map[string]pack.Alert) (all []alert.Rule) {
	for _, name := range sortedKeys(declared) {
		one := declared[name]
		all = append(all, alert.Rule{Name: name, When: one.When, Severity: one.Severity, Summary: one.Summary, Hint: one.Hint})
	}
	return all
}

// Alerts returns what is wrong with one cluster or, for "", with any cluster or host.
func (m *Manager) Alerts(ctx context.Context, name string) ([]alert.Alert, error) {
	if name == "" {
		all, err := m.glances.all(ctx, m.db)
		if err != nil {
			return nil, err
		}
		site, err := m.wholeSite(ctx, all, m.fleet.ByName())
		return alert.Evaluate(site), err
	}
	current, err := m.glance(ctx, name)
	if err != nil {
		return nil, err
	}
	return m.alertsOf(ctx, current, m.hosts(ctx, nil))
}

func (m *Manager) alertsOf(ctx context.Context, current *glance, hosts map[string]fleet.Host) ([]alert.Alert, error) {
	site, err := m.site(ctx, map[string]*glance{current.Name: current}, hosts)
	return alert.Evaluate(site), err
}

func (m *Manager) site(ctx context.Context, all map[string]*glance, hosts map[string]fleet.Host) (alert.Site, error) {
	site := alert.Site{Hosts: m.presence.of(hosts), Reconnecting: m.fleet.Reconnecting()}
	for _, name := range sortedKeys(all) {
		holder, busy, err := m.operations.Holder(ctx, scope(name))
		if id, recent := m.latest.Load(name); err == nil && recent && !busy {
			// Without its steps, of which thousands may have just ended.
			holder, err = m.operations.Recent(ctx, id.(string), time.Now())
		}
		if err == nil && holder.ID != "" && (!holder.Phase.Finished() || holder.Kind == kindMaintenance) {
			holder, err = m.operations.Recent(ctx, holder.ID, time.Now().Add(-handledTime))
		}
		if err != nil {
			return alert.Site{}, err
		}
		// Agents learn who leads a moment after a leader has stopped. Only maintenance ends with that.
		if holder.Phase.Finished() && (holder.Phase != operation.Succeeded || holder.Kind != kindMaintenance || time.Since(holder.EndedAt) > handledTime) {
			m.latest.CompareAndDelete(name, holder.ID)
			holder.Steps = nil
		}
		watched := all[name].watched(hosts, handled(holder.Steps))
		watched.Busy, watched.Found = busy, m.rackAlerts(all[name])
		if holder.Phase.NeedsOperator() {
			watched.Paused = new(pausedOperation(holder))
		}
		site.Clusters = append(site.Clusters, watched)
	}
	return site, nil
}

func pausedOperation(op operation.Operation) alert.Operation {
	return alert.Operation{ID: op.ID, Title: op.Title, Since: op.UpdatedAt}
}

// wholeSite also has the store, and the hosts that are in no cluster.
func (m *Manager) wholeSite(ctx context.Context, all map[string]*glance, hosts map[string]fleet.Host) (alert.Site, error) {
	site, err := m.site(ctx, all, hosts)
	if err != nil {
		return site, err
	}
	unfinished, err := m.operations.Unfinished(ctx, store.OperationKind)
	for _, op := range unfinished {
		if op.Phase.NeedsOperator() {
			site.PausedInStore = append(site.PausedInStore, pausedOperation(op))
		}
	}
	for name, host := range site.Hosts {
		// One that is online raises no alert.
		if !host.Online && !slices.ContainsFunc(site.Clusters, func(cluster alert.Cluster) bool { _, has := cluster.Racks[name]; return has }) {
			site.Spares = append(site.Spares, name)
		}
	}
	return site, err
}

// handled names the instances that an operation stops, starts or has hand over just now.
func handled(steps []operation.Step) (names set) {
	disruptive := []string{stepStart, stepRestart, stepStop, stepRemove, stepHook}
	for _, step := range steps {
		if slices.Contains(disruptive, step.Kind) {
			names.add(strings.TrimPrefix(step.Key, step.Kind+" "))
		}
	}
	return names
}

func (g *glance) watched(hosts map[string]fleet.Host, handled set) alert.Cluster {
	watched, rows := alert.Cluster{Name: g.Name, Racks: g.Racks, Maintenance: g.Maintenance}, g.read(hosts, nil)
	for i, service := range g.Services {
		if service.Stopped {
			continue
		}
		for first, own := range byComponent(rows[i]) {
			name := own[0].Component
			component := alert.Component{Service: service.Name, Name: name, Rules: service.Rules[name].Alerts, Founded: g.Founded[layout.Key(service.Name, name)]}
			add := func(instance placed, departing bool) {
				seen, _ := observedOn(hosts[instance.Host], instance.Ref)
				component.Instances = append(component.Instances, alert.Instance{
					Host: instance.Host, Status: seen, Unseated: len(g.Unseated) > 0 && g.Unseated[instance.String()], Departing: departing,
					Handled: len(handled) > 0 && (handled[instance.String()] || handled[hookSubject(keyOf(instance.Ref), pack.HookHandover, []string{instance.Host})]),
				})
			}
			// Of thousands of workers, only the few with something to tell are worth a copy.
			needsAll, well := component.NeedsAll(), 0
			for j, row := range own {
				if row.uneventful {
					well++
				}
				if needsAll || !row.uneventful || well <= alert.EnoughWell {
					add(service.Instances[first+j], false)
				}
			}
			for _, instance := range (roster{cluster: g.state, service: &service}).departing(name) {
				add(instance, true)
			}
			watched.Components = append(watched.Components, component)
		}
	}
	return watched
}

// Health sums up every cluster and host at one moment.
type Health struct {
	Alerts                    []alert.Alert
	HostsOnline, HostsOffline int
	Clusters                  []Census
}

// Census is a cluster in numbers.
type Census struct {
	Name string
	// Busy means that an operation is under way, and Maintenance counts hosts.
	Busy        bool
	Maintenance int
	Components  []ComponentCensus
}

// ComponentCensus counts a component's instances in each state, even in those that none has.
type ComponentCensus struct {
	Service, Name string
	States        map[string]int
}

// Health lays nothing out, unlike Status, so it suits a monitor that asks often.
func (m *Manager) Health(ctx context.Context) (Health, error) {
	all, err := m.glances.all(ctx, m.db)
	if err != nil {
		return Health{}, err
	}
	hosts := m.hosts(ctx, nil)
	site, err := m.wholeSite(ctx, all, hosts)
	if err != nil {
		return Health{}, err
	}
	var health Health
	for _, watched := range site.Clusters {
		current := all[watched.Name]
		health.Clusters = append(health.Clusters, Census{
			Name: current.Name, Busy: watched.Busy, Maintenance: len(current.Maintenance), Components: current.census(hosts),
		})
	}
	health.Alerts = alert.Evaluate(site)
	for _, host := range site.Hosts {
		if host.Online {
			health.HostsOnline++
		}
	}
	health.HostsOffline = len(hosts) - health.HostsOnline
	return health, nil
}

func (g *glance) census(hosts map[string]fleet.Host) (all []ComponentCensus) {
	for i, rows := range g.read(hosts, nil) {
		for _, own := range byComponent(rows) {
			states := map[string]int{stateUnknown: 0, stateMissing: 0}
			for _, state := range []wire.State{wire.Stopped, wire.Starting, wire.Healthy, wire.Unhealthy, wire.Crashed} {
				states[string(state)] = 0
			}
			for _, row := range own {
				states[row.State]++
			}
			all = append(all, ComponentCensus{Service: g.Services[i].Name, Name: own[0].Component, States: states})
		}
	}
	return all
}
