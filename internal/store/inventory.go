package store

import (
	"context"
	"slices"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/mpack/signature"
	"howdah.dev/howdah/internal/operation"
)

func (st *state) release(a *archive) Release {
	release := st.bareRelease(a)
	release.Contributions = a.Contributions()
	return release
}

// bareRelease has no contributions.
func (st *state) bareRelease(a *archive) Release {
	r := st.releases[a.ID()]
	if r.Dependencies == nil {
		r.Dependencies = map[string]Provider{}
	}
	return Release{
		SchemaVersion: schemaVersion, ID: a.ID(), ArchiveDigest: a.Digest, ManifestJSON: a.ManifestJSON,
		Contributions: []mpack.Contribution{}, Dependencies: r.Dependencies, Installed: r.installed,
	}
}

// inventory returns the archive of every release that was ever imported, by name and then from old to new.
func (s *Store) inventory(ctx context.Context) (*state, []*archive, error) {
	now, err := s.current(ctx, s.db)
	if err != nil {
		return nil, nil, err
	}
	ids := sortedKeys(now.releases)
	slices.SortFunc(ids, compareReleases)
	archives, err := s.archivesOf(ctx, s.db, now, ids)
	return now, archives, err
}

// Releases lists the inventory, and those that have left it.
func (s *Store) Releases(ctx context.Context) ([]Release, error) {
	now, archives, err := s.inventory(ctx)
	releases := make([]Release, len(archives))
	for i, a := range archives {
		releases[i] = now.release(a)
	}
	return releases, err
}

// Release returns one release, uninstalled or not.
func (s *Store) Release(ctx context.Context, id string) (Release, error) {
	now, a, err := s.findRelease(ctx, id)
	if err != nil {
		return Release{}, err
	}
	return now.release(a), nil
}

func (s *Store) findRelease(ctx context.Context, id string) (*state, *archive, error) {
	now, err := s.current(ctx, s.db)
	if err != nil {
		return nil, nil, err
	}
	r, err := now.known(id)
	if err != nil {
		return nil, nil, err
	}
	a, err := s.archive(ctx, s.db, r.Archive)
	return now, a, err
}

// Packs sums up every release, by name and then from old to new.
func (s *Store) Packs(ctx context.Context) ([]Pack, error) {
	now, archives, err := s.inventory(ctx)
	if err != nil {
		return nil, err
	}
	offerings, err := s.available(ctx, now)
	if err != nil {
		return nil, err
	}
	byID := map[string]*offering{}
	for _, o := range offerings {
		byID[o.archive.ID()] = o
	}
	signers, err := s.signers(ctx)
	if err != nil {
		return nil, err
	}
	packs := make([]Pack, len(archives))
	for i, a := range archives {
		r := now.releases[a.ID()]
		packs[i] = Pack{
			ID: a.ID(), Name: a.Manifest.Name, Version: a.Manifest.Version, Description: a.Manifest.Description, Archive: a.Digest, Size: a.Size,
			Installed: r.installed, Active: r.active, BuiltIn: slices.Contains(signers[a.Digest], builtInSigner), Signers: keyIDs(signers[a.Digest]),
			Dependencies: r.providers(), Hooks: a.Manifest.Hooks, Extensions: a.outline.Extensions, Stacks: a.outline.Stacks, Notes: a.notes(),
		}
		if packs[i].Caveat, err = s.caveat(ctx, now, a.ID()); err != nil {
			return nil, err
		}
		if o := byID[a.ID()]; o != nil && o.problem != nil {
			packs[i].Problem = o.problem.Message
		} else if o != nil {
			packs[i].Notes = append(packs[i].Notes, abridge(o.leftOut, shownInPlan)...)
			for _, offered := range o.offers {
				packs[i].Services = append(packs[i].Services, PackService{
					Name: offered.Name, Label: offered.Label, Stack: offered.Stack, Enabled: o.enabled(now, offered),
					Scripted: offered.Scripted, Obstacles: abridge(s.reasonsAgainst(ctx, offered.Service), shownInPlan),
				})
			}
		}
	}
	return packs, nil
}

