package ambari

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
)

// group is a config group of the newest version.
type group struct {
	spec.Group
	entry   entry
	service *pack.Service
	members []spec.Host
	// types are those in which it sets something, and tag names its values in each.
	types []*configType
	tag   tag
}

func (cl *cluster) groups() (groups []group, _ error) {
	if !cl.recorded() {
		return nil, nil
	}
	file, noFile := cl.saved()
	types, noTypes := cl.configs()
	if err := cmp.Or(noFile, noTypes); err != nil {
		return nil, err
	}
	var names []string
	for _, service := range cl.definitions {
		for _, written := range file.Services[service.Name].Groups {
			g := group{Group: written, service: service}
			g.members, _ = file.Select(written.Selector, file.At("services", service.Name, "groups")) // the saved file has no mistakes
			g.types = slices.DeleteFunc(slices.Clone(types), func(t *configType) bool { return t.service != service || len(t.properties(nil, g.Config)) == 0 })
			groups, names = append(groups, g), append(names, service.Name+"/"+written.Name)
		}
	}
	entries, err := cl.number(cl.ctx, kindGroup, cl.Name, names)
	for i, name := range names {
		groups[i].entry, groups[i].tag = entries[name], tag{"group-" + strconv.FormatInt(entries[name].id, 10), file.version}
	}
	return groups, err
}

func (cl *cluster) findGroup(id string) (group, error) {
	groups, err := cl.groups()
	if index := slices.IndexFunc(groups, func(g group) bool { return strconv.FormatInt(g.entry.id, 10) == id }); err == nil && index >= 0 {
		return groups[index], nil
	}
	return group{}, cmp.Or(err, notFound("%s has no config group %q", cl.Name, id))
}

func (cl *cluster) groupResources() ([]*resource, error) {
	groups, err := cl.groups()
	return resources(groups, func(g group) *resource {
		id, hosts, configs := strconv.FormatInt(g.entry.id, 10), []any{}, []any{}
		for _, member := range g.members {
			hosts = append(hosts, map[string]string{"host_name": member.Name, "href": cl.hrefOf("hosts", member.Name)})
		}
		for _, t := range g.types {
			configs = append(configs, map[string]string{"type": t.name, "tag": g.tag.name, "href": cl.configurationHref(t, g.tag)})
		}
		return &resource{
			id: id, href: cl.hrefOf("config_groups", id), keys: map[string]any{"ConfigGroup/cluster_name": cl.Name, "ConfigGroup/id": g.entry.id},
			properties: map[string]any{
				"ConfigGroup/group_name": g.Name, "ConfigGroup/tag": strings.ToUpper(g.service.Name), "ConfigGroup/description": g.entry.note,
				"ConfigGroup/hosts": hosts, "ConfigGroup/desired_configs": configs,
			},
		}
	}), err
}

// putGroups creates groups or, given the ID of one, replaces that.
func (cl *cluster) putGroups() (answer, error) {
	changes, err := cl.changes()
	if err != nil {
		return answer{}, err
	}
	var old group
	if cl.method == http.MethodPut {
		if old, err = cl.findGroup(cl.path[3]); err == nil && len(changes) > 1 {
			err = invalid("this takes one group")
		}
	}
	d, noDraft := cl.draft()
	if err = cmp.Or(err, noDraft); err != nil {
		return answer{}, err
	}
	names := make([]string, len(changes))
	for i, ch := range changes {
		if names[i], err = d.putGroup(ch, old); err != nil {
			return answer{}, err
		}
	}
	if _, err := d.commit("set the config group " + strings.Join(names, ", ")); err != nil {
		return answer{}, err
	}
	var created []any
	for i, ch := range changes {
		e, err := cl.enter(cl.ctx, kindGroup, cl.Name, names[i], text(ch.properties["ConfigGroup/description"]))
		if err != nil || cl.method == http.MethodPut {
			return answer{status: http.StatusOK}, err
		}
		created = append(created, map[string]any{"href": cl.hrefOf("config_groups", strconv.FormatInt(e.id, 10)), "ConfigGroup": map[string]any{"id": e.id}})
	}
	return answer{http.StatusCreated, map[string]any{"resources": created}}, nil
}

