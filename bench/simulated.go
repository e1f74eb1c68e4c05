package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/agent/link"
	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/survey"
	"howdah.dev/howdah/internal/wire"
)

const joinsAtOnce = 32

// simulatedHost joins and talks as an agent does, with the agent's own link. It runs nothing, and says that every task went well.
type simulatedHost struct {
	facts      wire.Facts
	configured map[render.Ref]*render.Instance
	statuses   map[render.Ref]wire.InstanceStatus
	// repeat sends its last report again.
	repeat atomic.Pointer[func()]
}

func hostNames(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("w%05d", i))
	}
	return names
}

func inRacks(names []string) (racks []client.SetupHosts) {
	for rack := range slices.Chunk(names, hostsInRack) {
		racks = append(racks, client.SetupHosts{Name: fmt.Sprintf("w[%s-%s]", rack[0][1:], rack[len(rack)-1][1:]), Rack: fmt.Sprintf("/r%03d", len(racks))})
	}
	return racks
}

// siteFile describes the cluster big, with ZooKeeper, HDFS and YARN. Every host is a worker of both.
func siteFile(names []string) string {
	file := "name: big\nhosts:\n"
	for _, rack := range inRacks(names) {
		file += fmt.Sprintf("  - {name: %q, rack: %s}\n", rack.Name, rack.Rack)
	}
	return file + "services:\n  zookeeper: {software: {version: simulated, path: /opt/zookeeper}}\n  hdfs: {software: &hadoop {version: simulated, path: /opt/hadoop}}\n  yarn: {software: *hadoop}\n"
}

// invitation is what simulated hosts need to join.
type invitation struct {
	Entrances  []string
	Token, Dir string
}

func invite(ctx context.Context, api *client.Client, servers ...*server) (invitation, error) {
	token, err := api.CreateToken(ctx, client.TokenRequest{Kind: client.TokenJoin, TTLSeconds: int64(time.Hour.Seconds())})
	inv := invitation{Token: token.Secret, Dir: filepath.Join(servers[0].dir, "simulated")}
	for _, s := range servers {
		inv.Entrances = append(inv.Entrances, s.logged(agentsLine))
	}
	return inv, err
}

// serversFor has each host begin at another server.
func (inv invitation) serversFor(host int) []string {
	first := host % len(inv.Entrances)
	return slices.Concat(inv.Entrances[first:], inv.Entrances[:first])
}

// simulate returns once all the hosts are connected. They stay so until stop.
func (s *server) simulate(ctx context.Context, api *client.Client, names []string) (stop func(), err error) {
	inv, err := invite(ctx, api, s)
	if err != nil {
		return func() {}, err
	}
	s.simulated, stop, err = inv.simulate(ctx, names, 0)
	return stop, err
}

// simulate numbers the hosts' addresses from first.
func (inv invitation) simulate(ctx context.Context, names []string, first int) (simulated []*simulatedHost, stop func(), err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var hosts sync.WaitGroup
	stop = func() { cancel(nil); hosts.Wait() }
	turns := make(chan struct{}, joinsAtOnce)
	take := func() bool {
		select {
		case turns <- struct{}{}:
		case <-ctx.Done():
		}
		return ctx.Err() == nil
	}
	for i := 0; i < len(names) && take(); i++ {
		number := first + i
		dir, ip := filepath.Join(inv.Dir, names[i]), fmt.Sprintf("10.%d.%d.%d", number>>16, number>>8&255, number&255)
		host := &simulatedHost{configured: map[render.Ref]*render.Instance{}, statuses: map[render.Ref]wire.InstanceStatus{}, facts: wire.Facts{
			Address: ip, IP: ip, CanonicalName: ip, OS: "linux", Arch: "amd64", CPUs: 32, MemoryMB: 128 << 10, DataDir: "/var/lib/howdah", Root: true,
			Java: []wire.Java{{Home: "/usr/lib/jvm/17", Major: 17}},
		}}
		simulated = append(simulated, host)
		connected := sync.OnceFunc(func() { <-turns })
		hosts.Go(func() {
			err := os.MkdirAll(dir, 0o700)
			var own *link.Link
			if err == nil {
				own, err = link.New(link.Config{Servers: inv.serversFor(i), Token: inv.Token, Name: names[i], StateDir: dir, Log: slog.New(slog.DiscardHandler)})
			}
			if err == nil {
				err = own.Keep(ctx, func(stream *link.Stream) error { host.serve(stream, connected); return nil })
			}
			cancel(err)
		})
	}
	for range joinsAtOnce {
		take()
	}
	return simulated, stop, context.Cause(ctx)
}

