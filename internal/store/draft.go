package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
)

// draft turns a mutation into a change, with the hooks that it calls for.
type draft struct {
	store    *Store
	mutation Mutation
	before   *state
	// inventory is before, with the imports so far.
	inventory *state
	change    change
	// named are the releases that the mutation names, by ID or by archive.
	named []string
	// members are those of them that the operation reports on.
	members []string
	// watched are the releases to which any later change makes the plan stale.
	watched []string
	preview Preview
	// services is set for a plan that was made from the catalog.
	services *servicePlan
}

func (s *Store) newDraft(before *state, m Mutation) *draft {
	m.ArchiveDigests, m.ReleaseIDs, m.Bindings = listOf(m.ArchiveDigests), listOf(m.ReleaseIDs), listOf(m.Bindings)
	return &draft{store: s, mutation: m, before: before, inventory: before, change: change{Import: map[string]origin{}}}
}

func (d *draft) archives(ctx context.Context, ids []string) ([]*archive, error) {
	return d.store.archivesOf(ctx, d.store.db, d.inventory, ids)
}

func (d *draft) warn(format string, args ...any) {
	d.preview.Warnings = append(d.preview.Warnings, fmt.Sprintf(format, args...))
}

func (d *draft) mutate(ctx context.Context) error {
	m := d.mutation
	for _, id := range m.ReleaseIDs {
		if r, err := d.before.known(id); err != nil {
			return err
		} else if !r.installed {
			return mpack.Errorf(mpack.NotFound, "%s has been uninstalled; `howdah store import %[1]s` brings it back", id).With("release_id", id)
		}
	}
	arrivals, err := d.importArchives(ctx)
	if err != nil {
		return err
	}
	d.named, d.members = set(arrivals, m.ReleaseIDs), arrivals
	if len(arrivals) == 0 {
		d.members = m.ReleaseIDs
	}
	d.preview.Title = strings.ToLower(string(m.Action)) + " " + summarise(d.named)
	switch m.Action {
	case Update:
		return d.update(ctx, arrivals)
	case Unbind:
		return d.unbind(ctx)
	case Uninstall:
		d.change.Uninstall = d.named
		d.change.Deactivate = slices.DeleteFunc(slices.Clone(d.named), func(id string) bool { return !d.before.releases[id].active })
	default:
		if m.Activate {
			return d.activate(ctx, d.named)
		}
	}
	return nil
}

// importArchives returns the releases of the mutation's archives, new or not.
func (d *draft) importArchives(ctx context.Context) ([]string, error) {
	byID, fresh := map[string]*archive{}, map[string]*archive{}
	for _, digest := range d.mutation.ArchiveDigests {
		a, err := d.store.archive(ctx, d.store.db, digest)
		if errors.Is(err, db.ErrNotFound) || err == nil && d.store.shelf.Verify(ctx, a.Pack) != nil {
			return nil, mpack.Errorf(mpack.NotFound, "the server has no pack with the digest %s; upload it, and for a bundle name its members", digest).
				With("archive_digest", digest)
		} else if err != nil {
			return nil, err
		}
		id := a.ID()
		earlier, known := d.before.releases[id]
		if byID[id] != nil || known && earlier.Archive != digest {
			return nil, mpack.Errorf(mpack.ReleaseConflict, "%s already stands for an archive with other bytes, and always will; give the pack a new version", id).
				With("release_id", id)
		}
		if err := checkServerVersion(a); err != nil {
			return nil, err
		}
		byID[id] = a
		if !earlier.installed {
			fresh[id] = a
		}
	}
	return sortedKeys(byID), d.resolveDependencies(fresh)
}

