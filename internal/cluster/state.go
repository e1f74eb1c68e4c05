package cluster

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/suggest"
)

// state is what a cluster should be. It is stored, so its JSON form may only gain fields.
type state struct {
	// ID has a column of its own, which the first save fills.
	ID   int64  `json:"-"`
	Name string `json:"name"`
	// Revision is 0 for a cluster that does not exist yet.
	Revision int64 `json:"revision"`
	// Version is the one that the last apply began with, and Source is its file.
	Version int64          `json:"version"`
	Source  []byte         `json:"source"`
	Choices layout.Choices `json:"choices"`
	// Racks gives the rack of each of the cluster's hosts.
	Racks map[string]string `json:"racks"`
	// Unplaced holds those that are there only because it is the fallback.
	Unplaced set            `json:"unplaced,omitempty"`
	Services []serviceState `json:"services"`
	// Snapshot is that of the last apply.
	Snapshot string `json:"snapshot,omitempty"`
	// Leaving lists, by service, the components that an apply has yet to finish removing.
	Leaving map[string][]string `json:"leaving,omitempty"`
	// Records holds those that are written by hand, by name.
	Records map[string]render.Record `json:"records,omitempty"`
	// Imports holds the digests of other clusters' records as they were applied, by full name.
	Imports map[string]string `json:"imports,omitempty"`
	// Made holds, by a claim's ID, the digest of the record under which it was last created.
	Made map[string]string `json:"made,omitempty"`
	// Released lists the claims that an apply has yet to delete.
	Released []layout.ReleasedClaim `json:"released,omitempty"`
	// FormerReads is what its services and claims named before, until an apply has run to its end.
	// One that fails can leave them as they were.
	FormerReads map[string][]string `json:"former_reads,omitempty"`
	memory
	// Facts is the digest of what its hosts said about themselves.
	Facts string `json:"facts"`
	// SettledVersion is the last whose apply ran to its end.
	SettledVersion int64 `json:"settled_version"`
	// Settled means that the last apply ran to its end.
	Settled bool `json:"settled"`
}

type serviceState struct {
	Name string `json:"name"`
	// Snapshot is that of the last apply that touched it.
	Snapshot string `json:"snapshot,omitempty"`
	// Software is what was asked for, which need not be what a host has.
	Software string `json:"software"`
	// Source is where that comes from.
	Source render.Software `json:"source"`
	// Reads lists the full names of the records that it uses, and Uses the cluster's own services behind them.
	Reads []string `json:"reads,omitempty"`
	Uses  []string `json:"uses,omitempty"`
	// After lists, for each component, the layout.Key of those that start before it.
	After map[string][]string `json:"after,omitempty"`
	// Waits is the further order that scripted services ask of its commands.
	Waits []layout.Wait `json:"waits,omitempty"`
	// Rules holds, by component, what its pack says about changing it.
	Rules   map[string]rules `json:"rules,omitempty"`
	Upgrade *upgrade         `json:"upgrade,omitempty"`
	// Stopped keeps the service down through applies, until it is started.
	Stopped bool          `json:"stopped,omitempty"`
	Record  render.Record `json:"record"`
	// NextRecord takes the place of Record once the service runs as that says.
	NextRecord render.Record                    `json:"next_record,omitempty"`
	Commands   map[string]render.ServiceCommand `json:"commands,omitempty"`
	Check      *render.Check                    `json:"check,omitempty"`
	Instances  []placed                         `json:"instances"`
}

// placed sums up an instance. The whole of it is the blob with its Digest.
type placed struct {
	render.Ref
	ID            int           `json:"id,omitempty"`
	Address       string        `json:"address,omitempty"`
	Digest        string        `json:"digest"`
	RestartDigest string        `json:"restart_digest"`
	ReloadDigest  string        `json:"reload_digest"`
	Ports         []render.Port `json:"ports,omitempty"`
}

func (s *state) service(name string) *serviceState {
	index := slices.IndexFunc(s.Services, func(service serviceState) bool { return service.Name == name })
	if index < 0 {
		return nil
	}
	return &s.Services[index]
}

// selected returns the named service, or all of them for "".
func (s *state) selected(name string) ([]serviceState, error) {
	if name == "" {
		return s.Services, nil
	}
	if service := s.service(name); service != nil {
		return []serviceState{*service}, nil
	}
	return nil, noSuchService(Target{Cluster: s.Name, Service: name}, sortedKeys(s.Choices.Definitions))
}

// loadState returns an empty state for a cluster that does not exist.
func loadState(ctx context.Context, q db.Querier, name string) (*state, error) {
	loaded, err := scanState(q.QueryRowContext(ctx, `SELECT id, state FROM clusters WHERE name = $1`, name))
	if errors.Is(err, sql.ErrNoRows) {
		return &state{Name: name}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load the cluster %s: %w", name, err)
	}
	return loaded, nil
}

