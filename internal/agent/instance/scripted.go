package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"howdah.dev/howdah/internal/local/process"
	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// A scripted instance has no process that the agent knows. Its scripts start a daemon, say whether
// it runs, and stop it. STATUS and STOP get the generation that START got, so that a new
// directory for the PID file, say, neither hides the daemon nor leads to a second one.

// attempt tells a task's first try from its way back. The keeper has no task.
type attempt struct {
	task string
	back bool
}

// serving returns the generation whose scripts speak for the daemon.
func (r record) serving() generation { return *cmp.Or(r.Running.Scripted, &r.generation) }

// RunInstall has an instance's script install it, unless that has once succeeded: few such scripts are safe to repeat.
func (h *Host) RunInstall(ctx context.Context, task string, ref render.Ref, progress Progress) (note string, err error) {
	s := h.find(ref)
	if s == nil || s.snapshot().Instance.Script == nil {
		return "", notConfigured(ref)
	}
	s.halt()
	defer s.resume(firstRestartDelay)
	if s.snapshot().Installed != "" {
		return "already installed", nil
	}
	return "installed", s.ensureInstalled(ctx, attempt{task: task}, progress)
}

func (s *supervisor) ensureInstalled(ctx context.Context, at attempt, progress Progress) error {
	if err := cmp.Or(s.completeFiles(), s.settleScript(ctx, progress)); err != nil || s.snapshot().Installed != "" {
		return err
	}
	return s.callScript(ctx, s.snapshot().generation, metainfo.Install, at, progress)
}

// activateScripted is activate for a scripted instance.
func (s *supervisor) activateScripted(ctx context.Context, at attempt, progress Progress) (note string, err error) {
	if err := s.ensureInstalled(ctx, at, progress); err != nil {
		return "", err
	}
	r := s.snapshot()
	client, command, note := r.Instance.Script.IsClient(), metainfo.Start, "started"
	said := verdict{down: true}
	// One that is wanted but not on record may have come up late, or been started by hand, with who knows what config.
	if r.running() || r.Wanted {
		said = s.askStatus(ctx, r.serving())
	}
	switch {
	case client && r.Installed == r.inputs() && (!r.running() || r.upToDate()):
		command, note = "", "up to date"
	case client:
		command, note = metainfo.Restart, "brought up to date"
	case said.down || !r.running() && !said.up:
	case r.upToDate() && (!said.seemsDown || !r.SeenUp):
		return alreadyRunning, errors.Join(s.update(func(r *record) { r.Wanted, r.Restarts = true, 0 }), s.awaitStatus(ctx, progress))
	case r.running() && r.serving().inputs() == r.inputs() && !said.seemsDown:
		command, note = metainfo.Restart, "restarted"
	default:
		s.observe(wire.Unhealthy, "stopping, to start again")
		if note = "restarted"; ctx.Err() == nil {
			_, err = s.stopScripted(s.host.ctx, progress)
		}
	}
	if err = cmp.Or(err, context.Cause(ctx)); err == nil {
		err = s.startScripted(ctx, command, at, 0, progress)
	}
	return note, err
}

// scriptedLaunch is stale until a script has succeeded, so a start that is cut short counts as none.
func (r record) scriptedLaunch() launch {
	return launch{
		ID: process.ID{Boot: process.Boot()}, Scripted: new(r.generation), At: time.Now(), User: r.User,
		Started: unknownDigest, Reloaded: r.Instance.ReloadDigest(), LogPath: r.logPath(""), Secrets: r.secretIDs(),
	}
}

// startScripted records a launch, and then runs the command, if there is one, that makes it true.
func (s *supervisor) startScripted(ctx context.Context, command string, at attempt, restarts int, progress Progress) error {
	s.observe(wire.Starting, s.afterCrash("just started"))
	err := s.update(func(r *record) {
		r.Wanted, r.Restarts, r.SeenUp = true, restarts, r.SeenUp && at.task == ""
		r.Running = r.scriptedLaunch()
		if command == "" {
			r.Running.Started = r.Instance.RestartDigest()
		}
	})
	g := s.snapshot().generation
	if err == nil && command != "" {
		err = s.callScript(ctx, g, command, at, progress)
	}
	if err == nil && !g.Instance.Script.IsClient() {
		// A daemon that cannot start often leaves its PID file for a moment.
		sleep(ctx, settleTime)
	}
	if err == nil {
		return s.awaitStatus(ctx, progress)
	}
	if s.snapshot().Call == nil && (g.Instance.Script.IsClient() || s.askStatus(s.host.ctx, g).down) {
		s.noteScriptedDown(s.failureOf(err).Message)
	}
	return err
}

// awaitStatus waits until STATUS says that it runs.
func (s *supervisor) awaitStatus(ctx context.Context, progress Progress) error {
	r := s.snapshot()
	for deadline := time.Now().Add(r.startTime()); ; sleep(ctx, settleTime) {
		said := s.askStatus(ctx, r.serving())
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case said.up:
			return s.noteUp()
		case said.perhapsDown() && time.Now().Before(deadline):
			progress.say("waiting until its STATUS script says that it runs")
			continue
		case said.down:
			said.why = fmt.Sprintf("its START script succeeded, but %s later %s", r.startTime(), said.why)
			s.noteScriptedDown(said.why)
		case said.seemsDown:
			s.observe(wire.Unhealthy, said.why)
			// As one that is stale, it gets a new start from the next task.
			if err := s.update(func(r *record) { r.Running.Started = unknownDigest }); err != nil {
				return err
			}
		default:
			s.observe(wire.Unhealthy, said.why)
		}
		return &wire.Failure{Message: said.why, Hint: "The service's own log, wherever its config puts that, usually names the cause.", LogPath: r.processLog()}
	}
}

func (s *supervisor) noteUp() error {
	s.lastCrash = ""
	if s.observe(wire.Healthy, "") {
		s.log.Info(string(wire.Healthy))
	}
	if r := s.snapshot(); r.SeenUp && r.Running.ThisBoot() {
		return nil
	}
	return s.update(func(r *record) { r.SeenUp, r.Running.Boot = true, process.Boot() })
}

// noteScriptedDown is noteDown, but saved: a later agent has no process to find dead.
func (s *supervisor) noteScriptedDown(why string) {
	s.noteDown(why)
	if err := s.update(func(*record) {}); err != nil {
		s.log.Warn("cannot record that it is down", "error", err)
	}
}

// stopScripted reports whether there was anything to stop.
func (s *supervisor) stopScripted(ctx context.Context, progress Progress) (stopped bool, err error) {
	if err := s.settleScript(ctx, progress); err != nil {
		return false, err
	}
	r := s.snapshot()
	serving := r.serving()
	// One that is not on record counts only if it surely runs: someone has started it by hand.
	if r.Installed != "" && !serving.Instance.Script.IsClient() {
		said := s.askStatus(ctx, serving)
		stopped = said.up || r.running() && !said.down
	}
	if stopped {
		err = s.callScript(ctx, serving, metainfo.Stop, attempt{}, progress)
	}
	// A newer pack or config may be there just to repair the script.
	if err != nil && serving.inputs() != r.inputs() && !s.askStatus(ctx, r.generation).down {
		err = s.callScript(ctx, r.generation, metainfo.Stop, attempt{}, progress)
	}
	if err != nil && !s.askStatus(ctx, serving).perhapsDown() {
		failure := AsFailure(err)
		failure.Hint = cmp.Or(failure.Hint, "It may still run. Stop it by hand, or correct its config or its pack, and try again.")
		return false, failure
	}
	s.noteScriptedDown("")
	return stopped, nil
}