func (h *simulatedHost) report() *wire.Report {
	return &wire.Report{Instances: slices.Collect(maps.Values(h.statuses))}
}

func (h *simulatedHost) serve(stream *link.Stream, connected func()) {
	stream.Send(wire.FromAgent{Hello: &wire.Hello{Protocol: wire.Protocol, Version: "simulated", Facts: h.facts, Report: *h.report()}})
	connected()
	for message, open := stream.Receive(); open; message, open = stream.Receive() {
		if task := message.Task; task != nil {
			result := h.pretend(task)
			if task.Configure != nil || task.Start != nil {
				report := h.report()
				send := func() { stream.Send(wire.FromAgent{Report: report}) }
				h.repeat.Store(&send)
				send()
			}
			stream.Send(wire.FromAgent{Result: &result})
		}
	}
}

func (h *simulatedHost) pretend(task *wire.Task) wire.Result {
	result := wire.Result{Task: task.ID}
	switch {
	case task.Inspect != nil:
		for _, candidate := range task.Inspect.Instances {
			finding := wire.Finding{Ref: candidate.Instance.Ref}
			if candidate.Instance.Init != nil {
				finding.Data = wire.DataReady
			}
			result.Findings = append(result.Findings, finding)
		}
	case task.Configure != nil:
		ref := task.Configure.Ref
		status := h.statuses[ref]
		status.Ref, status.State, status.Configured = ref, cmp.Or(status.State, wire.Stopped), task.Configure.Digest()
		h.configured[ref], h.statuses[ref] = task.Configure, status
	case task.Start != nil:
		instance := h.configured[*task.Start]
		h.statuses[instance.Ref] = wire.InstanceStatus{
			Ref: instance.Ref, State: wire.Healthy, PID: 4711, StartedAt: time.Now(), Leader: instance.Role != nil, InstalledVersion: instance.Software.Version,
			Configured: h.statuses[instance.Ref].Configured, Started: instance.RestartDigest(), Reloaded: instance.ReloadDigest(),
		}
	case task.Hook != nil:
		result.Answer = &capability.Answer{}
		if scene := task.Hook.Scene; task.Hook.Key == render.HookKey(scene.Component, pack.HookSurvey) {
			result.Answer.Survey = &survey.Report{Views: []survey.View{pretendView(task.Hook)}}
		}
	case task.Logs != nil:
		result.Output = "a line of a log\n"
	}
	return result
}

func pretendView(hook *wire.Hook) survey.View {
	view := survey.View{Component: hook.Component, Host: hook.Host, Active: true}
	for _, member := range hook.Scene.Of(hook.Scene.Component) {
		worker := survey.Worker{Host: member.Host, Name: member.Address, Rack: member.Rack, State: "LIVE"}
		used := int64(member.ID * 37 % 100)
		worker.Usage = []survey.Usage{{Resource: client.ResourceStorage, Used: used << 40, Total: 100 << 40}}
		if hook.Service == "yarn" {
			worker.State = "RUNNING"
			worker.Usage = []survey.Usage{{Resource: client.ResourceMemory, Used: used << 10, Total: 100 << 10}, {Resource: client.ResourceCores, Used: used / 4, Total: 32}}
		}
		view.Workers = append(view.Workers, worker)
	}
	return view
}
