package operator

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgo "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	hdfs "howdah.dev/howdah/api/hdfs/v1alpha1"
	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	records "howdah.dev/howdah/api/records/v1alpha1"
	zookeepers "howdah.dev/howdah/api/zookeeper/v1alpha1"
)

// Endpoints are the addresses at which a process reports on itself. An empty one is not served.
type Endpoints struct{ Metrics, Probes string }

// export adds to the process's metrics, if they are served.
func (e Endpoints) export(collector prometheus.Collector) error {
	if e.Metrics == "" {
		return nil
	}
	return metrics.Registry.Register(collector)
}

// scheme knows every kind that the operator reads or writes.
func scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgo.AddToScheme(scheme), listeners.AddToScheme(scheme), records.AddToScheme(scheme),
		zookeepers.AddToScheme(scheme), hdfs.AddToScheme(scheme)))
	return scheme
}

func newManager(cluster *rest.Config, endpoints Endpoints, options manager.Options) (manager.Manager, error) {
	cluster = rest.CopyConfig(cluster)
	cluster.QPS = -1 // the API server's own fairness does better than a limit here
	options.Scheme = scheme()
	options.Metrics.BindAddress = cmp.Or(endpoints.Metrics, "0")
	options.HealthProbeBindAddress = endpoints.Probes
	// A write that hangs, as behind a dead webhook, must not hold a worker for ever.
	options.Controller.ReconciliationTimeout = time.Minute
	options.Controller.SkipNameValidation = new(true) // a manager can be made again in one process
	return manager.New(cluster, options)
}

func addProbes(mgr manager.Manager, alive, ready func() error) error {
	return errors.Join(
		mgr.AddHealthzCheck("alive", func(*http.Request) error { return alive() }),
		mgr.AddReadyzCheck("ready", func(*http.Request) error { return ready() }))
}
