package survey

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/hostrange"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/topology"
)

// Select returns the hosts that some patterns stand for. Each is a rack, which starts with a slash,
// or a name, which can hold *, ? and ranges. Each must match something.
func Select(racks map[string]string, patterns []string) ([]string, error) {
	if hostrange.Count(patterns...) > hostrange.MostInAll {
		return nil, fmt.Errorf("the ranges stand for more than %d names in all", hostrange.MostInAll)
	}
	chosen := map[string]bool{}
	for _, written := range patterns {
		expanded, err := hostrange.Expand(written)
		if err != nil {
			return nil, err
		}
		for _, pattern := range expanded {
			hosts := match(racks, pattern)
			if len(hosts) == 0 {
				return nil, noMatch(racks, pattern)
			}
			for _, host := range hosts {
				chosen[host] = true
			}
		}
	}
	return sortedKeys(chosen), nil
}

func match(racks map[string]string, pattern string) (hosts []string) {
	name := topology.Spell(pattern)
	if _, known := racks[name]; known {
		return []string{name}
	}
	for host, rack := range racks {
		matched, _ := path.Match(name, host) // a bad pattern matches nothing
		if matched || len(pattern) > 1 && pattern[0] == '/' && topology.Within(rack, strings.TrimSuffix(pattern, "/")) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func noMatch(racks map[string]string, pattern string) error {
	candidates, known := sortedKeys(racks), slices.DeleteFunc(slices.Compact(slices.Sorted(maps.Values(racks))), func(rack string) bool { return rack == "" })
	if strings.HasPrefix(pattern, "/") {
		candidates = known
	} else if slices.Contains(known, "/"+pattern) {
		candidates = []string{"/" + pattern}
	}
	return fmt.Errorf("no host or rack %q%s", pattern, suggest.Hint(pattern, candidates))
}

// Outcome is what the loss of some hosts would cost.
type Outcome struct {
	Hosts []string
	// Groups lists the components that have an instance there.
	Groups   []GroupOutcome
	Files    *LostFiles
	Capacity []Capacity
	// Gaps say what could not be found out.
	Gaps []string
}

// GroupOutcome counts a component's instances: all, those that are up, and those that would be.
type GroupOutcome struct {
	Service, Component string
	Quorum             bool
	Members, Up, Left  int
	// Falls means that too few would be left for it to work.
	Falls bool
}

// whatIf takes the reports to a question with these hosts as its Lose.
func (s Site) whatIf(hosts []string, reports []Report) Outcome {
	outcome, lost := Outcome{Hosts: hosts}, map[string]bool{}
	for _, host := range hosts {
		lost[host] = true
	}
	for _, group := range s.Groups {
		down := downIn(group, reports)
		result, touched := GroupOutcome{Service: group.Service, Component: group.Component, Quorum: group.Kind == Quorum, Members: len(group.Hosts)}, false
		for _, host := range group.Hosts {
			if touched = touched || lost[host]; s.Racks[host] == "" && !lost[host] {
				outcome.Gaps = append(outcome.Gaps, fmt.Sprintf("the rack of %s, which runs %s, is not known", host, group.key()))
			}
			if down[host] {
				continue
			}
			if result.Up++; !lost[host] {
				result.Left++
			}
		}
		if result.Falls = !group.survives(result.Left); touched {
			outcome.Groups = append(outcome.Groups, result)
		}
	}
	for _, report := range reports {
		outcome.Files, outcome.Capacity = cmp.Or(outcome.Files, report.Files), append(outcome.Capacity, report.Capacity...)
		if report.Error != "" {
			outcome.Gaps = append(outcome.Gaps, "cannot ask "+report.Service+": "+report.Error)
		}
	}
	return outcome
}

// downIn adds to a group's hosts that are down those that the active master has given up on.
func downIn(group Group, reports []Report) map[string]bool {
	down := map[string]bool{}
	for _, host := range group.Down {
		down[host] = true
	}
	for _, report := range reports {
		for _, view := range report.Views {
			for _, worker := range view.Workers {
				if worker.Idle && view.Active && report.key() == group.key() {
					down[worker.Host] = true
				}
			}
		}
	}
	return down
}
