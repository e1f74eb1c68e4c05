// Package job runs commands at most once. A command is detached from the agent or
// server that starts it, and its outcome is kept on disk, so that a later one can wait
// for it or read how it ended.
package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/local/logfile"
	"howdah.dev/howdah/internal/local/process"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/local/statefile"
)

// ErrCancelled is the cause of a context that kills the command being waited for. When the
// context ends for any other reason, the command carries on.
var ErrCancelled = errors.New("the task was cancelled")

// A shell adds the number of the signal that ended a command to signalBase.
const signalBase, lastSignal = 128, 64

// Store is the private directory that holds the records of jobs.
type Store string

// Spec describes a job. The store sets the process's Output and Status.
type Spec struct {
	Process process.Spec
	// Timeout is zero for none.
	Timeout time.Duration
	// LogPath is where output is appended. With OwnLog, it is deleted with the record.
	LogPath string
	OwnLog  bool
}

// Job is a command that was started.
type Job struct {
	Process    process.ID    `json:"process"`
	StartedAt  time.Time     `json:"started_at"`
	Timeout    time.Duration `json:"timeout,omitempty"`
	LogPath    string        `json:"log_path"`
	LogOffset  int64         `json:"log_offset,omitempty"`
	OwnLog     bool          `json:"own_log,omitempty"`
	Daemonises bool          `json:"daemonises,omitempty"`
	// Killed says why Wait ended it.
	Killed string `json:"killed,omitempty"`

	base  string
	child *process.Process
}

// Outcome is how a job ended.
type Outcome struct {
	// Problem completes "the command ...". It is empty on success.
	Problem string
	// Unknown is true when the command ended without leaving its status.
	Unknown bool
	// Killed is true when it ran out of time or was cancelled.
	Killed bool
	// Signalled is true when its status is one that a shell gives for a death by a signal.
	Signalled bool
	// NeverRan is true when it has certainly not run, so that it may be started again.
	NeverRan bool
}

// base returns the path of a job's files, less their extension.
func (s Store) base(id string) string { return filepath.Join(string(s), digest.Of([]byte(id))) }

func (j *Job) recordPath() string { return j.base + ".json" }
func (j *Job) statusPath() string { return j.base + ".status" }

// Find returns the job with this ID, or nil if its command has certainly never run.
func (s Store) Find(id string) (*Job, error) {
	j := &Job{base: s.base(id)}
	if err := statefile.Load(j.recordPath(), j); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if j.status() == process.NeverRan {
		return nil, nil
	}
	return j, nil
}

// Forget deletes the record of a job that has ended, if there is one, so that its ID can be used again.
func (s Store) Forget(id string) error { return (&Job{base: s.base(id)}).remove() }

// Start starts a job that Find did not find.
func (s Store) Start(id string, spec Spec) (*Job, error) {
	j := &Job{base: s.base(id), StartedAt: time.Now(), Timeout: spec.Timeout, LogPath: spec.LogPath, OwnLog: spec.OwnLog, Daemonises: spec.Process.Daemonises}
	// A gate left by an earlier attempt may still write to the old status file.
	_ = statefile.Remove(j.recordPath())
	_ = os.Remove(j.statusPath())
	status, err := os.OpenFile(j.statusPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot record the command: %w", err)
	}
	defer safedir.Close(status)
	// The status overwrites a blank, so that it needs no room of a disk that has filled meanwhile.
	if _, err := status.WriteAt([]byte("\n"), 0); err != nil {
		_ = j.remove()
		return nil, fmt.Errorf("cannot record the command: %w", err)
	}
	output, offset, err := logfile.Append(spec.LogPath)
	if err == nil {
		defer safedir.Close(output)
		spec.Process.Output, spec.Process.Status = output, status
		j.child, err = process.Start(spec.Process, func(started process.ID) error {
			j.Process, j.LogOffset = started, offset
			return statefile.Save(j.recordPath(), j)
		})
	}
	if err != nil {
		_ = j.remove()
		return nil, err
	}
	return j, nil
}

// Wait returns once the job has ended, killing it if it runs out of time.
func (j *Job) Wait(ctx context.Context) (Outcome, error) {
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	running := j.child
	if running == nil && j.Daemonises {
		running = process.AttachDaemoniser(watching, j.Process)
	} else if running == nil {
		running = process.Attach(watching, j.Process)
	}
	var overdue <-chan time.Time
	if j.Timeout > 0 {
		overdue = time.After(time.Until(j.StartedAt.Add(j.Timeout)))
	}
	var err error
	select {
	case <-running.Done():
	case <-overdue:
		err = j.kill(watching, running, fmt.Sprintf("did not finish within %s and was killed", j.Timeout))
	case <-ctx.Done():
		if err = context.Cause(ctx); errors.Is(err, ErrCancelled) {
			err = j.kill(watching, running, "was cancelled")
		}
	}
	return j.outcome(), err
}

// Cancel kills the job if it still runs.
func (j *Job) Cancel(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	cancel(ErrCancelled)
	_, err := j.Wait(ctx)
	return err
}

func (j *Job) kill(ctx context.Context, running *process.Process, reason string) error {
	if !running.Alive() {
		return nil
	}
	j.Killed = reason
	// Should this fail, a later reader finds the outcome unknown, which is as safe.
	_ = statefile.Save(j.recordPath(), j)
	return running.KillTree(ctx)
}

func (j *Job) outcome() Outcome {
	switch status := j.status(); {
	case status == "0":
		return Outcome{}
	case j.Killed != "":
		return Outcome{Problem: j.Killed, Killed: true}
	case status == process.NeverRan:
		return Outcome{Problem: "was not run, because Howdah ended just before", NeverRan: true}
	case status != "":
		code, _ := strconv.Atoi(status)
		return Outcome{Problem: "exited with status " + status, Signalled: code > signalBase && code <= signalBase+lastSignal}
	case !j.Process.ThisBoot():
		return Outcome{Problem: "was cut short when the host went down, and its outcome is unknown", Unknown: true}
	default:
		return Outcome{Problem: "was killed, and its outcome is unknown", Unknown: true}
	}
}

func (j *Job) status() string {
	line, _ := os.ReadFile(j.statusPath())
	return strings.TrimSpace(string(line))
}
