package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The classes that the controller creates whenever they are absent.
const (
	ClassClusterInternal  = "cluster-internal"  // ClusterIP
	ClassExternalUnstable = "external-unstable" // NodePort
	ClassExternalStable   = "external-stable"   // LoadBalancer
)

// AddressPreference chooses between the forms of an address.
// +kubebuilder:validation:Enum=HostnameConservative;Hostname;IP
type AddressPreference string

// The values of AddressPreference.
const (
	PreferHostnameConservative AddressPreference = "HostnameConservative"
	PreferHostname             AddressPreference = "Hostname"
	PreferIP                   AddressPreference = "IP"
)

// ListenerClass says how the Listeners that name it are reached.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=listenerclasses,scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=`.spec.serviceType`
// +kubebuilder:printcolumn:name=Addresses,type=string,JSONPath=`.spec.preferredAddressType`
// +kubebuilder:printcolumn:name=Traffic,type=string,JSONPath=`.spec.serviceExternalTrafficPolicy`
// +kubebuilder:printcolumn:name=Pinned,type=boolean,JSONPath=`.spec.pinnedNodePorts`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ListenerClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ListenerClassSpec `json:"spec"`
	// +optional
	Status ListenerClassStatus `json:"status,omitzero"`
}

// ListenerClassSpec describes the Service behind each Listener of a class.
type ListenerClassSpec struct {
	// ServiceType is the type of the Service.
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	ServiceType corev1.ServiceType `json:"serviceType"`

	// ServiceAnnotations are copied to the Service.
	ServiceAnnotations map[string]string `json:"serviceAnnotations,omitempty"`

	// ServiceExternalTrafficPolicy applies to NodePort and LoadBalancer. Some load
	// balancers work only with Cluster, which hides the client's address.
	// +kubebuilder:validation:Enum=Local;Cluster
	// +kubebuilder:default=Local
	ServiceExternalTrafficPolicy corev1.ServiceExternalTrafficPolicy `json:"serviceExternalTrafficPolicy,omitempty"`

	// PreferredAddressType is the form to publish where both exist.
	// HostnameConservative is IP for NodePort, and Hostname otherwise.
	// +kubebuilder:default=HostnameConservative
	PreferredAddressType AddressPreference `json:"preferredAddressType,omitempty"`

	// LoadBalancerClass chooses among a cluster's load balancers.
	LoadBalancerClass *string `json:"loadBalancerClass,omitempty"`

	// LoadBalancerAllocateNodePorts can be false for a load balancer that reaches pods directly.
	// +kubebuilder:default=true
	LoadBalancerAllocateNodePorts *bool `json:"loadBalancerAllocateNodePorts,omitempty"`

	// PinnedNodePorts ties each new volume of a NodePort class to its first node. The
	// address then lasts as long as the claim, and the pod cannot leave that node.
	PinnedNodePorts bool `json:"pinnedNodePorts,omitempty"`

	// ServiceOverrides is a partial Service, merged over the generated one.
	// +kubebuilder:pruning:PreserveUnknownFields
	ServiceOverrides *runtime.RawExtension `json:"serviceOverrides,omitempty"`
}

// ListenerClassStatus is empty. A Listener's conditions report any fault of its class.
type ListenerClassStatus struct{}

// ListenerClassList is a list of ListenerClass.
// +kubebuilder:object:root=true
type ListenerClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ListenerClass `json:"items"`
}
