package httpapi

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster"
)

type commandInput struct {
	InTarget
	Repeatable
	Name string `path:"name"`
	Body client.CommandRequest
}

func (a *api) commandRoutes() {
	answer(a, ofService(route("list-commands", "GET /commands", "List a service's commands")),
		func(ctx context.Context, in *InTarget) (client.List[client.Command], error) {
			commands, err := a.Clusters.Commands(ctx, in.target())
			return listOf(commands, toCommand), err
		})

	run := ofService(route("run-command", "POST /commands/{name}", "Run one of a service's commands"))
	run.DefaultStatus = http.StatusAccepted
	answer(a, run, func(ctx context.Context, in *commandInput) (client.Operation, error) {
		request := cluster.CommandRequest{Name: in.Name, Host: in.Body.Host, Arguments: in.Body.Arguments, Confirmed: in.Body.Confirm}
		started, err := a.Clusters.RunCommand(ctx, in.caller(ctx), in.target(), request)
		return toOperation(started), err
	})
}

func toCommand(c cluster.CommandInfo) client.Command {
	parameters := each(slices.Sorted(maps.Keys(c.Parameters)), func(name string) client.CommandParameter {
		return client.CommandParameter{Name: name, Description: c.Parameters[name].Description, Required: c.Parameters[name].Required}
	})
	return client.Command{
		Name: c.Name, Title: c.Title, Component: c.Component, Hosts: texts(c.Hosts), Anywhere: c.Anywhere,
		Parameters: parameters, AnyParameters: c.AnyParameters, Confirmation: (*client.Confirmation)(c.Confirmation),
	}
}
