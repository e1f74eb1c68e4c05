package httpapi

import (
	"context"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/store"
)

type setupInput struct {
	ID   string `path:"id"`
	Body client.SetupChoices
}

func (a *api) setupRoutes() {
	answer(a, route("get-setup", "GET /operations/{id}/setup", "Get what has been chosen for the services that an operation enabled"),
		func(ctx context.Context, in *byID) (client.Setup, error) {
			handoff, err := a.handoff(ctx, in.ID)
			return a.setup(ctx, handoff, err)
		})

	answer(a, takingFiles(route("save-setup", "PUT /operations/{id}/setup", "Choose hosts, racks, placement and config for those services")),
		func(ctx context.Context, in *setupInput) (client.Setup, error) {
			handoff, err := a.handoff(ctx, in.ID)
			if err == nil {
				hosts := each(in.Body.Hosts, func(h client.SetupHosts) cluster.SetupHosts { return cluster.SetupHosts(h) })
				err = a.Clusters.SaveSetup(ctx, handoff, cluster.SetupChoices{Name: in.Body.Name, Hosts: hosts, Placement: in.Body.Placement, Config: in.Body.Config})
			}
			return a.setup(ctx, handoff, err)
		})
}

func (a *api) setup(ctx context.Context, handoff store.Handoff, err error) (client.Setup, error) {
	if err != nil {
		return client.Setup{}, err
	}
	s, err := a.Clusters.Setup(ctx, handoff)
	hosts := each(s.Choices.Hosts, func(h cluster.SetupHosts) client.SetupHosts { return client.SetupHosts(h) })
	return client.Setup{
		Choices: client.SetupChoices{Name: s.Choices.Name, Hosts: hosts, Placement: s.Choices.Placement, Config: s.Choices.Config},
		Cluster: s.Cluster, Finished: s.Finished, File: string(s.File), Services: each(s.Services, toSetupService),
		Mistakes: each(s.Mistakes, func(message string) client.Mistake { return client.Mistake{Message: message} }),
	}, err
}

func toSetupService(s cluster.SetupService) client.SetupService {
	return client.SetupService{Name: s.Name, Values: each(s.Values, toValue), Components: each(s.Components, func(c cluster.SetupComponent) client.SetupComponent {
		c.Hosts = texts(c.Hosts)
		return client.SetupComponent(c)
	})}
}
