package pack

// The severities of an alert.
const (
	SeverityWarning  = "warning"
	SeverityCritical = "critical"
)

// The conditions that an alert can name instead of a probe.
const (
	WhenDown         = "down"           // an instance that should run is not healthy
	WhenQuorumAtRisk = "quorum_at_risk" // one more failure would lose the majority, or it is lost
	WhenNoLeader     = "no_leader"      // no instance has a leading role
	WhenDiskUsed     = "disk_used"      // a data directory's disk is fuller than Above percent
)

// The names of Howdah's own alerts.
const (
	AlertAgentLost       = "agent_lost"       // a host's agent is not connected
	AlertOperationPaused = "operation_paused" // an operation waits for an operator
)

// ValueMark stands, in an alert's summary and hint, for the number that was found.
const ValueMark = "{value}"

// Alert is a condition of a component that someone should hear of. It has one of When, TCP and HTTP.
type Alert struct {
	// Severity is warning or critical.
	Severity string `yaml:"severity"`
	// Summary says what is wrong. {value} stands for the number that was found.
	Summary string `yaml:"summary"`
	// Hint says what to do about it.
	Hint string `yaml:"hint,omitempty"`
	// When is down, quorum_at_risk, no_leader or disk_used.
	When string `yaml:"when,omitempty"`
	// TCP is a template for a host:port to connect to.
	TCP string `yaml:"tcp,omitempty"`
	// Send is written to the TCP connection.
	Send string `yaml:"send,omitempty"`
	// HTTP is a template for a URL to GET.
	HTTP string `yaml:"http,omitempty"`
	// Match is a regular expression. The alert fires if the answer matches it and its first group,
	// if it has one, is a number greater than Above.
	Match string `yaml:"match,omitempty"`
	// Above is a template for the limit: 0 unless given.
	Above string `yaml:"above,omitempty"`
	// LeaderOnly asks only an instance that leads.
	LeaderOnly bool `yaml:"leader_only,omitempty"`
	// Outage means that the service is not available while it fires.
	Outage bool `yaml:"outage,omitempty"`
}
