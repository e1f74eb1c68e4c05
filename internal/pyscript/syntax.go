package pyscript

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	oldOctal  = regexp.MustCompile(`^0+([1-9][0-9]*)[lL]?$`)
	oldLong   = regexp.MustCompile(`^([0-9]+|0[xXoObB][0-9a-fA-F]+)[lL]$`)
	escape    = regexp.MustCompile(`(?s)\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{|.)`)
	coding    = regexp.MustCompile(`\A(?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)`)
	infixes   = set("if in is and or")
	asyncable = set("def for with")
)

// isUTF8 tells whether the source declares no other encoding.
func isUTF8(source string) bool {
	declared := coding.FindStringSubmatch(source)
	return declared == nil || strings.HasPrefix(strings.ToLower(declared[1]), "utf")
}

// checkSyntax reports what Python 3 cannot compile. It knows what Python 2 allowed, and not the whole grammar.
func checkSyntax(s *statement, wantUTF8 bool, report reporter) {
	if problem := oldStatement(s); problem != "" {
		report(s.tokens[0].line, KindSyntax, problem)
	}
	for i, t := range s.tokens {
		if wantUTF8 && !utf8.ValidString(t.text) {
			report(t.line, KindSyntax, "this text is not UTF-8, and the file declares no other encoding")
		} else if problem := oldToken(s, i); problem != "" {
			report(t.line, KindSyntax, problem)
		}
	}
}

func oldStatement(s *statement) string {
	ts := s.tokens
	switch keyword := s.keyword(); keyword {
	case "print", "exec":
		if startsOperand(ts.at(1), ts.at(2)) {
			return "the " + keyword + " statement is Python 2: write " + keyword + "(...)"
		}
	case "except":
		if ts.find(",") > 0 {
			return `"except X, e" is Python 2: write "except X as e"`
		}
	case "raise":
		if ts.find(",") > 0 {
			return `"raise X, message" is Python 2: write "raise X(message)"`
		}
	case "from":
		if ts[len(ts)-1].text == "*" && (s.within("def") || s.within("class")) {
			return `"import *" inside a function or a class is Python 2: move it to the top of the file`
		}
	case "def":
		if open := ts.find("("); open > 0 {
			parameters := ts.inside(open)
			for i, t := range parameters {
				if t.text == "(" && t.depth == 1 && (i == 0 || parameters[i-1].text == ",") {
					return tupleParameter
				}
			}
		}
	}
	return ""
}

const tupleParameter = "a tuple as a parameter is Python 2: unpack it in the body"

// startsOperand tells whether t cannot follow a name within one expression.
func startsOperand(t, next token) bool {
	switch t.kind {
	case nameToken:
		return !infixes[t.text] && (t.text != "not" || next.text != "in")
	case operatorToken:
		return t.text == "{" || t.text == "`" || t.text == "~"
	default:
		return t.kind != noToken
	}
}

func oldToken(s *statement, i int) string {
	t, next := s.tokens[i], s.tokens.at(i+1)
	switch {
	case t.kind == stringToken:
		return oldString(t.text)
	case t.kind == numberToken && oldOctal.MatchString(t.text):
		return shorten(t.text) + " is a Python 2 octal: write 0o" + shorten(oldOctal.FindStringSubmatch(t.text)[1])
	case t.kind == numberToken && oldLong.MatchString(t.text):
		return shorten(t.text) + " is a Python 2 long: drop the L"
	case t.text == "`":
		return "backticks are Python 2: write repr(...)"
	case t.text == "<>":
		return "<> is Python 2: write !="
	case t.text == "lambda" && next.text == "(":
		return tupleParameter
	case t.text == "async" && !asyncable[next.text]:
		return "async is a keyword since Python 3.7: use another name"
	case t.kind == operatorToken && (t.text[0] < ' ' || strings.Contains(`$?!\`, t.text)):
		return "this line has a character that is not Python"
	}
	return ""
}

func oldString(text string) string {
	prefix := strings.ToLower(text[:strings.IndexAny(text, `"'`)])
	switch {
	case prefix == "ur":
		return `ur"..." is Python 2: write r"..."`
	case strings.Contains(prefix, "b"):
		if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return "bytes can hold only ASCII characters in Python 3"
		}
	case prefix == "":
		for _, found := range escape.FindAllString(text, -1) {
			if found == `\u` || found == `\U` || found == `\N` {
				return found + " starts an escape in Python 3: double the backslash"
			}
		}
	}
	return ""
}

// shorten keeps a message readable whatever a script holds.
func shorten(text string) string {
	const longest = 120
	if len(text) > longest {
		text = text[:longest] + "..."
	}
	return strings.ToValidUTF8(text, "?")
}
