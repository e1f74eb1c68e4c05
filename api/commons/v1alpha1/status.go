package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions of a cluster.
const (
	// ConditionAvailable is true while it serves clients. A new cluster waits for all its members.
	ConditionAvailable = "Available"
	// ConditionProgressing is true while it is not yet as its spec says. The message has the next step.
	ConditionProgressing = "Progressing"
	// ConditionDegraded is true while a member is down, or the spec cannot be carried out.
	ConditionDegraded = "Degraded"
	// ConditionPaused is true while reconciliationPaused is.
	ConditionPaused = "Paused"
	// ConditionFieldsHonored is false while some of the spec has no effect. The message says what.
	ConditionFieldsHonored = "FieldsHonored"
	// ConditionEncrypted is true only if no traffic can be in plain text.
	ConditionEncrypted = "Encrypted"
)

// ClusterStatus is the status of any product's cluster.
type ClusterStatus struct {
	// ObservedGeneration is that of the spec which the conditions are about.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Ready counts the pods, as in 2/3.
	Ready string `json:"ready,omitempty"`

	// Formed is true once all members have served together.
	Formed bool `json:"formed,omitempty"`

	// ProductVersion is the one that the pods are given.
	ProductVersion string `json:"productVersion,omitempty"`

	// Members lists the pods that the spec asks for, and those that have yet to leave.
	// +listType=map
	// +listMapKey=pod
	Members []Member `json:"members,omitempty"`

	// Departed lists the workers that have left within the last hour, which the masters still keep out.
	// +listType=atomic
	Departed []Departure `json:"departed,omitempty"`
}

// Departure is a worker that has left.
type Departure struct {
	Pod  string `json:"pod"`
	Role string `json:"role"`
	// Endpoint is the host:port by which the masters knew it.
	Endpoint string      `json:"endpoint"`
	Time     metav1.Time `json:"time"`
}

// Member is one pod's place in its cluster.
type Member struct {
	Pod       string `json:"pod"`
	Role      string `json:"role"`
	RoleGroup string `json:"roleGroup"`
	// ID tells it from the role's other members. It lasts as long as the pod's data.
	ID int32 `json:"id"`
	// Joined means that the others count on it.
	Joined bool `json:"joined,omitempty"`
	// Address is where clients last reached it, if it has a Listener.
	Address string `json:"address,omitempty"`
	// Ports has the number of each port at that address.
	Ports map[string]int32 `json:"ports,omitempty"`
	// Rack is the one for which a worker's data has been placed.
	Rack string `json:"rack,omitempty"`
}
