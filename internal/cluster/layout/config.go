package layout

import (
	"fmt"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/yamlfile"
)

// validConfig reports the mistakes in a block of config, and returns the rest of it.
func (b *builder) validConfig(service *Service, config render.Config, at yamlfile.Place) render.Config {
	valid := render.Config{}
	for _, name := range sortedKeys(config) {
		configType, known := service.Definition.Config[name]
		if !known {
			at.At(name).Errorf("%s", b.unknownConfigType(service, name))
			continue
		}
		valid[name] = map[string]string{}
		for _, key := range sortedKeys(config[name]) {
			if _, known := configType.Properties[key]; !known && !configType.Open && spec.MeansKerberos(key) {
				at.At(name, key).Errorf("%s", spec.NoKerberos)
				continue
			}
			if err := configType.Validate(key, config[name][key]); err != nil {
				at.At(name, key).Errorf("%v", err)
				continue
			}
			if meant := configType.Resembles(key); meant != "" {
				b.warn("line %d: the pack does not know %s; did you mean %s?", at.At(name, key).Line(), key, meant)
			}
			if configType.Properties[key].Type == pack.TypeContent {
				b.warnOfPlaceholders(service, name+"/"+key, config[name][key])
			}
			valid[name][key] = b.resolveSecrets(config[name][key], at.At(name, key))
		}
	}
	return valid
}

// hasRequired reports the values that the file must give and does not, unless it is still being written.
func (b *builder) hasRequired(service *Service) bool {
	complete := true
	for _, name := range sortedKeys(service.Definition.Config) {
		properties := service.Definition.Config[name].Properties
		for _, key := range sortedKeys(properties) {
			if !properties[key].Required || service.spec.Config[name][key] != "" {
				continue
			}
			if complete = false; !b.sketch {
				service.at.Errorf("%s needs a value for %s/%s under config", service.Name, name, key)
			}
		}
	}
	return complete
}

func (b *builder) warnOfPlaceholders(service *Service, property, content string) {
	misspelt := pack.MisspeltPlaceholders(content, service.Definition.Placeholders(property))
	for _, written := range sortedKeys(misspelt) {
		b.warn("{{%s}} in %s of %s stays as it is; did you mean {{%s}}?", written, property, service.Name, misspelt[written])
	}
}

func (b *builder) unknownConfigType(service *Service, name string) string {
	if spec.MeansKerberos(name) {
		return spec.NoKerberos
	}
	complaint := fmt.Sprintf("%s has no config type %q", service.Name, name)
	for _, other := range b.Services {
		if _, has := other.Definition.Config[name]; has {
			return complaint + "; set it under " + other.Name
		}
	}
	return complaint + suggest.Hint(name, sortedKeys(service.Definition.Config))
}

// overrides returns what a service's groups set, by host.
func (b *builder) overrides(service *Service) map[string]render.Config {
	byHost, names := map[string]render.Config{}, map[string]bool{}
	service.Members = map[string][]string{}
	for i, group := range service.spec.Groups {
		at := service.at.At("groups", i)
		if at.Rejected() {
			continue
		}
		if group.Name == "" || names[group.Name] {
			at.At("name").Errorf("a group needs a name that no other group of %s has", service.Name)
		}
		names[group.Name] = true
		config := b.validConfig(service, group.Config, at.At("config"))
		hosts, _ := b.file.Select(group.Selector, at)
		for _, host := range hosts {
			service.Members[group.Name] = append(service.Members[group.Name], host.Name)
			overrides := byHost[host.Name]
			for configType, values := range config {
				for key, value := range values {
					overrides.Set(configType, key, value)
				}
			}
			byHost[host.Name] = overrides
		}
	}
	return byHost
}

// setting is a value in the file.
type setting struct {
	value string
	at    yamlfile.Place
}

// settings returns everywhere that the file sets a key, in rising order of precedence.
func (s *Service) settings(configType, key string) []setting {
	var found []setting
	if value, set := s.spec.Config[configType][key]; set {
		found = append(found, setting{value, s.at.At("config", configType, key)})
	}
	for i, group := range s.spec.Groups {
		if value, set := group.Config[configType][key]; set {
			found = append(found, setting{value, s.at.At("groups", i, "config", configType, key)})
		}
	}
	return found
}
