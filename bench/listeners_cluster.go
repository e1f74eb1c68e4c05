package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/listener"
	"howdah.dev/howdah/test/kube/apiserver"
)

// benchCluster is a fresh API server.
type benchCluster struct {
	server *envtest.Environment
	client client.WithWatch
}

func withAPIServer(ctx context.Context, work func(*benchCluster) error) (err error) {
	server, err := apiserver.Start(".")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	config, kinds := rest.CopyConfig(server.Config), runtime.NewScheme()
	config.QPS = -1
	if err := errors.Join(corev1.AddToScheme(kinds), listeners.AddToScheme(kinds), ctx.Err()); err != nil {
		return err
	}
	connection, err := client.NewWithWatch(config, client.Options{Scheme: kinds})
	if err != nil {
		return err
	}
	return work(&benchCluster{server: server, client: connection})
}

func newListener(name string) *listeners.Listener {
	return &listeners.Listener{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
		Spec:       listeners.ListenerSpec{ClassName: listeners.ClassClusterInternal, Ports: []listeners.Port{{Name: "http", Port: 8080}}},
	}
}

func addressOf(name string) string { return name + ".default.svc.cluster.local" }

func (c *benchCluster) createListener(ctx context.Context, name string) error {
	return c.client.Create(ctx, newListener(name))
}

// writeAll makes the three writes that an addressed Listener takes, and reads nothing.
func (c *benchCluster) writeAll(ctx context.Context, name string) error {
	l := newListener(name)
	if err := c.client.Create(ctx, l); err != nil {
		return err
	}
	key, value := listener.MountLabel(l)
	err := c.client.Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: l.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(l, listeners.GroupVersion.WithKind("Listener"))},
		},
		Spec: corev1.ServiceSpec{Selector: map[string]string{key: value}, PublishNotReadyAddresses: true, Ports: []corev1.ServicePort{{Name: "http", Port: 8080}}},
	})
	if err != nil {
		return err
	}
	holds := func(kind, reason string) metav1.Condition {
		return metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, ObservedGeneration: l.Generation, LastTransitionTime: metav1.Now()}
	}
	l.Status = listeners.ListenerStatus{
		ServiceName: name, ServiceType: corev1.ServiceTypeClusterIP,
		IngressAddresses: []listeners.IngressAddress{{Address: addressOf(name), AddressType: listeners.AddressHostname, Ports: map[string]int32{"http": 8080}}},
		Conditions:       []metav1.Condition{holds(listeners.ConditionReady, listeners.ReasonAddressed), holds(listeners.ConditionClassResolved, listeners.ReasonClassFound)},
	}
	return c.client.Status().Update(ctx, l)
}

// address has the clients call write for count new names, and times that until a watch
// has seen each Listener with its right address.
func (c *benchCluster) address(ctx context.Context, prefix string, count int, write func(context.Context, string) error) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	changes, err := c.client.Watch(ctx, &listeners.ListenerList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	if err != nil {
		return 0, err
	}
	defer changes.Stop()
	waiting := sets.New[string]()
	for i := range count {
		waiting.Insert(fmt.Sprint(prefix, "-", i))
	}
	all := sets.List(waiting)

	began := time.Now()
	work, ctx := errgroup.WithContext(ctx)
	work.SetLimit(clientCount + 1)
	work.Go(func() error { return awaitAddresses(ctx, changes, waiting) })
	for _, name := range all {
		work.Go(func() error { return write(ctx, name) })
	}
	err = work.Wait()
	return time.Since(began), err
}

func awaitAddresses(ctx context.Context, changes watch.Interface, waiting sets.Set[string]) error {
	for waiting.Len() > 0 {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%d Listeners got no address: %w", waiting.Len(), ctx.Err())
		case change := <-changes.ResultChan():
			l, is := change.Object.(*listeners.Listener)
			if !is {
				return fmt.Errorf("the watch of Listeners ended with %v", change.Object)
			}
			if found := l.Status.IngressAddresses; len(found) == 1 && found[0].Address == addressOf(l.Name) {
				waiting.Delete(l.Name)
			}
		}
	}
	return nil
}
