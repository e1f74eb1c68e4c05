package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ZnodeFinalizer holds a ZookeeperZnode until its subtree is deleted.
const ZnodeFinalizer = "znode.kubedoop.dev/delete-znode"

// The labels by which a discovery ConfigMap names its ZookeeperCluster.
const (
	LabelClusterName      = GroupName + "/clusterName"
	LabelClusterNamespace = GroupName + "/clusterNamespace"
)

// ZookeeperZnode is a private path in an ensemble. Clients find it through the ConfigMap of
// its name. Deleting it deletes all that is below the path.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=znode;znodes
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Cluster,type=string,JSONPath=`.spec.clusterRef.name`
// +kubebuilder:printcolumn:name=Path,type=string,JSONPath=`.status.znodePath`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].reason`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ZookeeperZnode struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ZookeeperZnodeSpec `json:"spec"`
	// +optional
	Status ZookeeperZnodeStatus `json:"status,omitzero"`
}

// ZookeeperZnodeSpec names the ensemble.
type ZookeeperZnodeSpec struct {
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="data cannot move to another cluster; create a new ZookeeperZnode"
	ClusterRef ClusterRef `json:"clusterRef"`
}

// ClusterRef names a ZookeeperCluster.
type ClusterRef struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Namespace is the ZookeeperZnode's own unless it is given.
	Namespace string `json:"namespace,omitempty"`
}

// ZookeeperZnodeStatus says where the path is.
type ZookeeperZnodeStatus struct {
	// ZnodePath is /znode-<the object's UID>. After a restore, an administrator can set it to an earlier object's.
	ZnodePath string `json:"znodePath,omitempty"`

	// Conditions has Available, which is true once the path exists and its ConfigMap is written.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ZookeeperZnodeList is a list of ZookeeperZnode.
// +kubebuilder:object:root=true
type ZookeeperZnodeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ZookeeperZnode `json:"items"`
}
