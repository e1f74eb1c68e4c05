package render

import (
	"maps"
	"net"
	"strconv"

	"howdah.dev/howdah/internal/digest"
)

// Ref names one component of one service on one host.
type Ref struct {
	Cluster   string `json:"cluster"`
	Service   string `json:"service"`
	Component string `json:"component"`
	Host      string `json:"host"`
}

func (r Ref) String() string {
	return r.Cluster + "/" + r.Service + "/" + r.Component + "@" + r.Host
}

// Instance is everything a runtime needs to run one component on one host.
// It is stored and sent to agents, so its JSON form may only gain fields, and a
// new field must be omitted when empty or every instance would look changed.
type Instance struct {
	Ref
	// User is the unprivileged account to run as, where the runtime can switch users.
	User     string    `json:"user"`
	Software Software  `json:"software"`
	Dirs     Dirs      `json:"dirs"`
	Data     []DataDir `json:"data,omitempty"`
	Files    []File    `json:"files,omitempty"`
	Ports    []Port    `json:"ports,omitempty"`
	// RestartForPorts makes a change of Ports need a restart. It is set where users write
	// the files, which then need not show the change.
	RestartForPorts bool `json:"restart_for_ports,omitempty"`
	// LowPorts asks that the process and every Command may bind ports that are reserved for root.
	LowPorts bool `json:"low_ports,omitempty"`
	// Env is the environment of the process and of every Command of this instance.
	Env     map[string]string `json:"env,omitempty"`
	Init    *Init             `json:"init,omitempty"`
	Process Process           `json:"process"`
	// Reload activates the files whose activation is ActivateByReload.
	Reload *Command `json:"reload,omitempty"`
	// Validate judges a copy of new Files in Dirs.Staged, before they replace the old.
	Validate *Command `json:"validate,omitempty"`
	// Health must all pass for the instance to be healthy.
	Health []Probe `json:"health,omitempty"`
	// Setup runs once the instance is healthy. Each action can be repeated safely.
	Setup []Action `json:"setup,omitempty"`
	// Role, if set, tells whether it leads.
	Role *Role `json:"role,omitempty"`
	// Hooks holds those that run in it, by HookKey.
	Hooks map[string]Action `json:"hooks,omitempty"`
	// Maintenance means that nothing but a task starts its process.
	Maintenance bool `json:"maintenance,omitempty"`
	// Alerts are those that its agent looks for.
	Alerts []Alert `json:"alerts,omitempty"`
	// Observe finds out which version of the software a process was started from.
	Observe *Observation `json:"observe,omitempty"`
	// Script, if set, takes the place of Process.
	Script *Script `json:"script,omitempty"`
	// Secrets lists the IDs of the secret values whose tokens stand in it, in its files, or in
	// the checks and commands that run in it.
	Secrets []string `json:"secrets,omitempty"`
}

// Software says where an instance's program lies on its host and how it gets there.
type Software struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Home    string `json:"home"`
	// Key identifies an archive or Maven lock that the server caches and that is
	// unpacked at Home. Without Key, Packages and Find, Home must already exist.
	Key string `json:"key,omitempty"`
	// Packages lists OS packages by package manager: "apt" or "dnf".
	Packages map[string][]string `json:"packages,omitempty"`
	// Find lists absolute glob patterns for a directory that has all of Expect. Home then lies
	// in the runtime's own directory, and is made to lead to what was found or unpacked.
	Find []string `json:"find,omitempty"`
	// Suppress names programs that do nothing while Packages are installed.
	Suppress []string `json:"suppress,omitempty"`
	// Expect lists glob patterns below Home. Each must match once the software is there.
	Expect []string `json:"expect,omitempty"`
}

// Observation is a way to read the version of installed software. Exactly one of Files and Run is set.
type Observation struct {
	// Files lists glob patterns below the software's Home.
	Files []string `json:"files,omitempty"`
	Run   *Command `json:"run,omitempty"`
	// Pattern is a regular expression for a file's name or Run's output. Its first group is the version.
	Pattern string `json:"pattern"`
}

// Dirs are an instance's own directories. None of them holds users' data.
type Dirs struct {
	// Conf holds Files. The service can read it but not write it.
	Conf string `json:"conf"`
	// Work is the working directory, and scratch space.
	Work string `json:"work"`
	// Log receives the output of the process and its commands.
	Log string `json:"log"`
}

// Staged holds a copy of all the new files while Validate runs.
func (d Dirs) Staged() string { return d.Conf + ".staged" }

// DataDir is a directory whose content must outlive the instance.
type DataDir struct {
	Path string `json:"path"`
	// Disk is the parent that the operator provides. It is never created. When it
	// is empty, Path lies in the runtime's own directory.
	Disk string `json:"disk,omitempty"`
	// Mount demands that Disk is a mount point.
	Mount bool `json:"mount,omitempty"`
	// Scratch says that nothing of value is lost with it.
	Scratch bool `json:"scratch,omitempty"`
}

