// Package fleet is the server's side of package wire. It admits hosts, holds their
// streams, remembers what they report, and runs tasks on them.
//
// Readers are answered from memory. A host's identity is written to the database
// before it takes effect; what a host reports is written a moment later, in batches,
// because its agent says it all again on reconnecting.
package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/limit"
	"howdah.dev/howdah/internal/turnstile"
	"howdah.dev/howdah/internal/wire"
)

// Software is the cache of archives that agents download.
type Software interface {
	// Open returns fs.ErrNotExist when there is no archive with this digest.
	Open(digest string) (*os.File, error)
}

// Host is what the server knows about one host. Until its agent first connects,
// only Name and JoinedAt are set; while it is offline, the rest is the last known.
type Host struct {
	Name  string
	Facts wire.Facts
	// Version is the agent's.
	Version            string
	Online             bool
	JoinedAt, LastSeen time.Time
	Instances          []wire.InstanceStatus
}

func (h Host) clone() Host {
	h.Facts.Java = slices.Clone(h.Facts.Java)
	h.Instances = slices.Clone(h.Instances)
	return h
}

// member is a joined host. Fleet.mu guards it. The slices in Host are replaced and
// never edited, so a shallow copy stays valid after the lock is released.
type member struct {
	Host
	keyDigest  string
	generation int64
	stream     *stream // nil while offline
	calls      []*call
	savedAt    time.Time
	// arrived means that the host has connected to this server, at some time.
	arrived bool
}

// timing holds the periods that tests change.
type timing struct {
	// pingInterval is the silence after which an agent is pinged. Its own pings come sooner, so a
	// healthy one costs a single exchange. That plus peerTimeout is how long a dead agent can look alive.
	pingInterval time.Duration
	// peerTimeout bounds the wait for a pong, and for the agent to take one message. Together they stay under 15 s.
	peerTimeout time.Duration
	// cancelGrace is how long an abandoned task has to deliver its Result.
	cancelGrace  time.Duration
	saveInterval time.Duration
	// grantWait is how long a download waits for a task that names it.
	grantWait time.Duration
}

// Fleet is the set of joined hosts. It is safe for concurrent use.
type Fleet struct {
	// Shared tells agents that there may be other servers. Set it before Serve.
	Shared bool

	db       *db.DB
	auth     *auth.Service
	software Software
	log      *slog.Logger
	timing   timing
	// refusedJoins goes by address, and renewals by host.
	refusedJoins, renewals *limit.Rate
	// handshakes has a turn for each core, since a turn is all computing.
	handshakes *turnstile.Turnstile

	// serving lasts as long as Serve, which waits for the streams.
	serving context.Context
	streams sync.WaitGroup

	// writing makes the hosts table and memory change in the same order. Take it before mu.
	writing sync.Mutex

	// names is the last answer of InOrder.
	names atomic.Pointer[[]string]

	// mu is never held across I/O.
	mu       sync.Mutex
	members  map[string]*member
	unsaved  map[*member]struct{}
	watchers map[string][]chan struct{}
	// factsRevision rises whenever a host's facts may have changed.
	factsRevision int64
	// viewEnded means that a host has changed since the view was made.
	view      *view
	viewEnded bool
	grace     grace
}

// New loads the hosts that have joined. They are offline until Serve hears from them.
func New(ctx context.Context, d *db.DB, a *auth.Service, s Software, log *slog.Logger) (*Fleet, error) {
	members, err := loadMembers(ctx, d)
	if err != nil {
		return nil, fmt.Errorf("cannot load hosts: %w", err)
	}
	return &Fleet{
		db: d, auth: a, software: s, log: log,
		timing: timing{
			pingInterval: 6 * time.Second,
			peerTimeout:  8 * time.Second,
			cancelGrace:  10 * time.Second,
			saveInterval: time.Second,
			grantWait:    20 * time.Second,
		},
		refusedJoins: limit.NewRate(1, 1000, "too many joins from this address have been refused"),
		renewals:     limit.NewRate(1.0/60, 10, "this host has asked for too many certificates"),
		handshakes:   turnstile.New(runtime.GOMAXPROCS(0), log),
		members:      members,
		grace:        newGrace(),
		unsaved:      map[*member]struct{}{},
		watchers:     map[string][]chan struct{}{},
	}, nil
}

// Hosts returns a copy of every host, sorted by name.
func (f *Fleet) Hosts() []Host {
	f.mu.Lock()
	hosts := make([]Host, 0, len(f.members))
	for _, m := range f.members {
		hosts = append(hosts, m.Host)
	}
	f.mu.Unlock()

	for i, host := range hosts {
		hosts[i] = host.clone()
	}
	slices.SortFunc(hosts, func(a, b Host) int { return strings.Compare(a.Name, b.Name) })
	return hosts
}

// FactsRevision stays the same only while all hosts' facts do.
func (f *Fleet) FactsRevision() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.factsRevision
}

// Host returns a copy of one host.
func (f *Fleet) Host(name string) (Host, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m, joined := f.members[name]
	if !joined {
		return Host{}, false
	}
	return m.clone(), true
}

// AwaitOnline waits until a host is online. It need not have joined yet.
func (f *Fleet) AwaitOnline(ctx context.Context, name string) (Host, error) {
	changed, stop := f.watch(name)
	defer stop()
	for {
		if host, _ := f.Host(name); host.Online {
			return host, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return Host{}, fmt.Errorf("the agent of host %s has not connected: %w", name, whyEnded(ctx))
		}
	}
}

// Remove forgets a host, closes its stream and refuses its certificate from then on.
// Processes on the host keep running. It returns db.ErrNotFound for an unknown host.
func (f *Fleet) Remove(ctx context.Context, name string) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	if _, joined := f.Host(name); !joined {
		return errNoHost(name)
	}
	if err := deleteHost(ctx, f.db, name); err != nil {
		return fmt.Errorf("cannot remove host %s: %w", name, err)
	}
	f.log.Info("host removed", "host", name)

	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[name]
	f.setStream(m, nil, "this host was removed from the server")
	delete(f.members, name)
	delete(f.unsaved, m)
	f.factsRevision++
	return nil
}

// setFacts needs f.mu.
func (f *Fleet) setFacts(m *member, facts wire.Facts) {
	if !reflect.DeepEqual(m.Facts, facts) {
		m.Facts = facts
		f.factsRevision++
	}
}

func errNoHost(name string) error { return fmt.Errorf("host %q: %w", name, db.ErrNotFound) }

// watch signals when the host with this name connects, disconnects, gets something to download or is removed.
func (f *Fleet) watch(name string) (changed <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watchers[name] = append(f.watchers[name], signal)
	return signal, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.watchers[name] = slices.DeleteFunc(f.watchers[name], func(other chan struct{}) bool { return other == signal })
		if len(f.watchers[name]) == 0 {
			delete(f.watchers, name)
		}
	}
}

// setStream makes s, which may be nil, the member's stream, and dismisses the one
// before it with this reason. The caller holds f.mu.
func (f *Fleet) setStream(m *member, s *stream, reason string) {
	if m.stream != nil {
		go m.stream.dismiss(reason)
	}
	m.stream, m.Online = s, s != nil
	f.unsaved[m], f.viewEnded = struct{}{}, true
	for _, signal := range f.watchers[m.Name] {
		offer(signal, struct{}{})
	}
}

// offer sends value unless the channel is full.
func offer[T any](to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	default:
		return false
	}
}

// now has the precision that the database keeps.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
