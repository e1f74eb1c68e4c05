package agent_test

import (
	"testing"

	"howdah.dev/howdah/internal/wire"
)

func TestARestartIsNotRepeated(t *testing.T) {
	h := newHost(t)
	h.spawn()
	old := h.deploy("started")
	task := wire.Task{ID: "restart", Restart: &wire.Restart{Ref: *h.ref, PID: old.PID, StartedAt: old.StartedAt}}
	equal(t, "restarted", h.do(task).Note)
	fresh := h.status()
	equal(t, false, alive(old.PID))
	equal(t, h.instance.RestartDigest(), fresh.Started)

	equal(t, "already running", h.do(task).Note)
	h.end()
	h.spawn()
	equal(t, "already running", h.do(task).Note)

	// The system can give a new process the ID of the old one.
	task.Restart.PID = fresh.PID
	equal(t, "already running", h.do(task).Note)
	equal(t, fresh.PID, h.status().PID)
}

func TestARestartStartsWhatHasStoppedSinceItsPlan(t *testing.T) {
	h := newHost(t)
	h.start()
	old := h.deploy("started")
	h.do(wire.Task{Stop: h.ref})
	equal(t, "started", h.do(wire.Task{Restart: &wire.Restart{Ref: *h.ref, PID: old.PID, StartedAt: old.StartedAt}}).Note)
	equal(t, wire.Healthy, h.status().State)
}
