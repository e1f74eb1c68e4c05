package client

import (
	"context"
	"net/http"
)

// RestartRequest asks for a plan that restarts processes with the files that they have.
type RestartRequest struct {
	Component        string   `json:"component,omitempty" doc:"Only this component of the service."`
	Hosts            []string `json:"hosts,omitempty" doc:"Only on these hosts, whose names can hold * and ?, or in these racks, which start with a slash."`
	Instances        []string `json:"instances,omitempty" doc:"Only these, each as SERVICE, SERVICE/COMPONENT or SERVICE/COMPONENT@HOST."`
	Rolling          bool     `json:"rolling,omitempty" doc:"Keeps services available. Without it everything stops, and then starts."`
	AllowUnavailable bool     `json:"allow_unavailable,omitempty" doc:"Goes ahead although some data, or a quorum, is unavailable for a while."`
}

// MaintenanceRequest asks for a plan that begins or ends the maintenance of hosts.
type MaintenanceRequest struct {
	Hosts            []string `json:"hosts" doc:"Names, which can hold * and ?, and racks, which start with a slash."`
	End              bool     `json:"end,omitempty"`
	Stop             bool     `json:"stop,omitempty" doc:"Also stops what runs there, once leaders have handed over."`
	AllowUnavailable bool     `json:"allow_unavailable,omitempty" doc:"Stops it although some data, or a quorum, becomes unavailable."`
}

// PurgeRequest asks for a plan that deletes data.
type PurgeRequest struct {
	Names []string `json:"names" doc:"The names of some of the cluster's leftovers."`
}

// Turn is some instances that a plan restarts together.
type Turn struct {
	Service    string   `json:"service"`
	Components []string `json:"components" doc:"More than one where some run beside the first."`
	Hosts      []string `json:"hosts"`
	Role       string   `json:"role,omitempty" doc:"What the instance was when the plan was made."`
	Rack       string   `json:"rack,omitempty" doc:"Given if the turn is a whole rack's."`
	Handover   bool     `json:"handover,omitempty" doc:"It leads, and first passes that on."`
}

// UpgradeChange is a plan's move between two versions of a service's software.
type UpgradeChange struct {
	Action  string `json:"action" doc:"upgrade, rollback or finalize."`
	Service string `json:"service"`
	From    string `json:"from"`
	To      string `json:"to"`
}

// Upgrade is one that has not been finalised.
type Upgrade struct {
	From        string `json:"from"`
	To          string `json:"to"`
	RollingBack bool   `json:"rolling_back,omitempty" doc:"The service is on its way back."`
}

// Leftover is data that a removed instance has left on its host.
type Leftover struct {
	Name  string   `json:"name" doc:"CLUSTER/SERVICE/COMPONENT@HOST."`
	Paths []string `json:"paths"`
}

// PlanRestart plans a restart, which Apply carries out.
func (c *Client) PlanRestart(ctx context.Context, target Target, wanted RestartRequest) (Plan, error) {
	return c.planUpkeep(ctx, target, "restart", wanted)
}

// PlanMaintenance plans to begin or end maintenance.
func (c *Client) PlanMaintenance(ctx context.Context, cluster string, wanted MaintenanceRequest) (Plan, error) {
	return c.planUpkeep(ctx, Target{Cluster: cluster}, "maintenance", wanted)
}

// PlanFinalize plans to give up the way back from open upgrades.
func (c *Client) PlanFinalize(ctx context.Context, target Target) (Plan, error) {
	return c.planUpkeep(ctx, target, "finalize", nil)
}

// PlanPurge plans to delete what removed instances have left on disk.
func (c *Client) PlanPurge(ctx context.Context, cluster string, wanted PurgeRequest) (Plan, error) {
	return c.planUpkeep(ctx, Target{Cluster: cluster}, "purge", wanted)
}

func (c *Client) planUpkeep(ctx context.Context, target Target, kind string, wanted any) (Plan, error) {
	return call[Plan](ctx, c, request{method: http.MethodPost, path: target.path("plans") + join(kind), body: wanted})
}

// ResumeOperation has a restart that is paused try its step again, and go on.
func (c *Client) ResumeOperation(ctx context.Context, id string) (Operation, error) {
	return call[Operation](ctx, c, request{method: http.MethodPost, path: join("operations", id, "resume")})
}
