package auth

import (
	"sync"
	"time"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/limit"
)

const (
	// After so many wrong passwords an address waits: for one account, and for all.
	freeForAccount = 5
	freeForAddress = 50
	// An account is under attack after so many from anywhere. One wrong password then costs an address the longest wait.
	attackAfter = 100

	longestWait  = 15 * time.Minute
	forgetAfter  = time.Hour
	mostFailures = 100_000
)

// guesser is an account at an address. Either can be empty, for all of them.
type guesser struct{ account, address string }

func guesserOf(user, remote string) guesser {
	return guesser{digest.Of([]byte(user)), "at " + limit.Source(remote)} // a digest, as a name can have any length
}

type failures struct {
	count int
	last  time.Time
}

// wait doubles with each failure beyond the free ones.
func (f failures) wait(free int, now time.Time) time.Duration {
	if f.count < free {
		return 0
	}
	return f.last.Add(min(time.Second<<min(f.count-free, 20), longestWait)).Sub(now)
}

// guesses slows down whoever gives wrong passwords. Only an address that has itself failed ever
// waits, so nobody can lock another out. Unknown users count like known ones.
type guesses struct {
	lock   sync.Mutex
	failed map[guesser]failures
}

// check returns a *limit.TooOften if the guesser must wait.
func (g *guesses) check(who guesser, now time.Time) error {
	g.lock.Lock()
	defer g.lock.Unlock()
	return g.refuse(who, now)
}

// settle checks again, so that guesses which were sent all at once learn no more than others.
func (g *guesses) settle(who guesser, right bool, now time.Time) error {
	g.lock.Lock()
	defer g.lock.Unlock()
	if err := g.refuse(who, now); err != nil {
		return err
	}
	if right {
		delete(g.failed, who)
		return nil
	}
	limit.MakeRoom(g.failed, mostFailures, func(f failures) bool { return now.Sub(f.last) > forgetAfter })
	for _, key := range []guesser{who, {account: who.account}, {address: who.address}} {
		g.failed[key] = failures{g.recent(key, now).count + 1, now}
	}
	return nil
}

func (g *guesses) recent(key guesser, now time.Time) failures {
	if f := g.failed[key]; now.Sub(f.last) <= forgetAfter {
		return f
	}
	return failures{}
}

func (g *guesses) refuse(who guesser, now time.Time) error {
	own := g.recent(who, now)
	wait := max(own.wait(freeForAccount, now), g.recent(guesser{address: who.address}, now).wait(freeForAddress, now))
	if own.count > 0 && g.recent(guesser{account: who.account}, now).count >= attackAfter {
		wait = max(wait, own.last.Add(longestWait).Sub(now))
	}
	if wait <= 0 {
		return nil
	}
	return &limit.TooOften{Reason: "too many wrong passwords have come from this address", Wait: wait}
}
