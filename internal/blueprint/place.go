package blueprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/suggest"
)

func (g *hostGroup) runs(service *pack.Service, component string) bool {
	return slices.ContainsFunc(g.components, func(name string) bool { return strings.EqualFold(name, service.AmbariName(component)) })
}

func (w *wish) groupsOf(service *pack.Service, component string) []*hostGroup {
	return slices.DeleteFunc(slices.Clone(w.groups), func(g *hostGroup) bool { return !g.runs(service, component) })
}

func (c *converter) hostsOf(service *pack.Service, component string) []string {
	return namesIn(c.groupsOf(service, component))
}

func (c *converter) place() {
	for _, group := range c.groups {
		if len(group.hosts) == 0 {
			c.omit("the host group "+group.name, "the template gives it no hosts")
		}
	}
	for _, name := range c.componentNames() {
		if service, component := findComponent(c.offered, name); service == nil {
			c.omit(name, c.whyLacking(name))
		} else if len(c.hostsOf(service, component)) > 0 && !slices.Contains(c.deployed, service) {
			c.deployed = append(c.deployed, service)
		}
	}
	if len(c.deployed) == 0 {
		c.mistake("template", "none of its hosts would run anything")
	}
	for _, service := range c.deployed {
		components := map[string]spec.Component{}
		for _, name := range sortedKeys(service.Components) {
			if placed := c.placement(service, name); placed != nil {
				components[name] = *placed
			}
		}
		c.file.Services[service.Name] = spec.Service{Components: components}
	}
}

func (c *converter) whyLacking(name string) string {
	var known []string
	for _, service := range c.offered {
		if why := service.Ambari.Lacks[name]; why != "" {
			return why
		}
		for component := range service.Components {
			known = append(known, service.AmbariName(component))
		}
	}
	if nearest, edits := suggest.Nearest(name, known); nearest != "" && edits <= 2 {
		return "no enabled pack has such a component; did you mean " + nearest + "?"
	}
	return "no enabled pack has such a component"
}

// placement returns nil for a component that the file must leave to its pack.
func (c *converter) placement(service *pack.Service, name string) *spec.Component {
	component, called, hosts := service.Components[name], service.AmbariName(name), c.hostsOf(service, name)
	switch count := component.Count; {
	case count.WithSeveral != "" && len(c.hostsOf(service, count.WithSeveral)) < 2:
		if len(hosts) > 0 {
			c.omit(called, "it runs only with more than one "+service.AmbariName(count.WithSeveral))
		}
	case component.Beside != "":
		if !slices.Equal(hosts, c.hostsOf(service, component.Beside)) {
			c.omit("the hosts of "+called, "it runs beside each "+service.AmbariName(component.Beside))
		}
	case len(hosts) == 0 && count.Min == 0:
		return &spec.Component{Count: new(0)}
	case len(hosts) == 0:
		c.omit("the absence of "+called, service.Name+" needs it, so Howdah chooses its hosts")
	case len(hosts) < count.Min:
		c.mistake("template", "%s needs at least %d hosts, and has %d", called, count.Min, len(hosts))
	case count.Max > 0 && len(hosts) > count.Max:
		c.mistake("template", "%s can have at most %d of the hosts, and has %d", called, count.Max, len(hosts))
	default:
		// A label lets a worker's group grow by a line under hosts.
		if groups := c.groupsOf(service, name); len(groups) == 1 && len(count.Default) == 0 {
			return &spec.Component{Selector: spec.Selector{On: groups[0].labels()}}
		}
		return &spec.Component{Selector: spec.Selector{Hosts: fold(hosts)}}
	}
	return nil
}

// checkTopology finds the counts that no template could put right. A client is deployed where it is needed, and not missed.
func (c *converter) checkTopology() error {
	var problems []string
	for _, service := range c.offered {
		present := map[string]bool{}
		for name := range service.Components {
			called := service.AmbariService(name)
			present[called] = present[called] || len(c.groupsOf(service, name)) > 0 && service.AmbariCategory(name) != metainfo.Client
		}
		for _, name := range sortedKeys(service.Components) {
			count, groups := service.Components[name].Count, len(c.groupsOf(service, name))
			switch {
			case groups > cmp.Or(count.Max, groups):
				problems = append(problems, fmt.Sprintf("%s is in %d host groups, and can have at most %d hosts", service.AmbariName(name), groups, count.Max))
			case groups == 0 && count.Min > 0 && count.WithSeveral == "" && present[service.AmbariService(name)] && service.AmbariCategory(name) != metainfo.Client:
				problems = append(problems, service.AmbariName(name)+" is in no host group")
			}
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return refuse(ErrInvalid, "Cluster Topology validation failed: %s. ?validate_topology=false skips this check", strings.Join(problems, "; "))
}
