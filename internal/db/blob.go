package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/digest"
)

// PutBlob stores content under its digest for good, and returns the digest.
func PutBlob(ctx context.Context, q Querier, content []byte) (string, error) {
	name := digest.Of(content)
	_, err := q.ExecContext(ctx, `INSERT INTO blobs (digest, content) VALUES ($1, $2)
		ON CONFLICT (digest) DO UPDATE SET rendered = FALSE WHERE blobs.rendered`, name, notNull(content))
	return name, err
}

// notNull keeps a nil slice from being stored as NULL.
func notNull(content []byte) []byte {
	if content == nil {
		return []byte{}
	}
	return content
}

// PutBlobs stores several in one transaction. Their order is that of their
// digests, so that two callers with blobs in common cannot deadlock.
func PutBlobs(ctx context.Context, d *DB, contents [][]byte) error {
	byDigest := map[string][]byte{}
	for _, content := range contents {
		byDigest[digest.Of(content)] = content
	}
	return d.InTx(ctx, func(tx Querier) error {
		for _, name := range slices.Sorted(maps.Keys(byDigest)) {
			if _, err := PutBlob(ctx, tx, byDigest[name]); err != nil {
				return err
			}
		}
		return nil
	})
}

// Blob returns the content with this digest.
func Blob(ctx context.Context, q Querier, name string) ([]byte, error) {
	var content []byte
	err := q.QueryRowContext(ctx, `SELECT content FROM blobs WHERE digest = $1`, name).Scan(&content)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("blob %s: %w", name, ErrNotFound)
	}
	return content, err
}
