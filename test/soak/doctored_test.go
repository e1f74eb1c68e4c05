package soak

import (
	"slices"
	"testing"

	"howdah.dev/howdah/client"
)

// cleanHistory has one of everything, with labels for the lines that get doctored.
func cleanHistory() (history []event, at map[string]int) {
	at = map[string]int{}
	add := func(label, scope string, e event) {
		at[label], e.Scope = len(history), scope
		history = append(history, e)
	}
	serving := shape{Hosts: []string{"h1"}, Greeting: "hello", Tune: "low", Edition: "1.0"}
	begin := func(scope, id string, request event) {
		request.Kind = asked
		add("ask "+id, scope, request)
		add("accept "+id, scope, event{Kind: accepted, Operation: id})
	}
	succeed := func(scope, id string, expected shape) {
		add("end "+id, scope, event{Kind: ended, Operation: id, Phase: client.PhaseSucceeded, shape: expected})
	}

	begin(flock, "apply", event{Action: "apply"})
	add("format", flock, event{Kind: formatted, Host: "h1"})
	add("start", flock, event{Kind: started, Host: "h1", PID: 1, shape: serving})
	succeed(flock, "apply", serving)
	add("edit", flock, event{Kind: saved, Version: 2, Token: "high"})
	begin(flock, "retune", event{Action: "apply"})
	serving.Tune = "high"
	add("reload", flock, event{Kind: reloaded, Host: "h1", shape: serving})
	succeed(flock, "retune", serving)
	begin(flock, "command", event{Action: "command", Token: "x"})
	add("mark", flock, event{Kind: marked, Host: "h1", Token: "x"})
	succeed(flock, "command", serving)
	begin(flock, "restart", event{Action: "restart", Stops: serving.Hosts})
	add("pause", flock, event{Kind: paused, Operation: "restart", Detail: "resume it"})
	add("bounce", flock, event{Kind: stopped, Host: "h1", PID: 1})
	add("start again", flock, event{Kind: started, Host: "h1", PID: 2, shape: serving})
	succeed(flock, "restart", serving)
	begin(flock, "stop", event{Action: "stop", Stops: serving.Hosts})
	add("stop", flock, event{Kind: stopped, Host: "h1", PID: 2})
	succeed(flock, "stop", shape{})
	begin(flock, "purge", event{Action: "purge", Purges: serving.Hosts})
	succeed(flock, "purge", shape{})

	begin(storeScope, "enable", event{Action: "enable", Hooks: []string{"a/1 after-install"}, Releases: map[string]string{"a/1": active}})
	add("hook", storeScope, event{Kind: hooked, Operation: "enable", Token: "a/1 after-install"})
	succeed(storeScope, "enable", shape{})
	add("stock", storeScope, event{Kind: stocked, Releases: map[string]string{"a/1": active}})
	add("stock again", storeScope, event{Kind: stocked, Releases: map[string]string{"a/1": active}})

	list := event{Kind: listed, Operations: map[string]string{}, Versions: map[int64]string{1: "first", 2: "high"}}
	for _, id := range []string{"apply", "retune", "command", "restart", "stop", "purge"} {
		list.Operations[id] = client.PhaseSucceeded
	}
	add("list", flock, list)
	return history, at
}

func verdict(history []event) []violation {
	j := newJudge()
	for _, e := range history {
		j.hear(e)
	}
	return j.violations
}

