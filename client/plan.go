package client

import (
	"cmp"
	"context"
	"net/http"
	"time"
)

// AnyCluster stands in the path of a plan's route for the cluster that its file names.
const AnyCluster = "-"

// PlanRequest says what to plan.
type PlanRequest struct {
	File           []byte            `json:"file,omitzero" doc:"A cluster file, which applying the plan saves. Absent for the newest saved version."`
	Secrets        map[string]string `json:"secrets,omitempty" doc:"The values of the file's env and file secrets, by name. One that is left out keeps its value."`
	Note           string            `json:"note,omitempty" doc:"For the version that applying the plan saves."`
	Place          string            `json:"place,omitempty" doc:"Where the file lies, as MACHINE:/PATH. It tells one person's copy from another's."`
	OverwriteDrift []string          `json:"overwrite_drift,omitempty" doc:"The hosts whose edited files are given up. Names can hold * and ?."`

	AllowUnavailable bool `json:"allow_unavailable,omitempty" doc:"Restarts go ahead although some data, or a quorum, is unavailable for a while."`
	Check            bool `json:"check,omitempty" doc:"Ends the operation with the checks of the services that it touches."`

	Restart []string `json:"restart,omitempty" doc:"Instances that get a new process even if nothing about them changes, each as SERVICE, SERVICE/COMPONENT or SERVICE/COMPONENT@HOST. A stopped service that has one is started."`
}

// KindApply is the Kind of a plan that comes from a cluster file, and of its operation.
const KindApply = "apply"

// Plan says what a change to a cluster would do.
type Plan struct {
	ID            string           `json:"id"`
	Kind          string           `json:"kind" doc:"apply, restart, maintenance, repair, finalize or purge."`
	Title         string           `json:"title" doc:"That of the operation which carries it out."`
	Cluster       string           `json:"cluster"`
	ExpiresAt     time.Time        `json:"expires_at"`
	Snapshot      string           `json:"snapshot" doc:"The snapshot of the store that it was rendered from."`
	Empty         bool             `json:"empty" doc:"Applying it would do nothing."`
	Version       int64            `json:"version" doc:"The saved version that it rests on, or 0 for a new cluster."`
	Edits         []Setting        `json:"edits" doc:"What its file changes against that version."`
	Reversals     []Reversal       `json:"reversals" doc:"The edits that go against a change made elsewhere."`
	Drift         []DriftedFile    `json:"drift" doc:"The files that were edited on hosts. Even an empty plan can have some."`
	Claims        []ClaimChange    `json:"claims"`
	Moves         []DefinitionMove `json:"moves" doc:"The services that go from one definition to another."`
	RackMoves     []RackMove       `json:"rack_moves"`
	Effects       []Effect         `json:"effects" doc:"What moves between racks will cost, as the services tell it."`
	Changes       []Change         `json:"changes"`
	Turns         []Turn           `json:"turns" doc:"The order of its restarts. Those of one service follow each other."`
	Upgrades      []UpgradeChange  `json:"upgrades"`
	Checks        []string         `json:"checks" doc:"The services whose checks it ends with."`
	Confirmations []Confirmation   `json:"confirmations" doc:"Each must be named to apply the plan."`
	Problems      []Problem        `json:"problems" doc:"A plan with problems cannot be applied."`
	Warnings      []string         `json:"warnings"`
	Notices       []string         `json:"notices"`
}

// Reversal is a saved change that a file does not have, and would replace.
type Reversal struct {
	// Difference has what is saved as Before, and what the file says as After.
	Difference
	Version ConfigVersion `json:"version" doc:"The version that made the change."`
	Undoes  bool          `json:"undoes" doc:"The file has the value from before that version, and not a third one."`
}

// ClaimChange is a private part of a service, such as a znode, that a plan creates or deletes.
type ClaimChange struct {
	Action   string `json:"action" doc:"create or delete."`
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	Provider string `json:"provider" doc:"The record of the service that holds it."`
	Path     string `json:"path" doc:"Where it lies in that service."`
}

// DefinitionMove is a service that a plan takes from one definition to another.
type DefinitionMove struct {
	Service string            `json:"service"`
	From    ServiceDefinition `json:"from"`
	To      ServiceDefinition `json:"to"`
}

// ServiceDefinition identifies what a service is rendered from.
type ServiceDefinition struct {
	Pack        string `json:"pack"`
	PackVersion string `json:"pack_version"`
	Label       string `json:"label" doc:"The version that the service's description gives itself. It says nothing about installed software."`
	Digest      string `json:"digest" doc:"Covers the definition's files."`
}

// Change is one thing that a plan does, on every host where it is the same.
type Change struct {
	Action    string   `json:"action" doc:"add, update, reload, restart, start, await, stop, drain, remove or purge."`
	Service   string   `json:"service"`
	Component string   `json:"component"`
	Hosts     []string `json:"hosts"`
	Details   []string `json:"details,omitempty"`
	Diffs     []Diff   `json:"diffs,omitempty"`
}

// Diff is the change to one file, or to the process under the name "(process)".
type Diff struct {
	Name  string   `json:"name"`
	Lines []string `json:"lines" doc:"Each starts with - or +."`
}

// Confirmation is a step that could cost data.
type Confirmation struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Problem is something that someone must put right.
type Problem struct {
	Host    string   `json:"host" doc:"Empty if it is not about one host."`
	Message string   `json:"message"`
	Hint    string   `json:"hint,omitempty"`
	Output  []string `json:"output,omitempty" doc:"What the product's own checker said, or some of what is affected."`
}

// ApplyRequest accepts a plan.
type ApplyRequest struct {
	Confirm []string `json:"confirm,omitempty" doc:"The names of the plan's confirmations."`
}

// Plan says what a cluster file would change. Its mistakes come back in an *Error.
func (c *Client) Plan(ctx context.Context, clusterFile []byte) (Plan, error) {
	return call[Plan](ctx, c, request{method: http.MethodPost, path: "/plans", body: clusterFile})
}

// Apply starts to carry out a plan.
func (c *Client) Apply(ctx context.Context, planID string, accepted ApplyRequest) (Operation, error) {
	return c.submit(ctx, join("plans", planID, "apply"), accepted)
}

// PlanCluster is Plan with all the choices. The cluster may be empty if there is a file.
func (c *Client) PlanCluster(ctx context.Context, cluster string, wanted PlanRequest) (Plan, error) {
	return call[Plan](ctx, c, request{method: http.MethodPost, path: join("clusters", cmp.Or(cluster, AnyCluster), "plans"), body: wanted})
}

// SavedPlan returns a plan that was made earlier, until it expires.
func (c *Client) SavedPlan(ctx context.Context, planID string) (Plan, error) {
	return get[Plan](ctx, c, join("plans", planID))
}
