package client

import (
	"context"
	"net/http"
	"net/url"
)

// The values of ConfigValue.Origin.
const (
	OriginDefault = "default" // the pack's
	OriginService = "service"
	OriginGroup   = "group"   // see ConfigValue.Group
	OriginManaged = "managed" // set by Howdah, and listed only for a host
)

// TypeContent is the ConfigValue.Type of a value that is a whole native file.
const TypeContent = "content"

// ServiceConfig is a service's config in the newest version.
type ServiceConfig struct {
	Version int64         `json:"version" doc:"The base for an edit."`
	Host    string        `json:"host,omitempty"`
	Values  []ConfigValue `json:"values"`
	Groups  []ConfigGroup `json:"groups" doc:"Later groups win."`
}

// ConfigValue is the value of one key, and where it comes from.
type ConfigValue struct {
	Name        string   `json:"name" doc:"TYPE/KEY."`
	Value       string   `json:"value" doc:"A secret stands as its reference."`
	Type        string   `json:"type,omitempty" doc:"Such as int or content. Absent for a key that the pack does not know."`
	Description string   `json:"description,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Choices     []string `json:"choices,omitempty" doc:"The only values that are allowed."`
	Min         int      `json:"min,omitempty" doc:"The least value of a number."`
	Origin      string   `json:"origin" doc:"default, service, group or managed."`
	Group       string   `json:"group,omitempty"`
	Default     *string  `json:"default,omitempty" doc:"The pack's, if it has one."`
	PerHost     bool     `json:"per_host,omitempty" doc:"The default differs between hosts, and the first one's is given."`
	Version     int64    `json:"version,omitempty" doc:"The version that last changed it."`
	Author      string   `json:"author,omitempty" doc:"Who saved that version."`
}

// ConfigGroup overrides a service's config on some hosts.
type ConfigGroup struct {
	Name    string            `json:"name"`
	Hosts   []string          `json:"hosts,omitempty" doc:"The names and patterns that it chooses."`
	On      map[string]string `json:"on,omitempty" doc:"The labels that a host must have."`
	Members []string          `json:"members" doc:"The hosts that this comes to."`
	Values  map[string]string `json:"values,omitempty" doc:"By TYPE/KEY."`
}

// ConfigQuery says whose config to return.
type ConfigQuery struct {
	// Host, unless empty, gives the values of that host, with its groups and what Howdah manages.
	Host string
}

// EditRequest changes one service's config. All of it is saved, or nothing.
type EditRequest struct {
	Base   int64       `json:"base" minimum:"1" doc:"The version that the author started from. The service's config must not have changed since."`
	Note   string      `json:"note,omitempty"`
	Groups []GroupEdit `json:"groups,omitempty" doc:"Carried out before the values."`
	Values []ValueEdit `json:"values,omitempty"`
}

// GroupEdit creates a group, gives it other hosts, or deletes it.
type GroupEdit struct {
	Name   string            `json:"name"`
	Hosts  []string          `json:"hosts,omitempty"`
	On     map[string]string `json:"on,omitempty"`
	Delete bool              `json:"delete,omitempty"`
}

// ValueEdit sets or unsets one key.
type ValueEdit struct {
	Group string  `json:"group,omitempty" doc:"Absent for the whole service."`
	Name  string  `json:"name" doc:"TYPE/KEY."`
	Value *string `json:"value" doc:"Null unsets the key."`
}

// DriftedFile is a file that was changed or deleted on its host.
type DriftedFile struct {
	Service     string   `json:"service"`
	Component   string   `json:"component"`
	Host        string   `json:"host"`
	Path        string   `json:"path" doc:"Within the instance's config directory."`
	Missing     bool     `json:"missing,omitempty"`
	Unreadable  string   `json:"unreadable,omitempty" doc:"Why there is no diff."`
	Diff        []string `json:"diff,omitempty" doc:"Unified, from what Howdah wrote to what is there."`
	Overwritten bool     `json:"overwritten,omitempty" doc:"The plan that lists it gives the edit up."`
}

// DriftReport is what the hosts said about their files.
type DriftReport struct {
	Files   []DriftedFile `json:"files"`
	Offline []string      `json:"offline" doc:"The hosts that could not be asked."`
}

// AdoptRequest chooses edited files on one host.
type AdoptRequest struct {
	Note      string `json:"note,omitempty"`
	Host      string `json:"host"`
	Component string `json:"component,omitempty" doc:"Absent for all."`
	Path      string `json:"path,omitempty" doc:"Absent for all."`
	OnlyHost  bool   `json:"only_host,omitempty" doc:"Saves into a group for this host, instead of where each value came from."`
}

// ServiceConfig returns the config of the target, which must be a service.
func (c *Client) ServiceConfig(ctx context.Context, service Target, query ConfigQuery) (ServiceConfig, error) {
	return get[ServiceConfig](ctx, c, service.path("config")+"?"+url.Values{"host": {query.Host}}.Encode())
}

// EditConfig saves changes to a service's config as the next version. See IsEditConflict and ErrNotText.
func (c *Client) EditConfig(ctx context.Context, service Target, wanted EditRequest) (SaveResult, error) {
	return call[SaveResult](ctx, c, request{method: http.MethodPatch, path: service.path("config"), body: wanted})
}

// PlanEdit plans the newest version with these changes, which applying the plan saves. The product's checker has its say in the plan's problems.
func (c *Client) PlanEdit(ctx context.Context, service Target, wanted EditRequest) (Plan, error) {
	return c.planUpkeep(ctx, service, "config", wanted)
}

// Drift asks the hosts which files are no longer as Howdah wrote them.
func (c *Client) Drift(ctx context.Context, target Target) (DriftReport, error) {
	return get[DriftReport](ctx, c, target.path("drift"))
}

// AdoptDrift saves what was edited in a service's files on a host as the next version.
func (c *Client) AdoptDrift(ctx context.Context, service Target, wanted AdoptRequest) (SaveResult, error) {
	return call[SaveResult](ctx, c, request{method: http.MethodPost, path: service.path("adopt"), body: wanted})
}
