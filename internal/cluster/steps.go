package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/wire"
)

// The kinds of step. They are stored with their inputs, so neither may change its form.
// Each can be run again when it is found half done: the server's steps write the same
// thing twice, and an agent knows a task by its ID.
const (
	stepFetch      = "software.fetch"
	stepInstall    = "software.install"
	stepPublish    = "cluster.publish"
	stepSettle     = "cluster.settle"
	stepConfigure  = "instance.configure"
	stepRunInstall = "instance.install"
	stepInitialise = "instance.initialise"
	stepStart      = "instance.start"
	stepRestart    = "instance.restart"
	stepPurge      = "instance.purge"
	stepHook       = "component.hook"
	stepGate       = "component.gate"
	stepStop       = "instance.stop"
	stepRemove     = "instance.remove"
	stepCheck      = "service.check"
	stepCommand    = "service.command"
	stepAnnounce   = "service.announce"
	stepClaim      = "claim.act"
	stepReach      = "host.reach"
)

// patience lets an operation ride out the restart of an agent or a quick reboot.
const patience = 3 * time.Minute

type fetchInput struct {
	Key    string          `json:"key"`
	Origin software.Origin `json:"origin"`
}

type publishInput struct {
	State *state `json:"state"`
	// Initialised lists the instances that were found to have data.
	Initialised []render.Ref `json:"initialised,omitempty"`
	// Lost lists those whose hosts are gone for good.
	Lost []render.Ref `json:"lost,omitempty"`
}

type startInput struct {
	render.Ref
	// Founds and Converted are what a healthy start proves: that the component has run, and has run with peers.
	Founds    bool `json:"founds,omitempty"`
	Converted bool `json:"converted,omitempty"`
}

type configureInput struct {
	// Instance is the digest of its blob.
	Instance  string            `json:"instance"`
	Overwrite map[string]string `json:"overwrite,omitempty"`
}

type removeInput struct {
	render.Ref
	Overwrite map[string]string `json:"overwrite,omitempty"`
}

func (m *Manager) handleSteps() {
	handle(m, stepFetch, m.fetch)
	handle(m, stepInstall, m.install)
	handle(m, stepPublish, m.publish)
	handle(m, stepSettle, m.settle)
	handle(m, stepConfigure, m.configure)
	handle(m, stepInitialise, m.initialise)
	handle(m, stepRemove, m.remove)
	handle(m, stepAnnounce, m.announce)
	handle(m, stepClaim, m.claim)
	handle(m, stepCommand, func(ctx context.Context, a operation.Attempt, run wire.Run) (operation.Outcome, error) {
		return m.call(ctx, a, wire.Task{Run: &run})
	})
	handle(m, stepHook, m.runHook)
	handle(m, stepGate, m.gate)
	handle(m, stepPurge, m.purge)
	handle(m, stepStart, m.start)
	handle(m, stepRestart, func(ctx context.Context, a operation.Attempt, task wire.Restart) (operation.Outcome, error) {
		return m.call(ctx, a, wire.Task{Restart: &task})
	})
	handle(m, stepRunInstall, func(ctx context.Context, a operation.Attempt, ref render.Ref) (operation.Outcome, error) {
		return m.call(ctx, a, wire.Task{RunInstall: &ref})
	})
	handle(m, stepStop, func(ctx context.Context, a operation.Attempt, ref render.Ref) (operation.Outcome, error) {
		return m.call(ctx, a, wire.Task{Stop: &ref})
	})
	handle(m, stepCheck, func(ctx context.Context, a operation.Attempt, check render.Check) (operation.Outcome, error) {
		return m.call(ctx, a, wire.Task{Run: &wire.Run{Ref: check.On, Command: check.Run}})
	})
	handle(m, stepReach, func(_ context.Context, _ operation.Attempt, advice string) (operation.Outcome, error) {
		return operation.Outcome{}, &operation.Failure{Message: "its agent was not connected, so the host was left as it was", Hint: advice}
	})
}

func handle[Input any](m *Manager, kind string, run func(context.Context, operation.Attempt, Input) (operation.Outcome, error)) {
	m.operations.Handle(kind, func(ctx context.Context, a operation.Attempt) (operation.Outcome, error) {
		var input Input
		if err := json.Unmarshal(a.Input, &input); err != nil {
			return operation.Outcome{}, fmt.Errorf("cannot read the step's input: %w", err)
		}
		done, err := run(ctx, a, input)
		return done, m.pauseRestart(ctx, a, err)
	})
}

func (m *Manager) fetch(ctx context.Context, a operation.Attempt, input fetchInput) (operation.Outcome, error) {
	if input.Origin.Archive != "" {
		input.Origin.Files = m.store.PackFiles(ctx, input.Origin.Archive)
	}
	artifact, err := m.software.Fetch(ctx, input.Key, input.Origin, func(text string, done, total int64) {
		a.Report(operation.Progress{Text: text, Done: done, Total: total})
	})
	if err != nil {
		hint := "Nothing has changed yet. Put this right on the server, or give the service another `software` source, and apply again."
		return operation.Outcome{}, &operation.Failure{Message: err.Error(), Hint: hint}
	}
	return operation.Outcome{Note: humanize.IBytes(uint64(artifact.Size))}, nil
}

