package layout

import (
	"cmp"
	"fmt"
	"slices"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/yamlfile"
)

// demand is what one component asks of the hosts.
type demand struct {
	pack.Component
	service    *Service
	key        string
	candidates []spec.Host
	count      int
	// dormant means that it has no instances, since the component that it is for has at most one.
	dormant bool
	// sound is false once a mistake in it has been reported.
	sound bool
	at    yamlfile.Place
}

func (b *builder) place() {
	var demands []demand
	for _, service := range b.Services {
		demands = append(demands, b.demands(service)...)
	}
	// Those with no choice go first, so that the others can keep out of their way, and then masters.
	// What is beside another goes last.
	turn := func(d demand) int {
		switch {
		case d.Beside != "":
			return 3
		case len(d.candidates) == d.count:
			return 0
		case d.Role != nil || d.Count.Quorum:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(demands, func(a, b demand) int { return cmp.Compare(turn(a), turn(b)) })
	load := map[string]int{}
	for _, d := range demands {
		if d.Beside != "" {
			other := Key(d.service.Name, d.Beside)
			b.Choices.IDs[d.key], b.Choices.Hosts[d.key] = slices.Clone(b.Choices.IDs[other]), append([]string(nil), b.Choices.Hosts[other][:d.count]...)
			d.sound = d.sound && !b.guessed[other]
		} else {
			b.Choices.Hosts[d.key] = b.number(d.key, b.choose(d, load))
			for _, host := range b.Choices.Hosts[d.key] {
				load[host]++
			}
		}
		b.guessed[d.key] = !d.sound
		b.guard(d)
		b.requireSeveralUse(d)
	}
}

// demands works out a component's count after those that it follows from.
func (b *builder) demands(service *Service) (all []demand) {
	components := service.Definition.Components
	written := spellings(service.spec.Components, components, service.at.At("components"), service.Name+" has no component")
	known := map[string]demand{}
	var of func(name string) demand
	of = func(name string) demand {
		if d, done := known[name]; done {
			return d
		}
		spelling := cmp.Or(written[name], name)
		d := demand{Component: components[name], service: service, key: Key(service.Name, name), sound: true, at: service.at.At("components", spelling)}
		var served demand
		if d.Count.WithSeveral != "" {
			served = of(d.Count.WithSeveral)
			d.dormant = served.count < 2
		}
		switch {
		case d.Beside != "":
			d.follow(of(d.Beside))
		case !d.dormant:
			b.count(&d, service.spec.Components[spelling])
		case d.at.Given() && served.sound:
			b.warn("line %d: %s runs only with several of %s, so it has no instances", d.at.Line(), d.key, served.key)
			b.file.Select(service.spec.Components[spelling].Selector, d.at) // for its mistakes
		}
		known[name] = d
		return d
	}
	for _, name := range sortedKeys(components) {
		all = append(all, of(name))
	}
	return all
}

// follow takes over the demand of the component that d is beside.
func (d *demand) follow(other demand) {
	if d.at.Given() {
		d.at.Errorf("%s runs beside each instance of %s, and cannot be placed by itself; take it out of the file", d.key, other.key)
	}
	if d.at, d.dormant = other.at, d.dormant || other.dormant; !d.dormant {
		d.count = other.count
	}
}

// count settles the candidates and the count of a component that is placed by itself.
func (b *builder) count(d *demand, asked spec.Component) {
	d.candidates, d.sound = b.file.Select(asked.Selector, d.at)
	if len(d.candidates) == 0 {
		d.candidates = b.file.Members
	}
	switch previous := len(b.Previous.Hosts[d.key]); {
	case asked.Count != nil:
		d.count = *asked.Count
	case len(asked.Hosts) > 0 || len(d.Count.Default) == 0:
		d.count = len(d.candidates)
	case previous > 0 && previous <= len(d.candidates):
		d.count = previous
	default:
		fitting := slices.IndexFunc(d.Count.Default, func(count int) bool { return count <= len(d.candidates) })
		d.count = d.Count.Default[max(fitting, 0)]
	}
	// A count that could not be read may be what the hosts were meant to go with.
	d.sound = d.sound && (asked.Count != nil || !d.at.Flawed())
	if problem := d.impossible(); problem != "" && d.sound {
		if asked.Count == nil && d.count > d.Count.Min {
			problem += "; name fewer hosts, or give a count to choose among them"
		}
		d.at.At("count").Errorf("%s cannot run on %s: %s", d.key, countHosts(d.count), problem)
		d.sound = false
	}
	// Carry on with the nearest count that works, to find the file's other mistakes.
	d.count = min(max(d.count, d.Count.Min), cmp.Or(d.Count.Max, len(d.candidates)), len(d.candidates))
	d.service.broken = d.service.broken || d.count < d.Count.Min
}

func (d demand) impossible() string {
	switch {
	case d.count < d.Count.Min:
		return fmt.Sprintf("it needs at least %d", d.Count.Min)
	case d.Count.Max > 0 && d.count > d.Count.Max:
		return fmt.Sprintf("its pack allows at most %d", d.Count.Max)
	case d.count > len(d.candidates):
		return fmt.Sprintf("it has only %s to choose from", countHosts(len(d.candidates)))
	}
	return ""
}

func countHosts(count int) string {
	if count == 1 {
		return "1 host"
	}
	return fmt.Sprintf("%d hosts", count)
}

// choose keeps the previous hosts where it can. Each further one is taken from the
// rack that has the fewest, and there it is the host that runs the least. Hosts in maintenance come last.
func (b *builder) choose(d demand, load map[string]int) []string {
	candidates, count := d.candidates, d.count
	racks := map[string]string{}
	for _, host := range candidates {
		racks[host.Name] = host.Rack
	}
	var chosen []string
	taken, inRack := map[string]bool{}, map[string]int{}
	take := func(host string) {
		chosen, taken[host] = append(chosen, host), true
		inRack[racks[host]]++
	}
	for _, host := range b.Previous.Hosts[d.key] {
		if _, allowed := racks[host]; allowed && len(chosen) < count {
			take(host)
		}
	}
	type rankedHost struct {
		name string
		turn int
	}
	rest := slices.DeleteFunc(slices.Clone(candidates), func(host spec.Host) bool { return taken[host.Name] })
	resting := map[string]int{}
	for host, inMaintenance := range b.Maintenance {
		if inMaintenance {
			resting[host] = 1
		}
	}
	if count < len(candidates) {
		slices.SortStableFunc(rest, func(a, b spec.Host) int { return cmp.Or(resting[a.Name]-resting[b.Name], load[a.Name]-load[b.Name]) })
	}
	ranked := make([]rankedHost, len(rest))
	for i, host := range rest {
		ranked[i] = rankedHost{host.Name, inRack[host.Rack]}
		inRack[host.Rack]++
	}
	if count < len(candidates) {
		slices.SortStableFunc(ranked, func(a, b rankedHost) int { return cmp.Or(resting[a.name]-resting[b.name], a.turn-b.turn) })
	}
	for _, host := range ranked[:count-len(chosen)] {
		chosen = append(chosen, host.name)
	}
	return chosen
}

// number gives new hosts their IDs, and returns the chosen ones in the order of those.
func (b *builder) number(key string, chosen []string) []string {
	ids := b.ids(key)
	ever := slices.Clone(b.Choices.IDs[key])
	for _, host := range chosen {
		if ids[host] == 0 {
			ever = append(ever, host)
			ids[host] = len(ever)
		}
	}
	b.Choices.IDs[key] = ever
	return slices.SortedFunc(slices.Values(chosen), func(a, b string) int { return cmp.Compare(ids[a], ids[b]) })
}

func (b *builder) ids(key string) map[string]int {
	ids := map[string]int{}
	for i, host := range b.Choices.IDs[key] {
		if host != "" {
			ids[host] = i + 1
		}
	}
	return ids
}
