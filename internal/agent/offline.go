package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"howdah.dev/howdah/internal/agent/instance"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/local/statefile"
	"howdah.dev/howdah/internal/wire"
)

// State is what an agent has saved. It is empty if there has been no agent.
type State struct {
	Facts     wire.Facts
	Instances []instance.Saved
}

// ReadState reads a data directory without disturbing an agent that runs in it.
func ReadState(dataDir string) (state State, err error) {
	stateDir := filepath.Join(dataDir, stateDirName)
	if err := statefile.Load(filepath.Join(stateDir, factsFile), &state.Facts); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return State{}, err
	}
	state.Instances, err = instance.ReadSaved(stateDir)
	return state, err
}

// LockFile is the file that an agent holds open while it runs.
func LockFile(dataDir string) string { return filepath.Join(dataDir, stateDirName, "lock") }

// StopServices ends every service of a host whose agent has ended. The next agent starts them again.
func StopServices(ctx context.Context, dataDir string, log *slog.Logger) error {
	stateDir, err := filepath.Abs(filepath.Join(dataDir, stateDirName))
	if err == nil {
		_, err = os.Stat(stateDir)
	}
	if err != nil {
		return fmt.Errorf("cannot find an agent's state: %w", err)
	}
	lock, err := claim(stateDir)
	if err != nil {
		return err
	}
	defer safedir.Close(lock)
	return instance.StopAll(ctx, instance.Config{DataDir: filepath.Dir(stateDir), StateDir: stateDir, Log: log})
}
