package operator

import (
	"context"
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/binding"
	"howdah.dev/howdah/internal/kube/csi"
	"howdah.dev/howdah/internal/kube/names"
	"howdah.dev/howdah/internal/kube/report"
)

// NodeOptions are the settings of `howdah-operator node`.
type NodeOptions struct {
	Endpoints
	NodeName   string
	KubeletDir csi.KubeletDir
}

func (o *NodeOptions) check() error {
	if o.NodeName == "" {
		return errors.New("the node is not named; set NODE_NAME, or pass --node-name")
	}
	return o.KubeletDir.Check()
}

// RunNode runs until ctx ends. It serves the kubelet even while the API server is out of reach.
func RunNode(ctx context.Context, cluster *rest.Config, options NodeOptions) error {
	mgr, err := newManager(cluster, options.Endpoints, manager.Options{})
	if err != nil {
		return err
	}
	// The manager would neither start nor stop until a cache of its own was filled.
	records, err := cache.New(cluster, cache.Options{
		Scheme: mgr.GetScheme(), Mapper: podListenersOnly(), DefaultTransform: cache.TransformStripManagedFields(),
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{binding.LabelNode: names.LabelValue(options.NodeName)}),
	})
	if err != nil {
		return err
	}
	informer, err := records.GetInformer(ctx, &listeners.PodListeners{})
	if err != nil {
		return err
	}
	store := informer.(toolscache.SharedIndexInformer).GetStore()
	volumes, err := csi.LoadVolumes(options.KubeletDir.StateDir(), func(key client.ObjectKey) *listeners.PodListeners {
		found, _, _ := store.GetByKey(key.String())
		record, _ := found.(*listeners.PodListeners)
		return record
	})
	if err != nil {
		return fmt.Errorf("cannot read the published volumes: %w", err)
	}
	plugin := csi.NewPlugin(options.KubeletDir, csi.Node{Name: options.NodeName, Volumes: volumes})
	published := prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "howdah_listener_volumes", Help: "Listener volumes that are published on this node."},
		func() float64 { return float64(volumes.Count()) })
	err = errors.Join(
		builder.ControllerManagedBy(mgr).Named("volumes").WithOptions(report.Retries()).
			WatchesRawSource(&source.Informer{Informer: informer, Handler: &handler.EnqueueRequestForObject{}}).Complete(volumes),
		options.export(published),
		addProbes(mgr, plugin.Alive, func() error { return errors.Join(plugin.Registered(), cacheFilled(ctx, records)) }))
	if err != nil {
		return err
	}
	parts, running := errgroup.WithContext(ctx)
	parts.Go(func() error { return plugin.Serve(running) })
	parts.Go(func() error { return records.Start(running) })
	parts.Go(func() error { return mgr.Start(running) })
	return parts.Wait()
}

// podListenersOnly spares the node plugin asking the API server what kinds there are.
func podListenersOnly() meta.RESTMapper {
	mapper, resource := meta.NewDefaultRESTMapper(nil), listeners.GroupVersion.WithResource("podlisteners")
	mapper.AddSpecific(listeners.GroupVersion.WithKind("PodListeners"), resource, resource, meta.RESTScopeNamespace)
	return mapper
}
