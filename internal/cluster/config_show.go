package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/yamlfile"
)

// Where a value comes from, in rising order of precedence.
const (
	FromDefault = "default"
	FromService = "service"
	FromGroup   = "group"
	FromHowdah  = "managed"
)

// ServiceConfig is a service's config in the newest version.
type ServiceConfig struct {
	Version int64
	Host    string
	Values  []Value
	Groups  []Group
}

// Value is one key, and why it has its value.
type Value struct {
	// Name is "type/key". Secrets stand in Value as references.
	Name, Value string
	// Type is empty for a key that the pack does not know.
	Type, Description string
	// Required, Choices and Min are the pack's rules for it.
	Required      bool
	Choices       []string
	Min           int
	Origin, Group string
	// Default is the pack's, where it has one.
	Default *string
	// PerHost means that the default differs between hosts, and that the first's is given.
	PerHost bool
	// Version and Author tell who last changed a value that a user set.
	Version int64
	Author  string
}

// Group is config for some hosts.
type Group struct {
	Name    string
	Hosts   []string
	On      map[string]string
	Members []string
	// Values are by "type/key".
	Values map[string]string
}

// Config tells a service's values and where each comes from. Groups count only if a host is given.
func (m *Manager) Config(ctx context.Context, target Target, host string) (ServiceConfig, error) {
	saved, err := m.File(ctx, target.Cluster, 0)
	if err != nil {
		return ServiceConfig{}, err
	}
	return remembered(ctx, m, target, []any{saved.Number, host}, func() (ServiceConfig, bool, error) {
		s, err := m.sketchedScene(ctx, spec.Parse(saved.Source), saved)
		if err != nil {
			return ServiceConfig{}, false, unusable(target.Cluster, err)
		}
		service, err := s.serviceOf(target)
		if err != nil {
			return ServiceConfig{}, false, err
		}
		config, err := s.config(ctx, target, service, strings.ToLower(host))
		return config, len(s.warnings) == 0, err // one tells of a definition that is held back
	})
}

func (s *scene) config(ctx context.Context, target Target, service *layout.Service, host string) (ServiceConfig, error) {
	dots, hosts := dotsOf(service, host)
	if host != "" && len(dots) == 0 {
		return ServiceConfig{}, refuse(db.ErrNotFound, "%s runs nothing on %q%s", target, host, suggest.Hint(host, hosts))
	}
	values, err := defaultValues(service, dots)
	if err != nil {
		return ServiceConfig{}, err
	}
	override := func(given map[string]string, origin, group string) {
		for name, text := range given {
			value := values[name]
			value.Name, value.Value, value.Origin, value.Group, value.PerHost = name, secret.Unresolve(text), origin, group, false
			values[name] = value
		}
	}
	written := s.file.Services[target.Service]
	config := ServiceConfig{Version: s.saved.Number, Host: host}
	override(flatten(written.Config), FromService, "")
	for _, group := range written.Groups {
		members := service.Members[group.Name]
		config.Groups = append(config.Groups, Group{Name: group.Name, Hosts: group.Hosts, On: group.On, Members: members, Values: flatten(group.Config)})
		if slices.Contains(members, host) {
			override(flatten(group.Config), FromGroup, group.Name)
		}
	}
	for i := 0; host != "" && i < len(dots); i++ {
		managed, err := dots[i].Managed()
		if err != nil {
			return ServiceConfig{}, err
		}
		override(managed, FromHowdah, "")
	}
	config.Values, err = s.attribute(ctx, target.Service, values)
	return config, err
}

func (m *Manager) savedService(ctx context.Context, target Target) (*scene, *layout.Service, error) {
	s, err := m.savedScene(ctx, target.Cluster)
	if err != nil {
		return nil, nil, unusable(target.Cluster, err)
	}
	service, err := s.serviceOf(target)
	return s, service, err
}

func (s *scene) serviceOf(target Target) (*layout.Service, error) {
	if service := s.laidOut(target.Service); service != nil {
		return service, nil
	}
	return nil, noSuchService(target, sortedKeys(s.file.Services))
}

// unusable explains mistakes in a saved version. It had none when it was saved, so something around it has changed.
func unusable(cluster string, err error) error {
	if mistakes, found := errors.AsType[yamlfile.Problems](err); found {
		return refuse(ErrConflict, "the saved file of %s no longer fits: %s; put that right with `howdah config edit %[1]s`", cluster, mistakes[0].Message)
	}
	return err
}

