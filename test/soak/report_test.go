package soak

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"howdah.dev/howdah/client"
)

// table has counts by row and column.
type table map[string]map[string]int

func (t table) count(row, column string, n int) {
	for _, row := range []string{row, total} {
		if t[row] == nil {
			t[row] = map[string]int{}
		}
		t[row][column] += n
	}
}

const total = "total"

func (t table) format(title string, columns ...string) string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	lines := []string{title + "\t" + strings.Join(columns, "\t")}
	rows := slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(row string) bool { return row == total })
	for _, row := range append(rows, total) {
		line := row
		for _, column := range columns {
			line += fmt.Sprint("\t", t[row][column])
		}
		lines = append(lines, line)
	}
	_, _ = fmt.Fprintln(aligned, strings.Join(lines, "\n")) // a Builder takes everything
	_ = aligned.Flush()
	return text.String()
}

// tally sums up the sites.
type tally struct {
	mu                                      sync.Mutex
	faults, operations, effects, violations table
}

func newTally() *tally {
	return &tally{faults: table{}, operations: table{}, effects: table{}, violations: table{}}
}

func (t *tally) add(j *judge, events []event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var helped []string
	for _, e := range events {
		switch e.Kind {
		case struck:
			if t.faults.count(e.Action, "struck", 1); e.InFlight {
				t.faults.count(e.Action, "during an operation", 1)
			}
		case paused:
			helped = append(helped, e.Operation)
		case ended:
			if t.operations.count(e.Action, e.Phase, 1); slices.Contains(helped, e.Operation) {
				t.operations.count(e.Action, "needed an operator", 1)
			}
		case saved:
			t.operations.count(e.Action, client.PhaseSucceeded, 1)
		case refused:
			t.operations.count(e.Action, refused, 1)
		case started, stopped, reloaded, formatted, installed, marked, hooked:
			t.effects.count(e.Kind, "count", 1)
		}
	}
	for _, name := range invariants {
		t.violations.count(string(name), "violations", 0)
	}
	for _, v := range j.violations {
		t.violations.count(string(v.invariant), "violations", 1)
	}
}

func (t *tally) String() string {
	return strings.Join([]string{
		t.faults.format("Fault", "struck", "during an operation"),
		t.operations.format("Operation", client.PhaseSucceeded, client.PhaseFailed, client.PhaseCancelled, refused, "needed an operator"),
		t.effects.format("Effect", "count"),
		t.violations.format("Invariant", "violations"),
	}, "\n")
}

// evidence is every fault, and the ends of the ledger and of the logs.
func (s *site) evidence() string {
	const last = 60
	lines := []string{"The whole ledger and the logs stay in " + s.dir, "--- the faults, and the end of the ledger"}
	s.ledger.look(func(j *judge, events []event) {
		if len(j.violations) > 0 {
			events = events[:j.violations[0].line]
		}
		for i, e := range events {
			if e.Kind == struck || i >= len(events)-last {
				lines = append(lines, fmt.Sprint(i+1, " ", e))
			}
		}
	})
	for _, d := range s.daemons {
		log, _ := os.ReadFile(s.path(d.name + ".log")) // one that is missing shows as empty
		all := strings.Split(strings.TrimSpace(string(log)), "\n")
		lines = append(append(lines, "--- the end of "+d.name+".log"), all[max(0, len(all)-last/2):]...)
	}
	return strings.Join(lines, "\n")
}
