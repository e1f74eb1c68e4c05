// Package turnstile lets TLS handshakes begin a few at a time.
//
// When a whole fleet connects at once, handshakes that all ran together would starve the pings of
// the agents that are in already, who would then leave and dial again, without end.
//
// A turn begins once the client's hello is complete, and ends with the server's first answer.
// So it never depends on the client, and a slow or distant one holds up no other. This paces
// agents, and keeps nobody out: a client that behaves otherwise has no turn, and is left for TLS to judge.
package turnstile

import (
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// mostWaiting leaves a server file descriptors for its database. Whoever is turned away tries again.
const mostWaiting = 10_000

// ErrFull turns a connection away.
var ErrFull = errors.New("too many agents are waiting to connect")

// Turnstile serves connections in the order of their hellos.
type Turnstile struct {
	turns      chan struct{}
	waiting    atomic.Int64
	maxWaiting int64

	log        *slog.Logger
	turnedAway atomic.Int64
	complaints rate.Sometimes
}

// New takes the number of turns that can go on at once.
func New(turns int, log *slog.Logger) *Turnstile {
	return &Turnstile{turns: make(chan struct{}, turns), maxWaiting: mostWaiting, log: log, complaints: rate.Sometimes{Interval: time.Minute}}
}

func (t *Turnstile) turnAway() error {
	t.turnedAway.Add(1)
	t.complaints.Do(func() {
		t.log.Warn("too many agents are waiting to connect; those turned away try again", "limit", t.maxWaiting, "turned_away_since_last_warning", t.turnedAway.Swap(0))
	})
	return ErrFull
}

// Guard returns a connection that yields nothing before its turn. It begins with what has been read already.
func (t *Turnstile) Guard(conn net.Conn, read []byte) *Conn {
	return &Conn{Conn: conn, turnstile: t, unread: read}
}

// Listener guards every connection of l.
func (t *Turnstile) Listener(l net.Listener) net.Listener { return listener{l, t} }

type listener struct {
	net.Listener
	turnstile *Turnstile
}

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.turnstile.Guard(conn, nil), nil
}
