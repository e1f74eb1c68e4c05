package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/capability"
)

func (h *herd) data(component, host string) string {
	return filepath.Join(h.dir, host, "data/shop/herd", component)
}

func TestOnlyOneHeadEverFormats(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		both := h.file("head: m1 w1")
		h.apply(both)
		h.wantEvents("format head@m1", "start head@m1", "start watch@m1", "copy head@w1", "start head@w1", "start watch@w1", "ready")

		// The oldest has lost its disk, and the other is down: neither is a reason to start afresh.
		h.succeed(h.api.Stop(h.ctx, wholeShop))
		check(t, os.RemoveAll(h.data("head", "m1")))
		check(t, os.Mkdir(h.data("head", "m1"), 0o755))
		h.finish(h.api.Start(h.ctx, client.Target{Cluster: "shop"}))
		h.takeEvents()
		plan := h.apply(both, "rejoin:shop/herd/head@m1")
		wantText(t, plan.Confirmations[0].Reason, "take its data from the others")
		h.wantEvents("copy head@m1", "start head@m1", "ready")
	})
}

func TestALoneHeadIsConvertedOnceAndCannotGoBack(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		alone, both := h.file("head: m1", "hand: w2"), h.file("head: m1 w1", "hand: w2")
		h.given(alone)

		h.with(func() { h.faults["convert head@m1"] = true })
		wantText(t, onlyFailure(t, h.finish(h.submit(h.plan(both)))).Failure.Message, "the test made it fail")
		h.wantEvents("stop head@m1")
		h.apply(alone)
		h.wantEvents("start head@m1", "ready")

		h.with(func() { clear(h.faults) })
		wantText(t, strings.Join(h.apply(both).Warnings, "\n"), "herd/head stops for a moment on m1 to share its data")
		h.wantEvents("stop head@m1", "convert head@m1", "start head@m1", "start watch@m1",
			"copy head@w1", "start head@w1", "start watch@w1", "reload hand@w2", "ready")
		wantError(t, errorOf(h.api.Plan(h.ctx, []byte(alone))), "herd/head")
	})
}

func TestAFirstPeerWaitsForAHeadThatCannotBeConverted(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file("head: m1"))
		h.run(h.planMaintenance(false, false, "m1"))
		h.disconnect("m1")
		wantProblem(t, h.plan(h.file("head: m1 w1")), "herd/head must run to get a peer")
	})
}

func TestAHeadThatRestsAfterAFailedApplyIsStillConverted(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file("head: m1"))
		both := h.file("voter: w2", "head: m1 w1")
		release := h.hold("start voter@w2")
		operation, err := h.submit(h.plan(both))
		check(t, err)
		h.awaitEvent("start voter@w2")
		check(t, errorOf(h.api.CancelOperation(h.ctx, operation.ID)))
		release()
		wantEqual(t, "the phase", h.finish(operation, nil).Phase, client.PhaseCancelled)
		h.run(h.planMaintenance(false, false, "m1"))
		wantProblem(t, h.plan(both), "herd/head must run to get a peer")
	})
}

func TestWorkersKnowANewHeadBeforeItTakesOver(t *testing.T) {
	withHerd(t, func(_ *testing.T, h *herd) {
		h.led(h.file("head: m1 w1", "hand: w2"), "head@m1")
		h.kill("w1")
		plan := h.apply(h.file("head: m1 w3", "hand: w2", "without: w1"), "remove:shop/herd/head@w1")
		wantText(t, strings.Join(plan.Warnings, "\n"), "herd/head on w3 leads while the other restarts, and then hands back")
		h.wantEvents("copy head@w3", "start head@w3", "start watch@w3", "reload hand@w2", "handover head@m1", "stop head@m1", "start head@m1", "handover head@w3", "ready")
	})
}

func TestAHeadDoesNotReturnOnOldData(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.led(h.file("head: m1 w1"), "head@m1")
		h.apply(h.file("head: m1 w2"), "remove:shop/herd/head@w1")
		wantProblem(t, h.plan(h.file("head: m1 w1")), "has data there from an earlier time", "howdah purge shop/herd/head@w1")
		h.run(h.planPurge("shop/herd/head@w1"))
		h.takeEvents()
		h.apply(h.file("head: m1 w1"), "remove:shop/herd/head@w2")
		wantText(t, strings.Join(h.takeEvents(), ", "), "copy head@w1")
	})
}

func TestAQuorumThatCannotBeToldChangesOneMemberUntilItsUsersKnow(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file("head: m1", "scribe: m1 w1 w2"))
		moved := h.file("head: m1", "scribe: m1 w1 w3")
		h.with(func() { h.objections["may_stop w2"] = capability.Objection{Message: "w1 has fallen behind"} })
		wantProblem(t, h.plan(moved), "herd/scribe cannot do without w2: w1 has fallen behind")

		h.with(func() { clear(h.objections); h.faults["ready"] = true })
		onlyFailure(t, h.finish(h.submit(h.plan(moved))))
		again := h.file("head: m1", "scribe: m1 w2 w3")
		wantProblem(t, h.plan(again), "would lose its majority: 1 of 3", "An earlier change of its members did not finish")

		h.with(func() { clear(h.faults) })
		h.apply(moved)
		h.apply(again)
	})
}

