package integration

import (
	"net/http"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
)

var rackedHerd = []string{"head: m1", "hand: m1 w1 w2 w3"}

func (h *herd) planMove(rack string, hosts ...string) (client.Plan, error) {
	return h.api.PlanRackMove(h.ctx, "shop", client.RackMoveRequest{Hosts: hosts, Rack: rack})
}

func TestAMoveDrainsRestartsConfirmsAndRepairs(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file(rackedHerd...))
		plan := h.run(h.planMove("r3/", "W1", "w[3-3]"))
		wantEqual(t, "the moves", plan.RackMoves, []client.RackMove{{Host: "w1", From: "/r1", To: "/r3"}, {Host: "w3", From: "/r2", To: "/r3"}})
		wantEqual(t, "the effects", plan.Effects, []client.Effect{{Service: "herd", Component: "hand", Summary: "w1 w3 would move"}})
		h.wantTurns("drain hand@w1 w3", "hand@w1 & hand@w3", "confirm_move hand@w1 w3", "ready", "repair")
		wantEqual(t, "a second move is empty", h.run(h.planMove("/r3", "w1")).Empty, true)

		// The operator's own file does not have the move, and would take it back.
		wantEqual(t, "the reversals", len(h.plan(h.file(rackedHerd...)).Reversals), 1)
	})
}

func TestWhatAFailedMoveLeavesIsDoneByTheNextApply(t *testing.T) {
	for fault, rest := range map[string][]string{"confirm_move hand@w1": {"confirm_move hand@w1", "repair"}, "repair": {"repair"}} {
		t.Run(fault, func(t *testing.T) {
			withHerd(t, func(t *testing.T, h *herd) {
				h.given(h.file(rackedHerd...))
				moved := strings.Replace(h.file(rackedHerd...), "w1, rack: /r1", "w1, rack: /r2", 1)
				h.with(func() { h.faults[fault] = true })
				onlyFailure(t, h.finish(h.submit(h.plan(moved))))
				h.with(func() { clear(h.faults) })
				h.stopServer()
				h.startServer()
				h.takeEvents()
				h.apply(moved)
				h.wantTurns(append([]string{"ready"}, rest...)...)
				wantEqual(t, "a further plan is empty", h.plan(moved).Empty, true)
			})
		})
	}
}

func TestAHostThatIsCarriedToAnotherRackIsConfirmedWhenItsMaintenanceEnds(t *testing.T) {
	withHerd(t, func(_ *testing.T, h *herd) {
		h.given(h.file(rackedHerd...))
		h.run(h.planMaintenance(false, true, "w1"))
		h.takeEvents()
		h.run(h.planMove("/r2", "w1"))
		h.wantEvents()
		h.run(h.planMaintenance(true, false, "w1"))
		h.wantEvents("reload head@m1", "start hand@w1", "ready", "confirm_move hand@w1", "repair")
	})
}

func TestAnAuditRaisesAnAlertThatItsRepairEnds(t *testing.T) {
	for caches, restarted := range map[bool]string{false: "hand@w2", true: "head@m1"} {
		t.Run(restarted, func(t *testing.T) {
			withHerd(t, func(t *testing.T, h *herd) {
				h.led(h.file(rackedHerd...), "head@m1")
				wantEqual(t, "a needless repair is empty", h.run(h.api.PlanRackRepair(h.ctx, "shop", client.RackRepairRequest{})).Empty, true)
				h.with(func() { h.believed, h.caches = map[string]string{"w2": "/r1"}, caches })
				audit, err := h.api.AuditRacks(h.ctx, "shop", client.RackAuditRequest{})
				check(t, err)
				wantEqual(t, "the finding", audit.Findings[0].Items, []string{"w2 is in /r2, but the head on m1 has it in /r1"})
				h.awaitAlerts("critical rack_disagreement shop/hand@")

				h.run(h.api.PlanRackRepair(h.ctx, "shop", client.RackRepairRequest{}))
				if caches {
					h.wantTurns(restarted, "ready", "confirm_move hand@w2", "repair")
				} else {
					h.wantTurns("drain hand@w2", restarted, "confirm_move hand@w2", "ready", "repair")
				}
				h.awaitAlerts()
			})
		})
	}
}

func TestAMoveBringsNoOtherChangeIntoEffect(t *testing.T) {
	withHerd(t, func(t *testing.T, h *herd) {
		h.given(h.file(rackedHerd...))
		wantRefusal(t, errorOf(h.planMove("/dc1/r1", "w1")), http.StatusBadRequest, "m1 would stay in /r1")
		wantRefusal(t, errorOf(h.planMove("w2", "w1")), http.StatusBadRequest, "w2 is a host")
		wantRefusal(t, errorOf(h.planMove("/r 2", "w1")), http.StatusBadRequest, "is not a rack")
		_, err := h.api.SaveClusterFile(h.ctx, "shop", client.SaveFileRequest{Base: 1, File: []byte(h.file(append(rackedHerd, "mode: fast")...))})
		check(t, err)
		wantRefusal(t, errorOf(h.planMove("/r2", "w1")), http.StatusConflict, "version 2 of shop is saved but not applied")
	})
}
