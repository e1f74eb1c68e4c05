package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// Change is one thing that a plan does, on every host where it is the same.
type Change struct {
	Action             Action
	Service, Component string
	Hosts              []string
	Details            []string
	Diffs              []Diff
}

// Diff is the change to one file, or to the process under the name "(process)".
type Diff struct {
	Name string
	// Lines each start with - or +.
	Lines []string
}

func (p *planner) describe(ctx context.Context, desired *state) error {
	positions := map[string]int{}
	differ, err := p.newDiffer(ctx)
	if err != nil {
		return err
	}
	for _, w := range p.work {
		change := Change{Action: w.action, Service: w.ref.Service, Component: w.ref.Component, Details: p.details(w)}
		if w.have != nil && w.want != nil {
			if change.Diffs, err = differ.instances(w); err != nil {
				return err
			}
		}
		identity := fmt.Sprintf("%q", change)
		if _, seen := positions[identity]; !seen {
			positions[identity] = len(p.plan.Changes)
			p.plan.Changes = append(p.plan.Changes, change)
		}
		same := &p.plan.Changes[positions[identity]]
		same.Hosts = append(same.Hosts, w.ref.Host)
		if w.action == Restart {
			p.warnOfRestart(desired, w)
		}
	}
	return nil
}

func (p *planner) warnOfRestart(desired *state, w *work) {
	if len(desired.Choices.Hosts[keyOf(w.ref)]) == 1 && !w.status.Client {
		p.warn("%s has one instance, so it is unavailable while it restarts", keyOf(w.ref))
	}
	if cost := desired.service(w.ref.Service).Rules[w.ref.Component].RestartCost; cost != "" {
		p.warn("when %s restarts, %s", keyOf(w.ref), cost)
	}
}

func (p *planner) details(w *work) (details []string) {
	if w.status.Detail != "" && w.status.State != wire.Starting {
		details = append(details, fmt.Sprintf("now %s: %s", w.status.State, w.status.Detail))
	}
	if w.hostGone {
		details = append(details, "its host has been removed, so Howdah cannot stop it; make sure that it is down")
	}
	if w.action == Add {
		host, _ := p.file.Host(w.ref.Host)
		details = append(details, "rack "+host.Rack+", "+summary(w.want))
		if paths := pathsOf(w.want.Data); len(paths) > 0 {
			details = append(details, "data"+in(paths))
		}
	}
	if w.action == Add && w.want.Script != nil {
		details = append(details, scriptSummary(w.want.Script))
	}
	if w.join && !w.afresh {
		details = append(details, "take its data from the others")
	} else if w.initialise && !w.afresh {
		details = append(details, w.want.Init.Verb+" its empty data directories")
	}
	if w.action == Add && w.finding.Data == wire.DataReady {
		details = append(details, "keep the data that is already there")
	}
	return details
}

func summary(instance *render.Instance) string {
	parts := []string{instance.Software.Name + " " + instance.Software.Version}
	for _, argument := range slices.Backward(instance.Process.Command) {
		if heap, found := strings.CutPrefix(argument, "-Xmx"); found {
			parts = append(parts, "heap "+heap)
			break
		}
	}
	var ports []string
	for _, port := range slices.SortedFunc(slices.Values(instance.Ports), func(a, b render.Port) int { return cmp.Compare(a.Number, b.Number) }) {
		ports = append(ports, strconv.Itoa(port.Number))
	}
	if len(ports) > 0 {
		parts = append(parts, "ports "+strings.Join(ports, " "))
	}
	return strings.Join(parts, ", ")
}

func scriptSummary(script *render.Script) string {
	text := "install it with " + script.Path
	if len(script.Users) > 0 {
		text += ", after creating whichever of these users is missing: " + strings.Join(script.Users, " ")
	}
	return text
}
