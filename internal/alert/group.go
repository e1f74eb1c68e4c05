package alert

import (
	"cmp"
	"fmt"
	"slices"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/wire"
)

// condition is how an instance counts.
type condition int

const (
	up       condition = iota
	changing           // it is on its way up, or an operation has it in hand
	resting            // it is not up, and its host is in maintenance
	unknown            // its agent is away, so it may well be up
	failed
)

type member struct {
	Instance
	condition condition
}

// group judges the instances of one component.
type group struct {
	*evaluation
	Component
	in      Cluster
	members []member
}

func (e *evaluation) newGroup(cluster Cluster, component Component) group {
	g := group{evaluation: e, Component: component, in: cluster, members: make([]member, 0, len(component.Instances))}
	for _, instance := range component.Instances {
		g.members = append(g.members, member{instance, g.conditionOf(instance)})
	}
	return g
}

func (g group) conditionOf(instance Instance) condition {
	online, state := g.Hosts[instance.Host].Online, instance.Status.State
	switch {
	case online && state == wire.Healthy:
		return up
	case g.in.Maintenance[instance.Host]:
		return resting
	case !online && g.Reconnecting:
		return changing
	case !online:
		return unknown
	// One that starts after a crash stays down until it is healthy, so that a crash loop does not flap.
	case instance.Handled, state == wire.Starting && instance.Status.Restarts == 0:
		return changing
	// What a first install has left undone is that operation's failure, and no outage.
	case (state == "" || state == wire.Stopped) && (g.in.Busy || !g.Founded):
		return changing
	}
	return failed
}

func (g group) rule(when string) (Rule, bool) {
	if index := slices.IndexFunc(g.Rules, func(rule Rule) bool { return rule.When == when }); index >= 0 {
		return g.Rules[index], true
	}
	return Rule{}, false
}

func (g group) key() string { return g.Service + "/" + g.Name }

func (g group) alert(rule Rule, host, detail string) Alert {
	return Alert{
		Name: rule.Name, Severity: rule.Severity, Cluster: g.in.Name, Service: g.Service, Component: g.Name,
		Host: host, Rack: g.in.Racks[host], Summary: rule.Summary, Detail: detail, Hint: rule.Hint,
	}
}

func (g group) evaluate(stakes map[string]stake) {
	seats := g.seats()
	whole := g.wholeAlerts(seats)
	for _, m := range g.members {
		if m.Departing || g.in.Maintenance[m.Host] {
			continue
		}
		if m.condition == unknown {
			stakes[m.Host] = stake{append(stakes[m.Host].runs, g.key()), append(stakes[m.Host].risks, g.risks(m, seats)...)}
		}
		if g.Hosts[m.Host].Online {
			g.reported(m)
		}
		// Without a majority, those that still run fail their health checks for that reason alone.
		if m.condition == failed && (!seats.starved() || !m.Status.Running()) {
			g.down(m, whole)
		}
	}
	if len(g.members) > 1 || !slices.ContainsFunc(g.members, func(m member) bool { return m.condition == failed }) {
		g.alerts = append(g.alerts, whole...)
	}
}

// down takes in the alerts of the whole component if this instance is all that there is of it.
func (g group) down(m member, whole []Alert) {
	rule, declared := g.rule(pack.WhenDown)
	if !declared {
		rule = Rule{
			Name: pack.WhenDown, Severity: pack.SeverityCritical, Summary: g.key() + " is down",
			Hint: "Read its log with `howdah logs`. The agent restarts a process that has crashed, and `howdah start` one that is stopped.",
		}
	}
	detail := cmp.Or(m.Status.Detail, string(m.Status.State), "it is not installed")
	alert := g.alert(rule, m.Host, detail)
	for _, other := range whole {
		if len(g.members) == 1 && gravity(other.Severity) > gravity(alert.Severity) {
			alert.Severity = other.Severity
		}
	}
	g.alerts = append(g.alerts, alert)
}

