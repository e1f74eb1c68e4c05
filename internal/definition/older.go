package definition

import (
	"cmp"
	"path"
	"slices"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// Packs from before Ambari 3.1 were written for stacks, such as HDP, that are not to be had.
// Their extensions can therefore be bound to any stack, and each of their addons is also an
// extension, of the service's name and version. Bindings thus serve for both.

// canName reports whether the directories of a stack or an extension have a name and a version.
func (r *reader) canName(place Place) bool {
	if r.Older {
		return mpack.ValidOlderName(place.Name) && mpack.ValidOlderVersion(place.Version)
	}
	return mpack.ValidName(place.Name) && mpack.ValidVersion(place.Version)
}

// overlays reports whether the directory of a stack only adds to one that Ambari 2 was to have already.
func (r *reader) overlays(dir folder, place Place) bool {
	_, described := findFile(dir.files, metainfo.File)
	return r.Older && place.Kind == InStack && !described
}

func (r *reader) overlay(dir folder, place Place) {
	r.warn(dir.path, "it has no %s, so its services are read as addons to %s, and its other files are ignored", metainfo.File, place)
	for service := range dir.below("services").folders() {
		if r.takeServices(1, service.path) {
			r.directory(service, service.name(), Directory{Places: []Place{place}, Addon: true, Label: place.Version})
		}
	}
}

// extendAddons makes an extension of each addon.
func (r *reader) extendAddons() {
	for i := range r.Directories {
		dir := &r.Directories[i]
		if !dir.Addon || r.excess != nil {
			continue
		}
		place := Place{Kind: InExtension, Name: dir.Services[0].Name, Version: dir.Label}
		if !mpack.ValidOlderVersion(place.Version) {
			place.Version = mpack.NoVersion
		}
		if !r.canName(place) || slices.ContainsFunc(r.Groups, func(g Group) bool { return g.Place == place }) {
			r.warn(dir.Path, "it cannot be bound to other stacks, since it cannot be named %s", path.Join(place.Name, place.Version))
			continue
		}
		group := Group{Place: place, Path: dir.Path, Active: true, AnyStack: true, Addon: true}
		for _, listed := range dir.Places {
			group.MinimumStacks = append(group.MinimumStacks, listed.stack())
		}
		if r.takeVersion(InExtension, dir.Path) {
			dir.Places = append(dir.Places, place)
			r.Groups, r.Extensions = append(r.Groups, group), append(r.Extensions, group.extension())
		}
	}
}

// WrittenFor reports whether the extension's author meant it for a stack.
func (e Extension) WrittenFor(stack mpack.Stack) bool {
	if e.Addon {
		return slices.Contains(e.MinimumStacks, stack)
	}
	return slices.ContainsFunc(e.MinimumStacks, stack.Meets)
}

// AnyOf names stacks as alternatives, such as those that an extension was written for.
func AnyOf(stacks []mpack.Stack) string { return cmp.Or(anyOf(stacks, ""), "an unnamed stack") }

// bindElsewhere adds to the bindings that fit an older pack those that it was not written for.
func (r *resolver) bindElsewhere(pack *Outline, fitting, inEffect []Binding) []Binding {
	stacks := slices.DeleteFunc(r.stacks(), func(stack *group) bool { return !stack.Active })
	housed, newest := map[string]bool{}, map[string]*group{}
	for _, extension := range pack.Extensions {
		if slices.ContainsFunc(stacks, func(stack *group) bool { return extension.WrittenFor(stack.stack()) }) {
			housed[extension.Name] = true
		}
		// They are sorted, so the last stays. One that is broken gives way to any that is not.
		g := r.group(Place{Kind: InExtension, Name: extension.Name, Version: extension.Version})
		if g.Active && (newest[g.Name] == nil || len(r.services(g)) > 0) {
			newest[g.Name] = g
		}
	}
	bindings := slices.Clone(inEffect)
	add := func(b Binding) {
		if !slices.ContainsFunc(bindings, func(other Binding) bool { return other.Stack() == b.Stack() && other.ExtensionName == b.ExtensionName }) {
			bindings = append(bindings, b)
		}
	}
	for _, b := range fitting {
		add(b)
	}
	for _, extension := range pack.Extensions {
		g := newest[extension.Name]
		if housed[extension.Name] || g == nil || g.Version != extension.Version {
			continue
		}
		for _, stack := range stacks {
			if !slices.ContainsFunc(r.keys[g.Place], func(key string) bool { return r.service(slot{stack.Place, key}) != nil }) {
				add(Binding{StackName: stack.Name, StackVersion: stack.Version, ExtensionName: g.Name, ExtensionVersion: g.Version})
			}
		}
	}
	return slices.DeleteFunc(bindings, func(b Binding) bool { return !r.usable(placeOf(b.Stack())) })
}

// BindCommand is what puts the addons and extensions of an older pack on the built-in stack.
func BindCommand(release string) string {
	return "howdah store bind " + release + " --stack " + BuiltInStack.String()
}