func keyIDs(signers []string) (ids []string) {
	for _, signer := range signers {
		if key, err := signature.ParseKey([]byte(signer)); err == nil {
			ids = append(ids, key.ID())
		}
	}
	return ids
}

// Bindings lists the bindings in effect.
func (s *Store) Bindings(ctx context.Context) (Bindings, error) {
	now, err := s.current(ctx, s.db)
	if err != nil {
		return Bindings{}, err
	}
	bindings := Bindings{SchemaVersion: schemaVersion, Items: listOf(now.bindings), Managed: now.revision >= 0}
	if bindings.Managed {
		bindings.Revision, bindings.EffectiveSnapshot = new(now.revision), new(now.snapshot)
	}
	return bindings, nil
}

// Stacks lists those in effect that a new cluster can use.
func (s *Store) Stacks(ctx context.Context) ([]mpack.Stack, error) {
	effective, err := s.Effective(ctx, s.db)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(sortedStacks(effective.tree), func(stack mpack.Stack) bool { return !effective.tree.Stacks[stack].Active }), nil
}

// Usages tells what keeps a release from being uninstalled.
func (s *Store) Usages(ctx context.Context, id string) (Usages, error) {
	now, a, err := s.findRelease(ctx, id)
	if err != nil {
		return Usages{}, err
	}
	blockers := []Blocker{}
	for _, other := range now.installed() {
		if slices.Contains(now.releases[other].providers(), id) {
			blockers = append(blockers, Blocker{Type: "PACKAGE_DEPENDENCY", ReleaseID: other})
		}
	}
	claims, err := operation.Claims(ctx, s.db)
	if err != nil {
		return Usages{}, err
	}
	for _, claim := range claims {
		if claim.Scope == releasePrefix+id {
			blockers = append(blockers, Blocker{Type: "LIFECYCLE_OPERATION", OperationID: claim.OperationID})
		}
	}
	if now.releases[id].active {
		if blockers, err = s.usesOfActive(ctx, now, a, blockers); err != nil {
			return Usages{}, err
		}
	}
	return Usages{
		SchemaVersion: schemaVersion, ReleaseID: id, Blockers: blockers, CanUninstall: now.releases[id].installed && len(blockers) == 0,
		ArchiveRetention: "REFERENCES_AND_RECOVERY_POLICY", CatalogRevision: now.revision,
	}, nil
}

// usesOfActive adds what would go, change or break in the definitions without the release.
func (s *Store) usesOfActive(ctx context.Context, now *state, a *archive, blockers []Blocker) ([]Blocker, error) {
	effective, err := s.view(ctx, s.db, now)
	if err != nil {
		return nil, err
	}
	rest, err := s.archivesOf(ctx, s.db, now, without(now.active(), []string{a.ID()}))
	if err != nil {
		return nil, err
	}
	remaining := definition.Resolve(outlines(rest), now.bindings)
	for _, b := range now.bindings {
		if _, supplied := a.extension(b); supplied || slices.Contains(a.outline.Stacks, b.Stack()) {
			blockers = append(blockers, Blocker{Type: "BINDING", Binding: &b})
		}
	}
	for _, problem := range newProblems(effective.tree, remaining) {
		if blocker := (Blocker{Type: "PACKAGE_DEPENDENCY", ReleaseID: problem.Release}); problem.Release != "" && !slices.Contains(blockers, blocker) {
			blockers = append(blockers, blocker)
		}
	}
	clusters, err := s.config.Clusters(ctx, s.db)
	for _, cluster := range clusters {
		if slices.Contains(a.outline.Stacks, cluster.Stack) {
			blockers = append(blockers, Blocker{Type: "CLUSTER_STACK", ClusterID: cluster.ID, ClusterName: cluster.Name, Stack: cluster.Stack.String()})
		}
		for _, key := range sortedKeys(cluster.Services) {
			before, after := find(effective.tree, cluster.Stack, key), find(remaining, cluster.Stack, key)
			if before != nil && (after == nil || after.Digest != before.Digest) {
				blockers = append(blockers, Blocker{Type: "DEPLOYED_SERVICE", ClusterID: cluster.ID, ServiceName: before.Name})
			}
		}
	}
	return blockers, err
}
