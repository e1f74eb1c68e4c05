package httpapi

import (
	"context"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster"
)

type configInput struct {
	InTarget
	Host string `query:"host" doc:"Gives the values of this host, with its groups and what Howdah manages."`
}

func (a *api) configRoutes() {
	answer(a, ofService(route("get-config", "GET /config", "Get a service's config, with where each value comes from")),
		func(ctx context.Context, in *configInput) (client.ServiceConfig, error) {
			found, err := a.Clusters.Config(ctx, in.target(), in.Host)
			return client.ServiceConfig{Version: found.Version, Host: found.Host, Values: each(found.Values, toValue), Groups: each(found.Groups, toGroup)}, err
		})

	answer(a, takingFiles(ofService(route("edit-config", "PATCH /config", "Save changes to a service's config as the next version"))),
		func(ctx context.Context, in *withBody[client.EditRequest]) (client.SaveResult, error) {
			saving, groups, edits := fromEditRequest(in.Body)
			return toSaveResult(a.Clusters.EditConfig(ctx, user(ctx), in.target(), saving, groups, edits))
		})

	answer(a, takingFiles(ofService(route("plan-config", "POST /plans/config", "Plan changes to a service's config, which applying the plan saves"))),
		func(ctx context.Context, in *withBody[client.EditRequest]) (client.Plan, error) {
			saving, groups, edits := fromEditRequest(in.Body)
			return planned(a.Clusters.PlanEdit(ctx, user(ctx), in.target(), saving, groups, edits))
		})

	answerBoth(a, route("get-drift", "GET /drift", "Find the edited files on the hosts"),
		func(ctx context.Context, in *InTarget) (client.DriftReport, error) {
			drift, offline, err := a.Clusters.Drift(ctx, in.target())
			return client.DriftReport{Files: each(drift, toDriftedFile), Offline: texts(offline)}, err
		})

	answer(a, ofService(route("adopt-drift", "POST /adopt", "Save what was edited on a host as the next version")),
		func(ctx context.Context, in *withBody[client.AdoptRequest]) (client.SaveResult, error) {
			adoption := cluster.Adoption{Host: in.Body.Host, Component: in.Body.Component, Path: in.Body.Path, OnlyHost: in.Body.OnlyHost}
			return toSaveResult(a.Clusters.Adopt(ctx, user(ctx), in.target(), in.Body.Note, adoption))
		})
}

func fromEditRequest(r client.EditRequest) (cluster.Saving, []cluster.GroupEdit, []cluster.Edit) {
	groups := each(r.Groups, func(g client.GroupEdit) cluster.GroupEdit {
		return cluster.GroupEdit{Name: g.Name, Hosts: g.Hosts, On: g.On, Delete: g.Delete}
	})
	return cluster.Saving{Base: r.Base, Note: r.Note}, groups, each(r.Values, func(e client.ValueEdit) cluster.Edit { return cluster.Edit(e) })
}

func toValue(v cluster.Value) client.ConfigValue { return client.ConfigValue(v) }

func toGroup(g cluster.Group) client.ConfigGroup {
	return client.ConfigGroup{Name: g.Name, Hosts: g.Hosts, On: g.On, Members: texts(g.Members), Values: g.Values}
}

func toDriftedFile(d cluster.Drift) client.DriftedFile { return client.DriftedFile(d) }
