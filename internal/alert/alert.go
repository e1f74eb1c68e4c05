// Package alert works out what an operator should hear of. That is a pure function of what
// packs declare and what agents report, so a server has no state of alerts to lose.
//
// It tells of causes and leaves out their symptoms. A host or a disk has one alert, whatever
// runs there and in however many clusters.
package alert

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/wire"
)

// Alert is one thing that is wrong. The fields that do not apply to it are empty.
type Alert struct {
	Name, Severity              string
	Cluster, Service, Component string
	Host, Rack                  string
	// Disk is the mount point of a disk that is filling.
	Disk string
	// AlsoIn lists further clusters that share the host or disk.
	AlsoIn []string
	// Summary and Hint are the pack's words, and Detail is what was observed.
	Summary, Detail, Hint string
	Since                 time.Time
}

// Rule is an alert as its pack words it. It is stored with the cluster.
type Rule struct {
	Name string `json:"name"`
	// When is empty for a probe.
	When     string `json:"when,omitempty"`
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Hint     string `json:"hint,omitempty"`
}

// Site is all that alerts depend on.
type Site struct {
	Hosts    map[string]Host
	Clusters []Cluster
	// Spares lists the hosts that belong to no cluster.
	Spares []string
	// PausedInStore lists the store's operations that wait for an operator.
	PausedInStore []Operation
	// Reconnecting means that the server has only just started, and agents may not have found it yet.
	Reconnecting bool
}

// Host is a joined host.
type Host struct {
	Online   bool
	LastSeen time.Time
}

// Cluster is what a cluster should be, beside how it is.
type Cluster struct {
	Name string
	// Racks gives the rack of each of its hosts.
	Racks       map[string]string
	Maintenance map[string]bool
	// Busy means that an operation is under way.
	Busy bool
	// Paused is set while that waits for an operator.
	Paused *Operation
	// Components leaves out those of services that were stopped on purpose.
	Components []Component
	// Found holds the alerts that an audit has worded.
	Found []Alert
}

// Operation is one that has paused.
type Operation struct {
	ID, Title string
	Since     time.Time
}

// Component is the instances of one kind.
type Component struct {
	Service, Name string
	Rules         []Rule
	// Founded means that it has been healthy.
	Founded   bool
	Instances []Instance
}

// EnoughWell is how many healthy followers without alerts, on hosts that are online and not
// in maintenance, stand for any number of them, unless their component NeedsAll.
const EnoughWell = 2

// NeedsAll reports whether a rule is about the instances as a whole.
func (c Component) NeedsAll() bool {
	return slices.ContainsFunc(c.Rules, func(rule Rule) bool { return rule.When == pack.WhenQuorumAtRisk || rule.When == pack.WhenNoLeader })
}

// Instance is a component on one host.
type Instance struct {
	Host string
	// Status is its agent's last word. Its State is empty if the host does not have it.
	Status wire.InstanceStatus
	// Handled means that a step of an operation is at work on it, or just was.
	Handled bool
	// Unseated means that it does not count towards a majority.
	Unseated bool
	// Departing means that it is on its way out, and matters only as long as it is seated.
	Departing bool
}

// Evaluate returns the alerts that fire, the gravest first.
func Evaluate(site Site) []Alert {
	e := evaluation{Site: site, shared: map[place]Alert{}}
	for _, cluster := range site.Clusters {
		e.cluster(cluster)
	}
	for _, op := range site.PausedInStore {
		e.paused(op, "", "an operation of the store has paused, and holds the services that it changes")
	}
	for _, name := range site.Spares {
		if host := site.Hosts[name]; !host.Online && !host.LastSeen.IsZero() {
			e.lostAgent(Cluster{}, name, stake{})
		}
	}
	for _, alert := range e.shared {
		e.alerts = append(e.alerts, alert)
	}
	slices.SortFunc(e.alerts, func(a, b Alert) int {
		return cmp.Or(gravity(b.Severity)-gravity(a.Severity), slices.Compare(a.identity(), b.identity()))
	})
	return e.alerts
}

func (a Alert) identity() []string {
	return []string{a.Cluster, a.Service, a.Component, a.Host, a.Name, a.Disk, a.Hint}
}

func gravity(severity string) int {
	return slices.Index([]string{pack.SeverityWarning, pack.SeverityCritical}, severity)
}

type evaluation struct {
	Site
	alerts []Alert
	shared map[place]Alert
}

// place is a host, or one of its disks.
type place struct {
	host   string
	disk   bool
	device uint64
}

// share keeps the gravest of a place's alerts, or else the first.
func (e *evaluation) share(at place, alert Alert) {
	other, taken := e.shared[at]
	if taken {
		clusters := slices.Concat(other.AlsoIn, []string{other.Cluster, alert.Cluster})
		if gravity(alert.Severity) <= gravity(other.Severity) {
			alert = other
		}
		slices.Sort(clusters)
		alert.AlsoIn = slices.DeleteFunc(slices.Compact(clusters), func(name string) bool { return name == alert.Cluster })
	}
	e.shared[at] = alert
}

// stake is what a cluster has on a host whose agent is lost.
type stake struct {
	// runs lists components, and risks what follows if the host is down and not only its agent.
	runs, risks []string
}

func (e *evaluation) cluster(cluster Cluster) {
	e.alerts = append(e.alerts, cluster.Found...)
	if cluster.Paused != nil {
		e.paused(*cluster.Paused, cluster.Name, "an operation has paused, and nothing else can change the cluster")
	}
	stakes := map[string]stake{}
	for _, component := range cluster.Components {
		e.newGroup(cluster, component).evaluate(stakes)
	}
	for name := range cluster.Racks {
		if !e.Hosts[name].Online && !cluster.Maintenance[name] {
			e.lostAgent(cluster, name, stakes[name])
		}
	}
}

func (e *evaluation) paused(op Operation, cluster, summary string) {
	e.alerts = append(e.alerts, Alert{
		Name: pack.AlertOperationPaused, Severity: pack.SeverityWarning, Cluster: cluster, Since: op.Since,
		Summary: summary, Detail: op.Title, Hint: "`howdah operations show " + op.ID + "` says what it needs.",
	})
}

func (e *evaluation) lostAgent(cluster Cluster, name string, at stake) {
	if e.Reconnecting {
		return
	}
	host, joined := e.Hosts[name]
	alert := Alert{
		Name: pack.AlertAgentLost, Severity: pack.SeverityWarning, Cluster: cluster.Name, Host: name, Rack: cluster.Racks[name], Since: host.LastSeen,
		Summary: "the agent of " + name + " is not connected",
		Hint:    "Check the host, its network and `howdah agent`. If it is gone for good: `howdah hosts remove " + name + "`.",
	}
	if !joined {
		alert.Hint = "The host was removed from the server. Take it out of the cluster file and apply that, or have it join again."
	}
	if len(at.runs) > 0 {
		alert.Severity, alert.Detail = pack.SeverityCritical, "nothing is known of its "+strings.Join(at.runs, ", ")
	}
	if len(at.risks) > 0 {
		alert.Detail += "; if the host is down, " + strings.Join(at.risks, " and ")
	}
	e.share(place{host: name}, alert)
}

func withValue(text string, value float64) string {
	return strings.ReplaceAll(text, pack.ValueMark, strconv.FormatFloat(value, 'f', -1, 64))
}
