package workload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/pack"
)

// advance takes a cluster one step towards its spec, puts where it stands in its status, and says when to look again.
func (e *Engine) advance(ctx context.Context, layout *Layout) (recheck time.Duration, err error) {
	t, s := turn{e, layout}, layout.spec
	due, err := t.next(ctx)
	if s.Status.Members = statusOf(layout.members); err != nil {
		return 0, err
	}
	if err := t.remember(ctx); err != nil {
		return 0, err
	}
	heard := t.hear(ctx)
	t.availability(s.Operation.Stopped, heard)
	t.faults(heard)
	switch {
	case due != step{}:
		s.Set(commons.ConditionProgressing, true, due.reason, due.message)
	case s.Operation.Stopped:
		s.Set(commons.ConditionProgressing, false, reasonStopped, "")
	default:
		s.Set(commons.ConditionProgressing, false, reasonSettled, "")
	}
	if unheeded := slices.Compact(slices.Sorted(slices.Values(s.Unheeded))); len(unheeded) > 0 {
		s.Set(commons.ConditionFieldsHonored, false, "SomeHaveNoEffect", strings.Join(unheeded, ". "))
	} else {
		s.Set(commons.ConditionFieldsHonored, true, "AllHonored", "")
	}
	if due != (step{}) || heard.leaderless != "" || heard.outage != "" {
		return whileBusy, nil
	}
	return atRest, nil
}

// hearing is what the members of the fixed roles, who are few, say of themselves.
type hearing struct {
	// leaderless names a role of masters whose members answer, and of which none leads.
	leaderless string
	// alerts words the pack's that fire, and outage one that keeps the service from serving.
	alerts []string
	outage string
}

func (t turn) hear(ctx context.Context) (heard hearing) {
	for _, role := range t.spec.Roles {
		if !role.Fixed || !t.spec.Status.Formed {
			continue
		}
		component, answered, leads := t.spec.component(role), false, false
		for _, m := range slices.DeleteFunc(t.of(role), func(m *member) bool { return !m.ready() }) {
			state, err := t.state(ctx, m)
			answered, leads = answered || err == nil, leads || state.Leads
			for _, name := range slices.Sorted(maps.Keys(state.Alerts)) {
				alert := component.Alerts[name]
				words := m.Pod + ": " + strings.ReplaceAll(cmp.Or(alert.Summary, name), pack.ValueMark, strconv.FormatFloat(state.Alerts[name], 'f', -1, 64))
				if heard.alerts = append(heard.alerts, words); alert.Outage {
					heard.outage = words
				}
			}
		}
		if component.Role != nil && answered && !leads {
			heard.leaderless = role.Name
		}
	}
	return heard
}

func (t turn) faults(heard hearing) {
	s := t.spec
	switch at := slices.IndexFunc(t.members, func(m *member) bool { return m.Joined && !m.ready() }); {
	case at >= 0 && !s.Operation.Stopped:
		s.Set(commons.ConditionDegraded, true, "MemberDown", t.members[at].describe())
	case len(heard.alerts) > 0:
		s.Set(commons.ConditionDegraded, true, reasonAlert, strings.Join(heard.alerts, ". "))
	default:
		s.Set(commons.ConditionDegraded, false, "NoFault", "")
	}
}

func (t turn) availability(stopped bool, heard hearing) {
	s := t.spec
	s.Status.Ready = fmt.Sprintf("%d/%d", len(slices.DeleteFunc(slices.Clone(t.members), func(m *member) bool { return !m.ready() })), len(t.members))
	switch reason, message := t.shortfall(); {
	case stopped:
		s.Set(commons.ConditionAvailable, false, reasonStopped, "")
	case !s.Status.Formed:
		s.Set(commons.ConditionAvailable, false, "Forming", "not all its members have joined")
	case reason != "":
		s.Set(commons.ConditionAvailable, false, reason, message)
	case heard.leaderless != "":
		s.Set(commons.ConditionAvailable, false, "NoLeader", fmt.Sprintf("no %s is active", heard.leaderless))
	case heard.outage != "":
		s.Set(commons.ConditionAvailable, false, reasonAlert, heard.outage)
	default:
		s.Set(commons.ConditionAvailable, true, "Serving", "")
	}
}

// shortfall describes the first role of which too few serve.
func (t turn) shortfall() (reason, message string) {
	for _, role := range t.spec.Roles {
		joined := slices.DeleteFunc(t.of(role), func(m *member) bool { return !m.Joined })
		serving := len(slices.DeleteFunc(slices.Clone(joined), func(m *member) bool { return !m.ready() }))
		message = fmt.Sprintf("%d of %d members of the role %s serve", serving, len(joined), role.Name)
		switch {
		case len(joined) == 0:
		case t.spec.component(role).Count.Quorum && 2*serving <= len(joined):
			return "NoQuorum", message
		case serving == 0:
			return "RoleDown", message
		}
	}
	return "", ""
}
