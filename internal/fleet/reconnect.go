package fleet

import (
	"context"
	"time"
)

const (
	// reconnectTime is how long agents need to find a server that has just started.
	reconnectTime = 8 * time.Second
	// A large fleet needs longer, so each host that returns leaves stragglerTime for the next, up to longestReconnect.
	stragglerTime    = 4 * time.Second
	longestReconnect = 2 * time.Minute
)

// grace is the time after a start in which a host that is offline may only be on its way. Fleet.mu guards it.
type grace struct {
	began  time.Time
	length time.Duration
}

func newGrace() grace { return grace{time.Now(), reconnectTime} }

func (g *grace) left() time.Duration { return g.length - time.Since(g.began) }

func (g *grace) extend() {
	if g.left() > 0 {
		g.length = min(max(g.length, time.Since(g.began)+stragglerTime), longestReconnect)
	}
}

// Reconnecting reports whether the server has only just started, so that agents may not have found it yet.
func (f *Fleet) Reconnecting() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.grace.left() > 0
}

// AwaitReturn waits, while the fleet is Reconnecting, for those of the hosts that have joined and not yet connected to this server.
func (f *Fleet) AwaitReturn(ctx context.Context, names []string) {
	for len(names) > 0 && ctx.Err() == nil {
		f.mu.Lock()
		m, left := f.members[names[0]], f.grace.left()
		awaited := m != nil && !m.arrived
		f.mu.Unlock()
		switch {
		case left <= 0:
			return
		case awaited:
			waiting, cancel := context.WithTimeout(ctx, left)
			_, _ = f.AwaitOnline(waiting, names[0]) // the next round tells the outcome
			cancel()
		default:
			names = names[1:]
		}
	}
}
