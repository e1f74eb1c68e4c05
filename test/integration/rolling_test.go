package integration

import (
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/capability"
)

var fullHerd = []string{"voter: m1 w1 w2", "head: m1 w1", "hand: m1 w1 w2 w3"}

func TestFollowersRestartBeforeLeadersAndWorkersByRack(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.led(h.file(fullHerd...), "voter@m1", "head@m1")
		plan := h.run(h.planRestart(true, false))
		wantEqual(t, "the turns", len(plan.Turns), 7)
		wantEqual(t, "the leading head's turn", plan.Turns[4], client.Turn{
			Service: "herd", Components: []string{"head", "watch"}, Hosts: []string{"m1"}, Role: "leader", Handover: true,
		})
		h.wantTurns("voter@w1", "voter@w2", "voter@m1", "head@w1", "watch@w1", "handover head@m1", "head@m1", "watch@m1",
			"hand@m1 & hand@w1", "hand@w2 & hand@w3", "ready")

		// An apply rolls in the same way. The other head leads by now, and a rack that cannot be spared goes host by host.
		eventually(t, "the other head leads", func() bool { return h.instances()["head@w1"].Leader && !h.instances()["head@m1"].Leader })
		h.with(func() { h.objections["may_stop w2 w3"] = capability.Objection{Message: "a block lies only there"} })
		h.apply(h.file(append(fullHerd, "mode: fast")...))
		h.wantTurns("voter@w1", "join voter@w1", "voter@w2", "join voter@w2", "voter@m1", "join voter@m1",
			"head@m1", "watch@m1", "handover head@w1", "head@w1", "watch@w1", "hand@m1 & hand@w1", "hand@w2", "hand@w3", "ready")
	})
}

func TestWithoutRollingEverythingStopsFirst(t *testing.T) {
	withHerd(t, func(_ *testing.T, h *herd) {
		h.given(h.file("head: m1", "hand: w1 w2"))
		h.run(h.planRestart(false, false))
		h.wantEvents("stop hand@w1 & stop hand@w2", "stop head@m1", "start head@m1", "start hand@w1 & start hand@w2", "ready")
	})
}

func TestDataWithOneCopyNeedsAllowUnavailable(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file("head: m1", "hand: w1 w2 w3"))
		h.with(func() {
			h.objections["may_stop w2 w3"] = capability.Objection{Message: "1 file has one copy", Items: []string{"/lonely"}, Lasting: true}
		})
		refused, err := h.planRestart(true, false)
		check(t, err)
		wantEqual(t, "the files", wantProblem(t, refused, "1 file has one copy", "--allow-unavailable").Output, []string{"/lonely"})
		wantRefusal(t, errorOf(h.submit(refused)), http.StatusConflict, "1 file has one copy")
		wantProblem(t, h.plan(h.file("head: m1", "hand: w1 w2 w3", "mode: fast")), "--allow-unavailable")

		h.run(h.planRestart(true, true))
		h.wantTurns("head@m1", "hand@w1", "hand@w2 & hand@w3", "ready")
	})
}

func TestATurnWaitsWhileItsHostsCannotBeSpared(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file("head: m1", "hand: w1 w2"))
		plan, err := h.planRestart(true, false)
		check(t, err)
		h.with(func() { h.objections["may_stop w2"] = capability.Objection{Message: "a replica is still missing"} })
		operation, err := h.submit(plan)
		check(t, err)
		eventually(t, "the gate says why it waits", func() bool {
			operation, err = h.api.Operation(h.ctx, operation.ID)
			check(t, err)
			return slices.ContainsFunc(operation.Steps, func(step client.Step) bool { return step.Progress.Text == "waiting: a replica is still missing" })
		})
		h.wantEvents(bounced("head@m1", "hand@w1")...)
		h.with(func() { clear(h.objections) })
		h.succeed(operation, nil)
		h.wantEvents(append(bounced("hand@w2"), "ready")...)
	})
}

func TestARestartThatWouldLoseTheMajorityIsRefused(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file("voter: m1 w1 w2"))
		h.run(h.planMaintenance(false, true, "w2"))
		plan, err := h.planRestart(true, false)
		check(t, err)
		wantText(t, plan.Problems[0].Message, "herd/voter cannot do without m1: only 1 of its 3 members would be up")
		plan, err = h.planMaintenance(false, true, "w1")
		check(t, err)
		wantProblem(t, plan, "no majority")
	})
}

func TestARestartPausesAtAnUnhealthyStepAndGoesOnOrIsCancelled(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file("head: m1", "hand: w1 w2"))
		var mend func()
		pauseAtW1 := func() client.Operation {
			plan, err := h.planRestart(true, false)
			check(t, err)
			mend = h.cripple("hand", "w1")
			paused := h.finish(h.submit(plan))
			wantEqual(t, "the phase", paused.Phase, client.PhaseRecoveryRequired)
			wantEqual(t, "the paused host", stepsIn(paused, client.StepPaused)[0].Host, "w1")
			h.wantEvents("stop head@m1", "start head@m1", "stop hand@w1")
			return paused
		}
		pauseAlerts := func() []client.Alert {
			alerts, err := h.api.Alerts(h.ctx, "shop")
			check(t, err)
			return slices.DeleteFunc(alerts, func(alert client.Alert) bool { return alert.Name != "operation_paused" })
		}
		paused := pauseAtW1()
		wantEqual(t, "the alerts of a pause", len(pauseAlerts()), 1)
		wantText(t, pauseAlerts()[0].Hint, paused.ID)
		mend()
		h.succeed(h.api.ResumeOperation(h.ctx, paused.ID))
		wantEqual(t, "the alerts of a pause that is over", len(pauseAlerts()), 0)
		h.wantEvents("start hand@w1", "stop hand@w2", "start hand@w2", "ready")
		wantRefusal(t, errorOf(h.api.ResumeOperation(h.ctx, paused.ID)), http.StatusConflict, "SUCCEEDED")

		paused = pauseAtW1()
		check(t, errorOf(h.api.CancelOperation(h.ctx, paused.ID)))
		wantEqual(t, "the phase", h.finish(paused, nil).Phase, client.PhaseCancelled)
		h.wantEvents()
	})
}

