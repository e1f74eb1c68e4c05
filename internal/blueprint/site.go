package blueprint

import (
	"context"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/store"
)

// ServicesIn returns a stack's services. It passes over a definition that does not load, as no cluster could use it.
func ServicesIn(ctx context.Context, view *store.View, stack string) (services []*pack.Service, _ error) {
	for _, entry := range view.Entries(stack) {
		service, err := view.Definition(ctx, stack, entry.Service)
		if code := mpack.CodeOf(err); err == nil {
			services = append(services, service)
		} else if code == "" || code == mpack.StorageFailure {
			return nil, err
		}
	}
	return services, nil
}

// Offline returns a site that has these services on the default stack.
func Offline(services []*pack.Service) Site {
	return Site{Offline: true, Services: func(stack string) ([]*pack.Service, error) {
		if stack != store.DefaultStack {
			return nil, nil
		}
		return services, nil
	}}
}
