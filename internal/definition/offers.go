package definition

import (
	"cmp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/mpack"
)

// Offers returns what a pack would put on each active stack that it fits, sorted by service
// and stack. It is resolved with the given others, such as its dependencies and the providers
// of stacks. The problems are the pack's alone: those of the others count only if it builds on
// what they break. Of several versions of an extension, a stack is offered the newest that fits.
//
// An older pack's addon or extension that fits no stack is offered on every one that lacks its
// services. So is it wherever one of the bindings that are in effect has put it.
func Offers(pack *Outline, with []*Outline, inEffect ...Binding) ([]Offer, []Problem) {
	// Of two outlines of one archive, the resolver keeps the first.
	r := newResolver(append([]*Outline{pack}, with...))
	// A cycle is reported where it is entered, so the pack's own groups come first.
	r.joinGroups(pack)
	var bindings []Binding
	for _, stack := range r.stacks() {
		if stack.Active {
			bindings = append(bindings, bindingsFor(pack, stack.stack())...)
		}
	}
	if pack.Older {
		bindings = r.bindElsewhere(pack, bindings, inEffect)
	}
	reached, within := r.confine(bindings).reach(pack)
	r.examine(pack, mpack.VersionIncompatible)
	if !within {
		return nil, r.problemsOf(pack)
	}

	var offers []Offer
	for _, at := range reached {
		if at.Kind != InStack || !r.usable(at.Place) || !r.group(at.Place).Active {
			continue
		}
		if found := r.service(at); found != nil && found.failure == nil && found.pack.Release == pack.Release {
			offers = append(offers, Offer{Service: found.on(at.stack(), nil), Bindings: []Binding{}})
		}
	}
	bound, contested := r.bind(bindings)
	offers = slices.DeleteFunc(offers, func(o Offer) bool { return contested[slot{placeOf(o.Stack), o.Key}] })
	for _, service := range bound {
		if service.Release == pack.Release {
			offers = append(offers, Offer{Service: service, Bindings: []Binding{*service.Binding}})
		}
	}
	slices.SortFunc(offers, func(a, b Offer) int { return cmp.Or(strings.Compare(a.Key, b.Key), compareStacks(a.Stack, b.Stack)) })

	problems := r.problemsOf(pack)
	if len(offers) == 0 && len(problems) == 0 && len(bindings) == 0 {
		return nil, r.explainNoOffer(pack)
	}
	return offers, problems
}

func (r *resolver) problemsOf(pack *Outline) []Problem {
	return tidy(slices.DeleteFunc(r.problems, func(p Problem) bool { return p.Release != pack.Release }))
}

// bindingsFor binds the newest version that fits a stack, of each of a pack's active extensions.
func bindingsFor(pack *Outline, stack mpack.Stack) []Binding {
	var bindings []Binding
	for _, g := range pack.Groups {
		if g.Kind != InExtension || g.Addon || !g.Active || !slices.ContainsFunc(g.MinimumStacks, stack.Meets) {
			continue
		}
		binding := Binding{StackName: stack.Name, StackVersion: stack.Version, ExtensionName: g.Name, ExtensionVersion: g.Version}
		if i := slices.IndexFunc(bindings, func(b Binding) bool { return b.ExtensionName == g.Name }); i < 0 {
			bindings = append(bindings, binding)
		} else if compareBindings(bindings[i], binding) < 0 {
			bindings[i] = binding
		}
	}
	return bindings
}

// explainNoOffer says which stacks the pack's addons and extensions want. A pack with
// neither is a foundation for others, and has no problem.
func (r *resolver) explainNoOffer(pack *Outline) []Problem {
	r.problems = nil
	for claimed := range pack.claims {
		if !claimed.dir.Addon || claimed.declared.Deleted {
			continue
		}
		var inactive []mpack.Stack
		for _, place := range claimed.dir.Places {
			if r.usable(place) && !r.group(place).Active {
				inactive = append(inactive, place.stack())
			}
		}
		if len(inactive) > 0 {
			r.fail(site{pack.Release, mpack.ManifestFile, 0}, mpack.VersionIncompatible,
				"%s needs the stack %s, which is not active", claimed.declared.Name, anyOf(inactive, ""))
		}
	}
	for _, g := range pack.Groups {
		switch at := (site{pack.Release, g.file(), 0}); {
		case g.Kind != InExtension || len(r.keys[g.Place]) == 0:
		case !g.Active:
			r.fail(at, mpack.VersionIncompatible, "%s is not active", g.Place)
		case g.AnyStack:
			r.fail(at, mpack.ResourceConflict, "every stack has a service of %s already", g.Place)
		case len(g.MinimumStacks) == 0:
			r.fail(at, mpack.VersionIncompatible, "%s lists no stack under <prerequisites><min-stack-versions>", g.Place)
		default:
			r.explainNoStack(at, g)
		}
	}
	return tidy(r.problems)
}

func (r *resolver) explainNoStack(at site, extension Group) {
	for _, outline := range r.packs {
		for _, stack := range outline.Stacks {
			if g := r.group(placeOf(stack)); g.failure != nil && slices.ContainsFunc(extension.MinimumStacks, stack.Meets) {
				r.follow(at, g.failure, "%s is for %s", extension.Place, g.Place)
				return
			}
		}
	}
	r.fail(at, mpack.VersionIncompatible, "%s needs the stack %s, and no pack provides one that is active",
		extension.Place, anyOf(extension.MinimumStacks, " (or later)"))
}
