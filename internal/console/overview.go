package console

import (
	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/client"
)

// mostAlerts leaves room for the rest of a page.
const mostAlerts = 6

func showOverview(v *visit) error {
	var data struct {
		Alerts          client.Page[client.Alert]
		Clusters        []clusterView
		Running, Recent []client.Operation
		Hosts           int
	}
	var asking errgroup.Group
	asking.Go(func() (err error) {
		data.Alerts, err = v.api.FindAlerts(v.ctx, "", client.Filter{Limit: mostAlerts})
		return err
	})
	asking.Go(func() error {
		summaries, err := v.api.Summaries(v.ctx)
		for _, summary := range summaries {
			data.Clusters = append(data.Clusters, viewOf(summary))
		}
		return err
	})
	asking.Go(func() (err error) {
		if data.Running, err = v.api.Operations(v.ctx, client.OperationQuery{Unfinished: true}); err == nil {
			data.Recent, err = v.api.Operations(v.ctx, client.OperationQuery{Limit: 5})
		}
		return err
	})
	if err := asking.Wait(); err != nil {
		return err
	}
	if len(data.Clusters) == 0 {
		hosts, err := v.api.FindHosts(v.ctx, client.Filter{Limit: 1})
		if data.Hosts = hosts.Total; err != nil {
			return err
		}
	}
	return v.show("overview", page{Title: v.t("Overview"), Section: "overview", Live: true, Data: data})
}

func showAlerts(v *visit) error {
	window := v.window(pageSize)
	alerts, err := v.api.FindAlerts(v.ctx, v.field("cluster"), window)
	if err != nil {
		return err
	}
	return v.show("alerts", page{Title: v.t("Alerts"), Section: "alerts", Live: true, Data: map[string]any{"Alerts": alerts.Items, "Pager": v.pager(window, alerts.Total)}})
}
