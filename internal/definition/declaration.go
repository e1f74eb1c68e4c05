package definition

import (
	"slices"
	"strings"

	"howdah.dev/howdah/internal/mpack"
)

// Declaration is what one directory of a pack says of a service, whether or not a stack gets that.
type Declaration struct {
	// Service has no stack. If there are Failures, it has only what the directory itself declares.
	*Service
	// Failures say why it cannot be put together.
	Failures []Obstacle
}

// Declarations returns all that a pack declares, resolved with some other packs.
func Declarations(pack *Outline, with []*Outline) []Declaration {
	r := newResolver(append([]*Outline{pack}, with...))
	r.joinGroups(pack)
	r.confine(nil)
	var all []Declaration
	for claimed := range pack.claims {
		var found *lineage
		if at := slices.IndexFunc(claimed.dir.Places, func(place Place) bool { return place.Kind == InCommon || r.group(place) != nil }); at >= 0 {
			found = r.service(slot{claimed.dir.Places[at], claimed.key()})
		} else {
			found = r.descend(claimed, nil)
		}
		if found == nil || claimed.declared.Deleted {
			continue
		}
		declaration := Declaration{}
		if found.failure != nil {
			declaration.Failures = r.explain(found.failure)
			if found = r.descend(claimed, nil); found.failure != nil {
				found = join(claimed, nil)
			}
		}
		declaration.Service = found.on(mpack.Stack{}, nil)
		all = append(all, declaration)
	}
	return all
}

// explain puts the mistakes themselves in place of a failure that only points at them.
func (r *resolver) explain(failure *Problem) (obstacles []Obstacle) {
	causes := []Problem{*failure}
	if dir, broken := failure.Err.Details[brokenDir].(string); broken {
		owner := slices.IndexFunc(r.packs, func(o *Outline) bool { return o.Release == failure.Release })
		causes = slices.DeleteFunc(slices.Clone(r.packs[owner].Problems), func(p Problem) bool { return !strings.HasPrefix(p.Err.File+"/", dir+"/") })
	}
	for _, cause := range causes {
		kind := Mistake
		if cause.LacksParent() {
			kind = MissingParent
		}
		obstacles = append(obstacles, Obstacle{cause.Release, cause.Err.File, cause.Err.Line, kind, cause.Err.Message})
	}
	return obstacles
}

// Obstacles adds to the failures what can be told of the scripts in spite of them.
func (d Declaration) Obstacles(open Opener) ([]Obstacle, error) {
	found, err := d.Service.Obstacles(open)
	if len(d.Failures) > 0 {
		// The parent that it lacks may well have them.
		found = slices.DeleteFunc(found, func(o Obstacle) bool { return o.Kind == MissingScript })
	}
	return append(slices.Clone(d.Failures), found...), err
}

// Directory returns the one that declares the service, in the pack that provides it.
func (s *Service) Directory() *Directory { return s.lineage.dir }
