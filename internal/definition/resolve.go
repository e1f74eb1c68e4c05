package definition

import (
	"cmp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/mpack"
)

// Resolve combines packs, and binds extensions to stacks. The order of either list makes
// no difference. A stack passes its own and its added services on to a stack that extends
// it, but not those of its bindings.
func Resolve(packs []*Outline, bindings []Binding) *Tree {
	r := newResolver(slices.Clone(packs))
	r.confine(bindings)
	for _, outline := range r.packs {
		r.examine(outline, mpack.InvalidTarget)
	}
	tree := &Tree{Stacks: map[mpack.Stack]*Stack{}}
	for _, g := range r.stacks() {
		stack := &Stack{Stack: g.stack(), Release: g.release, Active: g.Active, Digest: g.digest, Services: map[string]*Service{}, group: g}
		for _, found := range r.services(g) {
			stack.Services[found.key()] = found.on(stack.Stack, nil)
		}
		tree.Stacks[stack.Stack] = stack
	}
	bound, contested := r.bind(bindings)
	for _, service := range bound {
		tree.Stacks[service.Stack].Services[service.Key] = service
	}
	for at := range contested {
		delete(tree.Stacks[at.stack()].Services, at.key)
	}
	tree.Problems, tree.Warnings = tidy(r.problems), tidy(r.warnings)
	return tree
}

// examine works out all that a pack declares, to find its problems. An addon that
// finds none of its stacks is one with the given code.
func (r *resolver) examine(outline *Outline, homeless mpack.Code) {
	r.problems = append(r.problems, outline.Problems...)
	r.warnings = append(r.warnings, outline.Warnings...)
	r.joinGroups(outline)
	if r.excess[outline] != nil {
		return
	}
	var strays []claim
	// housed has the addons of which some version is for a stack that is there, and wanted the stacks of the rest.
	housed, wanted := map[string]bool{}, map[string][]mpack.Stack{}
	for claimed := range outline.claims {
		for _, place := range claimed.dir.Places {
			r.service(slot{place, claimed.key()})
		}
		switch {
		case !claimed.dir.Addon:
		case slices.ContainsFunc(claimed.dir.Places, r.usable):
			housed[claimed.key()] = true
		default:
			strays = append(strays, claimed)
			for _, place := range claimed.dir.Places {
				wanted[claimed.key()] = append(wanted[claimed.key()], place.stack())
			}
		}
	}
	for _, stray := range strays {
		if housed[stray.key()] {
			continue
		}
		// Its author wants to hear of other mistakes too, even without the stack at hand.
		if parent, _ := parseExtends(stray.declared.Extends); parent.Kind != InStack || r.usable(parent.Place) {
			r.descend(stray, nil)
		}
		if stacks, unreported := wanted[stray.key()]; unreported {
			r.reportStray(stray, stacks, homeless)
			delete(wanted, stray.key())
		}
	}
}

func (r *resolver) joinGroups(outline *Outline) {
	for _, declared := range outline.Groups {
		r.group(declared.Place)
	}
}

func (r *resolver) reportStray(stray claim, wanted []mpack.Stack, code mpack.Code) {
	at := site{stray.pack.Release, mpack.ManifestFile, 0}
	for _, stack := range wanted {
		if g := r.group(placeOf(stack)); g != nil {
			r.follow(at, g.failure, "%s is for %s", stray.declared.Name, g.Place)
			return
		}
	}
	r.fail(at, code, "%s needs the stack %s, which no pack provides", stray.declared.Name, anyOf(wanted, ""))
}

// anyOf lists stacks as alternatives, each followed by a suffix.
func anyOf(stacks []mpack.Stack, suffix string) string {
	var names []string
	for _, stack := range slices.Compact(slices.SortedFunc(slices.Values(stacks), compareStacks)) {
		names = append(names, stack.String()+suffix)
	}
	return strings.Join(names, " or ")
}

func (r *resolver) usable(place Place) bool {
	g := r.group(place)
	return g != nil && g.failure == nil
}

// stacks returns those that can be used.
func (r *resolver) stacks() []*group {
	stacks := []*group{builtIn}
	for _, outline := range r.packs {
		for _, declared := range outline.Groups {
			if declared.Kind == InStack && r.usable(declared.Place) {
				stacks = append(stacks, r.group(declared.Place))
			}
		}
	}
	return stacks
}

