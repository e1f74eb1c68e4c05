package layout

import (
	"cmp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/topology"
	"howdah.dev/howdah/internal/wire"
)

const joinAdvice = "start `howdah agent` there with a token from `howdah token create`"

// checkHosts reports hosts that have not joined, once for each line of the file.
func (b *builder) checkHosts() {
	var unused []string
	for name := range b.Facts {
		if _, listed := b.file.Host(name); !listed {
			unused = append(unused, name)
		}
	}
	var missing, rackless []string
	for i, host := range b.file.Members {
		if _, joined := b.Facts[host.Name]; !joined {
			missing = append(missing, host.Name)
		}
		if host.Unplaced && !host.At.At("rack").Given() {
			rackless = append(rackless, host.Name)
		}
		if lastOfEntry := i+1 == len(b.file.Members) || b.file.Members[i+1].At.Line() != host.At.Line(); lastOfEntry && len(missing) > 0 {
			host.At.At("name").Errorf("no agent has joined as %s (%s)%s", spec.SomeOf(missing), joinAdvice, suggest.Hint(missing[0], unused))
			b.file.Excuse(suggest.Meant(missing[0], unused))
			missing = nil
		}
	}
	if len(rackless) > 0 && len(rackless) < len(b.file.Members) {
		first, _ := b.file.Host(rackless[0])
		b.warn("no rack is given for %s, so Hadoop sees a rack of its own there: %s", spec.SomeOf(rackless), first.Rack)
	}
}

// facts makes some up for a host that has not joined, to find the file's other mistakes.
func (b *builder) facts(host spec.Host) wire.Facts {
	if facts, joined := b.Facts[host.Name]; joined {
		return facts
	}
	return wire.Facts{Address: host.Name, IP: host.Name, CPUs: 1, MemoryMB: 4096, DataDir: "/"}
}

// NamesIn gives all the names by which a daemon may ask about a host.
func NamesIn(facts map[string]wire.Facts) spec.NamesOf {
	return func(host string) []string {
		known := facts[host]
		all := []string{known.IP, known.Address, known.CanonicalName}
		if external := known.External; external != nil {
			all = append(all, external.IP, external.Address, external.Hostname)
		}
		names := []string{host}
		for _, name := range all {
			if name = topology.Spell(name); name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return names
	}
}

func (b *builder) namesOf(host string) []string { return NamesIn(b.Facts)(host) }

// assignRacks also counts a change that moves a host which the cluster already has.
func (b *builder) assignRacks() {
	b.file.AssignRacks(b.namesOf)
	b.Choices.RackMoves = b.Previous.RackMoves
	if slices.ContainsFunc(b.file.Members, func(host spec.Host) bool { return cmp.Or(b.Racks[host.Name], host.Rack) != host.Rack }) {
		b.Choices.RackMoves++
	}
}

func (b *builder) checkAddresses() {
	owners := map[string]string{}
	for _, host := range b.file.Members {
		facts := b.facts(host)
		for _, name := range []string{facts.IP, strings.ToLower(facts.Address)} {
			if owner := owners[name]; owner != "" && owner != host.Name {
				host.At.Errorf("%s and %s both have the address %s; give one of their agents another with --address", owner, host.Name, name)
				break
			}
			owners[name] = host.Name
		}
	}
}

// warnOfIdleHosts catches a host that was added to the file, but to no component's selector.
func (b *builder) warnOfIdleHosts() {
	busy := map[string]bool{}
	for _, hosts := range b.Choices.Hosts {
		for _, host := range hosts {
			busy[host] = true
		}
	}
	var idle []string
	for _, host := range b.file.Members {
		if !busy[host.Name] {
			idle = append(idle, host.Name)
		}
	}
	if len(idle) > 0 && len(busy) > 0 {
		b.warn("no component runs on %s", spec.SomeOf(idle))
	}
}
