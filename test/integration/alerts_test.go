package integration

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"howdah.dev/howdah/client"
)

// awaitAlerts waits until the alerts of the whole site are just these, as in "critical down shop/hand@w1".
func (s *site) awaitAlerts(want ...string) (alerts []client.Alert) {
	s.t.Helper()
	var last []string
	eventually(s.t, fmt.Sprint("the alerts ", want), func() bool {
		var err error
		alerts, err = s.api.Alerts(s.ctx, "")
		check(s.t, err)
		if got := alertNames(alerts); !slices.Equal(got, last) {
			last = got
			s.t.Log("the alerts are", got)
		}
		return slices.Equal(last, want)
	})
	return alerts
}

func alertNames(alerts []client.Alert) (names []string) {
	for _, a := range alerts {
		names = append(names, fmt.Sprintf("%s %s %s/%s@%s", a.Severity, a.Name, a.Cluster, a.Component, a.Host))
	}
	return names
}

// scrape gets a path as Prometheus would.
func (s *site) scrape(path, token string) (header http.Header, status int, body string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.ctx, http.MethodGet, s.info.URL+path, nil)
	check(s.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	answer, err := s.web().Do(request)
	check(s.t, err)
	content, err := io.ReadAll(answer.Body)
	check(s.t, errors.Join(err, answer.Body.Close()))
	return answer.Header, answer.StatusCode, string(content)
}

func (s *site) wantMetrics(lines ...string) (all string) {
	s.t.Helper()
	_, _, all = s.scrape("/metrics", s.token)
	for _, line := range lines {
		wantText(s.t, all, "\n"+line+"\n")
	}
	return all
}

// crash ends an instance, and keeps it from starting until mend is called.
func (h *herd) crash(component, host string) (mend func()) {
	h.t.Helper()
	mend = h.cripple(component, host)
	pid := h.pids()[component+"@"+host]
	if pid == 0 {
		h.t.Fatalf("%s does not run on %s", component, host)
	}
	check(h.t, syscall.Kill(pid, syscall.SIGKILL))
	return mend
}

func TestAProcessThatIsDownIsAnAlertEverywhereUntilItIsBack(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.led(h.file("head: m1", "hand: w1 w2"), "head@m1")
		h.awaitAlerts()
		mend := h.crash("hand", "w2")
		const down = "critical down shop/hand@w2"
		wantEqual(t, "the rack", h.awaitAlerts(down)[0].Rack, "/r2")
		wantEqual(t, "the status", alertNames(h.status().Alerts), []string{down})
		ofShop, err := h.api.Alerts(h.ctx, "shop")
		check(t, err)
		wantEqual(t, "the shop's alerts", alertNames(ofShop), []string{down})
		wantRefusal(t, errorOf(h.api.Alerts(h.ctx, "shoe")), http.StatusNotFound, "shoe")
		h.wantMetrics(
			`howdah_alert{alert="down",cluster="shop",component="hand",disk="",host="w2",rack="/r2",service="herd",severity="critical"} 1`,
			`howdah_alerts{severity="critical"} 1`, `howdah_alerts{severity="warning"} 0`,
			`howdah_instances{cluster="shop",component="hand",service="herd",state="healthy"} 1`, `howdah_operations_running{cluster="shop"} 0`,
		)

		mend()
		h.awaitAlerts()
		if all := h.wantMetrics(`howdah_alerts{severity="critical"} 0`); strings.Contains(all, "howdah_alert{") {
			t.Fatalf("an alert has outlived its cause:\n%s", all)
		}
	})
}

func TestWhatAnOperatorAsksForIsNoAlert(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.led(h.file("head: m1", "hand: w1 w2"), "head@m1")
		plan, err := h.planRestart(true, false)
		check(t, err)
		release := h.hold("start hand@w1")
		operation, err := h.submit(plan)
		h.awaitEvent("start hand@w1")
		wantEqual(t, "the alerts in a restart", h.status().Alerts, nil)
		h.wantMetrics(`howdah_operations_running{cluster="shop"} 1`)
		release()
		h.succeed(operation, err)

		h.run(h.planMaintenance(false, true, "w2"))
		wantEqual(t, "the alerts in maintenance", h.status().Alerts, nil)
		h.wantMetrics(`howdah_hosts_in_maintenance{cluster="shop"} 1`, `howdah_instances{cluster="shop",component="hand",service="herd",state="stopped"} 1`)

		h.succeed(h.api.Stop(h.ctx, wholeShop))
		wantEqual(t, "the alerts after a stop", h.status().Alerts, nil)
	})
}

