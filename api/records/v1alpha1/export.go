package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RecordExport publishes ConfigMaps of its namespace as the records of one cluster on a
// Howdah server. Deleting it leaves them there.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Cluster,type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name=Server,type=string,JSONPath=`.status.server`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].reason`
// +kubebuilder:printcolumn:name=Content,type=string,JSONPath=`.status.conditions[?(@.type=="Degraded")].reason`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type RecordExport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RecordExportSpec `json:"spec"`
	// +optional
	Status Status `json:"status,omitzero"`
}

// RecordExportSpec says what is published, and where.
type RecordExportSpec struct {
	ServerAccess `json:",inline"`

	// Cluster is created on the server, and holds nothing but these records. Consumers name them as CLUSTER/NAME.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z]([a-z0-9-]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="consumers name the records by their cluster; create a new RecordExport"
	Cluster string `json:"cluster"`

	// Records lists what to publish. One that is taken out is withdrawn once no cluster uses it.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Records []ExportedRecord `json:"records"`
}

// ExportedRecord is one ConfigMap, and its name on the server.
type ExportedRecord struct {
	// +kubebuilder:validation:Pattern=`^[a-z][a-z0-9_-]{0,62}$`
	Name string `json:"name"`
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	ConfigMap string `json:"configMap"`
}

// RecordExportList is a list of RecordExport.
// +kubebuilder:object:root=true
type RecordExportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RecordExport `json:"items"`
}
