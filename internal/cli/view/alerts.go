package view

import (
	"cmp"
	"strings"

	"howdah.dev/howdah/client"
)

// mostAlertsInStatus keeps a wide outage from burying the rest of a status.
const mostAlertsInStatus = 10

// Alerts prints each alert with all that is known of it.
func (p Printer) Alerts(alerts []client.Alert) {
	if len(alerts) == 0 {
		p.Line("There are no alerts.")
	}
	for _, alert := range alerts {
		p.Line("%s", headline(alert))
		if alert.Detail != "" {
			p.Line("    %s", oneLine(alert.Detail))
		}
		if len(alert.AlsoIn) > 0 {
			p.Line("    Also in: %s", strings.Join(alert.AlsoIn, ", "))
		}
		if !alert.Since.IsZero() {
			p.Line("    Since: %s", Time(alert.Since))
		}
		if alert.Hint != "" {
			p.Line("    What to do: %s", oneLine(alert.Hint))
		}
	}
}

// headlines opens a cluster's status with its alerts, if it has any.
func (p Printer) headlines(cluster client.Cluster) {
	if len(cluster.Alerts) == 0 {
		return
	}
	for _, alert := range cluster.Alerts[:min(len(cluster.Alerts), mostAlertsInStatus)] {
		p.Line("%s", headline(alert))
	}
	p.Line("%s. For details and what to do: howdah alerts %s\n", Count(len(cluster.Alerts), "alert"), cluster.Name)
}

// headline reads as in "CRITICAL down shop/store/worker@w1: the worker is down".
func headline(alert client.Alert) string {
	where := strings.TrimRight(alert.Cluster+"/"+alert.Service+"/"+alert.Component, "/")
	if where != "" && alert.Host != "" {
		where += "@" + alert.Host
	}
	if alert.Disk != "" {
		where += " (" + alert.Disk + ")"
	}
	return oneLine(strings.TrimSpace(strings.ToUpper(alert.Severity)+" "+alert.Name+" "+cmp.Or(where, alert.Host)) + ": " + alert.Summary)
}
