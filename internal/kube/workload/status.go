package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
)

// Advance takes a cluster one step towards its spec, and puts where it stands in status.
// It reports whether there is more to do.
func (e *Engine) Advance(ctx context.Context, layout *Layout, status *commons.ClusterStatus) (busy bool, err error) {
	due, err := turn{e, layout}.advance(ctx)
	status.Members = statusOf(layout.members)
	down := availability(layout.spec.Stopped, layout.members, status)
	if err != nil {
		return true, err
	}
	set := func(kind string, holds bool, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, report.Condition(kind, holds, reason, message))
	}
	switch {
	case due != step{}:
		set(commons.ConditionProgressing, true, due.reason, due.message)
	case layout.spec.Stopped:
		set(commons.ConditionProgressing, false, reasonStopped, "")
	default:
		set(commons.ConditionProgressing, false, reasonSettled, "")
	}
	if down != "" {
		set(commons.ConditionDegraded, true, "MemberDown", down)
	} else {
		set(commons.ConditionDegraded, false, "NoFault", "")
	}
	if unheeded := slices.Compact(slices.Sorted(slices.Values(layout.spec.Unheeded))); len(unheeded) > 0 {
		set(commons.ConditionFieldsHonoured, false, "SomeHaveNoEffect", strings.Join(unheeded, ". "))
	} else {
		set(commons.ConditionFieldsHonoured, true, "AllHonoured", "")
	}
	return due != step{}, nil
}

// Observe keeps the availability in a status true while its cluster is not advanced.
func (e *Engine) Observe(ctx context.Context, s *Spec, status *commons.ClusterStatus) error {
	seen, err := observe(ctx, e.Keeper.Client, s)
	if err != nil {
		return err
	}
	var members []*member
	for _, known := range status.Members {
		m := &member{Member: known}
		for i, pod := range seen.pods {
			if pod.Name == known.Pod {
				m.pod = &seen.pods[i]
			}
		}
		members = append(members, m)
	}
	availability(false, members, status)
	return nil
}

// availability sets that condition, and describes a member that is down if there is one.
func availability(stopped bool, members []*member, status *commons.ClusterStatus) (down string) {
	ready, joined, serving := 0, 0, 0
	for _, m := range members {
		if m.ready() {
			ready++
		}
		if m.Joined {
			joined++
		}
		if m.Joined && m.ready() {
			serving++
		} else if m.Joined && !stopped {
			down = describe(m)
		}
	}
	status.Ready = fmt.Sprintf("%d/%d", ready, len(members))
	formed := joined == len(members) || meta.IsStatusConditionTrue(status.Conditions, commons.ConditionAvailable)
	available := report.Condition(commons.ConditionAvailable, false, "NoQuorum", fmt.Sprintf("%d of %d members serve", serving, joined))
	switch {
	case stopped:
		available = report.Condition(commons.ConditionAvailable, false, reasonStopped, "")
	case joined == 0, !formed && serving == joined:
		available = report.Condition(commons.ConditionAvailable, false, "Forming", "not all its members have joined")
	case 2*serving > joined:
		available = report.Condition(commons.ConditionAvailable, true, "Serving", "")
	}
	meta.SetStatusCondition(&status.Conditions, available)
	return down
}
