package pyscript

import (
	"path"
	"slices"
	"strings"
)

// A program is the entry scripts of one directory, and the modules of the pack that they reach.
type program struct {
	*checker
	library *offer
	root    string
	reached []*module
	files   map[string]*module // by path without ".py"; nil where there is none
	symbols map[symbolKey]symbol
	// attributes holds every name that the pack defines, as it could be a method of any object.
	attributes map[string]bool
}

func newProgram(c *checker, root string) *program {
	return &program{
		checker: c, library: offered(), root: root,
		files: map[string]*module{}, symbols: map[symbolKey]symbol{}, attributes: map[string]bool{},
	}
}

func (p *program) reach(m *module) {
	if m != nil && !m.library && !slices.Contains(p.reached, m) {
		p.reached = append(p.reached, m)
	}
}

func (p *program) check() {
	for i := 0; i < len(p.reached); i++ { // it grows
		m := p.reached[i]
		for _, imported := range m.imports {
			if !imported.statement.guarded(guardsVersion) {
				p.follow(m, imported)
			}
		}
		for name := range m.defined {
			p.attributes[name] = true
		}
		for name := range m.attributes {
			p.attributes[name] = true
		}
	}
	for _, m := range p.reached {
		report := p.reporter(m.path)
		for _, imported := range m.imports {
			if !imported.statement.guarded(guardsImports) {
				p.checkImport(m, imported, report)
			}
		}
		for _, s := range m.statements {
			if !s.isImport() && !s.guarded(guardsVersion) {
				p.checkUses(m, s, report)
			}
		}
	}
}

// maxPackageDepth bounds the work for a long dotted name.
const maxPackageDepth = 20

// follow reaches what an import runs: each package on the way, the module, and a submodule that it names.
func (p *program) follow(from *module, imported *importation) {
	for _, prefix := range prefixes(imported.module) {
		p.reach(p.module(from, prefix))
	}
	if imported.name != "" && imported.name != "*" {
		p.reach(p.module(from, submodule(imported.module, imported.name)))
	}
}

// prefixes gives a, a.b and a.b.c for a.b.c.
func prefixes(dotted string) (found []string) {
	for i := 1; i < len(dotted) && len(found) < maxPackageDepth; i++ {
		if dotted[i] == '.' && dotted[i-1] != '.' {
			found = append(found, dotted[:i])
		}
	}
	return append(found, dotted)
}

func submodule(parent, name string) string {
	if strings.HasSuffix(parent, ".") {
		return parent + name
	}
	return parent + "." + name
}

// module finds one of the pack or of the library, as Python would. It gives nil for any other.
func (p *program) module(from *module, dotted string) *module {
	if from.library {
		return p.library.modules[dotted]
	}
	dir, name := p.root, strings.TrimLeft(dotted, ".")
	if dots := len(dotted) - len(name); dots > 0 {
		dir = path.Join(path.Dir(from.path), strings.Repeat("../", dots-1))
	}
	base := path.Join(dir, strings.ReplaceAll(name, ".", "/"))
	m, known := p.files[base]
	if !known && p.step(from) {
		for _, file := range []string{path.Join(base, "__init__.py"), base + ".py"} {
			if m == nil && p.exists(file) {
				m = p.load(file)
			}
		}
		p.files[base] = m
	}
	if m == nil {
		return p.library.modules[dotted]
	}
	return m
}

func (p *program) checkImport(from *module, imported *importation, report reporter) {
	top, _, _ := strings.Cut(imported.module, ".")
	line := imported.statement.tokens[0].line
	if imported.name == "" {
		line = imported.line
	}
	switch source := p.module(from, imported.module); {
	case source != nil:
		if source.library && imported.name != "" && imported.name != "*" && !p.lookup(source, imported.name).found {
			report(imported.line, KindLibrary, lacks(imported.name))
		}
	case top == libraryName || strings.HasPrefix(top, "ambari_"):
		for _, prefix := range prefixes(imported.module) {
			if p.module(from, prefix) == nil {
				report(line, KindLibrary, lacks(prefix))
				break
			}
		}
	case oldModules[top] != "":
		report(line, KindPython2, onlyPython2("the module "+top, oldModules[top]))
	default:
		if name := imported.module + "." + imported.name; oldMembers[name] != "" {
			report(imported.line, KindPython2, onlyPython2(name, oldMembers[name]))
		}
	}
}
