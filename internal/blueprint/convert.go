package blueprint

import (
	"cmp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/store"
)

const ownSoftware = "each service runs its pack's version of the software, unless the cluster file names another"

// Site is what a blueprint is converted for.
type Site struct {
	// Services returns those of a stack, and none if there is no such stack.
	Services func(stack string) ([]*pack.Service, error)
	// Hosts are those that have joined.
	Hosts []Host
	// Offline means that it is not known which have.
	Offline bool
}

// Conversion is a blueprint and a template as a cluster file.
type Conversion struct {
	Cluster   string
	File      []byte
	Omissions []Omission
	// Secrets are the passwords, which the file only refers to.
	Secrets []Secret
	// Objections are the omissions with which the cluster would be less safe, or do more, than was asked.
	Objections []string
}

type converter struct {
	*wish
	site Site
	file spec.Cluster
	// offered are the stack's services, and deployed are those that have a component on some host.
	offered, deployed []*pack.Service
	secrets           []Secret
	// directories lists the settings that name data directories, by host group. The key "" is for all hosts.
	directories map[string][]dataSetting
}

// ClusterName spells one of Ambari's names for a cluster as Howdah does.
func ClusterName(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// Convert writes the cluster file. Without a name, the cluster has the one in the template, or else the blueprint's.
func Convert(site Site, cluster string, blueprint, template []byte) (Conversion, error) {
	c, root, err := newConverter(site, blueprint)
	if err != nil {
		return Conversion{}, err
	}
	given, err := c.root("template", template)
	if err != nil {
		return Conversion{}, err
	}
	c.readTemplate(given)
	cluster = cmp.Or(cluster, c.cluster, root.at("Blueprints").at("blueprint_name").text(), given.at("blueprint").text())
	if c.file.Name = ClusterName(cluster); cluster == "" {
		c.mistake("template", "it names neither a cluster nor a blueprint, so the cluster needs a name")
	} else if c.file.Name != cluster {
		c.omit("the name "+cluster, "a cluster's name has lower-case letters, digits and dashes, so it is "+c.file.Name)
	}
	for _, step := range []func(){c.chooseHosts, c.place, c.configure, c.listHosts} {
		if err := c.err(); err != nil {
			return Conversion{}, err
		}
		step()
	}
	file, err := c.write()
	return Conversion{Cluster: c.file.Name, File: file, Omissions: c.omissions, Secrets: c.secrets, Objections: c.objections}, err
}

func newConverter(site Site, blueprint []byte) (*converter, node, error) {
	c := &converter{wish: &wish{}, site: site, file: spec.Cluster{Services: map[string]spec.Service{}}, directories: map[string][]dataSetting{}}
	root, err := c.root("blueprint", blueprint)
	if err != nil {
		return nil, root, err
	}
	if c.readBlueprint(root); c.err() != nil {
		return nil, root, c.err()
	}
	return c, root, c.chooseStack()
}

// chooseStack takes the default stack if that has more of the blueprint's components than its own.
func (c *converter) chooseStack() error {
	most := -1
	for _, stack := range []string{c.stack, store.DefaultStack} {
		services, err := c.site.Services(stack)
		if err != nil {
			return err
		}
		known := 0
		for _, name := range c.componentNames() {
			if service, _ := findComponent(services, name); service != nil {
				known++
			}
		}
		if known > most && len(services) > 0 {
			most, c.file.Stack, c.offered = known, stack, services
		}
	}
	if most < 1 {
		return refuse(ErrInvalid, "no enabled pack on %s has any of the blueprint's components, which are %s",
			strings.Join(slices.Compact([]string{c.stack, store.DefaultStack}), " or "), spec.SomeOf(c.componentNames()))
	}
	if c.foreign() {
		c.omit("the stack "+c.stack, "the cluster has the stack "+c.file.Stack+", where "+ownSoftware)
	}
	return nil
}

// foreign reports whether the blueprint was written for other definitions than those that it gets.
func (c *converter) foreign() bool { return c.stack != c.file.Stack }

func (w *wish) componentNames() (names []string) {
	for _, group := range w.groups {
		names = append(names, group.components...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func findComponent(services []*pack.Service, ambariName string) (*pack.Service, string) {
	for _, service := range services {
		for component := range service.Components {
			if strings.EqualFold(service.AmbariName(component), ambariName) {
				return service, component
			}
		}
	}
	return nil, ""
}
