package agent_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// hook gives the instance a hook that is a script, and returns the task that runs it.
func (h *host) hook(script string) wire.Task {
	key := render.HookKey("worker", "leave")
	h.instance.Hooks = map[string]render.Action{key: {Run: new(shell(script))}}
	return wire.Task{Hook: &wire.Hook{Ref: *h.ref, Key: key}}
}

func TestAHookIsToldWhomItIsAboutAndRunsAnewEachTime(t *testing.T) {
	h := newHost(t)
	task := h.hook(`echo run >>runs; echo first; echo "$HOWDAH_HOSTS|$HOWDAH_ADDRESSES|$HOWDAH_IDS"`)
	h.start()
	h.configure()
	equal(t, "||", h.do(task).Answer.Note)

	task.Hook.Scene = capability.Scene{Component: "worker", Groups: [][]string{{"w1", "w3"}}, Members: []capability.Member{
		{Component: "worker", Host: "w1", Address: "w1.example", ID: 4},
		{Component: "worker", Host: "w2", Address: "w2.example", ID: 5},
		{Component: "worker", Host: "w3", Address: "w3.example", ID: 6},
		{Component: "node", Host: "w1", Address: "w1.example", ID: 1},
	}}
	equal(t, "w1 w3|w1.example w3.example|4 6", h.do(task).Answer.Note)
	equal(t, "run\nrun\n", read(h.work("runs")))
}

func TestAHookThatFailsOrIsAbsent(t *testing.T) {
	h := newHost(t)
	task := h.hook(`echo "it will not go"; exit 3`)
	h.instance.Hooks["worker/rest"] = render.Action{Capability: "made.up"}
	h.start()
	h.fail(task, "not configured")
	h.configure()
	equal(t, []string{"it will not go"}, h.fail(task, "the leave command exited with status 3").Log)
	task.Hook.Key = "worker/rest"
	h.fail(task, `does not have the capability "made.up"`)
	task.Hook.Key = "worker/ready"
	equal(t, "nothing to do", h.do(task).Answer.Note)
}

func TestAHookWaitsForTheRunThatAnEarlierAgentBegan(t *testing.T) {
	h := newHost(t)
	task := h.hook(`echo begin >>runs; ` + awaitGo + `echo end >>runs`)
	task.ID = "hook"
	h.spawn()
	h.configure()
	h.begin(task)
	h.awaitWork("runs")
	h.end()
	h.spawn()
	h.begin(task)
	h.await("it says that it waits", func(v *view) bool { return slices.Contains(v.progress[task.ID], "waiting for an earlier leave") })
	write(t, h.work("go"), "")
	equal(t, nil, h.result(task.ID).Failure)
	equal(t, "begin\nend\nbegin\nend\n", read(h.work("runs")))
}

func TestOnlyAnInstanceThatLeadsNowHandsOver(t *testing.T) {
	h := newHost(t)
	var leads atomic.Bool
	roles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, map[bool]string{true: "is ACTIVE", false: "is STANDBY"}[leads.Load()])
	}))
	t.Cleanup(roles.Close)
	h.instance.Role = &render.Role{Probe: render.Probe{Name: "role", HTTP: roles.URL, Expect: `is (\w+)`}, Leaders: []string{"active"}}
	task := h.hook(`echo handed over`)
	task.Hook.IfLeader = true
	h.start()
	equal(t, "standby", h.deploy("started").Role)
	equal(t, "it does not lead", h.do(task).Answer.Note)

	leads.Store(true)
	equal(t, "handed over", h.do(task).Answer.Note)
	h.awaitStatus("it reports that it leads", func(s wire.InstanceStatus) bool { return s.Leader && s.Role == "active" })
}
