package process

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// NeverRan is what Spec.Status receives when the program was not run at all.
const NeverRan = "never-ran"

// The gate is a shell that waits for a line before it runs the program. The caller sends
// that line once it has recorded the shell's ID. If the caller dies first, the pipe
// closes and the program never runs, so no program runs without a record.
const (
	prepare     = `umask 022; ulimit -S -n "$(ulimit -H -n)" 2>/dev/null; `
	serviceGate = prepare + `read -r howdah_gate || exit; exec "$@" </dev/null`
	commandGate = prepare + `read -r howdah_gate || { echo ` + NeverRan + ` >&3; exit; }; ` +
		`(exec "$@" </dev/null 3>&-); echo $? >&3`
)

// Spec describes a program to start.
type Spec struct {
	Command []string
	// Env is the whole environment.
	Env []string
	Dir string
	// Credential is nil to run as the caller's user.
	Credential *syscall.Credential
	// LowPorts keeps, under that Credential, the caller's right to bind ports that are reserved for root.
	LowPorts bool
	// Daemonises lets the rest of its process group outlive it.
	Daemonises bool
	// Output receives both standard output and standard error.
	Output *os.File
	// Status, if set, receives the exit status as one line. A shell then stays on as the
	// program's parent, so that the status is kept even when the caller has ended.
	Status *os.File
}

// Start runs a program in a session of its own, but only after record has succeeded.
func Start(spec Spec, record func(ID) error) (*Process, error) {
	gate, release, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", spec.Command[0], err)
	}
	shell := spec.shell(gate)
	err = shell.Start()
	_ = gate.Close()
	if err != nil {
		_ = release.Close()
		return nil, fmt.Errorf("cannot start %s in %s: %w", spec.Command[0], spec.Dir, err)
	}

	started, err := identify(shell.Process.Pid)
	id := started.ID
	if err == nil {
		err = record(id)
	}
	if err != nil {
		_ = release.Close()
		_ = shell.Wait()
		return nil, fmt.Errorf("cannot start %s: %w", spec.Command[0], err)
	}
	// This fails only when the shell is already dead, which Wait reports.
	_, _ = release.WriteString("\n")
	_ = release.Close()

	p := &Process{ID: id, done: make(chan struct{})}
	go func() {
		_ = shell.Wait()
		if !spec.Daemonises {
			id.killGroup()
		}
		p.ending = describeEnding(shell.ProcessState)
		close(p.done)
	}()
	return p, nil
}

func (s Spec) shell(gate *os.File) *exec.Cmd {
	script, extra := serviceGate, []*os.File(nil)
	if s.Status != nil {
		script, extra = commandGate, []*os.File{s.Status}
	}
	shell := exec.Command("/bin/sh", append([]string{"-c", script, "howdah"}, s.Command...)...)
	shell.Env = append([]string{}, s.Env...) // nil would inherit the caller's
	shell.Dir = s.Dir
	shell.Stdin, shell.Stdout, shell.Stderr, shell.ExtraFiles = gate, s.Output, s.Output, extra
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: s.Credential}
	if s.LowPorts && s.Credential != nil {
		keepLowPorts(shell.SysProcAttr)
	}
	return shell
}

func describeEnding(state *os.ProcessState) string {
	if state == nil {
		return "exited"
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return "was killed by " + unix.SignalName(status.Signal())
	}
	return fmt.Sprintf("exited with status %d", state.ExitCode())
}
