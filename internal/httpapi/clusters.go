package httpapi

import (
	"context"
	"net/http"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/wire"
)

type byCluster struct {
	Cluster string `path:"cluster"`
}

type verbInput struct {
	InTarget
	Repeatable
}

type selectionInput struct {
	Cluster string `path:"cluster"`
	Repeatable
	Body client.Selection
}

type logInput struct {
	Cluster   string `path:"cluster"`
	Service   string `path:"service"`
	Component string `path:"component"`
	Host      string `path:"host"`
	Lines     int    `query:"lines" default:"100" minimum:"0" maximum:"100000" doc:"How many of the last lines to return."`
	From      int64  `query:"from" default:"-1" minimum:"-1" doc:"An earlier offset to go on from, instead."`
}

func (a *api) clusterRoutes() {
	answer(a, route("list-clusters", "GET /clusters", "Get the condition of every cluster"), a.listClusters)

	answer(a, route("get-cluster", "GET /clusters/{cluster}", "Get the condition of a cluster"),
		func(ctx context.Context, in *byCluster) (client.Cluster, error) {
			status, err := a.Clusters.Status(ctx, in.Cluster)
			return toCluster(status), err
		})

	a.verbRoutes("start", "Start", a.Clusters.Start)
	a.verbRoutes("stop", "Stop", a.Clusters.Stop)
	a.verbRoutes("check", "Test", a.Clusters.Check)
	a.selectionRoute("start", "Start some instances", true)
	a.selectionRoute("stop", "Stop some instances", false)

	answer(a, route("get-log", "GET /clusters/{cluster}/services/{service}/components/{component}/hosts/{host}/log", "Read an instance's output"), a.readLog)
}

// verbRoutes gives a service a route of its own, so that no slip in a query can stop a whole cluster.
func (a *api) verbRoutes(verb, summary string, begin func(context.Context, cluster.Caller, cluster.Target) (operation.Operation, error)) {
	run := func(ctx context.Context, in *verbInput) (client.Operation, error) {
		started, err := begin(ctx, in.caller(ctx), in.target())
		return toOperation(started), err
	}
	whole := ofCluster(route(verb+"-cluster", "POST /"+verb, summary+" every service of a cluster"))
	one := ofService(route(verb+"-service", "POST /"+verb, summary+" one service"))
	whole.DefaultStatus, one.DefaultStatus, whole.RejectUnknownQueryParameters = http.StatusAccepted, http.StatusAccepted, true
	answer(a, whole, run)
	answer(a, one, run)
}

func (a *api) selectionRoute(verb, summary string, on bool) {
	some := ofCluster(route(verb+"-instances", "POST /instances/"+verb, summary))
	some.DefaultStatus = http.StatusAccepted
	answer(a, some, func(ctx context.Context, in *selectionInput) (client.Operation, error) {
		started, err := a.Clusters.TurnSome(ctx, in.caller(ctx), in.Cluster, in.Body.Instances, on)
		return toOperation(started), err
	})
}

func (a *api) listClusters(ctx context.Context, _ *struct{}) (client.List[client.Cluster], error) {
	names, err := a.Clusters.Names(ctx)
	statuses := make([]cluster.Status, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		statuses[i], err = a.Clusters.Status(ctx, names[i])
	}
	return listOf(statuses, toCluster), err
}

func (a *api) readLog(ctx context.Context, in *logInput) (client.Log, error) {
	request := wire.Logs{Ref: render.Ref{Cluster: in.Cluster, Service: in.Service, Component: in.Component, Host: in.Host}, Lines: in.Lines}
	if in.From >= 0 {
		request.From = &in.From
	}
	text, offset, err := a.Clusters.Logs(ctx, request)
	return client.Log{Text: text, Offset: offset}, err
}

func toCluster(c cluster.Status) client.Cluster {
	stack, _ := mpack.ParseStack(c.Stack) // its cluster file was checked
	return client.Cluster{
		ID: c.ID, Name: c.Name, Stack: toStack(stack), State: c.State, Operation: c.Operation,
		SavedVersion: c.SavedVersion, AppliedVersion: c.AppliedVersion, Additions: c.Additions, Notice: c.Notice, Services: each(c.Services, toService),
		Alerts: each(c.Alerts, toAlert), Maintenance: texts(c.Maintenance),
		Leftovers: each(c.Leftovers, func(l cluster.Leftover) client.Leftover { return client.Leftover(l) }),
	}
}

func toService(s cluster.ServiceStatus) client.Service {
	instances := each(s.Instances, func(i cluster.InstanceStatus) client.Instance { return client.Instance(i) })
	return client.Service{
		Name: s.Name, State: s.State, Definition: toServiceDefinition(s.Definition), Snapshot: s.Snapshot,
		Software: s.Software, InstalledVersions: texts(s.InstalledVersions), Notice: s.Notice, Upgrade: (*client.Upgrade)(s.Upgrade), Instances: instances,
	}
}

func toServiceDefinition(e store.Entry) client.ServiceDefinition {
	return client.ServiceDefinition{Pack: e.Pack, PackVersion: e.PackVersion, Label: e.Label, Digest: e.Digest}
}
