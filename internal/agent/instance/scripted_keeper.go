package instance

import (
	"context"
	"time"

	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/wire"
)

// statusInterval is Ambari's.
const statusInterval = 20 * time.Second

// keepScripted is keep for a scripted instance. It starts one again only if STATUS says that it is not
// running, and has once said that it is: a STATUS that can never tell would lead to a daemon for every try.
func (s *supervisor) keepScripted(ctx context.Context, delay time.Duration) {
	if s.settleScript(ctx, silence) != nil && ctx.Err() != nil {
		return
	}
	if r := s.snapshot(); r.Wanted && !r.Instance.Maintenance {
		s.carryOn(ctx, false)
	}
	delays := restartDelays()
	for ctx.Err() == nil {
		switch r := s.snapshot(); {
		case r.running():
			if s.watchScripted(ctx); time.Since(r.Running.At) > steadyUptime {
				delays.Reset()
			}
			delay = delays.NextBackOff()
		case !r.Wanted:
			return
		case !r.SeenUp:
			if s.status().Detail == notChecked {
				s.observe(wire.Crashed, "its last start failed")
			}
			return
		case r.Instance.Maintenance:
			s.markKnown()
			sleep(ctx, steadyProbeInterval)
		case sleep(ctx, delay):
			s.reviveScripted(ctx)
			delay = delays.NextBackOff()
		}
	}
}

// watchScripted returns when ctx ends, or once the instance is down.
func (s *supervisor) watchScripted(ctx context.Context) {
	for {
		said := s.askStatus(ctx, s.snapshot().serving())
		switch {
		case ctx.Err() != nil:
			return
		case said.down || said.seemsDown && !s.snapshot().Running.ThisBoot():
			s.lastCrash = said.why
			s.log.Warn("down", "reason", said.why)
			s.noteScriptedDown(said.why)
			return
		case !said.up:
			s.observe(wire.Unhealthy, said.why)
		default:
			if err := s.noteUp(); err != nil {
				s.log.Warn("cannot record that it runs", "error", err)
			}
		}
		if !sleep(ctx, statusInterval) {
			return
		}
	}
}

func (s *supervisor) reviveScripted(ctx context.Context) {
	if s.carryOn(ctx, true) {
		return
	}
	r, command := s.snapshot(), metainfo.Start
	if r.Instance.Script.IsClient() {
		command = metainfo.Restart
	} else if s.askStatus(ctx, r.generation).up {
		// Someone or systemd has started it meanwhile. It stays stale, since its config is not known.
		if err := s.update(func(r *record) { r.Running = r.scriptedLaunch() }); err != nil {
			s.log.Warn("cannot record that it runs", "error", err)
		}
		return
	} else if ctx.Err() != nil {
		return
	}
	err := s.ensureInstalled(ctx, attempt{}, silence)
	if err == nil {
		err = s.startScripted(ctx, command, attempt{}, r.Restarts+1, silence)
	}
	if err != nil && ctx.Err() == nil {
		s.log.Error("cannot restart; trying on", "error", s.failureOf(err).Message)
	}
}
