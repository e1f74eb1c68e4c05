package render

import (
	"strconv"
	"strings"
	"text/template/parse"
)

// Most templates that differ by member are a text around an address. Those are filled in
// here, at a fraction of what text/template's reflection costs.

// piece gives one part of a plain template.
type piece func(*Context) (string, error)

var plainFields = map[string]piece{
	".Host.Name":          func(c *Context) (string, error) { return c.Host.Name, nil },
	".Host.Address":       func(c *Context) (string, error) { return c.Host.Address, nil },
	".Host.IP":            func(c *Context) (string, error) { return c.Host.IP, nil },
	".Host.CanonicalName": func(c *Context) (string, error) { return c.Host.CanonicalName, nil },
}

func plainMethod(name string) func(*Context, string) (string, error) {
	switch name {
	case ".Bind":
		return (*Context).Bind
	case ".Endpoint":
		return (*Context).Endpoint
	case ".Port":
		return func(c *Context, port string) (string, error) {
			number, err := c.Port(port)
			return strconv.Itoa(number), err
		}
	}
	return nil
}

// piecesOf returns nil unless a template is plain.
func piecesOf(tree *parse.Tree) (pieces []piece) {
	for _, node := range tree.Root.Nodes {
		one := pieceOf(node)
		if one == nil {
			return nil
		}
		pieces = append(pieces, one)
	}
	return pieces
}

func pieceOf(node parse.Node) piece {
	if text, is := node.(*parse.TextNode); is {
		fixed := string(text.Text)
		return func(*Context) (string, error) { return fixed, nil }
	}
	action, is := node.(*parse.ActionNode)
	if !is || len(action.Pipe.Decl) > 0 || len(action.Pipe.Cmds) != 1 {
		return nil
	}
	words := action.Pipe.Cmds[0].Args
	if len(words) == 1 {
		return plainFields[words[0].String()]
	}
	method := plainMethod(words[0].String())
	argument, is := words[1].(*parse.StringNode)
	if method == nil || !is || len(words) != 2 {
		return nil
	}
	return func(c *Context) (string, error) { return method(c, argument.Text) }
}

// fillPlain leaves it to text/template to word a failure.
func (c *Context) fillPlain(pieces []piece) (text string, filled bool) {
	var all strings.Builder
	for _, one := range pieces {
		part, err := one(c)
		if err != nil {
			return "", false
		}
		all.WriteString(part)
	}
	return all.String(), len(pieces) > 0
}
