package db_test

import (
	"fmt"
	"testing"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
)

func TestIsFull(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		fill := `PRAGMA max_page_count = 1; CREATE TABLE filler AS SELECT zeroblob(10000000)`
		if database.Postgres() {
			fill = `DO $$ BEGIN RAISE disk_full; END $$`
		}
		for statement, want := range map[string]bool{fill: true, `SELECT 1 FROM nowhere`: false} {
			_, err := database.ExecContext(t.Context(), statement)
			if err == nil || db.IsFull(fmt.Errorf("cannot save: %w", err)) != want {
				t.Errorf("%s gave %v, want an error with IsFull %t", statement, err, want)
			}
		}
	})
}
