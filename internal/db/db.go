// Package db opens the server's database, SQLite or PostgreSQL, and keeps its
// schema current. Queries and migrations are written once for both: placeholders
// are $1, $2 and so on, columns are TEXT, BIGINT, BOOLEAN or BYTEA, and times are
// Unix milliseconds.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers "sqlite"
)

// ErrNotFound is what every package above this one wraps for a missing thing.
var ErrNotFound = errors.New("not found")

// Querier is a DB or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// DB is an open, migrated database.
type DB struct {
	*sql.DB
	postgres bool
}

// IsPostgres reports whether a location is a PostgreSQL URL.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Open opens a postgres:// URL, or else the SQLite file at that path.
func Open(ctx context.Context, location string) (*DB, error) {
	d, err := connect(location)
	if err != nil {
		return nil, err
	}
	if err := d.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot prepare the database: %w", err), d.Close())
	}
	return d, nil
}

func connect(location string) (*DB, error) {
	open := openSQLite
	if IsPostgres(location) {
		open = openPostgres
	}
	pool, err := open(location)
	if err != nil {
		return nil, fmt.Errorf("cannot open the database: %w", err)
	}
	return &DB{DB: pool, postgres: IsPostgres(location)}, nil
}

func openSQLite(path string) (*sql.DB, error) {
	// SQLite gives some relative names, such as :memory:, a meaning of their own.
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// The file holds the CA's key, so it must never exist with SQLite's default mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	options := url.Values{
		"_pragma": {"busy_timeout(30000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)"},
		// A transaction that reads and then writes would fail at once if another wrote in between.
		"_txlock": {"immediate"},
	}
	pool, err := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+"?"+options.Encode())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(4)
	pool.SetMaxIdleConns(4)
	return pool, nil
}

func openPostgres(location string) (*sql.DB, error) {
	config, err := postgresConfig(location)
	if err != nil {
		return nil, err
	}
	return sizePostgres(stdlib.OpenDB(*config)), nil
}

func postgresConfig(location string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(location)
	if err == nil && config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	return config, err
}

func sizePostgres(pool *sql.DB) *sql.DB {
	pool.SetMaxOpenConns(16)
	pool.SetMaxIdleConns(16)
	pool.SetConnMaxIdleTime(time.Minute) // sooner than a firewall forgets one
	return pool
}

// InTx runs work in a transaction, and commits unless it fails. Work must use only
// tx: a second connection could wait for ever on the first.
func (d *DB) InTx(ctx context.Context, work func(tx Querier) error) error {
	tx, err := d.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Changed runs a statement and reports whether it touched any row.
func Changed(ctx context.Context, q Querier, statement string, args ...any) (bool, error) {
	result, err := q.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

// Collect runs a query and turns each row into a value.
func Collect[T any](ctx context.Context, q Querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // rows.Err reports what matters
	var values []T
	for rows.Next() {
		value, err := scan(rows)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}
