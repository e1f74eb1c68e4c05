package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
)

const dataVolume = "data"

// What a claim's data is to its cluster is kept on the claim, which outlasts the cluster.
// Each mark is written before the step that makes it true.
const (
	annotationID   = "howdah.dev/memberID"
	annotationData = "howdah.dev/data"

	dataFounding = "founding" // it begins the service, and has yet to be healthy
	dataMember   = "member"
	dataLeft     = "left"
)

// member is a place in the cluster, with what there is of it in Kubernetes.
type member struct {
	commons.Member
	ordinal int
	// leaving means that the spec no longer has it, while the others may still count on it.
	leaving bool
	pod     *corev1.Pod
	claim   *corev1.PersistentVolumeClaim
}

func (m *member) data() string {
	if m.claim == nil {
		return ""
	}
	return m.claim.Annotations[annotationData]
}

// counted reports whether the service has, or may have, taken it in.
func (m *member) counted() bool {
	return m.data() != dataLeft && (m.Joined || m.data() != "")
}

func (m *member) running() bool {
	return m.pod != nil && m.pod.DeletionTimestamp == nil && m.pod.Status.PodIP != ""
}

func (m *member) ready() bool {
	return m.running() && slices.ContainsFunc(m.pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func ordinalOf(pod string) int {
	ordinal, _ := strconv.Atoi(pod[strings.LastIndex(pod, "-")+1:])
	return ordinal
}

// observed is what the cache holds of a cluster.
type observed struct {
	sets   map[string]*appsv1.StatefulSet // by role group
	pods   []corev1.Pod
	claims []corev1.PersistentVolumeClaim
}

func observe(ctx context.Context, cluster client.Reader, spec *Spec) (observed, error) {
	var sets appsv1.StatefulSetList
	var pods corev1.PodList
	var claims corev1.PersistentVolumeClaimList
	var err error
	for _, list := range []client.ObjectList{&sets, &pods, &claims} {
		err = errors.Join(err, cluster.List(ctx, list, client.InNamespace(spec.Owner.GetNamespace()), client.MatchingLabels(spec.Labels())))
	}
	seen := observed{sets: map[string]*appsv1.StatefulSet{}, claims: claims.Items}
	for i, set := range sets.Items {
		if metav1.IsControlledBy(&set, spec.Owner) {
			seen.sets[set.Labels[labelRoleGroup]] = &sets.Items[i]
		}
	}
	// Those of an earlier cluster of this name may still be ending.
	seen.pods = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		set := seen.sets[pod.Labels[labelRoleGroup]]
		return set == nil || !metav1.IsControlledBy(&pod, set)
	})
	return seen, err
}

// roster lists the members that the spec wants and those that have yet to leave, by ID.
func roster(spec *Spec, remembered []commons.Member, seen observed) ([]*member, error) {
	all := map[string]*member{}
	place := func(pod, group string) *member {
		if all[pod] == nil {
			all[pod] = &member{Member: commons.Member{Pod: pod, Role: spec.Role, RoleGroup: group}, ordinal: ordinalOf(pod), leaving: true}
		}
		return all[pod]
	}
	for _, known := range remembered {
		place(known.Pod, known.RoleGroup).Member = known
	}
	for i, claim := range seen.claims {
		if pod, isData := strings.CutPrefix(claim.Name, dataVolume+"-"); isData {
			m := place(pod, claim.Labels[labelRoleGroup])
			m.claim = &seen.claims[i]
			if id, err := strconv.ParseInt(claim.Annotations[annotationID], 10, 32); err == nil {
				m.ID = int32(id)
			}
			m.Joined = m.Joined && m.data() != dataLeft
		}
	}
	var wanted []*member
	for _, group := range spec.Groups {
		for ordinal := range group.Replicas {
			m := place(fmt.Sprint(spec.GroupName(group.Name), "-", ordinal), group.Name)
			m.leaving, wanted = false, append(wanted, m)
			if fixed := group.FirstID + int32(ordinal); group.FirstID > 0 && m.ID != fixed {
				if m.Joined || m.data() != "" {
					return nil, report.Invalid("role group %q would give %s the ID %d, but its data has the ID %d; add a new group instead", group.Name, m.Pod, fixed, m.ID)
				}
				m.ID = fixed
			} else if group.FirstID == 0 && !m.Joined && m.data() == "" {
				m.ID = 0 // nothing rests on it yet, so it makes way for an offset
			}
		}
	}
	for i, pod := range seen.pods {
		if m := all[pod.Name]; m != nil {
			m.pod = &seen.pods[i]
		}
	}
	if err := assignIDs(spec, wanted, all); err != nil {
		return nil, err
	}
	members := slices.DeleteFunc(slices.Collect(maps.Values(all)), func(m *member) bool { return m.leaving && !m.counted() })
	slices.SortFunc(members, func(a, b *member) int { return cmp.Compare(a.ID, b.ID) })
	return members, nil
}

// assignIDs gives the lowest free ID to each that has none. The ID of data that has left is
// not free, since that data can come back.
func assignIDs(spec *Spec, wanted []*member, all map[string]*member) error {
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
	next := spec.LowestID
	for _, m := range wanted {
		for ; m.ID == 0; next++ {
			if holders[next] == "" && !resting[next] {
				m.ID = next
			}
		}
		if m.ID > spec.HighestID || m.ID < spec.LowestID && !m.counted() {
			return report.Invalid("%s would have the ID %d, which is not from %d to %d", m.Pod, m.ID, spec.LowestID, spec.HighestID)
		}
	}
	return nil
}

func statusOf(members []*member) (listed []commons.Member) {
	for _, m := range members {
		listed = append(listed, m.Member)
	}
	return listed
}
