package instance

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"howdah.dev/howdah/internal/agent/confdir"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/local/process"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

// These apply to an instance that names no time of its own.
const (
	defaultStartSeconds = 120
	defaultStopSeconds  = 30
)

// record is all that must survive the agent. Copies share slices and maps, which are
// therefore replaced and never edited.
type record struct {
	generation
	// Configured is Instance's digest, or empty while it is being removed.
	Configured string `json:"configured"`
	// Wanted is true from a start task to a stop task.
	Wanted bool `json:"wanted,omitempty"`
	// HadData backs up the server's memory that the instance was initialised.
	HadData bool `json:"had_data,omitempty"`
	// InitJob is the latest job to run Init.
	InitJob  string `json:"init_job,omitempty"`
	Restarts int    `json:"restarts,omitempty"`
	Running  launch `json:"running,omitzero"`

	// These are a scripted instance's. Installed is the inputs of the generation that was last installed, and
	// SeenUp means that STATUS has said that it runs since the last start task.
	Call      *scriptCall `json:"call,omitempty"`
	Installed string      `json:"installed,omitempty"`
	SeenUp    bool        `json:"seen_up,omitempty"`

	// Journal is set until the generation's files are known to be on the disk.
	Journal  *confdir.Journal `json:"journal,omitempty"`
	Fallback *fallback        `json:"fallback,omitempty"`
	// Retreat stays until the next Configure.
	Retreat *retreat      `json:"retreat,omitempty"`
	Secrets secret.Values `json:"secrets,omitempty"`
	// Contents holds the small files of the generation and its fallback, with tokens, by digest.
	Contents map[string][]byte `json:"contents,omitempty"`
}

// launch describes a process as it was started. A stale one is still probed at the
// addresses that it knows, whatever has been configured since.
type launch struct {
	process.ID
	// Scripted takes the place of the ID if scripts started it, and is what they were given.
	Scripted  *generation    `json:"scripted,omitempty"`
	At        time.Time      `json:"at"`
	User      string         `json:"user"`
	Started   string         `json:"started"`
	Reloaded  string         `json:"reloaded"`
	Health    []render.Probe `json:"health,omitempty"`
	Role      *render.Role   `json:"role,omitempty"`
	Ports     []render.Port  `json:"ports,omitempty"`
	LogPath   string         `json:"log_path"`
	LogOffset int64          `json:"log_offset,omitempty"`
	// Secrets lists the IDs of the values that it may have read.
	Secrets []string `json:"secrets,omitempty"`
	// Version is that of its software, if found. ObservedBy is the digest of the way that was tried.
	Version    string `json:"version,omitempty"`
	ObservedBy string `json:"observed_by,omitempty"`
}

func (r record) running() bool { return r.Running.PID != 0 || r.Running.Scripted != nil }

// stale reports whether only a restart can bring the process up to date.
func (r record) stale() bool {
	return r.Running.Started != r.Instance.RestartDigest() || r.Running.User != r.User ||
		(r.Instance.Reload == nil && r.needsReload())
}

func (r record) needsReload() bool { return r.Running.Reloaded != r.Instance.ReloadDigest() }

func (r record) upToDate() bool { return !r.stale() && !r.needsReload() }

func (r record) startTime() time.Duration {
	return time.Duration(cmp.Or(r.Instance.Process.StartSeconds, defaultStartSeconds)) * time.Second
}

func (r record) stopTime() time.Duration {
	return time.Duration(cmp.Or(r.Instance.Process.StopSeconds, defaultStopSeconds)) * time.Second
}

var stopSignals = map[string]syscall.Signal{"": syscall.SIGTERM, "TERM": syscall.SIGTERM, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT}

func (r record) stopSignal() syscall.Signal { return stopSignals[r.Instance.Process.StopSignal] }

// logPath returns the log of the process or, given a verb, of one of its commands.
func (r record) logPath(verb string) string {
	name := r.Instance.Component
	if verb != "" {
		name += "-" + verb
	}
	return filepath.Join(r.Instance.Dirs.Log, url.PathEscape(name)+".log")
}

func (r record) runLog(task string) string { return r.logPath(runVerb + digest.Of([]byte(task))[:16]) }

// processLog returns the log that the process writes, or will.
func (r record) processLog() string { return cmp.Or(r.Running.LogPath, r.logPath("")) }

// growingLogs lists the logs that grow without end, among them those that the service opens itself.
func (r record) growingLogs() []string {
	logs := []string{r.processLog()}
	for _, name := range fileNames(r.Instance.Dirs.Log, []string{"*.log"}) {
		if !strings.Contains(name, "-"+runVerb) {
			logs = append(logs, filepath.Join(r.Instance.Dirs.Log, name))
		}
	}
	return union(logs)
}
