package cluster

import (
	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// The barriers, less their subjects, that a command comes after and that come after it.
var commandBarriers = map[string]struct{ before, after string }{
	metainfo.Install:      {"may install ", "installed "},
	metainfo.Start:        {"may start ", "started "},
	metainfo.Restart:      {"may roll ", "started "},
	metainfo.Stop:         {"may stop ", "stopped "},
	metainfo.ServiceCheck: {"may check ", "checked "},
}

// honour has the finished graph follow the order that packs' role_command_order.json ask for.
func (g *graph) honour(services ...serviceState) {
	for _, service := range services {
		g.waits = append(g.waits, service.Waits...)
	}
}

// addWaits comes last, and leaves out any wait that would close a circle: packs' files
// contradict each other, and know nothing of the order that Howdah itself needs.
func (g *graph) addWaits() {
	if len(g.waits) == 0 {
		return
	}
	positions := make(map[string]int, len(g.steps))
	for i, step := range g.steps {
		positions[step.Key] = i
	}
	tried := map[layout.Wait]bool{}
	for _, implied := range []bool{false, true} {
		for _, wait := range g.waits {
			if wait.Implied != implied || tried[wait] {
				continue
			}
			tried[wait] = true
			waiter, waits := g.barriers[commandBarriers[wait.Command.Name].before+wait.Command.Subject]
			awaited, happens := g.barriers[commandBarriers[wait.For.Name].after+wait.For.Subject]
			if waits && happens && !g.needs(awaited, waiter, positions) {
				g.steps[waiter].Needs = append(g.steps[waiter].Needs, g.steps[awaited].Key)
			}
		}
	}
}

// needs reports whether the step at one position comes after that at another, directly or not.
func (g *graph) needs(later, earlier int, positions map[string]int) bool {
	seen := make([]bool, len(g.steps))
	for queue := []int{later}; len(queue) > 0 && !seen[earlier]; queue = queue[1:] {
		for _, key := range g.steps[queue[0]].Needs {
			if next, exists := positions[key]; exists && !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return seen[earlier]
}
