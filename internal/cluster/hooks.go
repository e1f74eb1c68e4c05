package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/survey"
	"howdah.dev/howdah/internal/wire"
)

const (
	// hookQuestionTimeout is generous, as a question can mean reading all of a file system's metadata.
	hookQuestionTimeout = 10 * time.Minute
	// lookAgain is the pause of a step that waits for a service.
	lookAgain = time.Second
)

// hookInput names a hook, and the hosts of the declaring component that it is about.
type hookInput struct {
	Cluster   string   `json:"cluster"`
	Service   string   `json:"service"`
	Component string   `json:"component"`
	Hook      string   `json:"hook"`
	Hosts     []string `json:"hosts,omitempty"`
}

func (h hookInput) target() Target { return Target{Cluster: h.Cluster, Service: h.Service} }

// addHook adds a step for a hook if the component has it. It returns what to wait for next.
func (g *graph) addHook(r roster, component, hook string, hosts []string, after string) string {
	rule, declared := r.service.Rules[component].Hooks[hook]
	if !declared {
		return after
	}
	key, host := layout.Key(r.service.Name, component), ""
	subject, title := hookSubject(key, hook, hosts), key+": "+rule.Title
	if len(hosts) == 1 {
		host = hosts[0]
	} else if len(hosts) > 1 {
		title += " (" + spec.SomeOf(hosts) + ")"
	}
	return g.add(stepHook, subject, title, host, hookInput{r.cluster.Name, r.service.Name, component, hook, hosts}, after)
}

func hookSubject(key, hook string, hosts []string) string {
	if len(hosts) == 0 {
		return key + " " + hook
	}
	return key + " " + hook + " " + hosts[0]
}

// addServiceHook runs a hook that is about a whole service, for each component that has it.
func (g *graph) addServiceHook(r roster, hook, after string) string {
	for _, component := range components(*r.service) {
		after = g.addHook(r, component, hook, nil, after)
	}
	return after
}

func (m *Manager) runHook(ctx context.Context, a operation.Attempt, input hookInput) (operation.Outcome, error) {
	r, runner, err := m.awaitRunner(ctx, a, input)
	if err != nil {
		return operation.Outcome{}, err
	}
	task := wire.Hook{Ref: runner, Key: render.HookKey(input.Component, input.Hook), IfLeader: input.Hook == pack.HookHandover}
	if task.IfLeader && !slices.ContainsFunc(r.service.instancesOf(input.Component), func(peer placed) bool { return peer.Ref != runner && r.dependable(peer.Ref) }) {
		return operation.Outcome{Note: "no other instance can take over"}, nil
	}
	var groups [][]string
	if len(input.Hosts) > 0 {
		groups = append(groups, input.Hosts)
	}
	if task.Scene, err = m.hookScene(ctx, r, input.Component, input.Hook, groups); err != nil {
		return operation.Outcome{}, err
	}
	a.Step.Host = runner.Host
	result, err := m.send(ctx, a, wire.Task{Hook: &task})
	done, err := outcome(result, err)
	if err != nil {
		return done, err
	}
	if answer := result.Answer; answer != nil {
		if done.Note = answer.Note; len(answer.Objections) > 0 {
			return done, failureOf(answer.Objections[0])
		}
	}
	return done, m.noteHook(ctx, r, input)
}

// awaitRunner rides out a failover, or agents that have yet to reconnect.
func (m *Manager) awaitRunner(ctx context.Context, a operation.Attempt, input hookInput) (roster, render.Ref, error) {
	for deadline := time.Now().Add(patience); ; {
		r, err := m.currentRoster(ctx, input.target())
		if err != nil {
			return r, render.Ref{}, err
		}
		if slices.Contains(pack.OwnHooks, input.Hook) {
			return r, r.ref(input.Component, input.Hosts[0]), nil
		}
		if runner, found := r.runner(input.Component, input.Hook, input.Hosts); found {
			return r, runner, nil
		}
		lack := r.noRunner(input.Component, input.Hook)
		if time.Now().After(deadline) {
			return r, render.Ref{}, &operation.Failure{Message: lack.Error(), Hint: "`howdah status` says what is wrong with it."}
		}
		a.Report(operation.Progress{Text: "waiting: " + lack.Error()})
		if err := pause(ctx, lookAgain); err != nil {
			return r, render.Ref{}, err
		}
	}
}

func (r roster) noRunner(component, hook string) error {
	return fmt.Errorf("no instance of %s is healthy", layout.Key(r.service.Name, r.service.Rules[component].Hooks[hook].In))
}

// noteHook records what a hook that has succeeded means for later plans.
func (m *Manager) noteHook(ctx context.Context, r roster, input hookInput) error {
	var change func(*state)
	switch {
	case input.Hook == pack.HookConfirmMove || input.Hook == pack.HookRepair:
		return m.noteMoveHook(ctx, r, input)
	case input.Hook == pack.HookBeginUpgrade:
		change = func(current *state) { current.service(input.Service).Upgrade.Begun = true }
	case input.Hook == pack.HookJoin && r.cluster.Unseated[r.ref(input.Component, input.Hosts[0]).String()]:
		change = func(current *state) { delete(current.Unseated, r.ref(input.Component, input.Hosts[0]).String()) }
	case input.Hook == pack.HookLeave && r.service.Rules[input.Component].Quorum:
		change = func(current *state) { current.Unseated.add(r.ref(input.Component, input.Hosts[0]).String()) }
	default:
		return nil
	}
	return m.amend(ctx, input.Cluster, change)
}

// question asks a hook about each of some groups of hosts. A component without the hook has no objections.
func (m *Manager) question(ctx context.Context, r roster, component, hook string, groups [][]string) ([]capability.Objection, error) {
	if len(groups) == 0 {
		return nil, nil
	}
	answer, err := m.askHook(ctx, r, component, hook, groups, survey.Question{})
	return answer.Objections, err
}

// consult is question for a plan, which takes in the answer's warnings.
func (p *planner) consult(ctx context.Context, r roster, component, hook string, groups [][]string) (capability.Answer, error) {
	answer, err := p.askHook(ctx, r, component, hook, groups, survey.Question{})
	for _, warning := range answer.Warnings {
		p.warn("%s", warning)
	}
	return answer, err
}

func (m *Manager) askHook(ctx context.Context, r roster, component, hook string, groups [][]string, question survey.Question) (none capability.Answer, err error) {
	if !r.service.Rules[component].has(hook) {
		return none, nil
	}
	// A question changes nothing, so even an instance that it is about can answer.
	runner, found := r.runner(component, hook, nil)
	if !found {
		return none, r.noRunner(component, hook)
	}
	scene, err := m.hookScene(ctx, r, component, hook, groups)
	if scene.Question = question; err != nil {
		return none, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, hookQuestionTimeout, fleet.ErrAbandon)
	defer cancel()
	result, err := m.askUntil(ctx, runner.Host, wire.Task{Hook: &wire.Hook{Ref: runner, Key: render.HookKey(component, hook), Scene: scene, Repeated: hook == pack.HookMayStop}})
	if err != nil || result.Answer == nil {
		return none, err
	}
	for _, objection := range result.Answer.Objections {
		if objection.Group < 0 || objection.Group >= len(groups) {
			return none, fmt.Errorf("%s answered about a group that it was not asked about", runner)
		}
	}
	return *result.Answer, nil
}

func failureOf(objection capability.Objection) *operation.Failure {
	return &operation.Failure{Message: objection.Message, Hint: objection.Hint, Log: objection.Items}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
