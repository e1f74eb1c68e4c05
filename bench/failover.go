package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/db/dbtest"
)

const (
	failoverTarget = 10 // seconds
	failoverPoll   = 50 * time.Millisecond
	// steadyTime is longer than an agent with several addresses takes to leave a server that is too busy.
	steadyTime = 8 * time.Second
	// mostHostsInRounds spares the rounds of larger fleets, whose joining takes minutes.
	mostHostsInRounds = 100
)

var onlyFault = flag.String("fault", "", "the only fault that the suite failover causes, by its name in the report")

type fault struct {
	name     string
	balanced bool
	cause    func(*trio) error
}

var faults = []fault{
	{"kill -9", false, signalCoordinator(syscall.SIGKILL)},
	{"SIGSTOP", false, signalCoordinator(syscall.SIGSTOP)},
	{"SIGSTOP behind a load balancer", true, signalCoordinator(syscall.SIGSTOP)},
	{"SIGTERM", false, signalCoordinator(syscall.SIGTERM)},
	{"PostgreSQL's crash", false, func(t *trio) error { return t.postgres.Crash(func() {}) }},
}

func signalCoordinator(signal syscall.Signal) func(*trio) error {
	return func(t *trio) error { return t.servers[0].command.Process.Signal(signal) }
}

// recovery is measured from a fault. busy is the new coordinator's CPU time until it has every agent.
type recovery struct{ answered, connected, busy time.Duration }

// trio is three servers on one PostgreSQL. The first is the coordinator.
type trio struct {
	postgres dbtest.Private
	servers  []*server
	token    string
}

func benchFailover(ctx context.Context, rounds int, out *report) error {
	chosen := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return *onlyFault != "" && *onlyFault != f.name })
	if len(chosen) == 0 {
		return fmt.Errorf("-fault must name one of the suite's, such as %q, and is %q", faults[0].name, *onlyFault)
	}
	return forEachSize(func(hosts int) error {
		rounds := rounds
		if hosts > mostHostsInRounds {
			rounds = 1
		}
		out.heading("Three servers and %d simulated hosts: the longest time after a fault, of %d", hosts, rounds)
		for _, fault := range chosen {
			var worst recovery
			for range rounds {
				took, err := timeFailover(ctx, hosts, fault)
				if err != nil {
					return fmt.Errorf("%s: %w", fault.name, err)
				}
				worst = recovery{max(worst.answered, took.answered), max(worst.connected, took.connected), max(worst.busy, took.busy)}
			}
			out.gate(fault.name+": a new coordinator answers", inSeconds, worst.answered.Seconds(), failoverTarget)
			out.gate("  it has every agent", inSeconds, worst.connected.Seconds(), failoverTarget)
			out.note("  its CPU time until then", inSeconds, worst.busy.Seconds())
		}
		return nil
	})
}

func timeFailover(ctx context.Context, hosts int, fault fault) (took recovery, err error) {
	t := &trio{}
	if t.postgres, err = dbtest.StartPrivate(); err != nil {
		return took, err
	}
	defer func() { err = errors.Join(err, t.remove()) }()
	if err := t.start(ctx); err != nil {
		return took, err
	}
	api, err := client.New(client.Config{Server: t.servers[2].url, Token: t.token})
	if err != nil {
		return took, err
	}
	all := hostBatch{Names: hostNames(hosts)}
	if all.invitation, err = invite(ctx, api, t.servers...); err != nil {
		return took, err
	}
	if fault.balanced {
		for _, s := range t.servers {
			all.Balanced = append(all.Balanced, s.url)
		}
	}
	stop, err := startBatches(ctx, all)
	defer stop()
	if err != nil {
		return took, err
	}

	ctx, cancel := context.WithTimeout(ctx, hopeless)
	defer cancel()
	if took, err = t.recoverFrom(ctx, api, fault); err != nil {
		return took, err
	}
	for settled := time.Now(); time.Since(settled) < steadyTime; time.Sleep(failoverPoll) {
		if offline, err := countOffline(ctx, api); err != nil || offline > 0 {
			return took, cmp.Or(err, fmt.Errorf("%d agents have left again", offline))
		}
	}
	return took, nil
}

func (t *trio) recoverFrom(ctx context.Context, api *client.Client, fault fault) (took recovery, err error) {
	before := make([]time.Duration, len(t.servers))
	for i, s := range t.servers {
		if before[i], err = s.cpuTime(); err != nil {
			return took, err
		}
	}
	began := time.Now()
	if err := fault.cause(t); err != nil {
		return took, err
	}
	// The old coordinator may answer for a moment yet, so the logs say when there is another.
	successor := -1
	for ; successor < 0 && ctx.Err() == nil; time.Sleep(failoverPoll) {
		successor = slices.IndexFunc(t.servers, func(s *server) bool { return s.logged(laterTermLine) != "" })
	}
	for ; ctx.Err() == nil; time.Sleep(failoverPoll) {
		offline, err := countOffline(ctx, api)
		if err != nil {
			return took, err
		}
		took.connected = time.Since(began)
		if took.answered = cmp.Or(took.answered, took.connected); offline == 0 {
			took.busy, err = t.servers[successor].cpuTime()
			took.busy -= before[successor]
			return took, err
		}
	}
	return took, ctx.Err()
}

func countOffline(ctx context.Context, api *client.Client) (int, error) {
	offline, err := api.FindHosts(ctx, client.Filter{Attention: true, Limit: 1})
	return offline.Total, err
}

var laterTermLine = regexp.MustCompile(`msg="this server coordinates" epoch=([2-9])`)

func (t *trio) start(ctx context.Context) (err error) {
	password := rand.Text()
	for range 3 {
		s := &server{password: password, listen: anyPort, agentListen: anyPort}
		if s.dir, err = os.MkdirTemp("", "howdah-bench"); err != nil {
			return err
		}
		t.servers = append(t.servers, s)
		s.flags = []string{"--database", t.postgres.Location(), "--secrets-key-file", filepath.Join(t.servers[0].dir, "secrets.key")}
		if _, err := s.restart(ctx); err != nil {
			return err
		}
	}
	api, err := client.New(client.Config{Server: t.servers[0].url})
	if err != nil {
		return err
	}
	login, err := api.Login(ctx, client.Credentials{User: "admin", Password: password})
	t.token = login.Secret
	return err
}

func (t *trio) remove() (err error) {
	for _, s := range t.servers {
		if s.command != nil {
			_ = s.command.Process.Signal(syscall.SIGCONT) // it fails only if the server is gone
		}
		s.stop()
	}
	// Only now, as all of them use the key in the first one's directory.
	for _, s := range t.servers {
		err = errors.Join(err, os.RemoveAll(s.dir))
	}
	return errors.Join(err, t.postgres.Stop())
}
