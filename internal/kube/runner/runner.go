// Package runner is the first process of a product's pod. It does for one rendered instance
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

// Runner runs the instance of one pod.
type Runner struct {
	Pod, PlansDir, SecretsDir string
	Capabilities              capability.Set

	plan atomic.Pointer[loaded]
	// preparing is held while data is prepared, which then closes prepared.
	preparing sync.Mutex
	prepared  chan struct{}
}

// Run answers the kubelet and the controller on a socket. It returns when the process has
// ended, which it asks it to when ctx does.
func (r *Runner) Run(ctx context.Context, socket net.Listener) error {
	plan := r.awaitPlan(ctx)
	if plan == nil {
		return nil
	}
	r.plan.Store(plan)
	r.prepared = make(chan struct{})
	if plan.hasData() {
		close(r.prepared)
	} else {
		slog.Info("the data directory is empty; waiting for the controller to say how to prepare it")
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
	plan = r.plan.Load()
	if err := plan.writeFiles(); err != nil {
		return err
	}
	process := plan.command(ctx, slices.Concat(plan.Instance.Process.Command, plan.Instance.Process.Extra))
	process.Cancel = func() error { return process.Process.Signal(stopSignals[plan.Instance.Process.StopSignal]) }
	err := process.Run()
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(fmt.Errorf("the %s has ended", plan.Instance.Component), err)
}

// awaitPlan allows for the kubelet's copy of the ConfigMap being behind, or changing as it is read.
func (r *Runner) awaitPlan(ctx context.Context) *loaded {
	for said := ""; ; {
		plan, err := r.load()
		if err == nil {
			return plan
		}
		if err.Error() != said {
			said = err.Error()
			slog.Info("waiting for this pod's config", "cause", said)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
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
	}
	if !plan.hasData() {
		command := &plan.Instance.Init.Run
		if !order.First && plan.Instance.Init.Join != nil {
			command = plan.Instance.Init.Join
		}
		slog.Info("preparing the data", "id", order.ID, "first", order.First)
		if err := plan.writeFiles(); err != nil {
			return err
		}
		// It runs to its end, even if the controller stops waiting.
		if err := plan.run(context.Background(), command); err != nil {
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

// Check runs the pack's test of the service, beside a runner in the same pod.
func (r *Runner) Check(ctx context.Context) error {
	plan, err := r.load()
	switch {
	case err != nil:
		return err
	case plan.Check == nil:
		return errors.New("the service's check does not run in this pod; try the first of its role")
	}
	return plan.run(ctx, plan.Check)
}

func (p *loaded) run(ctx context.Context, command *render.Command) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(command.TimeoutSeconds)*time.Second)
	defer cancel()
	return p.command(ctx, command.Command).Run()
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
