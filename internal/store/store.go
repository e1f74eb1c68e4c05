// Package store decides which definitions of services are in effect.
//
// An upload stores bytes. An import puts a release into the inventory. Enabling makes it
// active, and the active releases with their bindings are a snapshot, from which clusters
// are rendered. None of this touches a host.
//
// Every change is a plan and then an operation. A plan holds a delta, not a result, so
// that it can be carried over unrelated changes. Publishing appends that delta to a
// journal, whose sum is the store's state.
package store

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/local/mirror"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/mpack/signature"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/store/hook"
)

// OperationKind is the kind of every operation of the store.
const OperationKind = "store"

// Config describes a store.
type Config struct {
	DB *db.DB
	// Dir holds the archives, and what hooks write.
	Dir        string
	Operations *operation.Engine
	// Clusters tells what is deployed.
	Clusters func(context.Context, db.Querier) ([]Cluster, error)
	// Limits that are zero take their default.
	Limits mpack.Limits
	// TrustedKeys, if there are any, must have signed every pack but the built-in ones.
	TrustedKeys []signature.Key
	// DeferHooks has Start leave the hooks that wait for it to a later start.
	DeferHooks bool
	Log        *slog.Logger

	// The rest is set only where servers share a database.

	// ServerID tells this server's attempts at hooks from those of others.
	ServerID string
	// Mirror gives every server the archives.
	Mirror mirror.Mirror
	// Confirm fails unless this server still coordinates. It is asked before a hook is launched.
	Confirm func() error
}

// Store is the one way to look at and change definitions. It is safe for concurrent use.
// Its refusals are of type *mpack.Error, and any other error is a fault.
type Store struct {
	config Config
	db     *db.DB
	engine *operation.Engine
	shelf  *mpack.Shelf
	runner *hook.Runner

	// online is set once the server may be serving, when hooks of server scope must not start.
	online atomic.Bool
	// collecting keeps a collection apart from all that makes a new reference to an archive.
	collecting sync.RWMutex

	// The rest are caches. None has a lock, because a transaction may need them.
	latest      atomic.Pointer[state]
	effective   atomic.Pointer[View]
	archives    sync.Map // of *archive, by digest
	offers      sync.Map // of *offering, by release ID
	definitions sync.Map // of *pack.Service, by the definition's digest
	verdicts    sync.Map // of a definition's obstacles
}

// Open returns a store, and teaches the engine its kinds of step. Call Start next.
func Open(ctx context.Context, config Config) (*Store, error) {
	shelf, err := mpack.OpenShelf(filepath.Join(config.Dir, "archives"), config.Limits)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	shelf.MirrorTo(cmp.Or(config.Mirror, mirror.None))
	s := &Store{config: config, db: config.DB, engine: config.Operations, shelf: shelf, runner: hook.NewRunner(filepath.Join(config.Dir, "hooks"))}
	s.latest.Store(emptyState())
	if _, err := s.current(ctx, s.db); err != nil {
		return nil, err
	}
	s.handleSteps()
	s.engine.GuardCancel(OperationKind, guardCancel)
	return s, nil
}

// Limits returns the bounds on an upload.
func (s *Store) Limits() mpack.Limits { return s.shelf.Limits() }

func sortedKeys[T any](m map[string]T) []string { return listOf(slices.Sorted(maps.Keys(m))) }

// set returns the names of all the lists in order, each once.
func set(lists ...[]string) []string {
	return listOf(slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...)))))
}

// listOf keeps JSON from having null for an empty list.
func listOf[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func without[T comparable](items, unwanted []T) []T {
	skip := make(map[T]bool, len(unwanted))
	for _, item := range unwanted {
		skip[item] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return skip[item] })
}

func packName(release string) string {
	name, _, _ := mpack.SplitID(release)
	return name
}

// compareReleases orders release IDs by name, and then from old to new.
func compareReleases(a, b string) int {
	aName, aVersion, _ := mpack.SplitID(a)
	bName, bVersion, _ := mpack.SplitID(b)
	if aName != bName {
		return cmp.Compare(aName, bName)
	}
	return cmp.Or(mpack.CompareVersions(aVersion, bVersion), cmp.Compare(a, b))
}
