package metainfo

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Definition is a service with all that it inherits.
type Definition struct {
	Service
	// Config holds each of the service's ConfigTypes.
	Config map[string]Config
	// Order holds the rules of its stack and its ancestors, and then its own.
	Order   []Rule
	Package Directory
}

// Directory is where the files of a service's PackageDir are.
type Directory struct {
	// Archive is the digest of the pack that has them in Dir. Digest covers them alone.
	Archive, Dir, Digest string
}

// Inherit returns s with what it omits taken from parent, and without what it deletes.
// The zero Service stands for no parent. Neither is changed, but the result shares their lists.
func (s Service) Inherit(parent Service) Service {
	s.DisplayName = cmp.Or(s.DisplayName, parent.DisplayName)
	s.Comment = cmp.Or(s.Comment, parent.Comment)
	s.Version = cmp.Or(s.Version, parent.Version)
	s.Requires = listOr(s.Requires, parent.Requires)
	s.Packages = listOr(s.Packages, parent.Packages)
	s.DependsOn = union(s.DependsOn, parent.DependsOn)
	s.RestartsForRacks = s.RestartsForRacks || parent.RestartsForRacks
	s.Check = s.Check.inherit(parent.Check)
	s.Components = merge(s.Components, parent.Components)
	s.Commands = merge(s.Commands, parent.Commands)
	s.Resources = merge(s.Resources, parent.Resources)
	s.ExcludedTypes = union(s.ExcludedTypes, parent.ExcludedTypes)
	s.ConfigTypes = slices.DeleteFunc(union(s.ConfigTypes, parent.ConfigTypes), func(name string) bool {
		return slices.Contains(s.ExcludedTypes, name)
	})
	return s
}

// Inherit merges a config type with the parent's of the same name, as Service.Inherit does.
func (c Config) Inherit(parent Config) Config {
	c.SupportsFinal = cmp.Or(c.SupportsFinal, parent.SupportsFinal)
	c.AddingForbidden = cmp.Or(c.AddingForbidden, parent.AddingForbidden)
	c.Properties = merge(c.Properties, parent.Properties)
	return c
}

// item is something in a list that merges by name.
type item[T any] interface {
	identity() (name string, deleted bool)
	inherit(parent T) T
}

// merge returns the child's items, and then those that only the parent has.
func merge[T item[T]](child, parent []T) []T {
	if len(child) == 0 {
		return parent
	}
	inherited := make(map[string]T, len(parent))
	for _, each := range parent {
		name, _ := each.identity()
		inherited[name] = each
	}
	merged := make([]T, 0, len(child)+len(parent))
	for _, each := range child {
		name, deleted := each.identity()
		if !deleted {
			merged = append(merged, each.inherit(inherited[name]))
		}
		delete(inherited, name)
	}
	for _, each := range parent {
		name, _ := each.identity()
		if _, left := inherited[name]; left {
			merged = append(merged, each)
		}
	}
	return merged
}

func (c Component) identity() (string, bool)  { return strings.ToUpper(c.Name), c.Deleted }
func (c Command) identity() (string, bool)    { return strings.ToUpper(c.Name), c.Deleted }
func (d Dependency) identity() (string, bool) { return strings.ToUpper(d.Name), d.Deleted }
func (r Reference) identity() (string, bool)  { return r.Path, r.Deleted }
func (p Property) identity() (string, bool)   { return p.Name, p.Deleted }

func (c Component) inherit(parent Component) Component {
	c.DisplayName = cmp.Or(c.DisplayName, parent.DisplayName)
	c.Category = cmp.Or(c.Category, parent.Category)
	c.Cardinality = cmp.Or(c.Cardinality, parent.Cardinality, AnyNumber)
	c.VersionAdvertised = cmp.Or(c.VersionAdvertised, parent.VersionAdvertised)
	c.Script = c.Script.inherit(parent.Script)
	c.Commands = merge(c.Commands, parent.Commands)
	c.Dependencies = merge(c.Dependencies, parent.Dependencies)
	return c
}

func (c Command) inherit(parent Command) Command {
	c.Script = c.Script.inherit(parent.Script)
	c.Background = cmp.Or(c.Background, parent.Background)
	return c
}

func (d Dependency) inherit(parent Dependency) Dependency {
	d.Scope = cmp.Or(d.Scope, parent.Scope)
	return d
}

func (r Reference) inherit(Reference) Reference { return r }

func (s Script) inherit(parent Script) Script {
	if s.Path == "" {
		s.Path, s.Line = parent.Path, parent.Line
	}
	s.Type = cmp.Or(s.Type, parent.Type)
	s.TimeoutSeconds = cmp.Or(s.TimeoutSeconds, parent.TimeoutSeconds)
	return s
}

func (p Property) inherit(parent Property) Property {
	p.DisplayName = cmp.Or(p.DisplayName, parent.DisplayName)
	p.Description = cmp.Or(p.Description, parent.Description)
	p.Value = cmp.Or(p.Value, parent.Value)
	p.Final = cmp.Or(p.Final, parent.Final)
	p.RequiresInput = cmp.Or(p.RequiresInput, parent.RequiresInput)
	p.Types = listOr(p.Types, parent.Types)
	p.Choices = listOr(p.Choices, parent.Choices)
	if len(parent.Attributes) > 0 {
		own := p.Attributes
		p.Attributes = maps.Clone(parent.Attributes)
		maps.Copy(p.Attributes, own)
	}
	return p
}

func listOr[T any](own, inherited []T) []T {
	if len(own) > 0 {
		return own
	}
	return inherited
}

// union returns a new, sorted list.
func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