// reported words what an agent has found. It drops what the pack no longer declares.
func (g group) reported(m member) {
	for _, found := range m.Status.Alerts {
		index := slices.IndexFunc(g.Rules, func(rule Rule) bool { return rule.Name == found.Name })
		if index < 0 {
			continue
		}
		alert := g.alert(g.Rules[index], m.Host, "")
		alert.Summary, alert.Hint = withValue(alert.Summary, found.Value), withValue(alert.Hint, found.Value)
		alert.Disk, alert.Since = found.Disk, found.Since
		switch when := g.Rules[index].When; {
		case when == pack.WhenDiskUsed && found.Disk != "":
			g.share(place{host: m.Host, disk: true, device: found.Device}, alert)
		case when == "" && found.Disk == "":
			g.alerts = append(g.alerts, alert)
		}
	}
}

// wholeAlerts returns the alert, if any, that is about the component and none of its hosts.
func (g group) wholeAlerts(seats seats) (alerts []Alert) {
	if !slices.ContainsFunc(g.members, func(m member) bool { return !g.in.Maintenance[m.Host] }) {
		return nil
	}
	if rule, _ := g.rule(pack.WhenQuorumAtRisk); seats.alarming() {
		alerts = append(alerts, g.alert(rule, "", seats.String()))
		if seats.lost() {
			return alerts // which is why nobody leads
		}
	}
	if rule, declared := g.rule(pack.WhenNoLeader); declared && g.leaderless() {
		alerts = append(alerts, g.alert(rule, "", ""))
	}
	return alerts
}

// leaderless gives the benefit of the doubt to a leader whose agent is away, and to instances that are changing.
func (g group) leaderless() bool {
	known := false
	for _, m := range g.members {
		switch {
		case m.Status.Leader && (m.condition == unknown || g.Hosts[m.Host].Online && m.Status.Running()):
			return false
		case m.condition == changing, m.Handled, m.condition == up && m.Status.Role == "":
			return false
		}
		known = known || m.condition == up || m.condition == failed
	}
	return known
}

// risks says what is at stake if an unknown member turns out to be down.
func (g group) risks(m member, seats seats) (risks []string) {
	if seats.all > 0 && !m.Unseated && seats.lost() {
		risks = append(risks, g.key()+" has lost its quorum")
	} else if seats.all > 0 && !m.Unseated && seats.tight() {
		risks = append(risks, "the quorum of "+g.key()+" is at risk")
	}
	if m.Status.Leader && !slices.ContainsFunc(g.members, func(other member) bool { return other.condition == up && other.Status.Leader }) {
		risks = append(risks, g.key()+" has no leader")
	}
	return risks
}

// seats counts the members of a quorum. It is zero for a component that declares no alert about one.
type seats struct {
	all int
	by  [failed + 1]int
	// ailing are the failed ones that have a process.
	ailing int
}

func (g group) seats() (s seats) {
	if _, declared := g.rule(pack.WhenQuorumAtRisk); !declared {
		return s
	}
	for _, m := range g.members {
		if m.Unseated {
			continue
		}
		s.all++
		s.by[m.condition]++
		if m.condition == failed && m.Status.Running() {
			s.ailing++
		}
	}
	return s
}

func (s seats) majority(members int) bool { return 2*members > s.all }
func (s seats) good() int                 { return s.by[up] + s.by[changing] }
func (s seats) lost() bool                { return !s.majority(s.good()) }
func (s seats) tight() bool               { return !s.majority(s.good() - 1) }

// alarming needs a member that has failed, so a quorum of one or two is not at risk for ever, and a lost
// agent stays one alert. Maintenance alone is the operator's own risk, until it has cost the majority.
func (s seats) alarming() bool {
	return s.by[failed] > 0 && s.tight() || s.by[resting] > 0 && s.lost()
}

// starved means that too few members run for any to be healthy.
func (s seats) starved() bool { return s.alarming() && !s.majority(s.good()+s.ailing) }

func (s seats) String() string {
	verdict := "one more failure loses the majority"
	if s.lost() {
		verdict = "that is no majority"
	}
	return fmt.Sprintf("%d of %d members are up: %s", s.by[up], s.all, verdict)
}
