// Package pyscript holds what the Python scripts of Ambari-style services need: Howdah's own
// resource_management library, and a check that finds what would keep a script from running on it.
package pyscript

import (
	"embed"
	"io/fs"
	"path"
	"strings"
	"sync"
)

// The patterns name only sources, so that no __pycache__ can get in.
//
//go:embed library/resource_management/*.py library/resource_management/*/*.py library/resource_management/*/*/*.py
var embedded embed.FS

// Library has resource_management/ at its root. A copy of it belongs on a script's PYTHONPATH.
var Library = must(fs.Sub(embedded, "library"))

const libraryName = "resource_management"

// An offer is what the library has. It is read from the library's sources, so the two cannot differ.
type offer struct {
	modules map[string]*module // by dotted name
	names   map[string]bool    // of all the modules, and of all that they define
	// What only Ambari's library has.
	absentNames, absentScriptMembers map[string]bool
}

var offered = sync.OnceValue(func() *offer {
	o := &offer{modules: map[string]*module{}, names: map[string]bool{}}
	for _, pattern := range []string{"*/*.py", "*/*/*.py", "*/*/*/*.py"} {
		for _, file := range must(fs.Glob(Library, pattern)) {
			m := newModule(file, string(must(fs.ReadFile(Library, file))), true, func(int32, string, string) {})
			o.modules[m.dotted()] = m
			o.names[path.Ext("." + m.dotted())[1:]] = true
			for name := range m.defined {
				o.names[name] = true
			}
		}
	}
	words := func(list string) map[string]bool {
		return set(strings.Trim(o.modules[libraryName+"._absent"].defined[list].tokens[2].text, `"`))
	}
	o.absentNames, o.absentScriptMembers = words("NAMES"), words("SCRIPT_MEMBERS")
	return o
})

// dotted is the name of a module of the library.
func (m *module) dotted() string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(m.path, ".py"), "/__init__"), "/", ".")
}

// members gives those of a class, or nil if it inherits some.
func members(class *statement) map[string]bool {
	if class.tokens.find("(") >= 0 {
		return nil
	}
	found := map[string]bool{}
	for _, s := range class.body {
		for _, i := range boundBy(s) {
			if s.tokens[i].depth == 0 {
				found[s.tokens[i].text] = true
			}
		}
	}
	return found
}

// keywords gives the keyword arguments that a function takes, or nil if it takes any.
func (o *offer) keywords(function *statement) map[string]bool {
	if shell := o.modules[libraryName+".core.shell"]; function == shell.defined["call"] {
		function = shell.defined["checked_call"] // to which it passes them all
	}
	found, rest := parameters(function)
	if rest != "" && rest != "unknown" { // "**unknown" is there to be refused by name
		return nil
	}
	if decorator := function.previous; decorator != nil && decorator.keyword() == "@" && decorator.tokens.at(1).text == "resource" {
		for _, s := range o.modules[libraryName+".core._resource"].defined["resource"].body {
			if s.keyword() == "def" {
				shared, _ := parameters(s)
				for name := range shared {
					found[name] = true
				}
			}
		}
	}
	return found
}

// parameters gives the named parameters of a def, and the one that takes the other keywords.
func parameters(def *statement) (named map[string]bool, rest string) {
	named = map[string]bool{}
	for _, i := range boundBy(def) {
		switch t := def.tokens[i]; def.tokens.at(i - 1).text {
		case "**":
			rest = t.text
		case "(", ",":
			named[t.text] = true
		}
	}
	return named, rest
}

func lacks(what string) string { return "Howdah's resource_management has no " + shorten(what) }

// must is for reading what is compiled in.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