// dotsOf returns the contexts of a service's instances on one host, and lists all its hosts. For "", it
// returns two of each sort, which is enough to tell whether a default differs between hosts.
func dotsOf(service *layout.Service, host string) (dots []*render.Context, hosts []string) {
	whole, sorts := render.Dot(service.Input, pack.Clients, nil), map[[5]any]int{}
	for _, component := range sortedKeys(service.Definition.Components) {
		peers, _ := whole.Peers(component) // it is one of the service's own
		for _, peer := range peers {
			sort := [5]any{component, peer.Host.MemoryMB, peer.Host.CPUs, len(peer.Data), len(peer.Overrides)}
			if hosts = append(hosts, peer.Host.Name); host == "" && sorts[sort] < 2 || peer.Host.Name == host {
				dots = append(dots, peer)
				sorts[sort]++
			}
		}
	}
	return dots, slices.Compact(slices.Sorted(slices.Values(hosts)))
}

// defaultValues lists every property that the pack knows.
func defaultValues(service *layout.Service, dots []*render.Context) (map[string]Value, error) {
	values := map[string]Value{}
	for typeName, configType := range service.Definition.Config {
		for key, property := range configType.Properties {
			value := Value{Name: typeName + "/" + key, Type: cmp.Or(property.Type, pack.TypeString), Description: property.Description, Origin: FromDefault}
			value.Required, value.Choices, value.Min = property.Required, property.Choices, property.Min
			_, isTemplate := service.Definition.DefaultOf(property)
			for _, dot := range dots {
				text, has, err := dot.Default(value.Name)
				if err != nil {
					return nil, err
				}
				if text = secret.Unresolve(text); has && value.Default == nil {
					value.Value, value.Default = text, &text
				}
				if value.PerHost = text != value.Value; value.PerHost || !isTemplate {
					break
				}
			}
			if property.Type == pack.TypeSecret {
				value.Value = secret.Reference(secret.NameFor(service.Name, key))
			}
			values[value.Name] = value
		}
	}
	return values, nil
}

// attribute puts values in order, and adds who set them.
func (s *scene) attribute(ctx context.Context, service string, values map[string]Value) (sorted []Value, err error) {
	var settings []history.Setting
	for _, name := range sortedKeys(values) {
		if value := values[name]; value.Origin == FromService || value.Origin == FromGroup {
			settings = append(settings, history.Setting{Service: service, Group: value.Group, Name: name})
		}
	}
	blamed, err := history.Blame(ctx, s.db, s.file.Name, s.saved.Number, settings)
	for _, name := range sortedKeys(values) {
		value := values[name]
		version := blamed[history.Setting{Service: service, Group: value.Group, Name: name}]
		value.Version, value.Author = version.Number, version.Author
		sorted = append(sorted, value)
	}
	return sorted, err
}

// DiffDefaults compares what is saved with the defaults of the packs in effect.
func (m *Manager) DiffDefaults(ctx context.Context, target Target) (differences []history.Difference, err error) {
	s, err := m.savedScene(ctx, target.Cluster)
	if err != nil {
		return nil, unusable(target.Cluster, err)
	}
	if target.Service != "" && s.laidOut(target.Service) == nil {
		return nil, noSuchService(target, sortedKeys(s.file.Services))
	}
	for _, service := range s.layout.Services {
		if target.Service != "" && target.Service != service.Name {
			continue
		}
		dots, _ := dotsOf(service, "")
		defaults, err := defaultValues(service, dots)
		if err != nil {
			return nil, err
		}
		for setting, text := range savedValues(s.file, service.Name) {
			if standard := defaults[setting.Name].Default; standard == nil || *standard != text {
				differences = append(differences, history.Difference{Setting: setting, Before: standard, After: &text})
			}
		}
	}
	slices.SortFunc(differences, func(a, b history.Difference) int { return a.Compare(b.Setting) })
	return differences, nil
}

// savedValues returns all that a file sets for a service and its groups.
func savedValues(file *spec.File, service string) history.Settings {
	all, written := history.Settings{}, file.Services[service]
	for _, group := range append([]spec.Group{{Config: written.Config}}, written.Groups...) {
		for name, value := range flatten(group.Config) {
			all[history.Setting{Service: service, Group: group.Name, Name: name}] = value
		}
	}
	return all
}
