// Package wire is the protocol between the server and its agents.
//
// An agent dials the server's agent address. It joins once, over TLS that the join
// token's CA fingerprint authenticates, and uses mutual TLS from then on. One
// WebSocket carries JSON messages both ways; files and software are plain GETs.
// Both sides ignore fields they do not know.
package wire

import (
	"time"

	"howdah.dev/howdah/internal/render"
)

// Protocol rises when one side must know about a change in the other.
const Protocol = 4

// ProtocolOfScripts is the first in which agents run the scripts of services from metainfo.xml.
const ProtocolOfScripts = 4

// ProtocolOfHooks is the first in which agents run hooks, join peers and respect maintenance.
const ProtocolOfHooks = 3

// ProtocolOfSafeFiles is the first in which agents fill in secrets, run checkers and respect edits.
const ProtocolOfSafeFiles = 2

// ServerName is the name in the server's certificate. Agents trust only the pinned
// CA and check this name, so the server can be reached at any address.
const ServerName = "howdah-server"

// Routes of the agent listener. Only PathJoin works without a client certificate.
const (
	PathJoin        = "/agent/v1/join"
	PathCertificate = "/agent/v1/certificate" // POST renews it, and GET only shows it
	PathStream      = "/agent/v1/stream"
	PathFiles       = "/agent/v1/files/"    // followed by a digest
	PathSoftware    = "/agent/v1/software/" // followed by a digest; honours Range
)

// HeaderShared is in the answer that opens a stream if the server may be one of several,
// so that another connection to the same address may lead to another server.
const HeaderShared = "Howdah-Shared"

// MaxMessageBytes bounds one message on the stream.
const MaxMessageBytes = 8 << 20

// JoinRequest asks for a client certificate. A refusal is a 4xx status with a
// plain-text reason, and is final unless it is 429.
type JoinRequest struct {
	// Secret is JoinToken.Secret.
	Secret string `json:"secret"`
	Name   string `json:"name"`
	// CSR is a PEM certificate request.
	CSR string `json:"csr"`
}

// RenewalRequest asks for a certificate for a new key, and is answered like a JoinRequest.
type RenewalRequest struct {
	CSR string `json:"csr"`
}

// JoinResponse carries PEM certificates.
type JoinResponse struct {
	Certificate string `json:"certificate"`
	CA          string `json:"ca"`
}

// FromAgent is one message from an agent. One field is set, and Hello comes first.
type FromAgent struct {
	Hello *Hello `json:"hello,omitempty"`
	// Facts is sent when they change.
	Facts *Facts `json:"facts,omitempty"`
	// Report is sent when an instance changes, and always before the Result of the
	// task that changed it, so that the server never acts on an older view.
	Report   *Report   `json:"report,omitempty"`
	Progress *Progress `json:"progress,omitempty"`
	Result   *Result   `json:"result,omitempty"`
}

// FromServer is one message from the server. One field is set.
type FromServer struct {
	Task *Task `json:"task,omitempty"`
	// Cancel is the ID of a task to abandon. The task still ends with a Result.
	Cancel string `json:"cancel,omitempty"`
}

// Hello opens a stream.
type Hello struct {
	Protocol int    `json:"protocol"`
	Version  string `json:"version"`
	Facts    Facts  `json:"facts"`
	Report   Report `json:"report"`
	// Recalls means that the agent keeps the members of a hook, as Recall describes.
	Recalls bool `json:"recalls,omitempty"`
}

// Facts describe a host. They hold nothing that drifts, such as free memory,
// because rendered files depend on them.
type Facts struct {
	// Address is the name or IP by which other hosts reach this one.
	Address string `json:"address"`
	// IP is the address that services bind.
	IP string `json:"ip"`
	// CanonicalName is what a JVM calls the host: IP's name if that resolves back to it, or else IP.
	CanonicalName string `json:"canonical_name"`
	// External is set if the host can also be reached from outside.
	External *External `json:"external,omitempty"`
	OS       string    `json:"os"`
	Arch     string    `json:"arch"`
	CPUs     int       `json:"cpus"`
	MemoryMB int       `json:"memory_mb"`
	// DataDir is the agent's directory, as an absolute path.
	DataDir string `json:"data_dir"`
	Root    bool   `json:"root"`
	// Java lists the installed runtimes, the preferred one first.
	Java []Java `json:"java,omitempty"`
}

// External is a host's address for clients outside the cluster's network.
type External struct {
	// Address is as the operator gave it, and IP is what it resolves to.
	Address string `json:"address"`
	IP      string `json:"ip"`
	// Hostname is Address if that is a name, or else IP's name if that resolves back to it.
	Hostname string `json:"hostname,omitempty"`
	// Bind is IP if the host has it. Behind NAT it is the internal IP.
	Bind string `json:"bind"`
}

// Java is one installed Java runtime.
type Java struct {
	Home  string `json:"home"`
	Major int    `json:"major"`
}

// Report lists every instance on a host.
type Report struct {
	Instances []InstanceStatus `json:"instances"`
}

// State is the condition of an instance's process.
type State string

// The states of an instance.
const (
	Stopped   State = "stopped"   // not running, and not meant to be
	Starting  State = "starting"  // running, not yet healthy, within its start time
	Healthy   State = "healthy"   // running, and every probe passes
	Unhealthy State = "unhealthy" // running, and a probe fails
	Crashed   State = "crashed"   // meant to run but not running; it will be tried again
)

// InstanceStatus is what an agent observes about one instance.
type InstanceStatus struct {
	render.Ref
	State State `json:"state"`
	// Detail explains any state but Healthy and Stopped.
	Detail string `json:"detail,omitempty"`
	// Role is what a running process last said that it is, and Leader whether that role leads.
	Role   string `json:"role,omitempty"`
	Leader bool   `json:"leader,omitempty"`
	// Configured is the Digest of the instance whose files are all in place.
	Configured string `json:"configured"`
	// Started is the RestartDigest under which the running process was started.
	Started string `json:"started,omitempty"`
	// Reloaded is the ReloadDigest that the running process has read.
	Reloaded  string    `json:"reloaded,omitempty"`
	PID       int       `json:"pid,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	// Scripted is set while its scripts have it running, which gives it no PID. Client means that it never has a process.
	Scripted bool `json:"scripted,omitempty"`
	Client   bool `json:"client,omitempty"`
	// Restarts counts the automatic restarts since the last start task.
	Restarts int `json:"restarts,omitempty"`
	// InstalledVersion is that of the software which the running process was started from,
	// as found on the host. It is empty if it has not been observed.
	InstalledVersion string `json:"installed_version,omitempty"`
	// Drifted lists, in order, the paths of the files that were changed or deleted on the host.
	Drifted []string `json:"drifted,omitempty"`
	// Alerts lists those that fire.
	Alerts []Alert `json:"alerts,omitempty"`
}

// Running reports whether the instance has a process.
func (s InstanceStatus) Running() bool { return s.PID != 0 || s.Scripted }
