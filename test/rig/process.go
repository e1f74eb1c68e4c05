package rig

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// stopTime is how long a process may take to end by itself.
	stopTime    = 10 * time.Second
	signalPause = 250 * time.Millisecond
)

type daemon struct {
	name    string
	process *os.Process
	ended   chan struct{}
	// again starts another like it.
	again func()
}

func (d *daemon) hasEnded() bool {
	select {
	case <-d.ended:
		return true
	default:
		return false
	}
}

// environment leaves out what the user has set for a real Howdah.
func environment(more ...string) []string {
	own := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "HOWDAH_") })
	return append(own, more...)
}

// LogFile returns the path of the log of "server", or of a host's agent.
func (r *Rig) LogFile(name string) string { return filepath.Join(r.Dir, name+".log") }

// ordinaryOwner makes a directory for the test's user or, in place of root, for nobody.
func (r *Rig) ordinaryOwner(dir string) *syscall.Credential {
	const nobody = 65534
	r.Must(os.MkdirAll(dir, 0o755))
	if os.Geteuid() != 0 {
		return nil
	}
	r.Must(os.Chown(dir, nobody, nobody))
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

func (r *Rig) start(name string, as *syscall.Credential, variable string, args ...string) {
	r.T.Helper()
	log, err := os.OpenFile(r.LogFile(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	r.Must(err)
	defer func() { _ = log.Close() }() // the daemon has its own copy
	command := exec.Command(cmp.Or(r.earlier, program()), args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = "/", environment(variable), log, log
	command.SysProcAttr = &syscall.SysProcAttr{Credential: as, Pdeathsig: syscall.SIGTERM}
	r.Must(command.Start())
	d := &daemon{name: name, process: command.Process, ended: make(chan struct{})}
	d.again = func() { r.start(name, as, variable, args...) }
	r.daemons = append(r.daemons, d)
	go func() {
		_ = command.Wait() // Await tells if this is too early
		close(d.ended)
	}()
}

func (d *daemon) stop() {
	_ = d.process.Signal(syscall.SIGTERM) // it fails only if the daemon is gone
	kill := time.AfterFunc(stopTime, func() { _ = d.process.Kill() })
	<-d.ended
	kill.Stop()
}

func (r *Rig) close() {
	r.Halt()
	r.Must(os.RemoveAll(r.Dir))
}

// Halt ends the server, the agents and their services, and leaves their files.
func (r *Rig) Halt() {
	for _, d := range slices.Backward(r.daemons) {
		d.stop()
		if log, _ := os.ReadFile(r.LogFile(d.name)); r.T.Failed() {
			r.T.Logf("the log of %s:\n%s", d.name, log)
		}
	}
	// Services outlive their agents. They are asked first, so that they free their shared memory.
	signal, deadline := syscall.SIGINT, time.Now().Add(stopTime)
	for left := r.services(); len(left) > 0; left = r.services() {
		for _, id := range left {
			_ = syscall.Kill(id, signal) // it may have just ended
		}
		if time.Sleep(signalPause); time.Now().After(deadline) {
			signal = syscall.SIGKILL
		}
	}
}

// services returns the test's own children that work below Dir. Main has made it the parent of orphans.
func (r *Rig) services() (ids []int) {
	statuses, _ := filepath.Glob("/proc/[0-9]*/status") // the pattern is our own
	for _, path := range statuses {
		process := filepath.Dir(path)
		if dir, _ := os.Readlink(process + "/cwd"); !strings.HasPrefix(dir+"/", r.Dir+"/") {
			continue
		}
		if status, _ := os.ReadFile(path); strings.Contains(string(status), "\nPPid:\t"+strconv.Itoa(os.Getpid())+"\n") {
			id, _ := strconv.Atoi(filepath.Base(process)) // the pattern matched a number
			ids = append(ids, id)
		}
	}
	return ids
}
