package soak

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	faultsFlag = flag.Int64("faults", 0, "how many faults to inject in all (default one of each kind at each site)")
	seedFlag   = flag.Uint64("seed", 1, "seeds the choice of operations and faults, but not their timing; 0 picks one")
	sitesFlag  = flag.Int("sites", 2, "how many sites run at once, on SQLite and on PostgreSQL by turns")
	keepFlag   = flag.Bool("keep", false, "keep the ledgers and logs even if all is well")
)

// role is the work of an operator. There are no faults during begin and finish.
type role interface {
	begin()
	step()
	finish()
	audit()
}

func TestSoak(t *testing.T) {
	seed, began := cmp.Or(*seedFlag, rand.Uint64()), time.Now()
	t.Logf("seed %d", seed)
	var (
		left    atomic.Int64
		sites   sync.WaitGroup
		results = newTally()
	)
	left.Store(*faultsFlag)
	for number := 1; number <= *sitesFlag; number++ {
		name, servers := fmt.Sprint("sqlite-", number), 1
		if number%2 == 0 {
			name, servers = fmt.Sprint("postgres-", number), 2+number/2%2
		}
		// These mostly wait, so -parallel is not to hold them back.
		sites.Go(func() {
			t.Run(name, func(t *testing.T) {
				s, budget := newSite(t, number, servers), &left
				if *faultsFlag == 0 {
					budget = new(atomic.Int64)
					budget.Store(int64(len(s.kindsOfFault())))
				}
				s.soak(seed, func() bool { return budget.Add(-1) >= 0 })
				s.ledger.look(func(j *judge, events []event) {
					results.add(j, events)
					for _, v := range j.violations {
						t.Errorf("seed %d, line %d of the ledger: %s: %s", seed, v.line, v.invariant, v.text)
					}
				})
			})
		})
	}
	sites.Wait()
	t.Logf("seed %d, %d sites, %s\n\n%s", seed, *sitesFlag, time.Since(began).Round(time.Second), results)
}

// soak returns when there are no more faults and the site has recovered, or at the first violation.
func (s *site) soak(seed uint64, more func() bool) {
	ctx, stop := context.WithCancel(s.ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for ; ctx.Err() == nil; sleep(ctx, retryPause) {
			s.ledger.look(func(j *judge, _ []event) {
				if len(j.violations) > 0 {
					stop()
				}
			})
		}
	})
	var streams uint64
	random := func() *rand.Rand {
		streams++
		return rand.New(rand.NewPCG(seed, uint64(s.number)<<8|streams))
	}
	hire := func(scope string) operator { return operator{site: s, ctx: ctx, scope: scope, random: random()} }
	roles := []role{&storekeeper{operator: hire(storeScope)}, &keeper{operator: hire(flock)}, &keeper{operator: hire(loft)}}
	each := func(roles []role, do func(role)) {
		var working sync.WaitGroup
		for _, r := range roles {
			working.Go(func() { do(r) })
		}
		working.Wait()
	}

	roles[0].begin()
	each(roles[1:], role.begin)
	stormy, calm := context.WithCancel(ctx)
	watching.Go(func() {
		defer calm()
		s.inject(ctx, random(), more)
	})
	each(roles, func(r role) {
		for n := 1; stormy.Err() == nil; n++ {
			if r.step(); n%10 == 0 {
				r.audit()
			}
			sleep(stormy, rand.N(time.Second))
		}
	})
	each(roles, func(r role) { r.finish(); r.audit() })
	stop()
	watching.Wait()
	s.notePanics()
}

var panicLine = regexp.MustCompile(`(?m)^(panic|fatal error): .*|.*(panicked|panic serving).*`)

func (s *site) notePanics() {
	for _, d := range s.daemons {
		log, err := os.ReadFile(s.path(d.name + ".log"))
		s.must(err)
		if line := panicLine.Find(log); line != nil {
			s.ledger.write(event{Kind: panicked, Detail: fmt.Sprintf("%s: %.300s", d.name, line)})
		}
	}
}
