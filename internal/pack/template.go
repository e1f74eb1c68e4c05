package pack

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"howdah.dev/howdah/internal/secret"
)

// functions is all that templates can do beyond text/template's own and their context's methods.
var functions = template.FuncMap{
	"join":    func(separator string, items []string) string { return strings.Join(items, separator) },
	"quote":   quote,
	"words":   quoteAll,
	"percent": func(share, of int) int { return of * share / 100 },
	"clamp":   func(least, most, value int) int { return min(max(value, least), most) },
	"floor":   func(step, value int) int { return value - value%step },
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// quote makes text one word of a shell script, which the shell takes as it is.
func quote(text string) string {
	if secret.In(text) {
		text = secret.Escape(text, secret.Shell) // a token looks plain, and its value need not be
	} else if plainWord.MatchString(text) {
		return text
	}
	return "'" + secret.Shell.Apply(text) + "'"
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

func isTemplate(text string) bool { return strings.Contains(text, "{{") }

// syntaxError takes apart text/template's message, which is its only account of the line.
var syntaxError = regexp.MustCompile(`(?s)^template: :(\d+): (.*?)(?: started at :(\d+))?$`)

// compile prepares a template, so that Expand can find it by its text. If the text
// is wrong, it says how and on which of its lines.
func (s *Service) compile(text string) (line int, problem string) {
	if !isTemplate(text) || s.templates[text] != nil {
		return 0, ""
	}
	compiled, err := template.New("").Funcs(functions).Option("missingkey=error").Parse(text)
	if err == nil {
		s.templates[text] = compiled
		return 0, ""
	}
	parts := syntaxError.FindStringSubmatch(err.Error())
	if parts == nil {
		return 1, err.Error()
	}
	line, _ = strconv.Atoi(cmp.Or(parts[3], parts[1]))
	return line, parts[2]
}

// Applies reports whether a group of settings belongs in a file that is filled in with the given context.
func (s *Service) Applies(group Settings, context any) (bool, error) {
	verdict, err := s.Expand(cmp.Or(group.When, "true"), context)
	return strings.EqualFold(strings.TrimSpace(verdict), "true"), err
}

// Tree returns the syntax of one of the service's templates, or nil for any other text.
func (s *Service) Tree(text string) *parse.Tree {
	if !isTemplate(text) || s.templates[text] == nil {
		return nil
	}
	return s.templates[text].Tree
}

// Expand fills in one of the service's templates. Text from anywhere else is refused,
// so a user's value can never be run as a template. A scripted service has none: the
// braces in its defaults are for its scripts to fill.
func (s *Service) Expand(text string, context any) (string, error) {
	if !isTemplate(text) || s.Scripted != nil {
		return text, nil
	}
	compiled := s.templates[text]
	if compiled == nil {
		return "", fmt.Errorf("%q is not a template of %s", text, s.Name)
	}
	var filled boundedText
	if err := compiled.Execute(&filled, context); err != nil {
		return "", err
	}
	return filled.text.String(), nil
}

// largestOutput has room for a file that lists the most hosts that a cluster can have.
const largestOutput = 64 << 20

// boundedText ends a template that writes too much.
type boundedText struct{ text strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > largestOutput {
		return 0, fmt.Errorf("the template writes more than the limit of %d MiB", largestOutput>>20)
	}
	return b.text.Write(p)
}
