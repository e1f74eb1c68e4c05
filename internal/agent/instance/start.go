package instance

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

const (
	reloadVerb     = "reload"
	alreadyRunning = "already running"
)

// Start leaves an instance running with its current files and healthy, runs its Setup,
// and says what it did. After a failure the instance is still meant to run, on its
// previous files if it ran well on those.
func (h *Host) Start(ctx context.Context, task string, ref render.Ref, progress Progress) (note string, err error) {
	s := h.find(ref)
	if s == nil {
		return "", notConfigured(ref)
	}
	s.halt()
	defer s.resume(firstRestartDelay)
	earlier := s.snapshot().Retreat
	if earlier == nil || (earlier.Task != task && earlier.Task != "") {
		return s.try(ctx, h.ctx, task, progress)
	}
	// The files that this task was meant to activate are gone, so it must not succeed.
	claimed := *earlier
	claimed.Task = task
	if err := s.update(func(r *record) { r.Retreat = &claimed }); err != nil {
		return "", err
	}
	return "", s.finishRetreat(h.ctx, progress)
}

// Restart is Start, but first ends the process if that is still the one named.
func (h *Host) Restart(ctx context.Context, task string, ask wire.Restart, progress Progress) (note string, err error) {
	s := h.find(ask.Ref)
	if s == nil {
		return "", notConfigured(ask.Ref)
	}
	// The mark is saved, so that the restart is seen through whatever becomes of this agent.
	err = s.update(func(r *record) {
		if r.running() && r.Running.PID == ask.PID && r.Running.At.Equal(ask.StartedAt) {
			r.Running.Started = unknownDigest
		}
	})
	if err != nil {
		return "", err
	}
	return h.Start(ctx, task, ask.Ref, progress)
}

// activate has a healthy process use the current files, which were restored if back is set.
func (s *supervisor) activate(ctx context.Context, task string, back bool, progress Progress) (note string, err error) {
	if s.snapshot().Instance.Script != nil {
		return s.activateScripted(ctx, attempt{task, back}, progress)
	}
	if note, err = s.ensureProcess(ctx, progress); err != nil {
		return "", err
	}
	var notices []string
	launched := note != alreadyRunning
	if s.snapshot().needsReload() {
		note = "reloaded"
		notices, err = s.reload(ctx, task, back, progress)
	}
	if err == nil {
		err = s.awaitHealth(ctx, progress)
	}
	if err == nil {
		err = s.setUp(ctx, progress)
	}
	if err != nil {
		return "", err
	}
	if r := s.snapshot(); launched {
		notices = append(r.notices(r.Running.LogPath, r.Running.LogOffset), notices...)
	}
	return strings.Join(append([]string{note}, notices...), "; "), nil
}

// ensureProcess leaves a process that needs no restart.
func (s *supervisor) ensureProcess(ctx context.Context, progress Progress) (note string, err error) {
	if err := s.completeFiles(); err != nil {
		return "", err
	}
	r := s.snapshot()
	alive := s.process != nil && s.process.Alive()
	if alive && r.Wanted && !r.stale() {
		if r.Restarts > 0 {
			err = s.update(func(r *record) { r.Restarts = 0 })
		}
		return alreadyRunning, err
	}

	note = "started"
	if alive {
		// A process that serves is worth more than a restart that is bound to fail.
		if err := s.checkStartable(ctx, r, r.Running.Ports); err != nil {
			return "", err
		}
		note = "restarted"
		progress.say("stopping")
		s.observe(wire.Unhealthy, "stopping, to start again")
	}
	if s.process != nil {
		// Cancelling the task does not abandon a process that has been told to end.
		if _, err := s.process.Stop(s.host.ctx, r.stopSignal(), r.stopTime()); err != nil {
			return "", err
		}
	}
	s.host.config.Milestone("stopped")
	progress.say("starting")
	s.lastCrash = ""
	if err := s.launch(s.host.ctx, 0); err != nil {
		if saveErr := s.update(func(r *record) { r.Wanted, r.Restarts = true, 0 }); saveErr != nil {
			s.log.Warn("cannot record that it is meant to run", "error", saveErr)
		}
		return "", err
	}
	return note, nil
}

func (s *supervisor) awaitHealth(ctx context.Context, progress Progress) error {
	r := s.snapshot()
	deadline := time.Now().Add(r.startTime())
	var last *awaited
	err := s.watch(ctx, func(failing *awaited) bool {
		if failing != nil && (last == nil || last.name != failing.name) {
			progress.say(failing.text())
		}
		last = failing
		return failing == nil || (failing.err != nil && time.Now().After(deadline))
	})
	switch {
	case errors.Is(err, errExited):
		return s.noteCrash()
	case err != nil || last == nil:
		return err
	}
	what := fmt.Sprintf("it runs but is not healthy after %s, still %s (%v)", r.startTime(), last.text(), last.err)
	return r.explain(what, r.Running.LogPath, r.Running.LogOffset)
}

func (s *supervisor) reload(ctx context.Context, task string, back bool, progress Progress) (notices []string, err error) {
	r := s.snapshot()
	files := r.Instance.ReloadDigest()
	id := fmt.Sprintf("%s/%s/%d/%s/%t", task, reloadVerb, r.Running.PID, files, back)
	j, err := s.host.jobs.Find(id)
	// On the way back, or after a reload has begun, there is no telling which ports the process has.
	if err == nil && j == nil && !back {
		err = s.checkReloadable(ctx, r, progress)
	}
	if err != nil {
		return nil, err
	}
	progress.say("reloading")
	if j == nil {
		if j, err = s.startJob(id, *r.Instance.Reload, nil, r.logPath(reloadVerb)); err != nil {
			return nil, err
		}
	}
	s.host.config.Milestone("reloading")
	err = s.finishJob(ctx, j, reloadVerb)
	notices = r.notices(j.LogPath, j.LogOffset)
	s.logNotices(notices)
	if err != nil {
		return nil, err
	}
	return notices, s.update(func(now *record) {
		now.Running.Reloaded, now.Running.Health, now.Running.Ports = files, r.Instance.Health, r.Instance.Ports
	})
}

func (s *supervisor) checkReloadable(ctx context.Context, r record, progress Progress) error {
	// A starting process cannot be asked yet. An unhealthy one may need just this.
	if s.status().State == wire.Starting {
		if err := s.awaitHealth(ctx, progress); err != nil {
			return err
		}
	}
	if problems := checkPorts(ctx, &r.Instance, r.Running.Ports); len(problems) > 0 {
		return &problems[0]
	}
	return nil
}
