package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/steps"
)

const (
	retryPause = 200 * time.Millisecond
	// answerTime outlasts every fault, so a request that is given up is not still on its way.
	answerTime = time.Minute
)

// operator is a careful user: one request at a time, repeated under its key until there is an answer.
type operator struct {
	*site
	// ctx ends with the first violation.
	ctx    context.Context
	scope  string
	random *rand.Rand
	tokens int
}

func (o *operator) note(e event) {
	if e.Scope = o.scope; o.ctx.Err() == nil {
		o.ledger.write(e)
	}
}

func (o *operator) token() string {
	o.tokens++
	return fmt.Sprint(o.scope, o.tokens)
}

// giveUp returns once the judge has ended the run.
func (o *operator) giveUp(format string, args ...any) {
	o.note(event{Kind: overdue, Detail: fmt.Sprintf(format, args...)})
	<-o.ctx.Done()
}

// ask repeats a call, on any server, until it succeeds or is refused for good.
func ask[T any](o *operator, call func(context.Context, *client.Client) (T, error)) (T, error) {
	for deadline := time.Now().Add(steps.Patience); ; sleep(o.ctx, retryPause) {
		ctx, cancel := context.WithTimeout(o.ctx, answerTime)
		// The seed is for the operator's choices, which retries must not shift.
		answer, err := call(ctx, o.clients[rand.N(len(o.clients))])
		cancel()
		refusal, isRefusal := errors.AsType[*client.Error](err)
		if err == nil || o.ctx.Err() != nil || isRefusal && refusal.Status < 500 && refusal.Status != http.StatusTooManyRequests {
			return answer, err
		}
		if time.Now().After(deadline) {
			o.giveUp("%s has had no answer for %s: %v", o.scope, steps.Patience, err)
		}
	}
}

// read is ask for what no server may refuse.
func read[T any](o *operator, call func(context.Context, *client.Client) (T, error)) T {
	answer, err := ask(o, call)
	if err != nil {
		o.giveUp("%s was refused a look: %v", o.scope, err)
	}
	return answer
}

func (o *operator) refuse(action string, why any) {
	o.note(event{Kind: refused, Action: action, Detail: fmt.Sprint(why)})
	sleep(o.ctx, retryPause)
}

// errand is a request that starts an operation.
type errand struct {
	request event
	submit  func(context.Context, *client.Client) (client.Operation, error)
	// help does what a paused operation needs. Its tries count from 0.
	help func(operation client.Operation, try int)
	// expect adds to the end of a success what should now be true.
	expect func(*event)
}

// carryOut returns the phase in which the operation ended, or "" if there is none.
func (o *operator) carryOut(j errand) (phase string) {
	key := o.token()
	submit := func(ctx context.Context, c *client.Client) (client.Operation, error) {
		return j.submit(client.WithIdempotencyKey(ctx, key), c)
	}
	j.request.Kind = asked
	o.note(j.request)
	o.sent.Add(1)
	o.inFlight.Add(1)
	operation, err := ask(o, submit)
	if err == nil {
		o.note(event{Kind: accepted, Operation: operation.ID})
		operation = o.follow(operation.ID, j.help)
	}
	o.inFlight.Add(-1)
	if err != nil {
		o.refuse(j.request.Action, err)
		return ""
	}
	end := event{Kind: ended, Action: j.request.Action, Operation: operation.ID, Phase: operation.Phase, Detail: failureOf(operation, client.StepFailed).Message}
	if operation.Phase == client.PhaseSucceeded && j.expect != nil {
		j.expect(&end)
	}
	o.ledger.look(func(*judge, []event) {}) // which notes the processes that have died
	o.note(end)
	// A script that is run again repeats its request long after the answer.
	if o.random.IntN(4) == 0 {
		if again, err := ask(o, submit); err == nil {
			o.note(event{Kind: accepted, Operation: again.ID})
		} else {
			o.note(event{Kind: missing, Operation: operation.ID, Detail: "a repeat was refused: " + err.Error()})
		}
	}
	return operation.Phase
}

func (o *operator) follow(id string, help func(client.Operation, int)) client.Operation {
	deadline := time.Now().Add(steps.Patience)
	for try := 0; ; try++ {
		operation, err := ask(o, func(ctx context.Context, c *client.Client) (client.Operation, error) { return c.Follow(ctx, id, nil) })
		switch {
		case client.IsNotFound(err):
			o.note(event{Kind: missing, Operation: id})
			<-o.ctx.Done()
		case err != nil || !operation.Finished && time.Now().After(deadline):
			o.giveUp("%s does not end: %v, %+v", id, err, operation)
		}
		if operation.Finished || o.ctx.Err() != nil {
			return operation
		}
		why := failureOf(operation, client.StepPaused)
		if why.Hint != "" {
			why.Hint = why.Message + ": " + why.Hint
		}
		o.note(event{Kind: paused, Operation: id, Phase: operation.Phase, Detail: why.Hint})
		sleep(o.ctx, 2*retryPause)
		help(operation, try)
	}
}

func failureOf(operation client.Operation, state string) client.Failure {
	for _, step := range operation.Steps {
		if step.State == state && step.Failure != nil {
			return *step.Failure
		}
	}
	return client.Failure{}
}

// nudge calls one of the verbs that take only an operation's ID. Its effect shows in the operation.
func (o *operator) nudge(id string, verb func(*client.Client, context.Context, string) (client.Operation, error)) {
	_, _ = ask(o, func(ctx context.Context, c *client.Client) (client.Operation, error) { return verb(c, ctx, id) })
}

// audit notes all that the server has of the operator's work.
func (o *operator) audit() {
	const all = 10000
	list := event{Kind: listed, Operations: map[string]string{}, Versions: map[int64]string{}}
	for _, operation := range read(o, func(ctx context.Context, c *client.Client) ([]client.Operation, error) {
		return c.Operations(ctx, client.OperationQuery{Limit: all})
	}) {
		if operation.Owner == "admin" && (operation.Cluster == o.scope || operation.Kind == client.KindStore && o.scope == storeScope) {
			list.Operations[operation.ID] = operation.Phase
		}
	}
	if o.scope != storeScope {
		for _, version := range o.history(all) {
			list.Versions[version.Number] = version.Note
		}
	}
	o.note(list)
}

func (o *operator) history(limit int) []client.ConfigVersion {
	return read(o, func(ctx context.Context, c *client.Client) ([]client.ConfigVersion, error) {
		return c.ConfigHistory(ctx, client.Target{Cluster: o.scope}, client.HistoryQuery{Limit: limit})
	})
}

// insist repeats what must succeed once there are no faults.
func (o *operator) insist(what string, succeeds func() bool) {
	for deadline := time.Now().Add(steps.Patience); o.ctx.Err() == nil && !succeeds(); sleep(o.ctx, retryPause) {
		if time.Now().After(deadline) {
			o.giveUp("without any fault, %s cannot %s", o.scope, what)
		}
	}
}
