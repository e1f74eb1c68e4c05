package secret

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// The bounds of a value. A shorter one could not be told from ordinary words in a log.
const (
	shortestValue = 6
	longestValue  = 64 << 10
)

// CheckValue says what keeps a text from being a secret's value, and never quotes it.
func CheckValue(value string) error {
	switch {
	case len(value) < shortestValue:
		return fmt.Errorf("a secret needs at least %d characters, so that it can be found and hidden in logs", shortestValue)
	case len(value) > longestValue:
		return fmt.Errorf("a secret can have at most %d KiB", longestValue>>10)
	case !utf8.ValidString(value):
		return errors.New("a secret must be UTF-8 text")
	case strings.ContainsFunc(value, unwritable):
		return errors.New("a secret cannot hold control characters")
	}
	return nil
}

// unwritable reports whether XML has no way to hold the character.
func unwritable(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r", r) || r == 0xfffe || r == 0xffff
}

// Hidden is what Redact leaves of a value.
const Hidden = "<secret>"

// Values holds secrets in the clear, by their IDs.
type Values map[string]string

// Fill puts values in the place of tokens.
func (v Values) Fill(text string) (filled string, err error) {
	return rewrite(text, func(t parsed) string {
		value, known := v[t.id]
		if !known {
			err = fmt.Errorf("the value of the secret %s is missing", t.name)
		}
		return t.encode(value)
	}), err
}

// Restore is the reverse of Fill, for a text that came from one with these tokens and may
// have been edited since.
func (v Values) Restore(text string, tokens []string) string {
	var pairs [][2]string
	for _, each := range tokens {
		if t := parse(each); v[t.id] != "" {
			pairs = append(pairs, [2]string{t.encode(v[t.id]), each})
		}
	}
	return replaceLongest(text, pairs)
}

// usualEncodings ends with those of a quoted word within a file or another command.
var usualEncodings = []string{"", "x", "p", "j", "s", "sx", "sp", "ss"}

// RestoreEdited takes the values out of an edited copy of a text, by the given means. Where
// a value happens to be an ordinary word, the lines that were not edited keep that word.
func (v Values) RestoreEdited(edited, original string, restore func(filled string) string) string {
	meant := map[string]string{}
	for line := range strings.Lines(original) {
		// Of two lines that look alike when filled in, the one with a secret is the safer guess.
		if filled, err := v.Fill(line); err == nil && (In(line) || meant[restore(filled)] == "") {
			meant[restore(filled)] = line
		}
	}
	var kept strings.Builder
	for line := range strings.Lines(restore(edited)) {
		kept.WriteString(cmp.Or(meant[line], line))
	}
	return kept.String()
}

// syntax holds the characters at which config files break a word.
const syntax = `;{}#"'\=,$`

// Redact hides the values in a program's output, as they are and in each encoding.
func (v Values) Redact(text string) string {
	var pairs [][2]string
	for _, value := range v {
		for _, encodings := range usualEncodings {
			pairs = append(pairs, [2]string{parsed{encodings: encodings}.encode(value), Hidden})
		}
		// Logs are cut at line ends, and a parser that was not given quotes complains of one word.
		pieces := strings.FieldsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(syntax, r) })
		for line := range strings.Lines(value) {
			pieces = append(pieces, strings.TrimSpace(line))
		}
		for _, piece := range pieces {
			if len(piece) >= shortestValue {
				pairs = append(pairs, [2]string{piece, Hidden})
			}
		}
	}
	return replaceLongest(text, pairs)
}

// replaceLongest prefers the longer of two values of which one starts the other.
func replaceLongest(text string, pairs [][2]string) string {
	slices.SortStableFunc(pairs, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var flat []string
	for _, pair := range pairs {
		flat = append(flat, pair[0], pair[1])
	}
	return strings.NewReplacer(flat...).Replace(text)
}

func (t parsed) encode(value string) string {
	for _, encoding := range []Encoding(t.encodings) {
		value = encoding.Apply(value)
	}
	return value
}

// Apply escapes a text.
func (e Encoding) Apply(text string) string {
	if e == XML && !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' || r > '~' || r == '"' || r == '\'' || r == '&' || r == '<' || r == '>'
	}) {
		return text
	}
	var escaped strings.Builder
	switch e {
	case XML:
		_ = xml.EscapeText(&escaped, []byte(text)) // a Builder does not fail
	case JSON:
		encoder := json.NewEncoder(&escaped)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text) // likewise
		return escaped.String()[1 : escaped.Len()-len("\"\n")]
	case Shell:
		return strings.ReplaceAll(text, "'", `'\''`)
	case Properties:
		// ASCII, which Java reads alike as Latin-1 and as UTF-8.
		for i, unit := range utf16.Encode([]rune(text)) {
			switch character := rune(unit); {
			case character < ' ' || character > '~':
				fmt.Fprintf(&escaped, `\u%04x`, unit)
			case character == '\\' || i == 0 && character == ' ':
				escaped.WriteString(`\` + string(character))
			default:
				escaped.WriteRune(character)
			}
		}
	}
	return escaped.String()
}
