package authoring

import (
	"context"
	"slices"

	"howdah.dev/howdah/internal/pack"
)

// Defined is a service that a pack offers.
type Defined struct {
	// Key names it in cluster files.
	Pack, Key string
	// Service is nil if scripts install it.
	Service *pack.Service
}

// Definitions loads the services in an archive, a bundle, a pack's folder or a store's.
func Definitions(ctx context.Context, given string) (all []Defined, err error) {
	b, err := newBench()
	if err != nil {
		return nil, err
	}
	defer b.close()
	packs, _, err := b.open(ctx, given)
	if err != nil {
		return nil, err
	}
	if len(b.refused) > 0 || slices.ContainsFunc(packs, func(s *subject) bool { return s.refused != nil }) {
		return nil, refusef("%s has mistakes, which `howdah pack validate` lists", given)
	}
	for _, s := range packs {
		r, err := b.resolve(ctx, s)
		if err != nil {
			return nil, err
		}
		for _, offer := range r.offers {
			defined := Defined{Pack: s.Manifest.Name, Key: offer.Key}
			if !offer.Scripted {
				if defined.Service, err = offer.Load(r.open); err != nil {
					return nil, err
				}
			}
			all = append(all, defined)
		}
	}
	return all, nil
}
