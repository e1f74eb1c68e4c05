package process

import (
	"context"
	"fmt"
	"syscall"
	"time"
)

const (
	// pollInterval is how often a process that is not the caller's child is looked at.
	pollInterval = 100 * time.Millisecond
	// killTimeout lets a large heap be freed. Beyond it, a process is stuck in the kernel.
	killTimeout = time.Minute
)

// Process is a program that leads its own session. When it ends, so does the rest of
// its process group, unless it daemonises.
type Process struct {
	ID
	done   chan struct{}
	ending string
}

// Attach watches, until ctx ends, a process that an earlier caller started.
func Attach(ctx context.Context, id ID) *Process { return attach(ctx, id, id.killGroup) }

// AttachDaemoniser is Attach for one that was started with Spec.Daemonises.
func AttachDaemoniser(ctx context.Context, id ID) *Process { return attach(ctx, id, func() {}) }

func attach(ctx context.Context, id ID, afterwards func()) *Process {
	p := &Process{ID: id, done: make(chan struct{}), ending: "exited"}
	if !id.Alive() {
		if !id.ThisBoot() {
			p.ending = "ended when the host went down"
		}
		close(p.done)
		return p
	}
	go func() {
		ticker := time.NewTicker(pollInterval)
		defer ticker.Stop()
		for id.Alive() {
			select {
			case <-ticker.C:
			case <-ctx.Done():
				return
			}
		}
		afterwards()
		close(p.done)
	}()
	return p
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Ending completes "the process ...", as in "exited with status 1". Call it after Done.
func (p *Process) Ending() string { return p.ending }

// Stop sends a signal to the process and, if that has not ended it within grace, kills it.
func (p *Process) Stop(ctx context.Context, signal syscall.Signal, grace time.Duration) (killed bool, err error) {
	if err := p.signal(signal); err != nil {
		return false, err
	}
	select {
	case <-p.done:
		return false, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	case <-time.After(grace):
		return true, p.Kill(ctx)
	}
}

// Kill ends the process and its group at once.
func (p *Process) Kill(ctx context.Context) error {
	if p.Alive() {
		p.killGroup()
	}
	select {
	case <-p.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(killTimeout):
		return fmt.Errorf("cannot end process %d even with SIGKILL: it may be waiting for a failed disk", p.PID)
	}
}
