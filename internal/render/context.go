package render

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/topology"
)

// Context is the dot of a pack's templates. Its exported names, and those of Member,
// are part of the service.yaml format. Member is nil in records and shared files.
type Context struct {
	*Member
	Cluster, Service, Component string

	r *renderer
	// defaults holds the defaults worked out so far; nil marks one that is under way.
	defaults map[string]*filledDefault
	// common is nil unless it shares with like members, and looks counts the uses of what is its alone.
	common common
	looks  int
}

type filledDefault struct {
	value    string
	personal bool
}

func (r *renderer) newContext(component string, member *Member) *Context {
	if member != nil {
		member = new(*member)
		host := &member.Host
		host.InternalAddress, host.InternalIP = cmp.Or(host.InternalAddress, host.Address), cmp.Or(host.InternalIP, host.IP)
		host.Address = cmp.Or(r.published.Address, host.Address)
	}
	return &Context{Member: member, Cluster: r.Cluster, Service: r.Service.Name, Component: component, r: r}
}

func (c *Context) ref() Ref {
	return Ref{Cluster: c.Cluster, Service: c.Service, Component: c.Component, Host: c.Host.Name}
}

// userValue returns what the user set for this host or, failing that, for the service.
func (c *Context) userValue(configType, key string) (string, bool) {
	if c.Member != nil {
		if value, set := c.Overrides[configType][key]; set {
			return value, true
		}
	}
	value, set := c.r.Config[configType][key]
	return value, set
}

// Config returns the value of a property, named as "type/key".
func (c *Context) Config(name string) (string, error) {
	configType, key, _ := strings.Cut(name, "/")
	if value, set := c.userValue(configType, key); set {
		return value, nil
	}
	switch property, found := c.r.Service.Property(name); {
	case !found:
		return "", fmt.Errorf("there is no property %s", name)
	case property.Type == pack.TypeSecret:
		return "", fmt.Errorf("the secret %s has no value here; a client reads it from the record, with .Own", name)
	}
	value, _, err := c.Default(name)
	return value, err
}

// Default returns the pack's default for a property, whatever the user has set it to.
func (c *Context) Default(name string) (value string, has bool, err error) {
	if known, seen := c.defaults[name]; seen {
		if known == nil {
			return "", false, fmt.Errorf("the default of %s depends on itself", name)
		}
		if known.personal {
			c.looks++
		}
		return known.value, true, nil
	}
	property, _ := c.r.Service.Property(name)
	value, isTemplate := c.r.Service.DefaultOf(property)
	if !isTemplate {
		return value, property.HasDefault(), nil
	}
	if known, found := c.common[[2]string{"text", value}]; found {
		return known.(string), true, nil
	}
	if c.defaults == nil {
		c.defaults = map[string]*filledDefault{}
	}
	c.defaults[name] = nil
	looks := c.looks
	if value, err = c.expand(value); err != nil {
		delete(c.defaults, name)
		return "", false, err
	}
	c.defaults[name] = &filledDefault{value, c.looks != looks}
	return value, true, nil
}

// Int returns the value of a property as a number.
func (c *Context) Int(name string) (int, error) {
	value, err := c.Config(name)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(value)
}

// Called returns the instance's name among its peers: a prefix and its ID, or on Kubernetes its pod's name.
func (c *Context) Called(prefix string) string { return cmp.Or(c.Alias, prefix+strconv.Itoa(c.ID)) }

// DataPaths returns the instance's data directories.
func (c *Context) DataPaths() []string {
	paths := make([]string, len(c.Data))
	for i, dir := range c.Data {
		paths[i] = dir.Path
	}
	return paths
}

// DataURIs returns the instance's data directories as file: URIs.
func (c *Context) DataURIs() []string {
	uris := c.DataPaths()
	for i, path := range uris {
		uris[i] = (&url.URL{Scheme: "file", Path: path}).String()
	}
	return uris
}

// Peers returns the contexts of a component's instances.
func (c *Context) Peers(component string) ([]*Context, error) {
	if _, found := c.r.Service.Components[component]; !found {
		return nil, fmt.Errorf("there is no component %q", component)
	}
	return c.r.peers[component], nil
}

// First returns the context of a component's oldest instance.
func (c *Context) First(component string) (*Context, error) {
	if len(c.r.peers[component]) == 0 {
		return nil, fmt.Errorf("there is no instance of %q", component)
	}
	return c.r.peers[component][0], nil
}

// Least returns the smallest value that a property has among a component's instances.
func (c *Context) Least(component, property string) (int, error) {
	key := [2]string{component, property}
	least, known := c.r.least[key]
	if known {
		return least, nil
	}
	for i, peer := range c.r.peers[component] {
		value, err := peer.Int(property)
		if err != nil {
			return 0, err
		}
		if i == 0 || value < least {
			least = value
		}
	}
	c.r.least[key] = least
	return least, nil
}

// Record returns one key of a record that the service uses.
func (c *Context) Record(use, key string) (string, error) {
	if _, declared := c.r.Service.Uses[use]; declared && c.r.Records[use] == nil && c.r.AnyRecord != "" {
		return c.r.AnyRecord, nil
	}
	value, found := c.r.Records[use][key]
	if !found {
		return "", fmt.Errorf("the record used as %s has no key %q", use, key)
	}
	return value, nil
}

// Own returns one key of the service's own record, which only its client has.
func (c *Context) Own(key string) (string, error) {
	if c.r.own == nil {
		return "", errors.New("only a client's templates can read the service's own record")
	}
	value, found := c.r.own[key]
	if !found {
		return "", fmt.Errorf("the record has no key %q", key)
	}
	return value, nil
}

// Racks returns the cluster's topology. It prints as the file that the rack mapping reads.
func (c *Context) Racks() topology.Table { return c.r.Racks }

// RackMoves changes whenever a host that the cluster already has gets another rack.
func (c *Context) RackMoves() int { return c.r.RackMoves }

// Inherited returns a value in an XML file of a record, named as "use/key", or "".
func (c *Context) Inherited(file, key string) (string, error) {
	all, err := c.r.inherit(pack.File{Inherit: file})
	return all[key].value, err
}

// Java returns the command line of a JVM, up to the class's name.
func (c *Context) Java() ([]string, error) {
	if c.r.Service.Java == nil {
		return nil, errors.New("the service has no java section")
	}
	f := filler{Context: c}
	command := f.java("", "")
	return command, f.err
}
