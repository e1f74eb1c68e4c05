// Package watch leads a controller from an object that changed to those that depend on it.
package watch

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Index lets the cache list objects by the keys that they have for a field.
func Index[T client.Object](ctx context.Context, cache client.FieldIndexer, kind T, field string, keys func(T) []string) error {
	if err := cache.IndexField(ctx, kind, field, func(object client.Object) []string { return keys(object.(T)) }); err != nil {
		return fmt.Errorf("cannot watch %T: %w", kind, err)
	}
	return nil
}

// Each returns a request for every cached object that matches.
func Each(ctx context.Context, cache client.Reader, list client.ObjectList, matching ...client.ListOption) (requests []reconcile.Request) {
	err := cache.List(ctx, list, append(matching, client.UnsafeDisableDeepCopy)...)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
			return nil
		})
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "cannot find what depends on a change")
	}
	return requests
}

// Map makes a handler of a function that says what depends on an object.
func Map[T client.Object](dependents func(context.Context, T) []reconcile.Request) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
		return dependents(ctx, changed.(T))
	})
}

// Changes passes an update only if it changes the part that a controller reads.
func Changes[T client.Object](part func(T) any) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
		// After a gap in a watch, an object that was replaced arrives as an update.
		return update.ObjectOld.GetUID() != update.ObjectNew.GetUID() ||
			!equality.Semantic.DeepEqual(part(update.ObjectOld.(T)), part(update.ObjectNew.(T)))
	}}
}

// NodeAddresses leaves out the heartbeats among a node's updates.
func NodeAddresses() builder.Predicates {
	return builder.WithPredicates(Changes(func(node *corev1.Node) any { return node.Status.Addresses }))
}
