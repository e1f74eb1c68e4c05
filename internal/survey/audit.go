package survey

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/topology"
)

// The severities of a finding. A note is what the racks at hand leave no way to avoid, and raises no alert.
const (
	Note     = "note"
	Warning  = "warning"
	Critical = "critical"
)

// The names of findings.
const (
	Disagreement    = "rack_disagreement"
	FallbackRack    = "fallback_rack"
	MisplacedBlocks = "misplaced_blocks"
	UnevenRacks     = "uneven_racks"
	ErasureCoding   = "erasure_coding"
	SharedRack      = "shared_rack"
	NamesDiffer     = "names_differ"
	Unanswered      = "unanswered"
)

const mostItems = 100

// Finding is something that is wrong with a cluster's racks. A component has at most one of each name.
type Finding struct {
	Name      string `json:"name"`
	Severity  string `json:"severity"`
	Service   string `json:"service,omitempty"`
	Component string `json:"component,omitempty"`
	Summary   string `json:"summary"`
	Hint      string `json:"hint,omitempty"`
	// Items lists some of what is affected.
	Items []string `json:"items,omitempty"`
}

// Audit sets the declared racks beside those that masters have.
type Audit struct {
	// Masters names each view, as SERVICE/COMPONENT@HOST.
	Masters   []string
	Hosts     []HostRacks
	Placement *Placement
	Findings  []Finding
}

// HostRacks is a worker's declared rack, and the one that each master has it in.
type HostRacks struct {
	Host, Rack string
	Seen       map[string]string
}

// Misplaced returns the workers that a master has in another rack than the declared one.
func (s Site) Misplaced(view View) []Worker {
	return slices.DeleteFunc(slices.Clone(view.Workers), func(w Worker) bool { return w.Rack == "" || cmp.Or(s.Racks[w.Host], w.Rack) == w.Rack })
}

// Audit gives the gravest findings first.
func (s Site) Audit(reports []Report) Audit {
	audit, seen := Audit{Findings: append(s.LayoutFindings(), s.ReportedFindings(reports)...)}, map[string]map[string]string{}
	for _, group := range s.Groups {
		for _, host := range group.Hosts {
			if group.Kind == Workers {
				seen[host] = map[string]string{}
			}
		}
	}
	for _, report := range reports {
		audit.Placement = cmp.Or(audit.Placement, report.Placement)
		for _, view := range report.Views {
			master := report.Service + "/" + view.Component + "@" + view.Host
			audit.Masters = append(audit.Masters, master)
			for _, worker := range view.Workers {
				if worker.Rack == "" {
					continue
				}
				if seen[worker.Host] == nil {
					seen[worker.Host] = map[string]string{}
				}
				seen[worker.Host][master] = worker.Rack
			}
		}
	}
	for host, racks := range seen {
		audit.Hosts = append(audit.Hosts, HostRacks{Host: host, Rack: s.Racks[host], Seen: racks})
	}
	slices.SortFunc(audit.Hosts, func(a, b HostRacks) int { return inOrder(a.Rack, a.Host, b.Rack, b.Host) })
	gravity := func(f Finding) int { return slices.Index([]string{Critical, Warning, Note}, f.Severity) }
	slices.SortStableFunc(audit.Findings, func(a, b Finding) int { return gravity(a) - gravity(b) })
	return audit
}

// findings drops any that has no item.
type findings []Finding

func (all *findings) add(service, component string, finding Finding) {
	if len(finding.Items) == 0 {
		return
	}
	if more := len(finding.Items) - mostItems; more > 1 {
		finding.Items = append(finding.Items[:mostItems:mostItems], fmt.Sprintf("and %d more", more))
	}
	finding.Service, finding.Component = service, component
	*all = append(*all, finding)
}

// ReportedFindings are those that need the masters' word.
func (s Site) ReportedFindings(reports []Report) []Finding {
	var all findings
	for _, report := range reports {
		silent := Finding{Name: Unanswered, Severity: Warning, Summary: "the audit of " + report.Service + " is incomplete"}
		if report.Error != "" {
			silent.Items = append(silent.Items, report.Error)
		}
		for _, view := range report.Views {
			if view.Error != "" {
				silent.Items = append(silent.Items, fmt.Sprintf("%s on %s: %s", view.Component, view.Host, view.Error))
			}
		}
		all.add(report.Service, report.Component, silent)
		all.add(report.Service, report.Component, s.disagreement(report))
		for _, finding := range report.Findings {
			all.add(report.Service, report.Component, finding)
		}
	}
	all.add("", "", differentNames(reports))
	return all
}