// activate makes releases and their dependencies active, and adds the mutation's bindings.
func (d *draft) activate(ctx context.Context, ids []string) error {
	closure := d.inventory.closure(ids...)
	d.change.Activate = slices.DeleteFunc(slices.Clone(closure), func(id string) bool { return d.before.releases[id].active })
	chosen, err := d.archives(ctx, closure)
	if err != nil {
		return err
	}
	for _, b := range sortedBindings(d.mutation.Bindings) {
		if supplier(chosen, b) == nil {
			return notSupplied(b, ids)
		}
		if slices.Contains(d.before.bindings, b) {
			continue
		}
		d.change.Bind = append(d.change.Bind, b)
		for _, old := range d.before.bindings {
			if old.Stack() != b.Stack() || old.ExtensionName != b.ExtensionName {
				continue
			}
			if d.mutation.Action != Update {
				return mpack.Errorf(mpack.ResourceConflict, "%s is bound, and only an update can replace it with version %s", old, b.ExtensionVersion).With("binding", old)
			}
			d.change.Unbind = append(d.change.Unbind, old)
		}
	}
	return nil
}

func notSupplied(b definition.Binding, ids []string) error {
	return mpack.Errorf(mpack.InvalidTarget, "the extension %s/%s is not in %s", b.ExtensionName, b.ExtensionVersion, summarise(ids)).With("binding", b)
}

func (d *draft) update(ctx context.Context, arrivals []string) error {
	old := set(d.mutation.ReleaseIDs)
	names := func(ids []string) (names []string) {
		for _, id := range ids {
			names = append(names, packName(id))
		}
		slices.Sort(names)
		return names
	}
	if !slices.Equal(names(old), names(arrivals)) {
		return mpack.Errorf(mpack.InvalidTarget, "an update swaps releases of the same packs, and cannot swap %s for %s", summarise(old), summarise(arrivals))
	}
	for _, id := range old {
		if !d.before.releases[id].active {
			return mpack.Errorf(mpack.InvalidTarget, "%s is not active, so there is nothing to update; enable the release that you want", id).With("release_id", id)
		}
	}
	if d.change.Deactivate = without(old, arrivals); len(d.change.Deactivate) == 0 && len(d.mutation.Bindings) == 0 {
		return mpack.Errorf(mpack.InvalidTarget, "%s is in effect already, so there is nothing to update", summarise(old))
	}
	if err := d.pinTogether(ctx, arrivals); err != nil {
		return err
	}
	d.preview.Title = fmt.Sprintf("update %s to %s", summarise(old), summarise(arrivals))
	if err := d.activate(ctx, arrivals); err != nil {
		return err
	}
	return d.releaseAddons(ctx, arrivals)
}

func (d *draft) unbind(ctx context.Context) error {
	chosen, err := d.archives(ctx, d.inventory.closure(d.named...))
	if err != nil {
		return err
	}
	d.change.Unbind = sortedBindings(d.mutation.Bindings)
	for _, b := range d.change.Unbind {
		if supplier(chosen, b) == nil {
			return notSupplied(b, d.named)
		}
		if !slices.Contains(d.before.bindings, b) {
			return mpack.Errorf(mpack.StalePlan, "the binding of %s is not in effect", b).With("binding", b)
		}
	}
	return nil
}

// findSubjects tells what the change is about from what it only takes along. Enabling a
// dependency or a required service that has no hooks to run comes to the same whoever does
// it first, so plans that share one neither conflict nor make each other stale.
func (d *draft) findSubjects(ctx context.Context) error {
	c, involved := &d.change, d.inventory.closure(d.named...)
	chosen, err := d.archives(ctx, involved)
	if err != nil {
		return err
	}
	var along, essential []string
	if d.services != nil {
		along = without(involved, d.services.selected)
	} else {
		for _, id := range involved {
			along = append(along, d.inventory.releases[id].providers()...)
		}
	}
	for _, b := range slices.Concat(c.Bind, c.Unbind) {
		if a := supplier(chosen, b); a != nil && (d.services == nil || !slices.Contains(along, a.ID())) {
			essential = append(essential, a.ID())
		}
	}
	for _, h := range d.preview.Hooks {
		essential = append(essential, h.Release)
	}
	c.Subjects = set(without(c.Activate, along), essential, sortedKeys(c.Import), c.Deactivate, c.Uninstall)
	d.watched = set(without(d.named, along), c.Subjects)
	return nil
}
