package db_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
	"howdah.dev/howdah/internal/digest"
)

func TestASweepRemovesOnlyRenderedBlobsThatStayUnused(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		var names []string
		render := func(texts ...string) {
			contents := map[string][]byte{}
			for _, text := range texts {
				contents[digest.Of([]byte(text))] = []byte(text)
			}
			names = slices.AppendSeq(names, maps.Keys(contents))
			must(db.PutRendered(t.Context(), database, contents))
		}
		sweep := func(before time.Time, want int, used ...string) {
			t.Helper()
			inUse := map[string]bool{}
			for _, text := range used {
				inUse[digest.Of([]byte(text))] = true
			}
			if removed, err := db.SweepRendered(t.Context(), database, inUse, before); err != nil || removed != want {
				t.Fatalf("the sweep removed %d, want %d: %v", removed, want, err)
			}
		}
		const many = 250 // more than a batch
		unused := []string{""}
		for i := range many - 1 {
			unused = append(unused, fmt.Sprint(i))
		}
		must(db.PutBlobs(t.Context(), database, [][]byte{[]byte("a pack's first")}))
		render(append(unused, "in use", "used again", "put again", "a pack's first", "a pack's later")...)

		later := time.Now().Add(time.Hour)
		sweep(later, 0, "in use") // however old, a blob is first only noted
		sweep(time.Now().Add(-time.Hour), 0, "in use", "used again")
		render("put again")
		must(db.PutBlobs(t.Context(), database, [][]byte{[]byte("a pack's later")}))
		sweep(later, many, "in use")

		left, err := db.Blobs(t.Context(), database, names)
		must(err)
		got := fmt.Sprintf("%s", slices.SortedFunc(maps.Values(left), slices.Compare))
		if want := "[a pack's first a pack's later in use put again used again]"; got != want {
			t.Errorf("what is left is %s, want %s", got, want)
		}
	})
}
