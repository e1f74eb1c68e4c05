package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"howdah.dev/howdah/client"
)

// The targets are set for 10,000 hosts, and so hold for fewer.
const (
	mostResident     = 1024 // MiB
	mostRestingCores = 0.25
	slowestRead      = 100 // ms
	slowestPlan      = 2   // s
	slowestChange    = 30  // s
	slowestReturn    = 60  // s
)

// hopeless ends a wait whose target is long missed.
const hopeless = 5 * time.Minute

var fleetSizes = flag.String("sizes", "100,1000,10000", "the numbers of hosts that the suites scale and failover simulate")

var lostAgentLine = regexp.MustCompile(`msg="agent disconnected" .*reason=(.*)`)

// siteChanges are what an operator would call a config change on every host.
var siteChanges = []struct {
	name, action string
	edit         func(file string) string
}{
	{"a new health script on every NodeManager", "update", func(file string) string {
		return strings.Replace(file, "yarn: {", `yarn: {config: {health-script: {content: "#!/bin/sh\ntest -d /tmp\n"}}, `, 1)
	}},
	{"a key that restarts every DataNode", "restart", func(file string) string {
		return strings.Replace(file, "hdfs: {", "hdfs: {config: {hdfs-site: {dfs.datanode.max.transfer.threads: 8192}}, ", 1)
	}},
}

// site is a server with one cluster of simulated hosts.
type site struct {
	*server
	api   *client.Client
	hosts []string
	file  string
	out   *report
}

// benchScale takes each figure once, whatever the rounds: one pass over 10,000 hosts takes minutes.
func benchScale(ctx context.Context, _ int, out *report) error {
	return forEachSize(func(count int) error {
		out.heading("%d simulated hosts, each with a DataNode and a NodeManager (taken once)", count)
		return withServer(ctx, func(s *server) error { return measureSite(ctx, s, hostNames(count), out) })
	})
}

func forEachSize(measure func(hosts int) error) error {
	for size := range strings.SplitSeq(*fleetSizes, ",") {
		count, err := strconv.Atoi(size)
		if err != nil || count < 3 {
			return fmt.Errorf("-sizes must list numbers of at least 3, and has %q", size)
		}
		if err := measure(count); err != nil {
			return fmt.Errorf("with %d hosts: %w", count, err)
		}
	}
	return nil
}

func measureSite(ctx context.Context, s *server, hosts []string, out *report) error {
	api, err := client.New(client.Config{Server: s.url, Token: s.token})
	if err != nil {
		return err
	}
	at := &site{server: s, api: api, hosts: hosts, file: siteFile(hosts), out: out}
	at.tell("they join")
	stop, err := s.simulate(ctx, api, hosts)
	defer stop()
	if err != nil {
		return err
	}
	for _, measure := range []func(context.Context) error{
		at.deploy, at.change, at.planNothing, at.read,
		func(ctx context.Context) error { return at.rest(ctx, "after all that") },
		at.comeBack,
		func(ctx context.Context) error { return at.rest(ctx, "after the restart") },
	} {
		if err := measure(ctx); err != nil {
			if reason := s.logged(lostAgentLine); reason != "" {
				err = fmt.Errorf("%w\nthe server lost an agent, as it does on a machine that is starved of CPU: %s", err, reason)
			}
			return err
		}
	}
	return nil
}

func (s *site) tell(stage string) {
	log.Printf("%s scale, %d hosts: %s", time.Now().Format(time.TimeOnly), len(s.hosts), stage)
}

func (s *site) deploy(ctx context.Context) error {
	s.tell("the first plan")
	plan, planning, err := s.plan(ctx)
	if err != nil {
		return err
	}
	applying, err := s.apply(ctx, plan)
	s.out.note("the first plan", inSeconds, planning.Seconds())
	s.out.note("  its apply", inSeconds, applying.Seconds())
	return err
}

func (s *site) change(ctx context.Context) error {
	for _, change := range siteChanges {
		s.tell(change.name)
		s.file = change.edit(s.file)
		plan, planning, err := s.plan(ctx)
		if err != nil {
			return err
		}
		touched := 0
		for _, planned := range plan.Changes {
			if planned.Action == change.action {
				touched += len(planned.Hosts)
			}
		}
		if touched != len(s.hosts) {
			return fmt.Errorf("the plan of %s would %s %d instances", change.name, change.action, touched)
		}
		s.out.gate("a plan of "+change.name, inSeconds, planning.Seconds(), slowestPlan)
		applying, err := s.apply(ctx, plan)
		if err != nil {
			return err
		}
		s.out.gate("  its apply", inSeconds, applying.Seconds(), slowestChange)
	}
	return nil
}

// planNothing also proves that every host reports the changes.
func (s *site) planNothing(ctx context.Context) error {
	s.tell("a plan of no change")
	plan, took, err := s.plan(ctx)
	if err != nil {
		return err
	}
	if !plan.Empty {
		return fmt.Errorf("the applies have left %d changes undone", len(plan.Changes))
	}
	s.out.gate("a plan of no change", inSeconds, took.Seconds(), slowestPlan)
	return nil
}

func (s *site) plan(ctx context.Context) (client.Plan, time.Duration, error) {
	runtime.GC() // the simulated agents share one heap, whose collection is no cost of a plan
	began := time.Now()
	plan, err := s.api.Plan(ctx, []byte(s.file))
	return plan, time.Since(began), err
}

// apply follows the operation to its end, as `howdah apply` does.
func (s *site) apply(ctx context.Context, plan client.Plan) (time.Duration, error) {
	s.tell("its apply")
	ctx, cancel := context.WithTimeout(ctx, hopeless)
	defer cancel()
	began := time.Now()
	operation, err := s.api.Apply(ctx, plan.ID, client.ApplyRequest{})
	if err == nil {
		operation, err = s.api.Follow(ctx, operation.ID, func(client.Operation, error) {})
	}
	if err == nil && operation.Phase != "SUCCEEDED" {
		err = fmt.Errorf("the operation %s is %s", operation.Title, operation.Phase)
	}
	return time.Since(began), err
}

// comeBack counts from the signal that stops the server.
func (s *site) comeBack(ctx context.Context) error {
	s.tell("the server restarts")
	s.keepAddresses()
	began := time.Now()
	if _, err := s.restart(ctx); err != nil {
		return err
	}
	for ; time.Since(began) < hopeless; time.Sleep(250 * time.Millisecond) {
		offline, err := countOffline(ctx, s.api)
		if err != nil {
			return err
		}
		if offline == 0 {
			break
		}
	}
	s.out.gate("all agents are back after a restart", inSeconds, time.Since(began).Seconds(), slowestReturn)
	return nil
}
