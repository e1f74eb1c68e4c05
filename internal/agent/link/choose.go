package link

import (
	"context"
	"time"
)

// headStart is how long a server may be silent before the next is tried as well. One that is
// paused or cut off refuses nothing, and one that waits for a coordinator looks no different.
const headStart = 1500 * time.Millisecond

// balancerAttempts is how many connections a load balancer gets to find a server that answers.
const balancerAttempts = 4

// choose returns the first stream that opens, and leaves l.next at its server. It fails once all
// the attempts under way have, one gets a final answer, or choosing ends. The stream lasts until ctx ends.
func (l *Link) choose(ctx, choosing context.Context) (*Stream, error) {
	type attempt struct {
		server int
		stream *Stream
		err    error
		cancel context.CancelFunc
	}
	l.mu.Lock()
	client := l.client
	l.mu.Unlock()
	servers, first := l.config.Servers, l.next
	attempts := len(servers)
	if l.balanced {
		attempts = balancerAttempts
		client.CloseIdleConnections() // they may lead to the silent server
	}
	defer client.CloseIdleConnections() // which also ends the handshakes that are no longer wanted
	ended, underWay, started := make(chan *attempt), map[*attempt]bool{}, 0
	start := func() {
		a := &attempt{server: (first + started) % len(servers)}
		var dialing context.Context
		dialing, a.cancel = context.WithCancel(choosing)
		underWay[a] = true
		started++
		go func() {
			a.stream, a.err = dial(ctx, dialing, client, servers[a.server])
			ended <- a
		}()
	}
	defer func() {
		for a := range underWay {
			a.cancel()
		}
		for range underWay {
			if late := <-ended; late.err == nil {
				late.stream.end(context.Canceled) // it has said no hello, so it replaces no other
			}
		}
	}()
	for start(); ; {
		var impatient <-chan time.Time
		if started < attempts {
			impatient = time.After(headStart)
		}
		select {
		case <-impatient:
			start()
		case a := <-ended:
			a.cancel()
			delete(underWay, a)
			if a.err == nil || final(a.err) || len(underWay) == 0 {
				l.next = a.server
				return a.stream, a.err
			}
		}
	}
}
