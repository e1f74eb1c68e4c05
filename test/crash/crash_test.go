package crash

import (
	"maps"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/internal/db/dbtest"
)

// roundsAtOnce is for each scenario. One round has the processor while another waits.
const roundsAtOnce = 2

func TestKills(t *testing.T) {
	dbtest.EachLocation(t, func(t *testing.T, location string) {
		empty := site{dataDir: t.TempDir(), postgres: asPostgres(t, location)}
		used := derive(t, empty, (*round).ensureToken)
		var kills atomic.Int64
		t.Cleanup(func() { t.Logf("the server was killed at %d moments in all", kills.Load()) })
		for _, s := range scenarios {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				from := used
				if s.firstStart {
					from = empty
				} else if s.prepare != nil {
					from = derive(t, used, s.prepare)
				}
				s.killEverywhere(t, from, &kills)
			})
		}
	})
}

// derive returns a site on which something more has been done.
func derive(t *testing.T, from site, prepare func(*round)) site {
	r := newRound(t, from, moment{})
	r.ensureUp()
	prepare(r)
	return r.stop()
}

func (s *scenario) killEverywhere(t *testing.T, from site, kills *atomic.Int64) {
	unkilled, counts := s.rehearse(t, from)
	lost := unkilled
	if s.ifLost != nil {
		lost, _ = s.ifLost.rehearse(t, from)
	}
	var rounds errgroup.Group
	rounds.SetLimit(roundsAtOnce)
	total := 0
	for _, sort := range slices.Sorted(maps.Keys(counts)) {
		total += counts[sort]
		for i := range counts[sort] {
			target, want := moment{sort, i + 1}, unkilled
			// The first commit of a request is its entry in the audit log.
			if slices.Contains([]moment{{beforeCommit, 1}, {afterCommit, 1}, {beforeCommit, 2}}, target) {
				want = lost
			}
			rounds.Go(func() error {
				t.Run(target.String(), func(t *testing.T) {
					got, _ := s.play(t, from, target)
					kills.Add(1)
					if diff := want.differences(got); diff != "" {
						t.Errorf("the kill has changed the outcome (-unkilled +killed):\n%s", diff)
					}
				})
				return nil
			})
		}
	}
	must(t, rounds.Wait())
	t.Logf("%d moments: %v", total, counts)
}

// rehearse plays the scenario without a kill, to learn its outcome and its moments.
func (s *scenario) rehearse(t *testing.T, from site) (outcome, map[kind]int) {
	unkilled, counts := s.play(t, from, moment{})
	if diff := cmp.Diff(s.want, unkilled.Ending, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("it ends wrong without any kill (-want +got):\n%s", diff)
	}
	fewest := map[kind]int{beforeCommit: s.fewestCommits, afterCommit: s.fewestCommits, fileSync: s.fewestSyncs}
	for _, place := range places {
		for _, fate := range fates {
			fewest[inHook(place, fate)] = len(s.want.Effects)
		}
	}
	for sort, floor := range fewest {
		if counts[sort] < floor {
			t.Fatalf("found %d moments of the kind %q, and there must be at least %d", counts[sort], sort, floor)
		}
	}
	return unkilled, counts
}

func (s *scenario) play(t *testing.T, from site, target moment) (outcome, map[kind]int) {
	r := newRound(t, from, target)
	if !s.firstStart {
		r.ensureUp()
	}
	if s.approach != nil {
		s.approach(r)
	}
	r.proxy.awaitCommits()
	r.trap.arm()
	s.act(r)
	r.proxy.awaitCommits()
	counts, sprung := r.trap.disarm()
	if !sprung && target != (moment{}) {
		t.Fatalf("the moment never came; this round had %v", counts)
	}
	return r.observe(), counts
}
