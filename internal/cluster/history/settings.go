package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/render"
)

const (
	groupOrder  = "groups"
	secretValue = "secret_values."
)

// Setting names the least part of a cluster file whose changes are told apart.
type Setting struct {
	Service string `json:"service,omitempty"`
	Group   string `json:"group,omitempty"`
	// Name is "type/key" for config, and otherwise a part of the file, such as hosts.
	// It is empty for the presence of the service itself.
	Name string `json:"name,omitempty"`
}

// OfSecret is the setting that changes when a secret gets a new value.
func OfSecret(name string) Setting { return Setting{Name: secretValue + name} }

func (s Setting) String() string {
	text := strings.TrimSpace(s.Service + " " + s.Name)
	if s.Group != "" {
		text += " (group " + s.Group + ")"
	}
	return text
}

// IsConfig reports whether it belongs to a service's config or groups.
func (s Setting) IsConfig() bool {
	return s.Service != "" && (s.Group != "" || s.Name == groupOrder || strings.Contains(s.Name, "/"))
}

// Compare orders settings as they are shown.
func (s Setting) Compare(other Setting) int {
	return cmp.Or(cmp.Compare(s.Service, other.Service), cmp.Compare(s.Group, other.Group), cmp.Compare(s.Name, other.Name))
}

// Settings is what a version says, however it is written.
type Settings map[Setting]string

// Settings reads the version's file.
func (v Version) Settings() Settings {
	if v.Source == nil {
		return nil
	}
	return SettingsOf(spec.Parse(v.Source).Cluster, v.Secrets)
}

// SettingsOf takes a cluster apart. Secrets are the IDs of its secrets' values.
func SettingsOf(cluster spec.Cluster, secrets map[string]string) Settings {
	all := Settings{}
	all.addText(Setting{Name: "stack"}, cluster.Stack)
	all[Setting{Name: "hosts"}] = asText(cluster.Hosts)
	if len(cluster.Racks) > 0 {
		all[Setting{Name: "racks"}] = asText(cluster.Racks)
	}
	addEach(all, "secrets.", cluster.Secrets)
	addEach(all, "records.", cluster.Records)
	addEach(all, "claims.", cluster.Claims)
	addEach(all, "listenerClasses.", cluster.ListenerClasses)
	for name, id := range secrets {
		all[OfSecret(name)] = id
	}
	for name, service := range cluster.Services {
		all.addService(name, service)
	}
	return all
}

func (all Settings) addService(name string, service spec.Service) {
	all[Setting{Service: name}] = "in the cluster"
	all.addText(Setting{Service: name, Name: "pack"}, service.Pack)
	if service.Software != nil {
		all[Setting{Service: name, Name: "software"}] = asText(service.Software)
	}
	if service.ListenerClass != nil {
		all[Setting{Service: name, Name: "listenerClass"}] = *service.ListenerClass
	}
	for use, record := range service.Uses {
		all[Setting{Service: name, Name: "uses." + use}] = record
	}
	for component, placement := range service.Components {
		all[Setting{Service: name, Name: "components." + component}] = asText(placement)
	}
	all.addConfig(name, "", service.Config)
	var order []string
	for _, group := range service.Groups {
		order = append(order, group.Name)
		all[Setting{Service: name, Group: group.Name, Name: "hosts"}] = asText(group.Selector)
		all.addConfig(name, group.Name, group.Config)
	}
	if len(order) > 1 {
		all[Setting{Service: name, Name: groupOrder}] = strings.Join(order, ", ")
	}
}

func (all Settings) addConfig(service, group string, config render.Config) {
	for configType, values := range config {
		for key, value := range values {
			all[Setting{Service: service, Group: group, Name: configType + "/" + key}] = value
		}
	}
}

func (all Settings) addText(setting Setting, text string) {
	if text != "" {
		all[setting] = text
	}
}

func addEach[T any](all Settings, prefix string, parts map[string]T) {
	for name, part := range parts {
		all[Setting{Name: prefix + name}] = asText(part)
	}
}

func asText(part any) string {
	text, err := yaml.Marshal(part)
	if err != nil {
		return fmt.Sprint(part)
	}
	return strings.TrimSuffix(string(text), "\n")
}

// Difference is a setting that two versions disagree about. A side is nil where it is not set.
type Difference struct {
	Setting
	Before, After *string
	// Inherited is the text that applies on such a side, for a whole file.
	Inherited *string
}

// Changed lists, in order, the settings that differ.
func Changed(before, after Settings) []Setting {
	differing := map[Setting]bool{}
	for _, side := range []Settings{before, after} {
		for setting := range side {
			if !Agree(before, after, setting) {
				differing[setting] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(differing), Setting.Compare)
}

// Agree reports whether both have one value for a setting, or neither has it.
func Agree(a, b Settings, setting Setting) bool {
	first, inFirst := a[setting]
	second, inSecond := b[setting]
	return first == second && inFirst == inSecond
}

// Describe says how one setting differs.
func Describe(before, after Settings, setting Setting) Difference {
	side := func(all Settings, ofSecret string) *string {
		value, set := all[setting]
		switch {
		case !set:
			return nil
		case setting.Service == "" && strings.HasPrefix(setting.Name, secretValue):
			return &ofSecret
		}
		return &value
	}
	return Difference{Setting: setting, Before: side(before, "(the old value)"), After: side(after, "(a new value)")}
}
