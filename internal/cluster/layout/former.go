package layout

import (
	"maps"
	"strings"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
)

// former notes the addresses of the components that have a leave hook, and returns the hosts that have left them.
func (b *builder) former(service *Service, members map[string][]render.Member) map[string][]render.Former {
	former := map[string][]render.Former{}
	for name, component := range service.Definition.Components {
		if _, leaves := component.Hooks[pack.HookLeave]; !leaves {
			continue
		}
		key, addresses, inUse := Key(service.Name, name), map[string]render.Former{}, map[string]bool{}
		maps.Copy(addresses, b.Previous.Addresses[key])
		for _, member := range members[name] {
			host := member.Host
			addresses[host.Name] = render.Former{Host: host.Name, Address: host.Address, CanonicalName: host.CanonicalName}
			for _, address := range []string{host.Address, host.IP, host.InternalAddress, host.InternalIP, host.CanonicalName} {
				inUse[strings.ToLower(address)] = true
			}
		}
		for _, host := range sortedKeys(addresses) {
			// Listing an address that has passed to a member would shut that member out.
			if left := addresses[host]; !inUse[strings.ToLower(left.Address)] {
				if inUse[strings.ToLower(left.CanonicalName)] {
					left.CanonicalName = left.Address
				}
				former[name] = append(former[name], left)
			}
		}
		if len(addresses) > 0 {
			b.Choices.Addresses[key] = addresses
		}
	}
	return former
}
