package ambari

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

// mostVersions is how many of a cluster's newest versions have tags.
const mostVersions = 10000

// configType is one of a service's, or one that Ambari has for some of that service's properties.
type configType struct {
	// name is the API's, and own is the one within the service.
	name, own string
	service   *pack.Service
	// aliases gives the property, as "type/key", that a key stands for.
	aliases map[string]string
	// tags ends with the one that is desired.
	tags []tag
	// standing has what the service has unless the file sets it, by "type/key".
	standing func() (map[string]string, error)
}

// tag names a type's values in one version of the cluster file.
type tag struct {
	name    string
	version int64
}

func (t *configType) desired() tag { return t.tags[len(t.tags)-1] }

// keysFor returns the keys under which the type shows a property.
func (t *configType) keysFor(property string) (keys []string) {
	if key, own := strings.CutPrefix(property, t.own+"/"); own {
		keys = append(keys, key)
	}
	for key, meant := range t.aliases {
		if meant == property {
			keys = append(keys, key)
		}
	}
	return keys
}

func (cl *cluster) loadConfigs() (types []*configType, _ error) {
	if !cl.recorded() {
		return nil, nil
	}
	history, err := cl.howdah.ConfigHistory(cl.ctx, client.Target{Cluster: cl.Name}, client.HistoryQuery{Limit: mostVersions})
	if err != nil {
		return nil, err
	}
	given, err := cl.entries(cl.ctx, kindTag, cl.Name)
	for _, service := range cl.definitions {
		standing := sync.OnceValues(func() (map[string]string, error) { return cl.standing(service) })
		aliases := render.Config{}
		for own := range service.Config {
			aliases[own] = map[string]string{}
		}
		for alias, property := range blueprint.Aliases(service) {
			own, key, _ := strings.Cut(alias, "/")
			aliases.Set(own, key, property)
		}
		for _, own := range sortedKeys(aliases) {
			t := &configType{name: blueprint.TypeName(cl.definitions, service, own), own: own, service: service, aliases: aliases[own], standing: standing}
			t.findTags(history, given)
			types = append(types, t)
		}
	}
	return types, err
}

// findTags gives a tag to each version that changed the type, unless a caller has.
func (t *configType) findTags(history []client.ConfigVersion, given []entry) {
	for _, e := range given {
		if name, own := strings.CutPrefix(e.name, t.name+"/"); own {
			version, _ := strconv.ParseInt(e.note, 10, 64) // we wrote it
			t.tags = append(t.tags, tag{name, version})
		}
	}
	for i, version := range history {
		changed := i == len(history)-1 || slices.ContainsFunc(version.Changed, func(s client.Setting) bool {
			return s.Service == t.service.Name && s.Group == "" && t.keysFor(s.Name) != nil
		})
		if changed && !slices.ContainsFunc(t.tags, func(known tag) bool { return known.version == version.Number }) {
			t.tags = append(t.tags, tag{"howdah-" + strconv.FormatInt(version.Number, 10), version.Number})
		}
	}
	slices.SortStableFunc(t.tags, func(a, b tag) int { return int(a.version - b.version) })
}

// standing returns the pack's defaults, and what Howdah sets, where that does not differ from host to host.
func (cl *cluster) standing(service *pack.Service) (map[string]string, error) {
	hosts := []string{""}
	for _, some := range grouped(where(cl.instances, func(i instance) bool { return i.definition == service }), instance.component) {
		hosts = append(hosts, some[0].Host, some[len(some)-1].Host)
	}
	values, differs := map[string]string{}, map[string]bool{}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(hosts))) {
		config, err := cl.howdah.ServiceConfig(cl.ctx, client.Target{Cluster: cl.Name, Service: service.Name}, client.ConfigQuery{Host: host})
		if err != nil && (host == "" || !client.IsNotFound(err)) { // the newest version may no longer have the host
			return nil, err
		}
		for _, value := range config.Values {
			switch earlier, seen := values[value.Name]; {
			case value.Origin == client.OriginManaged:
				values[value.Name], differs[value.Name] = value.Value, differs[value.Name] || seen && earlier != value.Value
			case host != "":
			case value.Default != nil:
				values[value.Name] = *value.Default
			case value.Type == pack.TypeSecret:
				values[value.Name] = value.Value
			}
		}
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return differs[name] })
	return values, nil
}

// properties returns a type's keys, given what stands and what a file sets.
func (t *configType) properties(standing map[string]string, config render.Config) map[string]string {
	properties := map[string]string{}
	add := func(property, value string) {
		for _, key := range t.keysFor(property) {
			properties[key] = value
		}
	}
	for property, value := range standing {
		add(property, value)
	}
	for own, values := range config {
		for key, value := range values {
			add(own+"/"+key, value)
		}
	}
	return properties
}

func (cl *cluster) propertiesAt(t *configType, version int64) (map[string]string, error) {
	standing, err := t.standing()
	if err != nil {
		return nil, err
	}
	file, err := cl.howdah.ClusterFile(cl.ctx, cl.Name, version)
	return t.properties(standing, spec.Parse(file.Content).Services[t.service.Name].Config), err
}

func (cl *cluster) desiredConfigs() (any, error) {
	types, err := cl.configs()
	desired := map[string]any{}
	for _, t := range types {
		desired[t.name] = map[string]any{"tag": t.desired().name, "version": t.desired().version}
	}
	return desired, err
}

func (cl *cluster) configurations() (found []*resource, _ error) {
	types, err := cl.configs()
	if err != nil {
		return nil, err
	}
	for _, t := range types {
		for _, one := range t.tags {
			found = append(found, cl.configuration(t, one, func() (map[string]string, error) { return cl.propertiesAt(t, one.version) }))
		}
	}
	groups, err := cl.groups()
	for _, g := range groups {
		for _, t := range g.types {
			found = append(found, cl.configuration(t, g.tag, func() (map[string]string, error) { return t.properties(nil, g.Config), nil }))
		}
	}
	return found, err
}

func (cl *cluster) configurationHref(t *configType, one tag) string {
	return cl.hrefOf("configurations") + "?type=" + url.QueryEscape(t.name) + "&tag=" + url.QueryEscape(one.name)
}

func (cl *cluster) configuration(t *configType, one tag, properties func() (map[string]string, error)) *resource {
	return &resource{
		href: cl.configurationHref(t, one), keys: map[string]any{"type": t.name, "tag": one.name, "version": one.version, "Config/cluster_name": cl.Name},
		properties: map[string]any{"properties": lazy(func() (any, error) {
			values, err := properties()
			for key, value := range values {
				if secret.IsReference(value) {
					values[key] = blueprint.Hidden(t.name, one.version, key)
				}
			}
			return values, err
		})},
	}
}
