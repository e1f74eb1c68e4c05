package client

import (
	"context"
	"net/url"
	"strconv"
)

// RackInventory is a cluster's racks, as they were last applied.
type RackInventory struct {
	Hosts []RackedHost      `json:"hosts"`
	Table map[string]string `json:"table" doc:"The rack of every name, IP and subnet that the daemons are told of. The key * stands for all others."`
}

// RackedHost is a host in its rack.
type RackedHost struct {
	Name    string   `json:"name"`
	Rack    string   `json:"rack"`
	Aliases []string `json:"aliases" doc:"Its IPs and its other names."`
}

// RackMoveRequest asks for a plan that puts hosts in a rack.
type RackMoveRequest struct {
	Hosts            []string `json:"hosts" doc:"Names, which can hold *, ? and ranges, and racks, which start with a slash."`
	Rack             string   `json:"rack"`
	Note             string   `json:"note,omitempty" doc:"For the version that applying the plan saves."`
	AllowUnavailable bool     `json:"allow_unavailable,omitempty" doc:"Restarts go ahead although some data is unavailable for a while."`
}

// RackImportRequest asks for a plan that takes racks into the cluster file.
type RackImportRequest struct {
	Table            map[string]string `json:"table" doc:"Racks by name, IP or subnet. The key * stands for all others."`
	Replace          bool              `json:"replace,omitempty" doc:"No rack stays that the table does not give."`
	Note             string            `json:"note,omitempty" doc:"For the version that applying the plan saves."`
	AllowUnavailable bool              `json:"allow_unavailable,omitempty" doc:"Restarts go ahead although some data is unavailable for a while."`
}

// RackRepairRequest asks for a plan that puts right what an audit finds.
type RackRepairRequest struct {
	AllowUnavailable bool `json:"allow_unavailable,omitempty" doc:"Restarts go ahead although some data is unavailable for a while."`
}

