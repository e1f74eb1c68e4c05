package client

import (
	"context"
	"time"
)

// ClusterSummary is the condition of a cluster, in a size that does not grow with it.
type ClusterSummary struct {
	Cluster     Cluster               `json:"cluster" doc:"Its services have no instances, and its lists hold only their first 20."`
	Provisional bool                  `json:"provisional,omitempty" doc:"It is not yet known which instances a recent change has made stale. Ask again."`
	Hosts       int                   `json:"hosts"`
	Alerts      int                   `json:"alerts"`
	Components  []ComponentSummary    `json:"components" doc:"Those with the fewest instances come first."`
	Usage       []Usage               `json:"usage" doc:"What the masters last said. Empty until they have been asked."`
	Instances   Page[ServiceInstance] `json:"instances" doc:"Empty unless a service or a host was named."`
}

// ComponentSummary counts a component's instances.
type ComponentSummary struct {
	Service   string `json:"service"`
	Name      string `json:"name"`
	Instances int    `json:"instances"`
	Healthy   int    `json:"healthy"`
	Stopped   int    `json:"stopped"`
	Stale     int    `json:"stale"`
	Drifted   int    `json:"drifted"`
	URL       string `json:"url,omitempty" doc:"The web page of a master, and of several the one that leads."`
}

// ServiceInstance is an instance of a service.
type ServiceInstance struct {
	Service string `json:"service"`
	Instance
}

// The resources of a Usage.
const (
	ResourceStorage = "storage_bytes"
	ResourceMemory  = "memory_mb"
	ResourceCores   = "vcores"
)

// Usage is how much of something a service's workers have, and use.
type Usage struct {
	Service  string `json:"service"`
	Resource string `json:"resource" doc:"HDFS gives storage_bytes, and YARN gives memory_mb and vcores."`
	Used     int64  `json:"used"`
	Total    int64  `json:"total"`
}

// InstanceQuery chooses the instances of a service or of a host. Its filter matches
// hosts, components and racks, and what is not healthy, is stale or has drifted needs attention.
type InstanceQuery struct {
	Service, Host string
	Filter
}

// Summaries sums up every cluster.
func (c *Client) Summaries(ctx context.Context) ([]ClusterSummary, error) {
	return list[ClusterSummary](ctx, c, "/summaries")
}

// Summary sums up a cluster, and lists some of its instances.
func (c *Client) Summary(ctx context.Context, cluster string, wanted InstanceQuery) (ClusterSummary, error) {
	query := wanted.query()
	query.Set("service", wanted.Service)
	query.Set("host", wanted.Host)
	return get[ClusterSummary](ctx, c, join("clusters", cluster, "summary")+"?"+query.Encode())
}

// RackOverview is a cluster's hosts in their racks, with what the masters last said of them.
type RackOverview struct {
	SurveyedAt time.Time              `json:"surveyed_at,omitzero" doc:"Absent until the masters have been asked."`
	Gaps       []string               `json:"gaps" doc:"The masters that did not answer."`
	Racks      []RackSummary          `json:"racks" doc:"All of them, whatever the filter."`
	Hosts      Page[RackOverviewHost] `json:"hosts" doc:"By rack."`
}

// RackSummary counts a rack's hosts.
type RackSummary struct {
	Name     string `json:"name"`
	Hosts    int    `json:"hosts"`
	Troubled int    `json:"troubled" doc:"Those that are not healthy."`
	Disputed int    `json:"disputed"`
}

// RackOverviewHost is a host in its declared rack.
type RackOverviewHost struct {
	Name       string       `json:"name"`
	Rack       string       `json:"rack"`
	Condition  string       `json:"condition" doc:"healthy, stopped, degraded, offline or maintenance."`
	Disputed   bool         `json:"disputed,omitempty" doc:"A master has it in another rack."`
	Components []string     `json:"components" doc:"Those of this cluster that its agent has, as SERVICE/COMPONENT."`
	Workers    []NodeWorker `json:"workers"`
}

// RackOverview waits for no master, unlike Nodes. Its filter matches hosts and racks, and a host needs attention if it is disputed or not healthy.
func (c *Client) RackOverview(ctx context.Context, cluster string, filter Filter) (RackOverview, error) {
	return get[RackOverview](ctx, c, join("clusters", cluster, "racks", "overview")+"?"+filter.query().Encode())
}
