// Package zookeeper is the controllers of ZookeeperCluster and ZookeeperZnode.
package zookeeper

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	api "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/workload"
	"howdah.dev/howdah/internal/pack"
)

const clusterKind = "ZookeeperCluster"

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
	spec := &workload.Spec{
		Site: r.site, Owner: &zk, Status: &zk.Status, Kind: api.GroupVersion.WithKind(clusterKind).GroupKind(), Service: r.service,
		Image: zk.Spec.Image, Operation: zk.Spec.ClusterOperation, Roles: []*workload.Role{{Name: serverRole}},
	}
	return r.engine.Reconcile(ctx, spec, func() (*workload.Layout, error) { return r.lay(ctx, &zk, spec) })
}

func (r *clusterReconciler) lay(ctx context.Context, zk *api.ZookeeperCluster, spec *workload.Spec) (*workload.Layout, error) {
	if err := translate(zk, spec); err != nil {
		return nil, err
	}
	if err := spec.Check(); err != nil {
		return nil, err
	}
	if err := r.addTLS(ctx, zk, spec); err != nil {
		return nil, err
	}
	if err := checkPorts(spec); err != nil {
		return nil, err
	}
	layout, err := r.engine.Lay(ctx, spec)
	if err != nil {
		return nil, err
	}
	reason, message := encryption(zk)
	spec.Set(commons.ConditionEncrypted, false, reason, message)
	return layout, r.expose(ctx, zk, spec, layout)
}
