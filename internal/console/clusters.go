package console

import (
	"cmp"
	"slices"
	"strings"

	"howdah.dev/howdah/client"
)

// Pages that exist for a whole cluster and for one service.
var targetRoots = []string{"/clusters/{cluster}", "/clusters/{cluster}/services/{service}"}

func (c *console) clusterRoutes() {
	c.page("/clusters", showClusters)
	c.form(targetRoots[0], showCluster, act)
	c.form(targetRoots[1], showService, act)
	c.page(targetRoots[1]+"/log", showLog)
	for _, root := range targetRoots {
		c.form(root+"/stop", showStop, stop)
		c.form(root+"/restart", showRestart, planRestart)
	}
}

// clusterView is a summary with its components sorted into their services.
type clusterView struct {
	client.ClusterSummary
	Path           string
	Services       []serviceView
	Stale, Drifted int
}

type serviceView struct {
	client.Service
	Path           string
	Components     []client.ComponentSummary
	Usage          []client.Usage
	Stale, Drifted int
}

func viewOf(summary client.ClusterSummary) clusterView {
	view := clusterView{ClusterSummary: summary, Path: path("clusters", summary.Cluster.Name)}
	for _, service := range summary.Cluster.Services {
		own := serviceView{Service: service, Path: view.Path + path("services", service.Name)}
		for _, component := range summary.Components {
			if component.Service == service.Name {
				own.Components, own.Stale, own.Drifted = append(own.Components, component), own.Stale+component.Stale, own.Drifted+component.Drifted
			}
		}
		for _, usage := range summary.Usage {
			if usage.Service == service.Name {
				own.Usage = append(own.Usage, usage)
			}
		}
		view.Services, view.Stale, view.Drifted = append(view.Services, own), view.Stale+own.Stale, view.Drifted+own.Drifted
	}
	return view
}

// Unapplied reports whether an apply has something to do.
func (c clusterView) Unapplied() bool {
	return c.Stale > 0 || len(c.Cluster.Additions) > 0 || c.Cluster.SavedVersion != c.Cluster.AppliedVersion
}

func (c clusterView) service(name string) (found serviceView) {
	for _, service := range c.Services {
		if service.Name == name {
			return service
		}
	}
	return found
}

// targetPage frames one of the tabs of the cluster or the service in the path.
func (v *visit) targetPage(tab string, data any) page {
	target := v.target()
	root := targetPath(target)
	p := page{Title: cmp.Or(target.Service, target.Cluster), Section: "clusters", Crumbs: []link{{Text: v.t("Clusters"), Path: "/clusters"}}, Data: data}
	own := []link{{Text: v.t("Services"), Path: root}, {Text: v.t("Racks"), Path: root + "/racks"}, {Text: v.t("Nodes"), Path: root + "/nodes"}, {Text: v.t("Cluster file"), Path: root + "/file"}}
	if target.Service != "" {
		p.Crumbs = append(p.Crumbs, link{Text: target.Cluster, Path: path("clusters", target.Cluster)})
		own = []link{{Text: v.t("Components"), Path: root}, {Text: v.t("Config"), Path: root + "/config"}, {Text: v.t("Groups"), Path: root + "/groups"}}
	}
	if own = append(own, link{Text: v.t("History"), Path: root + "/history"}); v.acts() {
		own = append(own, link{Text: v.t("Drift"), Path: root + "/drift"})
	}
	p.Tabs = tabs(root+tab, own...)
	return p
}

// subPage frames a page that is reached from a cluster or a service, and is no tab.
func (v *visit) subPage(title string, data any) page {
	p := v.targetPage("", data)
	p.Crumbs, p.Title, p.Tabs = append(p.Crumbs, link{Text: p.Title, Path: targetPath(v.target())}), title, nil
	return p
}

func targetName(target client.Target) string {
	return strings.TrimSuffix(target.Cluster+"/"+target.Service, "/")
}

func showClusters(v *visit) error {
	summaries, err := v.api.Summaries(v.ctx)
	if err != nil {
		return err
	}
	var views []clusterView
	for _, summary := range summaries {
		views = append(views, viewOf(summary))
	}
	return v.show("clusters", page{Title: v.t("Clusters"), Section: "clusters", Live: true, Data: views})
}

func showCluster(v *visit) error {
	summary, err := v.api.Summary(v.ctx, v.target().Cluster, client.InstanceQuery{})
	if err != nil {
		return err
	}
	summary.Cluster.Alerts = summary.Cluster.Alerts[:min(len(summary.Cluster.Alerts), mostAlerts)]
	p := v.targetPage("", viewOf(summary))
	p.State, p.Live = summary.Cluster.State, true
	return v.show("cluster", p)
}

// act takes the buttons of a cluster's or a service's own page.
func act(v *visit) error {
	target, verb := v.target(), v.field("do")
	switch verb {
	case "start":
		return v.follow(v.api.Start(v.once(verb), target))
	case "check":
		return v.follow(v.api.Check(v.once(verb), target))
	case "apply":
		return planApply(v)
	case "finalize":
		return v.review(v.api.PlanFinalize(v.ctx, target))
	case "command":
		return runCommand(v)
	}
	return showNothing(v)
}

// planApply ends with the checks if it installs anything, as the wizard's plan does.
func planApply(v *visit) error {
	cluster := v.target().Cluster
	summary, err := v.api.Summary(v.ctx, cluster, client.InstanceQuery{})
	if err != nil {
		return err
	}
	unfinished := slices.ContainsFunc(summary.Components, func(c client.ComponentSummary) bool { return c.Stale > 0 && c.Healthy == 0 })
	installs := unfinished || len(summary.Cluster.Additions) > 0 || summary.Cluster.AppliedVersion == 0
	return v.review(v.api.PlanCluster(v.ctx, cluster, client.PlanRequest{Check: installs}))
}

func showStop(v *visit) error {
	target := v.target()
	if _, err := v.api.Summary(v.ctx, target.Cluster, client.InstanceQuery{Service: target.Service, Filter: client.Filter{Limit: 1}}); err != nil {
		return err
	}
	return v.show("stop", v.subPage(v.t("Stop %s", targetName(target)), targetPath(target)))
}

func stop(v *visit) error { return v.follow(v.api.Stop(v.once("stop"), v.target())) }

func showRestart(v *visit) error {
	target := v.target()
	summary, err := v.api.Summary(v.ctx, target.Cluster, client.InstanceQuery{Service: target.Service, Filter: client.Filter{Limit: 1}})
	if err != nil {
		return err
	}
	data := map[string]any{"Back": targetPath(target), "Components": viewOf(summary).service(target.Service).Components}
	return v.show("restart", v.subPage(v.t("Restart %s", targetName(target)), data))
}

func planRestart(v *visit) error {
	return v.review(v.api.PlanRestart(v.ctx, v.target(), client.RestartRequest{
		Component: v.field("component"), Hosts: v.names("hosts"), Rolling: v.field("manner") != "together", AllowUnavailable: v.ticked("unavailable"),
	}))
}
