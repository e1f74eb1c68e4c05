// Package link is an agent's connection to its servers: joining, the stream, and downloads.
package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"howdah.dev/howdah/internal/local/statefile"
	"howdah.dev/howdah/internal/wire"
)

const (
	firstRetry = 50 * time.Millisecond
	// lastRetry is about 3 s at most, once jitter is added.
	lastRetry = 2 * time.Second
	// steadyAfter is how long a stream must last for the back-off to start afresh.
	steadyAfter = 5 * time.Second
	// complainEvery spaces out the log's complaints about one server.
	complainEvery = time.Minute
)

// Config says whom to connect to, and as whom.
type Config struct {
	Servers  []string
	Token    string
	Name     string
	StateDir string
	Log      *slog.Logger
}

// Link connects one host. Only File and Archive may be called while Keep runs.
type Link struct {
	config     Config
	name       string
	dialer     func(ctx context.Context, network, address string) (net.Conn, error)
	pause      *backoff.ExponentialBackOff
	next       int
	complained map[string]time.Time
	// announced is when the log last said that there is a connection, unless it has since said that there is none.
	announced time.Time
	renewAt   time.Time
	// balanced means that the only address may lead to several servers, and doubted is when it was last tried for another.
	balanced bool
	doubted  time.Time

	mu     sync.Mutex
	client *http.Client // nil until the host has joined
	// stream is the newest, and replaced is closed by the next.
	stream   *Stream
	replaced chan struct{}
}

// New loads the host's identity, or checks that it has what it needs to join.
func New(config Config) (*Link, error) {
	l := &Link{config: config, pause: backoff.NewExponentialBackOff(), complained: map[string]time.Time{}, replaced: make(chan struct{})}
	l.dialer = (&net.Dialer{Timeout: dialTimeout}).DialContext
	l.pause.InitialInterval, l.pause.MaxInterval = firstRetry, lastRetry
	l.pause.Reset()

	var joined identity
	if err := statefile.Load(l.identityPath(), &joined); errors.Is(err, fs.ErrNotExist) {
		return l, l.prepareToJoin()
	} else if err != nil {
		return nil, err
	}
	if config.Name != "" && config.Name != joined.Name {
		return nil, fmt.Errorf("cannot run as %s: this data directory has joined as %s; leave out --name, or use another directory", config.Name, joined.Name)
	}
	if token, err := wire.ParseJoinToken(config.Token); err == nil && token.CAFingerprint != joined.caFingerprint() {
		config.Log.Warn("ignoring a token from another server than the one joined; to change servers, delete the identity", "identity", l.identityPath())
	}
	l.name = joined.Name
	return l, l.assume(joined)
}

func (l *Link) identityPath() string { return filepath.Join(l.config.StateDir, "identity.json") }

func (l *Link) prepareToJoin() error {
	if l.config.Token == "" {
		return errors.New("cannot connect before this host has joined: give --token, from `howdah token create`")
	}
	if _, err := wire.ParseJoinToken(l.config.Token); err != nil {
		return fmt.Errorf("cannot join: %w", err)
	}
	hostname, _ := os.Hostname()
	if l.name = cmp.Or(l.config.Name, strings.ToLower(hostname)); !wire.ValidHostName(l.name) {
		return fmt.Errorf("cannot join as %q: give a --name of lower-case letters, digits, dots, dashes and underscores", l.name)
	}
	return nil
}

func (l *Link) assume(joined identity) error {
	config, err := joined.mutualTLS()
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.client, l.renewAt = l.newClient(config), renewalTime(config.Certificates[0].Leaf)
	return nil
}

// Keep joins if need be, and then hands each new stream to serve, which returns once the
// stream has ended. It gives up when ctx ends, a server refuses the host, or serve fails.
func (l *Link) Keep(ctx context.Context, serve func(*Stream) error) error {
	if l.client == nil {
		if err := l.join(ctx); err != nil {
			return err
		}
	}
	// Only a start with a token asks to join again. A running agent must not undo its removal.
	served := false
	err := l.stayConnected(ctx, func(stream *Stream) error { served = true; return serve(stream) })
	if statusOf(err) == http.StatusForbidden && l.config.Token != "" && !served {
		l.config.Log.Warn("the server no longer knows this host; joining again", "reason", err)
		if err := l.join(ctx); err != nil {
			return fmt.Errorf("this host was removed from the server or its certificate has ended, and its token does not bring it back: %w", err)
		}
		err = l.stayConnected(ctx, serve)
	}
	if statusOf(err) == http.StatusForbidden {
		return fmt.Errorf("%w; if %s was removed, start the agent with a new --token from `howdah token create`", err, l.name)
	}
	return err
}

func (l *Link) stayConnected(ctx context.Context, serve func(*Stream) error) error {
	defer func() { l.client.CloseIdleConnections() }()
	var successor *Stream
	for {
		stream := successor
		if stream == nil {
			err := l.persevere(ctx, func(string) (err error) {
				stream, err = l.choose(ctx, ctx)
				l.balanced = false // a server that restarts has handshakes enough, with one from each agent
				return l.refusedAsExpired(err)
			})
			if err != nil {
				return err
			}
		}
		l.balanced = stream.shared && len(l.config.Servers) == 1
		l.mu.Lock()
		l.stream = stream
		close(l.replaced)
		l.replaced = make(chan struct{})
		l.mu.Unlock()
		server := stream.server
		// Streams that end as soon as they begin are not worth a line each.
		began := time.Now()
		if began.Sub(l.announced) > complainEvery {
			l.announced = began
			l.config.Log.Info("connected", "server", server, "name", l.name)
		}
		var err error
		if successor, err = l.hold(ctx, stream, serve); err != nil {
			return err
		}
		if time.Since(began) > steadyAfter {
			l.pause.Reset()
			clear(l.complained)
		}
		l.client.CloseIdleConnections()
		if err := l.retreat(ctx, server, fmt.Errorf("lost the connection to %s: %w", server, context.Cause(stream.ctx))); err != nil {
			return err
		}
	}
}

// hold serves a stream to its end, and returns the one that has overtaken it, if any.
func (l *Link) hold(ctx context.Context, stream *Stream, serve func(*Stream) error) (successor *Stream, err error) {
	var watching sync.WaitGroup
	watching.Go(func() { successor = l.watch(ctx, stream) })
	stopRenewing := l.keepRenewing(ctx, stream.server)
	err = serve(stream)
	stopRenewing()
	stream.end(err)
	watching.Wait()
	if err != nil && successor != nil {
		successor.end(err)
	}
	return successor, err
}

// persevere tries the servers in turn until one succeeds or gives a final answer.
func (l *Link) persevere(ctx context.Context, try func(server string) error) error {
	for {
		server := l.config.Servers[l.next]
		err := try(server)
		if err == nil || final(err) {
			return err
		}
		if err := l.retreat(ctx, server, err); err != nil {
			return err
		}
	}
}

// retreat notes a failure, turns to the next server, and pauses.
func (l *Link) retreat(ctx context.Context, server string, failure error) error {
	if ctx.Err() == nil && time.Since(l.complained[server]) > complainEvery {
		l.complained[server], l.announced = time.Now(), time.Time{}
		l.config.Log.Warn("no connection to the server; trying on", "error", failure)
	}
	l.next = (l.next + 1) % len(l.config.Servers)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(l.pause.NextBackOff()):
		return nil
	}
}
