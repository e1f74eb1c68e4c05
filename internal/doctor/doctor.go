// Package doctor checks that a host is fit for Howdah, and collects a support bundle. It
// needs no server and no agent, and changes nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/agent"
	"howdah.dev/howdah/internal/wire"
)

// Where the packages keep things.
const (
	DefaultConfigDir     = "/etc/howdah"
	DefaultDataDir       = "/var/lib/howdah"
	DefaultServerDataDir = "/var/lib/howdah-server"
)

// Severity says how bad a finding is.
type Severity string

// A warning may do harm some day, and a problem does now.
const (
	OK      Severity = "ok"
	Warning Severity = "warning"
	Problem Severity = "problem"
)

// Finding is one result of a check.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Hint says what to do.
	Hint string `json:"hint,omitempty"`
}

// Report is all findings.
type Report struct {
	Problems int       `json:"problems"`
	Warnings int       `json:"warnings"`
	Findings []Finding `json:"findings"`
}

// Options say what to look at.
type Options struct {
	// ConfigDir holds agent.env and server.env.
	ConfigDir string
	// DataDir is the agent's, and defaults to the one in agent.env.
	DataDir, ServerDataDir string
	// Address and JavaHome default to the agent's flags.
	Address, JavaHome string
	// Disks and Ports are checked besides those of the host's instances.
	Disks []string
	Ports []int
	// Packs is the source tree of the packs whose ports a host without instances should have free.
	Packs fs.FS
	// API is nil if no server was named. Token is the one that it sends.
	API   *client.Client
	Token string
}

// Host is a machine under examination.
type Host struct {
	options       Options
	agent, server daemon
	state         agent.State
	// unread is why some of the agent's state is missing from state.
	unread error
	// localIP is this end of a connection to the server, once there has been one.
	localIP string
}

// Open looks for an agent and a server on this machine.
func Open(o Options) *Host {
	h := &Host{agent: readSettings(filepath.Join(o.ConfigDir, "agent.env")), server: readSettings(filepath.Join(o.ConfigDir, "server.env"))}
	o.DataDir = absolute(cmp.Or(o.DataDir, h.agent.flag("data-dir"), h.agent.env["HOWDAH_DATA_DIR"], DefaultDataDir))
	o.ServerDataDir = absolute(cmp.Or(o.ServerDataDir, h.server.flag("data-dir"), DefaultServerDataDir))
	h.agent.find("agent", agent.LockFile(o.DataDir))
	h.server.find("server", filepath.Join(o.ServerDataDir, "server.lock"))
	o.Address = cmp.Or(o.Address, h.agent.flag("address"))
	o.JavaHome = cmp.Or(o.JavaHome, h.agent.flag("java-home"), h.agent.env["JAVA_HOME"])
	h.options = o
	h.state, h.unread = agent.ReadState(o.DataDir)
	return h
}

// Examine runs every check.
func (h *Host) Examine(ctx context.Context) Report {
	var report Report
	add := func(check string, findings []Finding) {
		for _, finding := range findings {
			finding.Check = check
			report.Findings = append(report.Findings, finding)
			switch finding.Severity {
			case Problem:
				report.Problems++
			case Warning:
				report.Warnings++
			}
		}
	}
	// The servers come first: the clock is set against theirs, and the way to them tells this host's IP.
	reached, clocks := h.checkServers(ctx)
	add("server", reached)
	add("agent", h.checkAgent())
	add("config", slices.Concat(h.agent.checkFile(), h.server.checkFile()))
	add("java", h.checkJava())
	add("clock", append(clocks, checkSynchronised()...))
	add("names", h.checkNames(ctx))
	add("limits", h.checkLimits())
	add("ports", h.checkPorts(ctx))
	add("disk", h.checkDisks())
	return report
}

func (h *Host) checkAgent() (findings []Finding) {
	switch {
	case errors.Is(h.unread, fs.ErrPermission):
		return []Finding{warning("Run this as root, or as the agent's user.", "the agent's state in %s is closed to you, so its instances are not checked", h.options.DataDir)}
	case h.unread != nil:
		findings = append(findings, problem("Restore the file. The agent does not start without it, since it would lose track of a process.", "%v", h.unread))
	}
	switch {
	case h.agent.pid != 0:
		findings = append(findings, ok("it runs in %s as process %d", h.options.DataDir, h.agent.pid))
	case h.state.Facts.IP != "" || len(h.state.Instances) > 0 || len(h.agent.flags("server")) > 0:
		findings = append(findings, problem("Start it with `systemctl enable --now howdah-agent`. If it ends again, `journalctl -u howdah-agent` says why.",
			"no agent runs in %s, so nothing watches this host's services", h.options.DataDir))
	}
	for _, saved := range h.state.Instances {
		if s := saved.Summary(); s.Wanted && !s.Running && !s.Maintenance {
			findings = append(findings, problem(fmt.Sprintf("`howdah status %s` gives the cause.", s.Cluster), "%s should run, and does not", s.Ref))
		}
	}
	return findings
}

func ok(format string, args ...any) Finding {
	return Finding{Severity: OK, Message: fmt.Sprintf(format, args...)}
}

func warning(hint, format string, args ...any) Finding {
	return Finding{Severity: Warning, Message: fmt.Sprintf(format, args...), Hint: hint}
}

func problem(hint, format string, args ...any) Finding {
	return Finding{Severity: Problem, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// asFinding words the result of one of the agent's own checks. It is zero if that passed.
func asFinding(failure *wire.Failure) Finding {
	if failure == nil {
		return Finding{}
	}
	return Finding{Severity: Problem, Message: failure.Message, Hint: cmp.Or(failure.Hint, "Put that right, and check again.")}
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

func list[T any](items []T) string {
	texts := make([]string, len(items))
	for n, item := range items {
		texts[n] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}
