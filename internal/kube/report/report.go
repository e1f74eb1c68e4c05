// Package report decides what a controller says about a failure, and when it tries again.
package report

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// IsPassing reports whether a write only lost a race, to another writer or to the
// deletion of its namespace. That is nothing to tell a user.
func IsPassing(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || isTerminating(err)
}

func isTerminating(err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// Outcome ends a reconciliation. It runs again after recheck, unless that is zero.
func Outcome(recheck time.Duration, err error) (reconcile.Result, error) {
	switch {
	case isTerminating(err):
		return reconcile.Result{}, nil
	case IsPassing(err):
		// The change that won is on its way to the cache.
		return reconcile.Result{RequeueAfter: 200 * time.Millisecond}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: recheck}, nil
}

// Retries is a controller's option to try failed work again at least every two minutes.
// What it waits for, such as a quota, may come at any time.
func Retries() controller.Options {
	return controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 2*time.Minute)}
}

// Brief cuts a message to the length that an event can hold.
func Brief(message string) string {
	const limit, more = 1024, "..."
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit-len(more)], "") + more
}
