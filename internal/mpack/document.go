package mpack

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"howdah.dev/howdah/internal/suggest"
)

const (
	largestDocument = 1 << 20
	mostMistakes    = 50
)

// value is a JSON value that knows its place. A nil one is a key that is absent.
type value struct {
	// token is a string, a json.Number, a bool, nil, or the json.Delim that opens members.
	token   json.Token
	members []*value
	parent  *value
	key     string // in an object
	index   int    // in an array
	line    int
}

func (v *value) isObject() bool { return v != nil && v.token == json.Delim('{') }
func (v *value) isArray() bool  { return v != nil && v.token == json.Delim('[') }

// get returns a member of an object.
func (v *value) get(key string) *value {
	if v.isObject() {
		for _, member := range v.members {
			if member.key == key {
				return member
			}
		}
	}
	return nil
}

// items returns the members of an array.
func (v *value) items() []*value {
	if !v.isArray() {
		return nil
	}
	return v.members
}

func (v *value) text() (text string, ok bool) {
	if v != nil {
		text, ok = v.token.(string)
	}
	return text, ok
}

// path names the value as in artifacts[0].name.
func (v *value) path() string {
	if v.parent == nil {
		return "the document"
	}
	var steps []string
	for ; v.parent != nil; v = v.parent {
		if v.parent.isArray() {
			steps = append(steps, "["+strconv.Itoa(v.index)+"]")
		} else {
			steps = append(steps, "."+v.key)
		}
	}
	slices.Reverse(steps)
	return strings.TrimPrefix(strings.Join(steps, ""), ".")
}

// String shows the value in a message.
func (v *value) String() string {
	switch text, isText := v.text(); {
	case isText:
		return fmt.Sprintf("%.80q", text)
	case v.isObject():
		return "an object"
	case v.isArray():
		return "a list"
	case v.token == nil:
		return "null"
	}
	return fmt.Sprintf("%.80s", fmt.Sprint(v.token))
}

// document is parsed JSON, and the mistakes found in it so far.
type document struct {
	file     string
	content  []byte
	root     *value
	code     Code // of its mistakes
	mistakes []error
	// repeats are the keys that an object has twice.
	repeats []*Error
}

// parseDocument refuses what is not JSON, and keys that are repeated.
func parseDocument(file string, content []byte) (*document, error) {
	d, err := parseWithRepeats(file, content)
	if err == nil && len(d.repeats) > 0 {
		return nil, d.repeats[0]
	}
	return d, err
}

// parseWithRepeats keeps the last value of a key that is repeated.
func parseWithRepeats(file string, content []byte) (*document, error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	refuse := func(offset int, format string, args ...any) error {
		return Errorf(InvalidManifest, format, args...).At(file, 1+bytes.Count(content[:offset], []byte("\n")))
	}
	if offset := firstForeignByte(content); offset >= 0 {
		return nil, refuse(offset, "the text is not UTF-8; save it in that encoding")
	}
	// This pass also bounds the depth of nesting, which reading tokens does not.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage))); ok {
		return nil, refuse(max(int(syntax.Offset)-1, 0), "cannot parse JSON: %v", syntax)
	}
	tokens := tokenizer{decoder: json.NewDecoder(bytes.NewReader(content)), file: file, content: content, line: 1}
	tokens.decoder.UseNumber()
	root := &value{}
	if err := tokens.read(root); err != nil {
		return nil, err
	}
	return &document{file: file, content: content, root: root, code: InvalidManifest, repeats: tokens.repeats}, nil
}

// firstForeignByte returns where content stops being UTF-8 text, or -1. A zero byte is the mark of UTF-16.
func firstForeignByte(content []byte) int {
	for offset := 0; offset < len(content); {
		r, size := utf8.DecodeRune(content[offset:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return offset
		}
		offset += size
	}
	return -1
}

type tokenizer struct {
	decoder      *json.Decoder
	file         string
	content      []byte
	offset, line int
	repeats      []*Error
}

func (t *tokenizer) next() (json.Token, error) {
	token, err := t.decoder.Token()
	if err != nil {
		return nil, Errorf(InvalidManifest, "cannot parse JSON: %v", err).At(t.file, t.line)
	}
	end := int(t.decoder.InputOffset())
	t.line += bytes.Count(t.content[t.offset:end], []byte("\n"))
	t.offset = end
	return token, nil
}

func (t *tokenizer) read(v *value) (err error) {
	if v.token, err = t.next(); err != nil {
		return err
	}
	v.line = t.line
	if !v.isObject() && !v.isArray() {
		return nil
	}
	keys := map[string]*value{}
	for t.decoder.More() {
		member := &value{parent: v, index: len(v.members)}
		if v.isObject() {
			key, err := t.next()
			if err != nil {
				return err
			}
			if member.key, _ = key.(string); keys[member.key] != nil && len(t.repeats) < mostMistakes {
				t.repeats = append(t.repeats, Errorf(InvalidManifest, "the key %.200s is given twice", member.path()).At(t.file, t.line))
			}
			keys[member.key] = member
		}
		if err := t.read(member); err != nil {
			return err
		}
		v.members = append(v.members, member)
	}
	if v.isObject() {
		v.members = slices.DeleteFunc(v.members, func(member *value) bool { return keys[member.key] != member })
	}
	_, err = t.next()
	return err
}

// refusal returns a sentence whose subject is v.
func (d *document) refusal(code Code, v *value, format string, args ...any) *Error {
	return Errorf(code, "%s %s", v.path(), fmt.Sprintf(format, args...)).At(d.file, v.line)
}

// refuse notes a mistake, in a sentence whose subject is v.
func (d *document) refuse(v *value, format string, args ...any) {
	d.note(d.refusal(d.code, v, format, args...))
}

func (d *document) note(mistake *Error) {
	if len(d.mistakes) < mostMistakes {
		d.mistakes = append(d.mistakes, mistake)
	}
}

// err returns the mistakes.
func (d *document) err() error {
	if len(d.mistakes) == 1 {
		return d.mistakes[0]
	}
	return errors.Join(d.mistakes...)
}

// The checks below pass over a value that is absent or of the wrong type, which is checkShape's to report.

// expect returns v's text if it has the form, and otherwise "".
func (d *document) expect(v *value, want form) string {
	text, ok := v.text()
	if ok && !want.valid(text) {
		d.refuse(v, "is %s, but must be %s", v, want.words)
		return ""
	}
	return text
}

// expectOneOf returns v's text if it is one of the choices, and otherwise "".
func (d *document) expectOneOf(v *value, choices ...string) string {
	text, ok := v.text()
	if ok && !slices.Contains(choices, text) {
		d.refuse(v, "cannot be %s%s", v, suggest.Hint(fmt.Sprintf("%.80s", text), choices))
		return ""
	}
	return text
}

// expectSome returns the items of a list that must not be empty.
func (d *document) expectSome(v *value) []*value {
	if v.isArray() && len(v.members) == 0 {
		d.refuse(v, "must not be empty")
	}
	return v.items()
}

// expectNew refuses text that is in seen, and adds it.
func (d *document) expectNew(v *value, text string, seen map[string]bool) {
	if text != "" && seen[text] {
		d.refuse(v, "repeats %q", text)
	}
	seen[text] = true
}
