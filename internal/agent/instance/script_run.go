package instance

import (
	"context"
	"time"

	"howdah.dev/howdah/internal/agent/script"
	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/wire"
)

// runScript is Run for a check or a custom command.
func (s *supervisor) runScript(ctx context.Context, task string, ask wire.Run, progress Progress) (output string, err error) {
	r, call := s.snapshot(), *ask.Command.Script
	if r.Instance.Script == nil {
		return "", notConfigured(s.ref)
	}
	if !call.Background {
		release, err := s.host.takeScriptTurn(ctx, progress)
		if err != nil {
			return "", err
		}
		defer release()
	}
	j, err := s.host.jobs.Find(task)
	if err == nil && j == nil {
		spec := job.Spec{Timeout: time.Duration(ask.Command.TimeoutSeconds) * time.Second, LogPath: r.runLog(task), OwnLog: true}
		spec.Process, err = s.scriptSpec(r.generation, runSlot, script.Call{Script: call, TimeoutSeconds: ask.Command.TimeoutSeconds, Task: task, Parameters: ask.Parameters})
		if err == nil {
			j, err = s.host.jobs.Start(task, spec)
		}
	}
	if err != nil {
		return "", err
	}
	stopFollowing := follow(ctx, j, progress)
	err = s.awaitScript(ctx, j, call.Command)
	stopFollowing()
	output, err = outputOf(j, err)
	if !j.Process.Alive() {
		if structured := script.SlotOf(r.Instance.Dirs, runSlot).Finish(); structured != nil {
			output += structuredPrefix + string(structured) + "\n"
		}
	}
	return output, err
}
