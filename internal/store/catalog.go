package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
)

// offering is what one release would bring if it were enabled.
type offering struct {
	archive *archive
	// closure is the release and all that it depends on.
	closure []string
	offers  []offer
	// problem, if it is set, makes the whole release unavailable.
	problem *mpack.Error
	// leftOut has the problems of an older pack that cost only a part of it.
	leftOut []string
	// basis is the other archives that all this was worked out from, and bound an older pack's bindings at the time.
	basis []*archive
	bound []definition.Binding
}

type offer struct {
	definition.Offer
	id string
}

// offerings resolves each release alone, with its dependencies and the stacks that are in effect.
func (s *Store) offerings(ctx context.Context, st *state, ids []string) ([]*offering, error) {
	active, err := s.archivesOf(ctx, s.db, st, st.active())
	if err != nil {
		return nil, err
	}
	foundations := slices.DeleteFunc(active, func(a *archive) bool { return len(a.outline.Stacks) == 0 && !a.hasCommonServices() })
	offerings := make([]*offering, len(ids))
	for i, id := range ids {
		if offerings[i], err = s.offering(ctx, st, id, foundations); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
	}
	return offerings, nil
}

func (s *Store) offering(ctx context.Context, st *state, id string, foundations []*archive) (*offering, error) {
	closure := st.closure(id)
	own, err := s.archivesOf(ctx, s.db, st, closure)
	if err != nil {
		return nil, err
	}
	o, basis := &offering{archive: own[len(own)-1], closure: set(closure)}, slices.Clone(closure)
	for _, foundation := range foundations {
		if len(foundation.outline.Stacks) == 0 && o.archive.Older == nil {
			continue
		}
		needed, err := s.archivesOf(ctx, s.db, st, st.closure(foundation.ID()))
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(needed, func(a *archive) bool { return slices.ContainsFunc(own, a.rivals) }) {
			basis = append(basis, st.closure(foundation.ID())...)
		}
	}
	if o.archive.Older != nil {
		o.bound = slices.DeleteFunc(slices.Clone(st.bindings), func(b definition.Binding) bool { return supplier(own, b) == nil })
	}
	if o.basis, err = s.archivesOf(ctx, s.db, st, without(set(basis), []string{id})); err != nil {
		return nil, err
	}
	if cached, found := s.offers.Load(id); found {
		if c := cached.(*offering); c.archive == o.archive && slices.Equal(c.closure, o.closure) && slices.Equal(c.basis, o.basis) && slices.Equal(c.bound, o.bound) {
			return c, nil
		}
	}
	o.resolve()
	s.offers.Store(id, o)
	return o, nil
}

// rivals reports whether two releases would take each other's place.
func (a *archive) rivals(other *archive) bool {
	shared := len(without(a.outline.Stacks, other.outline.Stacks)) < len(a.outline.Stacks)
	return a.Digest != other.Digest && (a.Manifest.Name == other.Manifest.Name || shared)
}

func (o *offering) resolve() {
	offers, problems := definition.Offers(o.archive.outline, outlines(o.basis), o.bound...)
	if o.archive.Older != nil && len(offers) > 0 && !slices.ContainsFunc(problems, func(p definition.Problem) bool { return !leavesOut(p) }) {
		for _, problem := range problems {
			o.leftOut = append(o.leftOut, problem.Err.Error())
		}
	} else if len(problems) > 0 {
		first := problems[0]
		if first.Release == o.archive.ID() {
			first.Release = ""
		}
		if o.problem = mpack.Errorf(first.Err.Code, "%s", explain(first)); len(problems) > 1 {
			o.problem.Message += fmt.Sprintf(" (and %d more, which `howdah pack validate` lists)", len(problems)-1)
		}
		return
	}
	for _, offered := range offers {
		o.offers = append(o.offers, offer{Offer: offered, id: mpack.DigestOf(map[string]string{
			"archive": o.archive.Digest, "release": o.archive.ID(), "service": offered.Name, "stack": offered.Stack.Name, "version": offered.Stack.Version,
		})})
	}
}

// available returns the offerings of the whole inventory, by name and then from old to new.
func (s *Store) available(ctx context.Context, st *state) ([]*offering, error) {
	ids := st.installed()
	slices.SortFunc(ids, compareReleases)
	offerings, err := s.offerings(ctx, st, ids)
	if err != nil {
		return nil, err
	}
	for i, o := range offerings {
		// What is active is served from the database.
		if st.releases[ids[i]].active {
			continue
		}
		if err := s.shelf.Verify(ctx, o.archive.Pack); err != nil {
			offerings[i] = &offering{archive: o.archive, problem: mpack.Errorf(mpack.StorageFailure, "%v", err)}
		}
	}
	return offerings, ctx.Err()
}

// enabled reports whether an offer of the release is in effect.
func (o *offering) enabled(st *state, offered offer) bool {
	return !slices.ContainsFunc(o.closure, func(id string) bool { return !st.releases[id].active }) &&
		!slices.ContainsFunc(offered.Bindings, func(b definition.Binding) bool { return !slices.Contains(st.bindings, b) })
}

// Catalog lists the services of every imported release, and the clusters that they could go to.
func (s *Store) Catalog(ctx context.Context) (Catalog, error) {
	now, err := s.current(ctx, s.db)
	if err != nil {
		return Catalog{}, err
	}
	offerings, err := s.available(ctx, now)
	if err != nil {
		return Catalog{}, err
	}
	catalog := Catalog{SchemaVersion: schemaVersion, Items: []Item{}, Unavailable: []Unavailable{}, Destinations: []Destination{}}
	for _, o := range offerings {
		if o.problem != nil {
			catalog.Unavailable = append(catalog.Unavailable, Unavailable{ReleaseID: o.archive.ID(), Code: o.problem.Code, Message: o.problem.Message})
		}
		for _, offered := range o.offers {
			catalog.Items = append(catalog.Items, Item{
				ID: offered.id, ReleaseID: o.archive.ID(), ArchiveDigest: o.archive.Digest, ServiceName: offered.Name,
				DisplayName: offered.DisplayName, Description: offered.Description, ServiceVersion: offered.Label, Stack: offered.Stack,
				RequiredServices: listOf(offered.Requires), Bindings: listOf(offered.Bindings), ReleaseIDs: o.closure,
				Enabled: o.enabled(now, offered), ClientOnly: offered.ClientOnly(),
			})
		}
	}
	clusters, err := s.config.Clusters(ctx, s.db)
	for _, cluster := range clusters {
		catalog.Destinations = append(catalog.Destinations, Destination{ClusterID: cluster.ID, ClusterName: cluster.Name, Stack: cluster.Stack})
	}
	slices.SortFunc(catalog.Destinations, func(a, b Destination) int { return strings.Compare(a.ClusterName, b.ClusterName) })
	return catalog, err
}
