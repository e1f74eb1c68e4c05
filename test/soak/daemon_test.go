package soak

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const restartPause = 300 * time.Millisecond

// daemon is a server, an agent or PostgreSQL. Whenever it ends it is started again, as systemd would.
type daemon struct {
	name string
	disk disk
	// link is its way to the servers, or a server's to the database. Only a server has a peers link.
	link, peers *link

	// held keeps it from starting.
	held sync.Mutex

	mu      sync.Mutex
	process *os.Process
}

// keep runs a program until the site closes, and then ends it with a signal. The first of args is its name.
func (s *site) keep(d *daemon, last syscall.Signal, program string, env []string, args ...string) {
	log, err := os.OpenFile(s.path(d.name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	s.must(err)
	s.daemons = append(s.daemons, d)
	s.running.Go(func() {
		defer func() { _ = log.Close() }() // only the daemon has written to it
		for ; s.ctx.Err() == nil; sleep(s.ctx, restartPause) {
			command := exec.CommandContext(s.ctx, program)
			command.Args, command.Env, command.Dir = args, append(env, "PATH="+os.Getenv("PATH"), "HOME="+string(d.disk)), "/"
			command.Stdout, command.Stderr = log, log
			command.Cancel = func() error { return command.Process.Signal(last) }
			d.held.Lock()
			err := command.Start()
			d.mu.Lock()
			d.process = command.Process
			d.mu.Unlock()
			d.held.Unlock()
			if err == nil {
				_ = command.Wait() // a daemon may refuse to start during a fault, and its log is searched for panics
			} else if s.ctx.Err() == nil {
				s.t.Errorf("cannot start %s: %v", d.name, err)
			}
		}
	})
}

func (d *daemon) signal(signal syscall.Signal) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.process != nil {
		_ = d.process.Signal(signal) // another fault may have ended it
	}
}

// end sends a signal, and keeps the daemon down until heal is called.
func (d *daemon) end(signal syscall.Signal) (heal func()) {
	d.held.Lock()
	d.signal(signal)
	return d.held.Unlock
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
