package store

import (
	"time"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/store/hook"
)

// The types in this file tell what Ambari's contract has no room for.

// Caller identifies who asks for a change.
type Caller struct {
	ID   int64
	Name string
}

// Preview is a plan as a person reads it. It is stored, so its JSON form may only gain fields.
type Preview struct {
	// Title sums it up, as in "enable nginx/1.0".
	Title string `json:"title"`
	// These list release IDs.
	Imports     []string `json:"imports,omitempty"`
	Activates   []string `json:"activates,omitempty"`
	Deactivates []string `json:"deactivates,omitempty"`
	Uninstalls  []string `json:"uninstalls,omitempty"`

	Binds   []definition.Binding `json:"binds,omitempty"`
	Unbinds []definition.Binding `json:"unbinds,omitempty"`
	// Choices tells how the dependencies of the releases that come in or become active are met.
	Choices []Choice `json:"choices,omitempty"`
	// Added lists the services that nobody chose, and that a chosen one requires.
	Added    []AddedService  `json:"added,omitempty"`
	Services []ServiceChange `json:"services,omitempty"`
	// Hooks are in the order in which they run.
	Hooks    []PlannedHook `json:"hooks,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
}

// Choice is the release that meets one dependency.
type Choice struct {
	Release string `json:"release"`
	// Wanted is the dependency in words, as in "base 1.0 or newer".
	Wanted string `json:"wanted"`
	Chosen string `json:"chosen"`
	// PassedOver lists the older releases that would also do.
	PassedOver []string `json:"passed_over,omitempty"`
}

// AddedService is a required service that a plan takes along.
type AddedService struct {
	Service    string `json:"service"`
	Release    string `json:"release"`
	RequiredBy string `json:"required_by"`
}

// ServiceChange is a service that comes, goes or changes on a stack.
type ServiceChange struct {
	Stack   mpack.Stack `json:"stack"`
	Service string      `json:"service"`
	// Before is nil for one that comes, and After for one that goes.
	Before *Edition `json:"before"`
	After  *Edition `json:"after"`
	// Clusters lists those that have the service.
	Clusters []string `json:"clusters,omitempty"`
	// Difference is empty unless there is both a Before and an After.
	Difference definition.Difference `json:"difference"`
}

// Edition identifies one definition of a service.
type Edition struct {
	Release string `json:"release"`
	Label   string `json:"label"`
	Digest  string `json:"digest"`
}

// PlannedHook is a hook that an operation runs.
type PlannedHook struct {
	Release string     `json:"release"`
	Archive string     `json:"archive"`
	Hook    mpack.Hook `json:"hook"`
}

// HookRun is one attempt at a hook.
type HookRun struct {
	Release    string
	Idempotent bool
	// Current is false once a later attempt has taken its place.
	Current bool
	hook.Result
}

// The outcomes of a Resolution.
const (
	ResolvedApplied    = "applied"     // the hook's work is done, and the operation goes on
	ResolvedNotApplied = "not-applied" // the hook left no effect, which opens the way to retry or cancel
	ResolvedAbandoned  = "abandoned"   // the operation fails, and what it has done stays done
)

// Resolution is an administrator's word on an operation that needs recovery.
// At most one hook is ever open, so it names none.
type Resolution struct{ Outcome, Reason string }

// Pack sums up a release.
type Pack struct {
	ID, Name, Version, Description string
	Archive                        string
	Size                           int64
	Installed, Active, BuiltIn     bool
	// Signers lists the IDs of the keys whose signatures were verified.
	Signers []string
	// Dependencies lists the releases that were chosen for it.
	Dependencies []string
	Hooks        []mpack.Hook
	Extensions   []definition.Extension
	Stacks       []mpack.Stack
	// Problem says why it is unavailable, if it is.
	Problem string
	// Caveat is that of Store.Caveat.
	Caveat string
	// Notes tell how a pack from before Ambari 3.1 is read, and what is left out of it.
	Notes    []string
	Services []PackService
}

// PackService is a service that a release offers on a stack.
type PackService struct {
	Name, Label       string
	Stack             mpack.Stack
	Enabled, Scripted bool
	// Obstacles say why it cannot run.
	Obstacles []string
}

// Snapshot is a set of active releases and bindings that has been in effect.
type Snapshot struct {
	ID string
	// Revision, OperationID, Title and PublishedAt tell how it came into effect.
	Revision           int64
	OperationID, Title string
	PublishedAt        time.Time
	Effective          bool
	Releases           []string
	Bindings           []definition.Binding
}

// Retention says what a collection keeps beyond what is needed.
type Retention struct {
	// Snapshots is the number of earlier snapshots that a rollback can still return to.
	Snapshots int
	// Uploads is how long an upload waits for a plan to name it.
	Uploads time.Duration
}

// DefaultRetention is used unless the operator says otherwise.
var DefaultRetention = Retention{Snapshots: 10, Uploads: time.Hour}

// Collected tells what a collection removed, or would remove.
type Collected struct {
	Removed []CollectedArchive
	// Kept lists the archives outside the inventory that something refers to.
	Kept []CollectedArchive
	// Plans counts those that expired without being accepted.
	Plans int
}

// CollectedArchive is an archive and the reason for its fate.
type CollectedArchive struct {
	Release, Archive string
	Size             int64
	Reason           string
}

// Cluster is what the store must know of a cluster.
type Cluster struct {
	ID    int64
	Name  string
	Stack mpack.Stack
	// Services lists, by each service's key, the components that have an instance. A stopped one counts.
	Services map[string][]string
	// Snapshots lists those that its services were last applied from.
	Snapshots []string
	// Settings returns what its file sets for a service, in groups too.
	Settings func(service string) []Setting
}

// Setting is one config value of a cluster.
type Setting struct{ ConfigType, Key, Value string }
