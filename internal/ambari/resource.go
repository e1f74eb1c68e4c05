package ambari

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// resource is a node of the tree that Ambari's URLs, fields and predicates all walk.
type resource struct {
	// id is the last part of its path.
	id, href string
	// keys are the properties that identify it, and are always shown. Both maps go by names such as Hosts/host_name.
	keys       map[string]any
	properties map[string]any
	children   map[string]collection
	// instances are those that a change of its state is about.
	instances []instance
}

// lazy is a property that is worked out only if it is asked for.
type lazy func() (any, error)

type collection struct {
	list func() ([]*resource, error)
	// find, if set, spares the making of the whole list. It returns nil for an ID that is not there.
	find func(id string) (*resource, error)
}

func listed[T any](items []T, convert func(T) *resource) collection {
	return collection{list: func() ([]*resource, error) { return resources(items, convert), nil }}
}

func resources[T any](items []T, convert func(T) *resource) []*resource {
	converted := make([]*resource, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func (c collection) one(id string) (*resource, error) {
	if c.find != nil {
		return c.find(id)
	}
	all, err := c.list()
	if index := slices.IndexFunc(all, func(r *resource) bool { return r.id == id }); index >= 0 {
		return all[index], nil
	}
	return nil, err
}

func (r *resource) names() []string {
	return slices.Sorted(slices.Values(slices.Concat(sortedKeys(r.keys), sortedKeys(r.properties))))
}

func (r *resource) value(name string) (any, error) {
	if value, isKey := r.keys[name]; isKey {
		return value, nil
	}
	if compute, isLazy := r.properties[name].(lazy); isLazy {
		return compute()
	}
	return r.properties[name], nil
}

// lookup finds a property, which can be one of its children's.
func (r *resource) lookup(name string) (values []string, _ error) {
	if slices.Contains(r.names(), name) {
		value, err := r.value(name)
		return []string{fmt.Sprint(value)}, err
	}
	child, rest, _ := strings.Cut(name, "/")
	if r.children[child].list == nil {
		return nil, invalid("The property %s is not supported here, where there are %s", name, strings.Join(r.names(), ", "))
	}
	children, err := r.children[child].list()
	for i := 0; i < len(children) && err == nil; i++ {
		var own []string
		own, err = children[i].lookup(rest)
		values = append(values, own...)
	}
	return values, err
}

// show returns the resource with its keys and some fields. One that it lacks is left out.
func (r *resource) show(fields []string, hrefs bool) (map[string]any, error) {
	shown := map[string]any{}
	if hrefs {
		shown["href"] = r.href
	}
	for _, name := range r.names() {
		_, isKey := r.keys[name]
		if !isKey && !slices.ContainsFunc(fields, func(field string) bool { return covers(field, name) }) {
			continue
		}
		value, err := r.value(name)
		if err != nil {
			return nil, err
		}
		if category, property, inCategory := strings.Cut(name, "/"); !inCategory {
			shown[name] = value
		} else if shown[category] == nil {
			shown[category] = map[string]any{property: value}
		} else {
			shown[category].(map[string]any)[property] = value
		}
	}
	for name, children := range r.children {
		below, wanted := fieldsBelow(name, fields)
		if !wanted {
			continue
		}
		all, err := children.list()
		if err == nil {
			shown[name], err = showAll(all, below, hrefs)
		}
		if err != nil {
			return nil, err
		}
	}
	return shown, nil
}

// covers reports whether a field names a property, its category or a part of its value.
func covers(field, property string) bool {
	field = strings.TrimSuffix(field, "/*")
	return field == "*" || strings.HasPrefix(property+"/", field+"/") || strings.HasPrefix(field, property+"/")
}

func fieldsBelow(child string, fields []string) (below []string, wanted bool) {
	for _, field := range fields {
		if rest, found := strings.CutPrefix(field, child+"/"); found {
			below = append(below, rest)
		}
	}
	return below, below != nil || slices.Contains(fields, child) || slices.Contains(fields, "*")
}

func showAll(all []*resource, fields []string, hrefs bool) (shown []map[string]any, err error) {
	shown = make([]map[string]any, len(all))
	for i := 0; i < len(all) && err == nil; i++ {
		shown[i], err = all[i].show(fields, hrefs)
	}
	return shown, err
}

// walk returns the resource at a path, or those of the collection that the path ends in.
func (c *call) walk(from *resource, path []string) ([]*resource, error) {
	if len(path) == 0 {
		return []*resource{from}, nil
	}
	children := from.children[path[0]]
	switch {
	case children.list == nil:
		return nil, c.unsupported()
	case len(path) == 1:
		return children.list()
	}
	child, err := children.one(path[1])
	if err != nil {
		return nil, err
	} else if child == nil {
		return nil, notFound("there is no %q among the %s", path[1], path[0])
	}
	return c.walk(child, path[2:])
}

func (c *call) read() (answer, error) {
	if len(c.path) == 0 {
		return answer{}, c.unsupported()
	}
	root := &resource{children: map[string]collection{"blueprints": c.blueprints(), "clusters": c.clusters(), "hosts": c.joinedHosts()}}
	found, err := c.walk(root, c.path)
	if err != nil {
		return answer{}, err
	}
	fields, hrefs := c.query.fields, c.query.options["minimal_response"] != "true"
	shown := map[string]any{}
	if len(c.path)%2 == 0 {
		if fields == nil {
			fields = []string{"*"}
		}
		shown, err = found[0].show(fields, hrefs)
	} else if found, err = c.query.filter(found); err == nil {
		if fields = slices.Concat(fields, c.query.where.Properties); slices.Contains(fields, "tag") && slices.Contains(fields, "type") {
			fields = append(fields, "*") // these two name a configuration, which has no path of its own
		}
		if found, err = c.query.page(found); err == nil {
			shown["items"], err = showAll(found, fields, hrefs)
		}
	}
	if err == nil && hrefs {
		shown["href"] = strings.TrimSuffix(c.href(c.path...)+"?"+c.query.text, "?")
	}
	return answer{http.StatusOK, shown}, err
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
