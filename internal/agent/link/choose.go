package link

import (
	"context"
	"time"
)

// headStart is how long a server may be silent before the next is tried as well. One that is
// paused or cut off refuses nothing, and one that waits for a coordinator looks no different.
const headStart = 1500 * time.Millisecond

// choose returns the first stream that opens, and leaves l.next at its server. It fails once all
// the attempts under way have, or one gets a final answer.
func (l *Link) choose(ctx context.Context) (*Stream, error) {
	type attempt struct {
		server int
		stream *Stream
		err    error
		cancel context.CancelFunc
	}
	servers, first := l.config.Servers, l.next
	ended, underWay, started := make(chan *attempt), map[*attempt]bool{}, 0
	start := func() {
		a := &attempt{server: (first + started) % len(servers)}
		var dialing context.Context
		dialing, a.cancel = context.WithCancel(ctx)
		underWay[a] = true
		started++
		go func() {
			a.stream, a.err = dial(ctx, dialing, l.client, servers[a.server], l.pace())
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
		if started < len(servers) {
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

// pace is quicker where there is another server to turn to.
func (l *Link) pace() pace {
	if len(l.config.Servers) > 1 {
		return pace{pingInterval: 3 * time.Second, pongTimeout: 4 * time.Second}
	}
	return pace{pingInterval: pingInterval, pongTimeout: pongTimeout}
}
