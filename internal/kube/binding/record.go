package binding

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/names"
)

// What a PodListeners tells the node plugin, which reads nothing else.
const (
	// LabelNode lets each node watch only its own pods' records.
	LabelNode = "howdah.dev/node"
	// annotationVolumeIDs is a JSON object with the pod's name for each volume ID.
	annotationVolumeIDs = "howdah.dev/volumeIDs"
)

// Addresses returns what a record holds for the volume that the kubelet knows by id.
func Addresses(record *listeners.PodListeners, id string) []listeners.IngressAddress {
	return record.Spec.Listeners[volumeNames(record)[id]].ListenerIngresses
}

func volumeNames(record *listeners.PodListeners) (byID map[string]string) {
	// A damaged annotation reads as empty, and the next write replaces it.
	if json.Unmarshal([]byte(record.Annotations[annotationVolumeIDs]), &byID) != nil || byID == nil {
		return map[string]string{}
	}
	return byID
}

// record is a pod's PodListeners while it is brought up to date. No entry is ever removed:
// a volume whose Listener has lost its address keeps the last.
type record struct {
	stored, next *listeners.PodListeners
}

func loadRecord(ctx context.Context, cluster client.Reader, pod *corev1.Pod) (record, error) {
	owner := ownerReference("Pod", pod)
	owner.Controller = new(true)
	stored := &listeners.PodListeners{ObjectMeta: metav1.ObjectMeta{
		Namespace: pod.Namespace, Name: listeners.PodListenersName(pod.UID), OwnerReferences: []metav1.OwnerReference{owner},
	}}
	err := cluster.Get(ctx, client.ObjectKeyFromObject(stored), stored)
	next := stored.DeepCopy()
	metav1.SetMetaDataLabel(&next.ObjectMeta, LabelNode, names.LabelValue(pod.Spec.NodeName))
	if next.Spec.Listeners == nil {
		next.Spec.Listeners = map[string]listeners.PodListener{}
	}
	return record{stored: stored, next: next}, client.IgnoreNotFound(err)
}

func (r record) has(v volume) bool { return len(r.stored.Spec.Listeners[v.name].ListenerIngresses) > 0 }

func (r record) set(v volume, entry listeners.PodListener) error {
	byID := volumeNames(r.next)
	byID[v.id], r.next.Spec.Listeners[v.name] = v.name, entry
	text, err := json.Marshal(byID)
	metav1.SetMetaDataAnnotation(&r.next.ObjectMeta, annotationVolumeIDs, string(text))
	return err
}

func (r record) save(ctx context.Context, cluster client.Writer) error {
	switch {
	case len(r.next.Spec.Listeners) == 0, equality.Semantic.DeepEqual(r.stored, r.next):
		return nil
	case r.stored.ResourceVersion == "":
		return cluster.Create(ctx, r.next)
	}
	return cluster.Update(ctx, r.next)
}
