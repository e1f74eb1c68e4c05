package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
)

// roster lists the members that the spec wants and those that have yet to leave, by role and ID.
func roster(spec *Spec, seen observed) (members []*member, err error) {
	for _, role := range spec.Roles {
		all := knownMembers(spec, role, seen)
		wanted, err := wantMembers(spec, role, seen, all)
		if err == nil {
			err = assignIDs(role, wanted, all)
		}
		if err != nil {
			return nil, err
		}
		kept := slices.DeleteFunc(slices.Collect(maps.Values(all)), func(m *member) bool { return m.leaving && !m.counted() })
		slices.SortFunc(kept, func(a, b *member) int { return cmp.Compare(a.ID, b.ID) })
		members = append(members, kept...)
	}
	return members, checkFixed(spec, members)
}

func newMember(role *Role, known commons.Member, seen observed) *member {
	m := &member{Member: known, role: role, ordinal: ordinalOf(known.Pod), leaving: true, pod: seen.pods[known.Pod], claim: seen.claims[dataClaim(known.Pod)]}
	if m.claim != nil {
		if id, err := strconv.ParseInt(m.claim.Annotations[annotationID], 10, 32); err == nil {
			m.ID = int32(id)
		}
	}
	m.Joined = m.Joined && m.data() != dataLeft
	return m
}

// knownMembers returns, by pod, those that the status or a claim remembers.
func knownMembers(spec *Spec, role *Role, seen observed) map[string]*member {
	all, ours := map[string]*member{}, labels.SelectorFromValidatedSet(spec.roleLabels(role.Name))
	for _, claim := range seen.claims {
		group := claim.Labels[labelRoleGroup]
		if pod := fmt.Sprint(spec.GroupName(role.Name, group), "-", ordinalOf(claim.Name)); claim.Name == dataClaim(pod) && ours.Matches(labels.Set(claim.Labels)) {
			all[pod] = newMember(role, commons.Member{Pod: pod, Role: role.Name, RoleGroup: group}, seen)
		}
	}
	for _, known := range spec.Status.Members {
		if known.Role == role.Name {
			m := newMember(role, known, seen)
			if all[known.Pod] = m; known.Joined && !m.Joined {
				spec.noteDeparture(m) // its claim was marked, and the status was not written
			}
		}
	}
	return all
}

// wantMembers adds those of the spec to all, and returns them.
func wantMembers(spec *Spec, role *Role, seen observed, all map[string]*member) (wanted []*member, err error) {
	for _, group := range role.Groups {
		for ordinal := range group.Replicas {
			pod := fmt.Sprint(spec.GroupName(role.Name, group.Name), "-", ordinal)
			if all[pod] == nil {
				all[pod] = newMember(role, commons.Member{Pod: pod, Role: role.Name, RoleGroup: group.Name}, seen)
			}
			m := all[pod]
			m.leaving, wanted = false, append(wanted, m)
			fixed, bound := group.FirstID+int32(ordinal), m.Joined || m.data() != ""
			switch {
			case group.FirstID > 0 && m.ID != fixed && bound:
				return nil, report.Invalid("role group %q would give %s the ID %d, but its data has the ID %d; add a new group instead", group.Name, m.Pod, fixed, m.ID)
			case group.FirstID > 0:
				m.ID = fixed
			case !bound:
				m.ID = 0 // nothing rests on it yet, so it makes way for an offset
			}
		}
	}
	return wanted, nil
}

func checkFixed(spec *Spec, members []*member) error {
	settled := slices.ContainsFunc(members, func(m *member) bool { return m.role.Fixed && m.Joined })
	if was := spec.founding.fixed; len(was) > 0 {
		now := podsOf(slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !m.role.Fixed || m.leaving }))
		var changes []string
		if dropped := without(was, now); len(dropped) > 0 {
			changes = append(changes, "drops "+strings.Join(dropped, ", "))
		}
		if added := without(now, was); len(added) > 0 {
			changes = append(changes, "adds "+strings.Join(added, ", "))
		}
		if len(changes) > 0 {
			return report.Invalid("the spec %s, and such members cannot be added, removed or renamed once the claims hold the cluster's data", strings.Join(changes, " and "))
		}
		return nil
	}
	for _, m := range members {
		switch {
		case !m.role.Fixed:
		case m.leaving:
			return report.Invalid("%s has the cluster's data, and a %s cannot be removed or renamed; give role group %q its replicas back", m.Pod, m.Role, m.RoleGroup)
		case settled && !m.counted() && !slices.ContainsFunc(spec.Status.Members, func(known commons.Member) bool { return known.Pod == m.Pod }):
			return report.Invalid("%s would be new, and a %s cannot be added once the cluster has its data", m.Pod, m.Role)
		}
	}
	return nil
}

func without(pods, others []string) []string {
	return slices.DeleteFunc(slices.Clone(pods), func(pod string) bool { return slices.Contains(others, pod) })
}

// assignIDs gives the lowest free ID to each that has none. The ID of data that has left is
// not free, since that data can come back.
func assignIDs(role *Role, wanted []*member, all map[string]*member) error {
	holders, resting := map[int32]string{}, map[int32]bool{}
	for _, pod := range slices.Sorted(maps.Keys(all)) {
		switch m := all[pod]; {
		case m.leaving && !m.counted():
			resting[m.ID] = resting[m.ID] || m.data() == dataLeft
		case m.ID == 0:
		case holders[m.ID] != "":
			return report.Invalid("%s and %s would both have the ID %d; give their role groups offsets that are further apart", holders[m.ID], pod, m.ID)
		default:
			holders[m.ID] = pod
		}
	}
	next := role.LowestID
	for _, m := range wanted {
		for ; m.ID == 0; next++ {
			if holders[next] == "" && !resting[next] {
				m.ID = next
			}
		}
		if m.ID > role.HighestID || m.ID < role.LowestID && !m.counted() {
			return report.Invalid("%s would have the ID %d, which is not from %d to %d", m.Pod, m.ID, role.LowestID, role.HighestID)
		}
	}
	return nil
}