func TestAServerThatEndsInARestartRestartsNothingTwice(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.led(h.file("head: m1 w1", "hand: w2"), "head@m1")
		plan, err := h.planRestart(true, false)
		check(t, err)
		release := h.hold("start head@m1")
		operation, err := h.submit(plan)
		check(t, err)
		h.awaitEvent("start head@m1")
		h.stopServer()
		release()
		h.startServer()
		h.succeed(operation, nil)
		h.wantTurns("head@w1", "watch@w1", "handover head@m1", "head@m1", "watch@m1", "hand@w2", "ready")
	})
}

func TestMaintenanceIsLeftAloneUntilItEnds(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		file := []string{"head: m1", "hand: w1 w2 w3"}
		h.given(h.file(file...))
		wantError(t, errorOf(h.planMaintenance(false, false, "/r3")), `no host or rack "/r3"`)
		h.run(h.planMaintenance(false, false, "/r2"))
		h.wantEvents("reload head@m1", "rest hand@w2 w3")
		wantEqual(t, "the hosts in maintenance", h.status().Maintenance, []string{"w2", "w3"})
		wantEqual(t, "the next plan is empty", h.plan(h.file(file...)).Empty, true)

		check(t, syscall.Kill(h.pids()["hand@w2"], syscall.SIGKILL))
		eventually(t, "it is down and stays so", func() bool { return h.instances()["hand@w2"].State == client.StateStopped })
		h.disconnect("w3")
		changed := h.file(append(file, "mode: fast")...)
		h.apply(changed)
		h.wantTurns("head@m1", "hand@w1", "ready")

		h.startAgents("w3")
		h.run(h.planMaintenance(true, false, "w*"))
		h.wantEvents("reload head@m1", "start hand@w2", "stop hand@w3", "start hand@w3", "ready")
		wantEqual(t, "the next plan is empty", h.plan(changed).Empty, true)
	})
}

func TestALeaderInMaintenanceHearsWhoElseRests(t *testing.T) {
	withHerd(t, func(_ *testing.T, h *herd) {
		h.led(h.file("head: m1", "hand: w1 w2"), "head@m1")
		h.run(h.planMaintenance(false, false, "/r1"))
		h.wantEvents("reload head@m1", "rest hand@w1")
	})
}

func TestMaintenanceInstallsNoFilesOfAFailedApply(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file("head: m1", "hand: w1 w2"))
		onlyFailure(t, h.finish(h.submit(h.plan(h.file("head: m1", "hand: w1 w2", "mode: broken")))))
		h.run(h.planMaintenance(false, true, "w2"))
		h.run(h.planMaintenance(true, false, "w2"))
		wantText(t, readFile(t, filepath.Join(h.dir, "w2/clusters/shop/herd/hand/conf/toy.properties")), "mode=normal")
		wantEqual(t, "the worker", h.instances()["hand@w2"].State, client.StateHealthy)
		wantEqual(t, "what it waits for", h.instances()["hand@w2"].Pending, "restart")
	})
}

func TestAnUpgradeCanBeTakenBackUntilItIsFinalised(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		at := func(version string) string { return h.file("head: m1", "hand: w1 w2", "version: "+version) }
		upgrading := func() bool {
			return strings.HasSuffix(readFile(t, filepath.Join("/proc", strconv.Itoa(h.pids()["head@m1"]), "cmdline")), "upgrading\x00")
		}
		h.given(at("2.0"))
		wantProblem(t, h.plan(at("1.0")), "cannot go from 2.0 down to 1.0")

		h.apply(at("3.0"))
		h.wantTurns("begin", "head@m1", "hand@w1", "hand@w2", "ready")
		wantEqual(t, "the head was told", upgrading(), true)
		wantProblem(t, h.plan(at("4.0")), "is still open", "howdah upgrade finalize shop/herd")

		h.apply(at("2.0"))
		h.wantTurns("hand@w1", "hand@w2", "head@m1", "ready", "finalize")
		wantEqual(t, "the head was told", upgrading(), false)
		wantEqual(t, "the open upgrade", h.status().Services[0].Upgrade, nil)

		// An upgrade that stopped halfway begins only once, and cannot be finalised.
		operation, release := h.applyUntil(at("3.0"), "start hand@w1")
		check(t, errorOf(h.api.CancelOperation(h.ctx, operation.ID)))
		h.finish(operation, nil)
		release()
		eventually(t, "the worker is back", func() bool { return h.instances()["hand@w1"].State == client.StateHealthy })
		early, err := h.api.PlanFinalize(h.ctx, wholeShop)
		check(t, err)
		wantEqual(t, "the host that lags", wantProblem(t, early, "does not run 3.0 yet").Host, "w2")
		h.apply(at("3.0"))
		h.wantTurns("begin", "head@m1", "hand@w1", "hand@w2", "ready")

		h.run(h.api.PlanFinalize(h.ctx, wholeShop))
		h.wantEvents("finalize")
		wantEqual(t, "the next plan is empty", h.plan(at("3.0")).Empty, true)
		wantProblem(t, h.plan(at("2.0")), "only until it is finalised")
	})
}
