// Package zookeeper is the controllers of ZookeeperCluster and ZookeeperZnode.
package zookeeper

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	api "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/workload"
	"howdah.dev/howdah/internal/pack"
)

// How soon to look again for what no watch shows: a pod's own word, a stranger's object
// that has made way, and Secrets, which the controller may not list.
const (
	whileBusy    = 2 * time.Second
	whileStalled = 10 * time.Second
	atRest       = 5 * time.Minute
)

type clusterReconciler struct {
	keeper  *owned.Keeper
	engine  *workload.Engine
	site    workload.Site
	service *pack.Service
}

func (r *clusterReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var zk api.ZookeeperCluster
	if err := r.keeper.Client.Get(ctx, request.NamespacedName, &zk); err != nil || zk.DeletionTimestamp != nil {
		r.engine.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	before, spec := zk.Status.DeepCopy(), r.identify(&zk)
	set := func(condition metav1.Condition) { meta.SetStatusCondition(&zk.Status.Conditions, condition) }
	var recheck time.Duration
	var err error
	if zk.Spec.ClusterOperation.ReconciliationPaused {
		set(report.Condition(commons.ConditionPaused, true, "Paused", "clusterOperation.reconciliationPaused is set"))
		set(report.Condition(commons.ConditionProgressing, false, "Paused", ""))
		err = r.engine.Observe(ctx, spec, &zk.Status)
	} else {
		set(report.Condition(commons.ConditionPaused, false, "NotPaused", ""))
		recheck, err = r.run(ctx, &zk, spec)
	}
	if report.IsPassing(err) {
		return report.Outcome(0, err)
	}
	if err != nil {
		// What runs is left as it is.
		stall, isStall := errors.AsType[*report.Stall](err)
		if isStall {
			recheck, err = whileStalled, nil
		} else {
			stall = &report.Stall{Reason: "RequestFailed", Message: err.Error()}
		}
		if last := meta.FindStatusCondition(before.Conditions, commons.ConditionDegraded); last == nil || last.Message != report.Brief(stall.Message) {
			r.engine.Events.Eventf(&zk, nil, corev1.EventTypeWarning, stall.Reason, "Reconcile", "%s", report.Brief(stall.Message))
		}
		set(report.Condition(commons.ConditionDegraded, true, stall.Reason, stall.Message))
		set(report.Condition(commons.ConditionProgressing, false, stall.Reason, stall.Message))
		err = errors.Join(err, r.engine.Observe(ctx, spec, &zk.Status))
	}

	zk.Status.ObservedGeneration = zk.Generation
	for i := range zk.Status.Conditions {
		zk.Status.Conditions[i].ObservedGeneration = zk.Generation
	}
	if !equality.Semantic.DeepEqual(before, &zk.Status) {
		err = errors.Join(err, r.keeper.Client.Status().Update(ctx, &zk))
	}
	return report.Outcome(recheck, err)
}

func (r *clusterReconciler) run(ctx context.Context, zk *api.ZookeeperCluster, spec *workload.Spec) (recheck time.Duration, err error) {
	if err := translate(zk, spec); err != nil {
		return 0, err
	}
	if err := spec.Check(); err != nil {
		return 0, err
	}
	if err := r.addTLS(ctx, zk, spec); err != nil {
		return 0, err
	}
	layout, err := r.engine.Lay(ctx, spec, zk.Status.Members)
	if err != nil {
		return 0, err
	}
	if err := r.expose(ctx, zk, spec, layout); err != nil {
		return 0, err
	}
	meta.SetStatusCondition(&zk.Status.Conditions, encryption(zk))
	if busy, err := r.engine.Advance(ctx, layout, &zk.Status); busy {
		return whileBusy, err
	}
	return atRest, nil
}