// services returns the usable ones that a group declares or inherits.
func (r *resolver) services(g *group) []*lineage {
	var keys []string
	for generation := g; generation != nil; generation = generation.parent {
		keys = append(keys, r.keys[generation.Place]...)
	}
	slices.Sort(keys)
	services := make([]*lineage, 0, len(keys))
	for _, key := range slices.Compact(keys) {
		if found := r.service(slot{g.Place, key}); found != nil && found.failure == nil {
			services = append(services, found)
		}
	}
	return services
}

func (b Binding) extension() Place {
	return Place{Kind: InExtension, Name: b.ExtensionName, Version: b.ExtensionVersion}
}

func compareBindings(a, b Binding) int {
	return cmp.Or(compareStacks(a.Stack(), b.Stack()), compareStacks(a.extension().stack(), b.extension().stack()))
}

// bind returns the services that bindings put on stacks, and the slots that have more than one provider.
func (r *resolver) bind(bindings []Binding) (bound []*Service, contested map[slot]bool) {
	contested = map[slot]bool{}
	var slots []slot
	arrivals := make(map[slot][]*Service, len(bindings))
	for _, binding := range r.validBindings(bindings) {
		for _, found := range r.services(r.group(binding.extension())) {
			at := slot{placeOf(binding.Stack()), found.key()}
			if present := r.service(at); present != nil && present.claim == found.claim {
				continue // an older addon that the stack has without the binding
			}
			if arrivals[at] = append(arrivals[at], found.on(binding.Stack(), &binding)); len(arrivals[at]) == 1 {
				slots = append(slots, at)
			}
		}
	}
	for _, at := range slots {
		// A broken service still has its slot.
		rivals := slices.Clone(r.claims[at])
		if present := r.service(at); present == nil {
			rivals = nil
		} else if present.failure == nil {
			rivals = []claim{present.claim}
		}
		if len(rivals) == 0 && len(arrivals[at]) == 1 {
			bound = append(bound, arrivals[at][0])
			continue
		}
		for _, arrival := range arrivals[at] {
			rivals = append(rivals, arrival.lineage.claim)
		}
		r.contested(at.Place, rivals)
		contested[at] = true
	}
	return bound, contested
}

func (r *resolver) validBindings(bindings []Binding) []Binding {
	bindings = slices.Clone(bindings)
	slices.SortFunc(bindings, compareBindings)
	bindings = slices.DeleteFunc(slices.Compact(bindings), func(b Binding) bool { return !r.fits(b) })
	valid := make([]Binding, 0, len(bindings))
	for i, b := range bindings {
		rival := slices.IndexFunc(bindings[max(i-1, 0):min(i+2, len(bindings))], func(other Binding) bool {
			return other != b && other.Stack() == b.Stack() && other.ExtensionName == b.ExtensionName
		})
		if rival < 0 {
			valid = append(valid, b)
			continue
		}
		r.fail(site{release: r.group(b.extension()).release}, mpack.ResourceConflict,
			"cannot bind %s together with version %s: a stack binds one version of an extension", b, bindings[max(i-1, 0)+rival].ExtensionVersion)
	}
	return valid
}

// fits reports whether a binding's extension and stack are there, and suit each other.
func (r *resolver) fits(b Binding) bool {
	extension, stack := r.group(b.extension()), r.group(placeOf(b.Stack()))
	if extension == nil {
		r.fail(site{}, mpack.InvalidTarget, "cannot bind %s: no pack provides the extension", b)
		return false
	}
	switch at := (site{release: extension.release}); {
	case extension.failure != nil:
		// Its release has a problem that says why.
	case stack == nil:
		r.fail(at, mpack.InvalidTarget, "cannot bind %s: no pack provides the stack", b)
	case stack.failure != nil:
		r.follow(at, stack.failure, "%s is bound to %s", extension.Place, stack.Place)
	case !extension.AnyStack && !slices.ContainsFunc(extension.MinimumStacks, b.Stack().Meets):
		r.fail(site{extension.release, extension.file(), 0}, mpack.VersionIncompatible,
			"cannot bind %s: the extension is for %s", b, cmp.Or(anyOf(extension.MinimumStacks, " (or later)"), "no stack"))
	default:
		return true
	}
	return false
}
