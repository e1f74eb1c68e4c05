package authoring

import (
	"cmp"
	"context"
	"slices"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/suggest"
)

// resolution is what a pack's definitions come to, among the packs at hand.
type resolution struct {
	Report
	*subject
	offers []definition.Offer
	// providers are the dependencies that are at hand, with has their outlines, and absent names the others.
	providers []*subject
	with      []*definition.Outline
	absent    []string
	// standIn provides the stacks that are not at hand.
	standIn *definition.Outline
}

func (b *bench) resolve(ctx context.Context, s *subject) (*resolution, error) {
	r := &resolution{subject: s}
	if s.refused != nil {
		r.Mistakes = slices.Clone(s.refused)
		for _, problem := range s.outline.Problems {
			r.mistake(problem.Err)
		}
		return r, nil
	}
	if err := b.gather(ctx, r, []*subject{s}); err != nil {
		return nil, err
	}
	// A server can have any stack, so the definitions are checked as if it had those that they want.
	foreign := r.foreignStacks()
	r.standIn = standInFor(foreign)
	with := append(slices.Clip(r.with), r.standIn)
	var problems []definition.Problem
	r.offers, problems = definition.Offers(s.outline, with)
	for _, problem := range problems {
		if problem.LacksParent() && len(r.absent) > 0 {
			r.doubt(problem.Err)
		} else {
			r.mistake(problem.Err)
		}
	}
	for _, warning := range definition.Resolve(append(with, s.outline), nil).Warnings {
		if warning.Release == s.ID() {
			r.Warnings = append(r.Warnings, s.locate.finding(warning.Err))
		}
	}
	r.checkStacks(foreign, problems)
	return r, nil
}

func (r *resolution) mistake(refusal *mpack.Error) {
	r.Mistakes = append(r.Mistakes, r.locate.finding(refusal))
}

// doubt warns of something that a pack which is not at hand may well provide.
func (r *resolution) doubt(refusal *mpack.Error) {
	finding := r.locate.finding(refusal)
	finding.Message += cmp.Or(r.mayComeFrom(), "; a server must have one that does, so name that under dependencies")
	r.Warnings = append(r.Warnings, finding)
}

// gather finds the dependencies of the last pack in a chain of them, and theirs.
func (b *bench) gather(ctx context.Context, r *resolution, chain []*subject) error {
	for _, dependency := range chain[len(chain)-1].Manifest.Dependencies {
		candidates, err := b.named(ctx, dependency.Name)
		if err != nil {
			return err
		}
		var newest *subject
		for _, candidate := range candidates {
			version := candidate.Manifest.Version
			if dependency.Matches(version, candidate.Digest) && (newest == nil || mpack.CompareVersions(version, newest.Manifest.Version) > 0) {
				newest = candidate
			}
		}
		switch {
		case newest == r.subject:
			r.mistake(r.inManifest(chain[1].Manifest.Name, mpack.Errorf(mpack.DependencyCycle, "the dependency %s leads back to this pack", chain[1].Manifest.Name)))
		case newest == nil:
			if !slices.Contains(r.absent, dependency.String()) {
				r.absent = append(r.absent, dependency.String())
			}
			if len(candidates) > 0 && len(chain) == 1 {
				mismatch := mpack.Errorf(mpack.DependencyMissing, "the pack needs %s, and the %s beside it is not that", dependency, candidates[0].ID())
				r.Warnings = append(r.Warnings, r.locate.finding(r.inManifest(dependency.Name, mismatch)))
			}
		case !slices.Contains(r.with, newest.outline):
			r.providers, r.with = append(r.providers, newest), append(r.with, newest.outline)
			if err := b.gather(ctx, r, append(slices.Clip(chain), newest)); err != nil {
				return err
			}
		}
	}
	return nil
}

// inManifest places a refusal where the manifest has a value.
func (r *resolution) inManifest(value string, refusal *mpack.Error) *mpack.Error {
	return refusal.At(mpack.ManifestFile, lineOf(r.files, mpack.ManifestFile, value))
}

func (r *resolution) stacksAtHand() []mpack.Stack {
	stacks := append([]mpack.Stack{definition.BuiltInStack}, r.outline.Stacks...)
	for _, dependency := range r.with {
		stacks = append(stacks, dependency.Stacks...)
	}
	return stacks
}

// foreignStacks returns those that the pack's addons and extensions want, and that are not at hand.
func (r *resolution) foreignStacks() []mpack.Stack {
	var foreign []mpack.Stack
	present := r.stacksAtHand()
	for _, artifact := range r.Manifest.Artifacts {
		for _, addon := range artifact.Addons {
			for _, stack := range addon.Stacks {
				if !slices.Contains(present, stack) {
					foreign, present = append(foreign, stack), append(present, stack)
				}
			}
		}
	}
	for _, extension := range r.outline.Extensions {
		for _, minimum := range extension.MinimumStacks {
			if !slices.ContainsFunc(present, func(stack mpack.Stack) bool { return stack == minimum || !extension.Addon && stack.Meets(minimum) }) {
				foreign, present = append(foreign, minimum), append(present, minimum)
			}
		}
	}
	return foreign
}

// standInFor returns a made-up pack that provides some stacks, with nothing in them.
func standInFor(stacks []mpack.Stack) *definition.Outline {
	outline := &definition.Outline{Stacks: stacks}
	for _, stack := range stacks {
		place := definition.Place{Kind: definition.InStack, Name: stack.Name, Version: stack.Version}
		outline.Groups = append(outline.Groups, definition.Group{Place: place, Active: true})
	}
	return outline
}

// checkStacks reports the services that only a foreign stack could take. That is a mistake if
// the stack looks like a slip for one at hand, and no dependency is left to provide it.
func (r *resolution) checkStacks(foreign []mpack.Stack, reported []definition.Problem) {
	_, problems := definition.Offers(r.outline, r.with)
	for _, problem := range problems {
		if len(foreign) == 0 || problem.Err.Code != mpack.VersionIncompatible ||
			slices.ContainsFunc(reported, func(other definition.Problem) bool { return other.Err.Message == problem.Err.Message }) {
			continue
		}
		wanted, meant := r.slipAmong(foreign)
		refusal := *problem.Err
		if refusal.File == mpack.ManifestFile {
			refusal.Line = lineOf(r.files, mpack.ManifestFile, wanted.Name)
		}
		if meant == "" || len(r.absent) > 0 {
			r.doubt(&refusal)
		} else {
			refusal.Message += "; did you mean " + meant + "?"
			r.mistake(&refusal)
		}
	}
}

// slipAmong returns a stack whose name is, or nearly is, that of one at hand, and that one.
// Failing that it returns the first, and "".
func (r *resolution) slipAmong(foreign []mpack.Stack) (wanted mpack.Stack, meant string) {
	for _, wanted := range foreign {
		for _, present := range r.stacksAtHand() {
			if suggest.Meant(wanted.Name, []string{present.Name}) != "" {
				return wanted, present.String()
			}
		}
	}
	return foreign[0], ""
}
