package ambari

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/blueprint"
)

func (c *call) blueprints() collection {
	return collection{list: func() ([]*resource, error) {
		all, err := c.howdah.Blueprints(c.ctx)
		return resources(all, c.blueprintResource), err
	}}
}

func (c *call) blueprintResource(b client.Blueprint) *resource {
	document := sync.OnceValues(func() (any, error) {
		found, err := c.howdah.Blueprint(c.ctx, b.Name)
		if err != nil {
			return nil, err
		}
		return blueprint.DecodeJSON(found.Content)
	})
	part := func(pick func(document map[string]any) any) lazy {
		return func() (any, error) {
			whole, err := document()
			return pick(asObject(whole)), err
		}
	}
	list := func(name string) lazy {
		return part(func(document map[string]any) any { return orEmpty(asList(document[name])) })
	}
	stack, version, _ := strings.Cut(b.Stack, "/")
	return &resource{
		id: b.Name, href: c.href("blueprints", b.Name), keys: map[string]any{"Blueprints/blueprint_name": b.Name},
		properties: map[string]any{
			"Blueprints/stack_name": stack, "Blueprints/stack_version": version,
			"Blueprints/security": part(func(document map[string]any) any {
				if kind := text(asObject(asObject(document["Blueprints"])["security"])["type"]); kind != "" {
					return map[string]string{"type": kind}
				}
				return map[string]string{"type": "NONE"}
			}),
			"configurations": list("configurations"), "host_groups": list("host_groups"), "settings": list("settings"),
		},
	}
}

func (c *call) addBlueprint() (answer, error) {
	skip := strings.EqualFold(c.query.options["validate_topology"], "false")
	return answer{status: http.StatusCreated}, c.howdah.AddBlueprint(c.ctx, client.BlueprintRequest{Name: c.path[1], Content: c.body, SkipTopologyCheck: skip})
}

func (c *call) createCluster() (answer, error) {
	template, err := blueprint.DecodeJSON(c.body)
	if err != nil {
		return answer{}, invalid("Invalid Request: Malformed Request Body: %v", err)
	}
	name := text(asObject(template)["blueprint"])
	if name == "" {
		return answer{}, invalid("creating a cluster without a blueprint is not supported: %s", pointer)
	}
	planned, err := c.howdah.PlanBlueprint(c.ctx, name, client.TemplateRequest{Cluster: c.path[1], Template: c.body})
	if client.IsNotFound(err) {
		return answer{}, invalid("The specified blueprint doesn't exist: %s", name)
	} else if err != nil {
		return answer{}, err
	}
	started, err := c.apply(planned.Plan)
	if err != nil {
		return answer{}, err
	}
	body, err := c.accept(started, "Logical Request: Provision Cluster '"+started.Cluster+"'")
	if err == nil {
		body["omissions"], body["warnings"] = planned.Omissions, planned.Plan.Warnings
	}
	return answer{http.StatusAccepted, body}, err
}

func (cl *cluster) export() (answer, error) {
	if format := cl.query.options["format"]; format != "blueprint" {
		return answer{}, invalid("the format %q is not supported, only blueprint", format)
	}
	exported, err := cl.howdah.ExportBlueprint(cl.ctx, cl.Name)
	return answer{http.StatusOK, json.RawMessage(exported.Content)}, err
}
