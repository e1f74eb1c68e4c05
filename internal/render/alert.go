package render

import (
	"fmt"
	"maps"
	"net/url"
	"slices"

	"howdah.dev/howdah/internal/pack"
)

// Alert is a condition that is looked for on an instance's own host. Its wording stays on the server.
type Alert struct {
	Name string `json:"name"`
	// Probe has the pack's match as its Expect. Without one, the alert is about how full the data's disks are.
	Probe      *Probe  `json:"probe,omitempty"`
	Above      float64 `json:"above,omitempty"`
	LeaderOnly bool    `json:"leader_only,omitempty"`
}

// alerts leaves out those that follow from what agents report anyway.
func (f *filler) alerts(declared map[string]pack.Alert) (alerts []Alert) {
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		alert := declared[name]
		if alert.When != "" && alert.When != pack.WhenDiskUsed {
			continue
		}
		above, err := alert.Limit(f.text(alert.Above))
		if err != nil {
			f.keep(fmt.Errorf("the alert %s: %w", name, err))
		}
		filled := Alert{Name: name, Above: above, LeaderOnly: alert.LeaderOnly}
		if alert.When == "" {
			filled.Probe = &Probe{Name: name, TCP: f.text(alert.TCP), Send: alert.Send, HTTP: f.text(alert.HTTP), Expect: alert.Match}
		}
		alerts = append(alerts, filled)
	}
	return alerts
}

// metrics returns the URL at which others can scrape a port, if it serves any.
func (f *filler) metrics(port, path string) string {
	if path == "" {
		return ""
	}
	endpoint, err := f.Endpoint(port)
	f.keep(err)
	return (&url.URL{Scheme: "http", Host: endpoint, Path: path}).String()
}
