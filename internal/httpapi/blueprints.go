package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/wire"
	"howdah.dev/howdah/internal/yamlfile"
)

type byBlueprint struct {
	Name string `path:"blueprint"`
}

type templateInput struct {
	Name string `path:"blueprint"`
	Body client.TemplateRequest
}

func (a *api) blueprintRoutes() {
	answer(a, route("list-blueprints", "GET /blueprints", "List the registered blueprints"), func(ctx context.Context, _ *struct{}) (client.List[client.Blueprint], error) {
		entries, err := a.Blueprints.List(ctx)
		return listOf(entries, func(e blueprint.Entry) client.Blueprint { return client.Blueprint(e) }), err
	})

	perform(a, takingFiles(route("add-blueprint", "POST /blueprints", "Register one of Ambari's blueprints")),
		func(ctx context.Context, in *struct{ Body client.BlueprintRequest }) error {
			return a.Blueprints.Add(ctx, a.site(ctx), blueprint.Entry{Name: in.Body.Name, Author: user(ctx)}, in.Body.Content, !in.Body.SkipTopologyCheck)
		})

	answer(a, route("get-blueprint", "GET /blueprints/{blueprint}", "Get a blueprint, with its passwords hidden"),
		func(ctx context.Context, in *byBlueprint) (client.BlueprintDocument, error) {
			content, err := a.Blueprints.Show(ctx, a.site(ctx), in.Name)
			return client.BlueprintDocument{Content: content}, err
		})

	perform(a, route("delete-blueprint", "DELETE /blueprints/{blueprint}", "Delete a blueprint"), func(ctx context.Context, in *byBlueprint) error {
		return a.Blueprints.Delete(ctx, in.Name)
	})

	answer(a, takingFiles(route("plan-blueprint", "POST /blueprints/{blueprint}/plans", "Plan a new cluster from a blueprint")), a.planBlueprint)

	answer(a, takingFiles(route("convert-blueprint", "POST /blueprint-conversions", "Write the cluster file for a blueprint and a template")),
		func(ctx context.Context, in *struct{ Body client.ConversionRequest }) (client.Conversion, error) {
			converted, err := blueprint.Convert(a.site(ctx), in.Body.Cluster, in.Body.Blueprint, in.Body.Template)
			return ToConversion(converted), err
		})

	answer(a, route("export-blueprint", "GET /clusters/{cluster}/blueprint", "Describe a cluster as a blueprint"), a.exportBlueprint)
}

// ToConversion leaves out the secrets' values.
func ToConversion(c blueprint.Conversion) client.Conversion {
	return client.Conversion{
		Cluster: c.Cluster, File: string(c.File),
		Omissions: each(c.Omissions, func(o blueprint.Omission) client.Omission { return client.Omission(o) }),
		Secrets: each(c.Secrets, func(s blueprint.Secret) client.ConvertedSecret {
			return client.ConvertedSecret{Name: s.Name, Env: s.Env, From: s.From}
		}),
	}
}

func (a *api) site(ctx context.Context) blueprint.Site {
	site := blueprint.Site{Services: func(stack string) ([]*pack.Service, error) {
		view, err := a.Store.Effective(ctx, a.DB)
		if err != nil {
			return nil, err
		}
		return blueprint.ServicesIn(ctx, view, stack)
	}}
	for _, host := range a.Fleet.Hosts() {
		site.Hosts = append(site.Hosts, blueprint.Host{
			Name: host.Name, Address: host.Facts.Address, Aliases: layout.NamesIn(map[string]wire.Facts{host.Name: host.Facts})(host.Name),
			OS: host.Facts.OS, CPUs: host.Facts.CPUs, MemoryMB: host.Facts.MemoryMB, Free: host.Online && len(host.Instances) == 0,
		})
	}
	return site
}

func (a *api) planBlueprint(ctx context.Context, in *templateInput) (none client.BlueprintPlan, _ error) {
	content, err := a.Blueprints.Open(ctx, in.Name)
	if err != nil {
		return none, err
	}
	if err := a.requireNewCluster(ctx, blueprint.ClusterName(in.Body.Cluster)); err != nil {
		return none, err
	}
	converted, err := blueprint.Convert(a.site(ctx), in.Body.Cluster, content, in.Body.Template)
	if err != nil {
		return none, err
	}
	if len(converted.Objections) > 0 {
		return none, plainRefusal(http.StatusBadRequest, "no cluster was created, as it would not be what was asked for: "+strings.Join(converted.Objections, "; "))
	}
	request := cluster.PlanRequest{File: converted.File, Secrets: map[string]string{}, Note: "from the blueprint " + in.Name}
	for _, secret := range converted.Secrets {
		if secret.Value == "" {
			return none, plainRefusal(http.StatusBadRequest, fmt.Sprintf("the secret %s has no value; give the template that key, or a default_password", secret.Name))
		}
		request.Secrets[secret.Name] = secret.Value
	}
	plan, err := a.Clusters.Plan(ctx, user(ctx), request)
	// The caller has not seen the file, so its lines mean nothing.
	if mistakes, found := errors.AsType[yamlfile.Problems](err); found {
		return none, plainRefusal(http.StatusBadRequest, strings.Join(each(mistakes, func(p yamlfile.Problem) string { return p.Message }), "\n"))
	} else if err != nil {
		return none, err
	}
	// A cluster that arrives after this makes the plan stale.
	return client.BlueprintPlan{Plan: toPlan(plan), Omissions: ToConversion(converted).Omissions}, a.requireNewCluster(ctx, converted.Cluster)
}

func (a *api) requireNewCluster(ctx context.Context, name string) error {
	names, err := a.Clusters.Names(ctx)
	if slices.Contains(names, name) {
		return &refusal{Status: http.StatusConflict, Code: client.CodeConflict, Message: "Attempted to create a Cluster which already exists, clusterName=" + name}
	}
	return err
}

func (a *api) exportBlueprint(ctx context.Context, in *byCluster) (exported client.BlueprintDocument, _ error) {
	status, err := a.Clusters.Status(ctx, in.Cluster)
	if err != nil {
		return exported, err
	}
	saved, err := a.Clusters.File(ctx, in.Cluster, 0)
	if err != nil {
		return exported, err
	}
	view, err := a.Store.Effective(ctx, a.DB)
	if err != nil {
		return exported, err
	}
	var services []*pack.Service
	components := map[string][]string{}
	for _, service := range status.Services {
		definition, err := view.Definition(ctx, status.Stack, service.Name)
		if err != nil {
			return exported, err
		}
		services = append(services, definition)
		for _, instance := range service.Instances {
			components[instance.Host] = append(components[instance.Host], definition.AmbariName(instance.Component))
		}
	}
	exported.Content, err = blueprint.Export(spec.Parse(saved.Source), status.Stack, services, components)
	return exported, err
}