func scanState(row interface{ Scan(...any) error }) (*state, error) {
	loaded := &state{}
	var body []byte
	if err := row.Scan(&loaded.ID, &body); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body, loaded); err != nil {
		return nil, err
	}
	// A state without a stack was saved when there was only one.
	loaded.Choices.Stack = cmp.Or(loaded.Choices.Stack, store.DefaultStack)
	return loaded, nil
}

// Names lists the clusters in order.
func (m *Manager) Names(ctx context.Context) ([]string, error) {
	return db.Collect(ctx, m.db, func(rows *sql.Rows) (name string, err error) {
		err = rows.Scan(&name)
		return name, err
	}, `SELECT name FROM clusters ORDER BY name`)
}

func (m *Manager) requireCluster(ctx context.Context, name string) error {
	names, err := m.Names(ctx)
	if err == nil && !slices.Contains(names, name) {
		return noSuchCluster(name, names)
	}
	return err
}

func noSuchCluster(name string, names []string) error {
	return refuse(db.ErrNotFound, "there is no cluster %q%s", name, suggest.Hint(name, names))
}

// existing returns a state that is the caller's own.
func (m *Manager) existing(ctx context.Context, name string) (*state, error) {
	current, err := m.glance(ctx, name)
	if err != nil {
		return nil, err
	}
	return current.editable()
}

// clusters holds the state of every cluster, by name.
type clusters map[string]*state

// amend is how a step of the operation that holds a cluster changes its state.
func (m *Manager) amend(ctx context.Context, cluster string, change func(*state)) error {
	defer m.amending.lock(cluster)()
	current, err := m.existing(ctx, cluster)
	if err != nil {
		return err
	}
	change(current)
	return m.glances.save(ctx, m.db, current)
}

// save must be called only by the holder of the cluster's scope.
func (s *state) save(ctx context.Context, q db.Querier, stamp string) error {
	body, err := json.Marshal(s)
	if err != nil {
		return err
	}
	err = q.QueryRowContext(ctx, `UPDATE clusters SET revision = $1, state = $2, stamp = $4 WHERE name = $3 RETURNING id`, s.Revision, body, s.Name, stamp).Scan(&s.ID)
	if !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if s.ID, err = db.Next(ctx, q, "clusters"); err != nil {
		return err
	}
	_, err = q.ExecContext(ctx, `INSERT INTO clusters (id, name, revision, state, stamp) VALUES ($1, $2, $3, $4, $5)`, s.ID, s.Name, s.Revision, body, stamp)
	return err
}

// requireRevision refuses work that was prepared from another revision of a cluster.
func requireRevision(ctx context.Context, q db.Querier, name string, revision int64) error {
	var current int64
	err := q.QueryRowContext(ctx, `SELECT revision FROM clusters WHERE name = $1`, name).Scan(&current)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if current != revision {
		return refuse(ErrStale, "the cluster %s has changed in the meantime; try again", name)
	}
	return nil
}

func markInitialised(ctx context.Context, q db.Querier, ref render.Ref) error {
	_, err := q.ExecContext(ctx, `INSERT INTO initialised (cluster, service, component, host) VALUES ($1, $2, $3, $4)
		ON CONFLICT DO NOTHING`, ref.Cluster, ref.Service, ref.Component, ref.Host)
	return err
}

func unmarkInitialised(ctx context.Context, q db.Querier, ref render.Ref) error {
	_, err := q.ExecContext(ctx, `DELETE FROM initialised WHERE cluster = $1 AND service = $2 AND component = $3 AND host = $4`,
		ref.Cluster, ref.Service, ref.Component, ref.Host)
	return err
}

func initialised(ctx context.Context, q db.Querier, cluster string) (map[render.Ref]bool, error) {
	refs, err := db.Collect(ctx, q, func(rows *sql.Rows) (ref render.Ref, err error) {
		err = rows.Scan(&ref.Cluster, &ref.Service, &ref.Component, &ref.Host)
		return ref, err
	}, `SELECT cluster, service, component, host FROM initialised WHERE cluster = $1`, cluster)
	marked := map[render.Ref]bool{}
	for _, ref := range refs {
		marked[ref] = true
	}
	return marked, err
}

func loadInstance(ctx context.Context, q db.Querier, digest string) (*render.Instance, error) {
	body, err := db.Blob(ctx, q, digest)
	if err != nil {
		return nil, fmt.Errorf("cannot load the instance %s: %w", digest, err)
	}
	instance := &render.Instance{}
	return instance, json.Unmarshal(body, instance)
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

func keyOf(ref render.Ref) string { return layout.Key(ref.Service, ref.Component) }
