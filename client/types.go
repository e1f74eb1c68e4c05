package client

import "time"

// Credentials are a user's name and password.
type Credentials struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

// LinkLogin trades a link token for a login.
type LinkLogin struct {
	Secret string `json:"secret"`
}

// PasswordChange replaces the caller's password.
type PasswordChange struct {
	Current string `json:"current"`
	New     string `json:"new"`
}

// The kinds of token.
const (
	TokenLogin = "login"
	TokenAPI   = "api"
	TokenJoin  = "join"
	TokenLink  = "link"
)

// TokenRequest asks for a token.
type TokenRequest struct {
	Kind       string   `json:"kind" enum:"join,api,link" doc:"A join token admits agents; an API token acts as the caller; a link token logs the caller in, once."`
	TTLSeconds int64    `json:"ttl_seconds" minimum:"0" maximum:"3153600000" doc:"0 means for ever, which only an API token may last."`
	Host       string   `json:"host,omitempty" doc:"Limits a join token to this name, and lets it replace that host's identity."`
	Note       string   `json:"note,omitempty"`
	Roles      []string `json:"roles,omitempty" doc:"Narrows an API token to these of the caller's roles."`
}

// Token describes a token.
type Token struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"`
	User      string    `json:"user"`
	Roles     []string  `json:"roles,omitempty" doc:"For a login and the caller's own token, those in force. Otherwise those to which it is narrowed."`
	Host      string    `json:"host,omitempty"`
	Note      string    `json:"note,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Secret    string    `json:"secret,omitempty" doc:"Given only when the token is made."`
}

// Host is a machine whose agent has joined.
type Host struct {
	Name            string    `json:"name"`
	Online          bool      `json:"online"`
	LastSeen        time.Time `json:"last_seen,omitzero"`
	AgentVersion    string    `json:"agent_version"`
	Address         string    `json:"address"`
	ExternalAddress string    `json:"external_address,omitempty" doc:"For external listener classes."`
	OS              string    `json:"os"`
	CPUs            int       `json:"cpus"`
	MemoryMB        int       `json:"memory_mb"`
	DataDir         string    `json:"data_dir"`
	Java            []int     `json:"java" doc:"The major versions that are installed."`
	Clusters        []string  `json:"clusters"`
}

// The states of clusters and services. Instances are healthy, starting, unhealthy,
// crashed, stopped, missing or unknown.
const (
	StateHealthy  = "healthy"
	StateStopped  = "stopped"
	StateDegraded = "degraded"
)

// Cluster is the condition of a cluster.
type Cluster struct {
	ID             int64      `json:"id" doc:"What the store calls it."`
	Name           string     `json:"name"`
	Stack          Stack      `json:"stack" doc:"NAME/VERSION."`
	State          string     `json:"state" doc:"healthy, stopped or degraded."`
	Operation      string     `json:"operation,omitempty" doc:"The ID of the operation that is under way."`
	SavedVersion   int64      `json:"saved_version" doc:"The newest version of its file."`
	AppliedVersion int64      `json:"applied_version" doc:"The last version whose apply ran to its end."`
	Additions      []string   `json:"additions,omitempty" doc:"The instances that only the saved version has, as SERVICE/COMPONENT@HOST."`
	Notice         string     `json:"notice,omitempty"`
	Maintenance    []string   `json:"maintenance" doc:"The hosts that are in maintenance."`
	Leftovers      []Leftover `json:"leftovers"`
	Alerts         []Alert    `json:"alerts"`
	Services       []Service  `json:"services"`
}

// Service is the condition of a service.
type Service struct {
	Name              string            `json:"name"`
	State             string            `json:"state" doc:"healthy, stopped or degraded."`
	Definition        ServiceDefinition `json:"definition" doc:"What it was last applied from."`
	Snapshot          string            `json:"snapshot" doc:"The snapshot of the store that it was last applied from."`
	Software          string            `json:"software" doc:"The name and version that were asked for."`
	InstalledVersions []string          `json:"installed_versions" doc:"The versions of the software that were observed on its hosts."`
	Notice            string            `json:"notice,omitempty" doc:"Given when another definition is in effect, or none."`
	Upgrade           *Upgrade          `json:"upgrade,omitempty" doc:"Given until an upgrade is finalised or taken back."`
	Instances         []Instance        `json:"instances"`
}

// Instance is the condition of one component on one host.
type Instance struct {
	Component        string    `json:"component"`
	Host             string    `json:"host"`
	Rack             string    `json:"rack"`
	State            string    `json:"state" doc:"healthy, starting, unhealthy, crashed, stopped, missing or unknown."`
	Detail           string    `json:"detail,omitempty"`
	Role             string    `json:"role,omitempty" doc:"What it says that it is, such as active or follower."`
	Leader           bool      `json:"leader,omitempty" doc:"Its role leads."`
	Maintenance      bool      `json:"maintenance,omitempty" doc:"Its host is in maintenance."`
	Stale            bool      `json:"stale" doc:"It does not run as the newest version says."`
	Pending          string    `json:"pending,omitempty" doc:"What an apply would do to it: add, update, reload, restart or remove."`
	Drifted          []string  `json:"drifted,omitempty" doc:"Its files that were changed or deleted on the host."`
	PID              int       `json:"pid,omitempty"`
	StartedAt        time.Time `json:"started_at,omitzero"`
	Restarts         int       `json:"restarts" doc:"Automatic restarts since it was last started."`
	URL              string    `json:"url,omitempty" doc:"Its own web page."`
	InstalledVersion string    `json:"installed_version,omitempty" doc:"The version of the software that its process was started from. Absent unless observed on the host."`
}

// Log is a piece of an instance's output.
type Log struct {
	Text   string `json:"text"`
	Offset int64  `json:"offset" doc:"Where to go on reading."`
}
