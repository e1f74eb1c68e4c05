package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// Table is one of Howdah's tables.
type Table struct {
	Name    string
	Columns []Column
	parents []string
}

// Column has one of the types TEXT, BIGINT, BOOLEAN and BYTEA.
type Column struct{ Name, Type string }

// Tables describes a version of the schema, with each table after those that it refers to. It
// asks a scratch database, so it is the same for both kinds and overlooks the tables of others.
func Tables(ctx context.Context, version int64) ([]Table, error) {
	pool, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer func() { _ = pool.Close() }() // nothing of it is kept
	pool.SetMaxOpenConns(1)
	if err := (&DB{DB: pool}).migrateTo(ctx, version); err != nil {
		return nil, err
	}
	names, err := Collect(ctx, pool, scanText, `SELECT name FROM sqlite_master
		WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> 'goose_db_version' ORDER BY name`)
	if err != nil {
		return nil, err
	}
	tables := make([]Table, len(names))
	for i, name := range names {
		if tables[i], err = describe(ctx, pool, name); err != nil {
			return nil, err
		}
	}
	return parentsFirst(tables)
}

func describe(ctx context.Context, scratch Querier, name string) (t Table, err error) {
	t.Name = name
	t.Columns, err = Collect(ctx, scratch, func(rows *sql.Rows) (c Column, err error) {
		err = rows.Scan(&c.Name, &c.Type)
		return c, err
	}, `SELECT name, upper(type) FROM pragma_table_info($1) ORDER BY cid`, name)
	if err == nil {
		t.parents, err = Collect(ctx, scratch, scanText, `SELECT "table" FROM pragma_foreign_key_list($1)`, name)
	}
	return t, err
}

func parentsFirst(left []Table) (ordered []Table, err error) {
	placed := map[string]bool{}
	for len(left) > 0 {
		next := slices.IndexFunc(left, func(t Table) bool {
			return !slices.ContainsFunc(t.parents, func(parent string) bool { return !placed[parent] })
		})
		if next < 0 {
			return nil, fmt.Errorf("the table %s is in a circle of references", left[0].Name)
		}
		placed[left[next].Name] = true
		ordered = append(ordered, left[next])
		left = slices.Delete(left, next, next+1)
	}
	return ordered, nil
}

// Postgres reports which of the two kinds a database is.
func (d *DB) Postgres() bool { return d.postgres }

// Version returns that of the database's schema.
func (d *DB) Version(ctx context.Context) (int64, error) {
	provider, err := newProvider(d.DB, d.postgres)
	if err != nil {
		return 0, err
	}
	return provider.GetDBVersion(ctx)
}

// OpenEmpty opens a database that no server has used, with its schema at a version, for a backup's rows to go into.
func OpenEmpty(ctx context.Context, location string, version int64) (*DB, error) {
	d, err := connect(location)
	if err != nil {
		return nil, err
	}
	if err = d.requireEmpty(ctx, version); err == nil {
		err = d.migrateTo(ctx, version)
	}
	if err != nil {
		_ = d.Close() // the first error is the news
		return nil, fmt.Errorf("cannot use the database: %w", err)
	}
	return d, nil
}

// requireEmpty goes by the CA, which a server creates before anything else.
func (d *DB) requireEmpty(ctx context.Context, version int64) error {
	const firstWithCA = 2
	current, err := d.Version(ctx)
	used := current > version
	if err == nil && !used && current >= firstWithCA {
		err = d.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM certificate_authority)`).Scan(&used)
	}
	if err == nil && used {
		err = errors.New("a server has used it already; create an empty one")
	}
	return err
}

func (d *DB) migrateTo(ctx context.Context, version int64) error {
	provider, err := newProvider(d.DB, d.postgres)
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	if known := sources[len(sources)-1].Version; version > known {
		return fmt.Errorf("%w (schema %d; this one knows up to %d)", ErrNewer, version, known)
	}
	_, err = provider.UpTo(ctx, version)
	return err
}
