package integration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/agent"
	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/survey"
)

// herd is a site whose one service has roles and hooks. The test plays the service's part in both.
type herd struct {
	*site
	roles string

	lock sync.Mutex
	// leaders holds names such as "head@m1".
	leaders map[string]bool
	// objections are given to each group of a question that has the hosts of their key, as in "may_stop w2 w3".
	objections map[string]capability.Objection
	// faults makes hooks fail, by their events.
	faults map[string]bool
	// believed holds the racks in which the head wrongly has some hands, until they are confirmed. With caches, it never asks twice.
	believed map[string]string
	caches   bool
}

// withHerd runs a test with m1 and w1 in the rack /r1, and w2 and w3 in /r2.
func withHerd(t *testing.T, test func(t *testing.T, h *herd)) {
	t.Parallel()
	h := &herd{site: newSite(t), leaders: map[string]bool{}, objections: map[string]capability.Objection{}, faults: map[string]bool{}}
	roles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/lag" {
			_, _ = io.WriteString(w, "lag 42")
			return
		}
		h.lock.Lock()
		defer h.lock.Unlock()
		_, _ = io.WriteString(w, map[bool]string{true: "leader", false: "follower"}[h.leaders[r.URL.Path[1:]]])
	}))
	t.Cleanup(roles.Close)
	packs := toyPack(t, h.dir, "toy", "1.0.0", "herd")
	packs["release.json"] = h.config.Packs.(fstest.MapFS)["release.json"]
	h.roles, h.config.Packs = roles.URL, packs
	h.adjustAgent = func(config *agent.Config) { config.Capabilities = capability.Set{"toy.hook": h.hook} }
	h.open(hostNames...)
	test(t, h)
}

// file takes the hosts of each component, as in "head: m1 w1", and other lines of the service as they are.
func (h *herd) file(lines ...string) string {
	hosts := []string{"{name: m1, rack: /r1}", "{name: w1, rack: /r1}", "{name: w2, rack: /r2}", "{name: w3, rack: /r2}"}
	var components, rest []string
	env, config := fmt.Sprintf("roles: %q", h.roles), ""
	for _, line := range lines {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "voter", "scribe", "head", "hand":
			components = append(components, fmt.Sprintf("%s: {hosts: [%s]}", key, strings.ReplaceAll(value, " ", ", ")))
		case "lag_limit", "disk_limit":
			env += ", " + line
		case "mode":
			config += ", toy: {mode: " + value + "}"
		case "version":
			rest = append(rest, fmt.Sprintf("    software: {version: %q}\n", value))
		case "without":
			hosts = slices.DeleteFunc(hosts, func(host string) bool { return strings.Contains(host, value) })
		}
	}
	return fmt.Sprintf("name: shop\nhosts: [%s]\nservices:\n  herd:\n    components: {%s}\n    config: {herd-env: {%s}%s}\n%s",
		strings.Join(hosts, ", "), strings.Join(components, ", "), env, config, strings.Join(rest, ""))
}