// Activation says what makes a running process notice a changed file.
type Activation string

// The ways a file takes effect.
const (
	ActivateByNothing Activation = "none"
	ActivateByReload  Activation = "reload"
	ActivateByRestart Activation = "restart"
)

// File is a rendered file. Its content travels separately, by digest.
type File struct {
	// Path is relative to Dirs.Conf and may name subdirectories.
	Path       string     `json:"path"`
	Digest     string     `json:"digest"`
	Executable bool       `json:"executable,omitempty"`
	Activation Activation `json:"activation"`
	// RestartPart is the digest of that part of a file with another activation which is read only at a start.
	RestartPart string `json:"restart_part,omitempty"`
}

// Port is a TCP port that the process listens on.
type Port struct {
	Name string `json:"name"`
	// IP is the address it binds. It is empty when the program binds all of them.
	IP     string `json:"ip,omitempty"`
	Number int    `json:"number"`
	// Setting is the config property that chooses Number, as "type/key".
	Setting string `json:"setting"`
	// URL is set for a page that people can open.
	URL string `json:"url,omitempty"`
	// Metrics is the URL at which it serves Prometheus's format, if it does.
	Metrics string `json:"metrics,omitempty"`
}

// Address returns the port in the form that net.Listen takes.
func (p Port) Address() string { return net.JoinHostPort(p.IP, strconv.Itoa(p.Number)) }

// Process is the long-running program of an instance. It stays in the foreground.
type Process struct {
	Command []string `json:"command"`
	// Extra follows Command at a start. A change to it makes no process stale.
	Extra []string `json:"extra,omitempty"`
	// StartSeconds is how long it may take to become healthy.
	StartSeconds int `json:"start_seconds"`
	// StopSignal asks it to end: TERM, INT or QUIT. It is TERM if empty.
	StopSignal string `json:"stop_signal,omitempty"`
	// StopSeconds is how long it has between that signal and SIGKILL.
	StopSeconds int `json:"stop_seconds"`
}

// Command is a program that runs to its end, in the instance's environment.
type Command struct {
	Command        []string `json:"command"`
	TimeoutSeconds int      `json:"timeout_seconds"`
	// Script takes the place of Command in an instance that has scripts.
	Script *ScriptCall `json:"script,omitempty"`
}

// Init prepares empty data directories before the first start.
type Init struct {
	// Verb is what the pack calls it, such as "format".
	Verb string  `json:"verb"`
	Run  Command `json:"run"`
	// Join takes the place of Run where peers already hold the data.
	Join *Command `json:"join,omitempty"`
	// Evidence lists glob patterns. A data directory in which each one matches is
	// initialised, and Run must never touch it.
	Evidence []string `json:"evidence"`
}

// Probe is one health check. Exactly one of TCP and HTTP is set.
type Probe struct {
	// Name completes "waiting until ...", as in "the NameNode answers".
	Name string `json:"name"`
	// TCP is a host:port to connect to. Send is then written to it.
	TCP  string `json:"tcp,omitempty"`
	Send string `json:"send,omitempty"`
	// HTTP is a URL that must answer GET with status 200.
	HTTP string `json:"http,omitempty"`
	// Expect is a regular expression that the answer must match, if it is set.
	Expect string `json:"expect,omitempty"`
}

// Action calls a capability, which is logic written in Go and named by a pack, or runs a command.
type Action struct {
	Capability string            `json:"capability"`
	With       map[string]string `json:"with,omitempty"`
	Run        *Command          `json:"run,omitempty"`
}

// Digest changes whenever anything about the instance does.
func (i *Instance) Digest() string { return digest.OfJSON(i) }

// RestartDigest covers all that a process reads only when it starts. A process
// that was started under another RestartDigest is stale.
func (i *Instance) RestartDigest() string {
	env := map[string]string{} // an empty Env comes back from JSON as nil
	maps.Copy(env, i.Env)
	parts := []any{i.User, i.Software.Home, i.Dirs, env, i.Process.Command, i.filesActivatedBy(ActivateByRestart)}
	if i.LowPorts {
		parts = append(parts, "low ports")
	}
	if i.Script != nil {
		parts = append(parts, i.Script.Hostname)
	}
	if i.RestartForPorts {
		for _, port := range i.Ports {
			parts = append(parts, port.Name, port.Address())
		}
	}
	return digest.OfJSON(parts)
}

// ReloadDigest covers the files that Reload activates.
func (i *Instance) ReloadDigest() string {
	return digest.OfJSON(i.filesActivatedBy(ActivateByReload))
}

func (i *Instance) filesActivatedBy(activation Activation) map[string]string {
	digests := map[string]string{}
	for _, file := range i.Files {
		if file.Activation == activation {
			digests[file.Path] = file.Digest
		} else if activation == ActivateByRestart && file.RestartPart != "" {
			digests[file.Path] = file.RestartPart
		}
	}
	return digests
}
