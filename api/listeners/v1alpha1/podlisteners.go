package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// PodListenersName returns the name of a pod's PodListeners.
func PodListenersName(pod types.UID) string { return "pod-" + string(pod) }

// PodListeners records the addresses in one pod's listener volumes. The controller
// writes it, under the name pod-<the pod's UID>, and it goes with the pod.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=podlisteners,singular=podlisteners
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Pod,type=string,JSONPath=`.metadata.ownerReferences[0].name`
// +kubebuilder:printcolumn:name=Scope,type=string,JSONPath=`.spec.listeners.*.scope`
// +kubebuilder:printcolumn:name=Address,type=string,JSONPath=`.spec.listeners.*.listenerIngresses[0].address`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type PodListeners struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PodListenersSpec `json:"spec"`
	// +optional
	Status PodListenersStatus `json:"status,omitzero"`
}

// PodListenersSpec holds a pod's addresses.
type PodListenersSpec struct {
	// Listeners has an entry for each listener volume that has addresses, by its name in the pod.
	Listeners map[string]PodListener `json:"listeners,omitempty"`
}

// Scope says whom an address belongs to.
// +kubebuilder:validation:Enum=Node;Cluster
type Scope string

// The values of Scope.
const (
	ScopeNode    Scope = "Node"
	ScopeCluster Scope = "Cluster"
)

// PodListener is where one volume of a pod is published.
type PodListener struct {
	// Scope is Node for a node port on the pod's own node, and otherwise Cluster.
	// +kubebuilder:default=Cluster
	Scope Scope `json:"scope,omitempty"`

	// ListenerIngresses are the addresses. The first is the default.
	ListenerIngresses []IngressAddress `json:"listenerIngresses,omitempty"`
}

// PodListenersStatus is empty.
type PodListenersStatus struct{}

// PodListenersList is a list of PodListeners.
// +kubebuilder:object:root=true
type PodListenersList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PodListeners `json:"items"`
}
