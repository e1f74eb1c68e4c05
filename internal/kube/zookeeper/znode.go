package zookeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	api "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/workload"
	"howdah.dev/howdah/internal/render"
	ensemble "howdah.dev/howdah/internal/zookeeper"
)

const (
	pathPrefix        = "/znode-"
	reasonWaiting     = "WaitingForCluster"
	reasonUnreachable = "RequestFailed"
	// ensemblePatience leaves a reconciliation the time to report. A deletion that is cut short goes on at the next.
	ensemblePatience = 40 * time.Second
)

type znodeReconciler struct {
	keeper        *owned.Keeper
	clusterDomain string
}

func clusterOf(znode *api.ZookeeperZnode) client.ObjectKey {
	return client.ObjectKey{Namespace: cmp.Or(znode.Spec.ClusterRef.Namespace, znode.Namespace), Name: znode.Spec.ClusterRef.Name}
}

func (r *znodeReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var znode api.ZookeeperZnode
	if err := r.keeper.Client.Get(ctx, request.NamespacedName, &znode); err != nil {
		r.keeper.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	zk := &api.ZookeeperCluster{}
	if err := r.keeper.Client.Get(ctx, clusterOf(&znode), zk); apierrors.IsNotFound(err) || zk.DeletionTimestamp != nil {
		zk = nil
	} else if err != nil {
		return reconcile.Result{}, err
	}

	var err error
	if znode.DeletionTimestamp != nil {
		if err = r.remove(ctx, &znode, zk); err == nil {
			return report.Outcome(0, r.setFinalizer(ctx, &znode, controllerutil.RemoveFinalizer))
		}
	} else if err = r.setFinalizer(ctx, &znode, controllerutil.AddFinalizer); err == nil {
		err = r.provide(ctx, &znode, zk)
	}
	available, recheck := report.Condition(commons.ConditionAvailable, true, "Published", ""), time.Duration(0)
	if stall, isStall := errors.AsType[*report.Stall](err); isStall {
		available, recheck = report.Condition(commons.ConditionAvailable, false, stall.Reason, stall.Message), workload.WhileStalled
	} else if err != nil {
		return report.Outcome(0, err)
	}

	before := znode.Status.DeepCopy()
	znode.Status.ZnodePath, available.ObservedGeneration = pathOf(&znode), znode.Generation
	if meta.SetStatusCondition(&znode.Status.Conditions, available); equality.Semantic.DeepEqual(before, &znode.Status) {
		return report.Outcome(recheck, nil)
	}
	return report.Outcome(recheck, r.keeper.Client.Status().Update(ctx, &znode))
}

func (r *znodeReconciler) setFinalizer(ctx context.Context, znode *api.ZookeeperZnode, change func(client.Object, string) bool) error {
	if !change(znode, api.ZnodeFinalizer) {
		return nil
	}
	return r.keeper.Client.Update(ctx, znode)
}

func pathOf(znode *api.ZookeeperZnode) string {
	return cmp.Or(znode.Status.ZnodePath, pathPrefix+string(znode.UID))
}

// below derives a znode's record from one of its cluster's. It takes no path but one of
// the form /znode-UUID, so nothing else can ever be deleted.
func below(znode *api.ZookeeperZnode, cluster render.Record) (render.Record, error) {
	id, prefixed := strings.CutPrefix(pathOf(znode), pathPrefix)
	record, err := ensemble.Znodes.Record(cluster, id)
	if err != nil || !prefixed {
		return nil, report.Stalled("InvalidPath", "status.znodePath is %q, and must be the path of a ZookeeperZnode, which is %s and a UID", pathOf(znode), pathPrefix)
	}
	return record, nil
}

// recordOf returns nil unless the cluster has published a record of this name.
func (r *znodeReconciler) recordOf(ctx context.Context, zk *api.ZookeeperCluster, name string) (render.Record, error) {
	var published corev1.ConfigMap
	err := r.keeper.Client.Get(ctx, client.ObjectKey{Namespace: zk.Namespace, Name: name}, &published)
	if err != nil || !metav1.IsControlledBy(&published, zk) {
		return nil, client.IgnoreNotFound(err)
	}
	return published.Data, nil
}

// inEnsemble works through the cluster's own Service, which stays inside Kubernetes whatever its class.
func (r *znodeReconciler) inEnsemble(ctx context.Context, znode *api.ZookeeperZnode, zk *api.ZookeeperCluster,
	action func(render.Record) render.Action, do func(context.Context, map[string]string) error,
) error {
	published, err := r.recordOf(ctx, zk, zk.Name)
	if err != nil {
		return err
	}
	if published == nil || !meta.IsStatusConditionTrue(zk.Status.Conditions, commons.ConditionAvailable) {
		return report.Stalled(reasonWaiting, "ZookeeperCluster %s does not serve clients", clusterOf(znode))
	}
	claim, err := below(znode, render.Record{"ZOOKEEPER": fmt.Sprintf("%s.%s.svc.%s:%s", zk.Name, zk.Namespace, r.clusterDomain, published["ZOOKEEPER_PORT"])})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, ensemblePatience)
	defer cancel()
	if err := do(ctx, action(claim).With); err != nil {
		return report.Stalled(reasonUnreachable, "%v", err)
	}
	return nil
}

// provide creates the znode, and then its records. Those that exist follow the cluster's even while it is down.
func (r *znodeReconciler) provide(ctx context.Context, znode *api.ZookeeperZnode, zk *api.ZookeeperCluster) error {
	published, err := r.keeper.Get(ctx, znode, znode.Name, &corev1.ConfigMap{})
	if err != nil {
		return err
	}
	if zk == nil {
		return report.Stalled(reasonWaiting, "there is no ZookeeperCluster %s", clusterOf(znode))
	}
	notCreated := r.inEnsemble(ctx, znode, zk, ensemble.Znodes.Create, ensemble.Create)
	if notCreated != nil && !published {
		return notCreated
	}
	for _, suffix := range []string{"", externalSuffix} {
		record, err := r.recordOf(ctx, zk, zk.Name+suffix)
		if err == nil && record != nil {
			if record, err = below(znode, record); err == nil {
				err = publish(ctx, r.keeper, znode, znode.Name+suffix, zk, record)
			}
		} else if err == nil && suffix == externalSuffix {
			err = withdrawExternal(ctx, r.keeper, znode)
		}
		if err != nil {
			return err
		}
	}
	return notCreated
}

// remove has nothing to do where there is no cluster, or one that never ran, or a path that was never used.
func (r *znodeReconciler) remove(ctx context.Context, znode *api.ZookeeperZnode, zk *api.ZookeeperCluster) error {
	if zk == nil || !controllerutil.ContainsFinalizer(znode, api.ZnodeFinalizer) || !slices.ContainsFunc(zk.Status.Members, func(m commons.Member) bool { return m.Joined }) {
		return nil
	}
	if _, refused := below(znode, render.Record{"ZOOKEEPER": "any"}); refused != nil {
		return nil
	}
	// After a restore, another object may have been given this path.
	var all api.ZookeeperZnodeList
	if err := r.keeper.Client.List(ctx, &all, client.MatchingFields{byCluster: clusterOf(znode).String()}); err != nil {
		return err
	}
	if slices.ContainsFunc(all.Items, func(other api.ZookeeperZnode) bool {
		return other.DeletionTimestamp == nil && pathOf(&other) == pathOf(znode)
	}) {
		return nil
	}
	return r.inEnsemble(ctx, znode, zk, ensemble.Znodes.Delete, ensemble.Delete)
}
