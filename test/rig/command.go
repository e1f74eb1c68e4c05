package rig

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"howdah.dev/howdah/test/steps"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int

	rig  *Rig
	args []string
}

// Howdah runs a command as the operator, who has logged in and has no terminal.
func (r *Rig) Howdah(args ...string) Result {
	r.T.Helper()
	return r.HowdahWithInput("", args...)
}

// HowdahWithInput is Howdah with some standard input.
func (r *Rig) HowdahWithInput(input string, args ...string) Result {
	r.T.Helper()
	return r.run(nil, input, args)
}

// HowdahOn is Howdah as the user of a host's agent.
func (r *Rig) HowdahOn(h *Host, args ...string) Result {
	r.T.Helper()
	return r.run(h.user, "", args)
}

func (r *Rig) run(as *syscall.Credential, input string, args []string) Result {
	r.T.Helper()
	ctx, cancel := context.WithTimeout(r.T.Context(), steps.Patience)
	defer cancel()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, cmp.Or(r.earlier, program()), args...)
	command.Dir, command.WaitDelay, command.SysProcAttr = r.Dir, stopTime, &syscall.SysProcAttr{Credential: as}
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	command.Env = environment(slices.Concat([]string{
		"HOWDAH_SERVER=" + r.API.Server(), "HOWDAH_TOKEN=" + r.token,
		"XDG_CONFIG_HOME=" + filepath.Join(r.Dir, "operator/config"), "XDG_CACHE_HOME=" + filepath.Join(r.Dir, "operator/cache"),
	}, r.Env)...)
	if err := command.Run(); command.ProcessState == nil {
		r.Must(err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: command.ProcessState.ExitCode(), rig: r, args: args}
}

// Apply writes a cluster file, always to the same place, and applies it with --yes.
func (r *Rig) Apply(file string, flags ...string) Result {
	r.T.Helper()
	return r.Howdah(append([]string{"apply", "--yes", "--file", r.Write("cluster.yaml", file)}, flags...)...)
}

func (c Result) String() string {
	return fmt.Sprintf("howdah %s: exit status %d\n%s%s", strings.Join(c.args, " "), c.Status, c.Stdout, c.Stderr)
}

// Succeeds ends the test unless the command exited with 0.
func (c Result) Succeeds() Result {
	c.rig.T.Helper()
	return c.Exits(0)
}

// Exits ends the test unless the command exited with a status.
func (c Result) Exits(status int) Result {
	c.rig.T.Helper()
	if c.Status != status {
		c.rig.T.Fatalf("want exit status %d from %s", status, c)
	}
	return c
}

// Says ends the test unless each text is in one of the command's outputs.
func (c Result) Says(texts ...string) Result {
	c.rig.T.Helper()
	for _, text := range texts {
		if !strings.Contains(c.Stdout, text) && !strings.Contains(c.Stderr, text) {
			c.rig.T.Fatalf("want %q from %s", text, c)
		}
	}
	return c
}
