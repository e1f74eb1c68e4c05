package binding

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/kube/listener"
)

// The annotations of a Listener that was created for a volume. One without them is its
// author's, and is never changed.
const (
	annotationCreatedFor = "howdah.dev/createdFor"
	// These two tell a change of what its pods ask for from an edit of the Listener.
	annotationAskedClass = "howdah.dev/askedClass"
	annotationAskedPorts = "howdah.dev/askedPorts"
)

// wait is why a volume has no Listener for now. A watch ends it, so it needs no retry.
type wait struct{ error }

// listenerFor returns a volume's Listener, which it creates or joins as needed.
func listenerFor(ctx context.Context, cluster client.Client, pod *corev1.Pod, v volume) (*listeners.Listener, error) {
	if err := v.Check(); err != nil {
		return nil, wait{err}
	}
	var l listeners.Listener
	err := cluster.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: v.listener}, &l)
	createdFor, created := l.Annotations[annotationCreatedFor]
	switch {
	case apierrors.IsNotFound(err):
		return createListener(ctx, cluster, pod, v)
	case err != nil:
		return nil, err
	case l.DeletionTimestamp != nil:
		return nil, wait{fmt.Errorf("its Listener %q is being deleted", l.Name)}
	case !created || pod.DeletionTimestamp != nil:
		return &l, nil
	case createdFor != v.createdFor && createdFor != createdForName && v.createdFor != createdForName:
		// Two strangers would get each other's traffic.
		return nil, wait{fmt.Errorf("the Listener %q was created for %s; choose another with the annotation %s", l.Name, createdFor, listeners.AnnotationListenerName)}
	}

	before := l.DeepCopy()
	if !slices.ContainsFunc(l.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == v.owner.UID }) {
		l.OwnerReferences = append(l.OwnerReferences, v.owner)
	}
	if hasSay(v, &l) {
		if err := follow(ctx, cluster, &l, pod, v); err != nil {
			return nil, err
		}
	}
	if equality.Semantic.DeepEqual(before, &l) {
		return &l, nil
	}
	return &l, cluster.Update(ctx, &l)
}

func createListener(ctx context.Context, cluster client.Writer, pod *corev1.Pod, v volume) (*listeners.Listener, error) {
	if !v.MayCreate() || pod.DeletionTimestamp != nil {
		return nil, wait{v.Missing()}
	}
	l := &listeners.Listener{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: v.listener, Labels: v.labels,
			Annotations:     map[string]string{annotationCreatedFor: v.createdFor, annotationAskedClass: v.Class, annotationAskedPorts: portsKey(pod)},
			OwnerReferences: []metav1.OwnerReference{v.owner},
		},
		Spec: listeners.ListenerSpec{ClassName: v.Class, Ports: podPorts(pod), PublishNotReadyAddresses: new(true), ListenOnNodePorts: v.ListenOnNodePorts},
	}
	return l, cluster.Create(ctx, l)
}

// hasSay reports whether a volume would have created this very Listener.
func hasSay(v volume, l *listeners.Listener) bool {
	return v.listener == l.Name && v.createdFor == l.Annotations[annotationCreatedFor] && v.MayCreate()
}

func portsKey(pod *corev1.Pod) string { return digest.OfJSON(podPorts(pod))[:16] }

// follow keeps a created Listener as its pods ask, once they all ask the same. It may have
// been a predecessor's, and pods that now ask for an internal class must not inherit an open one.
func follow(ctx context.Context, cluster client.Reader, l *listeners.Listener, pod *corev1.Pod, v volume) error {
	if !mounts(pod, l) {
		l.Labels, l.Spec.ListenOnNodePorts = labels.Merge(l.Labels, v.labels), v.ListenOnNodePorts
	}
	ports := portsKey(pod)
	newClass, newPorts := l.Annotations[annotationAskedClass] != v.Class, l.Annotations[annotationAskedPorts] != ports
	if !newClass && !newPorts {
		return nil
	}
	var others corev1.PodList
	key, value := listener.MountLabel(l)
	if err := cluster.List(ctx, &others, client.InNamespace(l.Namespace), client.MatchingLabels{key: value}); err != nil {
		return err
	}
	for _, other := range append(others.Items, *pod) {
		if other.DeletionTimestamp != nil || hasEnded(&other) {
			continue
		}
		volumes, _, err := listenerVolumes(ctx, cluster, &other)
		if err != nil {
			return err
		}
		for _, theirs := range volumes {
			if hasSay(theirs, l) {
				newClass, newPorts = newClass && theirs.Class == v.Class, newPorts && portsKey(&other) == ports
			}
		}
	}
	if newClass {
		l.Annotations[annotationAskedClass], l.Spec.ClassName = v.Class, v.Class
	}
	if newPorts {
		l.Annotations[annotationAskedPorts], l.Spec.Ports = ports, podPorts(pod)
	}
	return nil
}

// release gives up the created Listeners that a pod's volumes have moved away from.
func release(ctx context.Context, cluster client.Client, pod *corev1.Pod, volumes []volume) error {
	var all listeners.ListenerList
	if err := cluster.List(ctx, &all, client.InNamespace(pod.Namespace)); err != nil {
		return err
	}
	for _, l := range all.Items {
		if _, created := l.Annotations[annotationCreatedFor]; !created || !mounts(pod, &l) || slices.ContainsFunc(volumes, func(v volume) bool { return v.listener == l.Name }) {
			continue
		}
		l.OwnerReferences = slices.DeleteFunc(l.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return slices.ContainsFunc(volumes, func(v volume) bool { return v.owner.UID == owner.UID })
		})
		var err error
		if len(l.OwnerReferences) > 0 {
			err = cluster.Update(ctx, &l)
		} else {
			err = cluster.Delete(ctx, &l, client.Preconditions{ResourceVersion: &l.ResourceVersion})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func mounts(pod *corev1.Pod, l *listeners.Listener) bool {
	key, value := listener.MountLabel(l)
	return pod.Labels[key] == value
}
