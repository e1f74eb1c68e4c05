package blueprint

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
)

// exportedGroup is the hosts that have the same components and config.
type exportedGroup struct {
	name       string
	hosts      int
	components []string
	config     render.Config
}

// Export describes a cluster as a blueprint, given the names of the components on each host. It has
// only the config that the file sets, and of a secret only the reference.
func Export(file *spec.File, stack string, services []*pack.Service, components map[string][]string) ([]byte, error) {
	var shared render.Config
	overrides := map[string]render.Config{}
	for _, service := range services {
		add := func(to *render.Config, from render.Config) {
			for configType, values := range from {
				for key, value := range values {
					to.Set(TypeName(services, service, configType), key, value)
				}
			}
		}
		add(&shared, file.Services[service.Name].Config)
		for _, group := range file.Services[service.Name].Groups {
			members, _ := file.Select(group.Selector, file.At("services", service.Name, "groups")) // the saved file has no mistakes
			for _, host := range members {
				config := overrides[host.Name]
				add(&config, group.Config)
				overrides[host.Name] = config
			}
		}
	}
	var groups []any
	for _, group := range groupHosts(file.Members, components, overrides) {
		var names []any
		for _, name := range group.components {
			names = append(names, map[string]string{"name": name})
		}
		groups = append(groups, map[string]any{
			"name": group.name, "cardinality": strconv.Itoa(group.hosts), "components": names, "configurations": configurations(group.config),
		})
	}
	name, version, _ := strings.Cut(stack, "/")
	return json.Marshal(map[string]any{
		"Blueprints":  map[string]any{"stack_name": name, "stack_version": version, "security": map[string]string{"type": "NONE"}},
		"host_groups": append([]any{}, groups...), "configurations": configurations(shared),
	})
}

// groupHosts keeps the names of the groups that a cluster was made from, where their hosts are still alike.
func groupHosts(hosts []spec.Host, components map[string][]string, overrides map[string]render.Config) (groups []*exportedGroup) {
	alike, taken := map[string]*exportedGroup{}, map[string]bool{"": true}
	for _, host := range hosts {
		label, names := host.Labels[groupLabel], slices.Sorted(slices.Values(components[host.Name]))
		if len(names) == 0 {
			continue
		}
		likeness := fmt.Sprintf("%q %q %q", label, names, overrides[host.Name])
		if alike[likeness] == nil {
			for number := len(groups) + 1; taken[label]; number++ {
				label = fmt.Sprint("host_group_", number)
			}
			taken[label], alike[likeness] = true, &exportedGroup{name: label, components: names, config: overrides[host.Name]}
			groups = append(groups, alike[likeness])
		}
		alike[likeness].hosts++
	}
	return groups
}

func configurations(config render.Config) []any {
	entries := []any{}
	for _, configType := range sortedKeys(config) {
		entries = append(entries, map[string]any{configType: map[string]any{"properties": config[configType], "properties_attributes": struct{}{}}})
	}
	return entries
}
