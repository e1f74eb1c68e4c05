package definition

import (
	"cmp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// slot is the one spot that a service has in a place.
type slot struct {
	Place
	key string
}

// claim is a pack's declaration of a service.
type claim struct {
	pack     *Outline
	dir      *Directory
	declared *metainfo.Service
}

func (c claim) key() string { return strings.ToLower(c.declared.Name) }

func (c claim) file() string { return c.dir.Path + "/" + c.dir.description() }

func (c claim) site(line int) site { return site{c.pack.Release, c.file(), line} }

// site is where to report something.
type site struct {
	release, file string
	line          int
}

// groupClaim is a pack's version of a stack or an extension.
type groupClaim struct {
	release, archive string
	*Group
}

// group is a stack or an extension, joined to its parent.
type group struct {
	groupClaim
	parent    *group
	ancestors int
	// digest covers its own files and its parents'.
	digest string
	// failure is set if it cannot be used. The rest may then be empty.
	failure *Problem
}

// resolver works out groups and services as they are asked for, each once. It visits
// packs in sorted order, so that what it reports does not depend on the order given.
type resolver struct {
	packs       []*Outline
	groupClaims map[Place][]groupClaim
	claims      map[slot][]claim
	// labelled has the common services by the version that they declare, which is how Ambari finds them.
	labelled map[slot][]slot
	// keys lists the services that each place declares itself.
	keys map[Place][]string

	// An entry that is nil in groups, or underWay in lineages, is being worked out.
	groups   map[Place]*group
	lineages map[slot]*lineage

	// parts counts those of each pack's services so far, and excess has the packs that are beyond a bound.
	parts  map[*Outline]int
	excess map[*Outline]*Problem

	problems, warnings []Problem
}

var builtIn = &group{groupClaim: groupClaim{Group: &Group{Place: placeOf(BuiltInStack), Active: true}}, digest: digest.Of(nil)}

// newResolver takes over the list of packs.
func newResolver(packs []*Outline) *resolver {
	order := func(a, b *Outline) int {
		return cmp.Or(strings.Compare(a.Release, b.Release), strings.Compare(a.Archive, b.Archive))
	}
	slices.SortStableFunc(packs, order)
	r := &resolver{
		packs:       slices.CompactFunc(packs, func(a, b *Outline) bool { return order(a, b) == 0 }),
		groupClaims: map[Place][]groupClaim{},
		claims:      make(map[slot][]claim, len(packs)),
		labelled:    map[slot][]slot{},
		keys:        map[Place][]string{},
		groups:      map[Place]*group{builtIn.Place: builtIn},
		lineages:    make(map[slot]*lineage, len(packs)),
		parts:       make(map[*Outline]int, len(packs)),
		excess:      map[*Outline]*Problem{},
	}
	for _, outline := range r.packs {
		for i, declared := range outline.Groups {
			r.groupClaims[declared.Place] = append(r.groupClaims[declared.Place], groupClaim{outline.Release, outline.Archive, &outline.Groups[i]})
		}
		for claimed := range outline.claims {
			r.index(claimed)
		}
	}
	return r
}

// claims yields each service that the pack declares.
func (o *Outline) claims(yield func(claim) bool) {
	for i := range o.Directories {
		dir := &o.Directories[i]
		for j := range dir.Services {
			if !yield(claim{o, dir, &dir.Services[j]}) {
				return
			}
		}
	}
}

func (r *resolver) index(claimed claim) {
	for _, place := range claimed.dir.Places {
		at := slot{place, claimed.key()}
		if r.claims[at] = append(r.claims[at], claimed); len(r.claims[at]) > 1 {
			continue
		}
		r.keys[place] = append(r.keys[place], at.key)
		if place.Kind == InCommon {
			label := slot{Place{Kind: InCommon, Version: claimed.declared.Version}, at.key}
			r.labelled[label] = append(r.labelled[label], at)
		}
	}
}

// group returns nil if no pack provides the place.
func (r *resolver) group(place Place) *group {
	if found, known := r.groups[place]; known || len(r.groupClaims[place]) == 0 {
		return found
	}
	r.groups[place] = nil
	found := r.joinGroup(r.groupClaims[place])
	r.groups[place] = found
	return found
}

func (r *resolver) joinGroup(claims []groupClaim) *group {
	g := &group{groupClaim: claims[0], digest: cmp.Or(claims[0].Digest, builtIn.digest)}
	switch {
	case len(claims) > 1:
		sites := make([]site, len(claims))
		for i, claimed := range claims {
			sites[i] = site{claimed.release, claimed.Path, 0}
		}
		g.failure = r.conflict(g.String(), sites)
	case g.Broken:
		g.failure = brokenFiles(g.release, g.Path)
	case g.Extends != "":
		at, parent := site{g.release, g.file(), g.ExtendsLine}, Place{Kind: g.Kind, Name: g.Name, Version: g.Extends}
		g.parent = r.group(parent)
		switch _, visited := r.groups[parent]; {
		case g.parent == nil && visited:
			g.failure = r.fail(at, mpack.InvalidManifest, "%s extends version %s, which leads back to it in a cycle", g.Place, g.Extends)
		case g.parent == nil:
			g.failure = r.orphan(at, g.String(), "version "+g.Extends)
		case g.parent.failure != nil:
			g.failure = r.follow(at, g.parent.failure, "%s extends version %s", g.Place, g.Extends)
		case g.parent.ancestors+1 >= mostGenerations:
			g.failure = r.exceed(at, overLimit(g.String(), mostGenerations, "generations"))
		default:
			g.ancestors, g.digest = g.parent.ancestors+1, digest.Of([]byte(g.parent.digest+g.digest))
		}
	}
	return g
}

// fail records a problem, and returns it as the cause for whatever depends on the site.
func (r *resolver) fail(at site, code mpack.Code, format string, args ...any) *Problem {
	problem := Problem{at.release, mpack.Errorf(code, format, args...).At(at.file, at.line)}
	r.problems = append(r.problems, problem)
	return &problem
}

// missingParent is the detail "reason" of a problem that one more pack could solve.
const missingParent = "MISSING_PARENT"

func (r *resolver) orphan(at site, child, parent string) *Problem {
	problem := r.fail(at, mpack.InvalidManifest, "%s extends %s, which no pack provides", child, parent)
	problem.Err = problem.Err.With("reason", missingParent)
	return problem
}

// LacksParent reports whether the problem is that no pack provides what something extends.
func (p Problem) LacksParent() bool { return p.Err.Details["reason"] == missingParent }

// follow records that something depends on what failed, under the code of the cause.
// A release that has the cause among its problems is spared the consequences.
func (r *resolver) follow(at site, cause *Problem, format string, args ...any) *Problem {
	if at.release != cause.Release {
		r.fail(at, cause.Err.Code, format+", which cannot be used: %s", append(args, cause.Err.Message)...)
	}
	return cause
}

// conflict gives each provider the same problem.
func (r *resolver) conflict(what string, sites []site) *Problem {
	providers := make([]string, 0, len(sites))
	for _, at := range sites[:min(len(sites), 3)] {
		providers = append(providers, at.release)
	}
	text := strings.Join(providers, " and ")
	if len(sites) > len(providers) {
		text += " and others"
	} else if len(slices.Compact(providers)) == 1 {
		text = sites[0].file + " and " + sites[1].file + " of " + sites[0].release
	}
	var cause *Problem
	for _, at := range sites {
		cause = r.fail(at, mpack.ResourceConflict, "%s has more than one provider: %s", what, text)
	}
	return cause
}

// brokenDir is the detail that names the directory of brokenFiles.
const brokenDir = "directory"

// brokenFiles stands for problems that an outline has recorded already.
func brokenFiles(release, dir string) *Problem {
	return &Problem{release, mpack.Errorf(mpack.InvalidManifest, "%s of %s has mistakes", dir, release).With(brokenDir, dir)}
}
