package console

import (
	"cmp"
	"strings"

	"howdah.dev/howdah/client"
)

const logLines = 300

func showService(v *visit) error {
	target, window := v.target(), v.window(pageSize)
	summary, err := v.api.Summary(v.ctx, target.Cluster, client.InstanceQuery{Service: target.Service, Filter: window})
	if err != nil {
		return err
	}
	commands, err := v.api.Commands(v.ctx, target)
	if err != nil {
		return err
	}
	cluster := viewOf(summary)
	service := cluster.service(target.Service)
	var alerts []client.Alert
	for _, alert := range summary.Cluster.Alerts {
		if alert.Service == target.Service && len(alerts) < mostAlerts {
			alerts = append(alerts, alert)
		}
	}
	p := v.targetPage("", map[string]any{"Cluster": cluster, "Service": service, "Commands": commands, "Alerts": alerts, "Pager": v.pager(window, summary.Instances.Total)})
	p.State, p.Live = service.State, true
	return v.show("service", p)
}

func runCommand(v *visit) error {
	name := v.field("command")
	wanted := client.CommandRequest{Host: v.field("host"), Arguments: map[string]string{}, Confirm: v.r.PostForm["confirm"]}
	for field := range v.r.PostForm {
		if parameter, is := strings.CutPrefix(field, "argument:"); is && v.ticked(field) {
			wanted.Arguments[parameter] = v.field(field)
		}
	}
	return v.follow(v.api.RunCommand(v.once(name), v.target(), name, wanted))
}

func showLog(v *visit) error {
	target := v.target()
	wanted := client.LogRequest{Cluster: target.Cluster, Service: target.Service, Component: v.field("component"), Host: v.field("host"), Lines: int(cmp.Or(v.number("lines"), logLines))}
	if wanted.Component == "" || wanted.Host == "" {
		return v.goTo(targetPath(target))
	}
	log, err := v.api.Log(v.ctx, wanted)
	if err != nil {
		return err
	}
	p := v.subPage(v.t("Log of %s on %s", wanted.Component, wanted.Host), map[string]any{"Text": log.Text, "Lines": wanted.Lines})
	p.Live = true
	return v.show("log", p)
}
