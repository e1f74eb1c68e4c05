package cluster

import (
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// graph collects the steps of an operation.
type graph struct {
	steps []operation.StepSpec
	phase operation.Phase
	// barriers finds the position of each barrier in steps, by its key.
	barriers map[string]int
	waits    []layout.Wait
}

func newGraph(phase operation.Phase) *graph { return &graph{phase: phase, barriers: map[string]int{}} }

// add returns the key of the new step.
func (g *graph) add(kind, subject, title, host string, input any, needs ...string) string {
	key := kind + " " + subject
	g.steps = append(g.steps, operation.StepSpec{Key: key, Kind: kind, Title: title, Host: host, Phase: g.phase, Input: input, Needs: needs})
	return key
}

func (g *graph) addFor(kind, verb string, ref render.Ref, input any, needs ...string) string {
	return g.add(kind, ref.String(), verb+" "+keyOf(ref), ref.Host, input, needs...)
}

// barrier creates the named barrier if need be, has it wait for more steps, and returns its key.
func (g *graph) barrier(name string, needs ...string) string {
	if _, exists := g.barriers[name]; !exists {
		g.barriers[name] = len(g.steps)
		g.steps = append(g.steps, operation.StepSpec{Key: name})
	}
	step := &g.steps[g.barriers[name]]
	step.Needs = append(step.Needs, needs...)
	return name
}

// orderStarts makes "may start KEY" wait for "started KEY" of what a component starts after. "running SERVICE"
// waits for all of its components. "up SERVICE" is for the caller to complete, and is what consumers wait for.
func (g *graph) orderStarts(services []serviceState, needs ...string) {
	g.honour(services...)
	for _, service := range services {
		g.barrier("up "+service.Name, g.barrier("running "+service.Name))
		for _, component := range components(service) {
			key := layout.Key(service.Name, component)
			g.barrier("running "+service.Name, g.barrier("started "+key, g.barrier("may start "+key, needs...)))
			for _, earlier := range service.After[component] {
				if provider, _, _ := strings.Cut(earlier, "/"); provider != service.Name {
					g.barrier("may start "+key, g.barrier("up "+provider))
				} else {
					g.barrier("may start "+key, g.barrier("started "+earlier))
				}
			}
		}
	}
}

// orderStops is the reverse of orderStarts, and also stops a service before those that it uses.
func (g *graph) orderStops(services []serviceState, needs ...string) {
	g.honour(services...)
	for _, service := range services {
		for _, component := range components(service) {
			key := layout.Key(service.Name, component)
			g.barrier("may stop "+key, g.barrier("unused "+service.Name, needs...))
			stopped := g.barrier("stopped "+key, "may stop "+key)
			for _, earlier := range service.After[component] {
				g.barrier("may stop "+earlier, stopped)
			}
			for _, used := range service.Uses {
				g.barrier("unused "+used, stopped)
			}
		}
	}
}

func components(service serviceState) (names []string) {
	for _, instance := range service.Instances {
		names = appendNew(names, instance.Component)
	}
	return names
}

// finish returns the steps with each need named once.
func (g *graph) finish() []operation.StepSpec {
	g.addWaits()
	for i := range g.steps {
		g.steps[i].Needs = slices.Compact(slices.Sorted(slices.Values(g.steps[i].Needs)))
	}
	return g.steps
}

// applyGraph orders a plan's work. Software is in place everywhere before anything changes,
// and files are written before any process starts, so that masters know the rack of a
// worker before it registers.
func (p *planner) applyGraph(desired *state) *graph {
	g := newGraph(operation.Preparing)
	p.addInstalls(g)

	g.phase = operation.Publishing
	publication := publishInput{State: desired}
	for _, w := range p.work {
		if w.finding.Data == wire.DataReady {
			publication.Initialised = append(publication.Initialised, w.ref)
		} else if w.hostGone {
			publication.Lost = append(publication.Lost, w.ref)
		}
	}
	g.barrier("recorded", g.add(stepPublish, desired.Name, "record the cluster", "", publication, g.barrier("installed")))
	g.barrier("configured", g.barrier("published", "recorded"))
	p.addUpgradeBeginnings(g, desired)
	p.addRemovals(g, desired)
	p.addServices(g, desired)
	p.addRollbackEnds(g, desired)
	p.addDrains(g, desired)
	g.addAnnouncements(desired)
	p.addClaimSteps(g, desired)
	g.barrier("settled", g.add(stepSettle, desired.Name, "finish", "", desired.Name, g.barrier("released", g.barrier("done", "serving"))))
	return g
}

// addChecks comes after the end of an apply, which one that fails therefore leaves settled.
func (p *planner) addChecks(g *graph, desired *state) {
	for _, service := range desired.Services {
		if service.Check != nil && slices.Contains(p.basis.Touched, service.Name) && desired.requireStarted(append([]string{service.Name}, service.Uses...)...) == nil {
			g.addCheck(service, *service.Check, "settled")
			p.plan.Checks = append(p.plan.Checks, service.Name)
		}
	}
}

// addCheck waits for the checks of the services that one uses.
func (g *graph) addCheck(service serviceState, check render.Check, needs ...string) {
	for _, used := range service.Uses {
		needs = append(needs, g.barrier("checked "+used))
	}
	g.honour(service)
	turn := g.barrier("may check "+service.Name, needs...)
	g.barrier("checked "+service.Name, g.add(stepCheck, service.Name, "check "+service.Name+": "+service.Check.Title, check.On.Host, check, turn))
}

func (p *planner) addInstalls(g *graph) {
	added := map[string]bool{}
	for _, w := range p.work {
		if !w.finding.NeedsInstall {
			continue
		}
		software := w.want.Software
		name, subject := software.Name+" "+software.Version, fmt.Sprintf("%s %s@%s", software.Home, software.Packages, w.ref.Host)
		if added[subject] {
			continue
		}
		added[subject] = true
		var needs []string
		if _, cached := p.software.Lookup(software.Key); software.Key != "" && !cached {
			if !added[software.Key] {
				added[software.Key] = true
				g.add(stepFetch, software.Key, "fetch "+name, "", fetchInput{Key: software.Key, Origin: p.layout.Origins[software.Key]})
			}
			needs = append(needs, stepFetch+" "+software.Key)
		}
		g.barrier("installed", g.add(stepInstall, subject, "install "+name, w.ref.Host, software, needs...))
	}
}
