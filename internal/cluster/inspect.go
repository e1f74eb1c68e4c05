package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/wire"
)

const (
	questionTimeout  = 30 * time.Second
	questionsAtOnce  = 256
	offlineAgentHint = "Start `howdah agent` there. If the host is gone for good, take it out of the file and run `howdah hosts remove`."
	// usualJava is the oldest Java that current distributions package.
	usualJava = 17
)

// ask runs a task that changes nothing, and waits for no offline host.
func (m *Manager) ask(ctx context.Context, host string, task wire.Task) (wire.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, questionTimeout, fleet.ErrAbandon)
	defer cancel()
	return m.askUntil(ctx, host, task)
}

func (m *Manager) askUntil(ctx context.Context, host string, task wire.Task) (wire.Result, error) {
	result, err := m.fleet.Call(ctx, host, task, fleet.CallOptions{})
	if err == nil && result.Failure != nil {
		err = result.Failure
	}
	return result, err
}

func eachHost(hosts []string, do func(index int, host string)) {
	var askers sync.WaitGroup
	var taken atomic.Int64
	for range min(questionsAtOnce, len(hosts)) {
		askers.Go(func() {
			for next := int(taken.Add(1)); next <= len(hosts); next = int(taken.Add(1)) {
				do(next-1, hosts[next-1])
			}
		})
	}
	askers.Wait()
}

func lacksJava(service *layout.Service, facts wire.Facts) bool {
	return service.Definition.Java != nil && layout.JavaHome(service.Definition, facts) == ""
}

// refreshJava asks again where Java seems to be missing, since it may have just been installed.
func (p *planner) refreshJava(ctx context.Context) (asked bool) {
	lacking := map[string]bool{}
	for _, service := range p.layout.Services {
		for _, instance := range service.Instances {
			if lacksJava(service, p.fleetByName[instance.Host].Facts) {
				lacking[instance.Host] = true
			}
		}
	}
	if len(lacking) == 0 {
		return false
	}
	p.fleetByName = maps.Clone(p.fleetByName)
	var lock sync.Mutex
	eachHost(sortedKeys(lacking), func(_ int, name string) {
		// A host that does not answer is reported by inspect.
		if result, err := p.ask(ctx, name, wire.Task{Facts: &struct{}{}}); err == nil && result.Facts != nil {
			lock.Lock()
			defer lock.Unlock()
			host := p.fleetByName[name]
			host.Facts = *result.Facts
			p.fleetByName[name] = host
		}
	})
	return true
}

// inspect asks every host that has work what stands in its way.
func (p *planner) inspect(ctx context.Context) error {
	if err := p.storeBlobs(ctx); err != nil {
		return err
	}
	values, err := p.valuesOfWork(ctx)
	if err != nil {
		return err
	}
	byHost := map[string][]*work{}
	for _, w := range p.work {
		if !w.hostGone {
			byHost[w.ref.Host] = append(byHost[w.ref.Host], w)
		}
	}
	hosts := sortedKeys(byHost)
	problems := make([][]Problem, len(hosts))
	eachHost(hosts, func(index int, host string) {
		problems[index] = p.inspectHost(ctx, p.fleetByName[host], byHost[host], values)
	})
	for _, found := range problems {
		p.plan.Problems = append(p.plan.Problems, found...)
	}
	for _, host := range p.file.Members {
		if !p.fleetByName[host.Name].Online && byHost[host.Name] == nil && !p.current.Maintenance[host.Name] {
			p.warn("the agent of %s is not connected, so this plan leaves that host as it is; apply again once it is back", host.Name)
		}
	}
	return p.weighForeignFiles(ctx)
}

func (p *planner) inspectHost(ctx context.Context, host fleet.Host, all []*work, values secret.Values) (problems []Problem) {
	if !host.Online {
		return []Problem{{Host: host.Name, Message: "its agent is not connected", Hint: offlineAgentHint}}
	}
	var wanted []*work
	var question wire.Inspect
	neededJava, secrets := 0, secret.Values{}
	for _, w := range all {
		if w.want == nil {
			continue
		}
		if lacksJava(w.service, host.Facts) {
			neededJava = max(neededJava, w.service.Definition.Java.Min)
		}
		for _, id := range w.want.Secrets {
			secrets[id] = values[id]
		}
		wanted = append(wanted, w)
		question.Instances = append(question.Instances, wire.Candidate{Instance: *w.want, WasInitialised: p.marked[w.ref]})
	}
	if neededJava > 0 {
		problems = append(problems, missingJava(host, neededJava))
	}
	result, err := p.ask(ctx, host.Name, wire.Task{Inspect: &question, Secrets: secrets})
	if err == nil && len(result.Findings) != len(wanted) {
		err = fmt.Errorf("its agent answered about %d instances instead of %d", len(result.Findings), len(wanted))
	}
	if err != nil {
		return append(problems, Problem{Host: host.Name, Message: fmt.Sprintf("cannot inspect it: %v", err), Hint: "Look at the agent's log."})
	}
	for i, w := range wanted {
		w.finding = result.Findings[i]
		for _, failure := range w.finding.Problems {
			problem := Problem{Host: host.Name, Message: secret.Mask(failure.Message), Hint: failure.Hint, Output: failure.Log}
			if !slices.ContainsFunc(problems, func(other Problem) bool { return other.Message == problem.Message }) {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

func missingJava(host fleet.Host, major int) Problem {
	found := "none is installed"
	if len(host.Facts.Java) > 0 {
		found = fmt.Sprintf("%s is Java %d", host.Facts.Java[0].Home, host.Facts.Java[0].Major)
	}
	return Problem{
		Host:    host.Name,
		Message: fmt.Sprintf("Java %d or newer is needed, and %s", major, found),
		Hint:    fmt.Sprintf("Install it (on Debian or Ubuntu: apt-get install openjdk-%d-jre-headless), or start the agent with --java-home.", max(major, usualJava)),
	}
}
