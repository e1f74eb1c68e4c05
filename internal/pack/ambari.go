package pack

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/yamlfile"
)

// Ambari says how a service appears in Ambari's blueprints and API, where that is not its own names in upper case.
type Ambari struct {
	// Components gives the names that Ambari has for components.
	Components map[string]AmbariComponent `yaml:"components,omitempty"`
	// Lacks says, for each of Ambari's components that has no equivalent, what takes its place.
	Lacks map[string]string `yaml:"lacks,omitempty"`
	// Keys lists what becomes of Ambari's config keys. The first entry that matches counts, and
	// a key that matches none stays as it is.
	Keys []AmbariKey `yaml:"keys,omitempty"`
}

// AmbariComponent is a component as Ambari knows it.
type AmbariComponent struct {
	// Name is such as ZOOKEEPER_SERVER.
	Name string `yaml:"name,omitempty"`
	// Service is given if Ambari counts the component to another service, such as MAPREDUCE2.
	Service string `yaml:"service,omitempty"`
}

// The parts of a value that an AmbariKey can take.
const (
	TakePort      = "port"
	TakeMegabytes = "megabytes"
)

// AmbariKey translates some of Ambari's config keys. It has one of To, DataOf and Omit.
type AmbariKey struct {
	// Match lists lower-case glob patterns, each for "type/key" or for "type/key=value". In a value, only * and ? match a slash.
	Match []string `yaml:"match"`
	// To names the property that gets the value, as "type/key".
	To string `yaml:"to,omitempty"`
	// Take gives To only a part of the value: the port of an address, or a heap's size in megabytes.
	Take string `yaml:"take,omitempty"`
	// DataOf names the component whose data directories the value lists.
	DataOf string `yaml:"data_of,omitempty"`
	// Omit tells the user why the key is left out.
	Omit string `yaml:"omit,omitempty"`
}

// AmbariName returns a component's name in Ambari, such as ZOOKEEPER_SERVER.
func (s *Service) AmbariName(component string) string {
	return cmp.Or(s.Ambari.Components[component].Name, strings.ToUpper(component))
}

// AmbariService returns the name of the service that Ambari counts a component to.
func (s *Service) AmbariService(component string) string {
	return cmp.Or(s.Ambari.Components[component].Service, strings.ToUpper(s.Name))
}

// AmbariCategory returns MASTER, SLAVE or CLIENT.
func (s *Service) AmbariCategory(component string) string {
	if s.Scripted != nil {
		for _, declared := range s.Scripted.Components {
			if strings.EqualFold(declared.Name, component) && declared.Category != "" {
				return declared.Category
			}
		}
	}
	if c := s.Components[component]; c.Count.Max > 0 || c.Role != nil {
		return metainfo.Master
	}
	return metainfo.Slave
}

// AmbariSecret reports whether Ambari would call a property, named as "type/key", a password.
func (s *Service) AmbariSecret(name string) bool {
	property, _ := s.Property(name)
	configType, key, _ := strings.Cut(name, "/")
	return property.Type == TypeSecret || s.Scripted != nil &&
		slices.ContainsFunc(s.Scripted.Config[configType].Properties, func(p metainfo.Property) bool { return p.Name == key && p.Secret() })
}

// Matches reports whether the entry is about a key, given as "type/key", with this value.
func (k AmbariKey) Matches(name, value string) bool {
	value = strings.ReplaceAll(strings.TrimSpace(value), "/", " ")
	return slices.ContainsFunc(k.Match, func(pattern string) bool {
		if strings.Contains(pattern, "=") {
			return matchesAny([]string{pattern}, name+"="+value)
		}
		return matchesAny([]string{pattern}, name)
	})
}

var ambariName = regexp.MustCompile(`^([A-Z][A-Z0-9_]*)?$`)

func (v validator) ambari(at yamlfile.Place) {
	named := map[string]string{}
	for _, component := range slices.Sorted(maps.Keys(v.Components)) {
		name := v.AmbariName(component)
		if other, taken := named[name]; taken {
			at.At("components").Errorf("%s and %s would both be %s", other, component, name)
		}
		named[name] = component
	}
	for component, names := range v.Ambari.Components {
		known(at.At("components", component), "component", component, v.Components)
		if !ambariName.MatchString(names.Name) || !ambariName.MatchString(names.Service) {
			at.At("components", component).Errorf("Ambari's names have upper-case letters, digits and underscores")
		}
	}
	for name := range v.Ambari.Lacks {
		if component, has := named[name]; has {
			at.At("lacks", name).Errorf("%s is not lacking: it is the component %s", name, component)
		}
	}
	for i, key := range v.Ambari.Keys {
		v.ambariKey(at.At("keys", i), key)
	}
}

func (v validator) ambariKey(at yamlfile.Place, key AmbariKey) {
	v.patterns(at.At("match"), key.Match)
	oneOf(at.At("take"), "part", key.Take, TakePort, TakeMegabytes)
	switch _, exists := v.Property(key.To); {
	case given(key.To, key.DataOf, key.Omit) != 1:
		at.Errorf("give one of to, data_of and omit")
	case key.Take != "" && key.To == "":
		at.At("take").Errorf("take goes with to")
	case key.To != "" && !exists:
		at.At("to").Errorf("%q must name a property, as type/key", key.To)
	case key.DataOf != "" && v.Components[key.DataOf].Data == nil:
		at.At("data_of").Errorf("%q must name a component that has data", key.DataOf)
	}
}
