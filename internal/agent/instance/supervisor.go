package instance

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"howdah.dev/howdah/internal/agent/confdir"
	"howdah.dev/howdah/internal/local/process"
	"howdah.dev/howdah/internal/local/statefile"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

const notChecked = "not checked yet"

// supervisor looks after one instance. The lock order is changing, then mu.
type supervisor struct {
	host *Host
	ref  render.Ref
	path string
	log  *slog.Logger

	// halt ends the keeper and waits for it. Only tasks use it.
	halt func()
	// process and lastCrash belong to the keeper, or to the task that has halted it.
	process   *process.Process
	lastCrash string

	// known is closed once the state rests on an observation.
	known     chan struct{}
	markKnown func()

	// changing is held to change the record or the files, and to launch from them.
	// It guards the three fields that follow it.
	changing  sync.Mutex
	syncTimer *time.Timer
	sums      confdir.Sums
	// contested lists the paths at which a refused Configure found something in its way.
	contested []string

	mu     sync.Mutex
	record record
	state  wire.State
	detail string
	role   string
	leads  bool
	// incomplete is set while the files are a mixture of two generations.
	incomplete bool
	drifted    []string
	alerts     []wire.Alert
}

func (h *Host) newSupervisor(ref render.Ref) *supervisor {
	s := &supervisor{
		host:   h,
		ref:    ref,
		path:   filepath.Join(h.recordDir(), Key(ref)+".json"),
		log:    h.config.Log.With("instance", ref.String()),
		halt:   func() {},
		known:  make(chan struct{}),
		sums:   confdir.Sums{},
		state:  wire.Starting,
		detail: notChecked,
	}
	s.markKnown = sync.OnceFunc(func() { close(s.known) })
	return s
}

func (s *supervisor) snapshot() record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record
}

func (s *supervisor) isIncomplete() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.incomplete
}

func (s *supervisor) status() wire.InstanceStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &s.record
	status := wire.InstanceStatus{
		Ref:        s.ref,
		State:      s.state,
		Detail:     s.detail,
		Role:       s.role,
		Leader:     s.leads,
		Configured: r.Configured,
		Started:    r.Running.Started,
		Reloaded:   r.Running.Reloaded,
		PID:        r.Running.PID,
		StartedAt:  r.Running.At,
		Restarts:   r.Restarts,
		Scripted:   r.Running.Scripted != nil,
		Client:     r.Instance.Script.IsClient(),

		InstalledVersion: r.Running.Version,
		Drifted:          s.drifted,
		Alerts:           s.alerts,
	}
	if s.incomplete {
		status.Configured = ""
	}
	switch {
	case !r.Wanted && r.Running.Scripted != nil && r.Call == nil:
		status.State, status.Detail = wire.Unhealthy, "it is meant to be stopped, but no STOP script has succeeded yet"
	case !r.Wanted && r.running():
		status.State, status.Detail = wire.Unhealthy, "stopping"
	case !r.Wanted:
		status.State, status.Detail = wire.Stopped, ""
	case !r.running() && r.Instance.Maintenance:
		status.State, status.Detail = wire.Stopped, "left down for maintenance"
	case !r.running():
		status.State = wire.Crashed
	}
	return status
}

// publish changes what status shows, in one step. edit runs with mu held.
func (s *supervisor) publish(edit func()) {
	s.mu.Lock()
	edit()
	s.mu.Unlock()
	s.host.notify()
}

// observe notes how the process is, and reports whether its state is a new one.
func (s *supervisor) observe(state wire.State, detail string) (changed bool) {
	defer s.markKnown()
	s.mu.Lock()
	defer s.mu.Unlock()
	changed = s.state != state
	if changed || s.detail != detail {
		s.state, s.detail = state, detail
		s.host.notify()
	}
	return changed
}

// update edits and saves the record. The edit holds for this agent even if saving
// fails, so that a full disk cannot keep a service from being stopped.
func (s *supervisor) update(edit func(*record)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	r := s.snapshot()
	edit(&r)
	err := s.save(&r)
	s.publish(func() { s.record = r })
	return err
}

// commitRecord publishes a record only if it can be saved. The caller holds changing.
func (s *supervisor) commitRecord(r record) error {
	err := s.save(&r)
	if err == nil {
		s.publish(func() { s.record = r })
	}
	return err
}

// save drops from a record what it no longer needs, and writes it. The caller holds changing.
func (s *supervisor) save(r *record) error {
	needed, retired := r.splitSecrets()
	if err := r.blotOut(retired); err != nil {
		s.log.Warn("cannot forget an old secret yet", "error", err)
	} else {
		r.Secrets = needed
	}
	files := r.neededFiles()
	r.Contents = maps.Clone(r.Contents)
	maps.DeleteFunc(r.Contents, func(sum string, _ []byte) bool { return !files[sum] })
	if err := s.write(*r); err != nil {
		return err
	}
	s.dropLargeFiles(*r)
	return nil
}

func (s *supervisor) write(r record) error {
	defer s.host.config.Milestone("saved")
	return statefile.Save(s.path, r)
}

// forget deletes all that is saved about the instance. The caller holds changing.
func (s *supervisor) forget() error {
	if err := errors.Join(os.RemoveAll(s.largeFileDir()), statefile.Remove(s.path)); err != nil {
		return fmt.Errorf("cannot forget the instance: %w", err)
	}
	s.syncTimer = nil
	return nil
}

// noteDown records that there is no process, and why. Nothing needs saving: a later
// agent finds the recorded process dead.
func (s *supervisor) noteDown(why string) {
	defer s.markKnown()
	s.changing.Lock()
	defer s.changing.Unlock()
	s.process = nil
	s.publish(func() { s.record.Running, s.state, s.detail, s.role, s.leads = launch{}, wire.Crashed, why, "", false })
}
