package binding

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/listener"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/watch"
)

// The cache's indexes of pods.
const (
	byClaim = "claim"
	byNode  = "node"
)

func claimNames(pod *corev1.Pod) (claims []string) {
	for _, source := range pod.Spec.Volumes {
		if MayBeListenerVolume(source) {
			claims = append(claims, claimName(pod, source))
		}
	}
	return claims
}

// Setup adds the controller to a manager that has the Listeners' one.
func Setup(ctx context.Context, mgr manager.Manager) error {
	cache, wanting := mgr.GetCache(), newDependents()
	err := errors.Join(
		watch.Index(ctx, cache, &corev1.Pod{}, byClaim, claimNames),
		watch.Index(ctx, cache, &corev1.Pod{}, byNode, func(pod *corev1.Pod) []string {
			if len(claimNames(pod)) == 0 {
				return nil
			}
			return []string{pod.Spec.NodeName}
		}))
	if err != nil {
		return err
	}
	using := func(ctx context.Context, namespace, claim string) []reconcile.Request {
		return watch.Each(ctx, cache, &corev1.PodList{}, client.InNamespace(namespace), client.MatchingFields{byClaim: claim})
	}
	hasClaims := predicate.NewPredicateFuncs(func(pod client.Object) bool { return len(claimNames(pod.(*corev1.Pod))) > 0 })
	notAtCreation := predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }}
	matters := watch.Changes(func(pod *corev1.Pod) any { return []any{pod.Labels, pod.Spec.NodeName, pod.Status.Phase} })

	return builder.ControllerManagedBy(mgr).Named("binding").WithOptions(report.Retries()).
		For(&corev1.Pod{}, builder.WithPredicates(hasClaims, matters)).
		Owns(&listeners.PodListeners{}).
		// With a pod gone, those that shared its Listener may all ask for the same.
		Watches(&corev1.Pod{}, watch.Map(func(ctx context.Context, pod *corev1.Pod) (sharers []reconcile.Request) {
			for key, value := range mountLabels(pod) {
				sharers = append(sharers, watch.Each(ctx, cache, &corev1.PodList{}, client.InNamespace(pod.Namespace), client.MatchingLabels{key: value})...)
			}
			return sharers
		}), builder.WithPredicates(notAtCreation, watch.Changes(func(pod *corev1.Pod) any { return pod.DeletionTimestamp != nil || hasEnded(pod) }))).
		Watches(&corev1.PersistentVolumeClaim{}, watch.Map(func(ctx context.Context, claim *corev1.PersistentVolumeClaim) []reconcile.Request {
			return using(ctx, claim.Namespace, claim.Name)
		})).
		Watches(&corev1.PersistentVolume{}, watch.Map(func(ctx context.Context, volume *corev1.PersistentVolume) []reconcile.Request {
			if volume.Spec.ClaimRef == nil {
				return nil
			}
			return using(ctx, volume.Spec.ClaimRef.Namespace, volume.Spec.ClaimRef.Name)
		})).
		Watches(&listeners.Listener{}, watch.Map(func(_ context.Context, l *listeners.Listener) []reconcile.Request {
			return wanting.of(client.ObjectKeyFromObject(l))
		})).
		// A class chooses the form of a node's address, which its Listener may not list yet.
		Watches(&listeners.ListenerClass{}, watch.Map(func(ctx context.Context, class *listeners.ListenerClass) (pods []reconcile.Request) {
			for _, l := range watch.Each(ctx, cache, &listeners.ListenerList{}, client.MatchingFields{listener.ByClass: class.Name}) {
				pods = append(pods, wanting.of(l.NamespacedName)...)
			}
			return pods
		})).
		Watches(&corev1.Node{}, watch.Map(func(ctx context.Context, node *corev1.Node) []reconcile.Request {
			return watch.Each(ctx, cache, &corev1.PodList{}, client.MatchingFields{byNode: node.Name})
		}), watch.NodeAddresses()).
		Complete(&reconciler{cluster: mgr.GetClient(), events: mgr.GetEventRecorder(listeners.GroupName + "/binding"), dependents: wanting})
}
