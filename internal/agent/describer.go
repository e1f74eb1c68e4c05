package agent

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"sync"

	"howdah.dev/howdah/internal/agent/facts"
	"howdah.dev/howdah/internal/local/statefile"
	"howdah.dev/howdah/internal/wire"
)

const factsFile = "facts.json"

// describer gathers facts, and remembers them so that they hold across restarts.
type describer struct {
	config Config
	path   string

	mu   sync.Mutex
	last wire.Facts
}

func newDescriber(ctx context.Context, c Config, stateDir string) (*describer, error) {
	d := &describer{config: c, path: filepath.Join(stateDir, factsFile)}
	if err := statefile.Load(d.path, &d.last); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// A wrong address is best found before the token is spent.
	if c.Address != "" {
		if _, _, err := facts.FindAddress(ctx, c.Address, d.last, ""); err != nil {
			return nil, err
		}
	}
	if _, err := facts.FindExternal(ctx, c.ExternalAddress, d.last.IP, d.last.External); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *describer) latest() wire.Facts {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.last
}

func (d *describer) describe(ctx context.Context, localIP string) (wire.Facts, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	c := d.config
	options := facts.Options{DataDir: c.DataDir, Address: c.Address, ExternalAddress: c.ExternalAddress, MemoryMB: c.MemoryMB, JavaHome: c.JavaHome}
	now, err := facts.Gather(ctx, options, d.last, localIP)
	if err == nil {
		// A lookup that was cut short must not pass for an answer.
		err = ctx.Err()
	}
	if err != nil || reflect.DeepEqual(now, d.last) {
		return now, err
	}
	if err := statefile.Save(d.path, now); err != nil {
		c.Log.Warn("cannot remember this host's facts", "error", err)
	}
	d.last = now
	return now, nil
}
