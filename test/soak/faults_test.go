package soak

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"
)

// longFault outlasts a coordinator's lease, and the patience of an agent that has other servers.
const shortFault, longFault = 1500 * time.Millisecond, 8 * time.Second

// fault is one kind. It aims at a target, and strikes only if no other fault holds that.
type fault struct {
	name string
	// several means that it needs PostgreSQL and several servers.
	several bool
	aim     func(*site, *rand.Rand) blow
}

type blow struct {
	target, manner string
	strike         func() (heal func())
}

var faults = []fault{
	{"kill the coordinator", false, func(s *site, _ *rand.Rand) blow { return end(s.coordinator(), syscall.SIGKILL) }},
	{"kill any server", true, func(s *site, r *rand.Rand) blow { return end(pick(r, s.servers), syscall.SIGKILL) }},
	{"pause the coordinator", false, func(s *site, _ *rand.Rand) blow { return s.pause(s.coordinator()) }},
	{"kill an agent", false, func(s *site, r *rand.Rand) blow { return end(s.someAgent(r), syscall.SIGKILL) }},
	{"cut agent-server", false, func(s *site, r *rand.Rand) blow { return cut(s.someAgent(r).link, "'s link", r) }},
	{"cut client-server", false, func(s *site, r *rand.Rand) blow { return cut(s.clientLink, "'s link", r) }},
	{"cut server-database", true, func(s *site, r *rand.Rand) blow { return cut(s.someServer(r).link, "'s link", r) }},
	{"cut server-server", true, func(s *site, r *rand.Rand) blow { return cut(s.coordinator().peers, "'s peers", r) }},
	{"restart PostgreSQL", true, func(s *site, _ *rand.Rand) blow { return end(s.postgres, syscall.SIGINT) }},
	{"restart PostgreSQL, immediate", true, func(s *site, _ *rand.Rand) blow { return end(s.postgres, syscall.SIGQUIT) }},
	{"fill a server's disk", false, func(s *site, r *rand.Rand) blow { return s.fill(s.someServer(r)) }},
	{"fill an agent's disk", false, func(s *site, r *rand.Rand) blow { return s.fill(s.someAgent(r)) }},
	{"fill PostgreSQL's disk", true, func(s *site, _ *rand.Rand) blow { return s.fill(s.postgres) }},
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// someServer is mostly the coordinator.
func (s *site) someServer(r *rand.Rand) *daemon {
	return pick(r, []*daemon{s.coordinator(), pick(r, s.servers)})
}

// someAgent is mostly the one on whose host something happened last.
func (s *site) someAgent(r *rand.Rand) *daemon {
	chosen, atRandom := pick(r, s.agents), r.IntN(4) == 0
	s.ledger.look(func(_ *judge, events []event) {
		for _, e := range slices.Backward(events) {
			if at := slices.Index(hosts, e.Host); at >= 0 && e.PID != 0 && !atRandom {
				chosen = s.agents[at]
				return
			}
		}
	})
	return chosen
}

func end(d *daemon, signal syscall.Signal) blow {
	return blow{target: d.name, strike: func() func() { return d.end(signal) }}
}

func (s *site) pause(d *daemon) blow {
	return blow{target: d.name, strike: func() func() {
		s.frozen.RLock()
		d.signal(syscall.SIGSTOP)
		return func() { d.signal(syscall.SIGCONT); s.frozen.RUnlock() }
	}}
}

func cut(l *link, role string, r *rand.Rand) blow {
	manner := pick(r, []string{reset, stalled, oneWay})
	return blow{target: l.name + role, manner: manner, strike: func() func() {
		l.set(manner)
		return func() { l.set("") }
	}}
}

func (s *site) fill(d *daemon) blow {
	check := func(err error) {
		if err != nil {
			s.t.Errorf("cannot fill or free the disk of %s: %v", d.name, err)
		}
	}
	return blow{target: d.name + "'s disk", strike: func() func() {
		check(d.disk.fill())
		return func() { check(d.disk.free()) }
	}}
}

func (s *site) kindsOfFault() (kinds []fault) {
	for _, f := range faults {
		if !f.several || s.postgres != nil {
			kinds = append(kinds, f)
		}
	}
	return kinds
}

// inject strikes for as long as more says so, in bursts of up to three faults that overlap. Every kind comes once before any comes again.
func (s *site) inject(ctx context.Context, r *rand.Rand, more func() bool) {
	var deck []fault
	for goOn := true; goOn; {
		// The site gets back to work first, so that each burst has something new to break.
		for before := s.sent.Load(); s.sent.Load() == before && ctx.Err() == nil; {
			sleep(ctx, 10*time.Millisecond)
		}
		var burst sync.WaitGroup
		held := map[string]bool{}
		for range 1 + r.IntN(3) {
			if len(deck) == 0 {
				deck = s.kindsOfFault()
				r.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
			}
			s.awaitMoment(ctx, r)
			kind, b := deck[0], deck[0].aim(s, r)
			if held[b.target] {
				break
			}
			if goOn = ctx.Err() == nil && more(); !goOn {
				break
			}
			deck, held[b.target] = deck[1:], true
			lasts := between(r, shortFault)
			if r.IntN(8) == 0 || kind.name == "pause the coordinator" && s.postgres != nil {
				lasts = longFault - lasts
			}
			s.ledger.write(event{Kind: struck, Action: kind.name, Host: b.target, Detail: b.manner, InFlight: s.inFlight.Load() > 0})
			heal := b.strike()
			burst.Go(func() {
				sleep(ctx, lasts)
				heal()
				s.ledger.write(event{Kind: healed, Action: kind.name, Host: b.target})
			})
		}
		burst.Wait()
	}
}

// awaitMoment often returns just after a line of the ledger, when something has happened and Howdah has yet to store that.
func (s *site) awaitMoment(ctx context.Context, r *rand.Rand) {
	if r.IntN(2) == 0 {
		for size, limit := s.ledger.size(), time.Now().Add(time.Second); s.ledger.size() == size && time.Now().Before(limit); {
			time.Sleep(5 * time.Millisecond)
		}
	}
	sleep(ctx, between(r, pick(r, []time.Duration{20 * time.Millisecond, 400 * time.Millisecond})))
}

func between(r *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(r.Int64N(int64(limit)))
}
