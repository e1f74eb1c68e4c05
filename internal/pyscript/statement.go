package pyscript

import "strings"

// A statement is a simple one, or one clause of a compound one without its colon. It has at least one token.
type statement struct {
	tokens   tokens
	parent   *statement // nil at the top of the file
	previous *statement // in the same block
	body     []*statement
	// guards are what the compound statement that this clause belongs to protects it from.
	guards guard
}

// keyword is the first token, after any "async".
func (s *statement) keyword() string {
	if s.tokens[0].text == "async" {
		return s.tokens.at(1).text
	}
	return s.tokens[0].text
}

// name is that of a def or a class.
func (s *statement) name() string {
	return s.tokens.at(s.tokens.find(s.keyword()) + 1).text
}

func (s *statement) within(keyword string) bool {
	for outer := s.parent; outer != nil; outer = outer.parent {
		if outer.keyword() == keyword {
			return true
		}
	}
	return false
}

// maxBlocks is Python's own limit for indentation.
const maxBlocks = 100

type block struct {
	// Python measures an indent twice, with tabs of 8 and of 1, and wants both to agree.
	wide, narrow int
	owner, last  *statement
}

type parser struct {
	blocks     []block
	statements []*statement
	waiting    *statement // a clause whose block must come next
	mixedTabs  bool
	report     reporter
}

// parse gives all the statements in the order of the source.
func parse(lines []logicalLine, report reporter) []*statement {
	p := &parser{blocks: []block{{}}, report: report}
	for _, line := range lines {
		p.indent(line)
		p.split(line.tokens)
	}
	if p.waiting != nil {
		report(p.waiting.tokens[0].line, KindSyntax, "an indented block must follow")
	}
	markGuards(p.statements)
	return p.statements
}

func (p *parser) top() *block { return &p.blocks[len(p.blocks)-1] }

func (p *parser) indent(line logicalLine) {
	indent := line.indent[strings.LastIndexByte(line.indent, '\f')+1:]
	next, at := block{narrow: len(indent), owner: p.waiting}, line.tokens[0].line
	for _, c := range indent {
		if next.wide++; c == '\t' {
			next.wide = (next.wide + 7) / 8 * 8
		}
	}
	p.waiting = nil
	consistent, problem := next.narrow > p.top().narrow, ""
	if next.wide > p.top().wide {
		if next.owner == nil {
			problem, next.owner = "this line is indented for no reason", p.top().owner
		}
		if len(p.blocks) < maxBlocks {
			p.blocks = append(p.blocks, next)
		} else {
			problem = "blocks are nested too deeply"
		}
	} else {
		for next.wide < p.top().wide {
			p.blocks = p.blocks[:len(p.blocks)-1]
		}
		consistent = next.narrow == p.top().narrow
		if next.wide != p.top().wide {
			problem, next.owner = "this line's indent matches no outer block", p.top().owner
			p.blocks = append(p.blocks, next)
		} else if next.owner != nil {
			problem = "this line must be indented"
		}
	}
	if problem != "" {
		p.report(at, KindSyntax, problem)
	} else if !consistent && !p.mixedTabs {
		p.mixedTabs = true // one report is enough: the whole file needs the same cure
		p.report(at, KindSyntax, "the indents mix tabs and spaces, which only Python 2 allows")
	}
}

var clauses = set("if elif else for while try except finally with def class async")

func (p *parser) split(line tokens) {
	into := p.top()
	if colon := clauseEnd(line); colon > 0 {
		clause := p.add(into, line[:colon])
		if line = line[colon+1:]; len(line) == 0 {
			p.waiting = clause
		}
		into = &block{owner: clause}
	}
	for len(line) > 0 {
		end := line.find(";")
		if end < 0 {
			end = len(line)
		}
		if end > 0 {
			p.add(into, line[:end])
		}
		line = line[min(end+1, len(line)):]
	}
}

func (p *parser) add(into *block, ts tokens) *statement {
	s := &statement{tokens: ts, parent: into.owner, previous: into.last}
	if into.last = s; s.parent != nil {
		s.parent.body = append(s.parent.body, s)
	}
	p.statements = append(p.statements, s)
	return s
}

// clauseEnd gives the index of the colon that ends a clause, or -1 for a line of simple statements.
func clauseEnd(line tokens) int {
	if !clauses[line[0].text] {
		// "match" and "case" are also names.
		if last := len(line) - 1; line[last].text == ":" {
			return last
		}
		return -1
	}
	lambdas := 0
	for i, t := range line {
		switch {
		case t.depth > 0:
		case t.text == "lambda":
			lambdas++
		case t.text == ":" && lambdas == 0:
			return i
		case t.text == ":":
			lambdas--
		}
	}
	return -1
}
