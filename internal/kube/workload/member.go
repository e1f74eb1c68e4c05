package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
)

const (
	dataVolume     = "data"
	listenerVolume = "listener"
)

func dataClaim(pod string) string { return dataVolume + "-" + pod }

// What a claim's data is to its cluster is kept on the claim, which outlasts the cluster.
// Each mark is written before the step that makes it true.
const (
	annotationID   = "howdah.dev/memberID"
	annotationData = "howdah.dev/data"

	dataFounding = "founding" // it begins the service, and has yet to be healthy
	dataMember   = "member"
	dataDraining = "draining" // the masters are told that this worker leaves
	dataLeft     = "left"
)

// member is a place in the cluster, with what there is of it in Kubernetes.
type member struct {
	commons.Member
	role    *Role
	ordinal int
	// leaving means that the spec no longer has it, while the others may still count on it.
	leaving bool
	pod     *corev1.Pod
	claim   *corev1.PersistentVolumeClaim
	// rack is the one that its pod has now. It is empty until that pod has an address.
	rack string
}

func (m *member) staying() bool { return !m.leaving }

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

// describe says why a member is not ready, as far as Kubernetes knows.
func (m *member) describe() string {
	switch {
	case m.pod == nil:
		return m.Pod + " does not exist; if that lasts, see its StatefulSet's events"
	case m.pod.DeletionTimestamp != nil:
		return m.Pod + " is ending"
	}
	for _, condition := range m.pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return fmt.Sprintf("%s cannot be scheduled: %s", m.Pod, condition.Message)
		}
	}
	for _, container := range m.pod.Status.ContainerStatuses {
		if ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated); ended != nil && container.State.Running == nil {
			return fmt.Sprintf("%s ends with the status %d (%s); `kubectl logs %[1]s -c %[4]s` says why", m.Pod, ended.ExitCode, ended.Reason, container.Name)
		}
		if waiting := container.State.Waiting; waiting != nil {
			return strings.TrimSuffix(fmt.Sprintf("%s is in %s: %s", m.Pod, waiting.Reason, waiting.Message), ": ")
		}
	}
	return m.Pod + " is not ready"
}

func ordinalOf(pod string) int {
	ordinal, _ := strconv.Atoi(pod[strings.LastIndex(pod, "-")+1:])
	return ordinal
}

func statusOf(members []*member) (listed []commons.Member) {
	for _, m := range members {
		listed = append(listed, m.Member)
	}
	return listed
}

// observed is what the cache holds of a cluster, by name.
type observed struct {
	sets   map[string]*appsv1.StatefulSet
	pods   map[string]*corev1.Pod
	claims map[string]*corev1.PersistentVolumeClaim
}

func observe(ctx context.Context, cluster client.Reader, spec *Spec) (observed, error) {
	var sets appsv1.StatefulSetList
	var pods corev1.PodList
	var claims corev1.PersistentVolumeClaimList
	here, ours := client.InNamespace(spec.Owner.GetNamespace()), client.MatchingLabels(spec.Labels())
	// A claim that was made beforehand, or restored, may lack the labels.
	err := errors.Join(cluster.List(ctx, &sets, here, ours), cluster.List(ctx, &pods, here, ours), cluster.List(ctx, &claims, here))
	seen := observed{sets: map[string]*appsv1.StatefulSet{}, pods: map[string]*corev1.Pod{}, claims: map[string]*corev1.PersistentVolumeClaim{}}
	for i, set := range sets.Items {
		if metav1.IsControlledBy(&set, spec.Owner) {
			seen.sets[set.Name] = &sets.Items[i]
		}
	}
	// Those of an earlier cluster of this name may still be ending.
	for i, pod := range pods.Items {
		if set := seen.sets[spec.GroupName(pod.Labels[labelRole], pod.Labels[labelRoleGroup])]; set != nil && metav1.IsControlledBy(&pod, set) {
			seen.pods[pod.Name] = &pods.Items[i]
		}
	}
	for i, claim := range claims.Items {
		seen.claims[claim.Name] = &claims.Items[i]
	}
	return seen, err
}
