// Package cluster runs clusters on hosts. It compares a cluster file with what the
// agents report, shows the difference as a plan, and applies it as an operation.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/secret/vault"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/store"
)

// The kinds of refusal. An error that matches one has a message fit to show to users.
var (
	// ErrInvalid means that the request was wrong.
	ErrInvalid = errors.New("invalid request")
	// ErrConflict means that the request does not fit the present state.
	ErrConflict = errors.New("conflict")
	// ErrStale means that the cluster, or a definition that it needs, has changed since the work was prepared.
	ErrStale = errors.New("stale")
	// ErrEditConflict means that someone else has saved a change which the edit would lose.
	ErrEditConflict = errors.New("edit conflict")
	// ErrUnconfirmed means that a plan lacks a confirmation.
	ErrUnconfirmed = errors.New("unconfirmed")
)

type refusal struct {
	kind    error
	message string
}

func refuse(kind error, format string, args ...any) error {
	return &refusal{kind: kind, message: fmt.Sprintf(format, args...)}
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.kind }

// Manager is the one way to look at and change clusters. It is safe for concurrent use.
type Manager struct {
	db         *db.DB
	store      *store.Store
	fleet      *fleet.Fleet
	software   *software.Cache
	operations *operation.Engine
	vault      *vault.Vault
	claimers   discovery.Claimers
	glances    *Glances
	startedAt  time.Time
	// saving orders the saves of versions, and amending those of an operation's parallel steps.
	saving, amending locks
	// memos holds the last memo about each subject.
	memos       sync.Map
	remembering locks
	// previews holds the last *preview of each cluster, by name.
	previews sync.Map
	// renderings holds the *rendering of each cluster that has one.
	renderings sync.Map
	// latest holds the ID of each cluster's last operation, until it no longer excuses any instance.
	latest sync.Map
	// audits holds what was last audited of each cluster's racks.
	audits sync.Map
	// sights holds the last sight of each cluster, and wantedSights takes the names of those that need a newer one.
	sights       sync.Map
	wantedSights chan string
	presence     presence
}

// Config is what a Manager works with.
type Config struct {
	DB         *db.DB
	Store      *store.Store
	Fleet      *fleet.Fleet
	Software   *software.Cache
	Operations *operation.Engine
	Vault      *vault.Vault
	Claimers   discovery.Claimers
	// Glances is shared with the store.
	Glances *Glances
}

// Caller identifies who asks for an operation.
type Caller struct {
	User string
	// IdempotencyKey makes a repeat of the request return the first operation.
	IdempotencyKey string
}

// New returns a manager, and teaches the engine its kinds of step.
func New(c Config) *Manager {
	m := &Manager{
		db: c.DB, store: c.Store, fleet: c.Fleet, software: c.Software, operations: c.Operations,
		vault: c.Vault, claimers: c.Claimers, glances: c.Glances, startedAt: time.Now(), wantedSights: make(chan string, 64),
	}
	m.handleSteps()
	return m
}

// hosts returns the fleet by name, in a map that others share. Soon after the server's start, it first gives the
// wanted hosts time to reconnect, so that they are not mistaken for offline.
func (m *Manager) hosts(ctx context.Context, wanted []string) map[string]fleet.Host {
	m.fleet.AwaitReturn(ctx, wanted)
	return m.fleet.ByName()
}

// hostsOf is hosts, with those of a cluster as the wanted ones.
func (m *Manager) hostsOf(ctx context.Context, current *state) map[string]fleet.Host {
	if !m.fleet.Reconnecting() {
		return m.fleet.ByName()
	}
	return m.hosts(ctx, sortedKeys(current.Racks))
}

// scope is what an operation reserves to have a cluster to itself.
func scope(cluster string) string { return "cluster/" + cluster }

// NameIn names the cluster that an operation works on, or returns "".
func NameIn(op operation.Operation) string {
	for _, held := range op.Scopes {
		if name, found := strings.CutPrefix(held, scope("")); found {
			return name
		}
	}
	return ""
}

// requireIdle refuses to plan from a cluster that is changing.
func (m *Manager) requireIdle(ctx context.Context, cluster string) error {
	holder, busy, err := m.operations.Holder(ctx, scope(cluster))
	if err == nil && busy {
		return &operation.ConflictError{Scope: scope(cluster), OperationID: holder.ID, Title: holder.Title}
	}
	return err
}

// submit starts an operation that has a cluster to itself.
func (m *Manager) submit(ctx context.Context, caller Caller, cluster string, request operation.Request) (operation.Operation, error) {
	request.Owner, request.IdempotencyKey, request.Scopes = caller.User, caller.IdempotencyKey, append(request.Scopes, scope(cluster))
	accepted, err := m.operations.Submit(ctx, request)
	if err == nil {
		m.latest.Store(cluster, accepted.ID)
	}
	return accepted, store.Reserved(err)
}

// RemoveHost forgets a host. One that is online must first be taken out of its
// clusters, so that nothing is left running there unwatched.
func (m *Manager) RemoveHost(ctx context.Context, name string) error {
	host, joined := m.hosts(ctx, []string{name})[name]
	if !joined {
		return refuse(db.ErrNotFound, "no host named %q has joined", name)
	}
	if host.Online && len(host.Instances) > 0 {
		return refuse(ErrConflict, "%s still runs %s; take the host out of the cluster file and apply that first", name, host.Instances[0].Ref)
	}
	return m.fleet.Remove(ctx, name)
}
