package yamlfile

import (
	"encoding"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"howdah.dev/howdah/internal/suggest"
)

// Explainer is a struct that can say more about a key than that it is unknown.
type Explainer interface {
	// ExplainUnknownKey returns "" to leave the usual message.
	ExplainUnknownKey(key string) string
}

// Decode fills the struct that into points to, by its fields' `yaml` tags. A string
// gets a scalar exactly as it is spelled, so 3.10 and 0755 stay as they are. One
// scalar can stand for a list of one, or for a struct that is a TextUnmarshaler.
// What cannot be decoded is left out and reported in the Document. A field's `shape`
// tag ends the message when the field, or one of its values, has the wrong shape.
// No message quotes a value from a field with the tag `private:"true"`.
func Decode(content []byte, into any) *Document {
	document := newDocument()
	text, ok := document.text(content)
	if !ok {
		return document
	}
	if root := document.parse(text); root != nil {
		d := newDecoder(document, text)
		document.parsed = d.value(root, reflect.ValueOf(into).Elem(), document.At()) && d.values <= mostValues && d.bytes <= mostBytes
	}
	return document
}

type decoder struct {
	*Document
	shapes  map[string]string
	merging map[*yaml.Node]bool
	values  int
	bytes   int
	input   string
	// private is set within a field whose text no message may quote.
	private bool
}

func newDecoder(document *Document, text string) *decoder {
	return &decoder{Document: document, input: text, shapes: map[string]string{}, merging: map[*yaml.Node]bool{}}
}

// enter starts on a field, and returns what ends it.
func (d *decoder) enter(field reflect.StructField, at Place, line int) (leave func()) {
	d.lines[at.key()], d.shapes[at.key()] = line, field.Tag.Get("shape")
	outside := d.private
	d.private = outside || field.Tag.Get("private") == "true"
	return func() { d.private = outside }
}

// value reports whether it could decode the node.
func (d *decoder) value(node *yaml.Node, into reflect.Value, at Place) bool {
	if node = d.resolve(node); node == nil {
		at.reject()
		return false
	}
	expected := d.fill(node, into, at)
	if expected == "" {
		return true
	}
	if node.Kind == yaml.ScalarNode && !d.private {
		expected += ", not " + strconv.Quote(node.Value)
	}
	for _, place := range []Place{at, at.above()} {
		if shape := d.shapes[place.key()]; shape != "" {
			expected += "; " + shape
		}
	}
	d.report(max(at.Line(), 1), "%s must be %s", at.name(), expected)
	at.reject()
	return false
}

// fill returns what it expected instead, if the node does not fit.
func (d *decoder) fill(node *yaml.Node, into reflect.Value, at Place) (expected string) {
	if isNull(node) && into.Kind() != reflect.String {
		return ""
	}
	text, isScalar := node.Value, node.Kind == yaml.ScalarNode
	switch into.Kind() {
	case reflect.Pointer:
		target := reflect.New(into.Type().Elem())
		if expected = d.fill(node, target.Elem(), at); expected == "" {
			into.Set(target)
		}
		return expected
	case reflect.String:
		if node.Style&yaml.FlowStyle != 0 {
			return "a single value; put quotes around one that starts with [ or {"
		} else if !isScalar {
			return "a single value"
		}
		into.SetString(text)
	case reflect.Int:
		number, err := strconv.Atoi(text)
		if err != nil {
			return "a whole number"
		}
		into.SetInt(int64(number))
	case reflect.Bool:
		if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
			return "true or false"
		}
		into.SetBool(strings.EqualFold(text, "true"))
	case reflect.Slice:
		return d.list(node, into, at)
	default:
		if short, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok && isScalar && short.UnmarshalText([]byte(text)) == nil {
			return ""
		}
		switch {
		case node.Kind != yaml.MappingNode:
			return "a mapping of `key: value` pairs"
		case into.Kind() == reflect.Map:
			d.dictionary(node, into, at)
		default:
			d.record(node, into, at)
		}
	}
	return ""
}

func (d *decoder) list(node *yaml.Node, into reflect.Value, at Place) (expected string) {
	items := node.Content
	switch node.Kind {
	case yaml.ScalarNode:
		items = []*yaml.Node{node}
	case yaml.MappingNode:
		return "a list, with a dash before each item"
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		d.lines[at.At(i).key()] = item.Line
		d.value(item, into.Index(i), at.At(i))
	}
	return ""
}

func (d *decoder) dictionary(mapping *yaml.Node, into reflect.Value, at Place) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, entry := range d.entries(mapping) {
		at, item := at.At(entry.key), reflect.New(into.Type().Elem()).Elem()
		d.lines[at.key()] = entry.line
		if entry.bare && (item.Kind() == reflect.String || d.private) {
			d.report(entry.line, "%s has no value; between braces, put a space after each colon and quotes around a value that is empty or holds a comma", d.shown(strconv.Quote(entry.key)))
			at.reject()
		} else if d.value(entry.value, item, at) || item.Kind() == reflect.Struct {
			into.SetMapIndex(reflect.ValueOf(entry.key), item)
		}
	}
}

func (d *decoder) record(mapping *yaml.Node, into reflect.Value, at Place) {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			fields[name] = field
		}
	}
	var unknown []entry
	for _, entry := range d.entries(mapping) {
		field, known := fields[entry.key]
		if !known {
			unknown = append(unknown, entry)
			continue
		}
		at := at.At(entry.key)
		leave := d.enter(field, at, entry.line)
		if !isNull(entry.value) {
			d.value(entry.value, into.FieldByIndex(field.Index), at)
		}
		leave()
	}
	for _, entry := range unknown {
		d.unknownKey(entry, fields, into, at)
	}
}

// unknownKey reports a key, and then reads its value under the key that was probably
// meant. So what lies below is checked too, and nothing is missed for its absence.
func (d *decoder) unknownKey(entry entry, fields map[string]reflect.StructField, into reflect.Value, at Place) {
	if explainer, ok := into.Interface().(Explainer); ok && explainer.ExplainUnknownKey(entry.key) != "" {
		d.report(entry.line, "%s", explainer.ExplainUnknownKey(entry.key))
		return
	}
	at.flaw()
	if key, _, joined := strings.Cut(entry.key, ":"); joined && fields[key].Name != "" {
		spelling := strconv.Quote(entry.key)
		if d.private || fields[key].Tag.Get("private") == "true" {
			spelling = strconv.Quote(key + ":")
		}
		d.report(entry.line, "put a space after the colon in %s", spelling)
		at.At(key).reject()
		return
	}
	valid := slices.Collect(maps.Keys(fields))
	if d.private {
		d.report(entry.line, "%s has an unknown key; it can have %s", at.name(), strings.Join(slices.Sorted(slices.Values(valid)), ", "))
	} else {
		d.report(entry.line, "unknown key %q%s", entry.key, suggest.Hint(entry.key, valid))
	}
	meant := suggest.Meant(entry.key, valid)
	if at = at.At(meant); meant == "" || at.Given() {
		return
	}
	defer d.enter(fields[meant], at, entry.line)()
	if node := d.resolve(entry.value); node == nil || d.fill(node, into.FieldByIndex(fields[meant].Index), at) != "" {
		at.reject()
	}
}
