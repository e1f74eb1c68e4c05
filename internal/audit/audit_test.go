package audit

import (
	"testing"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestPruningLeavesLaterEntriesAndAnyTextIsOneLine(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		var last int64
		for _, target := range []string{"old", "new\x00\n\x1b\xff"} {
			var err error
			if last, err = Add(t.Context(), database, Entry{Target: target}); err != nil {
				t.Fatal(err)
			}
		}
		if err := Prune(t.Context(), database, time.UnixMicro(last)); err != nil {
			t.Fatal(err)
		}
		left, err := List(t.Context(), database, Query{Limit: 10})
		if err != nil || len(left) != 1 || left[0].Target != "new   \ufffd" {
			t.Errorf("got %+v and %v", left, err)
		}
	})
}
