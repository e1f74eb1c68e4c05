package doctor

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"howdah.dev/howdah/internal/agent/port"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
)

// firstUnreserved is the lowest port that whoever runs the check can try.
const firstUnreserved = 1024

// checkPorts tries the ports that something here will need and does not hold yet.
func (h *Host) checkPorts(ctx context.Context) (findings []Finding) {
	var free, held []int
	try := func(p render.Port, lowPorts bool, severity Severity) {
		if failure := port.Check(ctx, p, lowPorts); failure == nil {
			free = append(free, p.Number)
		} else {
			finding := asFinding(failure)
			finding.Severity = severity
			findings = append(findings, finding)
		}
	}
	for _, number := range h.options.Ports {
		try(render.Port{Name: "--port", Number: number}, true, Problem)
	}
	for _, saved := range h.state.Instances {
		s := saved.Summary()
		for _, p := range s.Ports {
			if p.Name = s.String() + " " + p.Name; s.Running {
				held = append(held, p.Number)
			} else {
				try(p, s.LowPorts, Problem)
			}
		}
	}
	// Any service may yet be placed here. Without the agent's records, its own would look like strangers.
	if len(h.state.Instances) == 0 && h.unread == nil && h.options.Packs != nil {
		for _, p := range defaultPorts(h.options.Packs) {
			if p.Number >= firstUnreserved && !slices.Contains(h.options.Ports, p.Number) {
				try(p, false, Warning)
			}
		}
	}
	if len(held) > 0 {
		findings = append(findings, ok("running services have %s", list(distinct(held))))
	}
	if len(free) > 0 {
		findings = append(findings, ok("free: %s", list(distinct(free))))
	}
	return findings
}

// defaultPorts lists the ports that a store's services use unless they are told otherwise.
func defaultPorts(store fs.FS) (ports []render.Port) {
	files, _ := fs.Glob(store, "mpacks/*/services/*/*/"+pack.ServiceFile)
	for _, file := range files {
		var service struct {
			Name   string
			Config map[string]struct {
				Properties map[string]struct{ Type, Default string }
			}
		}
		if content, err := fs.ReadFile(store, file); err != nil || yaml.Unmarshal(content, &service) != nil {
			continue
		}
		for configType, config := range service.Config {
			for key, property := range config.Properties {
				if number, err := strconv.Atoi(property.Default); err == nil && property.Type == pack.TypePort {
					ports = append(ports, render.Port{Name: "a default of " + service.Name, Number: number, Setting: configType + "/" + key})
				}
			}
		}
	}
	slices.SortFunc(ports, func(a, b render.Port) int { return cmp.Or(a.Number-b.Number, cmp.Compare(a.Setting, b.Setting)) })
	return slices.CompactFunc(ports, func(a, b render.Port) bool { return a.Number == b.Number })
}

func distinct(numbers []int) []int { return slices.Compact(slices.Sorted(slices.Values(numbers))) }
