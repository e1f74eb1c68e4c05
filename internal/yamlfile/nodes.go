package yamlfile

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// These stop aliases that multiply each other, or a long text.
const (
	mostValues = 1_000_000
	mostBytes  = 64 << 20
)

// isBlank reports whether nothing at all was written for a node.
func isBlank(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Style == 0 && node.Value == ""
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Anchor == "" && node.ShortTag() == "!!null"
}

// resolve follows an alias, and refuses a value of which YAML would silently drop
// a part. It returns nil after a mistake.
func (d *decoder) resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		node = node.Alias
	}
	d.bytes += len(node.Value)
	switch d.values++; {
	case d.bytes > mostBytes:
		d.report(0, "the file expands to more than %d MiB", mostBytes>>20)
	case d.values > mostValues:
		d.report(0, "the file expands to more than %d values", mostValues)
	case d.isDamaged(node):
		d.report(node.Line, "this line is not UTF-8 text; save the file as UTF-8")
	case node.Tag != "" && !strings.HasPrefix(node.Tag, "!!"):
		d.report(node.Line, "YAML reads %s as a tag; put quotes around a value that starts with !", d.shown(node.Tag))
	case node.Anchor != "" && isBlank(node):
		d.report(node.Line, "YAML reads %s as an anchor; put quotes around a value that starts with &", d.shown("&"+node.Anchor))
	default:
		return node
	}
	return nil
}

// isDamaged lets the stand-in for damage pass where it is written as an escape.
func (d *decoder) isDamaged(node *yaml.Node) bool {
	if !strings.Contains(node.Value, damage) {
		return false
	}
	written := newSource(d.input)
	return node.Style&yaml.DoubleQuotedStyle == 0 || strings.Contains(d.input[written.start(node):written.end(node)], damage)
}

// shown is what a message may say for some text of the file.
func (d *decoder) shown(text string) string {
	if d.private {
		return "something here"
	}
	return text
}

type entry struct {
	key   string
	line  int
	value *yaml.Node
	// bare marks a key without a value between braces, as "b" is in {key: a,b}.
	bare bool
}

// entries lists a mapping's pairs, followed by those that it merges in with <<.
func (d *decoder) entries(mapping *yaml.Node) []entry {
	var own, merged []entry
	lines := map[string]int{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		line, value := mapping.Content[i].Line, mapping.Content[i+1]
		switch key := d.resolve(mapping.Content[i]); {
		case key == nil:
		case key.Kind != yaml.ScalarNode:
			d.report(line, "a key must be a single value")
		case isMergeKey(key):
			merged = append(merged, d.merge(value)...)
		case lines[key.Value] > 0:
			d.report(line, "%s is given twice; the first is on line %d", d.shown(strconv.Quote(key.Value)), lines[key.Value])
		default:
			lines[key.Value] = line
			own = append(own, entry{key.Value, line, value, mapping.Style&yaml.FlowStyle != 0 && isBlank(value)})
		}
	}
	for _, inherited := range merged {
		if lines[inherited.key] == 0 {
			lines[inherited.key] = inherited.line
			own = append(own, inherited)
		}
	}
	return own
}

func (d *decoder) merge(source *yaml.Node) (merged []entry) {
	node := d.resolve(source)
	if node == nil {
		return nil
	}
	if node.Kind == yaml.ScalarNode || d.merging[node] {
		d.report(source.Line, "<< must name another mapping, as in `<<: *name`")
		return nil
	}
	d.merging[node] = true
	defer delete(d.merging, node)
	if node.Kind == yaml.MappingNode {
		return d.entries(node)
	}
	for _, item := range node.Content {
		merged = append(merged, d.merge(item)...)
	}
	return merged
}
