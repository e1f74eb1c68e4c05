package soak

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"howdah.dev/howdah/client"
)

const clusterFile = `name: %[1]s
hosts: [h1, h2, h3]
services:
  %[1]s:
    components:
      bird: {hosts: [%[2]s]}
    config:
      settings:
        greeting: %[3]s
        tune: %[4]s
`

// keeper is the operator of one cluster, and has its own idea of that.
type keeper struct {
	operator
	saved, applied shape
	stopped        bool
	// unsure means that an operation has failed, so the next one is an apply. That would not finish a stop, which is repeated first.
	unsure, halfStopped bool
}

func (k *keeper) target() client.Target { return client.Target{Cluster: k.scope, Service: k.scope} }

func (k *keeper) begin() {
	k.saved = shape{Hosts: hosts[:2], Greeting: "hello", Tune: "low"}
	k.insist("be applied", func() bool { return k.apply("apply", k.saved.Hosts) })
}

func (k *keeper) finish() {
	k.insist("stop", func() bool { return !k.halfStopped || k.turn("stop", (*client.Client).Stop) })
	k.insist("be applied", func() bool { return k.apply("apply", nil) })
	k.insist("start", func() bool { return k.turn("start", (*client.Client).Start) })
}

func (k *keeper) step() {
	others := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return slices.Contains(k.saved.Hosts, host) })
	switch roll := k.random.IntN(20); {
	case k.halfStopped:
		k.turn("stop", (*client.Client).Stop)
	case k.unsure:
		k.apply("apply", nil)
	case k.stopped && roll > 4:
		k.turn("start", (*client.Client).Start)
	case roll < 4:
		k.edit()
		k.apply("apply", nil)
	case roll < 10 && len(others) > 0 && (roll < 7 || len(k.saved.Hosts) == 1):
		k.apply("grow", append(slices.Clone(k.saved.Hosts), pick(k.random, others)))
	case roll < 10:
		leaving := k.random.IntN(len(k.saved.Hosts))
		k.apply("shrink", slices.Delete(slices.Clone(k.saved.Hosts), leaving, leaving+1))
		k.purge()
	case roll < 13:
		k.restart()
	case roll < 15:
		k.turn("stop", (*client.Client).Stop)
	default:
		k.command()
	}
}

func (k *keeper) edit() {
	value, name, field := k.token(), "settings/greeting", &k.saved.Greeting
	if k.random.IntN(2) == 0 {
		name, field = "settings/tune", &k.saved.Tune
	}
	history := k.history(1)
	if len(history) == 0 {
		return
	}
	result, err := ask(&k.operator, func(ctx context.Context, c *client.Client) (client.SaveResult, error) {
		return c.EditConfig(ctx, k.target(), client.EditRequest{Base: history[0].Number, Note: value, Values: []client.ValueEdit{{Name: name, Value: &value}}})
	})
	// An edit whose answer was lost conflicts with itself.
	if client.IsEditConflict(err) {
		if history = k.history(1); len(history) > 0 && history[0].Note == value {
			result.Version, err = history[0], nil
		}
	}
	if err != nil {
		k.refuse("edit", err)
		return
	}
	*field = value
	k.note(event{Kind: saved, Action: "edit", Version: result.Version.Number, Token: value})
}

// apply places the service on some hosts or, given none, applies what the server has saved.
func (k *keeper) apply(action string, on []string) bool {
	wanted, request := k.saved, client.PlanRequest{Note: k.token()}
	if on != nil {
		wanted.Hosts = slices.Sorted(slices.Values(on))
		request.File = fmt.Appendf(nil, clusterFile, k.scope, strings.Join(wanted.Hosts, ", "), wanted.Greeting, wanted.Tune)
	}
	plan, ok := k.plan(action, func(ctx context.Context, c *client.Client) (client.Plan, error) {
		return c.PlanCluster(ctx, k.scope, request)
	})
	if !ok {
		return false
	}
	// Such a plan says that it does not finish what a failure has left.
	if at := slices.IndexFunc(plan.Warnings, func(w string) bool { return strings.Contains(w, "leaves that host as it is") }); at >= 0 && k.unsure {
		k.refuse(action, plan.Warnings[at])
		return false
	}
	// The plan's word is not enough to stop a process that has no reason to. Scripts see more, such as their peers.
	var stops []string
	for _, change := range plan.Changes {
		for _, host := range change.Hosts {
			reason := k.unsure || k.scope == loft || len(plan.Moves) > 0 || wanted.Greeting != k.applied.Greeting || !slices.Contains(wanted.Hosts, host)
			if reason && slices.Contains([]string{"restart", "stop", "remove"}, change.Action) {
				stops = append(stops, host)
			}
		}
	}
	phase := k.run(event{Action: action, Stops: stops}, applying(plan), func(*event) {
		k.applied, k.unsure = wanted, false
		for _, service := range k.status().Services {
			k.applied.Edition = service.Definition.PackVersion
		}
	})
	if phase != "" {
		k.saved = wanted
	}
	return phase == client.PhaseSucceeded
}

