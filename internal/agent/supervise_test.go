package agent_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

func TestStartDoesOnlyWhatIsNeeded(t *testing.T) {
	h := newHost(t)
	var setups atomic.Int32
	h.config.Capabilities = capability.Set{"claim": capability.Plain(func(_ context.Context, with map[string]string) error {
		if setups.Add(1) == 1 || with["path"] != "/c" {
			return errors.New("not yet")
		}
		return nil
	})}
	reload := shell("echo once >>reloads")
	h.instance.Setup = []render.Action{{Capability: "claim", With: map[string]string{"path": "/c"}}}
	h.instance.Reload = &reload
	h.instance.Files = []render.File{h.file("site", "1", render.ActivateByRestart), h.file("racks", "1", render.ActivateByReload)}
	h.start()

	first := h.deploy("started")
	equal(t, wire.InstanceStatus{
		Ref: *h.ref, State: wire.Healthy, PID: first.PID, StartedAt: first.StartedAt,
		Configured: h.instance.Digest(), Started: h.instance.RestartDigest(), Reloaded: h.instance.ReloadDigest(),
	}, first)
	equal(t, first, h.deploy("already running"))
	equal(t, 3, setups.Load())

	h.instance.Files[1] = h.file("racks", "2", render.ActivateByReload)
	reloaded := h.deploy("reloaded")
	equal(t, []any{first.PID, h.instance.ReloadDigest()}, []any{reloaded.PID, reloaded.Reloaded})

	h.instance.Files[0] = h.file("site", "2", render.ActivateByRestart)
	h.configure()
	equal(t, first.Started, h.status().Started)
	second := h.deploy("restarted")
	equal(t, []bool{false, true}, []bool{alive(first.PID), alive(second.PID)})
	equal(t, "once\n", read(h.work("reloads")))

	equal(t, "stopped", h.do(wire.Task{Stop: h.ref}).Note)
	equal(t, wire.InstanceStatus{Ref: *h.ref, State: wire.Stopped, Configured: h.instance.Digest()}, h.status())
	equal(t, false, alive(second.PID))

	third := h.deploy("started")
	h.do(wire.Task{Remove: h.ref})
	dirs := h.instance.Dirs
	equal(t, []bool{false, false, true, true}, []bool{alive(third.PID), exists(dirs.Conf), exists(dirs.Log), exists(h.instance.Data[0].Path)})
	h.end()
	equal(t, 0, len(h.start().Report.Instances))
}

func TestServiceOutlivesKilledAgent(t *testing.T) {
	h := newHost(t)
	h.spawn()
	before := h.deploy("started")
	h.end()
	equal(t, before.PID, h.spawn().Report.Instances[0].PID)
	equal(t, before, h.awaitState(wire.Healthy, ""))

	kill(t, before.PID)
	after := h.awaitStatus("it is back", func(s wire.InstanceStatus) bool { return s.State == wire.Healthy && s.PID != before.PID })
	equal(t, 1, after.Restarts)
	equal(t, 0, h.deploy("already running").Restarts)

	h.end()
	h.spawn()
	h.do(wire.Task{Stop: h.ref})
	equal(t, false, alive(after.PID))
}

func TestRebootRestoresWhatWasWanted(t *testing.T) {
	h := newHost(t)
	h.start()
	before := h.deploy("started")
	h.reboot()
	h.start()
	if after := h.awaitState(wire.Healthy, ""); after.PID == before.PID || !alive(after.PID) {
		t.Fatalf("no new process: %+v", after)
	}
	h.do(wire.Task{Stop: h.ref})
	h.reboot()
	equal(t, wire.Stopped, h.start().Report.Instances[0].State)
}

func TestCrashLoopIsExplainedAndEnds(t *testing.T) {
	h := newHost(t)
	h.instance.Process.Command = append([]string{"sh", "-c", `[ -e go ] && exec "$@"; echo first; echo bad setting >&2; exit 3`, "sh"}, h.instance.Process.Command...)
	h.start()
	h.configure()
	for range 2 {
		failure := h.fail(wire.Task{Start: h.ref}, "exited with status 3")
		equal(t, []string{"first", "bad setting"}, failure.Log)
		equal(t, h.instance.Dirs.Log+"/node.log", failure.LogPath)
	}
	h.awaitStatus("it has been tried twice more", func(s wire.InstanceStatus) bool {
		return s.Restarts >= 2 && s.State == wire.Crashed && strings.Contains(s.Detail, "exited with status 3")
	})
	write(t, h.work("go"), "")
	equal(t, "", h.awaitState(wire.Healthy, "").Detail)
}

func TestHealthFollowsProbes(t *testing.T) {
	h := newHost(t)
	h.instance.Process.StartSeconds = 1
	h.start()
	h.configure()
	write(t, h.work("sick"), "")
	h.fail(wire.Task{ID: "start", Start: h.ref}, "not healthy after 1s", "waiting until it answers")
	h.with(func(v *view) { equal(t, []string{"starting", "waiting until it answers"}, v.progress["start"]) })
	h.awaitState(wire.Unhealthy, `"sick"`)
	must(t, os.Remove(h.work("sick")))
	h.awaitState(wire.Healthy, "")
}

