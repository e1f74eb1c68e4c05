package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/render"
)

// newErrand begins a plan that is not an apply. It works from the cluster as that was last
// applied, so a version that someone has only saved does not come into effect along the way.
func (m *Manager) newErrand(ctx context.Context, target Target, kind, title string) (*planner, error) {
	current, _, err := m.target(ctx, target)
	if err != nil {
		return nil, err
	}
	if err := m.requireIdle(ctx, current.Name); err != nil {
		return nil, err
	}
	applied, err := history.Load(ctx, m.db, current.Name, current.Version)
	if err != nil {
		return nil, err
	}
	p := &planner{}
	if p.scene, err = m.newScene(ctx, spec.Parse(applied.Source), applied, true); err != nil {
		return nil, err
	}
	p.warnings, p.revision, p.basis = nil, p.current.Revision, basis{Stack: p.current.Choices.Stack}
	p.plan = Plan{ID: uuid.NewString(), Cluster: current.Name, Kind: kind, Title: title, ExpiresAt: time.Now().Add(planLifetime), Snapshot: current.Snapshot}
	p.plan.Version, err = history.NewestNumber(ctx, m.db, current.Name)
	return p, err
}

// rerender makes a change to the cluster's state, and finds the work that follows from that change alone.
// It starts nothing, but on the hosts that are woken.
func (p *planner) rerender(ctx context.Context, change func(), woken ...string) (err error) {
	for _, service := range p.current.Services {
		if entry, _ := p.view.Entry(p.current.Choices.Stack, service.Name); entry != p.current.Choices.Definitions[service.Name] {
			if p.view, err = p.view.Keeping(ctx, p.current.Choices.Stack, service.Name, service.Snapshot); err != nil {
				return err
			}
		}
	}
	if err := p.layOut(ctx); err != nil {
		return unusable(p.current.Name, err)
	}
	before := previewOf(p.desired(), "").instances
	change()
	if err := p.layOut(ctx); err != nil {
		return unusable(p.current.Name, err)
	}
	after := previewOf(p.desired(), "").instances
	changed := func(ref render.Ref) bool { return before[ref].Digest != after[ref].Digest }
	for _, service := range p.current.Services {
		for i, instance := range service.Instances {
			if changed(instance.Ref) {
				service.Instances[i] = after[instance.Ref]
			}
		}
	}
	p.current.Revision++
	if err := p.findWork(ctx, func(w *work) bool { return changed(w.ref) && p.keepInErrand(w, slices.Contains(woken, w.ref.Host)) }); err != nil {
		return err
	}
	p.work = slices.DeleteFunc(p.work, func(w *work) bool {
		return !p.current.Settled && w.status.Configured != before[w.ref].Digest && !p.keepFiles(w)
	})
	if err := p.inspect(ctx); err != nil {
		return err
	}
	if len(woken) > 0 {
		p.findMoves(p.current)
		p.previewMoves(ctx, p.current)
	}
	p.planShifts(ctx, p.current)
	return p.describe(ctx, p.current)
}

func (p *planner) keepInErrand(w *work, woken bool) bool {
	switch {
	case w.action == nothing:
		return false
	case !p.fleetByName[w.ref.Host].Online:
		return false // inspect warns of the host
	case w.action == Add || w.action == Restart && !woken:
		p.warnOfPendingApply(w)
		return false
	case w.action == Start && !woken:
		w.action, w.start = Update, false
	case w.action == Update:
		w.start = false // nothing here depends on its health
	}
	return true
}

// keepFiles spares an instance the files of an apply that did not finish, which may be what failed it.
// It reports whether there is work left: to begin or end its maintenance.
func (p *planner) keepFiles(w *work) bool {
	if w.have == nil || w.have.Maintenance == w.want.Maintenance {
		p.warnOfPendingApply(w)
		return false
	}
	kept := *w.have
	kept.Maintenance = w.want.Maintenance
	if w.want = &kept; w.action != Start {
		w.action, w.start = Update, false
	}
	return true
}

func (p *planner) warnOfPendingApply(w *work) {
	p.warn("%s on %s waits for an apply, and learns of this only then", keyOf(w.ref), w.ref.Host)
}

// addErrandWork records the changed state and carries out its work, which "serving" then waits for.
func (p *planner) addErrandWork(g *graph, after string) {
	p.addInstalls(g)
	g.barrier("published", g.add(stepPublish, p.current.Name, "record the cluster", "", publishInput{State: p.current}, after, g.barrier("installed")))
	g.barrier("configured", "published")
	p.addServices(g, p.current)
}

// saveSteps ends an errand. Without a graph its plan is empty.
func (p *planner) saveSteps(ctx context.Context, g *graph) (Plan, error) {
	for _, w := range p.work {
		if p.current.service(w.ref.Service) != nil {
			p.basis.Touched = appendNew(p.basis.Touched, w.ref.Service)
		}
	}
	p.plan.Empty, p.plan.Warnings = g == nil, p.warnings
	return p.plan, p.save(ctx, g)
}