func (k *keeper) restart() {
	request := client.RestartRequest{Rolling: k.random.IntN(2) == 0}
	if plan, ok := k.plan("restart", func(ctx context.Context, c *client.Client) (client.Plan, error) {
		return c.PlanRestart(ctx, k.target(), request)
	}); ok {
		k.run(event{Action: "restart", Stops: k.applied.Hosts}, applying(plan), nil)
	}
}

func (k *keeper) turn(action string, verb func(*client.Client, context.Context, client.Target) (client.Operation, error)) bool {
	request, before := event{Action: action}, k.stopped
	if k.stopped = action == "stop"; k.stopped {
		request.Stops = k.applied.Hosts
	}
	phase := k.run(request, func(ctx context.Context, c *client.Client) (client.Operation, error) { return verb(c, ctx, k.target()) }, nil)
	if phase == "" {
		k.stopped = before
	} else {
		k.halfStopped = k.stopped && phase != client.PhaseSucceeded
	}
	return phase == client.PhaseSucceeded
}

func (k *keeper) command() {
	token := k.token()
	request := client.CommandRequest{Host: pick(k.random, k.applied.Hosts), Arguments: map[string]string{"token": token}}
	k.run(event{Action: "command", Token: token}, func(ctx context.Context, c *client.Client) (client.Operation, error) {
		return c.RunCommand(ctx, k.target(), "MARK", request)
	}, nil)
}

// purge deletes some of what removed instances have left, so that their hosts are formatted anew.
func (k *keeper) purge() {
	leftovers := k.status().Leftovers
	if k.unsure || len(leftovers) == 0 || k.random.IntN(3) == 0 {
		return
	}
	leftover := pick(k.random, leftovers)
	_, host, _ := strings.Cut(leftover.Name, "@")
	if plan, ok := k.plan("purge", func(ctx context.Context, c *client.Client) (client.Plan, error) {
		return c.PlanPurge(ctx, k.scope, client.PurgeRequest{Names: []string{leftover.Name}})
	}); ok {
		k.run(event{Action: "purge", Purges: []string{host}}, applying(plan), func(end *event) {
			if _, err := os.Stat(leftover.Paths[0] + "/VERSION"); err == nil {
				end.Left = []string{host}
			}
		})
	}
}

func (k *keeper) status() client.Cluster {
	return read(&k.operator, func(ctx context.Context, c *client.Client) (client.Cluster, error) { return c.Cluster(ctx, k.scope) })
}

// plan takes none that asks to give up more than the operator means to.
func (k *keeper) plan(action string, planner func(context.Context, *client.Client) (client.Plan, error)) (client.Plan, bool) {
	plan, err := ask(&k.operator, planner)
	for _, confirmation := range plan.Confirmations {
		if !strings.HasPrefix(confirmation.Name, "remove:") && action != "purge" {
			err = fmt.Errorf("it asks for %s: %s", confirmation.Name, confirmation.Reason)
		}
	}
	for _, problem := range plan.Problems {
		err = fmt.Errorf("%s: %s", problem.Host, problem.Message)
	}
	if err != nil {
		k.refuse(action, err)
	}
	return plan, err == nil
}

func applying(plan client.Plan) func(context.Context, *client.Client) (client.Operation, error) {
	var request client.ApplyRequest
	for _, confirmation := range plan.Confirmations {
		request.Confirm = append(request.Confirm, confirmation.Name)
	}
	return func(ctx context.Context, c *client.Client) (client.Operation, error) {
		return c.Apply(ctx, plan.ID, request)
	}
}

// run expects of every success that the cluster is as it was last applied.
func (k *keeper) run(request event, submit func(context.Context, *client.Client) (client.Operation, error), succeeded func(*event)) (phase string) {
	phase = k.carryOut(errand{request: request, submit: submit, help: k.help, expect: func(end *event) {
		if succeeded != nil {
			succeeded(end)
		}
		if !k.stopped {
			end.shape = k.applied
		}
	}})
	k.unsure = k.unsure || phase != "" && phase != client.PhaseSucceeded
	return phase
}

// help resumes a restart that has paused, and in the end gives it up.
func (k *keeper) help(operation client.Operation, try int) {
	if try < 3 {
		k.nudge(operation.ID, (*client.Client).ResumeOperation)
	} else {
		k.nudge(operation.ID, (*client.Client).CancelOperation)
	}
}
