package upgrade

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// description is the part of an OpenAPI document that a client can come to depend on.
type description struct {
	Paths      map[string]map[string]route
	Components struct{ Schemas map[string]*schema }
}

type route struct {
	Parameters []struct {
		Name, In string
		Required bool
		Schema   *schema
	}
	RequestBody *body
	Responses   map[string]*body
}

type body struct {
	Required bool
	Content  map[string]struct{ Schema *schema }
}

type schema struct {
	Ref                         string `json:"$ref"`
	Type                        json.RawMessage
	Format, Pattern             string
	Properties                  map[string]*schema
	Required                    []string
	Items, AdditionalProperties *schema
	Enum                        []any
	Minimum, MinLength          *float64
	Maximum, MaxLength          *float64
	MaxItems                    *float64
}

// UnmarshalJSON takes true and false, which additionalProperties can be, for no schema.
func (s *schema) UnmarshalJSON(text []byte) error {
	type plain schema
	if text[0] != '{' {
		return nil
	}
	return json.Unmarshal(text, (*plain)(s))
}

func (s *schema) types() (types []string) {
	if json.Unmarshal(s.Type, &types) != nil && len(s.Type) > 0 {
		types = []string{strings.Trim(string(s.Type), `"`)}
	}
	return types
}

// comparison finds what would break a program that was written for the old description.
type comparison struct {
	old, now *description
	breaks   []string
	seen     map[string]bool
}

func breaksOf(t *testing.T, old, now []byte) []string {
	t.Helper()
	c := &comparison{seen: map[string]bool{}}
	for text, into := range map[*[]byte]**description{&old: &c.old, &now: &c.now} {
		if err := json.Unmarshal(*text, into); err != nil || len((*into).Paths) == 0 {
			t.Fatalf("not an OpenAPI description with paths: %v", err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.old.Paths)) {
		for method, was := range c.old.Paths[path] {
			at := strings.ToUpper(method) + " " + path
			if is, kept := c.now.Paths[path][method]; kept {
				c.route(at, was, is)
			} else {
				c.add(at, "is gone")
			}
		}
	}
	return c.breaks
}

func (c *comparison) add(at, format string, args ...any) {
	c.breaks = append(c.breaks, at+": "+fmt.Sprintf(format, args...))
}

func (c *comparison) route(at string, was, is route) {
	parameters := func(r route) *schema {
		all := &schema{Properties: map[string]*schema{}}
		for _, p := range r.Parameters {
			if all.Properties[p.In+":"+p.Name] = p.Schema; p.Required {
				all.Required = append(all.Required, p.In+":"+p.Name)
			}
		}
		return all
	}
	c.schema(at+" parameter ", parameters(was), parameters(is), true)
	if is.RequestBody != nil && is.RequestBody.Required && (was.RequestBody == nil || !was.RequestBody.Required) {
		c.add(at, "now needs a body")
	}
	c.body(at+" request ", was.RequestBody, is.RequestBody, true)
	for status, answer := range was.Responses {
		c.body(at+" answer "+status+" ", answer, is.Responses[status], false)
	}
}

func (c *comparison) body(at string, was, is *body, sent bool) {
	if was == nil {
		return
	} else if is == nil {
		c.add(at, "is gone")
		return
	}
	for media, content := range was.Content {
		c.schema(at, content.Schema, is.Content[media].Schema, sent)
	}
}

func (d *description) resolve(s *schema) *schema {
	if s == nil || s.Ref == "" {
		return s
	}
	return d.Components.Schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")]
}

// schema lets what a client sends grow looser, and what it gets grow richer.
func (c *comparison) schema(at string, was, is *schema, sent bool) {
	if was != nil && is != nil && was.Ref != "" {
		pair := fmt.Sprint(was.Ref, is.Ref, sent)
		if c.seen[pair] {
			return
		}
		c.seen[pair] = true
	}
	if was, is = c.old.resolve(was), c.now.resolve(is); was == nil {
		return
	} else if is == nil {
		c.add(at, "is gone")
		return
	}
	narrow, wide := is, was
	if sent {
		narrow, wide = was, is
		c.bounds(at, was, is)
	}
	if len(wide.types()) > 0 && (!within(narrow.types(), wide.types()) || len(narrow.types()) == 0 || was.Format != is.Format) {
		c.add(at, "was %s %s, and is %s %s", was.types(), was.Format, is.types(), is.Format)
	}
	for _, name := range wide.Required {
		if !slices.Contains(narrow.Required, name) && is.Properties[name] != nil {
			c.add(at+"."+name, "whether it is required has changed")
		}
	}
	for name, property := range was.Properties {
		c.schema(at+"."+name, property, is.Properties[name], sent)
	}
	c.schema(at+"[]", was.Items, is.Items, sent)
	c.schema(at+".*", was.AdditionalProperties, is.AdditionalProperties, sent)
}

func (c *comparison) bounds(at string, was, is *schema) {
	tighter := func(was, is *float64, sign float64) bool { return is != nil && (was == nil || *is*sign < *was*sign) }
	if tighter(was.Maximum, is.Maximum, 1) || tighter(was.MaxLength, is.MaxLength, 1) || tighter(was.MaxItems, is.MaxItems, 1) ||
		tighter(was.Minimum, is.Minimum, -1) || tighter(was.MinLength, is.MinLength, -1) ||
		is.Pattern != "" && is.Pattern != was.Pattern || is.Enum != nil && (was.Enum == nil || !within(was.Enum, is.Enum)) {
		c.add(at, "takes fewer values")
	}
}

func within[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(one T) bool { return !slices.Contains(all, one) })
}

func TestBreaksAreFound(t *testing.T) {
	const released = `{"paths": {"/a": {"put": {
		"parameters": [{"name": "n", "in": "query", "schema": {"type": "integer", "maximum": 9}}],
		"requestBody": {"content": {"application/json": {"schema": {"properties": {"mode": {"type": "string", "enum": ["x", "y"]}}, "required": []}}}},
		"responses": {"200": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Tree"}}}}}}}},
		"components": {"schemas": {"Tree": {"additionalProperties": false, "required": ["size"], "properties": {
			"size": {"type": "number"}, "below": {"type": "array", "items": {"$ref": "#/components/schemas/Tree"}}}}}}}`
	for edit, want := range map[[2]string]string{
		{"Tree", "Bush"}:      "",
		{`"y"]`, `"y", "z"]`}: "",
		{`"below"`, `"new": {"type": "string"}, "below"`}: "",
		{`"put"`, `"post"`}:                              "PUT /a: is gone",
		{`"200"`, `"201"`}:                               "answer 200 : is gone",
		{`"name": "n"`, `"name": "m"`}:                   "query:n: is gone",
		{`"name": "n"`, `"name": "n", "required": true`}: "query:n: whether it is required",
		{`"maximum": 9`, `"maximum": 8`}:                 "query:n: takes fewer values",
		{`, "y"]`, `]`}:                                  ".mode: takes fewer values",
		{`"required": []`, `"required": ["mode"]`}:       ".mode: whether it is required",
		{`"required": ["size"], `, ``}:                   ".size: whether it is required",
		{`"type": "array"`, `"type": ["array", "null"]`}: ".below: was [array]",
		{`"below"`, `"under"`}:                           ".below: is gone",
	} {
		breaks := breaksOf(t, []byte(released), []byte(strings.ReplaceAll(released, edit[0], edit[1])))
		if got := strings.Join(breaks, "\n"); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("changing %s to %s gives %q, want %q", edit[0], edit[1], got, want)
		}
	}
}
