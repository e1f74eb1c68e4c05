// Package rebind chooses the bindings that a front end asks for when it installs or updates packs.
package rebind

import (
	"slices"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/mpack"
)

// AsPack lets an imported release stand where an uploaded one can.
func AsPack(r client.Release) client.UploadedPack {
	return client.UploadedPack{ArchiveDigest: r.ArchiveDigest, Name: r.Name, Version: r.Version, Extensions: r.Extensions, Stacks: r.Stacks}
}

// Supplies reports whether a binding is that of one of a release's extensions.
func Supplies(release client.Release, binding client.ExtensionBinding) bool {
	return slices.ContainsFunc(release.Extensions, func(extension client.StackExtension) bool {
		return extension.Name == binding.ExtensionName && extension.Version == binding.ExtensionVersion
	})
}

// Extensions lists the newest first.
func Extensions(packs []client.UploadedPack) (extensions []client.StackExtension) {
	for _, pack := range packs {
		extensions = append(extensions, pack.Extensions...)
	}
	slices.SortStableFunc(extensions, func(a, b client.StackExtension) int { return mpack.CompareVersions(b.Version, a.Version) })
	return extensions
}

// Bind binds to each stack the first extension of that name that fits it, if one does.
func Bind(extensions []client.StackExtension, name string, stacks []client.Stack) []client.ExtensionBinding {
	return bind(extensions, name, stacks, writtenFor)
}

// BindAnywhere is Bind, except that an older pack's extension also goes to a stack that it was not written for.
func BindAnywhere(extensions []client.StackExtension, name string, stacks []client.Stack) []client.ExtensionBinding {
	return bind(extensions, name, stacks, writtenFor, func(extension client.StackExtension, _ client.Stack) bool { return extension.AnyStack })
}

// bind tries each rule in turn. An addon is on the stacks that it was written for without a binding.
func bind(extensions []client.StackExtension, name string, stacks []client.Stack, rules ...func(client.StackExtension, client.Stack) bool) (bindings []client.ExtensionBinding) {
	for _, stack := range stacks {
		i := -1
		for _, fits := range rules {
			if i < 0 {
				i = slices.IndexFunc(extensions, func(extension client.StackExtension) bool { return extension.Name == name && fits(extension, stack) })
			}
		}
		if i < 0 || extensions[i].Addon && writtenFor(extensions[i], stack) {
			continue
		}
		binding := client.ExtensionBinding{StackName: stack.Name, StackVersion: stack.Version, ExtensionName: name, ExtensionVersion: extensions[i].Version}
		if !slices.Contains(bindings, binding) {
			bindings = append(bindings, binding)
		}
	}
	return bindings
}

// Added reports whether one of the stacks has the older addon of that name without a binding.
func Added(extensions []client.StackExtension, name string, stacks []client.Stack) bool {
	return slices.ContainsFunc(extensions, func(extension client.StackExtension) bool {
		return extension.Name == name && extension.Addon && slices.ContainsFunc(stacks, func(stack client.Stack) bool { return writtenFor(extension, stack) })
	})
}

// writtenFor reports whether an extension's author meant it for a stack.
func writtenFor(extension client.StackExtension, stack client.Stack) bool {
	if extension.Addon {
		return slices.Contains(extension.MinimumStacks, stack)
	}
	return slices.ContainsFunc(extension.MinimumStacks, func(minimum client.Stack) bool { return mpack.Stack(stack).Meets(mpack.Stack(minimum)) })
}

// Move adds to bindings a successor's for each current one of the old releases.
func Move(bindings, current []client.ExtensionBinding, old []client.Release, successors []client.UploadedPack) []client.ExtensionBinding {
	extensions := Extensions(successors)
	for _, binding := range current {
		if !slices.ContainsFunc(old, func(release client.Release) bool { return Supplies(release, binding) }) {
			continue
		}
		for _, moved := range BindAnywhere(extensions, binding.ExtensionName, []client.Stack{binding.Stack()}) {
			if !slices.Contains(bindings, moved) {
				bindings = append(bindings, moved)
			}
		}
	}
	return bindings
}
