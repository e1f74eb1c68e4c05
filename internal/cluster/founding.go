package cluster

import (
	"fmt"
	"slices"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// group is one component of a layout, with the work on it.
type group struct {
	roster
	pack.Component
	name, key string
	works     map[render.Ref]*work
}

// planGroups decides, for components whose instances share their data, who creates it and who copies it.
func (p *planner) planGroups(desired *state) {
	works := map[render.Ref]*work{}
	for _, w := range p.work {
		works[w.ref] = w
	}
	for _, service := range p.layout.Services {
		for _, name := range sortedKeys(service.Definition.Components) {
			g := group{p.roster(desired, service.Name), service.Definition.Components[name], name, layout.Key(service.Name, name), works}
			if len(g.service.instancesOf(name)) == 0 {
				continue
			}
			holders := p.holders(g)
			p.chooseFounders(g, holders)
			p.refuseStaleData(g, holders)
			p.planConversion(g, holders)
			p.planFirstElection(g)
			p.seat(g)
			p.suggestAfterGrowth(g)
		}
	}
}

// holders returns the instances that stay and hold the data. One that cannot be asked is taken at its record.
func (p *planner) holders(g group) []placed {
	return slices.DeleteFunc(slices.Clone(g.service.instancesOf(g.name)), func(instance placed) bool {
		if w := g.works[instance.Ref]; w != nil && w.finding.Data != "" {
			return w.finding.Data != wire.DataReady
		}
		return !p.marked[instance.Ref]
	})
}

func (p *planner) chooseFounders(g group, holders []placed) {
	if g.Init == nil || g.Init.Join == nil {
		return
	}
	var peers []int
	for _, holder := range holders {
		peers = append(peers, holder.ID)
		// Data that a removed service left behind has a past, unlike that of a founding which was cut short.
		if w := g.works[holder.Ref]; w != nil && w.action == Add {
			g.cluster.Founded.add(g.key)
		}
	}
	if len(holders) == 0 {
		p.requireNoHolderLeaves(g)
	}
	joining := len(holders) > 0 && (g.Init.Once || g.cluster.Founded[g.key])
	for _, instance := range g.service.instancesOf(g.name) {
		w := g.works[instance.Ref]
		if w == nil || !w.initialise {
			continue
		}
		if joining {
			w.join, w.peers = true, slices.Clone(peers)
			p.requireRunning(w, "take its data from the others")
		}
		if joining || g.Init.Once {
			joining, peers = true, append(peers, instance.ID)
		}
	}
}

func (p *planner) requireNoHolderLeaves(g group) {
	for _, w := range p.work {
		if w.leaves() && keyOf(w.ref) == g.key && p.marked[w.ref] && g.cluster.Founded[g.key] {
			p.problem(w.ref.Host, "Keep it in the file until another instance is healthy.", "no instance of %s that stays has the data, so it cannot leave %s", g.key, w.ref.Host)
		}
	}
}

// refuseStaleData keeps a leader's peer from returning on what it left behind, which may be too old to catch up from.
func (p *planner) refuseStaleData(g group, holders []placed) {
	returns := func(holder placed) bool { return g.works[holder.Ref] != nil && g.works[holder.Ref].action == Add }
	if _, converts := g.Hooks[pack.HookConvert]; !converts || !slices.ContainsFunc(holders, func(holder placed) bool { return g.healthy(holder.Ref) }) {
		return
	}
	for _, holder := range holders {
		if returns(holder) {
			hint := fmt.Sprintf("Run `howdah purge %s`, or move the data%s away. It then takes a fresh copy from the others.", holder.Ref, in(pathsOf(g.works[holder.Ref].want.Data)))
			p.problem(holder.Host, hint, "%s has data there from an earlier time", g.key)
		}
	}
}

// requireRunning refuses work that needs a process which the plan may not start.
func (p *planner) requireRunning(w *work, purpose string) {
	if !w.start {
		hint := fmt.Sprintf("Start %s/%s, or end the host's maintenance, and apply again.", w.ref.Cluster, w.ref.Service)
		p.problem(w.ref.Host, hint, "%s must run to %s", keyOf(w.ref), purpose)
	}
}

// planConversion notices that a lone instance is about to get its first peer.
func (p *planner) planConversion(g group, holders []placed) {
	if _, converts := g.Hooks[pack.HookConvert]; !converts {
		return
	}
	switch several := len(g.service.instancesOf(g.name)) > 1; {
	case len(holders) == 0 && !several:
		delete(g.cluster.Peered, g.key)
	case len(holders) != 1:
		g.cluster.Peered.add(g.key)
	case !several && g.cluster.Peered[g.key]:
		p.problem(holders[0].Host, "Give it the instances that it had, or purge the data.", "the data of %s there is one of several instances', and may not be whole by itself", g.key)
	case several && !g.cluster.Peered[g.key]:
		lone := holders[0]
		// An earlier apply can have got as far as starting it with its new files.
		if g.healthy(lone.Ref) && g.seen(lone.Ref).Started == lone.RestartDigest {
			g.cluster.Peered.add(g.key)
			return
		}
		w := g.works[lone.Ref]
		if w == nil {
			w = &work{ref: lone.Ref} // the plan leaves it as it is: resting, or out of reach
		}
		w.convert = true
		p.requireRunning(w, "get a peer")
		p.warn("%s stops for a moment on %s to %s, and %s is unavailable until it is back", g.key, w.ref.Host, g.Hooks[pack.HookConvert].Title, g.service.Name)
	}
}

// planFirstElection restarts a lone leader before its first peer starts. With its old
// files it takes part in no election, so both would lead.
func (p *planner) planFirstElection(g group) {
	rules := g.service.Rules[g.name]
	if !rules.Roles || rules.has(pack.HookConvert) || rules.has(pack.HookJoin) {
		return
	}
	var added, others []*work
	for _, w := range p.work {
		if keyOf(w.ref) == g.key && w.action == Add {
			added = append(added, w)
		} else if keyOf(w.ref) == g.key {
			others = append(others, w)
		}
	}
	if len(added) == 0 || len(g.service.instancesOf(g.name)) != len(added)+1 || len(others) != 1 || others[0].action != Restart {
		return
	}
	others[0].convert = true
	for _, w := range added {
		w.follows = true
	}
	p.warn("%s restarts on %s before it gets a peer, and is unavailable until it is back", g.key, others[0].ref.Host)
}

// seat notes the new members of a group, which count only once they have joined or, without that hook, the apply has ended.
func (p *planner) seat(g group) {
	if _, joins := g.Hooks[pack.HookJoin]; !joins && !g.Count.Quorum {
		return
	}
	before := p.current.Choices.Hosts[g.key]
	for _, instance := range g.service.instancesOf(g.name) {
		w := g.works[instance.Ref]
		if w != nil && w.action == Add && !slices.Contains(before, instance.Host) && (w.join || len(before) > 0 && g.cluster.Founded[g.key]) {
			g.cluster.Unseated.add(instance.String())
		}
	}
}

func (p *planner) suggestAfterGrowth(g group) {
	if before := len(p.current.Choices.Hosts[g.key]); g.AfterGrowth != "" && before > 0 && len(g.service.instancesOf(g.name)) > before {
		p.plan.Notices = appendNew(p.plan.Notices, fmt.Sprintf("Once %s has grown, `howdah command %s/%s %s` will %s.",
			g.key, g.cluster.Name, g.service.Name, g.AfterGrowth, g.service.Commands[g.AfterGrowth].Title))
	}
}

func (p *planner) problem(host, hint, format string, args ...any) {
	p.plan.Problems = append(p.plan.Problems, Problem{Host: host, Message: fmt.Sprintf(format, args...), Hint: hint})
}

func (w *work) initVerb() string {
	if w.join {
		return "join"
	}
	return w.want.Init.Verb
}
