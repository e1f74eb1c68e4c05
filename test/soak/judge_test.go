package soak

import (
	"fmt"
	"maps"
	"slices"

	"howdah.dev/howdah/client"
)

type invariant string

const (
	nothingLost    invariant = "no acknowledged operation lost"
	nothingTwice   invariant = "no effect applied twice"
	noFalseSuccess invariant = "no false success"
	nothingStopped invariant = "no service stopped unasked"
	everythingEnds invariant = "every operation ends or says what it needs"
	noPanic        invariant = "no panic"
)

var invariants = []invariant{nothingLost, nothingTwice, noFalseSuccess, nothingStopped, everythingEnds, noPanic}

type violation struct {
	invariant invariant
	// line is that of the ledger, from 1.
	line int
	text string
}

// judge knows nothing but the events that it has heard.
type judge struct {
	heard      int
	violations []violation
	scopes     map[string]*scope
	// processes has the start of each one that runs, by its ID.
	processes map[int]event
	// effects has those that may happen only once: marks, hooks, and formats until a purge.
	effects map[string]bool
	// releases is the store as it was last seen, and promised what a success has changed since.
	releases, promised map[string]string
}

// scope is the work of one operator, who asks for one thing at a time.
type scope struct {
	request event
	// open means that the request has been neither refused nor ended, and counts has its effects so far.
	open   bool
	counts map[string]int
	// owed has the hosts that a failed operation was to stop, which an agent may still do.
	// It is nil unless one has failed since the last apply that succeeded.
	owed map[string]bool
	// down means that a stop has succeeded, and nobody has asked for a start.
	down       bool
	operations map[string]string
	versions   map[int64]string
}

func newJudge() *judge {
	return &judge{scopes: map[string]*scope{}, processes: map[int]event{}, effects: map[string]bool{}, releases: map[string]string{}}
}

func (j *judge) object(to invariant, format string, args ...any) {
	j.violations = append(j.violations, violation{to, j.heard, fmt.Sprintf(format, args...)})
}

func (j *judge) hear(e event) {
	j.heard++
	e.line = j.heard
	s := j.scopes[e.Scope]
	if s == nil {
		s = &scope{counts: map[string]int{}, operations: map[string]string{}, versions: map[int64]string{}}
		j.scopes[e.Scope] = s
	}
	switch e.Kind {
	case asked:
		s.request, s.open, s.counts, s.down = e, true, map[string]int{}, s.down && e.Action != "start"
		for _, host := range e.Purges {
			delete(j.effects, formatOf(e.Scope, host))
		}
	case refused:
		s.open = false
	case accepted:
		if first := s.request.Operation; first != "" && first != e.Operation {
			j.object(nothingTwice, "one request started both %s and %s", first, e.Operation)
		}
		if s.request.Operation = e.Operation; s.open {
			s.operations[e.Operation] = client.PhaseAccepted
		}
	case paused:
		if clear(s.counts); e.Detail == "" {
			j.object(everythingEnds, "%s waits, and does not say for what", e.Operation)
		}
	case ended:
		j.end(s, e)
	case missing:
		j.object(nothingLost, "the server no longer knows %s", e.Operation)
	case overdue:
		j.object(everythingEnds, "%s", e.Detail)
	case panicked:
		j.object(noPanic, "%s", e.Detail)
	case saved:
		s.versions[e.Version] = e.Token
	case listed:
		j.compareLists(s, e)
	case stocked:
		j.compareStock(e)
	default:
		j.hearEffect(s, e)
	}
}

func (j *judge) hearEffect(s *scope, e event) {
	switch e.Kind {
	case started:
		if other, found := j.processOn(e.Scope, e.Host); found {
			j.object(nothingTwice, "%s runs twice on %s, as %d and %d", e.Scope, e.Host, other.PID, e.PID)
		}
		if s.down {
			j.object(noFalseSuccess, "%s started on %s after a stop had succeeded", e.Scope, e.Host)
		}
		j.processes[e.PID] = e
	case stopped, vanished:
		if _, runs := j.processes[e.PID]; !runs {
			return
		}
		delete(j.processes, e.PID)
		if wanted := s.open && slices.Contains(s.request.Stops, e.Host); !wanted && !s.owed[e.Host] {
			j.object(nothingStopped, "the process %d of %s on %s has %s", e.PID, e.Scope, e.Host, e.Kind)
		}
	case reloaded:
		if p, found := j.processOn(e.Scope, e.Host); found {
			p.Tune = e.Tune
			j.processes[p.PID] = p
		}
	case formatted:
		j.once(formatOf(e.Scope, e.Host))
	case marked:
		j.once(markOf(e.Token))
	case hooked:
		j.once(hookOf(e.Operation, e.Token))
		return
	case installed:
	default:
		return
	}
	s.counts[e.Kind+" on "+e.Host]++
}

