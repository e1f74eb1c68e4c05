package integration

import (
	"bytes"
	"database/sql"
	"slices"
	"testing"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/server"
)

func TestPruningKeepsWhatPlansAndHostsNeed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *site) {
		s.config.Retention = server.Retention{History: 100 * time.Millisecond, Audit: time.Hour}
		s.open("m1", "w1", "w2")
		first := s.succeed(s.submit(s.plan(shop)))
		s.apply(shopWith("worker: {mode: fast}"))
		eventually(t, "the first apply is pruned", func() bool {
			found, err := s.api.Operation(s.ctx, first.ID)
			return err == nil && found.Pruned && len(found.Steps) == 0 && found.Phase == client.PhaseSucceeded
		})
		listed, err := s.api.Operations(s.ctx, client.OperationQuery{Limit: 100})
		check(t, err)
		wantEqual(t, "it is listed", slices.ContainsFunc(listed, func(op client.Operation) bool { return op.ID == first.ID }), false)
		wantEqual(t, "the store's own are listed", slices.ContainsFunc(listed, func(op client.Operation) bool { return op.Cluster == "" }), true)

		database := s.database()
		unusedWith := func(text string) (count int) {
			contents, err := db.Collect(s.ctx, database, func(rows *sql.Rows) (content []byte, err error) {
				err = rows.Scan(&content)
				return content, err
			}, `SELECT content FROM blobs WHERE unused_since IS NOT NULL`)
			check(t, err)
			for _, content := range contents {
				if bytes.Contains(content, []byte(text)) {
					count++
				}
			}
			return count
		}
		const oldWorker = `"component":"worker"`
		eventually(t, "the first instances are noted as unused", func() bool { return unusedWith(oldWorker) == 2 && unusedWith("mode=fast") == 0 })
		// Whatever the setting, a file outlasts the plans that could name it.
		check(t, errorOf(database.ExecContext(s.ctx, `UPDATE blobs SET unused_since = 1 WHERE unused_since IS NOT NULL`)))
		eventually(t, "they are removed", func() bool { return unusedWith("") == 0 })

		plan := s.plan(shop)
		wantEqual(t, "the diff", plan.Changes[0].Diffs, []client.Diff{{Name: "toy.properties", Lines: []string{"- mode=fast", "+ mode=normal"}}})
		eventually(t, "a round has seen the open plan's instances", func() bool { return unusedWith(oldWorker) == 2 })
		s.succeed(s.submit(plan))
		wantEqual(t, "the next plan is empty", s.plan(shop).Empty, true)

		var oldest, now int64
		check(t, database.QueryRowContext(s.ctx, `SELECT MIN(id) FROM audit_entries`).Scan(&oldest))
		wantEqual(t, "the audit log has its own setting", time.UnixMicro(oldest).Before(first.CreatedAt), true)
		check(t, errorOf(database.ExecContext(s.ctx, `UPDATE audit_entries SET id = 1 WHERE id = $1`, oldest)))
		eventually(t, "an old entry is pruned", func() bool {
			return database.QueryRowContext(s.ctx, `SELECT MIN(id) FROM audit_entries`).Scan(&now) == nil && now > oldest
		})
	})
}
