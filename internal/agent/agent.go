// Package agent runs instances on one host, as its server directs. It is the agent's
// side of package wire, and knows no service by name.
//
// Services do not depend on it: they run in sessions of their own, and a new agent
// finds them again through the records in its state directory. It supervises them
// whether or not a server can be reached.
package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/gofrs/flock"

	"howdah.dev/howdah/internal/agent/account"
	"howdah.dev/howdah/internal/agent/instance"
	"howdah.dev/howdah/internal/agent/link"
	"howdah.dev/howdah/internal/local/process"
	"howdah.dev/howdah/internal/local/safedir"
)

// stateDirName is the agent's private directory in DataDir.
const stateDirName = "agent"

const startUpTime = 3 * time.Second

// Run is the agent. It returns nil once ctx ends, and an error if it cannot start or a
// server refuses it. Either way the services keep running.
func Run(ctx context.Context, c Config) error {
	err := run(ctx, c)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func run(ctx context.Context, c Config) error {
	if err := errors.Join(process.CheckSupport(), c.complete()); err != nil {
		return err
	}
	stateDir := filepath.Join(c.DataDir, stateDirName)
	lock, err := claim(stateDir)
	if err != nil {
		return err
	}
	defer safedir.Close(lock)

	connection, err := link.New(link.Config{Servers: c.Servers, Token: c.Token, Name: c.Name, StateDir: stateDir, Log: c.Log})
	if err != nil {
		return err
	}
	describer, err := newDescriber(ctx, c, stateDir)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	host, err := instance.Open(ctx, instance.Config{
		DataDir: c.DataDir, StateDir: stateDir, ServiceUser: c.ServiceUser,
		Source: connection, Capabilities: c.Capabilities, Log: c.Log, Milestone: c.milestone,
	})
	if err != nil {
		return err
	}
	defer host.Close()
	tasks := newDispatcher(ctx, host, c.Log)
	defer tasks.wait()
	defer stop()

	// An idle agent allocates too little for the runtime to give back what its start has left behind.
	defer time.AfterFunc(startUpTime, debug.FreeOSMemory).Stop()
	return connection.Keep(ctx, func(stream *link.Stream) error {
		s := &session{stream: stream, host: host, describer: describer, log: c.Log}
		return s.serve(ctx, c.Version, tasks)
	})
}

// claim creates the state directory, and locks it against a second agent.
func claim(stateDir string) (*flock.Flock, error) {
	dataDir := filepath.Dir(stateDir)
	dir, err := safedir.Make(stateDir, "")
	if err != nil {
		return nil, fmt.Errorf("cannot use the data directory %s: %w", dataDir, err)
	}
	defer safedir.Close(dir)
	info, err := dir.Stat(".")
	if err != nil {
		return nil, fmt.Errorf("cannot use the data directory %s: %w", dataDir, err)
	}
	// Records name programs to run, so those that another user could write are not trusted.
	if owner := safedir.Owner(info); owner != os.Geteuid() {
		return nil, fmt.Errorf("cannot use the data directory %s: it is that of an agent run by %s", dataDir, account.Name(owner))
	}
	if err := safedir.Give(dir, os.Geteuid(), os.Getegid()); err != nil {
		return nil, err
	}
	lock := flock.New(LockFile(dataDir))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data directory %s: %w", dataDir, err)
	}
	if !locked {
		return nil, fmt.Errorf("cannot use the data directory %s: another agent is running in it", dataDir)
	}
	return lock, nil
}