// putGroup returns SERVICE/GROUP.
func (d *draft) putGroup(ch change, old group) (string, error) {
	const in = "ConfigGroup/"
	if err := ch.only(in+"id", in+"group_name", in+"tag", in+"service_name", in+"description", in+"hosts", in+"desired_configs", in+"service_config_version_note"); err != nil {
		return "", err
	}
	g, called := spec.Group{Name: text(ch.properties[in+"group_name"])}, text(cmp.Or(ch.properties[in+"service_name"], ch.properties[in+"tag"]))
	owner := slices.IndexFunc(d.instances, func(i instance) bool { return i.service() == called })
	if owner < 0 || g.Name == "" {
		return "", invalid("a config group needs a group_name, and as its tag one of the cluster's services")
	}
	definition := d.instances[owner].definition
	service := d.want.Services[definition.Name]
	index := slices.IndexFunc(service.Groups, func(other spec.Group) bool { return other.Name == g.Name })
	switch {
	case old.service == nil && index >= 0:
		return "", rebuffed(http.StatusConflict, "%s already has a config group %s", called, g.Name)
	case old.service != nil && (old.service != definition || old.Name != g.Name):
		return "", invalid("a config group keeps its name and its service; delete it, and create another")
	}
	for _, item := range asList(ch.properties[in+"hosts"]) {
		h, err := d.findHost(text(asObject(item)["host_name"]))
		if err != nil {
			return "", err
		}
		g.Hosts = append(g.Hosts, h.Name)
	}
	if len(g.Hosts) == 0 {
		return "", invalid("the config group %s needs at least one host", g.Name)
	}
	if err := d.fillGroup(&g, definition, old, asList(ch.properties[in+"desired_configs"])); err != nil {
		return "", err
	}
	if index < 0 {
		service.Groups = append(service.Groups, g)
	} else {
		service.Groups[index] = g
	}
	d.want.Services[definition.Name] = service
	return definition.Name + "/" + g.Name, nil
}

// fillGroup starts from the group's values, so that hidden passwords stay, and ends by dropping the types that were not named.
func (d *draft) fillGroup(g *spec.Group, service *pack.Service, old group, items []any) error {
	kept := map[string]bool{}
	for own, values := range old.Config {
		for key, value := range values {
			g.Config.Set(own, key, value)
		}
	}
	for _, item := range items {
		wanted, err := d.readDesire(item)
		if err != nil {
			return err
		}
		shown := wanted.configType.properties(nil, old.Config)
		switch {
		case wanted.service != service:
			return invalid("%s is a config type of %s, and the group is one of %s", wanted.name, wanted.service.Name, service.Name)
		case wanted.properties == nil && len(shown) == 0:
			return invalid("the group has no values in %s yet; give its properties", wanted.name)
		case wanted.properties != nil:
			if _, err := d.replace(wanted.configType, &g.Config, g.Name, shown, wanted.properties); err != nil {
				return err
			}
		}
		for own, values := range old.Config {
			for key := range values {
				kept[own+"/"+key] = kept[own+"/"+key] || wanted.keysFor(own+"/"+key) != nil
			}
		}
	}
	for own, values := range old.Config {
		for key := range values {
			if !kept[own+"/"+key] {
				delete(g.Config[own], key)
			}
		}
	}
	return nil
}

func (cl *cluster) deleteGroup() (answer, error) {
	old, err := cl.findGroup(cl.path[3])
	if err != nil {
		return answer{}, err
	}
	file, _ := cl.saved() // the group came from it
	edit := client.EditRequest{Base: file.version, Note: "delete the config group " + old.Name, Groups: []client.GroupEdit{{Name: old.Name, Delete: true}}}
	_, err = cl.howdah.EditConfig(cl.ctx, client.Target{Cluster: cl.Name, Service: old.service.Name}, edit)
	return answer{status: http.StatusOK}, err
}