// hook records an event such as "leave hand@w2 w3". Questions leave none, as they change nothing.
func (h *herd) hook(_ context.Context, call capability.Call) (answer capability.Answer, err error) {
	h.lock.Lock()
	defer h.lock.Unlock()
	name := call.With["name"]
	if strings.HasPrefix(name, "may_") {
		for index, group := range call.Groups {
			if objection, found := h.objections[name+" "+strings.Join(group, " ")]; found {
				objection.Group = index
				answer.Objections = append(answer.Objections, objection)
			}
		}
		return answer, nil
	}
	switch name {
	case "survey":
		return h.survey(call), nil
	case "preview_move":
		return capability.Answer{Note: strings.Join(call.Groups[0], " ") + " would move"}, nil
	case "confirm_move":
		clear(h.believed)
	}
	event := name
	if len(call.Groups) > 0 {
		event += " " + call.Component + "@" + strings.Join(call.Groups[0], " ")
	}
	if h.faults[event] {
		return answer, errors.New("the test made it fail")
	}
	if name == "handover" {
		for _, member := range call.Of(call.Component) {
			h.leaders[call.Component+"@"+member.Host] = member.Host != call.Groups[0][0] && !member.Leaving
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events = append(h.events, event)
	return answer, nil
}

func (h *herd) survey(call capability.Call) capability.Answer {
	view := survey.View{Component: "head", Host: call.Of("head")[0].Host, Active: true, Caches: h.caches}
	for _, hand := range call.Of("hand") {
		view.Workers = append(view.Workers, survey.Worker{Host: hand.Host, Name: hand.Host, State: "UP", Rack: cmp.Or(h.believed[hand.Host], hand.Rack)})
	}
	return capability.Answer{Survey: &survey.Report{Views: []survey.View{view}}}
}

func (h *herd) with(change func()) {
	h.lock.Lock()
	defer h.lock.Unlock()
	change()
}

// led applies a file as the starting point of a test, with some instances leading.
func (h *herd) led(file string, leaders ...string) {
	h.t.Helper()
	h.with(func() {
		for _, leader := range leaders {
			h.leaders[leader] = true
		}
	})
	h.given(file)
}

// kill ends a host's agent, and has the server forget the host.
func (h *herd) kill(host string) {
	h.t.Helper()
	h.disconnect(host)
	check(h.t, h.api.RemoveHost(h.ctx, host))
}

// cripple has an instance fail at each start until mend is called.
func (h *herd) cripple(component, host string) (mend func()) {
	h.t.Helper()
	settings := filepath.Join(h.dir, host, "clusters/shop/herd", component, "conf/toy.properties")
	sound := readFile(h.t, settings)
	check(h.t, os.Chmod(settings, 0o644))
	writeFile(h.t, settings, "mode=broken\n")
	return func() { writeFile(h.t, settings, sound) }
}

// run applies a plan that was just made, which must succeed.
func (h *herd) run(plan client.Plan, err error) client.Plan {
	h.t.Helper()
	check(h.t, err)
	h.succeed(h.submit(plan))
	return plan
}

func wantProblem(t *testing.T, plan client.Plan, parts ...string) client.Problem {
	t.Helper()
	if len(plan.Problems) != 1 {
		t.Fatalf("the plan has the problems %+v, want one with %q", plan.Problems, parts)
	}
	wantText(t, plan.Problems[0].Message+" "+plan.Problems[0].Hint, parts...)
	return plan.Problems[0]
}

// bounced returns the events of restarting each of some instances by itself.
func bounced(names ...string) (events []string) {
	for _, name := range names {
		events = append(events, "stop "+name, "start "+name)
	}
	return events
}

// wantTurns compares the order in which processes stopped, and takes the events. Those of one turn are joined by " & ".
func (h *herd) wantTurns(turns ...string) {
	h.t.Helper()
	h.mu.Lock()
	var stops []string
	for _, event := range h.events {
		if name, stopped := strings.CutPrefix(event, "stop "); stopped {
			stops = append(stops, name)
		} else if !strings.HasPrefix(event, "start ") {
			stops = append(stops, event)
		}
	}
	h.events = stops
	h.mu.Unlock()
	h.wantEvents(turns...)
}

func (h *herd) planRestart(rolling, allowUnavailable bool) (client.Plan, error) {
	return h.api.PlanRestart(h.ctx, wholeShop, client.RestartRequest{Rolling: rolling, AllowUnavailable: allowUnavailable})
}

func (h *herd) planMaintenance(end, stop bool, hosts ...string) (client.Plan, error) {
	return h.api.PlanMaintenance(h.ctx, "shop", client.MaintenanceRequest{Hosts: hosts, End: end, Stop: stop})
}

func (h *herd) planPurge(names ...string) (client.Plan, error) {
	return h.api.PlanPurge(h.ctx, "shop", client.PurgeRequest{Names: names})
}
