package wire

import (
	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

// Task is one piece of work for an agent. Besides ID, Snapshot, Secrets, Files and Overwrite, one field is set.
//
// The server sends a task again after either side restarts or the stream breaks.
// An agent that is still working on that ID carries on; otherwise the task finds
// what is already done and does the rest.
type Task struct {
	ID string `json:"id"`
	// Snapshot is that of the store from which the task's operation was made. It is the same
	// each time that the task is sent, whatever has been published since.
	Snapshot string `json:"snapshot,omitempty"`
	// Secrets holds the values that Inspect, Configure or Act needs. The server never stores them with a task.
	Secrets secret.Values `json:"secrets,omitempty"`
	// Files holds the content of some of Configure's files by digest, which spares fetching them.
	Files map[string][]byte `json:"files,omitempty"`
	// Overwrite lets Configure or Remove give up edited files, if each still is as the operator saw it.
	// It holds DriftedFile.Digest by path.
	Overwrite map[string]string `json:"overwrite,omitempty"`
	// Facts asks for freshly gathered facts, in Result.Facts.
	Facts *struct{} `json:"facts,omitempty"`
	// Inspect changes nothing, and answers in Result.Findings.
	Inspect *Inspect `json:"inspect,omitempty"`
	// Drift looks at the files of a cluster's instances now, and answers in Result.Drift.
	Drift   *Drift   `json:"drift,omitempty"`
	Install *Install `json:"install,omitempty"`
	// Configure creates the user, directories and files. It starts and stops nothing.
	Configure *render.Instance `json:"configure,omitempty"`
	// RunInstall has a configured instance's script install it, unless that has once succeeded.
	RunInstall *render.Ref `json:"run_install,omitempty"`
	// Initialise runs a configured instance's Init, unless its data shows it is done.
	Initialise *Initialise `json:"initialise,omitempty"`
	// Start leaves a configured instance running with its current files, and healthy.
	// It starts, restarts, reloads or only waits, as needed, and then runs Setup. If that
	// fails for an instance that ran well on its previous files, those are restored, and the task fails.
	Start *render.Ref `json:"start,omitempty"`
	// Restart, Hook and Purge are described with their types.
	Restart *Restart `json:"restart,omitempty"`
	Hook    *Hook    `json:"hook,omitempty"`
	Purge   *Purge   `json:"purge,omitempty"`
	// Stop ends the process and keeps it down, across reboots too.
	Stop *render.Ref `json:"stop,omitempty"`
	// Remove stops an instance and forgets it. Its data and logs stay.
	Remove *render.Ref `json:"remove,omitempty"`
	// Run runs a command at most once for this ID, and answers in Result.Output.
	Run *Run `json:"run,omitempty"`
	// Act calls a capability, for no instance in particular.
	Act *render.Action `json:"act,omitempty"`
	// Logs answers in Result.Output.
	Logs *Logs `json:"logs,omitempty"`
}

// Inspect asks what would stop these instances from running on the host.
type Inspect struct {
	Instances []Candidate `json:"instances"`
}

// Candidate is an instance that a plan wants to run.
type Candidate struct {
	Instance render.Instance `json:"instance"`
	// WasInitialised is the server's memory that this instance once had data.
	WasInitialised bool `json:"was_initialised,omitempty"`
}

// Finding is what Inspect learned about one candidate. There is one for each, in order.
type Finding struct {
	render.Ref
	// Problems are busy ports, missing mounts, full disks, absent software and the like.
	Problems []Failure `json:"problems,omitempty"`
	// NeedsInstall is true when an Install task has work to do.
	NeedsInstall bool `json:"needs_install,omitempty"`
	// Data is empty for an instance without Init.
	Data DataState `json:"data,omitempty"`
	// DataDetail names the directory and what was found, for DataLost and DataUnusable.
	DataDetail string `json:"data_detail,omitempty"`
	// Drift lists the foreign files that lie where the candidate wants new ones.
	Drift []DriftedFile `json:"drift,omitempty"`
}

// DataState is what an instance's data directories hold.
type DataState string

// The states of data. Initialising over the last two needs Initialise.Confirmed.
const (
	DataReady    DataState = "ready"    // a directory has all the evidence
	DataEmpty    DataState = "empty"    // all are empty, as expected of a new instance
	DataLost     DataState = "lost"     // all are empty, but the instance once had data
	DataUnusable DataState = "unusable" // there are files, but not the evidence
)

// Drift asks which files are no longer as the agent wrote them.
type Drift struct {
	Cluster string `json:"cluster"`
}

// DriftedFile is a file that was changed or deleted on its host.
type DriftedFile struct {
	render.Ref
	// Path is relative to the instance's Dirs.Conf.
	Path string `json:"path"`
	// Written is the render.File.Digest of what the agent put there. It is empty for a
	// foreign file that lies where a new one is wanted.
	Written string `json:"written"`
	// Missing means that it was deleted. Writing it again loses nothing, and needs no consent.
	Missing bool `json:"missing,omitempty"`
	// Digest identifies what is there now. It gives nothing away about a secret in the file.
	Digest string `json:"digest,omitempty"`
	// Content is what is there now, with tokens in the place of secret values.
	Content []byte `json:"content,omitempty"`
	// Unreadable says why there is no Content, as in "it is a symbolic link".
	Unreadable string `json:"unreadable,omitempty"`
}

// Install puts software on the host.
type Install struct {
	Software render.Software `json:"software"`
	// Archive is set when Software.Key is.
	Archive *Archive `json:"archive,omitempty"`
}

// Archive is a file that the server offers under PathSoftware.
type Archive struct {
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
}

// Initialise is the one task that may create a service's data from nothing.
type Initialise struct {
	render.Ref
	WasInitialised bool `json:"was_initialised,omitempty"`
	// Join runs Init.Join, and not Init.Run.
	Join bool `json:"join,omitempty"`
	// Peers lists the IDs of the instances that hold the data. Join gets them as HOWDAH_PEERS.
	Peers []int `json:"peers,omitempty"`
	// Confirmed records the operator's named consent to start afresh. Whatever the
	// directories hold is then renamed aside, never deleted.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Run is a command in a configured instance's environment, as its user.
type Run struct {
	render.Ref
	Command render.Command `json:"command"`
	// Name is what messages call it, if not by its program.
	Name string `json:"name,omitempty"`
	// Env adds to the instance's environment. Its values are users' text, and hold no tokens.
	Env map[string]string `json:"env,omitempty"`
	// Parameters add to a script's commandParams.
	Parameters map[string]string `json:"parameters,omitempty"`
}

// Logs reads the output of an instance's process.
type Logs struct {
	render.Ref
	// Lines is how many last lines to return when From is nil.
	Lines int `json:"lines"`
	// From is an earlier Result.Offset to continue at.
	From *int64 `json:"from,omitempty"`
}

// Progress tells how a running task is doing.
type Progress struct {
	Task string `json:"task"`
	Text string `json:"text"`
	// Done and Total measure the work, when Total is not zero.
	Done  int64 `json:"done,omitempty"`
	Total int64 `json:"total,omitempty"`
}

// Result ends a task.
type Result struct {
	Task string `json:"task"`
	// Failure is nil on success.
	Failure *Failure `json:"failure,omitempty"`
	// Note says in a few words what was done, such as "restarted" or "already formatted".
	Note     string             `json:"note,omitempty"`
	Facts    *Facts             `json:"facts,omitempty"`
	Findings []Finding          `json:"findings,omitempty"`
	Drift    []DriftedFile      `json:"drift,omitempty"`
	Answer   *capability.Answer `json:"answer,omitempty"`
	Output   string             `json:"output,omitempty"`
	Offset   int64              `json:"offset,omitempty"`
}

// Values of Failure.Code.
const (
	CodeDigestMismatch    = "digest_mismatch"    // the server's copy of an archive is damaged
	CodeNeedsConfirmation = "needs_confirmation" // Initialise found DataLost or DataUnusable
	CodeDrift             = "drift"              // Configure or Remove found an edit that Task.Overwrite does not give up
)

// Failure is an error written for the operator.
type Failure struct {
	// Code is set on the few failures that the server acts on.
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
	// Hint says what to do about it.
	Hint string `json:"hint,omitempty"`
	// Log holds the last lines of the program's output, and LogPath says where the rest is.
	Log     []string `json:"log,omitempty"`
	LogPath string   `json:"log_path,omitempty"`
}

func (f *Failure) Error() string { return f.Message }
