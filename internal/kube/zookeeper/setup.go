package zookeeper

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	api "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/watch"
	"howdah.dev/howdah/internal/kube/workload"
)

const byCluster = "cluster"

// Setup adds both controllers to a manager.
func Setup(ctx context.Context, mgr manager.Manager, site workload.Site) error {
	ofClusters, err := owned.NewKeeper(mgr)
	if err != nil {
		return err
	}
	ofZnodes, err := owned.NewKeeper(mgr)
	if err != nil {
		return err
	}
	return errors.Join(setupClusters(mgr, ofClusters, site), setupZnodes(ctx, mgr, ofZnodes, site.ClusterDomain))
}

func setupClusters(mgr manager.Manager, keeper *owned.Keeper, site workload.Site) error {
	service, err := product.Load("zookeeper")
	if err != nil {
		return err
	}
	return workload.Watch(mgr, clusterKind, func() client.ObjectList { return &api.ZookeeperClusterList{} }).
		For(&api.ZookeeperCluster{}, builder.WithPredicates(watch.Changes(func(zk *api.ZookeeperCluster) any { return []any{zk.Generation, zk.Status.Members} }))).
		Complete(&clusterReconciler{
			keeper: keeper, site: site, service: service,
			engine: &workload.Engine{Keeper: keeper, Events: mgr.GetEventRecorder(api.GroupName + "/cluster")},
		})
}

func setupZnodes(ctx context.Context, mgr manager.Manager, keeper *owned.Keeper, clusterDomain string) error {
	err := watch.Index(ctx, mgr.GetCache(), &api.ZookeeperZnode{}, byCluster, func(znode *api.ZookeeperZnode) []string { return []string{clusterOf(znode).String()} })
	if err != nil {
		return err
	}
	inCluster := func(ctx context.Context, namespace, name string) []reconcile.Request {
		return watch.Each(ctx, mgr.GetCache(), &api.ZookeeperZnodeList{}, client.MatchingFields{byCluster: namespace + "/" + name})
	}
	return builder.ControllerManagedBy(mgr).WithOptions(report.Retries()).
		For(&api.ZookeeperZnode{}, builder.WithPredicates(watch.Changes(func(znode *api.ZookeeperZnode) any {
			return []any{znode.Generation, znode.DeletionTimestamp, znode.Finalizers, pathOf(znode)}
		}))).
		Owns(&corev1.ConfigMap{}).
		Watches(&api.ZookeeperCluster{}, watch.Map(func(ctx context.Context, zk *api.ZookeeperCluster) []reconcile.Request {
			return inCluster(ctx, zk.Namespace, zk.Name)
		}), builder.WithPredicates(watch.Changes(func(zk *api.ZookeeperCluster) any {
			return []any{zk.DeletionTimestamp, meta.IsStatusConditionTrue(zk.Status.Conditions, commons.ConditionAvailable)}
		}))).
		Watches(&corev1.ConfigMap{}, watch.Map(func(ctx context.Context, record *corev1.ConfigMap) []reconcile.Request {
			owner := metav1.GetControllerOfNoCopy(record)
			if owner == nil || owner.Kind != clusterKind || record.Labels[api.LabelClusterName] == "" {
				return nil
			}
			return inCluster(ctx, record.Namespace, owner.Name)
		})).
		Complete(&znodeReconciler{keeper: keeper, clusterDomain: clusterDomain})
}
