package console

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
)

func TestASideBySideDiffAccountsForEveryLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var texts [2][]string
		for range random.IntN(30) {
			line := fmt.Sprint("line ", random.IntN(5))
			for side := range texts {
				if random.IntN(8) > 0 {
					texts[side] = append(texts[side], line)
				}
			}
		}
		rows, kept := sideBySide(strings.Join(texts[0], "\n"), strings.Join(texts[1], "\n")), [2][]string{slices.Clone(texts[0]), slices.Clone(texts[1])}
		for _, row := range rows {
			for side, half := range []diffSide{row.Before, row.After} {
				if half.Number > 0 && texts[side][half.Number-1] != half.Text {
					t.Fatalf("%+v is not in %q", half, texts[side])
				} else if half.Number > 0 && row.Changed {
					kept[side][half.Number-1] = ""
				}
			}
		}
		if strings.Join(kept[0], "") != strings.Join(kept[1], "") {
			t.Fatalf("%q and %q differ in more than %+v", texts[0], texts[1], rows)
		}
	}
}

func TestHostsSurviveBeingFoldedIntoRanges(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		racks := map[string]string{}
		for range random.IntN(40) {
			form := []string{"w%d", "w%02d", "n%d.example", "10.0.0.%d"}[random.IntN(4)]
			racks[fmt.Sprintf(form, random.IntN(14))] = []string{"", "/r1", "/r1", "/r1"}[random.IntN(4)]
		}
		if entries := entriesOf(racks, true); !maps.Equal(racksOf(entries), racks) {
			t.Fatalf("%v became %v", racks, entries)
		}
	}
}

func TestTheGraphPutsProvidersFirstAndEndsOnARing(t *testing.T) {
	used := func(cluster, name string, by ...string) record {
		return record{client.RecordSummary{Name: name, Consumers: by}, cluster}
	}
	g := graphOf([]record{used("a", "hdfs", "b/yarn"), used("a", "zookeeper", "a/hdfs", "b/yarn"), used("b", "yarn"), used("c", "x", "c/y"), used("c", "y", "c/x")})
	if hdfs, zookeeper, yarn := g.Boxes[0], g.Boxes[1], g.Boxes[2]; zookeeper.X >= hdfs.X || hdfs.X >= yarn.X || yarn.Y <= hdfs.Y || len(g.Arrows) != 5 {
		t.Errorf("the graph is %+v", g)
	}
}
