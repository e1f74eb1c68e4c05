package instance

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"

	"howdah.dev/howdah/internal/agent/script"
	"howdah.dev/howdah/internal/local/logfile"
	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/render"
)

const statusTimeout = time.Minute

// verdict is what STATUS says. Neither up nor down is set if the script failed, and then why says how.
type verdict struct {
	up, down bool
	// seemsDown is a failure of the kind by which many scripts mean down. A busy daemon can cause it too,
	// so it counts as down only once STOP has been tried, or the host has been down.
	seemsDown bool
	why       string
}

func (v verdict) perhapsDown() bool { return v.down || v.seemsDown }

// askStatus leaves no trace on the disk, since it runs all day.
func (s *supervisor) askStatus(ctx context.Context, g generation) verdict {
	if g.Instance.Script.IsClient() {
		return verdict{up: true}
	}
	call := script.Call{Script: render.ScriptCall{Path: g.Instance.Script.Path, Command: metainfo.Status}, TimeoutSeconds: int(statusTimeout.Seconds())}
	spec, err := s.scriptSpec(g, statusSlot, call)
	if err != nil {
		return verdict{why: err.Error()}
	}
	defer script.SlotOf(g.Instance.Dirs, statusSlot).Finish()
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	command, output := exec.CommandContext(ctx, spec.Command[0], spec.Command[1:]...), &tail{}
	command.Dir, command.Env, command.Stdout, command.Stderr, command.WaitDelay = spec.Dir, spec.Env, output, output, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: spec.Credential}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	err = command.Run()
	lines := append([]string{fmt.Sprint(err)}, logfile.ExcerptOf(s.snapshot().Secrets.Redact(string(*output)))...)
	switch status := command.ProcessState.ExitCode(); {
	case status == 0:
		return verdict{up: true}
	case status == script.NotRunning:
		return verdict{down: true, why: "its STATUS script says that it is not running"}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return verdict{why: fmt.Sprintf("its STATUS script did not finish within %s", statusTimeout)}
	}
	return verdict{seemsDown: command.ProcessState.ExitCode() == script.SeemsDown, why: "its STATUS script fails: " + lines[len(lines)-1]}
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(more []byte) (int, error) {
	*t = append(*t, more...)
	*t = (*t)[max(0, len(*t)-logfile.MaxRead):]
	return len(more), nil
}
