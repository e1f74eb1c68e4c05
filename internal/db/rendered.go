package db

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// blobsPerQuery stays low because the time SQLite takes to parse a statement is quadratic in its placeholders.
	blobsPerQuery = 50
	sweepBatch    = 200
)

// PutRendered stores contents, which are given by their digests, as blobs that SweepRendered may
// remove. One that is there already counts as in use again. The order is that of PutBlobs.
func PutRendered(ctx context.Context, d *DB, contents map[string][]byte) error {
	if len(contents) == 0 {
		return nil
	}
	return d.InTx(ctx, func(tx Querier) error {
		var rows [][]any
		for _, name := range slices.Sorted(maps.Keys(contents)) {
			rows = append(rows, []any{name, notNull(contents[name]), true})
		}
		return InsertRows(ctx, tx, `INSERT INTO blobs (digest, content, rendered) VALUES %s
			ON CONFLICT (digest) DO UPDATE SET unused_since = NULL WHERE blobs.unused_since IS NOT NULL`, rows)
	})
}

// EachBlob passes on those of the named blobs that exist. Take must not use the database.
func EachBlob(ctx context.Context, q Querier, names []string, take func(name string, content []byte) error) error {
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(names))), blobsPerQuery) {
		arguments := make([]any, len(batch))
		for i, name := range batch {
			arguments[i] = name
		}
		_, err := Collect(ctx, q, func(rows *sql.Rows) (name string, err error) {
			var content []byte
			if err := rows.Scan(&name, &content); err != nil {
				return name, err
			}
			return name, take(name, content)
		}, `SELECT digest, content FROM blobs WHERE digest IN `+tuple(1, len(batch)), arguments...)
		if err != nil {
			return err
		}
	}
	return nil
}

// Blobs returns those of the named blobs that exist.
func Blobs(ctx context.Context, q Querier, names []string) (map[string][]byte, error) {
	contents := make(map[string][]byte, len(names))
	return contents, EachBlob(ctx, q, names, func(name string, content []byte) error {
		contents[name] = content
		return nil
	})
}

// SweepRendered notes which rendered blobs are not in use now, and removes those that have not been since
// before a time. It works in small transactions. A blob that is put meanwhile is not removed.
func SweepRendered(ctx context.Context, d *DB, inUse map[string]bool, before time.Time) (removed int, err error) {
	type row struct {
		name        string
		unusedSince sql.NullInt64
	}
	now := time.Now().UnixMilli()
	for after := ""; ; {
		batch, err := Collect(ctx, d, func(rows *sql.Rows) (r row, err error) {
			err = rows.Scan(&r.name, &r.unusedSince)
			return r, err
		}, `SELECT digest, unused_since FROM blobs WHERE rendered AND digest > $1 ORDER BY digest LIMIT $2`, after, sweepBatch)
		if err != nil || len(batch) == 0 {
			return removed, err
		}
		after = batch[len(batch)-1].name
		due := slices.DeleteFunc(batch, func(r row) bool {
			if inUse[r.name] {
				return !r.unusedSince.Valid
			}
			return r.unusedSince.Valid && r.unusedSince.Int64 >= before.UnixMilli()
		})
		if len(due) == 0 {
			continue
		}
		slices.SortFunc(due, func(a, b row) int { return strings.Compare(a.name, b.name) }) // the order of a put, whatever the collation
		err = d.InTx(ctx, func(tx Querier) (err error) {
			for _, r := range due {
				gone := false
				if inUse[r.name] || !r.unusedSince.Valid {
					_, err = tx.ExecContext(ctx, `UPDATE blobs SET unused_since = $2 WHERE digest = $1`, r.name, sql.NullInt64{Int64: now, Valid: !inUse[r.name]})
				} else {
					gone, err = Changed(ctx, tx, `DELETE FROM blobs WHERE digest = $1 AND rendered AND unused_since < $2`, r.name, before.UnixMilli())
				}
				if err != nil {
					return err
				} else if gone {
					removed++
				}
			}
			return nil
		})
		if err = cmp.Or(err, Yield(ctx)); err != nil {
			return removed, err
		}
	}
}
