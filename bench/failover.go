package main

import (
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
)

var failoverHosts = flag.Int("agents", 100, "the number of hosts that the suite failover simulates")

// trio is three servers on one PostgreSQL. The first is the coordinator.
type trio struct {
	postgres dbtest.Private
	servers  []*server
	token    string
}

func benchFailover(ctx context.Context, rounds int, out *report) error {
	signal := func(signal syscall.Signal) func(*trio) error {
		return func(t *trio) error { return t.servers[0].command.Process.Signal(signal) }
	}
	out.heading("Three servers and %d simulated hosts: the longest time after a fault", *failoverHosts)
	for _, fault := range []struct {
		name     string
		balanced bool
		cause    func(*trio) error
	}{
		{"kill -9", false, signal(syscall.SIGKILL)},
		{"SIGSTOP", false, signal(syscall.SIGSTOP)},
		{"SIGSTOP behind a load balancer", true, signal(syscall.SIGSTOP)},
		{"SIGTERM", false, signal(syscall.SIGTERM)},
		{"PostgreSQL's crash", false, func(t *trio) error { return t.postgres.Crash(func() {}) }},
	} {
		var answered, connected times
		for range rounds {
			answer, connect, err := timeFailover(ctx, fault.balanced, fault.cause)
			if err != nil {
				return fmt.Errorf("%s: %w", fault.name, err)
			}
			answered, connected = append(answered, answer), append(connected, connect)
		}
		out.gate(fault.name+": a new coordinator answers", inSeconds, slices.Max(answered).Seconds(), failoverTarget)
		out.gate(fault.name+": it has every agent", inSeconds, slices.Max(connected).Seconds(), failoverTarget)
	}
	return nil
}

func timeFailover(ctx context.Context, balanced bool, cause func(*trio) error) (answered, connected time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, hopeless)
	defer cancel()
	t := &trio{}
	if t.postgres, err = dbtest.StartPrivate(); err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, t.remove()) }()
	if err := t.start(ctx); err != nil {
		return 0, 0, err
	}
	if balanced {
		address, err := balance(ctx, t.servers)
		if err != nil {
			return 0, 0, err
		}
		t.servers[0].entrances = []string{address}
	}
	api, err := client.New(client.Config{Server: t.servers[2].url, Token: t.token})
	if err != nil {
		return 0, 0, err
	}
	stop, err := t.servers[0].simulate(ctx, api, hostNames(*failoverHosts))
	defer stop()
	if err != nil {
		return 0, 0, err
	}

	began := time.Now()
	if err := cause(t); err != nil {
		return 0, 0, err
	}
	// The old coordinator may answer for a moment yet, so the logs say when there is another.
	for ; ctx.Err() == nil; time.Sleep(failoverPoll) {
		if !slices.ContainsFunc(t.servers, func(s *server) bool { return s.logged(laterTermLine) != "" }) {
			continue
		}
		offline, err := api.FindHosts(ctx, client.Filter{Attention: true, Limit: 1})
		if err != nil {
			return 0, 0, err
		} else if answered == 0 {
			answered = time.Since(began)
		}
		if offline.Total == 0 {
			return answered, time.Since(began), nil
		}
	}
	return 0, 0, ctx.Err()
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
		t.servers[0].entrances = append(t.servers[0].entrances, s.logged(agentsLine))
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

// serversFor has each simulated host begin at another server.
func (s *server) serversFor(host int, own string) []string {
	if len(s.entrances) == 0 {
		return []string{own}
	}
	first := host % len(s.entrances)
	return slices.Concat(s.entrances[first:], s.entrances[:first])
}
