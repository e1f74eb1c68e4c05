// Package v1alpha1 holds the fields that the clusters of all products share.
//
// Nothing below a role's config has a default in the schema, where a group's would hide
// its role's value. Text that could be malformed is kept as text, so that one bad object
// cannot keep a list of them from being read.
//
// +kubebuilder:object:generate=true
package v1alpha1

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Image chooses the image of a cluster's pods. The defaults come from Howdah's chart.
type Image struct {
	// Custom is a whole reference, and wins. It must be built on one of Howdah's images.
	Custom string `json:"custom,omitempty"`
	// Repo is a registry and path to which `make images` has pushed.
	Repo string `json:"repo,omitempty"`
	// ProductVersion is one of those that the product's pack has.
	ProductVersion string `json:"productVersion,omitempty"`
	// KubedoopVersion has no effect.
	KubedoopVersion string `json:"kubedoopVersion,omitempty"`
	// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
	PullPolicy corev1.PullPolicy `json:"pullPolicy,omitempty"`
	// PullSecretName names a Secret in the cluster's namespace.
	PullSecretName string `json:"pullSecretName,omitempty"`
}

// ClusterOperation holds a cluster still.
type ClusterOperation struct {
	// Stopped ends every pod, and keeps the data.
	Stopped bool `json:"stopped,omitempty"`
	// ReconciliationPaused has the controller change nothing.
	ReconciliationPaused bool `json:"reconciliationPaused,omitempty"`
}

// RoleConfig applies to a role as a whole.
type RoleConfig struct {
	PodDisruptionBudget *PodDisruptionBudget `json:"podDisruptionBudget,omitempty"`
}

// PodDisruptionBudget limits how many of a role's pods are evicted at once.
type PodDisruptionBudget struct {
	// Enabled is true unless it is given.
	Enabled *bool `json:"enabled,omitempty"`
	// MaxUnavailable is 1 unless it is given.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	MaxUnavailable *int32 `json:"maxUnavailable,omitempty"`
}

// PodConfig is what the config of every role and group has. A group's is merged over its role's.
type PodConfig struct {
	Resources *Resources `json:"resources,omitempty"`
	// Affinity is a pod's. The default spreads a role over nodes.
	// +kubebuilder:pruning:PreserveUnknownFields
	Affinity *runtime.RawExtension `json:"affinity,omitempty"`
	// GracefulShutdownTimeout is a duration such as 30s.
	GracefulShutdownTimeout string   `json:"gracefulShutdownTimeout,omitempty"`
	Logging                 *Logging `json:"logging,omitempty"`
}

// Resources are those of one pod.
type Resources struct {
	// CPU has no request and no limit if it is given and empty.
	CPU     *CPU     `json:"cpu,omitempty"`
	Memory  *Memory  `json:"memory,omitempty"`
	Storage *Storage `json:"storage,omitempty"`
}

// CPU is a request and a limit.
type CPU struct {
	Min Quantity `json:"min,omitempty"`
	Max Quantity `json:"max,omitempty"`
}

// Memory is both the request and the limit.
type Memory struct {
	Limit Quantity `json:"limit,omitempty"`
}

// Storage is the claim for a pod's data.
type Storage struct {
	Capacity     Quantity `json:"capacity,omitempty"`
	StorageClass string   `json:"storageClass,omitempty"`
}

// Quantity is one of Kubernetes, such as 500m or 2Gi.
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
type Quantity string

// UnmarshalJSON takes a number as its digits.
func (q *Quantity) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(q)) != nil {
		*q = Quantity(text)
	}
	return nil
}

// Logging sets the levels of logs. Keys that it does not know are tolerated.
// +kubebuilder:pruning:PreserveUnknownFields
type Logging struct {
	// EnableVectorAgent has no effect.
	EnableVectorAgent *bool                       `json:"enableVectorAgent,omitempty"`
	Containers        map[string]ContainerLogging `json:"containers,omitempty"`
}

// ContainerLogging is the logging of one program.
type ContainerLogging struct {
	// Console is the lowest level that reaches the pod's log.
	Console *LogLevel `json:"console,omitempty"`
	// File has no effect, since there is no log file.
	File *LogLevel `json:"file,omitempty"`
	// Loggers are by name. ROOT stands for all that are not named.
	Loggers map[string]LogLevel `json:"loggers,omitempty"`
}

// LogLevel is INFO unless it is given.
type LogLevel struct {
	// +kubebuilder:validation:Enum=FATAL;ERROR;WARN;INFO;DEBUG;TRACE
	Level string `json:"level,omitempty"`
}

// Overrides are applied after what is generated. A group's are merged over its role's.
type Overrides struct {
	// ConfigOverrides holds values by a file's name and a key.
	ConfigOverrides map[string]map[string]string `json:"configOverrides,omitempty"`
	// EnvOverrides holds variables by name.
	EnvOverrides map[string]string `json:"envOverrides,omitempty"`
	// CLIOverrides has no effect.
	CLIOverrides []string `json:"cliOverrides,omitempty"`
	// PodOverrides is a partial pod template, as a strategic merge patch.
	// +kubebuilder:pruning:PreserveUnknownFields
	PodOverrides *runtime.RawExtension `json:"podOverrides,omitempty"`
}

// JVMArgumentOverrides edits the arguments of a JVM.
type JVMArgumentOverrides struct {
	// Add comes last, and so wins.
	Add []string `json:"add,omitempty"`
	// Remove lists generated arguments to leave out.
	Remove []string `json:"remove,omitempty"`
	// RemoveRegex lists patterns, each of which must match a whole argument.
	RemoveRegex []string `json:"removeRegex,omitempty"`
}
