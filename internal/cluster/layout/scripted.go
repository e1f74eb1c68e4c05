package layout

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/store"
)

// mostObstacles is how many a plan names. `howdah pack inspect` has them all.
const mostObstacles = 5

// pythonPackages are all that scripts need of a host.
var pythonPackages = map[string][]string{"apt": {"python3", "python3-jinja2"}, "dnf": {"python3", "python3-jinja2"}}

// admitScripts reports why a service's scripts could not run. A definition that the cluster
// has applied is not judged again, so that a stricter Howdah locks no operator out.
func (b *builder) admitScripts(ctx context.Context, service *Service, entry store.Entry) error {
	if b.Previous.Definitions[service.Name].Digest == entry.Digest {
		return nil
	}
	obstacles, err := b.View.Obstacles(ctx, b.Choices.Stack, service.Name)
	for _, obstacle := range obstacles[:min(len(obstacles), mostObstacles)] {
		service.at.Errorf("cannot run %s: %s", service.Name, obstacle)
	}
	if len(obstacles) > mostObstacles {
		service.at.Errorf("cannot run %s for %d more reasons, which `howdah pack inspect` lists", service.Name, len(obstacles)-mostObstacles)
	}
	return err
}

// scriptsOf returns a scripted service's package/ as software, which hosts fetch like any other.
func (b *builder) scriptsOf(service *Service) render.Software {
	if service.spec.Software != nil {
		service.at.At("software").Errorf("the scripts of %s install its software, so only their config can say which", service.Name)
	}
	files := service.Definition.Scripted.Package
	b.Origins[files.Digest] = software.Origin{Archive: files.Archive, Dir: files.Dir}
	return render.Software{Name: service.Name + "-scripts", Version: b.Choices.Definitions[service.Name].PackVersion, Key: files.Digest, Packages: pythonPackages}
}

// renderScripted comes after all other services, since scripts see the config and the hosts of them all.
func (b *builder) renderScripted() error {
	scripted := slices.DeleteFunc(slices.Clone(b.Services), func(s *Service) bool { return s.Definition.Scripted == nil })
	for _, service := range scripted {
		b.checkRequired(service)
		b.warnOfDependencies(service)
	}
	if len(scripted) == 0 || b.sketch || b.file.Err() != nil || slices.ContainsFunc(b.Services, func(s *Service) bool { return s.Output == nil }) {
		return nil
	}
	b.findWaits()
	offered, hosts := map[string]render.Config{}, b.clusterHostInfo()
	for _, service := range b.Services {
		config, err := render.ConfigForScripts(service.Input)
		if err != nil {
			return err
		}
		maps.Copy(config, render.ConfigInRecord(service.Record))
		offered[service.Name] = config
	}
	for _, service := range scripted {
		service.Input.Surroundings = b.surroundings(service, offered, hosts)
		var err error
		if service.Output, err = render.Service(service.Input); err != nil {
			return err
		}
	}
	return nil
}

// surroundings gives a service the secrets only of the config types that its pack says it depends on.
func (b *builder) surroundings(service *Service, offered map[string]render.Config, hosts map[string][]string) render.Surroundings {
	definition := service.Definition.Scripted
	around := render.Surroundings{Stack: b.Choices.Stack, Config: render.Config{}, Watched: map[string]bool{}, Hosts: hosts}
	for _, other := range b.Services {
		used := slices.Contains(slices.Collect(maps.Values(service.Uses)), other.Name)
		for name, values := range offered[other.Name] {
			around.Watched[name] = around.Watched[name] || slices.Contains(definition.DependsOn, name)
			if around.Config[name] = values; !used && !around.Watched[name] {
				around.Config[name] = maps.Clone(values)
				maps.DeleteFunc(around.Config[name], func(_, value string) bool { return secret.In(value) })
			}
		}
		for _, component := range sortedKeys(other.Definition.Components) {
			if (used || other == service) && isMaster(other.Definition, component) {
				around.Pinned = append(around.Pinned, metainfo.HostsKey(other.Definition.AmbariName(component)))
			}
		}
	}
	for _, use := range sortedKeys(service.Input.Records) {
		for name, values := range render.ConfigInRecord(service.Input.Records[use]) {
			around.Config[name], around.Watched[name] = values, true
		}
	}
	if definition.RestartsForRacks {
		around.Pinned = append(around.Pinned, metainfo.AllRacks)
	}
	return around
}

