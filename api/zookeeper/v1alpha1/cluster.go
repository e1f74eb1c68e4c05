package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
)

// OwnCA is the secret class that stands for certificates which the controller issues.
const OwnCA = "tls"

// ZookeeperCluster is one ensemble. Clients find it through the ConfigMap of its name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=zk;zks
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].reason`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ZookeeperCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ZookeeperClusterSpec `json:"spec"`
	// +optional
	Status commons.ClusterStatus `json:"status,omitzero"`
}

// ZookeeperClusterSpec describes an ensemble.
type ZookeeperClusterSpec struct {
	// +optional
	Image commons.Image `json:"image,omitzero"`
	// +optional
	ClusterOperation commons.ClusterOperation `json:"clusterOperation,omitzero"`
	// +optional
	ClusterConfig ClusterConfig `json:"clusterConfig,omitzero"`
	Servers       Servers       `json:"servers"`
}

// ClusterConfig applies to all servers.
type ClusterConfig struct {
	// ListenerClass decides how the Service of the cluster's name is reached. The default is cluster-internal.
	ListenerClass string `json:"listenerClass,omitempty"`

	// MinServerID is the lowest ID that a server is given. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=255
	MinServerID int32 `json:"minServerId,omitempty"`

	// TLS is on for clients and between servers if this is left out.
	TLS *TLS `json:"tls,omitempty"`

	// Authentication is not built. A cluster that asks for it is not deployed.
	Authentication []Authentication `json:"authentication,omitempty"`

	// VectorAggregatorConfigMapName has no effect.
	VectorAggregatorConfigMapName string `json:"vectorAggregatorConfigMapName,omitempty"`
}

// TLS names where certificates come from: "tls" for the controller's own CA, "" for none, or
// else a Secret with tls.crt, tls.key and ca.crt.
type TLS struct {
	// QuorumSecretClass is for the traffic between servers. The default is "tls".
	QuorumSecretClass *string `json:"quorumSecretClass,omitempty"`
	// ServerSecretClass is for clients. It moves their port to 2282, which also takes plain text.
	ServerSecretClass string `json:"serverSecretClass,omitempty"`
}

// Authentication names a way for clients to prove who they are.
type Authentication struct {
	AuthenticationClass string `json:"authenticationClass"`
}

// Servers is the one role. All its groups form one ensemble.
type Servers struct {
	ServerSettings `json:",inline"`
	// +optional
	RoleConfig commons.RoleConfig `json:"roleConfig,omitzero"`
	// RoleGroups are by name. Without any, there is one server in the group "default".
	RoleGroups map[string]ServerGroup `json:"roleGroups,omitempty"`
}

// ServerGroup is one StatefulSet.
type ServerGroup struct {
	ServerSettings `json:",inline"`
	// Replicas is 1 unless it is given.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=255
	Replicas *int32 `json:"replicas,omitempty"`
}

// ServerSettings can be given for the role and for a group. Maps merge by key, and lists are replaced.
type ServerSettings struct {
	commons.Overrides `json:",inline"`
	// +optional
	Config ServerConfig `json:"config,omitzero"`
	// +optional
	JVMArgumentOverrides commons.JVMArgumentOverrides `json:"jvmArgumentOverrides,omitzero"`
}

// ServerConfig is the config of a server's pod and of its zoo.cfg.
type ServerConfig struct {
	commons.PodConfig `json:",inline"`

	// MyidOffset gives each of a group's pods this ID plus its ordinal. Without it, each gets the lowest that is free.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=255
	MyidOffset int32 `json:"myidOffset,omitempty"`
	// TickTime is in milliseconds. The default is 3000.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=600000
	TickTime int32 `json:"tickTime,omitempty"`
	// InitLimit is in ticks. The default is 5.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100000
	InitLimit int32 `json:"initLimit,omitempty"`
	// SyncLimit is in ticks. The default is 2.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100000
	SyncLimit int32 `json:"syncLimit,omitempty"`
}

// ZookeeperClusterList is a list of ZookeeperCluster.
// +kubebuilder:object:root=true
type ZookeeperClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ZookeeperCluster `json:"items"`
}
