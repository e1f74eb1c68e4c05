package operator

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	hdfsapi "howdah.dev/howdah/api/hdfs/v1alpha1"
	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	recordsapi "howdah.dev/howdah/api/records/v1alpha1"
	zookeepers "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/internal/kube/binding"
	"howdah.dev/howdah/internal/kube/csi"
	"howdah.dev/howdah/internal/kube/hdfs"
	"howdah.dev/howdah/internal/kube/listener"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/records"
	"howdah.dev/howdah/internal/kube/workload"
	"howdah.dev/howdah/internal/kube/zookeeper"
)

// workers is how many objects of one kind are reconciled at once.
const workers = 16

// ControllerOptions are the settings of `howdah-operator controller`.
type ControllerOptions struct {
	Endpoints
	workload.Site
	ListenersOnly  bool
	LeaseNamespace string // empty for no election
}

func (o *ControllerOptions) check() error {
	given := o.ClusterDomain
	o.ClusterDomain = strings.Trim(strings.TrimSpace(given), ".")
	if len(validation.IsDNS1123Subdomain(strings.ToLower(o.ClusterDomain))) > 0 {
		return fmt.Errorf("the cluster domain %q is not a DNS name such as cluster.local", given)
	}
	return nil
}

// RunController runs until ctx ends, or it loses the lead.
func RunController(ctx context.Context, cluster *rest.Config, options ControllerOptions) error {
	ours := cache.ByObject{Label: labels.SelectorFromSet(labels.Set{owned.Label: "true"})}
	mgr, err := newManager(cluster, options.Endpoints, manager.Options{
		Cache: cache.Options{DefaultTransform: trim, ByObject: map[client.Object]cache.ByObject{
			&appsv1.StatefulSet{}: ours, &policyv1.PodDisruptionBudget{}: ours, &corev1.ConfigMap{}: ours, &corev1.ServiceAccount{}: ours,
		}},
		// Without this, the event of one write would often have the next written twice.
		Client:     client.Options{Cache: &client.CacheOptions{EnableReadYourWritesConsistency: new(true)}},
		Controller: config.Controller{MaxConcurrentReconciles: workers},

		LeaderElection:                options.LeaseNamespace != "",
		LeaderElectionNamespace:       options.LeaseNamespace,
		LeaderElectionID:              "howdah-operator",
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return fmt.Errorf("cannot use the API server at %s: %w", cluster.Host, err)
	}
	if err := checkCRDs(mgr.GetRESTMapper(), cluster.Host); err != nil {
		return err
	}
	err = errors.Join(
		listener.Setup(ctx, mgr, options.ClusterDomain),
		binding.Setup(ctx, mgr),
		csi.SetupProvisioner(ctx, mgr),
		options.export(listener.Census{Cache: mgr.GetCache()}),
		addProbes(mgr, func() error { return nil }, func() error { return cacheFilled(ctx, mgr.GetCache()) }))
	if err == nil && !options.ListenersOnly {
		err = errors.Join(zookeeper.Setup(ctx, mgr, options.Site), hdfs.Setup(mgr, options.Site), records.Setup(mgr))
	}
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	// A manager never returns while its cache is unfilled, and has then nothing to finish.
	if cacheFilled(context.Background(), mgr.GetCache()) != nil {
		return nil
	}
	return <-ended
}

func checkCRDs(mapper meta.RESTMapper, server string) error {
	for kind, group := range map[string]schema.GroupVersion{
		"ListenerClass": listeners.GroupVersion, "Listener": listeners.GroupVersion, "PodListeners": listeners.GroupVersion,
		"ZookeeperCluster": zookeepers.GroupVersion, "ZookeeperZnode": zookeepers.GroupVersion, "HdfsCluster": hdfsapi.GroupVersion,
		"RecordImport": recordsapi.GroupVersion, "RecordExport": recordsapi.GroupVersion,
	} {
		_, err := mapper.RESTMapping(group.WithKind(kind).GroupKind(), group.Version)
		if meta.IsNoMatchError(err) {
			return fmt.Errorf("the cluster does not know the kind %s; install the CRDs with `kubectl apply --server-side -f deploy/helm/howdah/crds`", kind)
		} else if err != nil {
			return fmt.Errorf("cannot ask the API server at %s: %w", server, err)
		}
	}
	return nil
}

func cacheFilled(ctx context.Context, objects cache.Cache) error {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	if !objects.WaitForCacheSync(ctx) {
		return errors.New("the cluster's objects have yet to be read")
	}
	return nil
}
