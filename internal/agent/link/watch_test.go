package link

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/wire"
	"howdah.dev/howdah/internal/wire/wiretest"
)

// balancer passes an agent's connections to a real fleet, on the clock of synctest.
// Its ways stand for servers: one that is paused takes connections, and moves no byte.
type balancer struct {
	t     *testing.T
	fleet wiretest.Listener
	agent *Link

	mu sync.Mutex
	// next lists the ways of the coming connections. The last stays.
	next             []*way
	dialled, streams int
}

type way struct {
	mu          sync.Mutex
	pausedUntil time.Time
	agents      []net.Conn
}

func (w *way) pause(length time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pausedUntil = time.Now().Add(length)
}

func (w *way) cut() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, agent := range w.agents {
		_ = agent.Close()
	}
}

func (w *way) carry(ctx context.Context, to, from net.Conn) {
	defer func() { _, _ = to.Close(), from.Close() }()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		w.mu.Lock()
		wait := time.Until(w.pausedUntil)
		w.mu.Unlock()
		select {
		case <-time.After(max(wait, 0) + time.Millisecond):
			return to.Write(p)
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}), from)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (b *balancer) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	b.mu.Lock()
	w := b.next[0]
	if b.dialled++; len(b.next) > 1 {
		b.next = b.next[1:]
	}
	b.mu.Unlock()
	server, err := b.fleet.Dial(ctx, "", "")
	if err != nil {
		return nil, err
	}
	door, accepted := wiretest.Listen(64<<10), make(chan struct{})
	go func() {
		agent, _ := door.Accept() // nothing closes the door
		w.mu.Lock()
		w.agents = append(w.agents, agent)
		w.mu.Unlock()
		close(accepted)
		go w.carry(b.t.Context(), agent, server)
		w.carry(b.t.Context(), server, agent)
	}()
	defer func() { <-accepted }()
	return door.Dial(context.WithoutCancel(ctx), "", "")
}

func (b *balancer) route(ways ...*way) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.next = ways
}

// after lets time pass, and returns what the agent has done since it first connected.
func (b *balancer) after(length time.Duration) (dialled, streams int) {
	time.Sleep(length)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.dialled, b.streams
}

// behindBalancer returns just after the agent has connected by one way, so its next ping is as far off as can be.
func behindBalancer(t *testing.T, shared bool) (*balancer, *way) {
	log, first := slog.New(slog.NewTextHandler(t.Output(), nil)), &way{}
	b := &balancer{t: t, fleet: wiretest.Listen(64 << 10), next: []*way{first}}
	s := emptySite(t)
	hosts, err := fleet.New(t.Context(), s.db, s.auth, nil, log)
	check(t, err)
	hosts.Shared = shared
	l, err := New(Config{Servers: []string{"balancer:1"}, Token: s.token(""), Name: "w1", StateDir: s.dir, Log: log})
	check(t, err)
	l.dialer, b.agent = b.dial, l

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = hosts.Serve(t.Context(), b.fleet) })
	running.Go(func() {
		_ = l.Keep(t.Context(), func(stream *Stream) error {
			stream.Send(wire.FromAgent{Hello: &wire.Hello{Protocol: wire.Protocol}})
			b.mu.Lock()
			b.streams++
			b.mu.Unlock()
			for open := true; open; {
				_, open = stream.Receive()
			}
			return nil
		})
	})
	_, err = hosts.AwaitOnline(t.Context(), "w1")
	check(t, err)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dialled, b.streams = 0, 0
	return b, first
}

func TestAnAgentBehindABalancer(t *testing.T) {
	const target = 10 * time.Second
	for name, c := range map[string]struct {
		alone            bool
		fault            func(b *balancer, first *way)
		within           time.Duration
		dialled, streams int
	}{
		"opens nothing at rest": {within: time.Hour, fault: func(*balancer, *way) {}},
		"leaves a paused server": {within: target, dialled: 1, streams: 1, fault: func(b *balancer, first *way) {
			first.pause(time.Hour)
			b.route(&way{})
		}},
		"is first sent to the paused one again": {within: target, dialled: 2, streams: 1, fault: func(b *balancer, first *way) {
			first.pause(time.Hour)
			b.route(first, &way{})
		}},
		"does not reuse a download's connection": {within: 9500 * time.Millisecond, dialled: 3, streams: 1, fault: func(b *balancer, first *way) {
			body, err := b.agent.get(b.t.Context(), wire.PathCertificate, 0)
			check(b.t, err)
			check(b.t, body.Close())
			first.pause(time.Hour)
			b.route(first, &way{})
		}},
		"is cut off, and sent to a paused one thrice": {within: 5 * time.Second, dialled: 4, streams: 1, fault: func(b *balancer, first *way) {
			paused := &way{}
			paused.pause(time.Hour)
			b.route(paused, paused, paused, &way{})
			first.cut()
		}},
		"stays for a late pong": {within: time.Minute, dialled: 1, fault: func(b *balancer, first *way) {
			first.pause(pingInterval + 3*time.Second)
			b.route(&way{})
		}},
		"stays with a busy server, and looks only once": {within: time.Minute, dialled: 4, fault: func(_ *balancer, first *way) {
			for range 2 {
				first.pause(13 * time.Second)
				time.Sleep(13*time.Second + 100*time.Millisecond)
			}
		}},
		"never looks if the server is alone": {alone: true, within: time.Minute, fault: func(_ *balancer, first *way) {
			first.pause(13 * time.Second)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, first := behindBalancer(t, !c.alone)
				c.fault(b, first)
				if dialled, streams := b.after(c.within); dialled != c.dialled || streams != c.streams {
					t.Errorf("got %d more connections and %d more streams, want %d and %d", dialled, streams, c.dialled, c.streams)
				}
			})
		})
	}
}

func TestAnAgentHangsUpOnTheServersThatItNoLongerNeeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, silent, answering := slog.New(slog.DiscardHandler), wiretest.Listen(64<<10), wiretest.Listen(64<<10)
		s := emptySite(t)
		hosts, err := fleet.New(t.Context(), s.db, s.auth, nil, log)
		check(t, err)
		var running sync.WaitGroup
		t.Cleanup(running.Wait)
		running.Go(func() { _ = hosts.Serve(t.Context(), answering) })
		l, err := New(Config{Servers: []string{"a:1", "b:1"}, Token: s.token(""), Name: "w1", StateDir: s.dir, Log: log})
		check(t, err)
		l.dialer = answering.Dial
		check(t, l.join(t.Context()))

		l.client.Transport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			return map[string]wiretest.Listener{"a:1": silent, "b:1": answering}[address].Dial(ctx, network, address)
		}
		began := time.Now()
		running.Go(func() {
			if stream, err := l.choose(t.Context(), t.Context()); err != nil {
				t.Error(err)
			} else {
				stream.end(nil)
			}
		})
		abandoned, err := silent.Accept()
		check(t, err)
		_, _ = io.Copy(io.Discard, abandoned)
		if waited := time.Since(began); waited != headStart {
			t.Errorf("the silent server had the connection for %s, want %s", waited, headStart)
		}
	})
}
