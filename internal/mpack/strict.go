package mpack

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/suggest"
)

// DecodeStrict decodes JSON that must have exactly the shape of *into.
//
// What does not parse, or repeats a key, is InvalidManifest. A key that is unknown
// or missing, or a value of another type, is InvalidReceipt. A field may be left
// out only if its tag has omitempty or omitzero, and be null only if it is a
// pointer or takes any JSON. A number that lands in an interface is a json.Number.
func DecodeStrict(content []byte, into any) error {
	d, err := parseDocument("", content)
	if err != nil {
		return err
	}
	d.code = InvalidReceipt
	return d.decode(into, func() {})
}

// decodeFile decodes one of the envelope's own files. check looks at the values
// even if the shape is wrong, so that an author sees all mistakes at once.
func decodeFile(file string, content []byte, into any, check func(*document)) (*document, error) {
	if len(content) > largestDocument {
		return nil, Errorf(InvalidManifest, "the file is larger than 1 MiB").At(file, 0)
	}
	d, err := parseDocument(file, content)
	if err != nil {
		return nil, err
	}
	switch schema := d.root.get("schema_version"); {
	case !d.root.isObject():
		return nil, d.refusal(InvalidManifest, d.root, "must be an object, not %s", d.root)
	case schema == nil:
		return nil, d.refusal(UnsupportedSchema, d.root, `has no schema_version; add "schema_version": 1`)
	case schema.token != json.Number("1"):
		return nil, d.refusal(UnsupportedSchema, schema, "is %s, but only the number 1 is supported", schema)
	}
	return d, d.decode(into, func() { check(d) })
}

// header is what each of the envelope's files starts with.
type header struct {
	SchemaVersion int    `json:"schema_version"`
	Comment       string `json:"$comment,omitempty"`
}

func (d *document) decode(into any, check func()) error {
	d.checkShape(d.root, reflect.TypeOf(into).Elem())
	check()
	if err := d.err(); err != nil {
		return err
	}
	if err := unmarshal(d.content, into); err != nil {
		return d.refusal(d.code, d.root, "cannot be decoded: %v", err)
	}
	return nil
}

// checkShape notes where v does not fit the type.
func (d *document) checkShape(v *value, t reflect.Type) {
	if len(d.mistakes) >= mostMistakes {
		return
	}
	_, isText := v.text()
	_, isBool := v.token.(bool)
	number, isNumber := v.token.(json.Number)
	want := func(fits bool, words string) bool {
		if !fits {
			d.refuse(v, "must be %s, not %s", words, v)
		}
		return fits
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		if v.token != nil {
			d.checkShape(v, t.Elem())
		}
	case kind == reflect.Interface, t == reflect.TypeFor[json.RawMessage]():
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		want(v.token != nil, "a value")
	case kind == reflect.Float32, kind == reflect.Float64, t == reflect.TypeFor[json.Number]():
		want(isNumber, "a number")
	case kind == reflect.String, t == reflect.TypeFor[[]byte](),
		reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		want(isText, "a string")
	case kind == reflect.Bool:
		want(isBool, "true or false")
	case kind == reflect.Struct:
		if want(v.isObject(), "an object") {
			d.checkFields(v, jsonFields(t))
		}
	case kind == reflect.Map:
		if want(v.isObject(), "an object") {
			d.checkMembers(v, t.Elem())
		}
	case kind == reflect.Slice, kind == reflect.Array:
		if want(v.isArray(), "a list") {
			d.checkMembers(v, t.Elem())
		}
	case reflect.Zero(t).CanUint():
		_, err := strconv.ParseUint(string(number), 10, t.Bits())
		want(err == nil, "a whole number that is not negative")
	default:
		_, err := strconv.ParseInt(string(number), 10, t.Bits())
		want(err == nil, "a whole number")
	}
}

func (d *document) checkMembers(v *value, t reflect.Type) {
	for _, member := range v.members {
		d.checkShape(member, t)
	}
}

func (d *document) checkFields(object *value, fields []jsonField) {
	keys := make([]string, len(fields))
	for i, field := range fields {
		keys[i] = field.key
	}
	var misspelt []string
	for _, member := range object.members {
		if i := slices.Index(keys, member.key); i >= 0 {
			d.checkShape(member, fields[i].of)
		} else if len(d.mistakes) < mostMistakes {
			key := fmt.Sprintf("%.80s", member.key)
			d.refuse(member, "is not a known key%s", suggest.Hint(key, keys))
			misspelt = append(misspelt, suggest.Meant(key, keys))
		}
	}
	for _, field := range fields {
		if !field.optional && object.get(field.key) == nil && !slices.Contains(misspelt, field.key) {
			d.refuse(&value{parent: object, key: field.key, line: object.line}, "is missing")
		}
	}
}

type jsonField struct {
	key      string
	of       reflect.Type
	optional bool
}

// jsonFields lists a struct's keys, with those of the structs that it embeds.
func jsonFields(t reflect.Type) []jsonField {
	var own, promoted []jsonField
	for field := range t.Fields() {
		tag := field.Tag.Get("json")
		key, options, _ := strings.Cut(tag, ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case tag == "-":
		case field.Anonymous && key == "" && inner.Kind() == reflect.Struct:
			promoted = append(promoted, jsonFields(inner)...)
		case field.IsExported():
			if key == "" {
				key = field.Name
			}
			own = append(own, jsonField{key, field.Type, strings.Contains(options, "omitempty") || strings.Contains(options, "omitzero")})
		}
	}
	for _, field := range promoted {
		if !slices.ContainsFunc(own, func(other jsonField) bool { return other.key == field.key }) {
			own = append(own, field)
		}
	}
	return own
}
