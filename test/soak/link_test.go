package soak

import (
	"context"
	"net"
	"sync"
)

// The ways in which a link is cut.
const (
	// reset ends every connection, old and new.
	reset = "reset"
	// stalled holds all bytes back, and delivers them when it heals.
	stalled = "stalled"
	// oneWay delivers requests and loses answers. Its connections end when it heals.
	oneWay = "answers lost"
)

// link is some TCP proxies that fail together.
type link struct {
	name string
	ctx  context.Context

	mu    sync.Mutex
	state string
	// mended is closed when the state next changes.
	mended      chan struct{}
	connections map[net.Conn]bool
}

func newLink(ctx context.Context, name string) *link {
	return &link{name: name, ctx: ctx, mended: make(chan struct{}), connections: map[net.Conn]bool{}}
}

// forward listens until the link's context ends.
func (l *link) forward(address, network, target string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	context.AfterFunc(l.ctx, func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(near, network, target)
		}
	}()
	return nil
}

func (l *link) carry(near net.Conn, network, target string) {
	defer func() { _ = near.Close() }() // a cut may have closed it
	l.mu.Lock()
	l.connections[near] = true
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.connections, near)
	}()
	if !l.passes(false) {
		return
	}
	far, err := net.Dial(network, target)
	if err != nil {
		return
	}
	go l.copy(far, near, false)
	l.copy(near, far, true)
}

func (l *link) copy(to, from net.Conn, answers bool) {
	defer func() { _ = to.Close() }() // which ends the other direction
	buffer := make([]byte, 16<<10)
	for {
		n, err := from.Read(buffer)
		if !l.passes(answers) || err != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// passes waits out a stall, and reports whether the connection goes on.
func (l *link) passes(answers bool) bool {
	l.mu.Lock()
	state, mended := l.state, l.mended
	l.mu.Unlock()
	if state == stalled || state == oneWay && answers {
		<-mended
		return state == stalled
	}
	return state != reset
}

// set cuts the link in one of the ways or, given "", heals it.
func (l *link) set(state string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if state == reset {
		for connection := range l.connections {
			_ = connection.Close() // it may have ended
		}
	}
	close(l.mended)
	l.state, l.mended = state, make(chan struct{})
}
