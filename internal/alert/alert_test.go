package alert_test

import (
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/alert"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/wire"
)

func TestALostAgentIsOneAlert(t *testing.T) {
	const lost = "critical agent_lost h1: nothing is known of its "
	cases{
		"whatever runs there": {
			lines("voter: leads+offline follows follows", "head: leads+offline follows", "hand: up+offline up up"),
			lines(lost + "s/voter, s/head, s/hand; if the host is down, the quorum of s/voter is at risk and s/voter has no leader and s/head has no leader"),
		},
		"whatever it last said":                   {lines("hand: crashed+offline up"), lines(lost + "s/hand")},
		"after a failover":                        {lines("head: leads+offline leads"), lines(lost + "s/head")},
		"with a lone voter":                       {lines("voter: up+offline"), lines(lost + "s/voter; if the host is down, s/voter has lost its quorum")},
		"with nothing at stake":                   {lines("hand: up+offline+departing up"), lines("warning agent_lost h1")},
		"unless the server has only just started": {lines("reconnecting", "voter: leads+offline follows+offline follows"), nil},
	}.run(t)
}

func TestAHostOfNoClusterIsMissedOnceItHasBeenSeen(t *testing.T) {
	site := alert.Site{
		Spares: []string{"here", "gone", "unseen"},
		Hosts:  map[string]alert.Host{"here": {Online: true, LastSeen: lastSeen}, "gone": {LastSeen: lastSeen}, "unseen": {}},
	}
	same(t, lines("warning agent_lost gone"), told(site))
}

func TestAHostThatWasRemovedNeedsAnotherRemedy(t *testing.T) {
	site := siteOf(t, "hand: up+offline")
	same(t, true, strings.Contains(alert.Evaluate(site)[0].Hint, "`howdah hosts remove h1`"))
	delete(site.Hosts, "h1")
	same(t, true, strings.Contains(alert.Evaluate(site)[0].Hint, "Take it out of the cluster file"))
}

// another returns a cluster on the same hosts as siteOf's.
func another(t *testing.T, name string, lines ...string) alert.Cluster {
	cluster := siteOf(t, lines...).Clusters[0]
	cluster.Name = name
	return cluster
}

func TestClustersThatShareAHostShareItsAlert(t *testing.T) {
	site := siteOf(t, "hand: up+offline+departing")
	site.Clusters = append(site.Clusters, another(t, "d", "hand: up"), another(t, "e", "hand: up"), another(t, "f", "hand: up+resting"))
	all := alert.Evaluate(site)
	if len(all) != 1 {
		t.Fatalf("got %+v, want one alert", all)
	}
	same(t, alert.Alert{
		Name: pack.AlertAgentLost, Severity: pack.SeverityCritical, Cluster: "d", AlsoIn: []string{"c", "e"}, Host: "h1", Rack: "/r1",
		Summary: "the agent of h1 is not connected", Detail: "nothing is known of its s/hand", Hint: all[0].Hint, Since: lastSeen,
	}, all[0])
}

// report has the first instance of a cluster find some alerts.
func report(cluster alert.Cluster, found ...wire.Alert) alert.Cluster {
	cluster.Components[0].Instances[0].Status.Alerts = found
	return cluster
}

func TestADiskHasOnlyItsGravestAlert(t *testing.T) {
	onFirst := func(name string) wire.Alert { return wire.Alert{Name: name, Value: 96, Disk: "/d1", Device: 1} }
	site := siteOf(t, "hand: up")
	report(site.Clusters[0], onFirst("filling"), wire.Alert{Name: "filling", Value: 85, Disk: "/d2", Device: 2})
	site.Clusters = append(site.Clusters, report(another(t, "d", "hand: up"), onFirst("filling"), onFirst("full")))
	var got [][]string
	for _, a := range alert.Evaluate(site) {
		got = append(got, slices.Concat(lines(a.Name, a.Disk, a.Summary, a.Cluster), a.AlsoIn))
	}
	same(t, [][]string{{"full", "/d1", "96% is used", "d", "c"}, {"filling", "/d2", "85% is used", "c"}}, got)
}

func TestWhatAnAgentFindsIsWordedByThePack(t *testing.T) {
	site := siteOf(t, "hand: up")
	report(site.Clusters[0], wire.Alert{Name: "lag", Value: 12000000.5, Since: lastSeen})
	same(t, []alert.Alert{{
		Name: "lag", Severity: pack.SeverityWarning, Cluster: "c", Service: "s", Component: "hand", Host: "h1", Rack: "/r1",
		Summary: "12000000.5 s behind", Hint: "Wait 12000000.5 s.", Since: lastSeen,
	}}, alert.Evaluate(site))
}

func TestFindingsThatNoLongerCountAreDropped(t *testing.T) {
	for name, c := range map[string]struct {
		instance string
		found    wire.Alert
		want     []string
	}{
		"no longer declared": {"up", wire.Alert{Name: "retired"}, nil},
		"no longer a disk's": {"up", wire.Alert{Name: "lag", Disk: "/d1"}, nil},
		"no longer a probe":  {"up", wire.Alert{Name: "full"}, nil},
		"in maintenance":     {"up+resting", wire.Alert{Name: "full", Disk: "/d1"}, nil},
		"of a lost agent":    {"up+offline", wire.Alert{Name: "lag"}, lines("critical agent_lost h1: nothing is known of its s/hand")},
	} {
		t.Run(name, func(t *testing.T) {
			site := siteOf(t, "hand: "+c.instance)
			report(site.Clusters[0], c.found)
			same(t, c.want, told(site))
		})
	}
}
