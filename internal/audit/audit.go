// Package audit keeps the log of who changed what, or tried to.
package audit

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"
	"unicode"

	"howdah.dev/howdah/internal/db"
)

// The outcomes.
const (
	// Unknown is that of a request that is under way, or during which the server died.
	Unknown = "unknown"
	Done    = "done"
	// Refused means that the caller was not known, or not allowed.
	Refused = "refused"
	Failed  = "failed"
)

const longestText = 500

// Entry is one request. No field may be given a secret, a body or a query.
type Entry struct {
	// ID rises with time. Add sets it, and Time follows from it.
	ID                      int64
	Time                    time.Time
	User, Token, Address    string
	Action, Target, Cluster string
	Outcome, Detail         string
}

// Query chooses entries. What is empty chooses all.
type Query struct {
	User, Cluster, Outcome string
	Since                  time.Time
	// Before is the ID of the last entry of the page before.
	Before int64
	Limit  int
}

var ids struct {
	sync.Mutex
	last int64
}

func nextID() int64 {
	ids.Lock()
	defer ids.Unlock()
	ids.last = max(ids.last+1, time.Now().UnixMicro())
	return ids.last
}

// Add stores an entry, and returns its ID.
func Add(ctx context.Context, q db.Querier, e Entry) (int64, error) {
	for {
		id := nextID()
		added, err := db.Changed(ctx, q, `INSERT INTO audit_entries (id, user_name, token_id, address, action, target, cluster, outcome, detail)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`,
			id, plain(e.User), e.Token, plain(e.Address), plain(e.Action), plain(e.Target), plain(e.Cluster), e.Outcome, plain(e.Detail))
		if err != nil {
			return 0, fmt.Errorf("cannot write the audit log: %w", err)
		} else if added {
			return id, nil
		}
	}
}

// Settle completes an entry that was added before its outcome was known.
func Settle(ctx context.Context, q db.Querier, e Entry) error {
	_, err := q.ExecContext(ctx, `UPDATE audit_entries SET cluster = $2, outcome = $3, detail = $4 WHERE id = $1`,
		e.ID, plain(e.Cluster), e.Outcome, plain(e.Detail))
	return err
}

// List returns the newest entries first.
func List(ctx context.Context, q db.Querier, query Query) ([]Entry, error) {
	if query.Before == 0 {
		query.Before = math.MaxInt64
	}
	return db.Collect(ctx, q, func(rows *sql.Rows) (e Entry, err error) {
		err = rows.Scan(&e.ID, &e.User, &e.Token, &e.Address, &e.Action, &e.Target, &e.Cluster, &e.Outcome, &e.Detail)
		e.Time = time.UnixMicro(e.ID).UTC().Truncate(time.Millisecond)
		return e, err
	}, `SELECT id, user_name, token_id, address, action, target, cluster, outcome, detail FROM audit_entries
		WHERE id < $1 AND id >= $2 AND $3 IN ('', user_name) AND $4 IN ('', cluster) AND $5 IN ('', outcome) ORDER BY id DESC LIMIT $6`,
		query.Before, query.Since.UnixMicro(), plain(query.User), plain(query.Cluster), plain(query.Outcome), query.Limit)
}

// Prune deletes the entries from before a time, in batches that keep no other writer waiting.
func Prune(ctx context.Context, q db.Querier, before time.Time) error {
	for {
		deleted, err := db.Changed(ctx, q,
			`DELETE FROM audit_entries WHERE id IN (SELECT id FROM audit_entries WHERE id < $1 ORDER BY id LIMIT 5000)`, before.UnixMicro())
		if err != nil || !deleted {
			return err
		}
	}
}

// plain makes a stranger's text one short line that any database and terminal can take.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, strings.ToValidUTF8(text[:min(len(text), longestText)], "\ufffd"))
}
