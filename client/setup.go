package client

import (
	"context"
	"net/http"
)

// SetupChoices are the answers that lead from a hand-off to a cluster file.
type SetupChoices struct {
	Name      string                       `json:"name,omitempty" doc:"A new cluster's."`
	Hosts     []SetupHosts                 `json:"hosts,omitempty" doc:"A new cluster's, or more for one that exists."`
	Placement map[string][]string          `json:"placement,omitempty" doc:"Hosts by SERVICE/COMPONENT. Howdah places the other components."`
	Config    map[string]map[string]string `json:"config,omitempty" doc:"Values by service, and then by TYPE/KEY."`
}

// SetupHosts is a host, or a range such as w[01-20].
type SetupHosts struct {
	Name string `json:"name"`
	Rack string `json:"rack,omitempty"`
}

// Setup is where the choices lead. With mistakes it has as much as could be worked out.
type Setup struct {
	Choices  SetupChoices   `json:"choices"`
	Cluster  string         `json:"cluster,omitempty" doc:"Absent for a new cluster."`
	Finished bool           `json:"finished" doc:"The cluster's file has the services by now. What is left is done on the cluster."`
	File     string         `json:"file" doc:"YAML, to plan."`
	Services []SetupService `json:"services" doc:"Those that it adds."`
	Mistakes []Mistake      `json:"mistakes" doc:"A plan finds the rest, such as a required value that is missing."`
}

// SetupService is a service with its proposed placement.
type SetupService struct {
	Name       string           `json:"name"`
	Components []SetupComponent `json:"components"`
	Values     []ConfigValue    `json:"values" doc:"The pack's properties, with their defaults."`
}

// SetupComponent is where a component would run.
type SetupComponent struct {
	Name   string   `json:"name"`
	Hosts  []string `json:"hosts" doc:"With ranges."`
	Count  int      `json:"count"`
	Min    int      `json:"min"`
	Max    int      `json:"max,omitempty"`
	Beside string   `json:"beside,omitempty" doc:"The component that it follows. It cannot be placed by itself."`
}

// Setup returns what has been chosen for the services that an operation enabled.
func (c *Client) Setup(ctx context.Context, operationID string) (Setup, error) {
	return get[Setup](ctx, c, join("operations", operationID, "setup"))
}

// SaveSetup replaces the choices, even by wrong ones. It changes no cluster.
func (c *Client) SaveSetup(ctx context.Context, operationID string, choices SetupChoices) (Setup, error) {
	return call[Setup](ctx, c, request{method: http.MethodPut, path: join("operations", operationID, "setup"), body: choices})
}
