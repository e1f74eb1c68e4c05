package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/wire"
)

var (
	// ErrOffline means that a call gave up waiting for the agent. If the agent
	// received the task before it went offline, the task may still take effect.
	ErrOffline = errors.New("the agent is not connected")
	// ErrAbandon is the cause to end a context with, for Call to cancel its task.
	ErrAbandon = errors.New("the task was abandoned")
)

// progressBacklog is how many updates wait for a slow callback before the oldest is dropped.
const progressBacklog = 16

// CallOptions adjust one Call.
type CallOptions struct {
	// Patience is how long the call waits, at a stretch, for an offline host.
	Patience time.Duration
	// Progress, if set, runs on the caller's goroutine. A slow one misses updates.
	Progress func(wire.Progress)
}

// call is a task that waits for its Result.
type call struct {
	task   string
	member *member
	// downloads lists the digests that the host may fetch meanwhile.
	downloads []string
	progress  chan wire.Progress
	// answered is closed once result is set.
	answered chan struct{}
	result   wire.Result
}

// Call runs a task on a host and returns its Result; a Result with a Failure is not an
// error. The task gets an ID if it has none, and is sent again after each reconnect.
// By the time Call returns a Result, Host shows every Report that preceded it.
//
// The error is db.ErrNotFound for a host that is unknown or gets removed, and
// ErrOffline when o.Patience runs out. When ctx ends the task is left running, for a
// restarted server to send again, unless the cause is ErrAbandon: then Call cancels
// the task and returns its Result, or ErrAbandon if the agent gives none soon.
func (f *Fleet) Call(ctx context.Context, host string, task wire.Task, o CallOptions) (wire.Result, error) {
	if task.ID == "" {
		task.ID = rand.Text()
	}
	if o.Progress == nil {
		o.Progress = func(wire.Progress) {}
	}
	if task.Configure != nil {
		task.Files, _ = f.smallFiles(ctx, task.Configure.Files) // the agent fetches what it lacks
	}
	c, err := f.openCall(host, task.ID, downloadsOf(&task))
	if err != nil {
		return wire.Result{}, err
	}
	defer f.closeCall(c)

	err = f.pursue(ctx, c, wire.FromServer{Task: &task}, o)
	if err != nil && errors.Is(context.Cause(ctx), ErrAbandon) {
		err = f.abandon(ctx, c, o)
	}
	for progress, more := poll(c.progress); more; progress, more = poll(c.progress) {
		o.Progress(progress)
	}
	// A Result that arrived just before the host or the context was lost still counts.
	if c.hasResult() {
		return c.result, nil
	}
	return wire.Result{}, fmt.Errorf("host %s: %w", host, err)
}

func (f *Fleet) abandon(ctx context.Context, c *call, o CallOptions) error {
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.timing.cancelGrace)
	defer cancel()
	if f.pursue(grace, c, wire.FromServer{Cancel: c.task}, CallOptions{Progress: o.Progress}) != nil {
		return fmt.Errorf("the agent did not confirm that it stopped: %w", whyEnded(ctx))
	}
	return nil
}

// pursue sends a message on each stream that the host opens. It returns nil once c has a Result.
func (f *Fleet) pursue(ctx context.Context, c *call, message wire.FromServer, o CallOptions) error {
	changed, stop := f.watch(c.member.Name)
	defer stop()
	var (
		sentOn *stream
		giveUp <-chan time.Time // nil while the host is online
	)
	for ctx.Err() == nil {
		s, err := f.streamOf(c.member)
		var turn chan<- struct{} // nil while there is nothing to send
		switch {
		case c.hasResult():
			return nil
		case err != nil:
			return err
		case s != nil:
			giveUp = nil
			if refusal := outdated(s.protocol, message.Task); refusal != nil {
				f.mu.Lock()
				c.notify(wire.FromAgent{Result: refusal})
				f.mu.Unlock()
				return nil
			}
			if s != sentOn {
				turn = s.turn
			}
		case o.Patience <= 0:
			return ErrOffline
		case giveUp == nil:
			o.Progress(wire.Progress{Task: c.task, Text: "waiting for the agent to connect"})
			giveUp = time.After(o.Patience)
		}
		select {
		case turn <- struct{}{}:
			if err := f.transmit(s, message); err != nil {
				return err
			}
			sentOn = s
		case progress := <-c.progress:
			o.Progress(progress)
		case <-giveUp:
			return fmt.Errorf("%w (waited %s)", ErrOffline, o.Patience)
		case <-c.answered:
		case <-changed:
		case <-ctx.Done():
		}
	}
	return whyEnded(ctx)
}

// encode refuses a message so large that the agent would drop every stream it is sent on.
func encode(message wire.FromServer) ([]byte, error) {
	encoded, err := json.Marshal(message)
	if err != nil {
		return nil, fmt.Errorf("cannot encode the task: %w", err)
	}
	if len(encoded) > wire.MaxMessageBytes {
		return nil, fmt.Errorf("cannot send a task of %d bytes: the limit is %d", len(encoded), wire.MaxMessageBytes)
	}
	return encoded, nil
}

func (f *Fleet) openCall(host, task string, downloads []string) (*call, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m, joined := f.members[host]
	if !joined {
		return nil, errNoHost(host)
	}
	c := &call{task: task, downloads: downloads, member: m, progress: make(chan wire.Progress, progressBacklog), answered: make(chan struct{})}
	m.calls = append(m.calls, c)
	for i := 0; len(downloads) > 0 && i < len(f.watchers[host]); i++ {
		offer(f.watchers[host][i], struct{}{})
	}
	return c, nil
}

func (f *Fleet) closeCall(c *call) {
	f.mu.Lock()
	defer f.mu.Unlock()
	c.member.calls = slices.DeleteFunc(c.member.calls, func(other *call) bool { return other == c })
}

// streamOf returns nil for a host that is offline, and an error for one that was removed.
func (f *Fleet) streamOf(m *member) (*stream, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.members[m.Name] != m {
		return nil, fmt.Errorf("it was removed: %w", db.ErrNotFound)
	}
	return m.stream, nil
}

// notify passes on what a message says about this call's task. It never blocks.
// The caller holds Fleet.mu.
func (c *call) notify(message wire.FromAgent) {
	if c.hasResult() {
		return
	}
	if progress := message.Progress; progress != nil && progress.Task == c.task {
		for !offer(c.progress, *progress) {
			poll(c.progress)
		}
	}
	if result := message.Result; result != nil && result.Task == c.task {
		c.result = *result
		close(c.answered)
	}
}

func (c *call) hasResult() bool {
	select {
	case <-c.answered:
		return true
	default:
		return false
	}
}

// poll receives a value unless the channel is empty.
func poll[T any](from <-chan T) (value T, ok bool) {
	select {
	case value = <-from:
		return value, true
	default:
		return value, false
	}
}

// whyEnded matches both the error and the cause of a context that has ended.
func whyEnded(ctx context.Context) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, ctx.Err()) {
		return cause
	}
	return fmt.Errorf("%w (%w)", cause, ctx.Err())
}
