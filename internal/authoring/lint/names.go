package lint

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template/parse"

	"howdah.dev/howdah/internal/render"
)

// members gives the type of each field and method of a type, or of one of several.
type members map[string][]reflect.Type

func membersOf(types ...reflect.Type) members {
	found := members{}
	for _, t := range types {
		for method := range t.Methods() {
			if method.Type.NumOut() > 0 {
				found[method.Name] = append(found[method.Name], method.Type.Out(0))
			}
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() == reflect.Struct {
			for _, field := range reflect.VisibleFields(t) {
				if field.IsExported() {
					found[field.Name] = append(found[field.Name], field.Type)
				}
			}
		}
	}
	return found
}

// reachable lists every type that a template's dot or variable can have.
var reachable = sync.OnceValue(func() []reflect.Type {
	types := []reflect.Type{reflect.TypeFor[*render.Context]()}
	for i := 0; i < len(types); i++ {
		next := slices.Concat(slices.Collect(maps.Values(membersOf(types[i])))...)
		if types[i].Kind() == reflect.Slice {
			next = append(next, types[i].Elem())
		}
		for _, t := range next {
			if !slices.Contains(types, t) {
				types = append(types, t)
			}
		}
	}
	return types
})

// reader looks for names in one template. It does not follow what the dot is, so it
// objects only to a name that would be wrong whatever that is.
type reader struct {
	*linter
	template source
}

func (l *linter) checkNames(template source) {
	tree, defined := parse.New(""), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(template.text, "", "", defined); err != nil {
		return // pack.Load reports it
	}
	for _, name := range sortedKeys(defined) {
		reader{l, template}.visit(defined[name].Root)
	}
}

func (r reader) visit(node parse.Node) {
	for _, child := range children(node) {
		r.visit(child)
	}
	problem := checkChain(chain(node))
	if command, isCommand := node.(*parse.CommandNode); isCommand {
		problem = r.checkCall(command)
	}
	if problem != "" {
		mistake := r.locate(r.template, 1+strings.Count(r.template.text[:node.Position()], "\n"))
		mistake.Message = problem
		r.add(mistake)
	}
}

func children(node parse.Node) []parse.Node {
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			return node.Nodes
		}
	case *parse.PipeNode:
		var commands []parse.Node
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			commands = append(commands, node.Cmds[i])
		}
		return commands
	case *parse.CommandNode:
		return node.Args
	case *parse.ActionNode:
		return []parse.Node{node.Pipe}
	case *parse.TemplateNode:
		return []parse.Node{node.Pipe}
	case *parse.ChainNode:
		return []parse.Node{node.Node}
	case *parse.IfNode:
		return []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.RangeNode:
		return []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.WithNode:
		return []parse.Node{node.Pipe, node.List, node.ElseList}
	}
	return nil
}

// chain returns the names in .A.B, $x.A.B or (x).A.B.
func chain(node parse.Node) []string {
	switch node := node.(type) {
	case *parse.FieldNode:
		return node.Ident
	case *parse.VariableNode:
		return node.Ident[1:]
	case *parse.ChainNode:
		return node.Field
	}
	return nil
}

func checkChain(names []string) string {
	types := reachable()
	for i, name := range names {
		known := membersOf(types...)
		if types = known[name]; types == nil {
			message := unknown("field", name, sortedKeys(known))
			if i > 0 {
				message = fmt.Sprintf("in .%s: %s", strings.Join(names[:i], "."), message)
			}
			return message
		}
		if slices.ContainsFunc(types, func(t reflect.Type) bool { return t.Kind() == reflect.Map }) {
			break // any name can be a key
		}
	}
	return ""
}

// checkCall checks the literal arguments of the context's methods.
func (r reader) checkCall(command *parse.CommandNode) string {
	method := chain(command.Args[0])
	for i, argument := range command.Args[1:] {
		literal, isLiteral := argument.(*parse.StringNode)
		if !isLiteral || len(method) == 0 {
			continue
		}
		kind, known := r.argumentOf(method[len(method)-1], i, literal.Text)
		if kind != "" && !slices.Contains(known, literal.Text) {
			return unknown(kind, literal.Text, known)
		}
	}
	return ""
}

// argumentOf says what a method's argument names, and which such names exist. The kind is
// empty if there is nothing to check, or if the name may be in a part that could not be decoded.
func (r reader) argumentOf(method string, index int, given string) (kind string, known []string) {
	switch {
	case index == 0 && (method == "Config" || method == "Int"), index == 1 && method == "Least":
		if configType, _ := split(given); !r.service.Config[configType].Open && !r.root.At("config").Flawed() {
			return "property", r.properties()
		}
	case index == 1 && method == "Endpoints" && !r.root.At("components").Flawed():
		return "port", r.ports()
	case index > 0:
	case method == "Own" && !r.root.At("record").Flawed():
		return "key of the record", sortedKeys(r.service.Record)
	case (method == "Record" || method == "Uses") && !r.root.At("uses").Flawed():
		return "use", sortedKeys(r.service.Uses)
	case r.root.At("components").Flawed():
	case slices.Contains([]string{"Peers", "First", "Least", "Endpoints", "Addresses", "Several", "Former"}, method):
		return "component", sortedKeys(r.service.Components)
	case method == "Port" || method == "Endpoint" || method == "Bind":
		return "port", r.ports()
	}
	return "", nil
}

func (r reader) ports() (names []string) {
	for _, component := range r.service.Components {
		names = append(names, sortedKeys(component.Ports)...)
	}
	return names
}

func split(property string) (configType, key string) {
	configType, key, _ = strings.Cut(property, "/")
	return configType, key
}
