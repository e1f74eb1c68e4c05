// Package instance configures, initialises and supervises the instances of one host.
//
// Each instance has a record on disk, which says what was asked for and which process
// serves it, and a keeper goroutine, which probes that process and replaces it when it
// ends. A task that starts or stops the process first halts the keeper and then stands
// in for it, so only one goroutine at a time ever decides about a process.
//
// The record also holds the content of the instance's files, and of those that last ran
// well. So the agent needs no server to complete a change, or to take one back.
//
// Calls of Host for the same instance must not overlap, except for Logs, Inspect, Drift and Hook.
package instance

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/local/logfile"
	"howdah.dev/howdah/internal/local/process"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

const (
	logLimit       = 64 << 20
	logCopies      = 4
	rotateInterval = 10 * time.Second
	// jobMemory is how long a task's ID is remembered, and so cannot run twice.
	jobMemory     = 30 * 24 * time.Hour
	sweepInterval = 10 * time.Minute
	// firstLookTimeout keeps a hung disk or service from holding up the agent's start.
	firstLookTimeout = 6 * time.Second
)

const recordDirName = "instances"

// Source supplies content by its digest.
type Source interface {
	// File returns verified content.
	File(ctx context.Context, digest string) ([]byte, error)
	Archive(ctx context.Context, digest string, offset int64) (io.ReadCloser, error)
}

// Progress is told what a task is doing. Done and total measure the work, or are zero.
type Progress func(text string, done, total int64)

func silence(string, int64, int64) {}

func (p Progress) say(text string) { p(text, 0, 0) }

// Config is what a Host needs.
type Config struct {
	// DataDir holds the instances' own directories, and StateDir their records.
	DataDir, StateDir string
	// ServiceUser, if set, replaces every instance's user.
	ServiceUser  string
	Source       Source
	Capabilities capability.Set
	Log          *slog.Logger
	// Milestone, if set, is called after each step that leaves a trace on the disk.
	Milestone func(step string)
}

// Host holds the instances of one host.
type Host struct {
	config Config
	jobs   job.Store
	// ctx ends with the agent. What must outlast a task runs under it.
	ctx          context.Context
	stop         context.CancelFunc
	background   sync.WaitGroup
	changed      chan struct{}
	filesChanged chan struct{}
	driftKey     []byte
	scriptTurn   chan struct{}
	// staging holds, by Key, the mutex of an instance's staged copy.
	staging sync.Map

	mu          sync.Mutex
	supervisors map[string]*supervisor
}

// Open takes up the recorded instances: it finds the processes that still run, and
// starts those that should. It returns when it knows how each one is.
func Open(ctx context.Context, config Config) (*Host, error) {
	h := newHost(config)
	if err := h.load(); err != nil {
		return nil, err
	}
	h.ctx, h.stop = context.WithCancel(ctx)
	h.unstageAll(ctx)
	for _, s := range h.all() {
		s.recoverFiles()
		s.rescan()
		if s.record.Running.PID != 0 {
			s.process = process.Attach(h.ctx, s.record.Running.ID)
		}
		s.resume(0)
	}
	h.background.Go(h.tidy)
	h.background.Go(h.watchFiles)
	h.background.Go(h.watchAlerts)

	patience, cancel := context.WithTimeout(ctx, firstLookTimeout)
	defer cancel()
	for _, s := range h.all() {
		select {
		case <-s.known:
		case <-patience.Done():
		}
	}
	return h, nil
}

func newHost(config Config) *Host {
	if config.Milestone == nil {
		config.Milestone = func(string) {}
	}
	return &Host{
		config:       config,
		jobs:         job.Store(filepath.Join(config.StateDir, "jobs")),
		changed:      make(chan struct{}, 1),
		filesChanged: make(chan struct{}, 1),
		scriptTurn:   make(chan struct{}, 1),
		supervisors:  map[string]*supervisor{},
	}
}

func (h *Host) load() error {
	for _, dir := range []string{h.recordDir(), h.checkDir(), string(h.jobs)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return fmt.Errorf("cannot create the agent's state: %w", err)
		}
	}
	// What a save that was cut short has left may hold secrets.
	leftovers, _ := fs.Glob(os.DirFS(h.recordDir()), ".*") // ReadSaved reports a directory that cannot be read
	for _, name := range leftovers {
		if filepath.Ext(name) != ".json" {
			_ = os.Remove(filepath.Join(h.recordDir(), name))
		}
	}
	// To skip a damaged record would be to lose track of its process.
	all, err := ReadSaved(h.config.StateDir)
	if err != nil {
		return err
	}
	for _, saved := range all {
		s := h.newSupervisor(saved.Ref())
		s.record = saved.record
		h.supervisors[Key(s.ref)] = s
	}
	return h.loadDriftKey()
}

// Close ends supervision, once every task has returned. The processes keep running.
func (h *Host) Close() {
	h.stop()
	h.background.Wait()
	for _, s := range h.all() {
		s.syncNow()
	}
}

// Key tells the instances of one host apart.
func Key(ref render.Ref) string {
	return strings.Join([]string{url.QueryEscape(ref.Cluster), url.QueryEscape(ref.Service), url.QueryEscape(ref.Component)}, "@")
}

// Changed receives a value after Report's answer may have changed.
func (h *Host) Changed() <-chan struct{} { return h.changed }

func (h *Host) notify() {
	select {
	case h.changed <- struct{}{}:
	default:
	}
}

// Report describes every instance. It never waits for a task or a disk.
func (h *Host) Report() wire.Report {
	report := wire.Report{Instances: []wire.InstanceStatus{}}
	for _, s := range h.all() {
		report.Instances = append(report.Instances, s.status())
	}
	return report
}

func (h *Host) recordDir() string { return filepath.Join(h.config.StateDir, recordDirName) }

func (h *Host) all() []*supervisor {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedFunc(maps.Values(h.supervisors), func(a, b *supervisor) int { return cmp.Compare(a.path, b.path) })
}

// find returns nil for an instance that is not configured.
func (h *Host) find(ref render.Ref) *supervisor {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.supervisors[Key(ref)]
}

// findOrMake returns, for an instance that is not configured, a supervisor that the host does not list.
func (h *Host) findOrMake(ref render.Ref) *supervisor {
	if s := h.find(ref); s != nil {
		return s
	}
	return h.newSupervisor(ref)
}

func notConfigured(ref render.Ref) error {
	return &wire.Failure{Message: fmt.Sprintf("%s is not configured on this host", ref), Hint: applyAgain}
}

// tidy rotates logs and forgets old commands.
func (h *Host) tidy() {
	rotate, sweep := time.NewTicker(rotateInterval), time.NewTicker(sweepInterval)
	defer rotate.Stop()
	defer sweep.Stop()
	failing := map[string]bool{}
	for {
		for _, s := range h.all() {
			for _, path := range s.snapshot().growingLogs() {
				err := logfile.Rotate(path, logLimit, logCopies)
				if err != nil && !failing[path] {
					s.log.Warn("the log keeps growing", "error", err)
				}
				failing[path] = err != nil
			}
		}
		select {
		case <-h.ctx.Done():
			return
		case <-rotate.C:
		case <-sweep.C:
			if err := h.jobs.Sweep(h.ctx, jobMemory); err != nil {
				h.config.Log.Warn("cannot clean up after old commands", "error", err)
			}
		}
	}
}