// RackMove is a host that a plan puts in another rack.
type RackMove struct {
	Host string `json:"host"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Effect is what a plan's moves between racks will cost one component.
type Effect struct {
	Service   string           `json:"service"`
	Component string           `json:"component"`
	Summary   string           `json:"summary"`
	Figures   map[string]int64 `json:"figures,omitempty" doc:"HDFS gives blocks, misplaced and bytes_to_copy, and YARN gives containers."`
}

// SeverityNote is that of a finding which raises no alert.
const SeverityNote = "note"

// RackAudit sets the declared racks beside those that masters have.
type RackAudit struct {
	Masters   []string        `json:"masters" doc:"Each is SERVICE/COMPONENT@HOST."`
	Hosts     []AuditedHost   `json:"hosts"`
	Placement *BlockPlacement `json:"placement,omitempty" doc:"Absent unless the blocks were read."`
	Findings  []RackFinding   `json:"findings" doc:"The gravest come first."`
}

// AuditedHost is a worker's host.
type AuditedHost struct {
	Host string            `json:"host"`
	Rack string            `json:"rack" doc:"The declared one. Empty for a host that is not the cluster's."`
	Seen map[string]string `json:"seen" doc:"The rack that it has, by each master that it is connected to."`
}

// BlockPlacement counts the blocks of closed files.
type BlockPlacement struct {
	Blocks        int64 `json:"blocks"`
	Misplaced     int64 `json:"misplaced" doc:"Those that have all their replicas, on too few of the declared racks."`
	SingleRack    int64 `json:"single_rack" doc:"Those of the misplaced that lie on one rack."`
	BytesToCopy   int64 `json:"bytes_to_copy"`
	MisReplicated int64 `json:"mis_replicated" doc:"The file system's own count, by the racks that it believes in."`
}

// RackFinding is something that is wrong with a cluster's racks.
type RackFinding struct {
	Name      string   `json:"name" doc:"rack_disagreement, fallback_rack, misplaced_blocks, uneven_racks, erasure_coding, shared_rack, names_differ or unanswered."`
	Severity  string   `json:"severity" doc:"note, warning or critical."`
	Service   string   `json:"service,omitempty"`
	Component string   `json:"component,omitempty"`
	Summary   string   `json:"summary"`
	Hint      string   `json:"hint,omitempty"`
	Items     []string `json:"items" doc:"Some of what is affected."`
}

// Loss is what it would cost to lose some hosts.
type Loss struct {
	Hosts      []string        `json:"hosts"`
	Components []ComponentLoss `json:"components" doc:"Those that have an instance there."`
	Files      *LostFiles      `json:"files,omitempty" doc:"Absent if no file system answered."`
	Capacity   []Capacity      `json:"capacity"`
	Gaps       []string        `json:"gaps" doc:"What could not be found out."`
}

// ComponentLoss counts a component's instances.
type ComponentLoss struct {
	Service   string `json:"service"`
	Component string `json:"component"`
	Quorum    bool   `json:"quorum" doc:"It needs a majority."`
	Members   int    `json:"members"`
	Up        int    `json:"up" doc:"Those that are healthy now."`
	Left      int    `json:"left" doc:"Those that would be."`
	Falls     bool   `json:"falls" doc:"Too few would be left for it to work."`
}

// LostFiles are those that can be read now, and then could not.
type LostFiles struct {
	Count      int      `json:"count"`
	Names      []string `json:"names" doc:"Fewer than count beyond the limit, or beyond 4 MiB of names."`
	Unreadable int      `json:"unreadable" doc:"How many others cannot be read even now."`
}

// Capacity is how much a scheduler has of something.
type Capacity struct {
	Resource string `json:"resource" doc:"YARN gives memory_mb and vcores."`
	Total    int64  `json:"total"`
	Left     int64  `json:"left"`
}

// Nodes is a cluster's workers, by rack.
type Nodes struct {
	Items []Node   `json:"items"`
	Gaps  []string `json:"gaps" doc:"The masters that did not answer."`
}

// Node is a host that runs a worker.
type Node struct {
	Host    string       `json:"host"`
	Rack    string       `json:"rack"`
	Workers []NodeWorker `json:"workers"`
}

// NodeWorker is what a service's active master says of a host.
type NodeWorker struct {
	Service string  `json:"service"`
	State   string  `json:"state" doc:"The master's own word, or UNREGISTERED, or UNKNOWN if no master answered."`
	Rack    string  `json:"rack,omitempty" doc:"The one that the master has it in, while it is connected."`
	Health  string  `json:"health,omitempty"`
	Usage   []Usage `json:"usage,omitempty"`
}

// Locality counts a queue's containers by how near they were to what they asked for.
type Locality struct {
	Queue     string `json:"queue"`
	NodeLocal int64  `json:"node_local"`
	RackLocal int64  `json:"rack_local"`
	OffSwitch int64  `json:"off_switch" doc:"These include all that asked for no place."`
}

// FilePlacement is where a file's blocks lie.
type FilePlacement struct {
	Path       string        `json:"path"`
	Coding     string        `json:"coding,omitempty" doc:"The policy of an erasure-coded file, whose replicas are then its parts."`
	Reader     string        `json:"reader,omitempty"`
	ReaderRack string        `json:"reader_rack,omitempty"`
	Blocks     []PlacedBlock `json:"blocks"`
	Omitted    int           `json:"omitted,omitempty" doc:"The blocks beyond the limit."`
}

// PlacedBlock is a piece of a file.
type PlacedBlock struct {
	Offset   int64     `json:"offset"`
	Length   int64     `json:"length"`
	Replicas []Replica `json:"replicas" doc:"In the reader's order, or else by rack."`
}

// Replica is a copy of a block.
type Replica struct {
	Host     string `json:"host"`
	Rack     string `json:"rack"`
	Shunned  string `json:"shunned,omitempty" doc:"The state for which readers try it last."`
	Choice   int    `json:"choice,omitempty" doc:"1 for those that the reader tries first. Among equals it picks at random."`
	Distance int    `json:"distance" doc:"Hops from the reader. It means nothing without a choice."`
}

// Racks returns a cluster's inventory.
func (c *Client) Racks(ctx context.Context, cluster string) (RackInventory, error) {
	return get[RackInventory](ctx, c, join("clusters", cluster, "racks"))
}

// PlanRackMove plans to put hosts in a rack.
func (c *Client) PlanRackMove(ctx context.Context, cluster string, wanted RackMoveRequest) (Plan, error) {
	return c.planUpkeep(ctx, Target{Cluster: cluster}, "rack-move", wanted)
}

// PlanRackImport plans to take a table of racks in.
func (c *Client) PlanRackImport(ctx context.Context, cluster string, wanted RackImportRequest) (Plan, error) {
	return c.planUpkeep(ctx, Target{Cluster: cluster}, "rack-import", wanted)
}

// PlanRackRepair plans to put right the masters' racks, and where blocks lie.
func (c *Client) PlanRackRepair(ctx context.Context, cluster string, wanted RackRepairRequest) (Plan, error) {
	return c.planUpkeep(ctx, Target{Cluster: cluster}, "rack-repair", wanted)
}

// RackAuditRequest says how thorough to be.
type RackAuditRequest struct {
	// SkipBlocks spares the file system a reading of all its metadata.
	SkipBlocks bool
}

// AuditRacks asks a cluster's masters about their racks.
func (c *Client) AuditRacks(ctx context.Context, cluster string, wanted RackAuditRequest) (RackAudit, error) {
	return get[RackAudit](ctx, c, racksPath(cluster, "audit", url.Values{"skip_blocks": {strconv.FormatBool(wanted.SkipBlocks)}}, 0))
}

// WhatIfRequest names hosts and racks to imagine gone.
type WhatIfRequest struct {
	Lose []string
	// Limit is the most files to list: 1000 unless given.
	Limit int
}

// WhatIf says what a loss would cost.
func (c *Client) WhatIf(ctx context.Context, cluster string, wanted WhatIfRequest) (Loss, error) {
	return get[Loss](ctx, c, racksPath(cluster, "what-if", url.Values{"lose": wanted.Lose}, wanted.Limit))
}

// Nodes lists a cluster's workers.
func (c *Client) Nodes(ctx context.Context, cluster string) (Nodes, error) {
	return get[Nodes](ctx, c, join("clusters", cluster, "nodes"))
}

// Locality returns the counts of each of a cluster's queues.
func (c *Client) Locality(ctx context.Context, cluster string) ([]Locality, error) {
	return list[Locality](ctx, c, join("clusters", cluster, "racks", "locality"))
}

// ExplainRequest names a file, and perhaps a host that would read it.
type ExplainRequest struct {
	Path, From string
	// Limit is the most blocks to list: 1000 unless given.
	Limit int
}

// Explain tells where a file's replicas lie.
func (c *Client) Explain(ctx context.Context, cluster string, wanted ExplainRequest) (FilePlacement, error) {
	return get[FilePlacement](ctx, c, racksPath(cluster, "explain", url.Values{"path": {wanted.Path}, "from": {wanted.From}}, wanted.Limit))
}

func racksPath(cluster, verb string, query url.Values, limit int) string {
	if limit != 0 {
		query.Set("limit", strconv.Itoa(limit))
	}
	return join("clusters", cluster, "racks", verb) + "?" + query.Encode()
}
