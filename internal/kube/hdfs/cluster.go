// Package hdfs is the controller of HdfsCluster.
package hdfs

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	api "howdah.dev/howdah/api/hdfs/v1alpha1"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/watch"
	"howdah.dev/howdah/internal/kube/workload"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
)

const (
	kind          = "HdfsCluster"
	keyZooKeeper  = "ZOOKEEPER"
	reasonWaiting = "WaitingForZooKeeper"
)

type reconciler struct {
	*workload.Engine
	site    workload.Site
	service *pack.Service
}

// Setup adds the controller to a manager.
func Setup(mgr manager.Manager, site workload.Site) error {
	service, err := product.Load("hdfs")
	if err != nil {
		return err
	}
	keeper, err := owned.NewKeeper(mgr)
	if err != nil {
		return err
	}
	engine := &workload.Engine{Keeper: keeper, Events: mgr.GetEventRecorder(api.GroupName + "/cluster")}
	return workload.Watch(mgr, kind, func() client.ObjectList { return &api.HdfsClusterList{} }).
		For(&api.HdfsCluster{}, builder.WithPredicates(watch.Changes(func(cluster *api.HdfsCluster) any { return []any{cluster.Generation, cluster.Status.Members} }))).
		Watches(&corev1.ConfigMap{}, watch.Map(func(ctx context.Context, record *corev1.ConfigMap) []reconcile.Request {
			if record.Data[keyZooKeeper] == "" {
				return nil
			}
			return watch.Each(ctx, mgr.GetCache(), &api.HdfsClusterList{}, client.InNamespace(record.Namespace))
		})).
		Complete(&reconciler{Engine: engine, site: site, service: service})
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var cluster api.HdfsCluster
	if err := r.Keeper.Client.Get(ctx, request.NamespacedName, &cluster); err != nil || cluster.DeletionTimestamp != nil {
		r.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	spec := &workload.Spec{
		Site: r.site, Owner: &cluster, Status: &cluster.Status, Kind: api.GroupVersion.WithKind(kind).GroupKind(), Service: r.service,
		Image: cluster.Spec.Image, Operation: cluster.Spec.ClusterOperation, Roles: newRoles(),
	}
	watched := true
	result, err := r.Engine.Reconcile(ctx, spec, func() (layout *workload.Layout, err error) {
		if err := translate(&cluster, spec); err != nil {
			return nil, err
		}
		if err := spec.Check(); err != nil {
			return nil, err
		}
		if watched, err = r.useZooKeeper(ctx, spec, cluster.Spec.ClusterConfig.ZookeeperConfigMapName); err != nil {
			return nil, err
		}
		if layout, err = r.Lay(ctx, spec); err != nil {
			return nil, err
		}
		spec.Set(commons.ConditionEncrypted, false, "NoTLS", "all traffic is plain text, and a client can act as any user")
		return layout, r.publish(ctx, spec, layout.Members(spec.Role(nameNode)))
	})
	if !watched {
		result.RequeueAfter = min(result.RequeueAfter, workload.WhileStalled)
	}
	return result, err
}

// useZooKeeper reads the record, and reports whether its changes are seen. The cache holds none that is written by hand.
func (r *reconciler) useZooKeeper(ctx context.Context, spec *workload.Spec, name string) (watched bool, err error) {
	var record corev1.ConfigMap
	key := client.ObjectKey{Namespace: spec.Owner.GetNamespace(), Name: name}
	if watched = r.Keeper.Client.Get(ctx, key, &record) == nil; !watched {
		err = r.Keeper.Live.Get(ctx, key, &record)
	}
	quorum := strings.Join(strings.Fields(record.Data[keyZooKeeper]), "")
	switch {
	case spec.Operation.Stopped && quorum == "":
		// A cluster can be stopped after its ZooKeeper has gone.
	case apierrors.IsNotFound(err):
		return false, report.Stalled(reasonWaiting, "there is no ConfigMap %q, which a ZookeeperZnode of that name would publish", name)
	case err != nil:
		return false, err
	case quorum == "":
		return false, report.Stalled(reasonWaiting, "the ConfigMap %q has no key %s", name, keyZooKeeper)
	}
	spec.Records = map[string]render.Record{"zookeeper": {keyZooKeeper: quorum}}
	return watched, nil
}

// publish waits until every NameNode has had an address.
func (r *reconciler) publish(ctx context.Context, spec *workload.Spec, nameNodes []commons.Member) error {
	record := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: spec.Owner.GetName(), Labels: spec.Labels()}}
	var endpoints []workload.Endpoint
	for _, member := range nameNodes {
		if member.Address == "" {
			_, clash := r.Keeper.Get(ctx, spec.Owner, record.Name, record)
			return clash
		}
		endpoints = append(endpoints, workload.Endpoint{Pod: member.Pod, Host: member.Address, Ports: member.Ports})
	}
	slices.SortFunc(endpoints, func(a, b workload.Endpoint) int { return strings.Compare(a.Pod, b.Pod) })
	// A DataNode's IP is its pod's, and its host name is its Listener's address.
	spec.Config.Set(siteConfig, "dfs.client.use.datanode.hostname", "true")
	var err error
	if record.Data, err = spec.Record(spec.Role(nameNode), spec.Config, endpoints); err != nil {
		return err
	}
	return r.Keeper.Apply(ctx, spec.Owner, record)
}
