package yamlfile

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"howdah.dev/howdah/internal/limit"
)

var (
	tabbedBlank   = regexp.MustCompile(`(?m)^ *\t[ \t]*(#|$)`)
	jsonString    = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	jsonEscape    = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)
	versionLine   = regexp.MustCompile(`(?m)^%YAML 1\.2\b`)
	opensBlock    = regexp.MustCompile(`[{\[]\s*$`)
	unquotedRange = regexp.MustCompile(`[{\[].*[^\s"'\[{:,]\[\d+-\d+\]`)
)

// causes are the usual reasons for a syntax error, found by the look of the line.
var causes = []struct {
	line   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^[ -]*\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`^(<{7}|={7}|>{7})`), "the file holds an unresolved merge conflict"},
	{regexp.MustCompile("^```"), "delete the lines of backticks, which belong to Markdown"},
	{unquotedRange, `put quotes around a name with a range, as in "w[01-20]"`},
	{regexp.MustCompile(`([:,-]\s+|\[\s*)[*@%` + "`]"), "put quotes around a value that starts with * @ % or `"},
	{regexp.MustCompile(`^[\s-]*[\w.-]+:[^\s]`), "put a space after the colon"},
	{regexp.MustCompile(`^\s*[\w.-]+\s*=`), "write `key: value`, not `key=value`"},
	{regexp.MustCompile(`^[\s-]*[\w.-]+:\s+[^\s"'{\[#][^#]*:(\s|$)`), "put quotes around a value that holds a colon"},
}

// parse returns the root of the file's one document, or nil after a mistake.
func (d *Document) parse(text string) *yaml.Node {
	roots, err := documents(text)
	if err != nil {
		roots, err = documents(withinYAML11(text))
	}
	switch {
	case err != nil:
		d.reportSyntax(text, err)
	case len(roots) == 0:
		d.report(0, "the file is empty")
	case len(roots) > 1:
		d.report(roots[1].Line, "a second YAML document starts here; a file holds one")
	case tooDeep(roots[0], 0) != nil:
		d.report(tooDeep(roots[0], 0).Line, "the file nests more than %d levels deep", limit.Depth)
	default:
		return roots[0]
	}
	return nil
}

// tooDeep returns the first list or mapping that lies below too many others.
func tooDeep(node *yaml.Node, above int) *yaml.Node {
	if above == limit.Depth && (node.Kind == yaml.MappingNode || node.Kind == yaml.SequenceNode) {
		return node
	}
	for _, inner := range node.Content {
		if found := tooDeep(inner, above+1); found != nil {
			return found
		}
	}
	return nil
}

// documents leaves out the empty ones, which a stray --- makes.
func documents(text string) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && !isBlank(document.Content[0]) {
			roots = append(roots, document.Content[0])
		}
	}
}

// withinYAML11 respells what YAML 1.2 and JSON allow but the parser refuses.
func withinYAML11(text string) string {
	if json.Valid([]byte(text)) {
		return jsonString.ReplaceAllStringFunc(text, withoutSurrogates)
	}
	return tabbedBlank.ReplaceAllString(versionLine.ReplaceAllString(text, "%YAML 1.1"), "$1")
}

// withoutSurrogates pads the string with spaces, so that what follows keeps its column.
func withoutSurrogates(quoted string) string {
	respelt := jsonEscape.ReplaceAllStringFunc(quoted, func(escape string) string {
		var character string
		if len(escape) > len(`\n`) && json.Unmarshal([]byte(`"`+escape+`"`), &character) == nil {
			return character
		}
		return escape
	})
	return respelt + strings.Repeat(" ", utf8.RuneCountInString(quoted)-utf8.RuneCountInString(respelt))
}

// reportSyntax explains the parser's error, with the usual causes in plain words.
func (d *Document) reportSyntax(text string, err error) {
	var located *yaml.LoadError
	if !errors.As(err, &located) {
		d.report(0, "this is not valid YAML: %v", err)
		return
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	number, problem := located.Mark.Line, located.Message
	// The parser notices these only further down, so blame the line on which they start.
	switch start := min(max(located.ContextMark.Line, 1), len(lines)); {
	case strings.Contains(located.ContextMsg, "quoted scalar") && strings.Contains(problem, "unexpected"):
		number, problem = start, "a quote is never closed"
	case strings.Contains(located.ContextMsg, "simple key"):
		number, problem = start, "expected `key: value`"
	case strings.Contains(located.ContextMsg, "flow") && start < number && !opensBlock.MatchString(lines[start-1]):
		number, problem = start, "a bracket is not closed, or a comma is missing after it"
	case strings.Contains(located.ContextMsg, "block mapping"), strings.Contains(located.ContextMsg, "block collection"):
		problem = "this line is not indented like those around it, or has text after a closing quote or bracket"
	case strings.Contains(problem, "unknown anchor"): // its name may be a password
		problem = "no anchor above has this name; put quotes around a value that starts with *"
	case strings.HasPrefix(problem, "mapping values are not allowed"):
		problem = "no key can start here, so check the indentation and the line above"
	}
	number = min(max(number, 1), len(lines))
	for _, cause := range causes {
		if cause.line.MatchString(lines[number-1]) {
			problem = cause.advice
			break
		}
	}
	d.report(number, "this is not valid YAML: %s", problem)
}
