package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The keys of the Secret that leads to a server. The URL lies beside the token, so that
// whoever can edit only a resource cannot have the token sent elsewhere.
const (
	KeyServer = "HOWDAH_SERVER"
	KeyToken  = "HOWDAH_TOKEN"
	KeyCA     = "ca.crt"
)

// ServerAccess names the way to a Howdah server.
type ServerAccess struct {
	// SecretName names a Secret in this namespace with HOWDAH_SERVER, HOWDAH_TOKEN and the server's CA as ca.crt.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	SecretName string `json:"secretName"`
}

// Status is that of a RecordImport or a RecordExport.
type Status struct {
	// Server is the URL in the Secret.
	Server string `json:"server,omitempty"`

	// Conditions has Available, which is true while both sides are known to agree, and
	// Degraded, which is true if something was left out or held back when they last did.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
