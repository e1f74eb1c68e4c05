package blueprint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"howdah.dev/howdah/internal/limit"
)

// DecodeJSON reads a document as people save it, with a byte order mark or in UTF-16. Numbers stay as they are spelled.
func DecodeJSON(content []byte) (any, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(content) {
		return nil, errors.New("it is not UTF-8 text")
	}
	if err := limit.CheckJSON(content); err != nil {
		return nil, err
	}
	var document any
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	lineAt := func(offset int64) int { return 1 + bytes.Count(content[:offset], []byte("\n")) }
	err = decoder.Decode(&document)
	switch syntax, located := errors.AsType[*json.SyntaxError](err); {
	case located:
		return nil, fmt.Errorf("line %d is not JSON: %w", lineAt(syntax.Offset), err)
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case err != nil:
		return nil, errors.New("its JSON is cut short")
	}
	if end := decoder.InputOffset(); len(bytes.TrimSpace(content[end:])) > 0 {
		return nil, fmt.Errorf("something follows the JSON that ends in line %d", lineAt(end))
	}
	return document, nil
}

// node is a part of a document. Reading one of the wrong kind notes a mistake, and gives nothing.
type node struct {
	*findings
	value any
	// source is "blueprint" or "template", and path is such as host_groups[0].name.
	source, path string
}

func (n node) place() string { return strings.TrimSuffix(n.source+": "+n.path, ": ") }

func (n node) mistakef(format string, args ...any) { n.mistake(n.place(), format, args...) }

func (n node) fields() map[string]any {
	fields, isObject := n.value.(map[string]any)
	if !isObject && n.value != nil {
		n.mistakef("it must be an object")
	}
	return fields
}

func (n node) keys() []string { return sortedKeys(n.fields()) }

func (n node) at(key string) node {
	return node{n.findings, n.fields()[key], n.source, strings.TrimPrefix(n.path+"."+key, ".")}
}

func (n node) items() []node {
	values, isList := n.value.([]any)
	if !isList && n.value != nil {
		n.mistakef("it must be a list")
	}
	items := make([]node, len(values))
	for i, value := range values {
		items[i] = node{n.findings, value, n.source, fmt.Sprintf("%s[%d]", n.path, i)}
	}
	return items
}

// text also takes a number or a boolean, as Ambari does.
func (n node) text() string {
	switch value := n.value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	case bool:
		return strconv.FormatBool(value)
	case nil:
	default:
		n.mistakef("it must be a string")
	}
	return ""
}

func (n node) required() string {
	if n.value == nil || n.value == "" {
		n.mistakef("it is missing")
	}
	return n.text()
}

// empty reports whether leaving the node out would lose nothing.
func empty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(field any) bool { return !empty(field) })
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !empty(item) })
	}
	return value == nil || value == ""
}

func (n node) omitIfGiven(why string) {
	if !empty(n.value) {
		n.omit(n.place(), why)
	}
}

// only lists the object's other keys as left out.
func (n node) only(known ...string) {
	for _, key := range n.keys() {
		if !slices.Contains(known, key) && key != "href" {
			n.at(key).omitIfGiven("Howdah does not know this key")
		}
	}
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
