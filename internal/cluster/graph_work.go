package cluster

import (
	"slices"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/wire"
)

// addServices adds all the work on instances that stay. It begins after the barriers
// "published" and "configured", and "serving" waits for all of it.
func (p *planner) addServices(g *graph, desired *state) {
	g.orderStarts(desired.Services, "configured")
	for _, service := range desired.Services {
		r := p.roster(desired, service.Name)
		for _, s := range p.shifts[service.Name] {
			p.addRepairs(g, r, s)
		}
		p.addTurns(g, r)
		running := "running " + service.Name
		if slices.ContainsFunc(p.work, func(w *work) bool {
			return w.ref.Service == service.Name && w.start && w.action != Update && w.action != Reload
		}) {
			running = g.addServiceHook(r, pack.HookReady, running)
		}
		g.barrier("serving", p.addMoveEnds(g, r, g.barrier("up "+service.Name, running, "published")))
	}
	g.barrier("serving", "configured")
}

// addRepairs starts at once all that it can. The instance that others copy their data from comes
// before them, and a group takes in one member at a time.
func (p *planner) addRepairs(g *graph, r roster, s *shift) {
	key := layout.Key(r.service.Name, s.component)
	for _, component := range components(*r.service) {
		if r.service.Rules[component].Beside == s.component {
			beside := layout.Key(r.service.Name, component)
			g.barrier("may start "+key, "may start "+beside)
			g.barrier("started "+beside, "started "+key)
		}
	}
	joins := func(w *work) bool { return w.join || w.follows }
	last := g.barrier("founded "+key, "may start "+key)
	for _, u := range s.repairs {
		if !u.has(joins) {
			g.barrier(last, p.addUnit(g, r, u, "may start "+key))
		}
	}
	for _, u := range s.repairs {
		if !u.has(joins) {
			last = g.addJoin(r, u, last)
		}
	}
	for _, u := range s.repairs {
		if u.has(joins) {
			last = g.addJoin(r, u, p.addUnit(g, r, u, last))
		}
	}
	g.barrier("started "+key, g.barrier("repaired "+key, last))
}

func (g *graph) addJoin(r roster, u *unit, after string) string {
	if w := u.works[0]; w.ref != u.ref || !w.start || w.want == nil {
		return after
	}
	return g.addHook(r, u.ref.Component, pack.HookJoin, []string{u.ref.Host}, after)
}

// addTurns changes a service's healthy instances. Its restarts form one chain, which waits for the
// services that it uses: a failover must not meet a coordinator that is restarting.
func (p *planner) addTurns(g *graph, r roster) {
	name, shifts := r.service.Name, p.shifts[r.service.Name]
	last := g.barrier("may roll "+name, "configured")
	for _, used := range r.service.Uses {
		g.barrier(last, g.barrier("up "+used))
	}
	// A new master must be known to its workers before it has to take over from an old one.
	growing := ""
	for _, s := range shifts {
		key := layout.Key(name, s.component)
		reloaded := "repaired " + key
		if growing != "" && len(s.reloads) > 0 {
			reloaded = "repaired " + growing
		}
		for _, t := range s.reloads {
			reloaded = p.addTurn(g, r, "reloaded", t, reloaded)
		}
		g.barrier("started "+key, g.barrier("reloaded "+key, reloaded, "repaired "+key))
		if growing != "" && len(s.reloads) > 0 {
			g.barrier("reloaded "+growing, reloaded)
		} else if growing == "" && len(s.restarts) > 0 && slices.ContainsFunc(s.repairs, func(u *unit) bool { return u.works[0].action == Add }) {
			growing = key
		}
		if r.service.rollsBack() {
			g.barrier(last, "started "+key)
		}
	}
	for _, s := range r.service.turnOrder(shifts) {
		key := layout.Key(name, s.component)
		if len(s.restarts) == 0 {
			continue
		}
		last = g.barrier("may roll "+key, last, "reloaded "+key)
		for _, t := range s.restarts {
			last = p.addRestart(g, r, s.component, t, last)
		}
		for _, host := range s.standIns(r) {
			last = g.addHook(r, s.component, pack.HookHandover, []string{host}, p.addGate(g, r, s.component, []string{host}, last))
		}
		if !r.service.rollsBack() {
			g.barrier("started "+key, last)
		}
		g.barrier("running "+name, last)
	}
}

