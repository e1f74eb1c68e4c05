package client

import (
	"context"
	"net/url"
	"time"
)

// The severities of an alert.
const (
	SeverityWarning  = "warning"
	SeverityCritical = "critical"
)

// Alert is one thing that is wrong. It lasts as long as its cause.
type Alert struct {
	Name      string    `json:"name" doc:"agent_lost, down, or what its pack calls it."`
	Severity  string    `json:"severity" doc:"warning or critical."`
	Cluster   string    `json:"cluster,omitempty" doc:"Absent for a host that is in none."`
	Service   string    `json:"service,omitempty"`
	Component string    `json:"component,omitempty"`
	Host      string    `json:"host,omitempty" doc:"Absent if it is about a component as a whole."`
	Rack      string    `json:"rack,omitempty"`
	Disk      string    `json:"disk,omitempty" doc:"The mount point of a disk that is filling."`
	AlsoIn    []string  `json:"also_in,omitempty" doc:"Further clusters that share the host or disk. Given only in the list of all alerts."`
	Summary   string    `json:"summary"`
	Detail    string    `json:"detail,omitempty" doc:"What was observed."`
	Hint      string    `json:"hint,omitempty" doc:"What to do about it."`
	Since     time.Time `json:"since,omitzero" doc:"Given for a lost agent, a disk and a probe."`
}

// Alerts returns those of one cluster or, for "", all of them. The gravest come first.
func (c *Client) Alerts(ctx context.Context, cluster string) ([]Alert, error) {
	if cluster == "" {
		return list[Alert](ctx, c, "/alerts")
	}
	return list[Alert](ctx, c, "/alerts?"+url.Values{"cluster": {cluster}}.Encode())
}

// TargetGroup is an entry of Prometheus's HTTP service discovery.
type TargetGroup struct {
	Targets []string          `json:"targets"`
	Labels  map[string]string `json:"labels"`
}

// ScrapeTargets lists the ports at which the managed services serve metrics.
func (c *Client) ScrapeTargets(ctx context.Context) ([]TargetGroup, error) {
	return get[[]TargetGroup](ctx, c, "/prometheus/targets")
}
