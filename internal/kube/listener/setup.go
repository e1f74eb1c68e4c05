package listener

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/names"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/watch"
)

// The cache's indexes.
const (
	// ByClass finds Listeners by the class that they name.
	ByClass = "class"

	byService        = "service"        // Listeners and EndpointSlices
	byNodePorts      = "nodePorts"      // Listeners that have some, under "true"
	byPinnedListener = "pinnedListener" // Listeners and pinned volumes, under pinKey
)

// pinKey has the Listener's name as a volume's label holds it.
func pinKey(namespace, labelValue string) string { return namespace + "/" + labelValue }

func pinnedTo(volume *corev1.PersistentVolume) []string {
	if volume.Annotations[AnnotationPinnedNode] == "" {
		return nil
	}
	return []string{pinKey(volume.Labels[listeners.LabelListenerNamespace], volume.Labels[listeners.LabelListenerName])}
}

func index(ctx context.Context, cache client.FieldIndexer) error {
	return errors.Join(
		watch.Index(ctx, cache, &listeners.Listener{}, ByClass, func(l *listeners.Listener) []string { return []string{l.Spec.ClassName} }),
		watch.Index(ctx, cache, &listeners.Listener{}, byService, func(l *listeners.Listener) []string { return []string{names.Service(l.Name)} }),
		watch.Index(ctx, cache, &listeners.Listener{}, byNodePorts, func(l *listeners.Listener) []string {
			if len(l.Status.NodePorts) == 0 {
				return nil
			}
			return []string{"true"}
		}),
		watch.Index(ctx, cache, &listeners.Listener{}, byPinnedListener, func(l *listeners.Listener) []string {
			return []string{pinKey(l.Namespace, names.LabelValue(l.Name))}
		}),
		watch.Index(ctx, cache, &corev1.PersistentVolume{}, byPinnedListener, pinnedTo),
		watch.Index(ctx, cache, &discoveryv1.EndpointSlice{}, byService, func(slice *discoveryv1.EndpointSlice) []string {
			return []string{slice.Labels[discoveryv1.LabelServiceName]}
		}),
	)
}

// Setup adds the controllers of Listeners and of the built-in classes to a manager.
func Setup(ctx context.Context, mgr manager.Manager, clusterDomain string) error {
	if err := errors.Join(index(ctx, mgr.GetCache()), keepBuiltInClasses(mgr)); err != nil {
		return err
	}
	// affected makes a handler of a function that says which Listeners an object matters to.
	affected := func(matching func(client.Object) (namespace, field, key string)) handler.EventHandler {
		return watch.Map(func(ctx context.Context, changed client.Object) []reconcile.Request {
			namespace, field, key := matching(changed)
			return watch.Each(ctx, mgr.GetCache(), &listeners.ListenerList{}, client.InNamespace(namespace), client.MatchingFields{field: key})
		})
	}
	return builder.ControllerManagedBy(mgr).WithOptions(report.Retries()).
		For(&listeners.Listener{}, builder.WithPredicates(watch.Changes(func(l *listeners.Listener) any {
			// Not the conditions' text, or a refusal worded anew each time would be retried without pause.
			status := l.Status
			status.Conditions = nil
			return []any{l.Generation, l.Labels, status, len(l.Status.Conditions)}
		}))).
		Watches(&listeners.ListenerClass{}, affected(func(class client.Object) (string, string, string) {
			return "", ByClass, class.GetName()
		})).
		// By name and not by owner, so that a Listener notices when a stranger's Service makes way.
		Watches(&corev1.Service{}, affected(func(service client.Object) (string, string, string) {
			return service.GetNamespace(), byService, service.GetName()
		})).
		Watches(&discoveryv1.EndpointSlice{}, affected(func(slice client.Object) (string, string, string) {
			return slice.GetNamespace(), byService, slice.GetLabels()[discoveryv1.LabelServiceName]
		})).
		Watches(&corev1.PersistentVolume{}, affected(func(volume client.Object) (string, string, string) {
			labels := volume.GetLabels()
			return "", byPinnedListener, pinKey(labels[listeners.LabelListenerNamespace], labels[listeners.LabelListenerName])
		})).
		Watches(&corev1.Node{}, affected(func(client.Object) (string, string, string) {
			return "", byNodePorts, "true"
		}), watch.NodeAddresses()).
		Complete(&reconciler{
			cluster:       mgr.GetClient(),
			events:        mgr.GetEventRecorder(listeners.GroupName + "/listener"),
			clusterDomain: clusterDomain,
			seats:         seats{byListener: map[client.ObjectKey]map[string]seat{}},
		})
}
