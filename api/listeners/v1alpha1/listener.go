package v1alpha1

import (
	"net"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The conditions of a Listener.
const (
	// ConditionReady is true while the Service is as its class says, and has an address.
	ConditionReady = "Ready"
	// ConditionClassResolved is false while the class is empty or unknown, which means ClusterIP.
	ConditionClassResolved = "ClassResolved"
)

// The reasons of ConditionReady.
const (
	ReasonAddressed              = "Addressed"
	ReasonWaitingForPods         = "WaitingForPods"
	ReasonWaitingForLoadBalancer = "WaitingForLoadBalancer"
	ReasonNoPorts                = "NoPorts"
	ReasonServiceConflict        = "ServiceConflict"
	ReasonServiceRejected        = "ServiceRejected"
	ReasonInvalidOverrides       = "InvalidOverrides"
)

// The reasons of ConditionClassResolved.
const (
	ReasonClassFound    = "ClassFound"
	ReasonClassEmpty    = "ClassEmpty"
	ReasonClassNotFound = "ClassNotFound"
)

// Listener exposes the ports of the pods that mount it, in the way that its class says.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Class,type=string,JSONPath=`.spec.className`
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=`.status.serviceType`
// +kubebuilder:printcolumn:name=Address,type=string,JSONPath=`.status.ingressAddresses[0].address`
// +kubebuilder:printcolumn:name=Ports,type=string,JSONPath=`.status.ingressAddresses[0].ports`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Service,type=string,JSONPath=`.status.serviceName`,priority=1
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Listener struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ListenerSpec `json:"spec"`
	// +optional
	Status ListenerStatus `json:"status,omitzero"`
}

// ListenerSpec says what to expose.
type ListenerSpec struct {
	// ClassName names a ListenerClass. An empty or unknown one gives a ClusterIP Service.
	ClassName string `json:"className"`

	// Ports are the pods' ports to expose.
	// +listType=map
	// +listMapKey=name
	Ports []Port `json:"ports,omitempty"`

	// ExtraPodSelectorLabels narrow the pods that mount the Listener to those that get its traffic.
	ExtraPodSelectorLabels map[string]string `json:"extraPodSelectorLabels,omitempty"`

	// PublishNotReadyAddresses sends traffic to pods before they are ready.
	// +kubebuilder:default=true
	PublishNotReadyAddresses *bool `json:"publishNotReadyAddresses,omitempty"`

	// ListenOnNodePorts sends the traffic of each node port to that same number in the pod. It is
	// for programs that tell their clients the port on which they listen.
	ListenOnNodePorts bool `json:"listenOnNodePorts,omitempty"`

	// ObjectOverrides are partial Services, merged over the result of the class in order.
	ObjectOverrides []runtime.RawExtension `json:"objectOverrides,omitempty"`
}

// Port is a named port of a pod.
type Port struct {
	// Name is also the name of the port's file in a listener volume.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Port is the number that the pod listens on.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// Protocol is TCP unless it is given.
	// +kubebuilder:validation:Enum=TCP;UDP;SCTP
	Protocol corev1.Protocol `json:"protocol,omitempty"`
}

// ListenerStatus says where a Listener is reached.
type ListenerStatus struct {
	// ServiceName is the Listener's own name, or one derived from it if no Service may have that.
	ServiceName string `json:"serviceName,omitempty"`

	// ServiceType is the type that the Service has.
	ServiceType corev1.ServiceType `json:"serviceType,omitempty"`

	// IngressAddresses are where clients reach the Listener, in a stable order.
	IngressAddresses []IngressAddress `json:"ingressAddresses,omitempty"`

	// NodePorts has each port's number on the nodes, for a NodePort Service only.
	NodePorts map[string]int32 `json:"nodePorts,omitempty"`

	// Conditions are Ready and ClassResolved.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// AddressType is the form of an address.
// +kubebuilder:validation:Enum=Hostname;IP
type AddressType string

// The values of AddressType.
const (
	AddressHostname AddressType = "Hostname"
	AddressIP       AddressType = "IP"
)

// IngressAddress is one place at which clients reach a Listener.
type IngressAddress struct {
	// Address is a host name or an IP address, with no brackets around IPv6.
	Address string `json:"address"`

	// AddressType is the form that Address has.
	AddressType AddressType `json:"addressType"`

	// Ports has the number of each port at this address.
	Ports map[string]int32 `json:"ports"`
}

// HostPort returns the host:port that clients dial for a named port, if there is such a port.
func (a IngressAddress) HostPort(port string) (string, bool) {
	number, found := a.Ports[port]
	if !found {
		return "", false
	}
	return net.JoinHostPort(a.Address, strconv.Itoa(int(number))), true
}

// ListenerList is a list of Listener.
// +kubebuilder:object:root=true
type ListenerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Listener `json:"items"`
}
