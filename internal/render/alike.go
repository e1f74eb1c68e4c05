package render

import (
	"fmt"
	"slices"
	"strconv"
	"text/template/parse"
)

// Thousands of workers differ in little more than their names and addresses. So whatever is filled in
// without a look at those is kept, and serves every other member that is alike in all the rest.

// likeness is all that members must have in common to share what they fill in.
type likeness struct {
	component, javaHome, data, overrides string
	software                             [4]string
	dirs                                 Dirs
	memoryMB, cpus                       int
	maintenance                          bool
}

// commonNames are those of a Context that depend on nothing but its likeness and the service.
// Any other name is taken to tell a member from the rest, which is never wrong.
var commonNames = []string{
	"Cluster", "Service", "Component", "Dirs", "Data", "DataPaths", "DataURIs", "JavaHome", "Maintenance",
	"Software.Name", "Software.Version", "Software.Home", "Software.Key", "Host.MemoryMB", "Host.CPUs",
	"Config", "Default", "Int", "Port", "Java", "Peers", "First", "Least", "Several", "Former", "Endpoints", "Addresses",
	"Record", "Uses", "Inherited", "Racks", "RackMoves",
}

// common holds what the members of one likeness share, by the kind of thing and its name.
type common map[[2]string]any

// joinAlike lets a member's context share with those that have come before it.
func (c *Context) joinAlike() {
	like := likeness{
		component: c.Component, javaHome: c.JavaHome, dirs: c.Dirs, memoryMB: c.Host.MemoryMB, cpus: c.Host.CPUs, maintenance: c.Maintenance,
		software: [4]string{c.Software.Name, c.Software.Version, c.Software.Home, c.Software.Key},
	}
	for _, dir := range c.Data {
		like.data += dir.Path + "\x00" + dir.Disk + "\x00" + strconv.FormatBool(dir.Mount) + strconv.FormatBool(dir.Scratch)
	}
	if len(c.Overrides) > 0 {
		like.overrides = fmt.Sprintf("%q", c.Overrides)
	}
	if c.r.alike[like] == nil {
		c.r.alike[like] = common{}
	}
	c.common = c.r.alike[like]
}

// share returns what a like member has worked out, or else works it out. Nobody may edit the result.
// Work must reach the member only through templates, Config, and the fields of its likeness.
func share[T any](c *Context, kind, name string, work func() (T, error)) (T, error) {
	if known, found := c.common[[2]string{kind, name}]; found {
		return known.(T), nil
	}
	looks := c.looks
	result, err := work()
	if err == nil && c.looks == looks && c.common != nil {
		c.common[[2]string{kind, name}] = result
	}
	return result, err
}

// templateForm says whether a template looks at its member, and has its pieces if it is plain.
type templateForm struct {
	personal bool
	pieces   []piece
}

func (c *Context) expand(template string) (string, error) {
	tree := c.r.Service.Tree(template)
	if tree == nil {
		return c.r.Service.Expand(template, c)
	}
	form, known := c.r.forms[tree]
	if !known {
		form = templateForm{looksAtMember(tree.Root, true), piecesOf(tree)}
		c.r.forms[tree] = form
	}
	if form.personal {
		if c.looks++; c.common != nil {
			if text, filled := c.fillPlain(form.pieces); filled {
				return text, nil
			}
		}
		return c.r.Service.Expand(template, c)
	}
	return share(c, "text", template, func() (string, error) { return c.r.Service.Expand(template, c) })
}

// looksAtMember reports whether part of a template can read more of its context than commonNames.
// Where the dot is no longer the context, it has come from a pipeline that was judged by itself.
func looksAtMember(node parse.Node, dotIsContext bool) bool {
	some := func(nodes ...parse.Node) bool {
		return slices.ContainsFunc(nodes, func(part parse.Node) bool { return looksAtMember(part, dotIsContext) })
	}
	switch n := node.(type) {
	case *parse.TextNode, *parse.CommentNode, *parse.StringNode, *parse.NumberNode, *parse.BoolNode, *parse.NilNode,
		*parse.IdentifierNode, *parse.BreakNode, *parse.ContinueNode:
		return false
	case *parse.ListNode:
		return n != nil && some(n.Nodes...)
	case *parse.ActionNode:
		return some(n.Pipe)
	case *parse.PipeNode:
		return slices.ContainsFunc(n.Cmds, func(command *parse.CommandNode) bool { return some(command.Args...) })
	case *parse.ChainNode:
		return some(n.Node)
	case *parse.IfNode:
		return some(n.Pipe, n.List, n.ElseList)
	case *parse.WithNode:
		return some(n.Pipe, n.ElseList) || looksAtMember(n.List, false)
	case *parse.RangeNode:
		return some(n.Pipe, n.ElseList) || looksAtMember(n.List, false)
	case *parse.DotNode:
		return dotIsContext
	case *parse.FieldNode:
		return dotIsContext && !isCommon(n.Ident)
	case *parse.VariableNode:
		return n.Ident[0] == "$" && !isCommon(n.Ident[1:])
	}
	return true
}

func isCommon(path []string) bool {
	return len(path) > 0 && slices.Contains(commonNames, path[0]) || len(path) > 1 && slices.Contains(commonNames, path[0]+"."+path[1])
}
