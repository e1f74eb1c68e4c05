package db

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewer means that a later release has changed the schema. Nothing has been written then.
var ErrNewer = errors.New("it was written by a newer Howdah")

func newProvider(pool *sql.DB, postgres bool) (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	if postgres {
		return goose.NewProvider(goose.DialectPostgres, pool, files)
	}
	return goose.NewProvider(goose.DialectSQLite3, pool, files)
}

// outdated reports whether migrations are due.
func outdated(ctx context.Context, provider *goose.Provider) (bool, error) {
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		err = fmt.Errorf("%w (schema %d; this one knows up to %d); run that release, or restore a backup from before it", ErrNewer, current, known)
	}
	return current < known, err
}

func checkSchema(ctx context.Context, pool *sql.DB) error {
	provider, err := newProvider(pool, true)
	if err == nil {
		_, err = outdated(ctx, provider)
	}
	return err
}

func (d *DB) migrate(ctx context.Context) error {
	provider, err := newProvider(d.DB, d.postgres)
	if err != nil {
		return err
	}
	unlock, err := d.lockSchema(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	due, err := outdated(ctx, provider)
	if err == nil && due {
		err = d.requireUnused(ctx)
	}
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

// lockSchema makes servers that start at once take turns. SQLite's file lies in a directory that its server has locked.
func (d *DB) lockSchema(ctx context.Context) (unlock func(), err error) {
	if !d.postgres {
		return func() {}, nil
	}
	const key = `(hashtext('howdah schema ' || coalesce(current_schema(), '')))`
	session, err := d.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := session.ExecContext(ctx, `SELECT pg_advisory_lock`+key); err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return func() {
		_, _ = session.ExecContext(context.WithoutCancel(ctx), `SELECT pg_advisory_unlock`+key) // or the lock goes with the broken session
		_ = session.Close()
	}, nil
}

// requireUnused fails while a server runs on PostgreSQL, or did in the last ten seconds without stopping in good order.
func (d *DB) requireUnused(ctx context.Context) error {
	if !d.postgres {
		return nil
	}
	var known bool
	if err := d.QueryRowContext(ctx, `SELECT to_regclass('servers') IS NOT NULL`).Scan(&known); err != nil || !known {
		return err
	}
	running, err := Collect(ctx, d, scanText, `SELECT address || ' (' || version || ')' FROM servers WHERE seen_at > `+Now+` - 10000 ORDER BY address`)
	if err == nil && len(running) > 0 {
		err = fmt.Errorf("this release must change the schema, so stop the other servers first: %s", strings.Join(running, ", "))
	}
	return err
}

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}
