// Package listener gives each Listener its Service, and reports where that is reached.
package listener

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/names"
	"howdah.dev/howdah/internal/kube/report"
)

type reconciler struct {
	cluster       client.Client
	events        events.EventRecorder
	clusterDomain string
	seats         seats
}

// obstacle is what keeps a Service from being as it should, in the words of a condition.
type obstacle struct {
	reason, message string
	// retry is set where no watched object changes when the obstacle goes, as with a quota.
	retry error
}

func (o *obstacle) Error() string { return o.message }

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var l listeners.Listener
	if err := r.cluster.Get(ctx, request.NamespacedName, &l); err != nil || l.DeletionTimestamp != nil {
		r.seats.forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	recheck, err := r.reconcile(ctx, &l)
	return report.Outcome(recheck, err)
}

func (r *reconciler) reconcile(ctx context.Context, l *listeners.Listener) (recheck time.Duration, err error) {
	class, err := ResolveClass(ctx, r.cluster, l.Spec.ClassName)
	if err != nil {
		return 0, err
	}
	resolved, err := classCondition(ctx, r.cluster, l.Spec.ClassName, class)
	if err != nil {
		return 0, err
	}
	service, err := r.reconcileService(ctx, l, class)
	blocked, isBlocked := errors.AsType[*obstacle](err)
	if err != nil && !isBlocked {
		return 0, err
	}

	// The addresses are those of the Service that exists, even if it could not be changed.
	var status listeners.ListenerStatus
	if service != nil {
		if status, recheck, err = r.observe(ctx, l, class, service); err != nil {
			return 0, err
		}
	}
	if isBlocked {
		ready := report.Condition(listeners.ConditionReady, false, blocked.reason, blocked.message)
		return recheck, errors.Join(r.writeStatus(ctx, l, status, ready, resolved), blocked.retry)
	}
	return recheck, r.writeStatus(ctx, l, status, readiness(status, resolved), resolved)
}

// reconcileService returns the Listener's Service as it then is, if there is one.
func (r *reconciler) reconcileService(ctx context.Context, l *listeners.Listener, class Class) (*corev1.Service, error) {
	name := names.Service(l.Name)
	current := &corev1.Service{}
	switch err := r.cluster.Get(ctx, client.ObjectKey{Namespace: l.Namespace, Name: name}, current); {
	case apierrors.IsNotFound(err):
		current = nil
	case err != nil:
		return nil, err
	case !metav1.IsControlledBy(current, l):
		return nil, conflict(l, current)
	}

	if len(l.Spec.Ports) == 0 {
		return nil, r.withdraw(ctx, current, &obstacle{
			reason: listeners.ReasonNoPorts, message: "there are no ports to expose; list them in spec.ports, or in the pod's containers",
		})
	}
	wanted, err := wantedService(l, class)
	switch {
	case err != nil:
		err = &obstacle{reason: listeners.ReasonInvalidOverrides, message: err.Error()}
	case current == nil:
		if err = rejection(createService(ctx, r.cluster, l, wanted)); err == nil {
			return wanted, nil
		}
	default:
		err = rejection(updateService(ctx, r.cluster, current, wanted, l.Spec.ListenOnNodePorts))
	}
	// A mistake elsewhere in the spec must not keep open what its class has closed.
	blocked, isBlocked := errors.AsType[*obstacle](err)
	if isBlocked && current != nil && (blocked.retry == nil || apierrors.IsInvalid(blocked.retry)) && reach[current.Spec.Type] > reach[class.ServiceType] {
		return nil, r.withdraw(ctx, current, blocked)
	}
	return current, err
}

// reach orders the types by how far they expose a Service.
var reach = map[corev1.ServiceType]int{corev1.ServiceTypeNodePort: 1, corev1.ServiceTypeLoadBalancer: 2}

