package instance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"howdah.dev/howdah/internal/agent/account"
	"howdah.dev/howdah/internal/agent/script"
	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/local/process"
	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// An instance runs at most one script of each kind at a time.
const (
	lifecycleSlot = "lifecycle"
	statusSlot    = "status"
	runSlot       = "run"
)

const structuredPrefix = "structured output: "

// scriptCall is a lifecycle script that has begun. It stays on record until its outcome is there, too.
type scriptCall struct {
	Job     string `json:"job"`
	Command string `json:"command"`
	// Inputs is that of the generation that it was given.
	Inputs string `json:"inputs"`
}

// inputs covers all that a scripted instance takes up only by a script.
func (g generation) inputs() string { return g.Instance.RestartDigest() + g.Instance.ReloadDigest() }

// scriptSpec prepares a call of one generation's script. Its input comes from the record, and not from the files on the disk.
func (s *supervisor) scriptSpec(g generation, slot string, call script.Call) (process.Spec, error) {
	owner, err := g.owner()
	if err != nil {
		return process.Spec{}, err
	}
	p, err := s.propose(offline(), &g.Instance, g.User, nil, nil)
	if err != nil {
		return process.Spec{}, err
	}
	env, err := script.Environment(s.host.ctx, s.host.config.DataDir)
	if err != nil {
		return process.Spec{}, err
	}
	if problem := cmp.Or(checkExpected(g.Instance.Software), checkProgram(&g.Instance, render.Python)); problem != nil {
		problem.Hint = applyAgain
		return process.Spec{}, problem
	}
	call.Instance, call.Files, call.System = &g.Instance, p.files, script.ThisSystem()
	command, err := script.SlotOf(g.Instance.Dirs, slot).Prepare(call, owner)
	if err != nil {
		return process.Spec{}, err
	}
	spec, err := record{generation: g, Secrets: p.secrets}.spec(command, env)
	spec.Daemonises = true
	return spec, err
}

// takeScriptTurn keeps the host to one script at a time, as Ambari does: they share package managers and users.
func (h *Host) takeScriptTurn(ctx context.Context, progress Progress) (release func(), err error) {
	select {
	case h.scriptTurn <- struct{}{}:
	default:
		progress.say("waiting for another script on this host")
		select {
		case h.scriptTurn <- struct{}{}:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return func() { <-h.scriptTurn }, nil
}

// callScript runs a generation's own script with a command. For one attempt it does so at most once, and then
// repeats the outcome. An empty attempt always runs it. The caller has settled the last call.
func (s *supervisor) callScript(ctx context.Context, g generation, command string, at attempt, progress Progress) error {
	release, err := s.host.takeScriptTurn(ctx, progress)
	if err != nil {
		return err
	}
	defer release()
	// A START that has failed must not come back as a RESTART when its task is sent again.
	kind := strings.Replace(command, metainfo.Restart, metainfo.Start, 1)
	call := scriptCall{Job: fmt.Sprintf("script/%s/%s/%s/%t", Key(s.ref), kind, at.task, at.back), Command: command, Inputs: g.inputs()}
	var j *job.Job
	if at.task != "" {
		j, err = s.host.jobs.Find(call.Job)
	} else {
		// Were the agent to die before the script begins, the next would take the last one's outcome for this one's.
		err = s.host.jobs.Forget(call.Job)
	}
	if err == nil && j == nil {
		j, err = s.beginScript(g, call, at.task)
	}
	if err != nil {
		return err
	}
	progress.say("running its " + command + " script")
	defer follow(ctx, j, progress)()
	return s.finishScript(ctx, j, call)
}

func (s *supervisor) beginScript(g generation, call scriptCall, task string) (*job.Job, error) {
	own, seconds := g.Instance.Script, g.Instance.Script.TimeoutSeconds
	if call.Command == metainfo.Install || own.IsClient() {
		seconds = own.InstallSeconds
	}
	if owner, err := g.owner(); err == nil && owner.UID == 0 && call.Command != metainfo.Stop {
		if err := account.EnsureForScripts(own.Groups, own.Users); err != nil {
			return nil, err
		}
	}
	spec, err := s.scriptSpec(g, lifecycleSlot, script.Call{Script: render.ScriptCall{Path: own.Path, Command: call.Command}, TimeoutSeconds: seconds, Task: task})
	if err != nil {
		return nil, err
	}
	// A full disk must not keep a service from being stopped.
	if err := s.update(func(r *record) { r.Call = &call }); err != nil && call.Command != metainfo.Stop {
		return nil, err
	}
	s.logLine(fmt.Sprintf("--- %s %s", time.Now().Format(time.RFC3339), call.Command))
	defer s.host.config.Milestone("script begun")
	return s.host.jobs.Start(call.Job, job.Spec{Process: spec, Timeout: time.Duration(seconds) * time.Second, LogPath: s.snapshot().logPath("")})
}

// settleScript waits for a script that an earlier agent or keeper began, and records its outcome.
func (s *supervisor) settleScript(ctx context.Context, progress Progress) error {
	call := s.snapshot().Call
	if call == nil {
		return nil
	}
	j, err := s.host.jobs.Find(call.Job)
	if err != nil {
		return err
	} else if j == nil {
		return s.update(func(r *record) { r.noteOutcome(*call, false, nil) })
	}
	if j.Process.Alive() {
		s.observe(wire.Starting, "its "+call.Command+" script is at work")
		release, err := s.host.takeScriptTurn(ctx, progress)
		if err != nil {
			return err
		}
		defer release()
		progress.say("waiting for its " + call.Command + " script")
	}
	if err := s.finishScript(ctx, j, *call); s.snapshot().Call != nil {
		return err
	}
	return nil
}

// finishScript leaves the call on record only if the script may still be at work.
func (s *supervisor) finishScript(ctx context.Context, j *job.Job, call scriptCall) error {
	failure := s.awaitScript(ctx, j, call.Command)
	if j.Process.Alive() || ctx.Err() != nil && !errors.Is(context.Cause(ctx), job.ErrCancelled) {
		return cmp.Or(context.Cause(ctx), failure)
	}
	output := script.SlotOf(s.snapshot().Instance.Dirs, lifecycleSlot).Finish()
	if output != nil {
		s.logLine(structuredPrefix + string(output))
	}
	return errors.Join(failure, s.update(func(r *record) { r.noteOutcome(call, failure == nil, output) }))
}

func (r *record) noteOutcome(call scriptCall, succeeded bool, output []byte) {
	r.Call = nil
	switch client := r.Instance.Script.IsClient(); {
	case !succeeded && client && r.Installed != "":
		r.Installed = unknownDigest
	case !succeeded:
	case call.Command == metainfo.Stop:
		r.Running = launch{}
	case call.Command == metainfo.Install || client:
		r.Installed = call.Inputs
	}
	if succeeded && call.Command != metainfo.Install && r.running() {
		r.Running.Started = r.Running.Scripted.Instance.RestartDigest()
	}
	var told struct{ Version string }
	if json.Unmarshal(output, &told) == nil && r.running() && told.Version != "" && len(told.Version) <= longestVersion {
		r.Running.Version = r.Secrets.Redact(told.Version)
	}
}

// awaitScript is finishJob with the library's last line, which names the cause.
func (s *supervisor) awaitScript(ctx context.Context, j *job.Job, name string) error {
	err := s.finishJob(ctx, j, name)
	if failure, failed := errors.AsType[*wire.Failure](err); failed && failure.Hint == readOutputHint && strings.Contains(failure.Message, "exited") {
		failure.Message, failure.Hint = failure.Message+": "+failure.Log[len(failure.Log)-1], ""
	}
	return err
}
