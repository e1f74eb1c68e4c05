package pyscript

import "strings"

// checkUses reports the names, attributes and keyword arguments of a statement that will not be there.
func (p *program) checkUses(m *module, s *statement, report reporter) {
	ts := s.tokens
	if isPrintStatement(ts) && m.defined["print"] == nil {
		report(ts[0].line, KindPython2, "this print statement is Python 2: put all that it prints in print(...)")
	}
	for i, t := range ts {
		switch {
		case t.kind != nameToken, isKeywordArgument(ts, i):
		case ts.at(i-1).text == ".":
			if !p.attributes[t.text] && !s.guarded(guardsAttributes) {
				p.checkAttribute(ts, i, report)
			}
		case m.imported[t.text] != nil || p.library.names[t.text] || p.library.absentNames[t.text] || oldBuiltins[t.text] != "":
			p.checkName(m, s, i, report)
		}
	}
}

// isPrintStatement finds the forms that Python 3 compiles, and then fails on: print >>f, x and print (a) % b.
func isPrintStatement(ts tokens) bool {
	if ts[0].text != "print" {
		return false
	}
	if ts.at(1).text == "(" {
		after := ts.at(len(ts.inside(1)) + 3).text
		return after == "%" || after == "+" || after == "."
	}
	return ts.at(1).text == ">>" || ts.at(1).text == "["
}

func isKeywordArgument(ts tokens, i int) bool { return ts[i].depth > 0 && ts.at(i+1).text == "=" }

// checkAttribute judges by the name alone, since the type of its owner is not known.
func (p *program) checkAttribute(ts tokens, i int, report reporter) {
	name, owner := ts[i].text, ts.at(i-2).text
	// six.iteritems(d) has an argument, and d.iteritems() has none.
	if oldMethods[name] != "" && ts.at(i+1).text == "(" && (name == "has_key" || ts.at(i+2).text == ")") {
		report(ts[i].line, KindPython2, onlyPython2(name, oldMethods[name]))
	}
	if p.library.absentScriptMembers[name] && (owner == "self" || owner == "script") {
		report(ts[i].line, KindLibrary, lacks("Script."+name))
	}
}

func (p *program) checkName(m *module, s *statement, i int, report reporter) {
	t := s.tokens[i]
	switch found := p.lookup(m, t.text); {
	case found.found:
		p.checkMembers(found, s, i, report)
	case s.guarded(guardsNames):
	case found.ambari && p.library.absentNames[t.text]:
		report(t.line, KindLibrary, lacks(t.text))
	case oldBuiltins[t.text] != "":
		report(t.line, KindPython2, onlyPython2(t.text, oldBuiltins[t.text]))
	}
}

// checkMembers follows a.b.c(...) from the symbol at i, as far as the library knows it.
func (p *program) checkMembers(owner symbol, s *statement, i int, report reporter) {
	ts := s.tokens
	for ; ts.at(i+1).text == "." && ts.at(i+2).kind == nameToken; i += 2 {
		member := ts[i+2]
		if strings.HasPrefix(member.text, "__") || s.guarded(guardsAttributes) {
			return
		}
		switch {
		case owner.module != nil:
			next := p.lookup(owner.module, member.text)
			if !next.found && !p.assigns(member.text) {
				report(member.line, KindLibrary, lacks(owner.module.dotted()+"."+member.text))
			}
			owner = next
			continue
		case owner.definition != nil && owner.definition.keyword() == "class":
			if has := members(owner.definition); has != nil && !has[member.text] && !p.assigns(member.text) {
				report(member.line, KindLibrary, lacks(owner.definition.name()+"."+member.text))
			}
		case oldMembers[owner.foreign+"."+member.text] != "":
			name := owner.foreign + "." + member.text
			report(member.line, KindPython2, onlyPython2(name, oldMembers[name]))
		}
		return
	}
	if owner.definition != nil && owner.definition.keyword() == "def" && ts.at(i+1).text == "(" {
		p.checkArguments(owner.definition, ts.inside(i+1), ts[i].depth+1, report)
	}
}

// assigns tells whether the pack sets such an attribute on anything.
func (p *program) assigns(attribute string) bool {
	for _, m := range p.reached {
		if m.attributes[attribute] {
			return true
		}
	}
	return false
}

func (p *program) checkArguments(function *statement, arguments tokens, depth int16, report reporter) {
	known, inLambda := p.library.keywords(function), false
	for i, t := range arguments {
		switch {
		case known == nil || t.depth != depth:
		case t.text == "lambda" || t.text == ":":
			inLambda = t.text == "lambda"
		case !inLambda && isKeywordArgument(arguments, i) && !known[t.text]:
			report(t.line, KindLibrary, lacks("argument "+t.text+" of "+function.name()))
		}
	}
}