// withdraw deletes a Service if there is one, and returns why unless that fails.
func (r *reconciler) withdraw(ctx context.Context, service *corev1.Service, why *obstacle) error {
	if service != nil && service.DeletionTimestamp == nil {
		if err := r.cluster.Delete(ctx, service, client.Preconditions{UID: &service.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return why
}

func conflict(l *listeners.Listener, service *corev1.Service) error {
	message := fmt.Sprintf("Service %q exists and is not this Listener's; delete it, or choose another name, for a volume by its annotation %s",
		service.Name, listeners.AnnotationListenerName)
	if owner := metav1.GetControllerOf(service); owner != nil && owner.Kind == "Listener" && owner.Name == l.Name {
		message = fmt.Sprintf("Service %q belongs to an earlier Listener of this name, and has yet to be deleted", service.Name)
	}
	return &obstacle{reason: listeners.ReasonServiceConflict, message: message}
}

// rejection turns the API server's refusal into an obstacle. All are tried again: even
// "invalid" can mean a node port that is taken for now.
func rejection(err error) error {
	if err == nil || report.IsPassing(err) {
		return err
	}
	return &obstacle{reason: listeners.ReasonServiceRejected, message: err.Error(), retry: err}
}

// observe reads a Service's addresses.
func (r *reconciler) observe(ctx context.Context, l *listeners.Listener, class Class, service *corev1.Service) (listeners.ListenerStatus, time.Duration, error) {
	status := listeners.ListenerStatus{ServiceName: service.Name, ServiceType: service.Spec.Type}
	switch service.Spec.Type {
	case corev1.ServiceTypeClusterIP:
		status.IngressAddresses = clusterAddresses(service, class, r.clusterDomain)
	case corev1.ServiceTypeLoadBalancer:
		status.IngressAddresses = balancerAddresses(service, class)
	case corev1.ServiceTypeNodePort:
		status.NodePorts = portNumbers(service)
		nodes, recheck, err := r.backingNodes(ctx, l, service.Name)
		if err != nil {
			return status, 0, err
		}
		status.IngressAddresses, err = NodeAddresses(ctx, r.cluster, class, nodes.UnsortedList(), status.NodePorts)
		return status, recheck, err
	}
	return status, 0, nil
}

func readiness(status listeners.ListenerStatus, resolved metav1.Condition) metav1.Condition {
	switch {
	case len(status.IngressAddresses) > 0:
		// Whoever looks only at Ready still learns of a misspelt class.
		return report.Condition(listeners.ConditionReady, true, listeners.ReasonAddressed, resolved.Message)
	case status.ServiceType == corev1.ServiceTypeNodePort:
		return report.Condition(listeners.ConditionReady, false, listeners.ReasonWaitingForPods,
			"the node ports are allocated, but no pod that mounts this Listener runs on a node with an address")
	}
	return report.Condition(listeners.ConditionReady, false, listeners.ReasonWaitingForLoadBalancer,
		fmt.Sprintf("no load balancer has given Service %q an address; a cluster without one needs a NodePort class", status.ServiceName))
}

// writeStatus stores a status if it is news, and then raises an event for each new fault.
func (r *reconciler) writeStatus(ctx context.Context, l *listeners.Listener, status listeners.ListenerStatus, conditions ...metav1.Condition) error {
	status.Conditions = l.Status.DeepCopy().Conditions
	var faults []metav1.Condition
	for _, next := range conditions {
		last := meta.FindStatusCondition(l.Status.Conditions, next.Type)
		if isFault(next) && (last == nil || last.Reason != next.Reason || last.Message != next.Message) {
			faults = append(faults, next)
		}
		next.ObservedGeneration = l.Generation
		meta.SetStatusCondition(&status.Conditions, next)
	}
	if equality.Semantic.DeepEqual(l.Status, status) {
		return nil
	}
	l.Status = status
	if err := r.cluster.Status().Update(ctx, l); err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, fault := range faults {
		r.events.Eventf(l, nil, corev1.EventTypeWarning, fault.Reason, "Expose", "%s", fault.Message)
	}
	return nil
}

// isFault is false for the waits that every new Listener goes through.
func isFault(c metav1.Condition) bool {
	return c.Status == metav1.ConditionFalse && !strings.HasPrefix(c.Reason, "WaitingFor")
}
