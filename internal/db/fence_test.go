package db_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
)

func beginTerm(t *testing.T, plain *db.DB, location string, epoch int64) (*db.DB, context.Context) {
	t.Helper()
	_, err := plain.ExecContext(t.Context(), `UPDATE coordinator SET epoch = $1`, epoch)
	must(t, err)
	over, end := context.WithCancelCause(t.Context())
	fenced, err := db.OpenTerm(over, location, db.Term{Epoch: epoch, Over: over, End: end})
	must(t, err)
	t.Cleanup(func() { _ = fenced.Close() })
	return fenced, over
}

func TestAFormerCoordinatorNeitherWritesNorBlocks(t *testing.T) {
	location := dbtest.Postgres(t)
	plain := dbtest.Open(t, location)
	former, over := beginTerm(t, plain, location, 1)
	paused, err := former.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = db.Next(t.Context(), paused, "contested")
	must(t, err)
	put(t, former, "this leaves an idle session")

	successor, _ := beginTerm(t, plain, location, 2)
	if next, err := db.Next(t.Context(), successor, "contested"); next != 1 || err != nil {
		t.Fatalf("the successor got %d, %v", next, err)
	}
	if paused.Commit() == nil || over.Err() == nil {
		t.Error("the paused transaction was committed, or its failure did not end the term")
	}
	if _, err := db.Next(t.Context(), former, "contested"); err == nil {
		t.Error("the former coordinator wrote")
	}
	// One that has not noticed gets no new session either.
	unaware, end := context.WithCancelCause(t.Context())
	if _, err := db.OpenTerm(t.Context(), location, db.Term{Epoch: 1, Over: unaware, End: end}); !errors.Is(err, db.ErrFenced) {
		t.Errorf("opening an old term gives %v", err)
	}
	put(t, successor, "undisturbed")
}

func TestOrdinaryFailuresEndNoTerm(t *testing.T) {
	location := dbtest.Postgres(t)
	fenced, over := beginTerm(t, dbtest.Open(t, location), location, 1)
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, refused := fenced.ExecContext(t.Context(), `SELECT 1/0`)
	cancelled := fenced.InTx(t.Context(), func(tx db.Querier) error {
		_, err := tx.ExecContext(brief, `SELECT pg_sleep(60)`)
		return err
	})
	if put(t, fenced, "still there"); refused == nil || cancelled == nil || over.Err() != nil {
		t.Errorf("after %v and %v, the term's end is %v", refused, cancelled, context.Cause(over))
	}
}

func TestTheSchemaStaysWhileAServerRuns(t *testing.T) {
	location := dbtest.Postgres(t)
	database := dbtest.Open(t, location)
	exec(t, database, `INSERT INTO servers VALUES ('id', 'one', '/dir', '', 'one:8421', '0.9', '', 0, `+db.Now+`)`)
	exec(t, database, `DELETE FROM goose_db_version WHERE version_id = (SELECT max(version_id) FROM goose_db_version)`)
	if _, err := db.Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "stop the other servers first: one:8421 (0.9)") {
		t.Errorf("Open = %v", err)
	}
}
