package listener

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/names"
)

// MountLabelPrefix begins the label of each pod that mounts a Listener.
const MountLabelPrefix = listeners.GroupName + "/mnt."

// MountLabel returns the label by which a Listener's Service selects its pods.
func MountLabel(l *listeners.Listener) (key, value string) {
	return MountLabelPrefix + strings.ReplaceAll(string(l.UID), "-", ""), names.LabelValue(l.Name)
}

// wantedService returns the Service that a Listener and its class describe.
func wantedService(l *listeners.Listener, class Class) (*corev1.Service, error) {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(l.Labels), Annotations: maps.Clone(class.ServiceAnnotations)},
		Spec: corev1.ServiceSpec{
			Type:                     class.ServiceType,
			Selector:                 maps.Clone(l.Spec.ExtraPodSelectorLabels),
			PublishNotReadyAddresses: ptr.Deref(l.Spec.PublishNotReadyAddresses, true),
		},
	}
	for _, port := range l.Spec.Ports {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: port.Name, Port: port.Port, Protocol: port.Protocol})
	}
	if class.ServiceType != corev1.ServiceTypeClusterIP {
		service.Spec.ExternalTrafficPolicy = cmp.Or(class.ServiceExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyLocal)
	}
	if class.ServiceType == corev1.ServiceTypeLoadBalancer {
		service.Spec.LoadBalancerClass = class.LoadBalancerClass
		service.Spec.AllocateLoadBalancerNodePorts = new(ptr.Deref(class.LoadBalancerAllocateNodePorts, true))
	}
	service, err := withOverrides(service, l, class)
	if err != nil {
		return nil, err
	}

	// What follows comes last, so that nothing can override it.
	service.TypeMeta, service.Status = metav1.TypeMeta{}, corev1.ServiceStatus{}
	service.ObjectMeta = metav1.ObjectMeta{
		Name: names.Service(l.Name), Namespace: l.Namespace, Labels: service.Labels, Annotations: service.Annotations,
	}
	if service.Spec.Selector == nil {
		service.Spec.Selector = map[string]string{}
	}
	key, value := MountLabel(l)
	service.Spec.Selector[key] = value
	// With the API server's defaults spelled out, a Service at rest compares as equal.
	for i := range service.Spec.Ports {
		port := &service.Spec.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		port.TargetPort = cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))
	}
	return service, nil
}

// ServiceOfClass returns the Service that a class gives to pods which have no Listener. It has its owner's name.
func ServiceOfClass(owner metav1.Object, className string, class Class, ports []corev1.ServicePort, selector map[string]string) (*corev1.Service, error) {
	l := &listeners.Listener{
		ObjectMeta: metav1.ObjectMeta{Namespace: owner.GetNamespace(), Name: owner.GetName(), Labels: selector},
		Spec:       listeners.ListenerSpec{ClassName: className, PublishNotReadyAddresses: new(false)},
	}
	for _, port := range ports {
		l.Spec.Ports = append(l.Spec.Ports, listeners.Port{Name: port.Name, Port: port.Port, Protocol: port.Protocol})
	}
	service, err := wantedService(l, class)
	if err != nil {
		return nil, err
	}
	service.Spec.Selector = selector
	for i, port := range service.Spec.Ports {
		if at := slices.IndexFunc(ports, func(given corev1.ServicePort) bool { return given.Name == port.Name }); at >= 0 {
			service.Spec.Ports[i].TargetPort = ports[at].TargetPort
		}
	}
	return service, nil
}
