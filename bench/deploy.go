package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"howdah.dev/howdah/internal/demo"
)

// applyTarget is the most that apply may take, with the software cached, as a multiple of the script's time.
const applyTarget = 1.15

type contender struct {
	name  string
	start func(context.Context) (time.Duration, error)
	times times
}

// benchDeploy compares `howdah apply` with by-hand.sh. Both bring the demo's twelve
// daemons from empty data directories to healthy.
func benchDeploy(ctx context.Context, rounds int, out *report) (err error) {
	lab, err := newLab()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, demo.KillOrphans(), os.RemoveAll(lab.site.Dir)) }()

	log.Print("fetching the software, in a run that is not timed")
	if _, err := lab.apply(ctx); err != nil {
		return err
	}
	script := &contender{name: "by-hand.sh", start: lab.byHand}
	cached := &contender{name: "apply, software cached on the hosts", start: lab.apply}
	bare := &contender{name: "apply, software cached on the server only", start: lab.applyToBareHosts}
	// They take turns, so that a change in the machine's load falls on all alike.
	for round := range rounds {
		for _, c := range []*contender{script, cached, bare} {
			took, err := c.start(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.times = append(c.times, took)
			log.Printf("round %d: %s: %.1f s", round+1, c.name, took.Seconds())
		}
	}

	out.heading("From nothing to 12 healthy daemons")
	out.note(script.name, inSeconds, script.times.median().Seconds())
	out.note(cached.name, inSeconds, cached.times.median().Seconds())
	out.gate("  against the script", asRatio, ratio(cached.times, script.times), applyTarget)
	out.note(bare.name, inSeconds, bare.times.median().Seconds())
	out.note("  against the script", asRatio, ratio(bare.times, script.times))
	return nil
}
