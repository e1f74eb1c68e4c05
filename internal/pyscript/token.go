package pyscript

import (
	"strings"
)

// The tokenizer is our own because it must read Python 2 and today's Python 3 alike, and go on after an error.

type tokenKind uint8

const (
	noToken tokenKind = iota
	nameToken
	numberToken
	stringToken
	operatorToken
)

type token struct {
	text  string
	line  int32
	depth int16 // of the brackets around it; a bracket is outside itself
	kind  tokenKind
}

type tokens []token

// at gives an empty token beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// find gives the index of the first such token outside brackets, or -1.
func (ts tokens) find(text string) int {
	for i, t := range ts {
		if t.depth == 0 && t.text == text {
			return i
		}
	}
	return -1
}

// inside gives what the bracket at open encloses.
func (ts tokens) inside(open int) tokens {
	end := open + 1
	for end < len(ts) && ts[end].depth > ts[open].depth {
		end++
	}
	return ts[open+1 : end]
}

type logicalLine struct {
	indent string
	tokens tokens
}

// maxNesting is Python's own limit for brackets.
const maxNesting = 200

type reporter func(line int32, kind, message string)

type scanner struct {
	source string
	pos    int
	line   int32
	open   tokens // the brackets not yet closed
	report reporter
}

// scan splits a source whose lines end in "\n".
func scan(source string, report reporter) []logicalLine {
	s := &scanner{source: source, line: 1, report: report}
	var lines []logicalLine
	for s.pos < len(source) {
		start := s.pos
		s.skip(func(c byte) bool { return c == ' ' || c == '\t' || c == '\f' })
		line := logicalLine{indent: source[start:s.pos]}
		if line.tokens = s.logicalLine(); len(line.tokens) > 0 {
			lines = append(lines, line)
		}
	}
	if len(s.open) > 0 {
		report(s.open[0].line, KindSyntax, "this "+s.open[0].text+" is never closed")
	}
	return lines
}

func (s *scanner) logicalLine() (line tokens) {
	for s.pos < len(s.source) {
		switch c := s.peek(0); {
		case c == '\n':
			s.advance()
			if len(s.open) == 0 {
				return line
			}
		case c == '\\' && s.peek(1) == '\n':
			s.advance()
			s.advance()
		case c == ' ' || c == '\t' || c == '\f':
			s.pos++
		case c == '#':
			s.skip(func(c byte) bool { return c != '\n' })
		default:
			line = append(line, s.token())
		}
	}
	return line
}

func (s *scanner) token() token {
	start, t := s.pos, token{line: s.line}
	t.kind = s.element(0)
	t.text = s.source[start:s.pos]
	t.depth = int16(len(s.open))
	switch t.text {
	case "(", "[", "{":
		if len(s.open) == maxNesting {
			s.giveUp(t.line, "brackets are nested too deeply")
			break
		}
		s.open = append(s.open, t)
	case ")", "]", "}":
		if opening := s.open.at(len(s.open) - 1).text; !pairs[opening+t.text] {
			s.report(t.line, KindSyntax, "this "+t.text+" closes nothing")
		}
		s.open = s.open[:max(len(s.open)-1, 0)]
		t.depth = int16(len(s.open))
	}
	return t
}

var (
	pairs          = set("() [] {}")
	stringPrefixes = set("r u b f t ur br rb fr rf tr rt")
	longOperators  = set("**= //= >>= <<= ... ** // >> << <= >= == != <> -> := += -= *= /= %= &= |= ^= @=")
)

// element moves past one token, which is inside as many f-strings as nesting says.
func (s *scanner) element(nesting int) tokenKind {
	start := s.pos
	switch c := s.peek(0); {
	case isQuote(c):
		s.stringLiteral("", nesting)
		return stringToken
	case isDigit(c) || c == '.' && isDigit(s.peek(1)):
		s.skip(func(c byte) bool { return isWord(c) || c == '.' })
		// The sign of an exponent: 1e-05.
		if text := strings.ToLower(s.source[start:s.pos]); strings.HasSuffix(text, "e") && !strings.HasPrefix(text, "0x") &&
			(s.peek(0) == '-' || s.peek(0) == '+') && isDigit(s.peek(1)) {
			s.pos++
			s.skip(isWord)
		}
		return numberToken
	case isWord(c):
		s.skip(isWord)
		if prefix := strings.ToLower(s.source[start:s.pos]); isQuote(s.peek(0)) && stringPrefixes[prefix] {
			s.stringLiteral(prefix, nesting)
			return stringToken
		}
		return nameToken
	}
	for length := 3; length > 1; length-- {
		if longOperators[s.source[start:min(start+length, len(s.source))]] {
			s.pos = min(start+length, len(s.source))
			return operatorToken
		}
	}
	s.advance()
	return operatorToken
}

func (s *scanner) stringLiteral(prefix string, nesting int) {
	line, quote := s.line, s.source[s.pos:s.pos+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s.source[s.pos:], triple) {
		quote = triple
	}
	s.pos += len(quote)
	formatted := strings.ContainsAny(prefix, "ft")
	for s.pos < len(s.source) && (len(quote) == 3 || s.peek(0) != '\n') {
		switch c := s.peek(0); {
		case strings.HasPrefix(s.source[s.pos:], quote):
			s.pos += len(quote)
			return
		case c == '\\' && (!formatted || s.peek(1) != '{'), formatted && c == '{' && s.peek(1) == '{':
			s.advance()
			s.advance()
		case formatted && c == '{':
			s.field(quote, nesting+1)
		default:
			s.advance()
		}
	}
	s.report(line, KindSyntax, "this string is never closed")
}

// field moves past an f-string's {expression:format}, where Python 3.12 allows any quote.
func (s *scanner) field(quote string, nesting int) {
	if nesting > maxNesting {
		s.giveUp(s.line, "f-strings are nested too deeply")
	}
	s.advance()
	depth, inFormat := 0, false
	for s.pos < len(s.source) {
		switch c := s.peek(0); {
		case c == '}' && depth == 0:
			s.advance()
			return
		case inFormat && c == '{':
			s.field(quote, nesting+1)
		case inFormat && strings.HasPrefix(s.source[s.pos:], quote):
			return
		case inFormat, c == ':' && depth == 0:
			inFormat = true
			s.advance()
		case c == '#':
			s.skip(func(c byte) bool { return c != '\n' })
		case c == '(' || c == '[' || c == '{':
			depth++
			s.advance()
		case c == ')' || c == ']' || c == '}':
			depth--
			s.advance()
		default:
			s.element(nesting)
		}
	}
}

func (s *scanner) giveUp(line int32, message string) {
	s.report(line, KindSyntax, message)
	s.pos, s.open = len(s.source), nil
}

func (s *scanner) peek(ahead int) byte {
	if s.pos+ahead >= len(s.source) {
		return 0
	}
	return s.source[s.pos+ahead]
}

func (s *scanner) advance() {
	if s.peek(0) == '\n' {
		s.line++
	}
	s.pos = min(s.pos+1, len(s.source))
}

func (s *scanner) skip(matches func(byte) bool) {
	for s.pos < len(s.source) && matches(s.source[s.pos]) {
		s.advance()
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isWord(c byte) bool {
	return isDigit(c) || c == '_' || c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}
