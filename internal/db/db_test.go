package db_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
	"howdah.dev/howdah/internal/digest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exec(t *testing.T, q db.Querier, statement string) {
	t.Helper()
	_, err := q.ExecContext(t.Context(), statement)
	must(t, err)
}

func put(t *testing.T, q db.Querier, content string) string {
	t.Helper()
	name, err := db.PutBlob(t.Context(), q, []byte(content))
	must(t, err)
	return name
}

func wantBlob(t *testing.T, q db.Querier, content string) {
	t.Helper()
	got, err := db.Blob(t.Context(), q, digest.Of([]byte(content)))
	if err != nil || string(got) != content {
		t.Errorf("Blob = %q, %v; want %q", got, err, content)
	}
}

func TestReopenKeepsData(t *testing.T) {
	dbtest.EachLocation(t, func(t *testing.T, location string) {
		first := dbtest.Open(t, location)
		put(t, first, "kept")
		must(t, first.Close())
		wantBlob(t, dbtest.Open(t, location), "kept")
	})
}

func TestBlobs(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		for label, content := range map[string][]byte{
			"nil":    nil,
			"empty":  {},
			"digits": []byte("007"), // SQLite gives a BYTEA column numeric affinity
			"binary": {0, 0xff, 0xfe, '\\', 'x', '\'', 0},
			"large":  bytes.Repeat([]byte{0, 1, 2, 0xff}, 1<<18),
		} {
			for range 2 {
				name, err := db.PutBlob(t.Context(), database, content)
				if err != nil || name != digest.Of(content) {
					t.Fatalf("%s: PutBlob = %q, %v", label, name, err)
				}
				if got, err := db.Blob(t.Context(), database, name); err != nil || !bytes.Equal(got, content) {
					t.Errorf("%s: Blob returned other content (%d bytes), %v", label, len(got), err)
				}
			}
		}
		if _, err := db.Blob(t.Context(), database, digest.Of([]byte("absent"))); !errors.Is(err, db.ErrNotFound) {
			t.Errorf("a missing blob gives %v", err)
		}
	})
}

func TestNewerSchemaIsRefusedUntouched(t *testing.T) {
	dbtest.EachLocation(t, func(t *testing.T, location string) {
		database := dbtest.Open(t, location)
		exec(t, database, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, TRUE)`)
		// The file's bytes, or the rows that PostgreSQL's transactions have written to its catalog and to the list of versions.
		state := func() (content []byte) {
			var err error
			if db.IsPostgres(location) {
				err = database.QueryRowContext(t.Context(), `SELECT string_agg(x, ' ' ORDER BY x) FROM
					(SELECT xmin::text AS x FROM pg_class UNION ALL SELECT xmin::text FROM goose_db_version) AS written`).Scan(&content)
			} else {
				must(t, database.Close())
				content, err = os.ReadFile(location)
			}
			must(t, err)
			return content
		}
		before := state()
		if _, err := db.Open(t.Context(), location); !errors.Is(err, db.ErrNewer) || !strings.Contains(err.Error(), "newer Howdah (schema 99999") {
			t.Errorf("Open = %v", err)
		}
		if !bytes.Equal(state(), before) {
			t.Error("the database has changed")
		}
	})
}

func TestSQLitePathIsTakenLiterally(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, path := range []string{dir + "/a b?mode=memory#c%41&é.db", "relative.db", "file:x.db", "/" + dir + "/two-slashes.db", ":memory:"} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			database := dbtest.Open(t, path)
			put(t, database, "on disk")
			must(t, database.Close())
			if content, err := os.ReadFile(path); err != nil || !bytes.Contains(content, []byte("on disk")) {
				t.Errorf("%s does not hold the data (%v)", path, err)
			}
		})
	}
}

func TestSQLiteInMissingDirectory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "howdah.db")
	if _, err := db.Open(t.Context(), path); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), path) {
		t.Errorf("Open = %v", err)
	}
}

func TestSQLiteFilesArePrivate(t *testing.T) {
	defer unix.Umask(unix.Umask(0))
	path := filepath.Join(t.TempDir(), "howdah.db")
	put(t, dbtest.Open(t, path), "secret")
	for _, name := range []string{path, path + "-wal", path + "-shm"} {
		info, err := os.Stat(name)
		must(t, err)
		if info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestInTxKeepsAllOrNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		refusal := errors.New("refused")
		var name string
		err := database.InTx(t.Context(), func(tx db.Querier) error {
			name = put(t, tx, "rolled back")
			return refusal
		})
		if !errors.Is(err, refusal) {
			t.Errorf("InTx = %v", err)
		}
		if _, err := db.Blob(t.Context(), database, name); !errors.Is(err, db.ErrNotFound) {
			t.Errorf("after a rollback, Blob gives %v", err)
		}
		must(t, database.InTx(t.Context(), func(tx db.Querier) error {
			put(t, tx, "committed")
			return nil
		}))
		wantBlob(t, database, "committed")
	})
}

func TestConcurrentWritersAllSucceed(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		exec(t, database, `CREATE TABLE counter (n BIGINT NOT NULL)`)
		exec(t, database, `INSERT INTO counter VALUES (0)`)
		const writers = 40
		var group errgroup.Group
		for range writers {
			group.Go(func() error {
				return database.InTx(t.Context(), func(tx db.Querier) error {
					// Reading first is what fails in a deferred SQLite transaction.
					if err := tx.QueryRowContext(t.Context(), `SELECT n FROM counter`).Scan(new(int)); err != nil {
						return fmt.Errorf("read: %w", err)
					}
					_, err := tx.ExecContext(t.Context(), `UPDATE counter SET n = n + 1`)
					return err
				})
			})
		}
		must(t, group.Wait())
		var n int
		must(t, database.QueryRowContext(t.Context(), `SELECT n FROM counter`).Scan(&n))
		if n != writers {
			t.Errorf("counter = %d, want %d", n, writers)
		}
	})
}

func TestChangedAndCollect(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		exec(t, database, `CREATE TABLE names (name TEXT PRIMARY KEY)`)
		var changes []bool
		for _, name := range []string{"b", "a", "b"} {
			changed, err := db.Changed(t.Context(), database, `INSERT INTO names VALUES ($1) ON CONFLICT DO NOTHING`, name)
			must(t, err)
			changes = append(changes, changed)
		}
		if diff := cmp.Diff([]bool{true, true, false}, changes); diff != "" {
			t.Errorf("Changed (-want +got):\n%s", diff)
		}
		names, err := db.Collect(t.Context(), database, func(rows *sql.Rows) (name string, err error) {
			err = rows.Scan(&name)
			return name, err
		}, `SELECT name FROM names ORDER BY name`)
		must(t, err)
		if diff := cmp.Diff([]string{"a", "b"}, names); diff != "" {
			t.Errorf("Collect (-want +got):\n%s", diff)
		}
	})
}

func TestForeignKeysAreEnforced(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		exec(t, database, `CREATE TABLE uses (digest TEXT NOT NULL REFERENCES blobs (digest))`)
		if _, err := database.ExecContext(t.Context(), `INSERT INTO uses VALUES ('absent')`); err == nil {
			t.Error("a dangling reference was accepted")
		}
	})
}
