package runner

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"howdah.dev/howdah/internal/capability"
)

const (
	// answerWithin is how long an order is held for its result.
	answerWithin = time.Second
	// An errand that nobody asks after is given up, and an old answer is not given.
	abandonAfter = time.Minute
	answerLasts  = 15 * time.Second
)

// Outcome is how an order stands. One that is not done goes on, and is asked after by giving it again.
type Outcome struct {
	Done     bool              `json:"done"`
	Progress string            `json:"progress,omitempty"`
	Answer   capability.Answer `json:"answer,omitzero"`
}

type work func(ctx context.Context, report func(string)) (capability.Answer, error)

// errands runs work that may outlast a request, one of each name at a time.
type errands struct {
	mutex  sync.Mutex
	byName map[string]*errand
}

type errand struct {
	order    string
	cancel   context.CancelFunc
	idle     *time.Timer
	progress atomic.Value

	// done is closed once the rest is set.
	done   chan struct{}
	ended  time.Time
	answer capability.Answer
	err    error
}

func (e *errand) outdated() bool {
	select {
	case <-e.done:
		return time.Since(e.ended) > answerLasts
	default:
		return false
	}
}

// run begins an errand, or joins the one that has the same order. A result is given once.
func (all *errands) run(name, order string, do work) (Outcome, error) {
	e := all.begin(name, order, do)
	select {
	case <-e.done:
	case <-time.After(answerWithin):
		progress, _ := e.progress.Load().(string)
		return Outcome{Progress: progress}, nil
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if all.byName[name] == e {
		delete(all.byName, name)
	}
	return Outcome{Done: true, Answer: e.answer}, e.err
}

func (all *errands) begin(name, order string, do work) *errand {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	last := all.byName[name]
	if last != nil && last.order == order && !last.outdated() {
		last.idle.Reset(abandonAfter)
		return last
	}
	ctx, cancel := context.WithCancel(context.Background())
	e := &errand{order: order, cancel: cancel, idle: time.AfterFunc(abandonAfter, cancel), done: make(chan struct{})}
	if all.byName == nil {
		all.byName = map[string]*errand{}
	}
	all.byName[name] = e
	go func() {
		defer cancel()
		if last != nil {
			last.cancel()
			<-last.done
		}
		e.answer, e.err = do(ctx, func(text string) { e.progress.Store(text) })
		e.ended = time.Now()
		close(e.done)
	}()
	return e
}
