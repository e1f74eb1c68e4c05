package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
)

// HdfsCluster is one file system. Clients find it through the ConfigMap of its name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=hdfs
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].reason`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type HdfsCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec HdfsClusterSpec `json:"spec"`
	// +optional
	Status commons.ClusterStatus `json:"status,omitzero"`
}

// HdfsClusterSpec describes a file system. Each role has two spellings, of which one may be used.
type HdfsClusterSpec struct {
	// +optional
	Image commons.Image `json:"image,omitzero"`
	// +optional
	ClusterOperation commons.ClusterOperation `json:"clusterOperation,omitzero"`
	ClusterConfig    ClusterConfig            `json:"clusterConfig"`

	// NameNodes are two unless it has role groups.
	NameNodes *Role `json:"nameNodes,omitempty"`
	NameNode  *Role `json:"nameNode,omitempty"`
	// JournalNodes are three unless it has role groups.
	JournalNodes *Role `json:"journalNodes,omitempty"`
	JournalNode  *Role `json:"journalNode,omitempty"`
	// DataNodes are one unless it has role groups.
	DataNodes *Role `json:"dataNodes,omitempty"`
	DataNode  *Role `json:"dataNode,omitempty"`
}

// ClusterConfig applies to all roles.
type ClusterConfig struct {
	// ZookeeperConfigMapName names a ConfigMap in this namespace, of which the key ZOOKEEPER is read.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	ZookeeperConfigMapName string `json:"zookeeperConfigMapName"`

	// DFSReplication is how many replicas a new file has. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=512
	DFSReplication int32 `json:"dfsReplication,omitempty"`

	// RackAwareness lists the labels whose values are the levels of a DataNode's rack. Without it, each node is a rack.
	// +kubebuilder:validation:MaxItems=8
	RackAwareness []RackLevel `json:"rackAwareness,omitempty"`

	// Authentication is not built. A cluster that asks for any of it is not deployed.
	Authentication *Authentication `json:"authentication,omitempty"`

	// ClusterDomain has no effect, since the chart has it.
	ClusterDomain string `json:"clusterDomain,omitempty"`
	// ClusterName has no effect.
	ClusterName string `json:"clusterName,omitempty"`
	// Service has no effect, since listener classes decide.
	Service *Service `json:"service,omitempty"`
	// VectorAggregatorConfigMapName has no effect.
	VectorAggregatorConfigMapName string `json:"vectorAggregatorConfigMapName,omitempty"`
}

// RackLevel names a label of either a DataNode's node or its pod.
type RackLevel struct {
	NodeLabel string `json:"nodeLabel,omitempty"`
	PodLabel  string `json:"podLabel,omitempty"`
}

// Authentication keeps whatever it is given, so that no request for security is dropped unseen.
// +kubebuilder:pruning:PreserveUnknownFields
type Authentication struct{}

// Service keeps whatever it is given.
// +kubebuilder:pruning:PreserveUnknownFields
type Service struct{}

// Role is one kind of daemon.
type Role struct {
	Settings `json:",inline"`
	// +optional
	RoleConfig commons.RoleConfig `json:"roleConfig,omitzero"`
	// RoleGroups are by name. Without any, there is the group "default".
	RoleGroups map[string]RoleGroup `json:"roleGroups,omitempty"`
}

// RoleGroup is one StatefulSet.
type RoleGroup struct {
	Settings `json:",inline"`
	// Replicas is 1 unless it is given.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2000
	Replicas *int32 `json:"replicas,omitempty"`
}

// Settings can be given for a role and for a group. Maps merge by key, and lists are replaced.
type Settings struct {
	commons.Overrides `json:",inline"`
	// +optional
	Config Config `json:"config,omitzero"`
	// +optional
	JVMArgumentOverrides commons.JVMArgumentOverrides `json:"jvmArgumentOverrides,omitzero"`
}

// Config is that of a daemon's pod.
type Config struct {
	commons.PodConfig `json:",inline"`

	// ListenerClass decides how clients reach a NameNode or a DataNode. The default is cluster-internal.
	ListenerClass string `json:"listenerClass,omitempty"`
}

// HdfsClusterList is a list of HdfsCluster.
// +kubebuilder:object:root=true
type HdfsClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HdfsCluster `json:"items"`
}
