// Package secret keeps secret values out of everything that is rendered, stored and shown.
//
// A user writes a reference, {{secret.NAME}}. Before rendering it becomes a token, which
// names one value of the secret and is plain ASCII, so it passes through any format as it
// is. Files, instances, records and digests hold only tokens. The value takes a token's
// place at the last moment, on the host or in the client that needs it.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Encoding is a way to escape a value for the place where its token stands.
type Encoding byte

// The encodings. Tokens are stored, so their letters and meanings cannot change.
const (
	XML        Encoding = 'x' // text of an element
	Properties Encoding = 'p' // a value of a Java properties file
	Shell      Encoding = 's' // between single quotes
	JSON       Encoding = 'j' // between the quotes of a string
)

const (
	prefix      = "howdahsecret_"
	namePattern = `[a-z0-9][a-z0-9.-]{0,99}`
)

// A token's groups are the value's ID, the encodings in the order of their use, and the secret's name.
var (
	token         = regexp.MustCompile(prefix + `([0-9a-f]{32})_([xpsj]*)_(` + namePattern + `)_`)
	reference     = regexp.MustCompile(`\{\{ *secret\.([^\s{}]+) *\}\}`)
	nearReference = regexp.MustCompile(`(?i)\{\{[ .$]*secrets?[.:/ _-]+(` + namePattern + `) *\}\}`)
	name          = regexp.MustCompile(`^` + namePattern + `$`)
	notInName     = regexp.MustCompile(`[^a-z0-9.-]`)
)

// NameRule says what ValidName takes.
const NameRule = "a secret's name has up to 100 lower-case letters, digits, dots and dashes"

// ValidName reports whether text can name a secret.
func ValidName(text string) bool { return name.MatchString(text) }

// NameFor names the secret that is generated for a service's property.
func NameFor(service, key string) string {
	name := notInName.ReplaceAllString(strings.ToLower(service+"."+key), "-")
	return name[:min(len(name), 100)]
}

// Token stands for the value with this ID, which is 32 hex digits.
func Token(name, id string) string { return prefix + id + "__" + name + "_" }

// Reference is how users write a secret.
func Reference(name string) string { return "{{secret." + name + "}}" }

// Referenced lists the names in a text's references, valid or not.
func Referenced(text string) (names []string) {
	for _, found := range reference.FindAllStringSubmatch(text, -1) {
		names = append(names, found[1])
	}
	return names
}

// Misspelt returns what looks like a reference but is none, with the name that each would have.
func Misspelt(text string) map[string]string {
	meant := map[string]string{}
	for _, found := range nearReference.FindAllStringSubmatch(text, -1) {
		if !IsReference(found[0]) {
			meant[found[0]] = strings.ToLower(found[1])
		}
	}
	return meant
}

// IsReference reports whether a text is one reference and nothing else.
func IsReference(text string) bool { return text != "" && reference.FindString(text) == text }

// Resolve replaces references with tokens, given each secret's ID. Others stay as they are.
func Resolve(text string, ids map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		if name := reference.FindStringSubmatch(written)[1]; ids[name] != "" {
			return Token(name, ids[name])
		}
		return written
	})
}

// Unresolve is the reverse of Resolve.
func Unresolve(text string) string { return token.ReplaceAllString(text, "{{secret.$3}}") }

// Mask makes a text fit to show.
func Mask(text string) string { return token.ReplaceAllString(text, "<secret $3>") }

// In reports whether a text holds a token.
func In(text string) bool { return strings.Contains(text, prefix) && token.MatchString(text) }

// Tokens lists the distinct tokens in a text, in sorted order.
func Tokens(text string) []string {
	if !In(text) {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(token.FindAllString(text, -1))))
}

// IDs lists the values that a text needs, in sorted order.
func IDs(text string) (ids []string) {
	for _, found := range Tokens(text) {
		ids = append(ids, parse(found).id)
	}
	return slices.Compact(ids)
}

// Escape notes in each token that the text around it is being escaped.
func Escape(text string, encoding Encoding) string {
	return rewrite(text, func(t parsed) string {
		t.encodings += string(encoding)
		return t.String()
	})
}

// Unescape is the reverse of Escape.
func Unescape(text string, encoding Encoding) string {
	return rewrite(text, func(t parsed) string {
		t.encodings = strings.TrimSuffix(t.encodings, string(encoding))
		return t.String()
	})
}

type parsed struct{ id, encodings, name string }

func parse(text string) parsed {
	groups := token.FindStringSubmatch(text)
	return parsed{id: groups[1], encodings: groups[2], name: groups[3]}
}

func (t parsed) String() string { return prefix + t.id + "_" + t.encodings + "_" + t.name + "_" }

func rewrite(text string, change func(parsed) string) string {
	if !In(text) {
		return text
	}
	return token.ReplaceAllStringFunc(text, func(found string) string { return change(parse(found)) })
}