func TestJudgeNoticesDoctoredHistories(t *testing.T) {
	if history, _ := cleanHistory(); verdict(history) != nil {
		t.Fatalf("the clean history has %v", verdict(history))
	}
	// Each of these gives what takes the place of a line.
	type doctor func(event) []event
	drop := func(event) []event { return nil }
	repeat := func(e event) []event { return []event{e, e} }
	then := func(more ...event) doctor { return func(e event) []event { return append([]event{e}, more...) } }
	edit := func(change func(*event)) doctor { return func(e event) []event { change(&e); return []event{e} } }
	bird := func(kind string, pid int) event {
		return event{Kind: kind, Scope: flock, Host: "h1", PID: pid, shape: shape{Greeting: "hello", Tune: "high", Edition: "1.0"}}
	}

	var covered []invariant
	for _, c := range []struct {
		name, line string
		doctor     doctor
		want       invariant
	}{
		{"an operation is gone", "list", edit(func(e *event) { delete(e.Operations, "command") }), nothingLost},
		{"an outcome has changed", "list", edit(func(e *event) { e.Operations["stop"] = client.PhaseFailed }), nothingLost},
		{"a version is gone", "list", edit(func(e *event) { delete(e.Versions, 2) }), nothingLost},
		{"a release is gone", "stock again", edit(func(e *event) { e.Releases = nil }), nothingLost},
		{"a running operation is gone", "accept stop", then(event{Kind: missing}), nothingLost},

		{"a format runs again", "format", repeat, nothingTwice},
		{"a command runs again", "mark", repeat, nothingTwice},
		{"a hook runs again", "hook", repeat, nothingTwice},
		{"a reload runs again", "reload", repeat, nothingTwice},
		{"a restart runs again", "start again", then(bird(stopped, 2), bird(started, 3)), nothingTwice},
		{"a process runs twice", "end command", then(bird(started, 3)), nothingTwice},
		{"a key starts two operations", "accept command", then(event{Kind: accepted, Scope: flock, Operation: "other"}), nothingTwice},
		{"a refusal starts one", "list", edit(func(e *event) { e.Operations["other"] = client.PhaseSucceeded }), nothingTwice},
		{"an edit is saved again", "list", edit(func(e *event) { e.Versions[3] = "high" }), nothingTwice},

		{"nothing starts", "start", drop, noFalseSuccess},
		{"nothing is formatted", "format", drop, noFalseSuccess},
		{"old config runs", "start", edit(func(e *event) { e.Greeting = "old" }), noFalseSuccess},
		{"an old definition runs", "start", edit(func(e *event) { e.Edition = "0.9" }), noFalseSuccess},
		{"nothing reloads", "reload", drop, noFalseSuccess},
		{"a command does nothing", "mark", drop, noFalseSuccess},
		{"a restart does nothing", "pause", then(event{Kind: ended, Scope: flock, Phase: client.PhaseSucceeded, shape: shape{[]string{"h1"}, "hello", "high", "1.0"}}), noFalseSuccess},
		{"nothing stops", "stop", drop, noFalseSuccess},
		{"a stop does not last", "end stop", then(bird(started, 3)), noFalseSuccess},
		{"a purge leaves data", "end purge", edit(func(e *event) { e.Left = []string{"h1"} }), noFalseSuccess},
		{"a hook does nothing", "hook", drop, noFalseSuccess},
		{"nothing is published", "stock", edit(func(e *event) { e.Releases["a/1"] = imported }), noFalseSuccess},

		{"a process dies at rest", "end apply", then(bird(vanished, 1)), nothingStopped},
		{"a command stops a process", "mark", then(bird(stopped, 1)), nothingStopped},
		{"a restart reaches another host", "ask restart", edit(func(e *event) { e.Stops = []string{"h2"} }), nothingStopped},
		{"a process stops after its restart", "end restart", then(bird(stopped, 2)), nothingStopped},

		{"a pause has no hint", "pause", edit(func(e *event) { e.Detail = "" }), everythingEnds},
		{"a failure has no reason", "end stop", edit(func(e *event) { e.Phase = client.PhaseFailed }), everythingEnds},
		{"an operation hangs", "accept stop", then(event{Kind: overdue}), everythingEnds},
		{"a daemon panics", "list", then(event{Kind: panicked}), noPanic},
	} {
		history, at := cleanHistory()
		line := at[c.line]
		if found := verdict(slices.Replace(history, line, line+1, c.doctor(history[line])...)); len(found) == 0 || found[0].invariant != c.want {
			t.Errorf("%s: want a violation of %q first, got %v", c.name, c.want, found)
		}
		covered = append(covered, c.want)
	}
	if covered = slices.Compact(covered); !slices.Equal(covered, invariants) {
		t.Errorf("only these can fail: %q", covered)
	}
}