func (s Site) disagreement(report Report) Finding {
	finding, hosts := Finding{Name: Disagreement, Severity: Critical, Hint: "A worker is asked about again when it restarts."}, map[string]bool{}
	for _, view := range report.Views {
		for _, worker := range s.Misplaced(view) {
			hosts[worker.Host] = true
			finding.Items = append(finding.Items, fmt.Sprintf("%s is in %s, but the %s on %s has it in %s", worker.Host, s.Racks[worker.Host], view.Component, view.Host, worker.Rack))
			if view.Caches {
				finding.Hint = "Make sure that the topology script or table is right. Its answers are cached until the masters restart."
			}
		}
	}
	finding.Summary = fmt.Sprintf("%s has %s in the wrong rack", report.Service, count(len(hosts), "worker"))
	return finding
}

// differentNames lets an IP pass, which a job turns into the host's name by itself.
func differentNames(reports []Report) Finding {
	names := map[string][]string{}
	for _, report := range reports {
		for _, view := range report.Views {
			for _, worker := range view.Workers {
				if worker.Rack != "" && topology.IsName(worker.Name) && !slices.Contains(names[worker.Host], worker.Name) {
					names[worker.Host] = append(names[worker.Host], worker.Name)
				}
			}
		}
	}
	maps.DeleteFunc(names, func(_ string, all []string) bool { return len(all) < 2 })
	finding := Finding{
		Name: NamesDiffer, Severity: Warning, Summary: fmt.Sprintf("services know %s by different names, so no work there counts as node-local", count(len(names), "host")),
		Hint: "Give each host's daemons the name that its IP resolves to.",
	}
	for _, host := range sortedKeys(names) {
		finding.Items = append(finding.Items, strings.Join(names[host], " and "))
	}
	return finding
}

// LayoutFindings are those that follow from the declared racks alone.
func (s Site) LayoutFindings() []Finding {
	var all findings
	racks := len(s.byRack(slices.Collect(maps.Keys(s.Racks))))
	for _, group := range s.Groups {
		switch group.Kind {
		case Workers:
			all.add(group.Service, group.Component, s.inFallback(group))
			all.add(group.Service, group.Component, s.uneven(group))
		case Quorum, Standbys:
			all.add(group.Service, group.Component, s.sharing(group, racks))
		}
	}
	return all
}

func (s Site) inFallback(group Group) Finding {
	finding, racks := Finding{Name: FallbackRack, Severity: Warning, Hint: "Give each of them its rack."}, s.byRack(group.Hosts)
	for _, rack := range sortedKeys(racks) {
		for _, host := range racks[rack] {
			if s.Unplaced[host] || topology.IsFallback(rack) {
				finding.Items = append(finding.Items, host)
				finding.Summary = fmt.Sprintf("%s has %s whose rack is not known, and that Hadoop takes to be in %s", group.key(), count(len(finding.Items), "worker"), rack)
			}
		}
	}
	if len(racks) == 1 && len(finding.Items) == len(group.Hosts) {
		finding.Severity, finding.Summary = Note, "no worker of "+group.key()+" has a rack, so nothing is spread over racks"
	}
	return finding
}

// uneven takes more than twice as many for too many. A second replica goes to another rack, so a small one fills first.
func (s Site) uneven(group Group) Finding {
	racks := s.byRack(group.Hosts)
	maps.DeleteFunc(racks, func(rack string, _ []string) bool { return topology.IsFallback(rack) })
	if len(racks) == 0 {
		return Finding{}
	}
	names := slices.SortedStableFunc(slices.Values(sortedKeys(racks)), func(a, b string) int { return len(racks[b]) - len(racks[a]) })
	largest, smallest := names[0], names[len(names)-1]
	if len(racks[largest]) <= 2*len(racks[smallest]) {
		return Finding{}
	}
	finding := Finding{
		Name: UnevenRacks, Severity: Warning, Hint: "Add workers to the small racks. Until then they get more than their share, or too much depends on the large ones.",
		Summary: fmt.Sprintf("%s has %s in %s, and only %d in %s", group.key(), count(len(racks[largest]), "worker"), largest, len(racks[smallest]), smallest),
	}
	for _, rack := range names {
		finding.Items = append(finding.Items, rack+": "+count(len(racks[rack]), "worker"))
	}
	return finding
}

func (s Site) sharing(group Group, racksAtHand int) Finding {
	finding, needed := Finding{Name: SharedRack, Severity: Warning, Hint: "Move an instance to a host in another rack."}, 2
	if group.Kind == Quorum {
		needed = 3
	}
	if racksAtHand < needed {
		finding.Severity, finding.Hint = Note, fmt.Sprintf("It takes %d racks to survive the loss of any one.", needed)
	}
	racks := s.byRack(group.Hosts)
	for _, rack := range sortedKeys(racks) {
		if hosts := racks[rack]; len(hosts) > 1 && !group.survives(len(group.Hosts)-len(hosts)) {
			finding.Summary = fmt.Sprintf("%s would not survive the loss of %s", group.key(), rack)
			finding.Items = append(finding.Items, fmt.Sprintf("%s holds %d of its %d: %s", rack, len(hosts), len(group.Hosts), strings.Join(hosts, ", ")))
		}
	}
	return finding
}
