package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// Action is what a plan does to an instance.
type Action string

// The actions of a plan.
const (
	Add     Action = "add"     // install and start it
	Update  Action = "update"  // change its files, and leave its process alone
	Reload  Action = "reload"  // change its files, and have its process read them
	Restart Action = "restart" // stop and start its process
	Start   Action = "start"   // start a process that is not running
	Await   Action = "await"   // change nothing, and wait until it is healthy
	Remove  Action = "remove"  // stop and forget it, and leave its data on disk
	Drain   Action = "drain"   // have the service do without it, and then remove it
	Stop    Action = "stop"    // stop its process
	Purge   Action = "purge"   // delete the data that it left behind
	nothing Action = ""
)

// work is what one instance needs.
type work struct {
	ref    render.Ref
	action Action
	// service and want are nil for a removal, and have is nil if the host has no such instance.
	service    *layout.Service
	want, have *render.Instance
	status     wire.InstanceStatus
	finding    wire.Finding

	configure, initialise, start bool
	// overwrite holds the digests of the edits on the host that it may replace, by path.
	overwrite map[string]string
	// afresh means that initialising needs the operator's confirmation.
	afresh bool
	// join means that it initialises from the peers with these IDs.
	join  bool
	peers []int
	// convert means that it is about to get its first peer.
	convert bool
	// follows means that it is such a peer, and starts only once the other is back.
	follows bool
	// bounce means that it restarts although nothing has changed. It then has no want.
	bounce bool
	// abandoned means that it is down, and is removed without the draining that it should have.
	abandoned bool
	// hostGone means that the host was removed from the server, so there is no agent to tell.
	hostGone bool
}

func (w *work) leaves() bool { return w.action == Remove || w.action == Drain }

// rolls reports whether the work disturbs an instance that is serving.
func (w *work) rolls() bool {
	return (w.action == Restart || w.action == Reload) && w.status.State == wire.Healthy
}

// findWork compares the layout with what the agents report, not with what was last
// applied, so that a plan after a failed apply shows exactly what is left.
// Keep chooses among the work, and may adjust it.
func (p *planner) findWork(ctx context.Context, keep func(*work) bool) error {
	p.findDrift(ctx)
	known := append(p.current.instances(), p.current.Departing...)
	unwanted, recorded := maps.Clone(p.observed), make(map[render.Ref]string, len(known))
	for _, instance := range known {
		recorded[instance.Ref] = instance.Digest
		if _, joined := p.fleetByName[instance.Host]; !joined {
			unwanted[instance.Ref] = wire.InstanceStatus{}
		}
	}
	for _, service := range p.layout.Services {
		for i := range service.Instances {
			delete(unwanted, service.Instances[i].Ref)
			p.work = append(p.work, p.compare(service, &service.Instances[i]))
		}
		if p.stopped(service.Name) {
			p.warnStopped(service)
		}
	}
	byName := func(a, b render.Ref) int { return cmp.Compare(a.String(), b.String()) }
	for _, ref := range slices.SortedFunc(maps.Keys(unwanted), byName) {
		_, joined := p.fleetByName[ref.Host]
		p.work = append(p.work, &work{ref: ref, action: Remove, status: unwanted[ref], hostGone: !joined})
	}
	p.work = slices.DeleteFunc(p.work, func(w *work) bool { return !keep(w) })
	for _, w := range p.work {
		if err := p.weighDrift(ctx, w, p.drift[w.ref]); err != nil {
			return err
		}
	}
	p.work = slices.DeleteFunc(p.work, func(w *work) bool { return w.action == nothing })
	// A host names none if a change to its files was cut short. It is not found
	// if the server's database was replaced or restored.
	present := make([]string, len(p.work))
	for i, w := range p.work {
		if w.action != Add {
			present[i] = cmp.Or(w.status.Configured, recorded[w.ref])
		}
	}
	have, err := loadInstances(ctx, p.db, present)
	if err != nil {
		return err
	}
	for i, w := range p.work {
		w.have = have[i]
	}
	p.deferOffline()
	return nil
}

// deferOffline leaves work on offline hosts to a later apply where it can, so that one dead
// worker does not hold up every change. That takes a process that needs nothing new, and
// that nothing in the plan starts after: a master must know a worker's rack first.
func (p *planner) deferOffline() {
	awaited := map[string]bool{}
	for _, service := range p.layout.Services {
		after := p.startOrder(service)
		for _, w := range p.work {
			if w.service == service && w.action != Update && w.action != Await {
				for _, earlier := range after[w.ref.Component] {
					awaited[earlier] = true
				}
			}
		}
	}
	p.work = slices.DeleteFunc(p.work, func(w *work) bool {
		switch {
		case p.fleetByName[w.ref.Host].Online || w.want == nil:
			return false
		case w.want.Maintenance:
			return true // the end of its maintenance brings it up to date
		case w.have == nil || awaited[keyOf(w.ref)]:
			return false
		}
		return w.have.RestartDigest() == w.want.RestartDigest() && w.have.ReloadDigest() == w.want.ReloadDigest() &&
			slices.Equal(w.have.Data, w.want.Data)
	})
}

func (p *planner) compare(service *layout.Service, want *render.Instance) *work {
	status, present := p.observed[want.Ref]
	w := &work{ref: want.Ref, service: service, want: want, status: status}
	summary := p.summaryOf(want)
	w.action, w.configure, w.start = pending(summary.placed, status, present), status.Configured != summary.Digest, !p.stopped(service.Name) && !want.Maintenance
	if want.Maintenance && w.action == Reload && status.State == wire.Healthy {
		w.start = !p.stopped(service.Name) // it may lead, and must know who else rests or leaves
	} else if want.Maintenance && status.Running() && (w.action == Restart || w.action == Reload) {
		p.warn("%s on %s is in maintenance, and takes up its new files when that ends", keyOf(w.ref), w.ref.Host)
	}
	switch {
	case !present:
	case !w.start && w.configure:
		w.action = Update
	case !w.start:
		w.action = nothing
	case !status.Running():
		// It may be down because its files or directories are gone.
		w.action, w.configure = Start, true
	case w.action == nothing && (status.State != wire.Healthy || p.current.Unseated[w.ref.String()] || !p.current.Settled && finishesLater(service, want)):
		w.action = Await
	}
	return w
}

// finishesLater reports whether an apply that was cut short may have left a healthy instance with something to do.
func finishesLater(service *layout.Service, want *render.Instance) bool {
	_, awaited := service.Definition.Components[want.Component].Hooks[pack.HookReady]
	return awaited || len(want.Setup) > 0
}

// pending returns the least that brings an instance's files, and its process if it has one, up to date.
func pending(want placed, status wire.InstanceStatus, present bool) Action {
	switch {
	case !present:
		return Add
	case status.Running() && status.Started != want.RestartDigest:
		return Restart
	case status.Running() && status.Reloaded != want.ReloadDigest:
		return Reload
	case status.Configured != want.Digest:
		return Update
	}
	return nothing
}

func (p *planner) warnStopped(service *layout.Service) {
	target := Target{Cluster: p.file.Name, Service: service.Name}
	p.warn("%s is stopped and stays so; `howdah start %s` starts it", service.Name, target)
	for _, instance := range service.Instances {
		if p.observed[instance.Ref].Running() {
			p.warn("%s still runs on %s, which the stop did not reach; `howdah stop %s` stops it", keyOf(instance.Ref), instance.Host, target)
		}
	}
}

func (s *scene) warn(format string, args ...any) {
	s.warnings = appendNew(s.warnings, fmt.Sprintf(format, args...))
}
