package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/survey"
)

// glance is a cluster's state for those who only look, and so can share one copy and what follows from it.
// Decoding the state of thousands of hosts takes longer than a page may.
type glance struct {
	stamp string
	*state
	applied func() *preview
	// byRack lists the hosts by rack, and then by name.
	byRack   func() []string
	layout   func() []survey.Finding
	readings readings
	ports    sync.Map

	lock      sync.Mutex
	factsAt   int64
	factsSeen string
}

func newGlance(stamp string, s *state) *glance {
	return &glance{
		stamp: stamp, state: s,
		applied: sync.OnceValue(func() *preview { return previewOf(s, "") }),
		layout:  sync.OnceValue(func() []survey.Finding { return s.rackSite(nil).LayoutFindings() }),
		byRack: sync.OnceValue(func() []string {
			hosts := sortedKeys(s.Racks)
			slices.SortStableFunc(hosts, func(a, b string) int { return strings.Compare(s.Racks[a], s.Racks[b]) })
			return hosts
		}),
	}
}

// facts is factsDigest, worked out again only when some host has described itself.
func (g *glance) facts(hosts *fleet.Fleet) string {
	g.lock.Lock()
	defer g.lock.Unlock()
	if revision := hosts.FactsRevision(); g.factsSeen == "" || g.factsAt != revision {
		g.factsAt, g.factsSeen = revision, g.factsDigest(hosts.ByName())
	}
	return g.factsSeen
}

// Glances holds the last glance at each cluster. The zero value is ready for use.
type Glances struct {
	// saved holds what this server has written, until a reader finds it committed.
	last, saved sync.Map
	loading     locks
}

// readStamps lists each cluster's name and stamp.
func readStamps(ctx context.Context, q db.Querier) ([][2]string, error) {
	stamps, err := db.Collect(ctx, q, func(rows *sql.Rows) (row [2]string, err error) {
		err = rows.Scan(&row[0], &row[1])
		return row, err
	}, `SELECT name, stamp FROM clusters ORDER BY name`)
	if err != nil {
		return nil, fmt.Errorf("cannot list the clusters: %w", err)
	}
	return stamps, nil
}

// all returns the clusters by name, or only one if a name is given.
func (g *Glances) all(ctx context.Context, q db.Querier, only ...string) (map[string]*glance, error) {
	stamps, err := readStamps(ctx, q)
	all := map[string]*glance{}
	for _, row := range stamps {
		if name := row[0]; len(only) == 0 || only[0] == name {
			if all[name], err = g.at(ctx, q, name, row[1]); err != nil {
				return nil, err
			}
		}
	}
	return all, err
}

// at may find a state that is newer than the stamp, which the next caller then loads again.
func (g *Glances) at(ctx context.Context, q db.Querier, name, stamp string) (*glance, error) {
	// A caller in a transaction must not wait for one that waits for a connection.
	if _, alone := q.(*db.DB); alone {
		defer g.loading.lock(name)()
	}
	if known, found := g.last.Load(name); found && known.(*glance).stamp == stamp {
		return known.(*glance), nil
	}
	if known, found := g.saved.Load(name); found && known.(*glance).stamp == stamp {
		g.last.Store(name, known)
		g.saved.CompareAndDelete(name, known)
		return known.(*glance), nil
	}
	loaded, err := loadState(ctx, q, name)
	if err != nil {
		return nil, err
	}
	fresh := newGlance(stamp, loaded)
	g.last.Store(name, fresh)
	return fresh, nil
}

// save stores a state, which nobody may edit afterwards, and spares its readers the decoding.
// If q's transaction fails, nobody ever finds the stamp.
func (g *Glances) save(ctx context.Context, q db.Querier, s *state) error {
	stamp := rand.Text()
	s.Choices.Stack = cmp.Or(s.Choices.Stack, store.DefaultStack)
	if err := s.save(ctx, q, stamp); err != nil {
		return err
	}
	g.saved.Store(s.Name, newGlance(stamp, s))
	return nil
}

func (m *Manager) glance(ctx context.Context, name string) (*glance, error) {
	found, err := m.glances.all(ctx, m.db, name)
	if err != nil || found[name] != nil {
		return found[name], err
	}
	names, err := m.Names(ctx)
	return nil, cmp.Or(err, noSuchCluster(name, names))
}

// glancedClusters returns every state, for those who only look.
func (m *Manager) glancedClusters(ctx context.Context) (clusters, error) {
	return m.glances.states(ctx, m.db)
}

func (g *Glances) states(ctx context.Context, q db.Querier) (clusters, error) {
	glances, err := g.all(ctx, q)
	all := clusters{}
	for name, one := range glances {
		all[name] = one.state
	}
	return all, err
}

// glancedService needs a target that names a service.
func (m *Manager) glancedService(ctx context.Context, target Target) (*serviceState, error) {
	current, err := m.glance(ctx, target.Cluster)
	if err != nil {
		return nil, err
	}
	if service := current.service(target.Service); service != nil {
		return service, nil
	}
	return nil, noSuchService(target, sortedKeys(current.Choices.Definitions))
}
