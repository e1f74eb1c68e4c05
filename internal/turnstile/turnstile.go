// Package turnstile lets TLS handshakes begin a few at a time.
//
// When a whole fleet connects at once, handshakes that all ran together would starve the pings of
// the agents that are in already, who would then leave and dial again, without end.
//
// A turn begins once the client's hello is complete, and ends with the server's first answer.
// So it never depends on the client, and a slow or distant one holds up no other.
package turnstile

import (
	"errors"
	"net"
	"sync/atomic"
)

// MaxWaiting leaves a server file descriptors for its database. Whoever is turned away tries again.
const MaxWaiting = 10_000

// ErrFull turns a connection away.
var ErrFull = errors.New("too many agents are waiting to connect")

// Turnstile serves connections in the order of their hellos.
type Turnstile struct {
	turns      chan struct{}
	waiting    atomic.Int64
	maxWaiting int64
}

// New takes the number of turns that can go on at once.
func New(turns int) *Turnstile {
	return &Turnstile{turns: make(chan struct{}, turns), maxWaiting: MaxWaiting}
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
