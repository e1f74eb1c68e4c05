// Package dbtest runs a test once on SQLite and once on a private PostgreSQL server.
package dbtest

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"howdah.dev/howdah/internal/db"
)

// shared is the test binary's one PostgreSQL server, started by the first test that needs it.
var shared struct {
	once   sync.Once
	server *postgres
	err    error
}

// Main is the TestMain of a package that uses Each or EachLocation.
func Main(m *testing.M) {
	m.Run() // the test binary exits with this result once TestMain returns
	if shared.server == nil {
		return
	}
	if err := shared.server.stop(); err != nil {
		fmt.Fprintln(os.Stderr, "cannot stop PostgreSQL:", err)
		os.Exit(1)
	}
}

// Each runs test as the subtests "sqlite" and "postgres", each on a fresh, migrated database.
func Each(t *testing.T, test func(t *testing.T, database *db.DB)) {
	t.Helper()
	EachLocation(t, func(t *testing.T, location string) { test(t, Open(t, location)) })
}

// EachLocation is Each for tests that reopen: it gives the location of a database never opened before.
func EachLocation(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "howdah.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Postgres returns the location of a PostgreSQL database that was never opened before.
func Postgres(t *testing.T) string {
	t.Helper()
	shared.once.Do(func() { shared.server, shared.err = startPostgres() })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.server.createDatabase(t)
}

// Open opens the database at location until the test ends.
func Open(t *testing.T, location string) *db.DB {
	t.Helper()
	database, err := db.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := database.Close(); err != nil {
			t.Errorf("cannot close the database: %v", err)
		}
	})
	return database
}
