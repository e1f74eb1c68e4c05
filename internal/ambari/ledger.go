package ambari

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"howdah.dev/howdah/internal/db"
)

// The kinds of entry, with what their names and notes are.
const (
	kindRequest = "request" // an operation's ID, and the request's context
	kindGroup   = "group"   // SERVICE/GROUP, and its description
	kindTag     = "tag"     // TYPE/TAG, and the version of the cluster file
)

// ledger keeps the numbers and words that Ambari's callers have for things of Howdah's.
type ledger struct{ database *db.DB }

type entry struct {
	id         int64
	name, note string
}

// entries returns a cluster's, oldest first.
func (l ledger) entries(ctx context.Context, kind, cluster string) ([]entry, error) {
	return db.Collect(ctx, l.database, func(rows *sql.Rows) (e entry, err error) {
		err = rows.Scan(&e.id, &e.name, &e.note)
		return e, err
	}, `SELECT id, name, note FROM ambari_entries WHERE kind = $1 AND cluster = $2 ORDER BY id`, kind, cluster)
}

// enter returns a name's entry, which it makes if there is none. An empty note replaces no other.
func (l ledger) enter(ctx context.Context, kind, cluster, name, note string) (entry, error) {
	e := entry{name: strings.ReplaceAll(name, "\x00", "")} // PostgreSQL cannot store that
	err := l.database.InTx(ctx, func(tx db.Querier) error {
		id, err := db.Next(ctx, tx, "ambari "+kind)
		if err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `INSERT INTO ambari_entries (kind, cluster, name, id, note) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (kind, cluster, name) DO UPDATE SET note = COALESCE(NULLIF(excluded.note, ''), ambari_entries.note) RETURNING id, note`,
			kind, cluster, e.name, id, strings.ReplaceAll(note, "\x00", "")).Scan(&e.id, &e.note)
	})
	if err != nil {
		return e, fmt.Errorf("cannot number the %s %s: %w", kind, name, err)
	}
	return e, nil
}

// number returns the entry of each name, and makes those of things that came about by other ways than this API.
func (l ledger) number(ctx context.Context, kind, cluster string, names []string) (map[string]entry, error) {
	known, err := l.entries(ctx, kind, cluster)
	byName := map[string]entry{}
	for _, e := range known {
		byName[e.name] = e
	}
	for i := 0; i < len(names) && err == nil; i++ {
		if _, found := byName[names[i]]; !found {
			byName[names[i]], err = l.enter(ctx, kind, cluster, names[i], "")
		}
	}
	return byName, err
}
