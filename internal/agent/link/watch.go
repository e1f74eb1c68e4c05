package link

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	pingInterval = 5 * time.Second
	pongTimeout  = 10 * time.Second
	// The quick ones are for an agent that has another server to turn to.
	quickPingInterval = 3 * time.Second
	quickPongTimeout  = 4 * time.Second

	// doubtAfter is how late a pong must be for an agent behind a load balancer to look for another server.
	doubtAfter = 2 * time.Second
	// doubtEvery spares a busy server the handshakes, and gives a slow network its whole pongTimeout at the next try.
	doubtEvery = time.Minute
)

var errOvertaken = errors.New("the server stopped answering, and a new connection was answered")

// watch pings until the stream has ended. If it ends that in favour of another, it returns the other.
func (l *Link) watch(ctx context.Context, s *Stream) (successor *Stream) {
	interval, timeout := pingInterval, pongTimeout
	if len(l.config.Servers) > 1 {
		interval, timeout = quickPingInterval, quickPongTimeout
	}
	for successor == nil {
		select {
		case <-s.Done():
			return nil
		case <-time.After(interval):
			successor = l.ping(ctx, s, timeout)
		}
	}
	return successor
}

func (l *Link) ping(ctx context.Context, s *Stream, timeout time.Duration) (successor *Stream) {
	unanswered, settle := context.WithTimeout(s.ctx, timeout)
	found := make(chan *Stream, 1)
	doubt := time.AfterFunc(doubtAfter, func() { found <- l.overtake(ctx, unanswered, s) })
	if err := s.conn.Ping(unanswered); err != nil {
		s.end(fmt.Errorf("the server stopped answering: %w", err))
	}
	if settle(); doubt.Stop() {
		return nil
	}
	return <-found
}

// overtake opens another stream while a ping is unanswered, and ends the old one only if it gets
// one. A server that is merely busy keeps its agents, as it manages a pong before a whole handshake.
func (l *Link) overtake(ctx, unanswered context.Context, old *Stream) *Stream {
	if !l.balanced || time.Since(l.doubted) < doubtEvery {
		return nil
	}
	l.doubted = time.Now()
	overdue := time.After(quickPongTimeout - doubtAfter)
	other, err := l.choose(ctx, unanswered)
	if err != nil {
		return nil // the ping's own timeout decides
	}
	select {
	case <-overdue:
		old.end(errOvertaken)
		return other
	case <-unanswered.Done():
		other.end(context.Canceled) // it has said no hello, so it replaces no other
		return nil
	}
}
