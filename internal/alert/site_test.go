package alert_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"howdah.dev/howdah/internal/alert"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/wire"
)

var lastSeen = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// rules are by component. A voter needs a majority, and one head leads.
var rules = map[string][]alert.Rule{
	"voter": {
		{Name: "quorum", When: pack.WhenQuorumAtRisk, Severity: pack.SeverityCritical},
		{Name: "leaderless", When: pack.WhenNoLeader, Severity: pack.SeverityCritical},
		{Name: "voter_down", When: pack.WhenDown, Severity: pack.SeverityWarning},
	},
	"head": {
		{Name: "leaderless", When: pack.WhenNoLeader, Severity: pack.SeverityCritical},
		{Name: "head_down", When: pack.WhenDown, Severity: pack.SeverityWarning},
	},
	"hand": {
		{Name: "filling", When: pack.WhenDiskUsed, Severity: pack.SeverityWarning, Summary: "{value}% is used"},
		{Name: "full", When: pack.WhenDiskUsed, Severity: pack.SeverityCritical, Summary: "{value}% is used"},
		{Name: "lag", Severity: pack.SeverityWarning, Summary: "{value} s behind", Hint: "Wait {value} s."},
	},
}

// statuses are by the first word that describes an instance.
var statuses = map[string]wire.InstanceStatus{
	"up":       {State: wire.Healthy, PID: 1},
	"leads":    {State: wire.Healthy, PID: 1, Role: "leader", Leader: true},
	"follows":  {State: wire.Healthy, PID: 1, Role: "follower"},
	"sick":     {State: wire.Unhealthy, PID: 1, Detail: "no answer"},
	"starting": {State: wire.Starting, PID: 1},
	"looping":  {State: wire.Starting, PID: 1, Restarts: 2},
	"crashed":  {State: wire.Crashed, Detail: "status 1"},
	"stopped":  {State: wire.Stopped},
	"absent":   {},
}

// siteOf makes the cluster c of the service s from lines such as "voter: leads follows+offline".
// A line's first instance is on h1, and so on. A line without a colon is about the whole site.
func siteOf(t *testing.T, lines ...string) alert.Site {
	t.Helper()
	site := alert.Site{Hosts: map[string]alert.Host{}}
	cluster := alert.Cluster{Name: "c", Racks: map[string]string{}, Maintenance: map[string]bool{}}
	flags := map[string]bool{}
	for _, line := range lines {
		name, described, isComponent := strings.Cut(line, ": ")
		if !isComponent {
			flags[line] = true
			continue
		}
		component := alert.Component{Service: "s", Name: name, Rules: rules[name], Founded: !flags["new"]}
		for i, text := range strings.Fields(described) {
			host, has := fmt.Sprint("h", i+1), func(word string) bool { return strings.Contains(text, "+"+word) }
			state, _, _ := strings.Cut(text, "+")
			status, known := statuses[state]
			if !known {
				t.Fatalf("%q is no state", state)
			}
			cluster.Racks[host], cluster.Maintenance[host] = "/r1", has("resting")
			site.Hosts[host] = alert.Host{Online: !has("offline"), LastSeen: lastSeen}
			component.Instances = append(component.Instances, alert.Instance{
				Host: host, Status: status, Handled: has("handled"), Unseated: has("unseated"), Departing: has("departing"),
			})
		}
		cluster.Components = append(cluster.Components, component)
	}
	cluster.Busy, site.Reconnecting = flags["busy"], flags["reconnecting"]
	site.Clusters = []alert.Cluster{cluster}
	return site
}

// told returns lines such as "warning head_down head@h1: status 1".
func told(site alert.Site) (lines []string) {
	for _, a := range alert.Evaluate(site) {
		where := strings.Trim(a.Component+"@"+a.Host, "@")
		lines = append(lines, strings.TrimSuffix(a.Severity+" "+a.Name+" "+where+": "+a.Detail, ": "))
	}
	return lines
}

// cases holds, by a name, a site's lines and what is told of it.
type cases map[string]struct{ site, want []string }

func (all cases) run(t *testing.T) {
	t.Helper()
	for name, c := range all {
		t.Run(name, func(t *testing.T) { same(t, c.want, told(siteOf(t, c.site...))) })
	}
}

func lines(all ...string) []string { return all }

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
