package cluster

import (
	"testing"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/render"
)

func TestAWaitThatWouldCloseACircleIsLeftOut(t *testing.T) {
	wait := func(command, subject, earlier string, implied bool) layout.Wait {
		return layout.Wait{Command: layout.Command{Subject: subject, Name: command}, For: layout.Command{Subject: earlier, Name: command}, Implied: implied}
	}
	instance := func(service, component string) placed {
		return placed{Ref: render.Ref{Service: service, Component: component}}
	}
	services := []serviceState{
		{Name: "db", Instances: []placed{instance("db", "server")}, Waits: []layout.Wait{wait("START", "db/server", "app/a", false)}},
		{
			Name: "app", Uses: []string{"db"}, After: map[string][]string{"a": {"db/server"}}, Instances: []placed{instance("app", "a"), instance("app", "b")},
			Waits: []layout.Wait{
				wait("START", "app/b", "app/a", false), wait("START", "app/a", "app/b", false), wait("START", "app/b", "gone/c", false),
				wait("STOP", "app/a", "app/b", true), wait("STOP", "app/b", "app/a", false),
			},
		},
	}
	g := newGraph("")
	g.orderStarts(services)
	g.orderStops(services)
	positions := map[string]int{}
	for i, step := range g.finish() {
		positions[step.Key] = i
	}
	for pair, want := range map[[2]string]bool{
		{"may start app/a", "started db/server"}: true, {"may start db/server", "started app/a"}: false,
		{"may start app/b", "started app/a"}: true, {"may start app/a", "started app/b"}: false,
		{"may stop app/b", "stopped app/a"}: true, {"may stop app/a", "stopped app/b"}: false,
	} {
		if got := g.needs(positions[pair[0]], positions[pair[1]], positions); got != want {
			t.Errorf("whether %q comes after %q is %t", pair[0], pair[1], got)
		}
	}
}
