package entrance

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"howdah.dev/howdah/internal/turnstile"
)

const (
	// relayBuffer is small because each agent has two for as long as it is connected.
	relayBuffer = 4 << 10
	// relayTurns is how many agents a server has on their way to the coordinator, where each costs a handshake more.
	relayTurns = 32
)

// ServeAgents takes the connections of agents and of other servers until ctx ends, and closes the listener.
func (e *Entrance) ServeAgents(ctx context.Context, listener net.Listener) {
	requests := newQueue(ctx, listener.Addr())
	web := &http.Server{
		Handler: http.HandlerFunc(servePassed),
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, termKey{}, c.(passedConn).term)
		},
		ErrorLog: slog.NewLogLogger(e.log.Handler(), slog.LevelWarn),
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { _ = web.Serve(requests) }) // a queue fails only by being closed
	running.Go(func() {
		<-ctx.Done()
		_, _ = listener.Close(), web.Close()
	})
	for {
		connection, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // as when file descriptors run out
			e.log.Warn("cannot accept a connection", "error", err)
			time.Sleep(retryPause)
			continue
		}
		running.Go(func() {
			defer context.AfterFunc(ctx, func() { _ = connection.Close() })()
			if !e.sort(ctx, connection, requests) {
				_ = connection.Close()
			}
		})
	}
}

// sort reports whether it has handed the connection to an owner.
func (e *Entrance) sort(ctx context.Context, connection net.Conn, requests *queue) (handed bool) {
	first := make([]byte, 1)
	_ = connection.SetDeadline(time.Now().Add(handshakeTimeout)) // the read fails too if this does
	if _, err := io.ReadFull(connection, first); err != nil {
		return false
	}
	if first[0] == peerMark {
		return e.admitPeer(ctx, connection, requests)
	}
	return e.admitAgent(ctx, e.relaying.Guard(connection, first))
}

// admitAgent holds a turn while it looks for the coordinator, and until that has answered the agent.
// So a fleet that waits does so here, where an agent that has found another way in leaves at no cost.
func (e *Entrance) admitAgent(ctx context.Context, agent *turnstile.Conn) (handed bool) {
	defer agent.Leave()
	if agent.Wait() != nil || agent.SetDeadline(time.Time{}) != nil {
		return false
	}
	_ = e.persist(ctx, func(r *route) bool { // an agent that is turned away tries again
		if r.local != nil {
			handed = r.local.agents.offer(&agentConn{Conn: agent, term: r.local, remote: agent.RemoteAddr()})
			return handed
		}
		coordinator, err := e.dial(ctx, r, greeting{Carries: carriesAgent, Remote: agent.RemoteAddr().String()})
		if err == nil {
			relay(agent, coordinator)
		}
		return err == nil
	})
	return handed
}

// admitPeer never passes a connection on, so there can be no circle.
func (e *Entrance) admitPeer(ctx context.Context, plain net.Conn, requests *queue) (handed bool) {
	connection, g, err := e.peers.hear(plain)
	if err != nil {
		e.log.Debug("server refused", "remote", plain.RemoteAddr(), "reason", err)
		return false
	}
	var term *Term
	// The other server can know of this one's term before it is ready.
	_ = e.persist(ctx, func(r *route) bool { term = r.local; return r.epoch >= g.Epoch })
	if term == nil || !term.certain() {
		return false
	}
	if g.Carries == carriesChange {
		if !term.admitChange() {
			return false
		}
		connection = &watchedConn{Conn: connection, closed: term.changes.Done}
	}
	if _, err := connection.Write([]byte{welcome}); err == nil && plain.SetDeadline(time.Time{}) == nil {
		switch g.Carries {
		case carriesAgent:
			remote, _ := netip.ParseAddrPort(g.Remote) // a server wrote it
			handed = term.agents.offer(&agentConn{Conn: connection, term: term, remote: net.TCPAddrFromAddrPort(remote)})
		case carriesReads, carriesChange:
			handed = requests.offer(passedConn{connection, term})
		}
	}
	if !handed {
		_ = connection.Close()
	}
	return handed
}

// relay copies both ways until either side ends.
func relay(agent, coordinator net.Conn) {
	pump := func(to, from net.Conn) {
		// The wrappers hide the shortcuts that would bring buffers of their own.
		_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, relayBuffer))
		_, _ = agent.Close(), coordinator.Close()
	}
	go pump(agent, coordinator)
	pump(coordinator, agent)
}

// agentConn carries nothing to an agent from a server that may have been replaced.
type agentConn struct {
	net.Conn
	term   *Term
	remote net.Addr
}

func (c *agentConn) RemoteAddr() net.Addr { return c.remote }

func (c *agentConn) Write(p []byte) (int, error) {
	if err := c.term.confirm(); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
