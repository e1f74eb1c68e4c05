package fleet

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
	"howdah.dev/howdah/internal/wire"
	"howdah.dev/howdah/internal/wire/wiretest"
)

// patience bounds every wait, so that a broken test fails instead of hanging.
const patience = 2 * time.Minute

func TestMain(m *testing.M) { dbtest.Main(m) }

// archives is a Software kept in a directory.
type archives string

func (dir archives) Open(digest string) (*os.File, error) {
	return os.Open(filepath.Join(string(dir), digest))
}

// server is a Fleet that serves on loopback, or in memory.
type server struct {
	*Fleet
	t        *testing.T
	ctx      context.Context
	address  string
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
	archives archives
	stop     func()
}

// serve starts a server on a database of its own, for tests in which the database plays no part.
func serve(t *testing.T, adjust ...func(*timing)) *server {
	t.Helper()
	return serveOn(t, dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db")), adjust...)
}

func serveOn(t *testing.T, database *db.DB, adjust ...func(*timing)) *server {
	t.Helper()
	return serveAt(t, database, listen(t), patience, adjust...)
}

// serveInMemory is for the clock of synctest, which a socket would hold up.
func serveInMemory(t *testing.T) *server {
	t.Helper()
	return serveInMemoryOn(t, dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db")))
}

func serveInMemoryOn(t *testing.T, database *db.DB) *server {
	t.Helper()
	listener := wiretest.Listen(64 << 10)
	s := serveAt(t, database, listener, time.Hour)
	s.dial = listener.Dial
	return s
}

func serveAt(t *testing.T, database *db.DB, listener net.Listener, lifetime time.Duration, adjust ...func(*timing)) *server {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), lifetime)
	t.Cleanup(cancel)
	s := &server{t: t, ctx: ctx, archives: archives(t.TempDir())}
	authority, err := auth.New(ctx, database)
	check(t, err)
	s.Fleet, err = New(ctx, database, authority, s.archives, slog.New(slog.NewTextHandler(t.Output(), nil)))
	check(t, err)
	s.timing = timing{pingInterval: time.Hour, peerTimeout: time.Hour, cancelGrace: time.Hour, saveInterval: time.Hour}
	for _, change := range adjust {
		change(&s.timing)
	}

	s.address = listener.Addr().String()
	serving, stopServing := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- s.Serve(serving, listener) }()
	s.stop = sync.OnceFunc(func() {
		stopServing()
		if err := <-done; err != nil {
			t.Errorf("Serve: %v", err)
		}
	})
	t.Cleanup(s.stop)
	return s
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	return listener
}

// token makes a join token, for one host unless that is empty.
func (s *server) token(host string, ttl time.Duration) (token wire.JoinToken, id string) {
	s.t.Helper()
	secret, created, err := s.auth.CreateToken(s.ctx, auth.Token{Kind: auth.KindJoin, Host: host}, ttl)
	check(s.t, err)
	token, err = wire.ParseJoinToken(secret)
	check(s.t, err)
	return token, created.ID
}

// joined returns an agent that has joined and not yet connected.
func (s *server) joined(name string) *agent {
	s.t.Helper()
	a := s.newAgent(name)
	token, _ := s.token("", time.Hour)
	a.join(token).want(200, "")
	return a
}

func (s *server) host(name string) Host {
	host, _ := s.Host(name)
	return host
}

func (s *server) await(what string, condition func() bool) {
	s.t.Helper()
	for !condition() {
		select {
		case <-time.After(2 * time.Millisecond):
		case <-s.ctx.Done():
			s.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (s *server) awaitOffline(name string) {
	s.t.Helper()
	s.await(name+" is offline", func() bool { return !s.host(name).Online })
}

// pending is a Call that runs in the background.
type pending struct {
	progress chan wire.Progress
	wait     func() (wire.Result, error)
}

func (s *server) start(ctx context.Context, host string, task wire.Task, patience time.Duration) *pending {
	p := &pending{progress: make(chan wire.Progress, 100)}
	p.wait = sync.OnceValues(func() (wire.Result, error) {
		defer close(p.progress)
		return s.Call(ctx, host, task, CallOptions{Patience: patience, Progress: func(update wire.Progress) { p.progress <- update }})
	})
	go func() { _, _ = p.wait() }() // later calls get the same outcome
	return p
}

func (p *pending) wantNote(t *testing.T, note string) {
	t.Helper()
	result, err := p.wait()
	check(t, err)
	equal(t, note, result.Note)
}

func (p *pending) wantError(t *testing.T, kind error) {
	t.Helper()
	if _, err := p.wait(); !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %q", err, kind)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func wantText(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one that says %q", err, text)
	}
}
