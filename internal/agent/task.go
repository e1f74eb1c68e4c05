package agent

import (
	"context"
	"errors"
	"maps"

	"howdah.dev/howdah/internal/agent/instance"
	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/wire"
)

// changedInstance returns the instance that a task may change, or nil.
func changedInstance(task wire.Task) *render.Ref {
	switch {
	case task.Configure != nil:
		return &task.Configure.Ref
	case task.RunInstall != nil:
		return task.RunInstall
	case task.Initialise != nil:
		return &task.Initialise.Ref
	case task.Start != nil:
		return task.Start
	case task.Restart != nil:
		return &task.Restart.Ref
	case task.Purge != nil:
		return &task.Purge.Ref
	case task.Stop != nil:
		return task.Stop
	case task.Remove != nil:
		return task.Remove
	case task.Run != nil:
		return &task.Run.Ref
	}
	return nil
}

func (d *dispatcher) perform(ctx context.Context, t *activeTask, task wire.Task) (result wire.Result, err error) {
	// A task can both bring values and retire them.
	d.secretsOf(task, t.secrets)
	defer d.secretsOf(task, t.secrets)
	progress := d.progressOf(t)
	switch {
	case task.ID == "":
		err = errors.New("the task has no ID")
	case task.Configure != nil:
		result.Note, err = d.host.Configure(ctx, task)
	case task.RunInstall != nil:
		result.Note, err = d.host.RunInstall(ctx, task.ID, *task.RunInstall, progress)
	case task.Initialise != nil:
		result.Note, err = d.host.Initialise(ctx, task.ID, *task.Initialise, progress)
	case task.Start != nil:
		result.Note, err = d.host.Start(ctx, task.ID, *task.Start, progress)
	case task.Restart != nil:
		result.Note, err = d.host.Restart(ctx, task.ID, *task.Restart, progress)
	case task.Hook != nil:
		result.Answer = new(capability.Answer)
		*result.Answer, err = d.host.Hook(ctx, *task.Hook, progress)
	case task.Purge != nil:
		result.Note, err = d.host.Purge(*task.Purge, progress)
	case task.Stop != nil:
		result.Note, err = d.host.Stop(*task.Stop, progress)
	case task.Remove != nil:
		result.Note, err = d.host.Remove(ctx, *task.Remove, task.Overwrite, progress)
	case task.Run != nil:
		result.Output, err = d.host.Run(ctx, task.ID, *task.Run, progress)
	case task.Logs != nil:
		result.Output, result.Offset, err = d.host.Logs(*task.Logs)
	case task.Inspect != nil:
		result.Findings = d.host.Inspect(ctx, task.Inspect.Instances, task.Secrets, d.sessionOf(t).describer.latest())
	case task.Drift != nil:
		result.Drift, err = d.host.Drift(task.Drift.Cluster)
	case task.Act != nil:
		err = d.host.Act(ctx, *task.Act, task.Secrets)
	case task.Facts != nil:
		result.Facts, err = d.sessionOf(t).refreshFacts(ctx)
	case task.Install != nil:
		if result.Note, err = d.host.Install(ctx, *task.Install, progress); err == nil {
			// Packages may have brought a Java with them.
			_, err = d.sessionOf(t).refreshFacts(ctx)
		}
	default:
		err = &wire.Failure{Message: "this agent does not know this kind of task", Hint: "Upgrade the agent to the server's version."}
	}
	return result, err
}

// secretsOf adds to known the values that may turn up in what is said about a task.
func (d *dispatcher) secretsOf(task wire.Task, known secret.Values) {
	maps.Copy(known, task.Secrets)
	if ref := changedInstance(task); ref != nil {
		maps.Copy(known, d.host.Secrets(*ref))
	}
	if task.Hook != nil {
		maps.Copy(known, d.host.Secrets(task.Hook.Ref))
	}
	if task.Logs != nil {
		maps.Copy(known, d.host.Secrets(task.Logs.Ref))
	}
}

// redact hides secrets in all of a result's free text.
func redact(result *wire.Result, values secret.Values) {
	result.Output = values.Redact(result.Output)
	instance.Redact(result.Failure, values)
	if answer := result.Answer; answer != nil {
		answer.Note = values.Redact(answer.Note)
		for i, objection := range answer.Objections {
			failure := wire.Failure{Message: objection.Message, Hint: objection.Hint, Log: objection.Items}
			instance.Redact(&failure, values)
			answer.Objections[i].Message, answer.Objections[i].Hint, answer.Objections[i].Items = failure.Message, failure.Hint, failure.Log
		}
		if answer.Survey != nil {
			for _, view := range answer.Survey.Views {
				for i, worker := range view.Workers {
					view.Workers[i].Health = values.Redact(worker.Health)
				}
			}
		}
	}
	for _, finding := range result.Findings {
		for n := range finding.Problems {
			instance.Redact(&finding.Problems[n], values)
		}
	}
}
