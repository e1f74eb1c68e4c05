package store

import (
	"context"
	"slices"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
)

// A pack from before Ambari 3.1 often builds on definitions that came with Ambari itself. What
// cannot be put together without them is left out and told, and the rest of the pack can be used.

// leavesOut reports whether a problem of an older pack costs only what it touches.
func leavesOut(problem definition.Problem) bool { return problem.Err.Code == mpack.InvalidManifest }

// withoutLeftOut drops such problems of the older packs that become active. A rollback brings back those that any had.
func withoutLeftOut(problems []definition.Problem, active []*archive, c change, action Action) []definition.Problem {
	return slices.DeleteFunc(problems, func(problem definition.Problem) bool {
		return leavesOut(problem) && (action == Rollback || slices.Contains(c.Activate, problem.Release)) &&
			slices.ContainsFunc(active, func(a *archive) bool { return a.Older != nil && a.ID() == problem.Release })
	})
}

// hasCommonServices reports whether an older pack, which cannot name dependencies, may build on this one.
func (a *archive) hasCommonServices() bool {
	return slices.ContainsFunc(a.Manifest.Artifacts, func(artifact mpack.Artifact) bool { return artifact.Type == mpack.ServiceDefinitions })
}

// releaseAddons has an update drop the bindings of the older addons that nothing succeeds. A successor
// that lists the stack needs none. If a service in use would go with one, the update is refused as ever.
func (d *draft) releaseAddons(ctx context.Context, arrivals []string) error {
	leaving, err := d.archives(ctx, d.change.Deactivate)
	if err != nil {
		return err
	}
	coming, err := d.archives(ctx, arrivals)
	if err != nil {
		return err
	}
	for _, b := range without(d.before.bindings, d.change.Unbind) {
		if old := supplier(leaving, b); old != nil && supplier(coming, b) == nil {
			if extension, _ := old.extension(b); extension.Addon {
				d.change.Unbind = append(d.change.Unbind, b)
			}
		}
	}
	return nil
}

// describeOlder tells how the older packs of a change are read and used. It refuses to enable one of which nothing is left.
func (d *draft) describeOlder(ctx context.Context, im *impact) error {
	c := d.change
	archives, err := d.archives(ctx, set(d.named, c.Activate))
	if err != nil {
		return err
	}
	for _, a := range slices.DeleteFunc(archives, func(a *archive) bool { return a.Older == nil }) {
		imported, activated := slices.Contains(d.preview.Imports, a.ID()), slices.Contains(c.Activate, a.ID())
		d.warnOfReading(a, imported, activated || slices.Contains(c.Deactivate, a.ID()))
		d.warnOfBindings(a, im.tree)
		if !im.next.releases[a.ID()].installed || slices.Contains(c.Deactivate, a.ID()) || d.mutation.Action == Unbind || d.mutation.Action == Rollback {
			continue
		}
		offerings, err := d.store.offerings(ctx, im.next, []string{a.ID()})
		if err != nil {
			return err
		}
		o := offerings[0]
		if o.problem != nil && activated {
			return mpack.Errorf(o.problem.Code, "%s: %s", a.ID(), o.problem.Message).With("release_id", a.ID())
		}
		if imported || activated {
			d.warnEach(a.ID()+" is used without what this touches", o.leftOut)
		}
		if !activated && d.mutation.Action != Bind {
			d.warnOfOffers(ctx, o, im.next)
		}
		d.adviseBinding(o, im.next)
	}
	return nil
}

func (d *draft) warnOfReading(a *archive, imported, hooksAreDue bool) {
	if imported {
		for _, note := range a.notes() {
			d.warn("%s: %s", a.ID(), note)
		}
	} else if hooksAreDue && len(a.Older.Hooks) > 0 {
		d.warn("no hook of %s is run: %s", a.ID(), mpack.WhyHooksNeverRun)
	}
}

// notes tells how an older pack is read. It is nil for any other.
func (a *archive) notes() (notes []string) {
	if a.Older == nil {
		return nil
	}
	for _, note := range a.Older.Notes {
		notes = append(notes, note.Error())
	}
	for _, warning := range a.outline.Warnings {
		notes = append(notes, warning.Err.Error())
	}
	const most = 60
	return abridge(notes, most)
}

func (d *draft) warnOfBindings(a *archive, tree *definition.Tree) {
	for _, b := range d.change.Bind {
		extension, own := a.extension(b)
		if !own || slices.Contains(d.change.Deactivate, a.ID()) {
			continue
		}
		switch {
		case extension.WrittenFor(b.Stack()):
		case !brings(tree, b):
			d.warn("the binding of %s brings no service; `howdah pack inspect` says why", b)
		default:
			d.warn("%s/%s was written for %s: on %s its scripts find none of that stack's own packages, paths and hooks",
				b.ExtensionName, b.ExtensionVersion, definition.AnyOf(extension.MinimumStacks), b.Stack())
		}
	}
}

func brings(tree *definition.Tree, b definition.Binding) bool {
	if stack := tree.Stacks[b.Stack()]; stack != nil {
		for _, service := range stack.Services {
			if service.Binding != nil && *service.Binding == b {
				return true
			}
		}
	}
	return false
}

// warnOfOffers tells at the import which services could not run.
func (d *draft) warnOfOffers(ctx context.Context, o *offering, next *state) {
	told := map[string]bool{}
	for _, offered := range o.offers {
		if !told[offered.Digest] && !o.enabled(next, offered) && d.services == nil {
			told[offered.Digest] = true
			d.warnOfObstacles(ctx, offered.Service)
		}
	}
}

// adviseBinding gives the command for a pack that was written for no stack here, and is bound to none.
func (d *draft) adviseBinding(o *offering, next *state) {
	if slices.ContainsFunc(o.offers, func(offered offer) bool { return offered.Binding != nil && o.enabled(next, offered) }) {
		return
	}
	for _, offered := range o.offers {
		if offered.Stack != definition.BuiltInStack || offered.Binding == nil {
			continue
		}
		if extension, _ := o.archive.extension(*offered.Binding); !extension.WrittenFor(offered.Stack) {
			d.warn("%s is for %s, which this server does not have; to use it beside the built-in services, run `%s`",
				o.archive.ID(), definition.AnyOf(extension.MinimumStacks), definition.BindCommand(o.archive.ID()))
			return
		}
	}
}
