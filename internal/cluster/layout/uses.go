package layout

import (
	"slices"

	"howdah.dev/howdah/internal/discovery"
)

// orderServices binds each service to the records that it uses, and lists it after their providers.
func (b *builder) orderServices() {
	visiting := map[string]bool{}
	var visit func(service *Service)
	visit = func(service *Service) {
		if slices.Contains(b.Services, service) {
			return
		}
		if visiting[service.Name] {
			service.at.At("uses").Errorf("%s would use its own record", service.Name)
			service.broken = true
			return
		}
		visiting[service.Name] = true
		b.bind(service)
		for _, use := range sortedKeys(service.Uses) {
			used := b.services[service.Uses[use]]
			if service.Definition.Scripted != nil && visiting[used.Name] && !slices.Contains(b.Services, used) {
				// Ambari's services may require each other, and leave their order to role_command_order.json.
				delete(service.Uses, use)
				delete(service.sources, use)
				continue
			}
			visit(used)
		}
		b.Services = append(b.Services, service)
	}
	for _, name := range sortedKeys(b.services) {
		visit(b.services[name])
	}
}

func (b *builder) bind(service *Service) {
	if service.sources != nil {
		return
	}
	at, declared := service.at.At("uses"), service.Definition.Uses
	spellings(service.spec.Uses, declared, at, service.Name+" has no use for")
	service.sources = map[string]*source{}
	for _, use := range sortedKeys(declared) {
		name, wanted := b.recordFor(service, use)
		if !wanted {
			continue
		}
		b.bindOwnerOf(name)
		found := b.find(name, use, service.Name, at.At(use))
		if found != nil && declared[use].Claim != "" && found.Origin != OfClaim {
			name, found = b.claimFor(service, use, name, found)
		}
		if found == nil {
			service.broken = service.broken || !declared[use].Optional
			continue
		}
		service.sources[use], service.Reads = found, append(service.Reads, name)
		if found.service != nil {
			service.Uses[use] = found.service.Name
		}
	}
}

// recordFor returns the record that one of a service's uses stands for, and whether it takes one at all.
func (b *builder) recordFor(service *Service, use string) (name discovery.Name, wanted bool) {
	if written, named := service.spec.Uses[use]; named {
		return discovery.ParseName(written, b.file.Name), true
	}
	declared := service.Definition.Uses[use]
	return discovery.Name{Cluster: b.file.Name, Record: use}, !declared.Optional || declared.Auto && b.sources[use] != nil
}

// ownClaim names what a service's pack claims for it.
func (b *builder) ownClaim(service *Service, use string) discovery.Name {
	return discovery.Name{Cluster: b.file.Name, Record: service.Name + "-" + service.Definition.Uses[use].Claim}
}

// bindOwnerOf lets a service name another's own claim, whichever of them is bound first.
func (b *builder) bindOwnerOf(name discovery.Name) {
	for _, service := range b.services {
		for use, declared := range service.Definition.Uses {
			if declared.Claim != "" && b.ownClaim(service, use) == name {
				b.bind(service)
			}
		}
	}
}

// claimFor adds the claim that a service's pack asks for, and returns it in the place of its provider.
func (b *builder) claimFor(service *Service, use string, providerName discovery.Name, provider *source) (discovery.Name, *source) {
	name, what, at := b.ownClaim(service, use), service.Definition.Uses[use].Claim, service.at.At("uses", use)
	switch claimer, taken := b.Claimers[what], b.sources[name.Record]; {
	case claimer == nil || claimer.Kind() != use:
		at.Errorf("the pack of %s asks for a %q of %s, which cannot be claimed", service.Name, what, use)
	case taken != nil && taken.Origin == OfClaim:
		taken.at.Errorf("%s is the name of the %s that %s claims for itself; rename this one, or give it to %[3]s with `uses: {%[4]s: %[1]s}`", name.Record, what, service.Name, use)
	case taken != nil:
		taken.at.Errorf("%s is the name of the %s that %s claims for itself; rename this record", name.Record, what, service.Name)
	default:
		b.sources[name.Record] = &source{Published: Published{Origin: OfClaim}, at: at}
		b.addClaim(name.Record, Claim{Type: what, Provider: providerName.String(), Owner: service.Name}, provider)
		return name, b.sources[name.Record]
	}
	return name, nil
}
