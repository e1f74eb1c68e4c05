package cluster

import (
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// chooseToInitialise goes by what the hosts found in the data directories.
func (p *planner) chooseToInitialise() {
	for _, w := range p.work {
		w.afresh = w.finding.Data == wire.DataLost || w.finding.Data == wire.DataUnusable
		w.initialise = w.afresh || w.finding.Data == wire.DataEmpty
	}
}

// guardData asks for a confirmation of everything that would leave a service without data that it had.
func (p *planner) guardData() {
	for _, w := range p.work {
		switch dropped := p.droppedData(w); {
		case w.action == Drain || w.abandoned:
		case w.action == Remove && w.have == nil:
			p.confirm("remove", w.ref, "The server has no record of it, so it may hold data. Any such files stay on disk.")
		case w.action == Remove && w.have.Script != nil && !w.have.Script.IsClient():
			p.confirm("remove", w.ref, "Only its scripts know whether it holds data. What they installed and stored stays on disk.")
		case len(dropped) == 0:
		case w.action == Remove:
			p.confirm("remove", w.ref, "It holds data, which the service will no longer have. The files stay on disk%s.", in(dropped))
		case len(dropped) == len(w.have.Data) && w.finding.Data == wire.DataReady:
			p.confirm("switch-data", w.ref, "It would leave its data%s, and run on what it finds%s. Howdah cannot tell whether that is a current copy. "+
				"If it is older, ALL THAT WAS STORED SINCE IS LOST, and switching back does not restore it. Copy the data only while the service is stopped.",
				in(dropped), in(pathsOf(w.want.Data)))
		default:
			p.confirm("drop-data", w.ref, "It will no longer use its data%s. The files stay on disk, and are not copied anywhere.", in(dropped))
		}
		switch {
		case w.afresh && w.join:
			p.confirm("rejoin", w.ref, "%s. It would take its data from the others anew; any files there are renamed aside. %s", strings.TrimSuffix(w.finding.DataDetail, "."), checkDisks)
		case w.afresh:
			p.confirm(w.want.Init.Verb, w.ref, "%s. It would start afresh, knowing nothing of what it stored; any files there are renamed aside. %s", strings.TrimSuffix(w.finding.DataDetail, "."), checkDisks)
		}
	}
}

const checkDisks = "If a disk is not mounted or a path is wrong, put that right instead."

func (p *planner) confirm(verb string, ref render.Ref, format string, args ...any) {
	p.plan.Confirmations = append(p.plan.Confirmations, Confirmation{Name: verb + ":" + ref.String(), Reason: fmt.Sprintf(format, args...)})
}

// droppedData returns the directories with data of value that an instance would give up.
func (p *planner) droppedData(w *work) []string {
	if w.have == nil || w.have.Init != nil && !p.marked[w.ref] {
		return nil
	}
	var dropped []string
	for _, dir := range w.have.Data {
		kept := w.want != nil && slices.ContainsFunc(w.want.Data, func(other render.DataDir) bool { return other.Path == dir.Path })
		if !kept && !dir.Scratch {
			dropped = append(dropped, dir.Path)
		}
	}
	return dropped
}

func in(dirs []string) string {
	if len(dirs) == 0 {
		return ""
	}
	return " in " + strings.Join(dirs, ", ")
}