func TestAProbeOfTheLeaderFiresAboveItsLimit(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.led(h.file("head: w1 w2", "lag_limit: 41"), "head@w1")
		lag := h.awaitAlerts("warning lag shop/head@w1")[0]
		wantEqual(t, "the words", lag.Summary+". "+lag.Hint, "the herd is 42 steps behind. Let it rest.")
		wantEqual(t, "it has no time", lag.Since.IsZero(), false)
		h.wantMetrics(`howdah_alert{alert="lag",cluster="shop",component="head",disk="",host="w1",rack="/r1",service="herd",severity="warning"} 1`)

		h.apply(h.file("head: w1 w2", "lag_limit: 42"))
		h.awaitAlerts()
		h.wantEvents()

		h.with(func() { clear(h.leaders) })
		h.awaitAlerts("critical no_head shop/head@")
	})
}

func TestAFullDiskIsOneAlertForAllClusters(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		file := h.file("hand: w1", "disk_limit: 0")
		h.apply(file)
		disk := h.awaitAlerts("warning disk shop/hand@w1")[0]
		if !regexp.MustCompile(`^the disk is [1-9]\d*% full$`).MatchString(disk.Summary) || !strings.HasPrefix(disk.Disk, "/") {
			t.Fatalf("got %+v, want a percentage and a mount point", disk)
		}
		h.wantMetrics(fmt.Sprintf(`howdah_alert{alert="disk",cluster="shop",component="hand",disk=%q,host="w1",rack="/r1",service="herd",severity="warning"} 1`, disk.Disk))

		h.apply(strings.NewReplacer("name: shop", "name: stall", "disk_limit", "hand: 21715, disk_limit").Replace(file))
		eventually(t, "both clusters share the alert", func() bool {
			return slices.Equal(h.awaitAlerts("warning disk shop/hand@w1")[0].AlsoIn, []string{"stall"})
		})
	})
}

func TestALostAgentIsOneAlertUntilItsHostIsInMaintenance(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.led(h.file("voter: m1 w1 w2", "head: m1", "hand: w1 w2", "without: w3"), "head@m1")
		h.disconnect("w2")
		h.disconnect("w3")
		const ofShop, ofSpare = "critical agent_lost shop/@w2", "warning agent_lost /@w3"
		wantText(t, h.awaitAlerts(ofShop, ofSpare)[0].Detail, "herd/hand", "herd/voter")
		wantEqual(t, "the status", alertNames(h.status().Alerts), []string{ofShop})
		h.wantMetrics(
			`howdah_alert{alert="agent_lost",cluster="shop",component="",disk="",host="w2",rack="/r2",service="",severity="critical"} 1`,
			`howdah_hosts{state="offline"} 2`, `howdah_instances{cluster="shop",component="hand",service="herd",state="unknown"} 1`,
		)

		h.run(h.planMaintenance(false, false, "w2"))
		h.awaitAlerts(ofSpare)
		h.startAgents("w3")
		h.awaitAlerts()
	})
}

func TestPrometheusDiscoversEachInstanceWithItsRack(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		const targets = client.Prefix + "/prometheus/targets"
		header, _, body := h.scrape(targets, h.token)
		wantEqual(t, "the empty list", header.Get("Content-Type")+" "+strings.TrimSpace(body), "application/json []")

		h.given(h.file("head: m1", "hand: w1 w2"))
		h.run(h.planMaintenance(false, true, "w2"))
		group := func(host, rack, maintenance string) client.TargetGroup {
			return client.TargetGroup{Targets: []string{h.address(host) + ":21714"}, Labels: map[string]string{
				"cluster": "shop", "service": "herd", "component": "hand", "host": host, "rack": rack,
				"__metrics_path__": "/prom", "__meta_howdah_port": "rpc", "__meta_howdah_maintenance": maintenance,
			}}
		}
		groups, err := h.api.ScrapeTargets(h.ctx)
		check(t, err)
		wantEqual(t, "the targets", groups, []client.TargetGroup{group("w1", "/r1", "false"), group("w2", "/r2", "true")})

		h.succeed(h.api.Stop(h.ctx, wholeShop))
		groups, err = h.api.ScrapeTargets(h.ctx)
		check(t, err)
		wantEqual(t, "the targets of a stopped service", groups, nil)
	})
}

func TestMonitoringNeedsAToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.open()
	join := s.agentConfig("m1").Token
	for _, path := range []string{"/metrics", client.Prefix + "/alerts", client.Prefix + "/prometheus/targets"} {
		for token, want := range map[string]int{"": http.StatusUnauthorized, "made-up": http.StatusUnauthorized, join: http.StatusUnauthorized, s.token: http.StatusOK} {
			_, status, _ := s.scrape(path, token)
			wantEqual(t, "the status of "+path, status, want)
		}
	}
}