// isMaster tells the few instances that others connect to from workers and clients, which come and go.
func isMaster(service *pack.Service, component string) bool {
	if service.Scripted == nil {
		return len(service.Components[component].Count.Default) > 0
	}
	return slices.ContainsFunc(service.Scripted.Components, func(c metainfo.Component) bool {
		return strings.EqualFold(c.Name, component) && cmp.Or(c.Category, metainfo.Master) == metainfo.Master
	})
}

func (b *builder) clusterHostInfo() map[string][]string {
	info := map[string][]string{}
	for _, host := range b.file.Members {
		facts := b.facts(host)
		for key, value := range map[string]string{metainfo.AllHosts: facts.Address, metainfo.AllRacks: host.Rack, metainfo.AllIPs: facts.IP} {
			info[key] = append(info[key], value)
		}
	}
	for _, service := range b.Services {
		for component, members := range service.Input.Members {
			for _, key := range metainfo.HostsKeys(service.Definition.AmbariName(component)) {
				for _, member := range members {
					info[key] = append(info[key], member.Host.Address)
				}
			}
		}
	}
	return info
}

// checkRequired insists only on the services that the stack could give. Packs often name others, which they can do without.
func (b *builder) checkRequired(service *Service) {
	for _, use := range sortedKeys(service.Definition.Uses) {
		_, offered := b.View.Entry(b.Choices.Stack, use)
		switch _, named := service.spec.Uses[use]; {
		case named || service.sources[use] != nil || b.unusable[use] || b.provides(strings.ToUpper(use)):
		case offered:
			service.at.Errorf("%s needs %s; add `%[2]s: {}` to the services, or name another record", service.Name, use)
		default:
			b.warn("the pack of %s asks for %s, which this stack does not have; its scripts fail if they need that", service.Name, strings.ToUpper(use))
		}
	}
}

// provides reports whether the cluster has a service as Ambari divides them.
func (b *builder) provides(ambariService string) bool {
	return slices.ContainsFunc(b.Services, func(s *Service) bool {
		return slices.ContainsFunc(sortedKeys(s.Definition.Components), func(c string) bool { return s.Definition.AmbariService(c) == ambariService })
	})
}

// warnOfDependencies places nothing, where Ambari might: a file says all that runs on a host.
func (b *builder) warnOfDependencies(service *Service) {
	roles := b.roles()
	for _, component := range service.Definition.Scripted.Components {
		key := Key(service.Name, strings.ToLower(component.Name))
		for _, dependency := range component.Dependencies {
			role := strings.ToUpper(dependency.Name[strings.LastIndexByte(dependency.Name, '/')+1:])
			having := map[string]bool{}
			for _, host := range b.Choices.Hosts[roles[role]] {
				having[host] = true
			}
			switch own := b.Choices.Hosts[key]; {
			case len(own) == 0:
			case len(having) == 0:
				b.warn("the pack of %s asks for %s, which this cluster does not have", key, dependency.Name)
			case strings.EqualFold(dependency.Scope, "host") && slices.ContainsFunc(own, func(host string) bool { return !having[host] }):
				b.warn("the pack of %s asks for %s on each of its hosts, and some lack it", key, roles[role])
			}
		}
	}
}

// roles gives the Key of each component by its name in Ambari.
func (b *builder) roles() map[string]string {
	roles := map[string]string{}
	for _, service := range b.Services {
		for component := range service.Definition.Components {
			roles[service.Definition.AmbariName(component)] = Key(service.Name, component)
		}
	}
	return roles
}