func formatOf(cluster, host string) string { return "the format of " + cluster + " on " + host }
func markOf(token string) string           { return "the command " + token }
func hookOf(operation, hook string) string { return "the hook " + hook + " of " + operation }

func (j *judge) once(effect string) {
	if j.effects[effect] {
		j.object(nothingTwice, "%s ran again", effect)
	}
	j.effects[effect] = true
}

func (j *judge) processOn(cluster, host string) (event, bool) {
	for _, p := range j.processes {
		if p.Scope == cluster && p.Host == host {
			return p, true
		}
	}
	return event{}, false
}

func (j *judge) end(s *scope, e event) {
	s.open, s.operations[e.Operation] = false, e.Phase
	if e.Phase != client.PhaseSucceeded {
		if e.Phase == client.PhaseFailed && e.Detail == "" {
			j.object(everythingEnds, "%s failed, and does not say why", e.Operation)
		}
		if s.owed == nil {
			s.owed = map[string]bool{}
		}
		for _, host := range s.request.Stops {
			s.owed[host] = true
		}
		return
	}
	for _, lack := range j.lacks(s, e) {
		j.object(noFalseSuccess, "%s (%s) succeeded, but %s", e.Operation, s.request.Action, lack)
	}
	for effect, count := range s.counts {
		if count > 1 && s.owed == nil {
			j.object(nothingTwice, "during %s (%s), %s was %s %d times", e.Operation, s.request.Action, e.Scope, effect, count)
		}
	}
	switch s.request.Action {
	case "apply", "grow", "shrink":
		s.owed = nil
	case "stop":
		s.down = true
	}
	if e.Scope == storeScope {
		j.promised = s.request.Releases
	}
}

// lacks lists the effects of a success that are not there.
func (j *judge) lacks(s *scope, e event) (lacks []string) {
	need := func(there bool, format string, args ...any) {
		if !there {
			lacks = append(lacks, fmt.Sprintf(format, args...))
		}
	}
	for _, hook := range s.request.Hooks {
		need(j.effects[hookOf(e.Operation, hook)], "the hook %s had no effect", hook)
	}
	need(s.request.Action != "command" || j.effects[markOf(s.request.Token)], "it left no mark")
	need(len(e.Left) == 0, "the data on %v is still there", e.Left)
	for _, host := range e.Hosts {
		p, runs := j.processOn(e.Scope, host)
		need(runs, "nothing runs on %s", host)
		need(!runs || p.Greeting == e.Greeting && p.Tune == e.Tune && p.Edition == e.Edition, "%s runs with %v, not %v", host, p.shape, e.shape)
		need(e.Scope != flock || j.effects[formatOf(e.Scope, host)], "%s was never formatted", host)
	}
	for _, p := range j.processes {
		need(p.Scope != e.Scope || slices.Contains(e.Hosts, p.Host), "the process %d still runs on %s", p.PID, p.Host)
	}
	for _, host := range s.request.Stops {
		p, _ := j.processOn(e.Scope, host)
		need(s.request.Action != "restart" || p.line > s.request.line, "%s has its old process", host)
	}
	return lacks
}

func (j *judge) compareLists(s *scope, e event) {
	for id, phase := range s.operations {
		if e.Operations[id] != phase {
			j.object(nothingLost, "%s had ended as %s, and is now listed as %q", id, phase, e.Operations[id])
		}
	}
	for id := range e.Operations {
		if _, known := s.operations[id]; !known {
			j.object(nothingTwice, "%s was started by a request that was refused, or had started another", id)
		}
	}
	for number, note := range s.versions {
		if e.Versions[number] != note {
			j.object(nothingLost, "version %d of %s was %s, and is now %q", number, e.Scope, note, e.Versions[number])
		}
	}
	if notes := slices.Sorted(maps.Values(e.Versions)); len(slices.Compact(notes)) < len(e.Versions) {
		j.object(nothingTwice, "an edit of %s was saved twice: %v", e.Scope, e.Versions)
	}
}

func (j *judge) compareStock(e event) {
	for id, state := range j.promised {
		if e.Releases[id] != state {
			j.object(noFalseSuccess, "%s should have become %q, and is %q", id, state, e.Releases[id])
		}
	}
	// An operation that failed may have published its change.
	last := j.scopes[storeScope].request
	for _, id := range slices.Concat(slices.Collect(maps.Keys(j.releases)), slices.Collect(maps.Keys(e.Releases))) {
		if _, touched := last.Releases[id]; e.Releases[id] != j.releases[id] && (!touched || last.Operation == "") {
			j.object(nothingLost, "%s was %q, and is now %q", id, j.releases[id], e.Releases[id])
		}
	}
	j.releases, j.promised, j.scopes[storeScope].request = e.Releases, nil, event{}
}