func TestVotersChangeOneAtATimeAndKeepTheirMajority(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.led(h.file("voter: m1"), "voter@m1")

		// A member that failed to join has no vote, so it is no loss, and it joins in the next apply.
		three := h.file("voter: m1 w1 w2")
		h.with(func() { h.faults["join voter@w1"] = true })
		onlyFailure(t, h.finish(h.submit(h.plan(three))))
		h.wantEvents("copy voter@w1", "start voter@w1")
		h.with(func() { clear(h.faults) })
		h.apply(three)
		h.wantEvents("join voter@w1", "copy voter@w2", "start voter@w2", "join voter@w2")

		h.kill("w2")
		h.apply(h.file("voter: m1 w1 w3", "without: w2"))
		h.wantEvents("copy voter@w3", "start voter@w3", "join voter@w3", "leave voter@w2")

		h.disconnect("w3")
		wantProblem(t, h.plan(h.file("voter: m1 w3", "without: w2")), "would lose its majority: 1 of 2 members would be up once w1 has left")
		h.startAgents("w3")
		h.apply(h.file("voter: w1", "without: w2"))
		events := strings.Join(h.takeEvents(), ", ")
		if follower, leader := strings.Index(events, "leave voter@w3"), strings.Index(events, "leave voter@m1"); follower < 0 || leader < follower {
			t.Fatalf("want the follower to leave before the leader, got %s", events)
		}
	})
}

func TestAWorkerIsDrainedBeforeItGoesAndItsDataStaysUntilPurged(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file("head: m1", "hand: w1 w2"))
		precious := filepath.Join(h.data("hand", "w2"), "block")
		writeFile(t, precious, "precious")

		h.with(func() {
			h.objections["may_leave w2"] = capability.Objection{Message: "3 blocks would be lost", Items: []string{"/a"}}
		})
		moved := h.file("head: m1", "hand: w1 w3")
		wantEqual(t, "the files", wantProblem(t, h.plan(moved), "herd/hand cannot leave w2: 3 blocks would be lost").Output, []string{"/a"})

		h.with(func() { clear(h.objections) })
		plan := h.apply(moved)
		wantChanges(t, plan, "add herd/hand on w3", "reload herd/head on m1", "drain herd/hand on w2")
		h.wantEvents("reload head@m1", "start hand@w3", "ready", "leave hand@w2", "stop hand@w2")
		wantEqual(t, "the head's list", readFile(t, filepath.Join(h.dir, "m1/clusters/shop/herd/head/conf/hands")), "gone w2 ")
		wantEqual(t, "the data", readFile(t, precious), "precious")

		wantEqual(t, "the leftover", h.status().Leftovers[0].Paths, []string{h.data("hand", "w2")})
		wantError(t, errorOf(h.planPurge("shop/herd/hand@w1")), "is in use")
		h.run(h.planPurge("shop/herd/hand@w2"))
		if _, err := os.Stat(precious); !os.IsNotExist(err) || len(h.status().Leftovers) > 0 {
			t.Fatalf("after the purge the file gives %v, and the leftovers are %v", err, h.status().Leftovers)
		}

		grown := h.apply(h.file("head: m1", "hand: w1 w2 w3"))
		wantText(t, strings.Join(grown.Notices, "\n"), "howdah command shop/herd BALANCE")
		wantEqual(t, "the head's list", readFile(t, filepath.Join(h.dir, "m1/clusters/shop/herd/head/conf/hands")), "")
	})
}

func TestADeadWorkerCanGoEvenIfDataGoesWithIt(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file("head: m1", "hand: w1 w2"))
		h.with(func() { h.objections["may_leave w2"] = capability.Objection{Message: "3 blocks would be lost"} })
		h.kill("w2")
		plan := h.apply(h.file("head: m1", "hand: w1", "without: w2"), "lose:shop/herd/hand@w2")
		wantText(t, plan.Confirmations[0].Reason, "3 blocks would be lost")
		h.wantEvents("reload head@m1")
	})
}

func TestAFailedInstallCanBeRemoved(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		failed := h.finish(h.submit(h.plan(h.file("voter: m1 w1 w2", "head: m1 w1", "hand: w2 w3", "mode: broken"))))
		wantEqual(t, "the install", failed.Phase, client.PhaseFailed)
		h.takeEvents()

		empty := "name: shop\nhosts: [m1]\nservices: {}\n"
		h.apply(empty, confirmationsOf(h.plan(empty))...)
		h.wantEvents()
		wantEqual(t, "the instances", len(h.instances()), 0)
	})
}
