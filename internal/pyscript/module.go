package pyscript

import (
	"strings"
)

// A module is what one source file defines and imports.
type module struct {
	path       string
	library    bool // it is Howdah's, and not the pack's
	statements []*statement
	imports    []*importation
	stars      []*importation
	imported   map[string][]*importation
	// defined holds the names that anything but an import binds. A pack's scopes are not told
	// apart, so that a name which it defines anywhere is never reported.
	defined map[string]*statement
	// attributes holds each x of "something.x = ...".
	attributes map[string]bool
}

// An importation is one name of an import statement.
type importation struct {
	statement *statement
	line      int32
	module    string // dotted; it starts with a dot if it is relative
	name      string // empty for "import module"
	alias     string
}

func newModule(path, source string, library bool, report reporter) *module {
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(source, "\uFEFF"))
	m := &module{
		path: path, library: library, statements: parse(scan(source, report), report),
		imported: map[string][]*importation{}, defined: map[string]*statement{}, attributes: map[string]bool{},
	}
	wantUTF8 := isUTF8(source)
	for _, s := range m.statements {
		checkSyntax(s, wantUTF8, report)
		if library && s.parent != nil {
			continue
		}
		for _, imported := range importations(s) {
			m.addImport(imported)
		}
		for _, i := range boundBy(s) {
			if name := s.tokens[i].text; s.tokens.at(i-1).text == "." {
				m.attributes[name] = true
			} else if !library || s.tokens[i].depth == 0 {
				m.defined[name] = s
			}
		}
	}
	return m
}

func (m *module) addImport(imported *importation) {
	m.imports = append(m.imports, imported)
	name := imported.alias
	if name == "" {
		name = imported.name
	}
	if name == "" {
		name, _, _ = strings.Cut(imported.module, ".")
	}
	if name == "*" {
		m.stars = append(m.stars, imported)
	} else {
		m.imported[name] = append(m.imported[name], imported)
	}
}

// exports tells whether "import *" would take the name, if the module has it.
func (m *module) exports(name string) bool {
	all := m.defined["__all__"]
	if all == nil || !m.library { // a pack may compute its list
		return !strings.HasPrefix(name, "_")
	}
	for _, t := range all.tokens {
		if t.text == `"`+name+`"` {
			return true
		}
	}
	return false
}

func (s *statement) isImport() bool { return s.keyword() == "import" || s.keyword() == "from" }

func importations(s *statement) (found []*importation) {
	keyword := s.tokens.find("import")
	if !s.isImport() || keyword < 0 {
		return nil
	}
	var from strings.Builder
	for _, t := range s.tokens[min(1, keyword):keyword] {
		from.WriteString(t.text)
	}
	for rest := s.tokens[keyword+1:]; len(rest) > 0; {
		var name strings.Builder
		item := &importation{statement: s, module: from.String()}
		for ; len(rest) > 0 && rest[0].text != ","; rest = rest[1:] {
			switch t := rest[0]; {
			case t.text == "as" && len(rest) > 1:
				item.alias, rest = rest[1].text, rest[1:]
			case t.kind == nameToken || t.text == "." || t.text == "*":
				name.WriteString(t.text)
				item.line = t.line
			}
		}
		rest = rest[min(1, len(rest)):]
		if keyword == 0 {
			item.module = name.String()
		} else {
			item.name = name.String()
		}
		if name.Len() > 0 {
			found = append(found, item)
		}
	}
	return found
}

var (
	beforeParameter = set("( , * ** lambda")
	afterReceiver   = set(". ( [")
	beforeNewName   = set("def class as")
)

// boundBy gives the indexes of the names and attributes that a statement binds, other than by import.
// In doubt it gives too many, which can only hide an obstacle.
func boundBy(s *statement) (bound []int) {
	if s.isImport() {
		return nil
	}
	ts, keyword := s.tokens, s.keyword()
	targetsEnd := 0
	for i, t := range ts {
		if t.depth == 0 && (t.text == "=" || t.text == ":") && !clauses[keyword] {
			targetsEnd = i
		}
		if t.depth == 0 && (t.text == "lambda" || t.text == ":") {
			break
		}
	}
	if keyword == "global" || keyword == "nonlocal" || keyword == "case" {
		targetsEnd = len(ts)
	}
	inTargets, inLambda := false, false
	for i, t := range ts {
		previous, next := ts.at(i-1).text, ts.at(i+1).text
		switch {
		case t.text == "for" || t.text == "in":
			inTargets = t.text == "for"
		case t.text == "lambda" || t.text == ":":
			inLambda = t.text == "lambda"
		case t.kind != nameToken:
		case beforeNewName[previous], next == ":=",
			(i < targetsEnd || inTargets) && !afterReceiver[next],
			(inLambda || keyword == "def" && t.depth == 1) && beforeParameter[previous],
			keyword == "except" && t.depth == 0 && previous == ",":
			bound = append(bound, i)
		}
	}
	return bound
}
