package client

import (
	"context"
	"net/http"
	"time"
)

// Blueprint describes one of Ambari's blueprints that has been registered.
type Blueprint struct {
	Name      string    `json:"name"`
	Stack     string    `json:"stack" doc:"NAME/VERSION, as the blueprint has it."`
	Author    string    `json:"author"`
	CreatedAt time.Time `json:"created_at"`
}

// BlueprintDocument is a blueprint's JSON.
type BlueprintDocument struct {
	Content []byte `json:"content" doc:"It holds no password."`
}

// BlueprintRequest registers a blueprint.
type BlueprintRequest struct {
	Name              string `json:"name"`
	Content           []byte `json:"content" doc:"The blueprint's JSON. It is stored encrypted."`
	SkipTopologyCheck bool   `json:"skip_topology_check,omitempty" doc:"Takes it although a component is missing, or in too many host groups."`
}

// TemplateRequest says which cluster to make from a blueprint.
type TemplateRequest struct {
	Cluster  string `json:"cluster,omitempty" doc:"Absent for the name in the template, or else the blueprint's."`
	Template []byte `json:"template" doc:"The JSON of a cluster creation template."`
}

// ConversionRequest has a blueprint that need not be registered.
type ConversionRequest struct {
	Blueprint []byte `json:"blueprint"`
	TemplateRequest
}

// Conversion is a blueprint and a template as a cluster file.
type Conversion struct {
	Cluster   string            `json:"cluster"`
	File      string            `json:"file" doc:"YAML, ready to plan."`
	Omissions []Omission        `json:"omissions"`
	Secrets   []ConvertedSecret `json:"secrets" doc:"The passwords, which the file only refers to."`
}

// Omission is some things that the cluster file lacks, or has in another way, all for one reason.
type Omission struct {
	What []string `json:"what"`
	Why  string   `json:"why"`
}

// ConvertedSecret is a password that was taken out.
type ConvertedSecret struct {
	Name string `json:"name"`
	Env  string `json:"env" doc:"The variable that the cluster file reads it from."`
	From string `json:"from" doc:"Where it stood."`
}

// BlueprintPlan is the plan that creates a cluster from a blueprint. It has the passwords as secrets.
type BlueprintPlan struct {
	Plan      Plan       `json:"plan"`
	Omissions []Omission `json:"omissions"`
}

// Blueprints lists those that are registered.
func (c *Client) Blueprints(ctx context.Context) ([]Blueprint, error) {
	return list[Blueprint](ctx, c, "/blueprints")
}

// Blueprint returns one that is registered, with its passwords hidden.
func (c *Client) Blueprint(ctx context.Context, name string) (BlueprintDocument, error) {
	return get[BlueprintDocument](ctx, c, join("blueprints", name))
}

// AddBlueprint registers a blueprint under a name that is free.
func (c *Client) AddBlueprint(ctx context.Context, wanted BlueprintRequest) error {
	return c.do(ctx, request{method: http.MethodPost, path: "/blueprints", body: wanted}, nil)
}

// DeleteBlueprint leaves the clusters that were made from it as they are.
func (c *Client) DeleteBlueprint(ctx context.Context, name string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: join("blueprints", name)}, nil)
}

// PlanBlueprint plans a new cluster from a registered blueprint.
func (c *Client) PlanBlueprint(ctx context.Context, name string, wanted TemplateRequest) (BlueprintPlan, error) {
	return call[BlueprintPlan](ctx, c, request{method: http.MethodPost, path: join("blueprints", name, "plans"), body: wanted})
}

// ConvertBlueprint writes a cluster file for the server's packs and hosts. It changes nothing.
func (c *Client) ConvertBlueprint(ctx context.Context, wanted ConversionRequest) (Conversion, error) {
	return call[Conversion](ctx, c, request{method: http.MethodPost, path: "/blueprint-conversions", body: wanted})
}

// ExportBlueprint describes a cluster as a blueprint.
func (c *Client) ExportBlueprint(ctx context.Context, cluster string) (BlueprintDocument, error) {
	return get[BlueprintDocument](ctx, c, join("clusters", cluster, "blueprint"))
}
