package rackfile

import (
	"regexp"
	"slices"
	"strings"
)

// token is a piece of Python. A literal is a string or a number, without its quotes.
type token struct {
	line
	literal bool
}

func (t token) is(text string) bool { return !t.literal && t.text == text }

var pythonToken = regexp.MustCompile(`(?s)#[^\n]*|[uUbBrR]{0,2}(""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\w+|\S`)

func tokenize(text string) (tokens []token) {
	number, done := 1, 0
	for _, at := range pythonToken.FindAllStringSubmatchIndex(text, -1) {
		number, done = number+strings.Count(text[done:at[0]], "\n"), at[0]
		switch piece := text[at[0]:at[1]]; {
		case at[2] >= 0:
			tokens = append(tokens, token{line{number, strings.ReplaceAll(strings.Trim(text[at[2]:at[3]], `"'`), `\/`, "/")}, true})
		case piece[0] != '#' && piece != `\`:
			tokens = append(tokens, token{line{number, piece}, digits.MatchString(piece)})
		}
	}
	return tokens
}

// dict is a literal in the file, with the variable that it is given to.
type dict struct {
	line
	rows []row
	// computed is the first token in it that only Python could give a value.
	computed *token
}

const runIt = "`howdah racks import --script` asks the script about each host instead"

// readPython finds the one dict of a script, or of a JSON file, that gives racks.
func (r *reader) readPython(text string) {
	r.Format = FormatPython
	tokens := tokenize(text)
	var dicts []dict
	for i, t := range tokens {
		if t.is("{") {
			d := parseDict(tokens[i+1:])
			if d.number = t.number; i >= 2 && tokens[i-1].is("=") {
				d.text = tokens[i-2].text
			}
			if d.rows = append(d.rows, d.additions(tokens)...); len(d.rows) > 0 {
				dicts = append(dicts, d)
			}
		}
	}
	switch {
	case len(dicts) == 0:
		r.fail(0, "there is no dict of hosts and racks in this file; name the data file that it reads, or %s", runIt)
	case len(dicts) > 1:
		r.fail(dicts[1].number, "this dict and the one on line %d could each hold the racks; keep one of them, or %s", dicts[0].number, runIt)
	case dicts[0].computed != nil:
		r.fail(dicts[0].computed.number, "expected hosts and racks in quotes, and found %.40q; nothing is run here, but %s", dicts[0].computed.text, runIt)
	default:
		r.rows = dicts[0].rows
		if slices.ContainsFunc(tokens, func(t token) bool { return t.is("print") || t.is("stdout") }) {
			r.note("only the dict on line %d is read, so whatever the script adds to a rack, and its default, are not", dicts[0].number)
		}
	}
}

// matches reports whether tokens begin with a pattern, in which "" stands for a literal.
func matches(tokens []token, pattern ...string) bool {
	return len(tokens) >= len(pattern) && slices.EqualFunc(tokens[:len(pattern)], pattern, func(t token, want string) bool {
		return want == "" && t.literal || t.is(want)
	})
}

// parseDict reads entries of the forms HOST: RACK and RACK: [HOST, ...], up to the closing brace.
func parseDict(tokens []token) (d dict) {
	for len(tokens) > 0 && !tokens[0].is("}") {
		switch {
		case tokens[0].is(","):
			tokens = tokens[1:]
		case matches(tokens, "", ":", "", ",") || matches(tokens, "", ":", "", "}"):
			d.rows, tokens = append(d.rows, row{tokens[0].number, tokens[2].text, []string{tokens[0].text}}), tokens[3:]
		case matches(tokens, "", ":", "[") || matches(tokens, "", ":", "("):
			rack := tokens[0].text
			for tokens = tokens[3:]; matches(tokens, ",") || matches(tokens, "", ",") || matches(tokens, "", "]") || matches(tokens, "", ")"); tokens = tokens[1:] {
				if tokens[0].literal {
					d.rows = append(d.rows, row{tokens[0].number, rack, []string{tokens[0].text}})
				}
			}
			if matches(tokens, "]") || matches(tokens, ")") {
				tokens = tokens[1:]
			}
		default:
			for len(tokens) > 1 && (tokens[0].literal || tokens[0].is(":")) {
				tokens = tokens[1:]
			}
			d.computed = &tokens[0]
			return d
		}
	}
	if len(tokens) == 0 && len(d.rows) > 0 {
		d.computed = &token{line: line{d.rows[len(d.rows)-1].line, "the end of the file"}}
	}
	return d
}

// additions returns the entries that statements add to the dict, and notes any that cannot be read.
func (d *dict) additions(tokens []token) (rows []row) {
	for i := range tokens {
		rest := tokens[i:]
		if d.text == "" || !rest[0].is(d.text) {
			continue
		}
		ends := slices.IndexFunc(rest, func(t token) bool { return t.number != rest[0].number })
		if ends >= 0 {
			rest = rest[:ends]
		}
		closes := slices.IndexFunc(rest, func(t token) bool { return t.is("]") })
		switch {
		case len(rest) == 6 && matches(rest[1:], "[", "", "]", "=", ""):
			rows = append(rows, row{rest[0].number, rest[5].text, []string{rest[2].text}})
		case matches(rest[1:], ".", "update"), matches(rest[1:], "[") && closes > 0 && matches(rest[closes+1:], "=") && !matches(rest[closes+1:], "=", "="):
			if d.computed == nil {
				d.computed = &rest[2]
			}
		}
	}
	return rows
}
