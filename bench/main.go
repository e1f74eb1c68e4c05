// Command bench measures what is in bin/ against its targets, and fails if it misses one.
// Run it with `make bench`. It has eight suites, and runs all unless it is given a name:
//
//	store      importing a large bundle, and working with a thousand packs
//	deploy     `howdah apply`, against a script that starts the same daemons
//	config     `howdah apply` on twenty hosts, against Ansible writing the same files
//	racks      the exported script against a Python one, and an audit of a million blocks
//	listeners  the operator addressing 500 Listeners, against clients that make the same writes
//	console    every page, with 10,000 simulated hosts
//	scale      an idle server and agent, and a server with 100, 1,000 and 10,000 simulated hosts
//	failover   three servers on PostgreSQL, whose coordinator is killed, paused or stopped
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

const program = "bin/howdah"

// benchmark takes each of its figures once a round, and adds them to the report.
type benchmark func(ctx context.Context, rounds int, out *report) error

var suites = map[string][]benchmark{
	"":          {benchBundles, benchCatalog, benchDeploy, benchConfig, benchScript, benchAudit, benchListeners, benchConsole, benchIdle, benchIdleAgents, benchScale, benchFailover},
	"store":     {benchBundles, benchCatalog},
	"deploy":    {benchDeploy},
	"config":    {benchConfig},
	"racks":     {benchScript, benchAudit},
	"listeners": {benchListeners},
	"console":   {benchConsole},
	"failover":  {benchFailover},
	"scale":     {benchIdle, benchIdleAgents, benchScale},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) == 2 && os.Args[1] == batchCommand {
		if err := runBatch(); err != nil {
			log.Fatal(err)
		}
		return
	}
	rounds := flag.Int("rounds", 3, "how often to take each figure")
	flag.Usage = func() {
		log.Print("usage: bench [-rounds N] [store | deploy | config | racks | listeners | console | scale | failover]")
		flag.PrintDefaults()
	}
	flag.Parse()
	suite, known := suites[flag.Arg(0)]
	if !known || flag.NArg() > 1 || *rounds < 1 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, suite, *rounds)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, suite []benchmark, rounds int) error {
	var out report
	// Deferred, so that a failure does not lose the figures that came before it.
	defer func() {
		fmt.Printf("\nMedians of %d rounds, on %d CPUs\n%s", rounds, runtime.NumCPU(), out.text.String())
	}()
	for _, measure := range suite {
		if err := measure(ctx, rounds, &out); err != nil {
			return err
		}
	}
	if out.missed > 0 {
		return fmt.Errorf("%d of the figures missed their targets", out.missed)
	}
	return nil
}
