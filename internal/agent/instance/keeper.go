package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"howdah.dev/howdah/internal/agent/datadir"
	"howdah.dev/howdah/internal/agent/probe"
	"howdah.dev/howdah/internal/wire"
)

const (
	eagerProbeInterval  = 250 * time.Millisecond
	steadyProbeInterval = 3 * time.Second
	// settleTime stands in for probes when there are none, and catches an immediate exit.
	settleTime = time.Second

	firstRestartDelay = 500 * time.Millisecond
	lastRestartDelay  = 30 * time.Second
	// steadyUptime is how long a process must last for the back-off to start afresh.
	steadyUptime = time.Minute
)

var errExited = errors.New("the process has ended")

// resume starts the keeper. If it finds no process, it starts one after delay.
func (s *supervisor) resume(delay time.Duration) {
	ctx, cancel := context.WithCancel(s.host.ctx)
	done := make(chan struct{})
	s.halt = func() {
		cancel()
		<-done
	}
	s.host.background.Go(func() {
		defer close(done)
		defer s.markKnown()
		if s.snapshot().Instance.Script != nil {
			s.keepScripted(ctx, delay)
		} else {
			s.keep(ctx, delay)
		}
	})
}

func (s *supervisor) keep(ctx context.Context, delay time.Duration) {
	if !s.snapshot().Wanted {
		// A live process means that a stop was cut short, and ending it can take long. One that
		// is only on record must be crossed out first, or the first report would call it stopping.
		if s.process != nil && s.process.Alive() {
			s.markKnown()
		}
		if _, err := s.terminate(ctx); err != nil && ctx.Err() == nil {
			s.log.Error("cannot finish stopping", "error", err)
		}
		return
	}
	if s.process != nil && !s.process.Alive() {
		select {
		case <-s.process.Done():
			_ = s.noteCrash()
		case <-ctx.Done():
			return
		}
	}
	if !s.snapshot().Instance.Maintenance {
		s.carryOn(ctx, false)
	}
	delays := restartDelays()
	for {
		if s.process != nil {
			if err := s.watch(ctx, nil); !errors.Is(err, errExited) {
				return
			}
			if time.Since(s.snapshot().Running.At) > steadyUptime {
				delays.Reset()
			}
			_ = s.noteCrash()
			delay = delays.NextBackOff()
		}
		if !sleep(ctx, delay) {
			return
		}
		if s.snapshot().Instance.Maintenance {
			s.markKnown()
			delay = steadyProbeInterval
			continue
		}
		if s.carryOn(ctx, true) {
			delay = delays.NextBackOff()
			continue
		}
		before := s.status().Detail
		if err := s.launch(ctx, s.snapshot().Restarts+1); err != nil {
			if err.Error() != before {
				s.log.Error("cannot restart; trying on", "error", err)
			}
			delay = delays.NextBackOff()
		}
	}
}

func restartDelays() *backoff.ExponentialBackOff {
	delays := &backoff.ExponentialBackOff{
		InitialInterval: firstRestartDelay, MaxInterval: lastRestartDelay, Multiplier: 2, RandomizationFactor: 0.1,
	}
	delays.Reset()
	return delays
}

// noteCrash records that the process has ended unasked, and explains it.
func (s *supervisor) noteCrash() *wire.Failure {
	r := s.snapshot()
	failure := r.explain("the process "+s.process.Ending(), r.Running.LogPath, r.Running.LogOffset)
	s.lastCrash = failure.Message
	s.log.Warn("down", "reason", failure.Message, "log", failure.LogPath)
	s.noteDown(failure.Message + "; see " + failure.LogPath)
	return failure
}

// terminate stops the process, if there is one, and reports whether that took SIGKILL.
func (s *supervisor) terminate(ctx context.Context) (killed bool, err error) {
	if s.process == nil {
		return false, nil
	}
	if killed, err = s.process.Stop(ctx, s.snapshot().stopSignal(), s.snapshot().stopTime()); err == nil {
		s.noteDown("")
	}
	return killed, err
}

// awaited is a probe that does not pass.
type awaited struct {
	name string
	err  error
}

func (a *awaited) text() string { return "waiting until " + a.name }

// watch probes the process and publishes its state, until ctx ends, the process ends
// (errExited), or enough says so. enough may be nil, and is given nil for good health.
func (s *supervisor) watch(ctx context.Context, enough func(*awaited) bool) error {
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	watched := s.process
	go func() {
		select {
		case <-watched.Done():
			cancel()
		case <-watching.Done():
		}
	}()

	var progress int
	for {
		s.noteVersion(watching)
		r := s.snapshot()
		failing := cmp.Or(r.checkData(), r.check(watching, &progress))
		role, leads := "", false
		if failing == nil {
			role, leads = r.askRole(watching)
		}
		if watching.Err() != nil || !watched.Alive() {
			break
		}
		s.noteRole(role, leads)
		state := s.judge(r, failing)
		if enough != nil && enough(failing) {
			return nil
		}
		interval := steadyProbeInterval
		if state == wire.Starting || enough != nil {
			interval = eagerProbeInterval
		}
		if !sleep(watching, interval) {
			break
		}
	}
	if <-watching.Done(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errExited
}

// check returns a probe that fails, or nil if all pass. It begins with the one that
// failed last time, to spare a starting service the probes that it already passes.
func (r record) check(ctx context.Context, from *int) *awaited {
	probes := r.Running.Health
	if age := time.Since(r.Running.At); len(probes) == 0 && age >= 0 && age < settleTime {
		return &awaited{name: "it has stayed up for a moment"}
	}
	for n := range probes {
		i := (*from + n) % len(probes)
		if err := probe.Check(ctx, probes[i], r.Secrets); err != nil {
			*from = i
			return &awaited{name: probes[i].Name, err: err}
		}
	}
	*from = 0
	return nil
}

// checkData notices data that has gone from under a process. A NameNode goes on answering
// from memory, which is then the only copy, so someone must hear of it before it ends.
func (r record) checkData() *awaited {
	// A process that predates its configuration may use other directories.
	if r.Instance.Init == nil || r.stale() {
		return nil
	}
	state, detail, err := datadir.Judge(r.Instance.Data, r.Instance.Init.Evidence, true)
	if state == wire.DataReady {
		return nil
	}
	return &awaited{name: "its data is back", err: cmp.Or(err, errors.New(detail))}
}

// judge turns the result of a check into the published state.
func (s *supervisor) judge(r record, failing *awaited) wire.State {
	state, detail := wire.Healthy, ""
	switch {
	case failing == nil:
		s.lastCrash = ""
	case s.status().State == wire.Starting && (failing.err == nil || time.Since(r.Running.At) < r.startTime()):
		state, detail = wire.Starting, s.afterCrash(failing.text())
	default:
		state, detail = wire.Unhealthy, s.afterCrash(fmt.Sprintf("%s: %v", failing.text(), failing.err))
	}
	if s.observe(state, detail) {
		s.log.Info(string(state), "detail", detail)
	}
	return state
}

// afterCrash keeps the cause of a crash loop in view while the next attempt runs.
func (s *supervisor) afterCrash(detail string) string {
	if s.lastCrash == "" {
		return detail
	}
	return detail + " (restarted because " + s.lastCrash + ")"
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
