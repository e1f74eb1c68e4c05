package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RecordImport keeps a Howdah server's discovery record as the ConfigMap of its name.
// Keys that hold secrets are left out.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Record,type=string,JSONPath=`.spec.record`
// +kubebuilder:printcolumn:name=Server,type=string,JSONPath=`.status.server`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].reason`
// +kubebuilder:printcolumn:name=Content,type=string,JSONPath=`.status.conditions[?(@.type=="Degraded")].reason`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type RecordImport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RecordImportSpec `json:"spec"`
	// +optional
	Status Status `json:"status,omitzero"`
}

// RecordImportSpec names a record and its server.
type RecordImportSpec struct {
	ServerAccess `json:",inline"`

	// Record is CLUSTER/NAME, as `howdah discovery get` takes it.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z][a-z0-9-]*/[a-z][a-z0-9_-]*$')",message="write CLUSTER/NAME, such as storage/hdfs"
	Record string `json:"record"`
}

// RecordImportList is a list of RecordImport.
// +kubebuilder:object:root=true
type RecordImportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RecordImport `json:"items"`
}
