package pyscript

import (
	"slices"
	"strings"
)

// A symbol is what a name stands for. If it is found and all else is empty, nothing more is known of it.
type symbol struct {
	found      bool
	module     *module    // a module of the library
	definition *statement // a def or a class of the library
	foreign    string     // the name of a module that is neither the pack's nor the library's
	// ambari marks a name that is not found, in a module where Ambari's "import *" could have brought it.
	ambari bool
}

type symbolKey struct {
	module *module
	name   string
}

// lookup finds a name in a module, through any chain of imports.
func (p *program) lookup(m *module, name string) symbol {
	key := symbolKey{m, name}
	if _, known := p.symbols[key]; !known {
		p.symbols[key] = symbol{} // for modules that import each other
		p.symbols[key] = p.resolve(m, name)
	}
	return p.symbols[key]
}

func (p *program) resolve(m *module, name string) symbol {
	if s := m.defined[name]; s != nil {
		if m.library && (s.keyword() == "def" || s.keyword() == "class") {
			return symbol{found: true, definition: s}
		}
		return symbol{found: true}
	}
	if imports := m.imported[name]; len(imports) > 0 {
		first := p.resolveImport(m, imports[0])
		for _, other := range imports[1:] {
			if p.resolveImport(m, other) != first {
				return symbol{found: true}
			}
		}
		return first
	}
	var missing symbol
	for _, star := range slices.Backward(m.stars) {
		if !p.step(m) {
			return symbol{found: true}
		}
		source := p.module(m, star.module)
		if source == nil {
			if strings.HasPrefix(star.module, libraryName) || strings.HasPrefix(star.module, "ambari_") {
				continue
			}
			return symbol{found: true} // it could bring any name
		}
		found := p.lookup(source, name)
		if found.found && source.exports(name) {
			return found
		}
		missing.ambari = missing.ambari || found.ambari || source.library
	}
	if m.library {
		if inner := p.library.modules[m.dotted()+"."+name]; inner != nil {
			return symbol{found: true, module: inner}
		}
	}
	return missing
}

func (p *program) resolveImport(m *module, imported *importation) symbol {
	name := imported.module
	if imported.name == "" && imported.alias == "" {
		name, _, _ = strings.Cut(name, ".")
	}
	switch source := p.module(m, name); {
	case source == nil && imported.name == "":
		return symbol{found: true, foreign: name}
	case source != nil && imported.name == "" && source.library:
		return symbol{found: true, module: source}
	case source == m && m.library: // a package imports its own submodule
		return symbol{found: true, module: p.library.modules[name+"."+imported.name]}
	case source != nil && imported.name != "":
		if found := p.lookup(source, imported.name); found.found {
			return found
		}
	}
	// If the import itself fails, that is reported once, and not again at each use.
	return symbol{found: true}
}
