package runner

import (
	"bytes"
	"context"
	"log/slog"
	"time"

	"howdah.dev/howdah/internal/capability"
)

// every calls do each second until that returns true, or ctx ends. It logs each new error.
func every(ctx context.Context, what string, do func() (done bool, err error)) {
	for said := ""; ; {
		done, err := do()
		if done {
			return
		}
		if err != nil && err.Error() != said && ctx.Err() == nil {
			said = err.Error()
			slog.Info(what, "cause", said)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// setupPause is the time between two tries at curing an alert.
const setupPause = 15 * time.Second

// setUp runs the pack's setup once the process is healthy, and again while an alert about this very instance fires.
// On a host an operator would restart it for that, as when a JournalNode has come up empty with no NameNode to fill it.
func (r *Runner) setUp(ctx context.Context, plan *loaded) {
	var looked time.Time
	every(ctx, "cannot finish the setup yet", func() (bool, error) {
		if r.served.Load() {
			if time.Since(looked) < setupPause {
				return false, nil
			}
			if looked = time.Now(); len(plan.firing(ctx, false)) == 0 {
				return false, nil
			}
		}
		if plan.unhealthy(ctx) != "" {
			return false, nil
		}
		for _, action := range plan.Instance.Setup {
			if _, err := r.act(ctx, plan, action, capability.Scene{}, func(string) {}); err != nil {
				return false, err
			}
		}
		r.served.Store(true)
		looked = time.Now()
		return len(plan.Instance.Setup) == 0, nil
	})
}

// follow keeps the files that need no restart as the ConfigMap has them, and has the process read them.
func (r *Runner) follow(ctx context.Context, started *loaded) {
	var seen []byte
	written, reloaded := started, started.Instance.ReloadDigest()
	every(ctx, "cannot take up the newest files yet", func() (bool, error) {
		if text, _, err := r.readPlan(); err == nil && !bytes.Equal(text, seen) {
			next, err := r.load()
			if err == nil && next.LiveDigest() != written.LiveDigest() {
				err = next.writeFiles(true)
			}
			if err != nil {
				return false, err
			}
			seen, written = text, next
			r.live.Store(next.LiveDigest())
		}
		wanted := written.Instance.ReloadDigest()
		if wanted == reloaded || started.Instance.Reload == nil || started.unhealthy(ctx) != "" {
			return false, nil
		}
		err := started.run(ctx, started.Instance.Reload)
		if err == nil {
			reloaded = wanted
		}
		return false, err
	})
}
