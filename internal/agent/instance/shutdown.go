package instance

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"howdah.dev/howdah/internal/local/process"
)

// StopAll ends every instance of a host that has no agent, each in its own way and all at
// once. They stay wanted, so the next agent starts them as it would after a reboot.
func StopAll(ctx context.Context, config Config) error {
	h := newHost(config)
	h.ctx, h.stop = context.WithCancel(ctx)
	defer h.Close()

	// One damaged record is no reason to leave the other services to be killed.
	all, unread := ReadSaved(config.StateDir)
	failures := make([]error, len(all))
	var stopping sync.WaitGroup
	for n, saved := range all {
		if !saved.alive() || saved.record.Instance.Script.IsClient() {
			continue
		}
		s := h.newSupervisor(saved.Ref())
		s.record = saved.record
		stopping.Go(func() {
			if err := s.shutDown(h.ctx); err != nil {
				failures[n] = fmt.Errorf("cannot stop %s: %s", s.ref, s.failureOf(err).Message)
			}
		})
	}
	stopping.Wait()
	return errors.Join(append(failures, unread)...)
}

func (s *supervisor) shutDown(ctx context.Context) (err error) {
	killed := false
	if s.record.Running.Scripted != nil {
		_, err = s.stopScripted(ctx, silence)
	} else {
		s.process = process.Attach(ctx, s.record.Running.ID)
		killed, err = s.terminate(ctx)
	}
	if killed {
		s.log.Warn("killed a service that did not stop in its time")
	} else if err == nil {
		s.log.Info("stopped a service")
	}
	return err
}