func (p *planner) addGate(g *graph, r roster, component string, hosts []string, after string) string {
	key := layout.Key(r.service.Name, component)
	input := gateInput{hookInput{r.cluster.Name, r.service.Name, component, pack.HookMayStop, hosts}, p.allowUnavailable}
	return g.add(stepGate, key+"@"+hosts[0], "make sure that "+key+" can do without "+spec.SomeOf(hosts), "", input, after)
}

func (p *planner) addRestart(g *graph, r roster, component string, t turn, last string) string {
	if !t.ungated {
		last = p.addGate(g, r, component, t.hosts(), last)
	}
	moving := p.takeMoving(layout.Key(r.service.Name, component), t.hosts())
	last = p.addTurn(g, r, "restarted", t, g.addMoveHook(r, component, pack.HookDrain, moving, last))
	for _, u := range t.units {
		last = g.addJoin(r, u, last)
	}
	return g.addMoveHook(r, component, pack.HookConfirmMove, moving, last)
}

func (p *planner) addTurn(g *graph, r roster, verb string, t turn, after string) string {
	over := g.barrier(verb + " " + t.units[0].ref.String())
	for _, u := range t.units {
		g.barrier(over, p.addUnit(g, r, u, after))
	}
	return over
}

// addUnit adds the steps that bring a unit up to date once its turn has come, and returns the key of the last.
func (p *planner) addUnit(g *graph, r roster, u *unit, last string) string {
	for _, w := range u.works {
		last = p.addConfigure(g, w, last)
	}
	// With its new files it knows of a peer that has only just been added.
	if u.disturbs(Restart) && r.handsOver(u.ref.Component) {
		last = g.addHook(r, u.ref.Component, pack.HookHandover, []string{u.ref.Host}, last)
	}
	for _, w := range u.works {
		last = p.addStart(g, r, w, last)
	}
	return last
}

func (p *planner) addConfigure(g *graph, w *work, turn string) string {
	if !w.configure {
		return turn
	}
	files := configureInput{Instance: p.summaryOf(w.want).Digest, Overwrite: w.overwrite}
	if w.rolls() {
		// Until its turn it keeps the files that are known to work, in case it crashes or reboots.
		return g.addFor(stepConfigure, "configure", w.ref, files, turn)
	}
	configured := g.addFor(stepConfigure, "configure", w.ref, files, "published")
	if key := keyOf(w.ref); w.want.Script != nil && !w.status.Running() {
		configured = g.addFor(stepRunInstall, "install", w.ref, w.ref, configured, g.barrier("may install "+key))
		g.barrier("installed "+key, configured)
	}
	g.barrier("configured", configured)
	return turn
}

func (p *planner) addStart(g *graph, r roster, w *work, last string) string {
	own := []string{w.ref.Host}
	if w.bounce {
		return g.addFor(stepRestart, "restart", w.ref, wire.Restart{Ref: w.ref, PID: w.status.PID, StartedAt: w.status.StartedAt}, last)
	}
	if w.start && w.configure && w.action != Update && w.action != Reload {
		last = g.addHook(r, w.ref.Component, pack.HookPrepare, own, last)
	}
	if w.convert {
		last = g.addHook(r, w.ref.Component, pack.HookConvert, own, g.addFor(stepStop, "stop", w.ref, w.ref, last))
	}
	if w.initialise {
		input := wire.Initialise{Ref: w.ref, WasInitialised: p.marked[w.ref], Confirmed: w.afresh, Join: w.join, Peers: w.peers}
		last = g.addFor(stepInitialise, w.initVerb(), w.ref, input, last)
	}
	if w.start {
		founds := w.want != nil && w.want.Init != nil && w.want.Init.Join != nil && !r.cluster.Founded[keyOf(w.ref)]
		last = g.addFor(stepStart, startVerbs[w.action], w.ref, startInput{Ref: w.ref, Founds: founds, Converted: w.convert}, last)
	}
	return last
}

var startVerbs = map[Action]string{Add: "start", Start: "start", Restart: "restart", Reload: "reload", Update: "await", Await: "await"}
