package control

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/operator"
	"howdah.dev/howdah/internal/kube/workload"
	"howdah.dev/howdah/test/kube/apiserver"
	"howdah.dev/howdah/test/kube/space"
	"howdah.dev/howdah/test/rig"
)

const (
	domain = "Corp.Example" // neither the default nor in lower case
	web    = "ports: [{name: http, port: 8080}]"
)

var (
	server         *envtest.Environment
	cluster        client.Client
	stopController func()
)

type (
	Listener = listeners.Listener
	Class    = listeners.ListenerClass
	Service  = corev1.Service
	Address  = listeners.IngressAddress
	Ports    = map[string]int32
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	slog.SetLogLoggerLevel(slog.LevelError)
	finish := rig.Prepare()
	var err error
	if server, err = apiserver.Start("../../.."); err != nil {
		log.Fatal(err)
	}
	status := 1
	if cluster, err = space.Connect(server.Config); err == nil {
		startController()
		status = m.Run()
		stopController()
	}
	if stopErr := server.Stop(); err != nil || stopErr != nil {
		log.Fatal(err, stopErr)
	}
	finish()
	os.Exit(status)
}

// background runs something until the function that it returns is called.
func background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := run(ctx); err != nil && ctx.Err() == nil {
			_ = server.Stop()
			log.Fatal(err)
		}
	}()
	return func() { cancel(); <-ended }
}

func startController() {
	stopController = background(func(ctx context.Context) error {
		return operator.RunController(ctx, server.Config, operator.ControllerOptions{Site: workload.Site{ClusterDomain: domain, ImageRegistry: "registry.example.com/team", ImageTag: "1.2"}})
	})
}

func begin(t *testing.T) *space.Space {
	t.Parallel()
	return space.New(t, cluster)
}

func addresses(l *Listener) []Address { return l.Status.IngressAddresses }

func hosts(l *Listener) (found []string) {
	for _, address := range l.Status.IngressAddresses {
		found = append(found, address.Address)
	}
	return found
}

func serviceType(service *Service) corev1.ServiceType { return service.Spec.Type }

func ip(address string, ports Ports) Address {
	return Address{Address: address, AddressType: listeners.AddressIP, Ports: ports}
}

func hostname(address string, ports Ports) Address {
	return Address{Address: address, AddressType: listeners.AddressHostname, Ports: ports}
}

// node adds the node $NS-<suffix>, with addresses given as type and value.
func node(s *space.Space, suffix string, addresses ...string) {
	s.Create("{apiVersion: v1, kind: Node, metadata: {name: $NS-%s}}", suffix)
	readdress(s, suffix, addresses...)
}

func readdress(s *space.Space, suffix string, addresses ...string) {
	list := ""
	for i := 0; i < len(addresses); i += 2 {
		list += fmt.Sprintf("{type: %s, address: %q},", addresses[i], addresses[i+1])
	}
	space.PatchStatus[corev1.Node](s, "$NS-"+suffix, "addresses: ["+list+"]")
}