func TestCancelledStartLeavesTheProcessWatched(t *testing.T) {
	h := newHost(t)
	h.start()
	h.configure()
	write(t, h.work("sick"), "")
	id := h.begin(wire.Task{Start: h.ref})
	starting := h.awaitState(wire.Starting, "waiting until it answers")
	h.send(wire.FromServer{Cancel: id})
	wantFailure(t, h.result(id), "cancelled")
	must(t, os.Remove(h.work("sick")))
	equal(t, starting.PID, h.awaitState(wire.Healthy, "").PID)
}

func TestStopKillsAStubbornProcess(t *testing.T) {
	h := newHost(t)
	h.instance.Health = nil
	h.instance.Process = render.Process{Command: shell(`trap "" TERM; echo yes >deaf; ` + awaitGo).Command, StopSeconds: 1}
	h.start()
	status := h.deploy("started")
	h.awaitWork("deaf")
	equal(t, "killed after 1s", h.do(wire.Task{Stop: h.ref}).Note)
	equal(t, false, alive(status.PID))
}

func TestStopSendsThePacksSignal(t *testing.T) {
	h := newHost(t)
	h.instance.Health = nil
	h.instance.Process = render.Process{Command: shell(`trap "echo QUIT >told; exit" QUIT; echo yes >ready; ` + awaitGo).Command, StopSignal: "QUIT"}
	h.start()
	h.deploy("started")
	h.awaitWork("ready")
	h.do(wire.Task{Stop: h.ref})
	equal(t, "QUIT\n", read(h.work("told")))
}

func TestNextAgentFinishesAStop(t *testing.T) {
	h := newHost(t)
	h.instance.Health = nil
	h.instance.Process.Command = shell(`trap "echo yes >told" TERM; echo yes >ready; ` + awaitGo).Command
	h.spawn()
	h.deploy("started")
	h.awaitWork("ready")
	h.begin(wire.Task{Stop: h.ref})
	h.awaitWork("told")
	h.end()
	equal(t, "stopping", h.spawn().Report.Instances[0].Detail)
	write(t, h.work("go"), "")
	h.awaitState(wire.Stopped, "")
}

func TestBusyPort(t *testing.T) {
	h := newHost(t)
	address := h.instance.Ports[0].Address()
	squatter, err := net.Listen("tcp", address)
	must(t, err)
	h.start()
	h.wantProblem(address+" (client) is already in use", fmt.Sprintf("(pid %d)", os.Getpid()), "site/port")
	h.configure()
	contains(t, h.fail(wire.Task{Start: h.ref}, address, "already in use").Hint, "site/port")
	h.awaitState(wire.Crashed, "already in use")

	must(t, squatter.Close())
	h.awaitState(wire.Healthy, "")
	equal(t, wire.Finding{Ref: *h.ref}, h.inspect(false))
}

func TestMissingJavaDoesNotStopTheOldProcess(t *testing.T) {
	h := newHost(t)
	h.start()
	before := h.deploy("started")
	h.instance.Process.Command = []string{h.dir + "/jdk/bin/java"}
	h.wantProblem("Java is missing")
	h.configure()
	h.fail(wire.Task{Start: h.ref}, "Java is missing")
	equal(t, before.PID, h.awaitState(wire.Healthy, "").PID)
}

func TestFullDiskIsNamed(t *testing.T) {
	h := newHost(t)
	h.instance.Process.Command = shell("cat /etc/passwd >/dev/full").Command
	h.start()
	h.configure()
	h.fail(wire.Task{Start: h.ref}, "a disk is full")
}

func TestLogsAreReadAndRotated(t *testing.T) {
	h := newHost(t)
	h.instance.Health = nil
	h.instance.Process.Command = shell(`printf 'a\nb\nc\n'; echo yes >ready; ` + awaitGo + `echo d; exec sleep 600`).Command
	h.start()
	h.deploy("started")
	h.awaitWork("ready")
	tail := h.do(wire.Task{Logs: &wire.Logs{Ref: *h.ref, Lines: 2}})
	equal(t, []any{"b\nc\n", int64(6)}, []any{tail.Output, tail.Offset})

	h.end()
	path := h.instance.Dirs.Log + "/node.log"
	must(t, os.Truncate(path, 65<<20))
	access := h.instance.Dirs.Log + "/access.log"
	write(t, access, "")
	must(t, os.Truncate(access, 65<<20))
	h.start()
	eventually(t, "the logs are rotated", func() bool { return exists(path+".1") && exists(access+".1") })
	write(t, h.work("go"), "")
	eventually(t, "the process writes to the emptied log", func() bool { return read(path) == "d\n" })
	equal(t, "d\n", h.do(wire.Task{Logs: &wire.Logs{Ref: *h.ref, From: &tail.Offset}}).Output)
}
