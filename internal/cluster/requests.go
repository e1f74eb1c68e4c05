package cluster

// RestartRequest asks for a plan that restarts processes with the files that they have.
type RestartRequest struct {
	Target
	// Component and Hosts narrow it down. A host's name can hold * and ?.
	Component string
	Hosts     []string
	// Instances does too, unless it is empty.
	Instances Selection
	// Rolling keeps the services available. Without it everything stops, and then starts.
	Rolling bool
	// AllowUnavailable goes ahead although some data, or a quorum, is unavailable for a while.
	AllowUnavailable bool
}

// MaintenanceRequest asks for a plan that begins or ends the maintenance of hosts.
type MaintenanceRequest struct {
	Cluster string
	// Targets lists names of hosts, which can hold * and ?, and racks, which start with a slash.
	Targets []string
	End     bool
	// Stop also stops what runs there, once leaders have handed over.
	Stop             bool
	AllowUnavailable bool
}

// Turn is some instances that a plan restarts together. Those of a service follow each other.
type Turn struct {
	Service string
	// Components has more than one name where some run beside the first.
	Components []string
	Hosts      []string
	// Role is what the instance was when the plan was made, and Rack is set if the turn is a whole rack's.
	Role, Rack string
	// Handover means that it leads, and first passes that on.
	Handover bool
}

// What a plan does about a service's software.
const (
	UpgradeRoll     = "upgrade"
	UpgradeRollBack = "rollback"
	UpgradeFinalize = "finalize"
)

// UpgradeChange is a move between two versions of a service's software.
type UpgradeChange struct{ Action, Service, From, To string }

// UpgradeStatus describes an upgrade that has not been finalised.
type UpgradeStatus struct {
	From, To string
	// RollingBack means that the service is on its way back to From.
	RollingBack bool
}

// Leftover is data that a removed instance has left on its host.
type Leftover struct {
	// Name is CLUSTER/SERVICE/COMPONENT@HOST.
	Name  string
	Paths []string
}
