package view

import (
	"bytes"
	"encoding/json"
	"strings"

	"howdah.dev/howdah/client"
)

// Operation prints an operation's steps, its hooks' receipts and output, and what it waits for.
func (p Printer) Operation(operation client.Operation, hooks []client.HookRun) {
	p.Steps(operation)
	if operation.Snapshot != "" {
		p.Line("\nMade from the snapshot %s.", ShortID(operation.Snapshot))
	}
	if operation.Pruned {
		p.Line("Its steps have been pruned.")
	}
	if operation.CancelledBy != "" {
		p.Line("Cancelled by %s.", operation.CancelledBy)
	}
	if operation.Published != "" && operation.Phase != client.PhaseSucceeded {
		p.Line("Its change had been published, and stays in effect. `howdah store rollback` brings back the earlier definitions.")
	}
	for _, run := range hooks {
		p.hookRun(run)
	}
	p.pauses(operation)
}

func (p Printer) hookRun(run client.HookRun) {
	superseded := ""
	if !run.Current {
		superseded = " (superseded)"
	}
	p.Line("\nHook %s of %s, attempt %d%s: %s, with the effect %s", run.Hook, run.ReleaseID, run.Attempt, superseded, run.State, run.Effect)
	if len(run.Observations) > 0 {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(run.Observations) // they came from JSON
		p.Line("  Observations: %s", strings.TrimSpace(text.String()))
	}
	if run.Output != "" {
		p.Line("  Output:")
		p.block("    | ", run.Output)
	}
}

func (p Printer) pauses(operation client.Operation) {
	for _, step := range operation.Steps {
		if step.State != client.StepPaused || step.Failure == nil {
			continue
		}
		if step.Host != "" {
			step.Title += ", on " + step.Host
		}
		p.Line("\nPaused at: %s", step.Title)
		p.block("    ", step.Failure.Message)
		p.block("    | ", strings.Join(step.Failure.Log, "\n"))
		if step.Failure.Hint != "" {
			p.Line("  What to do: %s", step.Failure.Hint)
		}
	}
	if operation.Kind == client.KindRestart && operation.NeedsOperator {
		p.Line("\nThe restart holds the cluster until one of these:\n    howdah operations resume %s\n    howdah operations cancel %[1]s", operation.ID)
	}
}
