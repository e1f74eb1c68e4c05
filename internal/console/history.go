package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/client"
)

func showHistory(v *visit) error {
	target := v.target()
	versions, err := v.api.ConfigHistory(v.ctx, target, client.HistoryQuery{Before: v.number("before"), Limit: pageSize + 1})
	if err != nil {
		return err
	}
	data := map[string]any{"Path": targetPath(target), "File": path("clusters", target.Cluster, "file", "download")}
	if len(versions) > pageSize {
		versions = versions[:pageSize]
		data["Older"] = withQuery(v.r.URL.RequestURI(), "before", strconv.FormatInt(versions[pageSize-1].Number, 10))
	}
	data["Versions"] = versions
	return v.show("history", v.targetPage("/history", data))
}

// comparedSetting is a difference, ready to show.
type comparedSetting struct {
	client.Difference
	Rows []diffRow
}

func compared(differences []client.Difference) (settings []comparedSetting) {
	for _, difference := range differences {
		before, after := cmp.Or(difference.Before, difference.Inherited, new("")), cmp.Or(difference.After, difference.Inherited, new(""))
		settings = append(settings, comparedSetting{difference, sideBySide(*before, *after)})
	}
	return settings
}

func showDiff(v *visit) error {
	to := v.number("to")
	comparison, err := v.api.CompareVersions(v.ctx, v.target(), cmp.Or(v.number("from"), max(to-1, 0)), to)
	if err != nil {
		return err
	}
	return v.show("diff", v.targetPage("/history", map[string]any{"Comparison": comparison, "Settings": compared(comparison.Differences)}))
}

func showRollback(v *visit) error {
	target := v.target()
	newest, err := v.api.ClusterFile(v.ctx, target.Cluster, 0)
	if err != nil {
		return err
	}
	comparison, err := v.api.CompareVersions(v.ctx, target, newest.Version.Number, v.number("to"))
	if err != nil {
		return err
	}
	// Hosts, placement and software stay as they are.
	config := slices.DeleteFunc(comparison.Differences, func(d client.Difference) bool { return d.Setting.Group == "" && !strings.Contains(d.Setting.Name, "/") })
	return v.show("diff", v.targetPage("/history", map[string]any{"Comparison": comparison, "Settings": compared(config), "Rollback": true}))
}

// rollBack saves, and goes on to the plan. If that cannot be made, the cluster's page offers it later.
func rollBack(v *visit) error {
	target := v.target()
	if _, err := v.api.RollbackConfig(v.ctx, target, client.RollbackRequest{Base: v.number("base"), To: v.number("to"), Note: v.field("note")}); err != nil {
		return err
	}
	plan, err := v.api.PlanCluster(v.ctx, target.Cluster, client.PlanRequest{})
	if err != nil {
		return v.goTo(withQuery(targetPath(target), "done", "saved"))
	}
	return v.goTo(withQuery(path("plans", plan.ID), "back", targetPath(target)))
}

// slow reports whether to do what takes long. If not, the page is shown without that, and then fetches itself whole.
func (v *visit) slow(p *page) bool {
	if v.ticked("whole") || v.posted() {
		return true
	}
	p.Then = withQuery(v.r.URL.RequestURI(), "whole", "1", "done", v.field("done"))
	return false
}

func showDrift(v *visit) error {
	p := v.targetPage("/drift", nil)
	if v.slow(&p) {
		report, err := v.api.Drift(v.ctx, v.target())
		if err != nil {
			return err
		}
		window := v.window(pageSize)
		p.Data = map[string]any{"Files": inWindow(window, report.Files), "Offline": report.Offline, "Pager": v.pager(window, len(report.Files))}
	}
	return v.show("drift", p)
}

func settleDrift(v *visit) error {
	cluster := v.target().Cluster
	if v.field("do") == "overwrite" {
		return v.review(v.api.PlanCluster(v.ctx, cluster, client.PlanRequest{OverwriteDrift: []string{v.field("host")}}))
	}
	return v.saved(v.api.AdoptDrift(v.ctx, client.Target{Cluster: cluster, Service: v.field("service")}, client.AdoptRequest{
		Host: v.field("host"), Component: v.field("component"), Path: v.field("path"), OnlyHost: v.field("do") == "adopt-here",
	}))
}
