// Package runner is the first process of a product's container. It does for one rendered instance
// what an agent does on a host: writes its files, runs it, probes it and runs its hooks.
// It never prepares empty data by itself, since only the controller can see the other pods.
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/render"
)

var stopSignals = map[string]os.Signal{"": syscall.SIGTERM, "TERM": syscall.SIGTERM, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT}

// Runner runs the instance of one container.
type Runner struct {
	Pod string
	// Sidecar is its component, unless that is the pod's role.
	Sidecar                      string
	PlansDir, SecretsDir, OwnDir string
	Capabilities                 capability.Set

	// plan is the one that the process starts with.
	plan atomic.Pointer[loaded]
	// live is the LiveDigest of the files that the process has.
	live atomic.Value
	// served is set once it has been healthy, and has had its setup.
	served atomic.Bool
	// preparing is held while data is prepared, which then closes prepared.
	preparing sync.RWMutex
	prepared  chan struct{}
	errands   errands
}

// Run answers the kubelet and the controller on a socket. It returns when the process has
// ended, which it asks it to when ctx does.
func (r *Runner) Run(ctx context.Context, listen func() (net.Listener, error)) error {
	// The kubelet's copy of the ConfigMap can be behind, or change as it is read.
	var plan *loaded
	every(ctx, "waiting for this pod's config", func() (done bool, err error) {
		plan, err = r.load()
		return err == nil, err
	})
	if plan == nil {
		return nil
	}
	r.plan.Store(plan)
	r.prepared = make(chan struct{})
	if plan.hasData() {
		close(r.prepared)
	} else {
		slog.Info("the data is not prepared; waiting for the controller to say how")
	}
	socket, err := listen()
	if err != nil {
		return err
	}
	server := &http.Server{Handler: r.handler(), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(socket) }() // without it, the pod is never ready
	defer func() { _ = server.Close() }()

	select {
	case <-ctx.Done():
		r.preparing.Lock() // never leave half of the data behind
		defer r.preparing.Unlock()
		return nil
	case <-r.prepared:
	}
	return r.runProcess(ctx, r.plan.Load())
}

func (r *Runner) runProcess(ctx context.Context, plan *loaded) error {
	if err := errors.Join(plan.writeFiles(false), plan.makeDataDirs()); err != nil {
		return err
	}
	process := plan.command(ctx, slices.Concat(plan.Instance.Process.Command, plan.Instance.Process.Extra))
	process.Cancel = func() error { return process.Process.Signal(stopSignals[plan.Instance.Process.StopSignal]) }
	beside, stop := context.WithCancel(ctx)
	defer stop()
	go r.setUp(beside, plan)
	go r.follow(beside, plan)
	err := process.Run()
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(fmt.Errorf("the %s has ended", plan.Instance.Component), err)
}

func (p *loaded) makeDataDirs() (err error) {
	for _, dir := range p.Instance.Data {
		err = errors.Join(err, os.MkdirAll(dir.Path, 0o700))
	}
	return err
}

// prepare runs the pack's init, unless the data is there.
func (r *Runner) prepare(order Preparation) error {
	r.preparing.Lock()
	defer r.preparing.Unlock()
	if r.isPrepared() {
		return nil
	}
	plan, err := r.load()
	switch {
	case err != nil:
		return err
	case plan.ID != order.ID:
		return fmt.Errorf("its config still has the ID %d, and not %d", plan.ID, order.ID)
	case plan.damage() != "":
		return errors.New("its data " + plan.damage())
	}
	if !plan.hasData() {
		command, env := &plan.Instance.Init.Run, []string{"HOWDAH_AFRESH=1"}
		if !order.First && plan.Instance.Init.Join != nil {
			command, env = plan.Instance.Init.Join, nil
		}
		slog.Info("preparing the data", "id", order.ID, "first", order.First)
		if err := errors.Join(plan.writeFiles(false), plan.makeDataDirs()); err != nil {
			return err
		}
		// It runs to its end, even if the controller stops waiting.
		if err := plan.run(context.Background(), command, env...); err != nil {
			return fmt.Errorf("cannot %s its data, as its log says: %w", plan.Instance.Init.Verb, err)
		}
	}
	r.plan.Store(plan)
	close(r.prepared)
	return nil
}

func (r *Runner) isPrepared() bool {
	select {
	case <-r.prepared:
		return true
	default:
		return false
	}
}

// Check runs the pack's test of the service, beside a runner in the same container.
func (r *Runner) Check(ctx context.Context) error {
	plan, err := r.load()
	switch {
	case err != nil:
		return err
	case plan.Check == nil:
		return errors.New("the service's check runs in the pods of another role")
	}
	return plan.run(ctx, plan.Check)
}

func (r *Runner) act(ctx context.Context, plan *loaded, action render.Action, scene capability.Scene, report func(string)) (capability.Answer, error) {
	switch {
	case action.Run != nil:
		return capability.Answer{}, plan.run(ctx, action.Run)
	case r.Capabilities[action.Capability] == nil:
		return capability.Answer{}, fmt.Errorf("this pod's image lacks the capability %q", action.Capability)
	}
	return r.Capabilities[action.Capability](ctx, capability.Call{With: action.With, Scene: scene, Report: func(text string, _, _ int64) {
		slog.Info(text, "capability", action.Capability)
		report(text)
	}})
}

func (p *loaded) run(ctx context.Context, command *render.Command, env ...string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(command.TimeoutSeconds)*time.Second)
	defer cancel()
	run := p.command(ctx, command.Command)
	run.Env = append(run.Env, env...)
	// A script's JVM must not outlive it.
	run.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	run.Cancel = func() error { return syscall.Kill(-run.Process.Pid, syscall.SIGKILL) }
	return run.Run()
}

// command lets the container's variables, which hold the user's, win over the pack's.
func (p *loaded) command(ctx context.Context, words []string) *exec.Cmd {
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Stdout, command.Stderr = p.Instance.Dirs.Work, os.Stdout, os.Stderr
	for name, value := range p.Instance.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	command.Env = append(command.Env, os.Environ()...)
	return command
}