func (m *Manager) install(ctx context.Context, a operation.Attempt, wanted render.Software) (operation.Outcome, error) {
	task := wire.Install{Software: wanted}
	damaged := &operation.Failure{Message: "the server's copy of the software is damaged or gone", Hint: "Apply again, which fetches it afresh."}
	if wanted.Key != "" {
		artifact, cached := m.software.Lookup(wanted.Key)
		if !cached {
			return operation.Outcome{}, damaged
		}
		task.Archive = &wire.Archive{Digest: artifact.Digest, Size: artifact.Size}
	}
	result, err := m.send(ctx, a, wire.Task{Install: &task})
	if result.Failure != nil && result.Failure.Code == wire.CodeDigestMismatch {
		return operation.Outcome{}, cmp.Or[error](m.software.Evict(wanted.Key), damaged)
	}
	return outcome(result, err)
}

func (m *Manager) publish(ctx context.Context, _ operation.Attempt, input publishInput) (operation.Outcome, error) {
	return operation.Outcome{}, m.db.InTx(ctx, func(tx db.Querier) error {
		for _, ref := range input.Initialised {
			if err := markInitialised(ctx, tx, ref); err != nil {
				return err
			}
		}
		for _, ref := range input.Lost {
			if err := unmarkInitialised(ctx, tx, ref); err != nil {
				return err
			}
		}
		return m.glances.save(ctx, tx, input.State)
	})
}

func (m *Manager) settle(ctx context.Context, _ operation.Attempt, cluster string) (operation.Outcome, error) {
	err := m.amend(ctx, cluster, (*state).settle)
	if err == nil {
		// The first look at a new state is the slow one, and everyone who watches the operation is about to take it.
		_, _ = m.Summary(ctx, cluster, InstanceQuery{})
	}
	return operation.Outcome{}, err
}

func (m *Manager) start(ctx context.Context, a operation.Attempt, input startInput) (operation.Outcome, error) {
	done, err := m.call(ctx, a, wire.Task{Start: &input.Ref})
	if err != nil || !input.Founds && !input.Converted {
		return done, err
	}
	return done, m.amend(ctx, input.Cluster, func(current *state) {
		if current.Founded.add(keyOf(input.Ref)); input.Converted {
			current.Peered.add(keyOf(input.Ref))
		}
	})
}

func (m *Manager) configure(ctx context.Context, a operation.Attempt, input configureInput) (operation.Outcome, error) {
	instance, err := loadInstance(ctx, m.db, input.Instance)
	if err != nil {
		return operation.Outcome{}, err
	}
	values, err := m.secretValues(ctx, instance.Secrets)
	if err != nil {
		return operation.Outcome{}, err
	}
	return m.call(ctx, a, wire.Task{Configure: instance, Secrets: values, Overwrite: input.Overwrite})
}

func (m *Manager) initialise(ctx context.Context, a operation.Attempt, task wire.Initialise) (operation.Outcome, error) {
	done, err := m.call(ctx, a, wire.Task{Initialise: &task})
	if err != nil {
		return done, err
	}
	return done, markInitialised(ctx, m.db, task.Ref)
}

func (m *Manager) remove(ctx context.Context, a operation.Attempt, input removeInput) (operation.Outcome, error) {
	done, err := m.call(ctx, a, wire.Task{Remove: &input.Ref, Overwrite: input.Overwrite})
	if err != nil {
		return done, err
	}
	return done, unmarkInitialised(ctx, m.db, input.Ref)
}

func (m *Manager) call(ctx context.Context, a operation.Attempt, task wire.Task) (operation.Outcome, error) {
	return outcome(m.send(ctx, a, task))
}

// send runs a step's task on its host, with an ID and a snapshot that are the same in every attempt.
func (m *Manager) send(ctx context.Context, a operation.Attempt, task wire.Task) (wire.Result, error) {
	task.ID = fmt.Sprintf("%s-%.16s", a.OperationID, digest.Of([]byte(a.Step.Key)))
	task.Snapshot = a.Snapshot
	callCtx, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer end(nil)
	defer context.AfterFunc(ctx, func() {
		// Half of an initialisation is worse than all of it, so that one is left to finish.
		if errors.Is(context.Cause(ctx), operation.ErrCancelled) && task.Initialise == nil {
			end(fleet.ErrAbandon)
		}
		end(context.Cause(ctx))
	})()
	return m.fleet.Call(callCtx, a.Step.Host, task, fleet.CallOptions{Patience: patience, Progress: func(progress wire.Progress) {
		a.Report(operation.Progress{Text: progress.Text, Done: progress.Done, Total: progress.Total})
	}})
}

func outcome(result wire.Result, err error) (operation.Outcome, error) {
	if failure := result.Failure; failure != nil {
		err = &operation.Failure{Message: failure.Message, Hint: failure.Hint, Log: failure.Log, LogPath: failure.LogPath}
	} else if errors.Is(err, fleet.ErrOffline) {
		err = &operation.Failure{
			Message: fmt.Sprintf("its agent has been away for %s, so it is not known whether this step took effect", patience),
			Hint:    "Start `howdah agent` on the host, and run the command again: it does only what is left.",
		}
	}
	return operation.Outcome{Note: result.Note, Output: result.Output}, err
}
