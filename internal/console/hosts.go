package console

import (
	"net"
	"net/url"
	"time"

	"github.com/kballard/go-shellquote"

	"howdah.dev/howdah/client"
)

const joinTokenLife = time.Hour

func (c *console) hostRoutes() {
	c.form("/hosts", showHosts, showHosts)
	c.form("/hosts/{host}", showHost, planMaintenance)
}

// joinCommand makes a token, if the form has asked for one.
func (v *visit) joinCommand() (string, error) {
	if !v.posted() || v.field("do") != "join" || v.problem != nil {
		return "", nil
	}
	token, err := v.api.CreateToken(v.ctx, client.TokenRequest{Kind: client.TokenJoin, TTLSeconds: int64(joinTokenLife.Seconds()), Note: "from the console"})
	if err != nil {
		return "", err
	}
	host, port, err := net.SplitHostPort(v.AgentAddress)
	if net.ParseIP(host).IsUnspecified() {
		host = (&url.URL{Host: v.r.Host}).Hostname()
	}
	// A variable keeps the token out of the list of processes.
	return "HOWDAH_JOIN_TOKEN=" + shellquote.Join(token.Secret, "howdah", "agent", "--server", net.JoinHostPort(host, port), "--data-dir", "/var/lib/howdah"), err
}

func showHosts(v *visit) error {
	window := v.window(pageSize)
	hosts, err := v.api.FindHosts(v.ctx, window)
	if err != nil {
		return err
	}
	command, err := v.joinCommand()
	if err != nil {
		return err
	}
	return v.show("hosts", page{Title: v.t("Hosts"), Section: "hosts", Live: true, Data: map[string]any{"Hosts": hosts.Items, "Join": command, "Pager": v.pager(window, hosts.Total)}})
}

func showHost(v *visit) error {
	host, err := v.api.Host(v.ctx, v.r.PathValue("host"))
	if err != nil {
		return err
	}
	var clusters []client.ClusterSummary
	for _, name := range host.Clusters {
		summary, err := v.api.Summary(v.ctx, name, client.InstanceQuery{Host: host.Name})
		if client.IsNotFound(err) {
			continue // its agent has it from another server
		} else if err != nil {
			return err
		}
		clusters = append(clusters, summary)
	}
	p := page{Title: host.Name, State: "offline", Section: "hosts", Crumbs: []link{{Text: v.t("Hosts"), Path: "/hosts"}}, Live: true}
	if p.Data = (map[string]any{"Host": host, "Clusters": clusters}); host.Online {
		p.State = "online"
	}
	return v.show("host", p)
}

func planMaintenance(v *visit) error {
	return v.review(v.api.PlanMaintenance(v.ctx, v.field("cluster"), client.MaintenanceRequest{
		Hosts: []string{v.r.PathValue("host")}, End: v.field("do") == "end", Stop: v.field("do") == "stop", AllowUnavailable: v.ticked("unavailable"),
	}))
}
