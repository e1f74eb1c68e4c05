package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/local/logfile"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// runVerb starts the name of a log that belongs to one task, and is deleted with its job.
const runVerb = "run-"

// Run runs a command at most once for a task, and returns its output, or the end of a very long one.
func (h *Host) Run(ctx context.Context, task string, ask wire.Run, progress Progress) (output string, err error) {
	s := h.find(ask.Ref)
	if s == nil {
		return "", notConfigured(ask.Ref)
	}
	if ask.Command.Script != nil {
		return s.runScript(ctx, task, ask, progress)
	}
	j, err := h.jobs.Find(task)
	if err == nil && j == nil {
		j, err = s.startRun(task, ask)
	}
	if err != nil {
		return "", err
	}
	name := "requested"
	if len(ask.Command.Command) > 0 {
		name = filepath.Base(ask.Command.Command[0])
	}
	stopFollowing := follow(ctx, j, progress)
	err = s.finishJob(ctx, j, cmp.Or(ask.Name, name))
	stopFollowing()
	// The output of a command that an operator named is written for that operator, and needs no pointer.
	if failure, ok := errors.AsType[*wire.Failure](err); ok && ask.Name != "" && failure.Hint == readOutputHint {
		failure.Hint = ""
	}
	return outputOf(j, err)
}

// outputOf adds a job's output to its outcome.
func outputOf(j *job.Job, err error) (string, error) {
	output, end, unread := logfile.Since(j.LogPath, j.LogOffset)
	if err == nil && unread != nil {
		err = fmt.Errorf("the command succeeded, but its output is lost: %w", unread)
	}
	if lost := end - j.LogOffset - int64(len(output)); lost > 0 {
		output = fmt.Sprintf("[the first %d bytes are only in %s]\n%s", lost, j.LogPath, output)
	}
	return output, err
}

func (s *supervisor) startRun(task string, ask wire.Run) (*job.Job, error) {
	if err := cmp.Or(validateEnv(ask.Env), s.completeFiles()); err != nil {
		return nil, err
	}
	r := s.snapshot()
	spec, err := r.jobSpec(ask.Command, ask.Env)
	if err != nil {
		return nil, err
	}
	spec.LogPath, spec.OwnLog = r.runLog(task), true
	return s.host.jobs.Start(task, spec)
}

// Abandon kills the command that an earlier agent started for a task, if it still runs.
func (h *Host) Abandon(ctx context.Context, task string) error {
	j, err := h.jobs.Find(task)
	if err != nil || j == nil {
		return err
	}
	return j.Cancel(ctx)
}

// Logs reads the output of an instance's process, and returns the offset to continue at.
func (h *Host) Logs(ask wire.Logs) (output string, offset int64, err error) {
	s := h.find(ask.Ref)
	if s == nil {
		return "", 0, notConfigured(ask.Ref)
	}
	r := s.snapshot()
	if ask.From != nil {
		output, offset, err = logfile.Read(r.processLog(), *ask.From)
	} else {
		output, offset, err = logfile.Tail(r.processLog(), ask.Lines)
	}
	// Half of a secret would not be recognised, so it waits for the next read.
	held := unfinishedSecret(output, r.Secrets)
	return output[:len(output)-held], offset - int64(held), err
}

func (r record) jobSpec(command render.Command, env map[string]string) (job.Spec, error) {
	if len(command.Command) == 0 {
		return job.Spec{}, errors.New("the command is empty")
	}
	if problem := checkProgram(&r.Instance, command.Command[0]); problem != nil {
		return job.Spec{}, problem
	}
	spec, err := r.spec(command.Command, env)
	return job.Spec{Process: spec, Timeout: time.Duration(command.TimeoutSeconds) * time.Second}, err
}

func (s *supervisor) startJob(id string, command render.Command, env map[string]string, logPath string) (*job.Job, error) {
	if err := s.completeFiles(); err != nil {
		return nil, err
	}
	spec, err := s.snapshot().jobSpec(command, env)
	if err != nil {
		return nil, err
	}
	spec.LogPath = logPath
	return s.host.jobs.Start(id, spec)
}

// runAnew runs a command that is safe to repeat. It uses one job for each verb, so that
// a crash loop leaves no pile of records.
func (s *supervisor) runAnew(ctx context.Context, verb string, command render.Command) (*job.Job, error) {
	id := verb + "/" + Key(s.ref)
	if err := s.host.Abandon(ctx, id); err != nil {
		return nil, err
	}
	j, err := s.startJob(id, command, nil, s.snapshot().logPath(verb))
	if err != nil {
		return nil, err
	}
	return j, s.finishJob(ctx, j, verb)
}

// finishJob waits for a job, and returns nil only if it is known to have succeeded.
func (s *supervisor) finishJob(ctx context.Context, j *job.Job, name string) error {
	outcome, err := j.Wait(ctx)
	if err != nil || outcome.Problem == "" {
		return err
	}
	failure := s.snapshot().explain("the "+name+" command "+outcome.Problem, j.LogPath, j.LogOffset)
	if outcome.Unknown {
		failure.Hint = "It may have done some or all of its work, so it was not run again. Check its log and its effects before you retry."
	}
	return failure
}
