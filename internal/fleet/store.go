package fleet

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/wire"
)

const (
	// saveBatch keeps each transaction short, since SQLite has one writer.
	saveBatch = 250
	// lastSeenInterval bounds how stale a quiet host's LastSeen is after the server crashes.
	lastSeenInterval = 15 * time.Minute
	writeTimeout     = time.Minute
)

// observed is the JSON in the column of that name.
type observed struct {
	Version   string                `json:"version"`
	Facts     wire.Facts            `json:"facts"`
	Instances []wire.InstanceStatus `json:"instances"`
}

func loadMembers(ctx context.Context, q db.Querier) (map[string]*member, error) {
	rows, err := db.Collect(ctx, q, scanMember, `SELECT name, key_digest, generation, joined_at, last_seen, observed FROM hosts`)
	if err != nil {
		return nil, err
	}
	members := make(map[string]*member, len(rows))
	for _, m := range rows {
		members[m.Name] = m
	}
	return members, nil
}

func scanMember(rows *sql.Rows) (*member, error) {
	var (
		m        member
		joinedAt int64
		lastSeen sql.NullInt64
		encoded  []byte
		last     observed
	)
	if err := rows.Scan(&m.Name, &m.keyDigest, &m.generation, &joinedAt, &lastSeen, &encoded); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &last); err != nil {
		return nil, fmt.Errorf("host %s: %w", m.Name, err)
	}
	m.Version, m.Facts, m.Instances = last.Version, last.Facts, last.Instances
	m.JoinedAt = time.UnixMilli(joinedAt).UTC()
	if lastSeen.Valid {
		m.LastSeen = time.UnixMilli(lastSeen.Int64).UTC()
	}
	return &m, nil
}

// writeContext outlives ctx: a write that is interrupted may still commit, and
// memory would then disagree with the database.
func writeContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
}

var errNameTaken = errors.New("the name belongs to another key")

// claimName records a host's key, and returns when the name first joined.
func claimName(ctx context.Context, q db.Querier, name, keyDigest string, mayReplace bool) (time.Time, error) {
	var joinedAt int64
	err := q.QueryRowContext(ctx, `
		INSERT INTO hosts (name, key_digest, joined_at, observed) VALUES ($1, $2, $3, '{}')
		ON CONFLICT (name) DO UPDATE SET key_digest = excluded.key_digest, generation = CASE WHEN $4 THEN 0 ELSE hosts.generation END
		WHERE $4 OR hosts.key_digest = excluded.key_digest
		RETURNING joined_at`, name, keyDigest, now().UnixMilli(), mayReplace).Scan(&joinedAt)
	if errors.Is(err, sql.ErrNoRows) {
		return time.Time{}, errNameTaken
	}
	return time.UnixMilli(joinedAt).UTC(), err
}

func deleteHost(ctx context.Context, q db.Querier, name string) error {
	ctx, cancel := writeContext(ctx)
	defer cancel()
	_, err := q.ExecContext(ctx, `DELETE FROM hosts WHERE name = $1`, name)
	return err
}

// keepSaving saves what changes until ctx ends.
func (f *Fleet) keepSaving(ctx context.Context) {
	ticker := time.NewTicker(f.timing.saveInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			f.save(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// save writes the hosts that have changed. Those it cannot write are left for next time.
func (f *Fleet) save(ctx context.Context) {
	f.mu.Lock()
	members := slices.Collect(maps.Keys(f.unsaved))
	f.mu.Unlock()
	for batch := range slices.Chunk(members, saveBatch) {
		if err := f.saveMembers(ctx, batch); err != nil {
			f.log.Warn("cannot save what hosts reported", "error", err)
			return
		}
	}
}

func (f *Fleet) saveMembers(ctx context.Context, members []*member) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	ctx, cancel := writeContext(ctx)
	defer cancel()

	hosts := f.takeUnsaved(members)
	var rows [][]any
	for _, host := range hosts {
		encoded, err := json.Marshal(observed{host.Version, host.Facts, host.Instances})
		if err != nil { // trying again cannot help, and must not hold up the others
			f.log.Warn("cannot save what a host reported", "host", host.Name, "error", err)
			continue
		}
		lastSeen := sql.NullInt64{Int64: host.LastSeen.UnixMilli(), Valid: !host.LastSeen.IsZero()}
		rows = append(rows, []any{host.Name, revoked, host.JoinedAt.UnixMilli(), lastSeen, string(encoded)})
	}
	// Every member has its row. An upsert is how both databases update many at once, which a handover waits for.
	err := f.db.InTx(ctx, func(tx db.Querier) error {
		return db.InsertRows(ctx, tx, `INSERT INTO hosts (name, key_digest, joined_at, last_seen, observed) VALUES %s
			ON CONFLICT (name) DO UPDATE SET last_seen = excluded.last_seen, observed = excluded.observed`, rows)
	})
	if err != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, host := range hosts {
			f.unsaved[f.members[host.Name]] = struct{}{}
		}
	}
	return err
}

// takeUnsaved copies those of the members that are still unsaved, and marks them saved.
func (f *Fleet) takeUnsaved(members []*member) []Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	var hosts []Host
	for _, m := range members {
		if _, unsaved := f.unsaved[m]; unsaved {
			delete(f.unsaved, m)
			m.savedAt = m.LastSeen
			hosts = append(hosts, m.Host)
		}
	}
	return hosts
}
