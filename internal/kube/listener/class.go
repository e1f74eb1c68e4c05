package listener

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/suggest"
)

var builtIn = map[string]corev1.ServiceType{
	listeners.ClassClusterInternal:  corev1.ServiceTypeClusterIP,
	listeners.ClassExternalUnstable: corev1.ServiceTypeNodePort,
	listeners.ClassExternalStable:   corev1.ServiceTypeLoadBalancer,
}

// Class is what a class's name stands for.
type Class struct {
	listeners.ListenerClassSpec
	// Found is false for an empty or unknown name, which stands for ClusterIP.
	Found bool
}

// ResolveClass looks a class up. A built-in one counts before its object is created, so
// that no Service loses its node ports or its load balancer in that moment.
func ResolveClass(ctx context.Context, cluster client.Reader, name string) (Class, error) {
	var class listeners.ListenerClass
	if name != "" {
		err := cluster.Get(ctx, client.ObjectKey{Name: name}, &class)
		if !apierrors.IsNotFound(err) {
			return Class{ListenerClassSpec: class.Spec, Found: true}, err
		}
	}
	serviceType, found := builtIn[name]
	if !found {
		serviceType = corev1.ServiceTypeClusterIP
	}
	return Class{ListenerClassSpec: listeners.ListenerClassSpec{ServiceType: serviceType}, Found: found}, nil
}

// Pins reports whether the class ties a volume to its node.
func (c Class) Pins() bool { return c.PinnedNodePorts && c.ServiceType == corev1.ServiceTypeNodePort }

func (c Class) preferred(served corev1.ServiceType) listeners.AddressType {
	conservative := c.PreferredAddressType != listeners.PreferHostname
	if c.PreferredAddressType == listeners.PreferIP || conservative && served == corev1.ServiceTypeNodePort {
		return listeners.AddressIP
	}
	return listeners.AddressHostname
}

// classCondition says whether a Listener got the class that it names.
func classCondition(ctx context.Context, cluster client.Reader, name string, class Class) (metav1.Condition, error) {
	const fallback = "which stands for a ClusterIP Service, reachable only inside the cluster"
	switch {
	case class.Found:
		return report.Condition(listeners.ConditionClassResolved, true, listeners.ReasonClassFound, ""), nil
	case name == "":
		return report.Condition(listeners.ConditionClassResolved, false, listeners.ReasonClassEmpty, "no class is named, "+fallback), nil
	}
	var classes listeners.ListenerClassList
	if err := cluster.List(ctx, &classes); err != nil {
		return metav1.Condition{}, err
	}
	known := slices.Collect(maps.Keys(builtIn))
	for _, class := range classes.Items {
		known = append(known, class.Name)
	}
	slices.Sort(known)
	message := fmt.Sprintf("there is no ListenerClass %q, %s", name, fallback)
	if meant := suggest.Meant(name, known); meant != "" {
		message += fmt.Sprintf("; did you mean %q?", meant)
	}
	return report.Condition(listeners.ConditionClassResolved, false, listeners.ReasonClassNotFound, message), nil
}

// keepBuiltInClasses creates each built-in class whenever it is absent. One that exists
// is its administrator's, and is never changed.
func keepBuiltInClasses(mgr manager.Manager) error {
	atStart := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		for name := range builtIn {
			queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
		}
		return nil
	})
	create := func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		var class listeners.ListenerClass
		serviceType, isBuiltIn := builtIn[request.Name]
		err := mgr.GetClient().Get(ctx, request.NamespacedName, &class)
		if !isBuiltIn || !apierrors.IsNotFound(err) {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		class.Name, class.Spec.ServiceType = request.Name, serviceType
		return reconcile.Result{}, client.IgnoreAlreadyExists(mgr.GetClient().Create(ctx, &class))
	}
	return builder.ControllerManagedBy(mgr).For(&listeners.ListenerClass{}).WatchesRawSource(atStart).Complete(reconcile.Func(create))
}
