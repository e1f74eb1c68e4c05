package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/wire"
)

// CommandInfo describes what an operator can ask of a service.
type CommandInfo struct {
	Name, Title, Component string
	Hosts                  []string
	// Anywhere means that no host need be named.
	Anywhere   bool
	Parameters map[string]pack.Parameter
	// AnyParameters means that a script gets whichever are given.
	AnyParameters bool
	// Confirmation is set if it could cost data.
	Confirmation *Confirmation
}

// CommandRequest asks for one of a service's commands.
type CommandRequest struct {
	// Host is needed if the command's component has several instances.
	Name, Host string
	Arguments  map[string]string
	Confirmed  []string
}

// Commands lists those of a service, as it was last applied.
func (m *Manager) Commands(ctx context.Context, target Target) (infos []CommandInfo, err error) {
	service, err := m.glancedService(ctx, target)
	if err != nil {
		return nil, err
	}
	for _, name := range sortedKeys(service.Commands) {
		infos = append(infos, describeCommand(target, name, service.Commands[name]))
	}
	return infos, nil
}

func describeCommand(target Target, name string, command render.ServiceCommand) CommandInfo {
	info := CommandInfo{Name: name, Title: command.Title, Component: command.Component, Hosts: sortedKeys(command.Runs), Anywhere: command.Anywhere, Parameters: command.Parameters}
	info.AnyParameters = command.AnyParameters
	if command.Confirm != "" {
		info.Confirmation = &Confirmation{Name: strings.ToLower(name) + ":" + target.String(), Reason: command.Confirm}
	}
	return info
}

// RunCommand starts an operation of one step, whose output is the command's. A crash never runs it twice.
func (m *Manager) RunCommand(ctx context.Context, caller Caller, target Target, request CommandRequest) (operation.Operation, error) {
	name := strings.ToUpper(request.Name)
	// A repeat of the idempotency key with other arguments is another request.
	title, asked := name+" "+target.String(), digest.OfJSON([]any{strings.ToLower(request.Host), request.Arguments})
	// A repeat must find its operation whatever has become of the hosts: a refusal would say that the command has not run.
	if earlier, err := m.operations.Find(ctx, caller.User, caller.IdempotencyKey); err == nil && earlier.Title == title && earlier.PlanID == asked {
		return earlier, nil
	} else if err != nil && !errors.Is(err, db.ErrNotFound) {
		return operation.Operation{}, err
	}
	current, service, err := m.targetService(ctx, target)
	if err != nil {
		return operation.Operation{}, err
	}
	command, found := service.Commands[name]
	if !found {
		return operation.Operation{}, refuse(db.ErrNotFound, "%s has no command %q%s", target, request.Name, suggest.Hint(name, sortedKeys(service.Commands)))
	}
	info := describeCommand(target, name, command)
	if request.Host == "" && command.Anywhere && len(info.Hosts) > 0 {
		r, err := m.currentRoster(ctx, target)
		if err != nil {
			return operation.Operation{}, err
		}
		request.Host = info.Hosts[max(0, slices.IndexFunc(info.Hosts, func(host string) bool { return r.dependable(r.ref(command.Component, host)) }))]
	}
	host, err := info.chooseHost(strings.ToLower(request.Host))
	if err != nil {
		return operation.Operation{}, err
	}
	env, err := info.environment(request.Arguments)
	if err != nil {
		return operation.Operation{}, err
	}
	var needed []Confirmation
	if info.Confirmation != nil {
		needed = append(needed, *info.Confirmation)
	}
	if err := checkConfirmed(name, needed, request.Confirmed); err != nil {
		return operation.Operation{}, err
	}
	run := wire.Run{Ref: render.Ref{Cluster: target.Cluster, Service: target.Service, Component: command.Component, Host: host}, Command: command.Runs[host], Name: name, Env: env}
	if command.AnyParameters {
		run.Env, run.Parameters = nil, env
	}
	if !m.hosts(ctx, []string{host})[host].Online {
		return operation.Operation{}, refuse(ErrConflict, "cannot run %s on %s: its agent is not connected", name, host)
	}
	g := newGraph(operation.Publishing)
	g.add(stepCommand, name, name+": "+command.Title, host, run)
	wanted := current.request("command", target.String(), []serviceState{service}, g)
	wanted.Title, wanted.PlanID = title, asked
	return m.submit(ctx, caller, current.Name, wanted)
}

func (c CommandInfo) chooseHost(host string) (string, error) {
	if len(c.Hosts) == 0 {
		return "", refuse(ErrConflict, "%s runs where %s does, and that has no instance", c.Name, c.Component)
	}
	for _, candidate := range c.Hosts {
		if candidate == host || host == "" && len(c.Hosts) == 1 {
			return candidate, nil
		}
	}
	return "", refuse(ErrInvalid, "%s runs where %s does, so name one of its hosts%s", c.Name, c.Component, suggest.Hint(host, c.Hosts))
}

// environment is how arguments reach a command, so that they stay text whatever they hold.
func (c CommandInfo) environment(arguments map[string]string) (map[string]string, error) {
	if c.AnyParameters {
		return arguments, nil
	}
	for _, name := range sortedKeys(arguments) {
		if _, known := c.Parameters[name]; !known {
			return nil, refuse(ErrInvalid, "%s has no parameter %q%s", c.Name, name, suggest.Hint(name, sortedKeys(c.Parameters)))
		}
		if strings.ContainsRune(arguments[name], 0) {
			return nil, refuse(ErrInvalid, "%s holds a NUL, which no program can be given", name)
		}
	}
	env := map[string]string{}
	for _, name := range sortedKeys(c.Parameters) {
		if c.Parameters[name].Required && arguments[name] == "" {
			return nil, refuse(ErrInvalid, "%s needs %s=VALUE: %s", c.Name, name, c.Parameters[name].Description)
		}
		env["HOWDAH_ARG_"+strings.ToUpper(name)] = arguments[name]
	}
	return env, nil
}

func (m *Manager) targetService(ctx context.Context, target Target) (*state, serviceState, error) {
	if target.Service == "" {
		return nil, serviceState{}, refuse(ErrInvalid, "name a service, as in %s/SERVICE", target.Cluster)
	}
	current, services, err := m.target(ctx, target)
	if err != nil {
		return nil, serviceState{}, err
	}
	return current, services[0], nil
}
