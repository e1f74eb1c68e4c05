package cluster

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/db"
)

// Reversal is a change made elsewhere that a file would take back.
type Reversal struct {
	// Before is what is saved, and After is what the file says.
	history.Difference
	// Version made the change.
	Version history.Version
	// Undoes means that the file has the value from before that version, and not a third.
	Undoes bool
}

// planVersion decides whether applying the plan saves a version. A file that differs only
// in how it is written is saved along with other work, but is no work by itself.
func (p *planner) planVersion(ctx context.Context, proposed history.Version, idle bool) error {
	sameText := bytes.Equal(proposed.Source, p.saved.Source)
	if sameText && len(p.fresh) == 0 {
		return nil
	}
	next, before, after := p.nextVersion(proposed)
	if len(next.Changed) == 0 && idle {
		return nil
	}
	if p.next = &next; p.saved.Number == 0 {
		return nil
	}
	if p.plan.Edits = next.Changed; next.Origin != history.FromFile {
		return nil // it was made from the newest version
	}
	return p.findReversals(ctx, before, after)
}

// findReversals has to tell someone who takes back their own change, from a file that never
// had it. A change came from elsewhere unless the same user made it with the same file.
func (p *planner) findReversals(ctx context.Context, saved, proposed history.Settings) error {
	blamed, err := history.Blame(ctx, p.db, p.file.Name, p.saved.Number, p.next.Changed)
	if err != nil {
		return err
	}
	earlier := map[int64]history.Settings{}
	for _, setting := range p.next.Changed {
		version, found := blamed[setting]
		fromFile := version.Origin == history.FromFile
		if !found || version.Number == 1 || fromFile && version.Author == p.next.Author && version.Place == p.next.Place {
			continue
		}
		if earlier[version.Number] == nil {
			previous, err := history.Load(ctx, p.db, p.file.Name, version.Number-1)
			if err != nil {
				return err
			}
			earlier[version.Number] = previous.Settings()
		}
		// A user's other copy of the file, such as a fresh checkout, may merely move on from the change.
		undoes := history.Agree(earlier[version.Number], proposed, setting)
		if undoes || !fromFile || version.Author != p.next.Author || losesLines(earlier[version.Number][setting], saved[setting], proposed[setting]) {
			p.plan.Reversals = append(p.plan.Reversals, Reversal{p.describeSetting(ctx, p.current, saved, proposed, setting), version, undoes})
		}
	}
	// A service that goes takes its settings along, and one line says enough.
	p.plan.Reversals = slices.DeleteFunc(p.plan.Reversals, func(r Reversal) bool {
		_, stays := proposed[history.Setting{Service: r.Service}]
		return r.Service != "" && r.Name != "" && !stays
	})
	return nil
}

// losesLines reports whether a text lacks a line that was added to it, or has one back that was removed.
func losesLines(before, changed, proposed string) bool {
	if !strings.Contains(changed, "\n") {
		return false
	}
	counts := map[string][3]int{}
	for side, text := range []string{before, changed, proposed} {
		for line := range strings.SplitSeq(text, "\n") {
			count := counts[line]
			count[side]++
			counts[line] = count
		}
	}
	for _, count := range counts {
		if (count[1]-count[0])*(count[2]-count[1]) < 0 {
			return true
		}
	}
	return false
}

// acceptVersion refuses a plan that would pass over a version saved since, and saves the plan's own.
func (m *Manager) acceptVersion(ctx context.Context, tx db.Querier, stored storedPlan) error {
	cluster := stored.Plan.Cluster
	overtaken := refuse(ErrStale, "someone has saved a new version of %s in the meantime; try again", cluster)
	if newest, err := history.NewestNumber(ctx, tx, cluster); err != nil {
		return err
	} else if newest != stored.Plan.Version {
		return overtaken
	}
	if stored.Next == nil {
		return nil
	}
	next := *stored.Next
	next.Source, next.Time = stored.Source, time.Now()
	if err := history.Add(ctx, tx, cluster, next); errors.Is(err, history.ErrTaken) {
		return overtaken
	} else if err != nil {
		return err
	}
	return m.vault.Keep(ctx, tx, stored.Fresh...)
}
