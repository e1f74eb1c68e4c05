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
	"howdah.dev/howdah/internal/kube/listener"
)

// The annotations of a Listener that was created for a volume. One without them is its
// author's, and is never changed.
const (
	annotationCreatedFor = listeners.GroupName + "/createdFor"
	// annotationAskedClass tells a change of the claim's class from an edit of the Listener's.
	annotationAskedClass = listeners.GroupName + "/askedClass"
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
	if createdFor == v.createdFor && createdFor != createdForName {
		follow(&l, pod, v)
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
			Annotations:     map[string]string{annotationCreatedFor: v.createdFor, annotationAskedClass: v.Class},
			OwnerReferences: []metav1.OwnerReference{v.owner},
		},
		Spec: listeners.ListenerSpec{ClassName: v.Class, Ports: podPorts(pod), PublishNotReadyAddresses: new(true)},
	}
	return l, cluster.Create(ctx, l)
}

// follow keeps a pod's own Listener as its claim asks. It may have been a predecessor's,
// and a pod that now asks for an internal class must not inherit an open one.
func follow(l *listeners.Listener, pod *corev1.Pod, v volume) {
	if l.Annotations[annotationAskedClass] != v.Class {
		l.Annotations[annotationAskedClass], l.Spec.ClassName = v.Class, v.Class
	}
	if !mounts(pod, l) {
		l.Labels, l.Spec.Ports = labels.Merge(l.Labels, v.labels), podPorts(pod)
	}
}

func mounts(pod *corev1.Pod, l *listeners.Listener) bool {
	key, value := listener.MountLabel(l)
	return pod.Labels[key] == value
}
