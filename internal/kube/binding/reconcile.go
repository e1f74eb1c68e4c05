// Package binding joins each pod that has listener volumes to its Listeners, and keeps
// its addresses in PodListeners. The controller does this, and not the node plugin, so
// that no node holds the right to change pods or to expose them.
package binding

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/listener"
	"howdah.dev/howdah/internal/kube/names"
	"howdah.dev/howdah/internal/kube/report"
)

// reasonWaiting is that of the event which tells a pod why its volume has no address.
const reasonWaiting = "ListenerNotReady"

type reconciler struct {
	cluster    client.Client
	events     events.EventRecorder
	dependents *dependents
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var pod corev1.Pod
	err := r.cluster.Get(ctx, request.NamespacedName, &pod)
	if err != nil || pod.Spec.NodeName == "" || hasEnded(&pod) {
		r.dependents.set(request.NamespacedName, nil)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return report.Outcome(0, r.bind(ctx, &pod))
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func (r *reconciler) bind(ctx context.Context, pod *corev1.Pod) error {
	volumes, complete, err := listenerVolumes(ctx, r.cluster, pod)
	if err != nil {
		return err
	}
	r.dependents.set(client.ObjectKeyFromObject(pod), volumes)
	// A Listener's name can depend on the volumes before it, so a new pod waits for them all.
	if len(volumes) == 0 || !complete && len(mountLabels(pod)) == 0 {
		return nil
	}
	addresses, err := loadRecord(ctx, r.cluster, pod)
	if err != nil {
		return err
	}

	wanted, failures := map[string]string{}, error(nil)
	for _, v := range volumes {
		l, err := listenerFor(ctx, r.cluster, pod, v)
		if err == nil {
			key, value := listener.MountLabel(l)
			wanted[key] = value
			err = errors.Join(r.labelVolume(ctx, pod, v, l), r.note(ctx, pod, v, l, addresses))
		}
		if err != nil && !report.IsPassing(err) {
			r.tell(pod, corev1.EventTypeWarning, reasonWaiting, v, err.Error())
		}
		if _, waits := errors.AsType[wait](err); !waits {
			failures = errors.Join(failures, err)
		}
	}
	// The labels come first, so that a pod which has an address also gets its traffic.
	if err := r.labelPod(ctx, pod, volumes, wanted, complete && failures == nil); err != nil {
		return err
	}
	return errors.Join(failures, addresses.save(ctx, r.cluster))
}

// note puts a volume's addresses in the record, or tells the pod why there are none.
func (r *reconciler) note(ctx context.Context, pod *corev1.Pod, v volume, l *listeners.Listener, addresses record) error {
	ready := meta.FindStatusCondition(l.Status.Conditions, listeners.ConditionReady)
	if ready == nil || ready.ObservedGeneration != l.Generation {
		return nil
	}
	entry := listeners.PodListener{Scope: listeners.ScopeCluster, ListenerIngresses: l.Status.IngressAddresses}
	why := fmt.Sprintf("Listener %q has no address: %s", l.Name, ready.Message)
	// The Listener's own list would come too late: a pod has no endpoint until its volumes are mounted.
	if len(l.Status.NodePorts) > 0 {
		class, err := listener.ResolveClass(ctx, r.cluster, l.Spec.ClassName)
		if err != nil {
			return err
		}
		entry.Scope = listeners.ScopeNode
		if entry.ListenerIngresses, err = listener.NodeAddresses(ctx, r.cluster, class, []string{pod.Spec.NodeName}, l.Status.NodePorts); err != nil {
			return err
		}
		why = fmt.Sprintf("node %q reports no address", pod.Spec.NodeName)
	}
	if len(entry.ListenerIngresses) == 0 {
		severity := corev1.EventTypeWarning
		if ready.Reason == listeners.ReasonWaitingForLoadBalancer {
			severity = corev1.EventTypeNormal
		}
		r.tell(pod, severity, reasonWaiting, v, why)
		return nil
	}
	if !addresses.has(v) {
		r.warnOfSurprises(pod, v, l)
	}
	return addresses.set(v, entry)
}

// warnOfSurprises is for the author of a pod, who may never look at its Listener.
func (r *reconciler) warnOfSurprises(pod *corev1.Pod, v volume, l *listeners.Listener) {
	if resolved := meta.FindStatusCondition(l.Status.Conditions, listeners.ConditionClassResolved); resolved != nil && resolved.Reason != listeners.ReasonClassFound {
		r.tell(pod, corev1.EventTypeWarning, resolved.Reason, v, resolved.Message)
	}
	if v.MayCreate() && v.Class != l.Spec.ClassName {
		r.tell(pod, corev1.EventTypeWarning, "ClassDiffers", v, fmt.Sprintf("it asks for the class %q, but is exposed by Listener %q, whose class is %q", v.Class, l.Name, l.Spec.ClassName))
	}
	if v.Unknown != "" {
		r.tell(pod, corev1.EventTypeWarning, "UnknownAnnotation", v, fmt.Sprintf("%s means nothing; the annotations are %s and %s", v.Unknown, listeners.AnnotationClass, listeners.AnnotationListenerName))
	}
}

func (r *reconciler) tell(pod *corev1.Pod, severity, reason string, v volume, message string) {
	if pod.DeletionTimestamp == nil {
		r.events.Eventf(pod, nil, severity, reason, "Bind", "%s", report.Brief(fmt.Sprintf("volume %q: %s", v.name, message)))
	}
}

// labelVolume names the Listener on the volume. Where pods with Listeners of their own
// share one, the last to arrive is named.
func (r *reconciler) labelVolume(ctx context.Context, pod *corev1.Pod, v volume, l *listeners.Listener) error {
	if v.persistent == nil {
		return nil
	}
	name := names.LabelValue(l.Name)
	if has := v.persistent.Labels[listeners.LabelListenerName]; has == name || has != "" && mounts(pod, l) {
		return nil
	}
	return patchLabels(ctx, r.cluster, v.persistent, map[string]*string{
		listeners.LabelListenerName: &name, listeners.LabelListenerNamespace: &l.Namespace,
	})
}

// labelPod gives a pod the mount labels wanted, and with exactly, takes any other away.
func (r *reconciler) labelPod(ctx context.Context, pod *corev1.Pod, volumes []volume, wanted map[string]string, exactly bool) error {
	changes := map[string]*string{}
	for key := range mountLabels(pod) {
		if _, stays := wanted[key]; exactly && !stays {
			changes[key] = nil
		}
	}
	if len(changes) > 0 {
		if err := release(ctx, r.cluster, pod, volumes); err != nil {
			return err
		}
	}
	for key, value := range wanted {
		if pod.Labels[key] != value {
			changes[key] = &value
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return patchLabels(ctx, r.cluster, pod, changes)
}

func mountLabels(pod *corev1.Pod) map[string]string {
	labels := maps.Clone(pod.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return !strings.HasPrefix(key, listener.MountLabelPrefix) })
	return labels
}

// patchLabels sets labels, or removes those that are nil. The UID spares a successor of the same name.
func patchLabels(ctx context.Context, cluster client.Writer, object client.Object, changes map[string]*string) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": object.GetUID(), "labels": changes}})
	if err != nil {
		return err
	}
	return cluster.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}
