// Package entrance makes each of several servers a way to the coordinator, for users and for agents.
//
// A request is served here if this server coordinates, and is otherwise passed on. An agent's
// connection is passed on as bytes, so its TLS ends at the coordinator. Both wait while there
// is no coordinator. Servers reach each other at their agent addresses.
package entrance

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/turnstile"
)

const (
	// holdTime is how long a request waits for a coordinator, and an agent once it has its turn.
	holdTime = 15 * time.Second
	// retryPause spaces out the attempts at a coordinator that does not answer.
	retryPause = 500 * time.Millisecond
)

var errNoCoordinator = errors.New("no server is coordinating")

// Entrance is safe for concurrent use.
type Entrance struct {
	log      *slog.Logger
	peers    *peers
	relaying *turnstile.Turnstile

	mu         sync.Mutex
	current    *route
	complained *route
}

// route is the way to the coordinator, for as long as that stays the same.
type route struct {
	epoch int64
	// One of local and address is set, unless there is no coordinator.
	local   *Term
	address string
	// reads keeps connections to address.
	reads *http.Transport

	ctx     context.Context
	replace context.CancelFunc
}

// New returns an entrance that knows no coordinator yet.
func New(ca *auth.CA, log *slog.Logger) *Entrance {
	e := &Entrance{log: log, peers: newPeers(ca), relaying: turnstile.New(relayTurns, log), current: &route{}}
	e.current.ctx, e.current.replace = context.WithCancel(context.Background())
	return e
}

// Forward names another server as the coordinator. What was passed to an earlier one is cut off.
func (e *Entrance) Forward(epoch int64, address string) {
	r := &route{epoch: epoch, address: address}
	r.reads = e.transport(r, carriesReads)
	e.set(r)
}

// Hold says that there is no coordinator.
func (e *Entrance) Hold() { e.set(&route{}) }

func (e *Entrance) set(next *route) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.current.epoch == next.epoch {
		return
	}
	next.ctx, next.replace = context.WithCancel(context.Background())
	e.current.replace()
	e.current = next
}

func (e *Entrance) route() *route {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.current
}

// persist offers each route to try, until that reports that it is done or the hold is over.
func (e *Entrance) persist(ctx context.Context, try func(*route) (done bool)) error {
	for limit := time.Now().Add(holdTime); time.Now().Before(limit); {
		r := e.route()
		if r.epoch != 0 && try(r) {
			return nil
		}
		select {
		case <-r.ctx.Done():
		case <-time.After(retryPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errNoCoordinator
}

// complain logs one failure of each route.
func (e *Entrance) complain(r *route, err error) {
	e.mu.Lock()
	first := e.complained != r && e.current == r
	e.complained = r
	e.mu.Unlock()
	if first {
		e.log.Warn("cannot reach the coordinator; if it is running, check its --advertise", "address", r.address, "error", err)
	}
}
