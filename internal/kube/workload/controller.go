package workload

import (
	"context"
	"errors"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/watch"
)

// How soon to look again for what no watch shows: a pod's own word, a stranger's object
// that has made way, and Secrets, which the controller may not list.
const (
	whileBusy    = 2 * time.Second
	WhileStalled = 10 * time.Second
	atRest       = 30 * time.Second
)

// Watch begins a controller that hears of all that belongs to a kind's clusters. Its caller adds For.
func Watch(mgr manager.Manager, kind string, newList func() client.ObjectList) *builder.Builder {
	all := watch.Map(func(ctx context.Context, _ client.Object) []reconcile.Request {
		return watch.Each(ctx, mgr.GetCache(), newList())
	})
	clusterOf := func(_ context.Context, object client.Object) []reconcile.Request {
		if object.GetLabels()[labelKind] != strings.ToLower(kind) {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[labelCluster]}}}
	}
	labelled := watch.Map(clusterOf)
	return builder.ControllerManagedBy(mgr).WithOptions(report.Retries()).
		Owns(&appsv1.StatefulSet{}).Owns(&corev1.Service{}).Owns(&corev1.ConfigMap{}).Owns(&corev1.ServiceAccount{}).
		Owns(&policyv1.PodDisruptionBudget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Pod{}, labelled).Watches(&corev1.PersistentVolumeClaim{}, labelled).Watches(&listeners.Listener{}, labelled).
		Watches(&listeners.ListenerClass{}, all).
		Watches(&corev1.Node{}, all, builder.WithPredicates(watch.Changes(func(node *corev1.Node) any { return []any{node.Status.Addresses, node.Labels} })))
}

// Forget drops what is remembered of a cluster that is gone.
func (e *Engine) Forget(cluster client.ObjectKey) {
	e.joined.Delete(cluster)
	e.Keeper.Forget(cluster)
}

// Reconcile takes a cluster one step towards its spec, and writes its status. The spec needs only its
// roles' names and reach. Unless the cluster is paused, lay completes it and calls Check and Lay.
func (e *Engine) Reconcile(ctx context.Context, s *Spec, lay func() (*Layout, error)) (reconcile.Result, error) {
	before := s.Status.DeepCopy()
	var recheck time.Duration
	var err error
	if s.Operation.ReconciliationPaused {
		s.Set(commons.ConditionPaused, true, "Paused", "clusterOperation.reconciliationPaused is set")
		s.Set(commons.ConditionProgressing, false, "Paused", "")
		recheck, err = WhileStalled, e.hold(ctx, s, true)
	} else {
		s.Set(commons.ConditionPaused, false, "NotPaused", "")
		var layout *Layout
		if err = e.recall(ctx, s); err == nil {
			layout, err = lay()
		}
		if err == nil {
			recheck, err = e.advance(ctx, layout)
		}
	}
	if report.IsPassing(err) {
		return report.Outcome(0, err)
	}
	if err != nil {
		stall, isStall := errors.AsType[*report.Stall](err)
		if isStall {
			recheck, err = WhileStalled, nil
		} else {
			stall = &report.Stall{Reason: "RequestFailed", Message: err.Error()}
		}
		if last := meta.FindStatusCondition(before.Conditions, commons.ConditionDegraded); last == nil || last.Message != report.Brief(stall.Message) {
			e.Events.Eventf(s.Owner, nil, corev1.EventTypeWarning, stall.Reason, "Reconcile", "%s", report.Brief(stall.Message))
		}
		s.Set(commons.ConditionDegraded, true, stall.Reason, stall.Message)
		s.Set(commons.ConditionProgressing, false, stall.Reason, stall.Message)
		err = errors.Join(err, e.hold(ctx, s, false))
	}

	s.Status.ObservedGeneration = s.Owner.GetGeneration()
	if !equality.Semantic.DeepEqual(before, s.Status) {
		err = errors.Join(err, e.Keeper.Client.Status().Update(ctx, s.Owner))
	}
	return report.Outcome(recheck, err)
}

// Set gives the cluster a condition.
func (s *Spec) Set(kind string, holds bool, reason, message string) {
	condition := report.Condition(kind, holds, reason, message)
	condition.ObservedGeneration = s.Owner.GetGeneration()
	meta.SetStatusCondition(&s.Status.Conditions, condition)
}

// hold leaves a cluster as it is, keeps its availability true, and lets the workers that Kubernetes has replaced start.
// One whose spec is stalled can still be stopped.
func (e *Engine) hold(ctx context.Context, s *Spec, paused bool) error {
	seen, err := observe(ctx, e.Keeper.Client, s)
	if err != nil {
		return err
	}
	t := turn{e, &Layout{spec: s, seen: seen}}
	for _, known := range s.Status.Members {
		if role := s.Role(known.Role); role != nil {
			t.members = append(t.members, &member{Member: known, role: role, pod: seen.pods[known.Pod], claim: seen.claims[dataClaim(known.Pod)]})
		}
	}
	var heard hearing
	if e.gatherSecrets(ctx, s) == nil { // without the token, only Kubernetes's word counts
		heard = t.hear(ctx)
	}
	if t.availability(s.Operation.Stopped && len(seen.pods) == 0, heard); paused {
		t.faults(heard)
	} else if s.Operation.Stopped {
		for _, set := range seen.sets {
			err = errors.Join(err, e.scale(ctx, set, 0))
		}
		return err
	}
	return t.placeAsBefore(ctx)
}
