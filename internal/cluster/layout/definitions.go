package layout

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/suggest"
)

// chooseStack carries on with the cluster's own stack after a mistake.
func (b *builder) chooseStack() string {
	wanted, own := cmp.Or(b.file.Stack, store.DefaultStack), b.Previous.Stack
	switch at := b.file.At("stack"); {
	case b.Occupied && wanted != own:
		at.Errorf("the cluster has services of the stack %s, so it cannot change to %s; write `stack: %s`", own, wanted, own)
	case !slices.Contains(b.View.Stacks(), wanted):
		at.Errorf("unknown stack %q%s", wanted, suggest.Hint(wanted, b.View.Stacks()))
	case wanted != own && !b.View.Active(wanted):
		at.Errorf("the stack %s is not active, so only clusters that already have it can use it", wanted)
		return wanted
	default:
		return wanted
	}
	return cmp.Or(own, store.DefaultStack)
}

func (b *builder) findDefinitions(ctx context.Context) error {
	offered := map[string]store.Entry{}
	for _, entry := range b.View.Entries(b.Choices.Stack) {
		offered[entry.Service] = entry
	}
	given, at := maps.Clone(b.file.Services), b.file.At("services")
	for name := range given {
		if _, inEffect := offered[name]; inEffect {
			continue
		}
		if why := b.View.Explain(ctx, b.Choices.Stack, name); why != "" {
			at.At(name).Errorf("cannot use %s: %s", name, why)
			b.unusable[name] = true
			delete(given, name)
		}
	}
	for name, written := range spellings(given, offered, at, "unknown service") {
		service := &Service{Name: name, Uses: map[string]string{}, spec: given[written], at: at.At(written)}
		if err := b.define(ctx, service, offered[name]); err != nil {
			return err
		}
		b.unusable[name] = service.Definition == nil
	}
	return nil
}

// define adds a service to the layout, or reports at its line why it cannot run.
func (b *builder) define(ctx context.Context, service *Service, entry store.Entry) error {
	if wanted := service.spec.Pack; wanted != "" && wanted != entry.Pack {
		service.at.At("pack").Errorf("%s comes from the pack %q, not %q: a stack has one provider of a service, which `howdah store` chooses",
			service.Name, entry.Pack, wanted)
	}
	if entry.Scripted {
		if err := b.admitScripts(ctx, service, entry); err != nil && mpack.CodeOf(err) == "" {
			return err
		}
	}
	switch definition, err := b.View.Definition(ctx, b.Choices.Stack, service.Name); {
	case err == nil:
		service.Definition, b.Choices.Definitions[service.Name], b.services[service.Name] = definition, entry, service
	case mpack.CodeOf(err) != "":
		service.at.Errorf("%v", err)
	default:
		return err
	}
	return nil
}
