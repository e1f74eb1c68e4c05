package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
)

// impact is what a change would do if it were published now.
type impact struct {
	next *state
	// stacks lists those that come or go, or whose own files change.
	stacks   []stackShift
	services []serviceShift
	// clusters names those that run something that changes.
	clusters []string
	tree     *definition.Tree
}

// stackShift and serviceShift have a nil before for what comes, and a nil after for what goes.
type stackShift struct {
	stack         mpack.Stack
	before, after *definition.Stack
}

type serviceShift struct {
	before, after *definition.Service
	clusters      []Cluster
}

func (s serviceShift) either() *definition.Service { return cmp.Or(s.after, s.before) }

// assess works out the impact of a change, and refuses one that must not be published.
// It runs for a plan, at its acceptance, before its hooks, and just before it is published.
func (s *Store) assess(ctx context.Context, before *state, c change, m Mutation) (*impact, error) {
	im := &impact{next: before.with(c), clusters: []string{}}
	if err := im.next.checkDependents(); err != nil {
		return nil, err
	}
	arriving, err := s.archivesOf(ctx, s.db, im.next, set(sortedKeys(c.Import), c.Activate))
	if err != nil {
		return nil, err
	}
	if err := s.requireTrusted(ctx, arriving); err != nil {
		return nil, err
	}
	current, err := s.view(ctx, s.db, before)
	if err != nil {
		return nil, err
	}
	if im.tree = current.tree; im.next.snapshot == before.snapshot {
		return im, nil
	}
	active, err := s.archivesOf(ctx, s.db, im.next, im.next.active())
	if err != nil {
		return nil, err
	}
	im.tree = definition.Resolve(outlines(active), im.next.bindings)
	if err := s.checkVersions(ctx, arriving, active, im.next); err != nil {
		return nil, err
	}
	if err := s.checkBound(ctx, before, im.next, c, active); err != nil {
		return nil, err
	}
	for _, a := range arriving {
		if err := checkStacks(a, im.tree); err != nil && im.next.releases[a.ID()].active {
			return nil, err
		}
	}
	if problems := withoutLeftOut(newProblems(current.tree, im.tree), active, c, m.Action); len(problems) > 0 {
		return nil, refuseProblems(problems, c)
	}
	im.compare(current.tree)
	clusters, err := s.config.Clusters(ctx, s.db)
	if err != nil {
		return nil, err
	}
	return im, im.checkClusters(clusters, m)
}

// checkVersions allows one active release of a pack. A built-in pack and someone
// else's may share a name, as long as they provide different definitions.
func (s *Store) checkVersions(ctx context.Context, arriving, active []*archive, next *state) error {
	byName := map[string][]*archive{}
	for _, a := range active {
		byName[a.Manifest.Name] = append(byName[a.Manifest.Name], a)
	}
	for _, a := range arriving {
		for _, other := range byName[a.Manifest.Name] {
			if other.Digest == a.Digest || !next.releases[a.ID()].active {
				continue
			}
			signers, err := s.signers(ctx)
			if err != nil {
				return err
			}
			if slices.Contains(signers[a.Digest], builtInSigner) == slices.Contains(signers[other.Digest], builtInSigner) {
				cause := ""
				if needy := slices.IndexFunc(arriving, func(c *archive) bool { return slices.Contains(next.releases[c.ID()].providers(), a.ID()) }); needy >= 0 {
					cause = ", which " + arriving[needy].ID() + " has depended on since its import"
				}
				return mpack.Errorf(mpack.ResourceConflict, "a pack has one active release, and this would add %s%s; to replace %s, update it", a.ID(), cause, other.ID()).
					With("release_id", other.ID())
			}
		}
	}
	return nil
}

// checkBound refuses to take away an extension that stays bound.
func (s *Store) checkBound(ctx context.Context, before, next *state, c change, active []*archive) error {
	leaving, err := s.archivesOf(ctx, s.db, before, c.Deactivate)
	if err != nil {
		return err
	}
	for _, b := range next.bindings {
		if old := supplier(leaving, b); old != nil && supplier(active, b) == nil {
			advice := "unbind it first"
			if len(c.Uninstall) == 0 {
				advice += ", or bind its successor in the update"
			}
			return mpack.Errorf(mpack.ResourceInUse, "%s is bound, and would go with %s; %s", b, old.ID(), advice).With("binding", b)
		}
	}
	return nil
}

func checkStacks(a *archive, tree *definition.Tree) error {
	var wanted []string
	for _, minimum := range a.Manifest.Prerequisites.MinStacks {
		for stack := range tree.Stacks {
			if stack.Meets(minimum) {
				return nil
			}
		}
		wanted = append(wanted, minimum.String())
	}
	if wanted == nil {
		return nil
	}
	return mpack.Errorf(mpack.VersionIncompatible, "%s needs one of these stacks, or a later version of it: %s", a.ID(), summarise(wanted)).With("release_id", a.ID())
}

// newProblems overlooks those that are there already, so that a broken pack can be put right and blocks no other.
func newProblems(current, candidate *definition.Tree) []definition.Problem {
	known := map[string]bool{}
	for _, problem := range current.Problems {
		known[explain(problem)] = true
	}
	return slices.DeleteFunc(slices.Clone(candidate.Problems), func(problem definition.Problem) bool { return known[explain(problem)] })
}

// refuseProblems words the problems that a change would cause, by the one that is nearest to it.
func refuseProblems(problems []definition.Problem, c change) error {
	own := slices.IndexFunc(problems, func(p definition.Problem) bool {
		return slices.Contains(c.Activate, p.Release) || slices.Contains(c.Subjects, p.Release)
	})
	problem := problems[max(own, 0)]
	refusal := mpack.Errorf(problem.Err.Code, "%s", explain(problem))
	if own < 0 && len(c.Deactivate) > 0 && refusal.Code != mpack.ResourceConflict {
		refusal = mpack.Errorf(mpack.ResourceInUse, "another pack relies on %s, and would break: %s", summarise(c.Deactivate), refusal.Message)
	}
	return refusal.With("release_id", problem.Release)
}

func explain(problem definition.Problem) string {
	if problem.Release == "" {
		return problem.Err.Error()
	}
	return problem.Release + ": " + problem.Err.Error()
}

func sortedStacks(trees ...*definition.Tree) []mpack.Stack {
	var stacks []mpack.Stack
	for _, tree := range trees {
		stacks = slices.AppendSeq(stacks, maps.Keys(tree.Stacks))
	}
	slices.SortFunc(stacks, func(a, b mpack.Stack) int { return compareReleases(a.String(), b.String()) })
	return slices.Compact(stacks)
}

func (im *impact) compare(current *definition.Tree) {
	for _, stack := range sortedStacks(current, im.tree) {
		before, after := current.Stacks[stack], im.tree.Stacks[stack]
		if before == nil || after == nil || before.Digest != after.Digest {
			im.stacks = append(im.stacks, stackShift{stack, before, after})
		}
		old, next := cmp.Or(before, &definition.Stack{}).Services, cmp.Or(after, &definition.Stack{}).Services
		for _, key := range set(sortedKeys(old), sortedKeys(next)) {
			if old[key] == nil || next[key] == nil || old[key].Digest != next[key].Digest {
				im.services = append(im.services, serviceShift{before: old[key], after: next[key]})
			}
		}
	}
}
