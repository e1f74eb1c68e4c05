package pyscript

import "slices"

// A guard is a sign that the script's author has provided for something being absent.
type guard uint8

const (
	guardsImports guard = 1 << iota
	guardsNames
	guardsAttributes
	// guardsVersion is a branch that is taken only by some Pythons.
	guardsVersion
)

var (
	// A catch-all counts only for imports. Around other code it is there to handle real failures.
	handlerGuards = map[string]guard{
		"ImportError": guardsImports, "ModuleNotFoundError": guardsImports, "Exception": guardsImports, "BaseException": guardsImports,
		"NameError": guardsNames, "AttributeError": guardsAttributes,
	}
	versionTests = set("version_info hexversion python_version python_version_tuple PY2 PY3 _PY2 _PY3 IS_PY2 IS_PY3 is_py2 is_py3 hasattr")
	laterClauses = set("elif else except finally")
)

// markGuards gives every clause of a compound statement the guards of them all: a fallback
// under "except ImportError" or "else" is as conditional as the first choice.
func markGuards(statements []*statement) {
	for _, s := range statements {
		s.guards = ownGuards(s)
		if s.previous != nil && laterClauses[s.keyword()] {
			s.guards |= s.previous.guards
		}
	}
	for _, s := range slices.Backward(statements) {
		if s.previous != nil && laterClauses[s.keyword()] {
			s.previous.guards |= s.guards
		}
	}
}

func ownGuards(s *statement) (guards guard) {
	isHandler := s.keyword() == "except"
	if isHandler && len(s.tokens) == 1 {
		return guardsImports
	}
	for i, t := range s.tokens {
		switch {
		case isHandler:
			guards |= handlerGuards[t.text]
		case versionTests[t.text], t.text == "version" && s.tokens.at(i-2).text == "sys":
			guards |= guardsVersion
		}
	}
	return guards
}

// guarded tells whether the statement is under the given guard, or is for some Pythons only.
func (s *statement) guarded(by guard) bool {
	for ; s != nil; s = s.parent {
		if s.guards&(by|guardsVersion) != 0 {
			return true
		}
		if s.keyword() == "def" {
			by = 0 // a try around a definition does not cover its calls
		}
	}
	return false
}
