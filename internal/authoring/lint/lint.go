// Package lint finds the mistakes in a service.yaml that loading it does not, and that
// would otherwise show only when it is deployed: those in what its templates refer to.
//
// It looks twice. Reading each template finds every name that exists nowhere, also in a
// branch that the defaults never take. Rendering on made-up hosts then finds the names
// that exist, but not where they are used.
package lint

import (
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/yamlfile"
)

// Mistake is something wrong in one of a service's files.
type Mistake struct {
	// File is relative to the service's directory. Line is 0 for the file as a whole.
	File    string
	Line    int
	Message string
}

// opensBlock matches a line of YAML after which a scalar follows, line for line.
var opensBlock = regexp.MustCompile(`\|[-+1-9]{0,2}\s*(#.*)?$`)

type linter struct {
	// service is as much as could be decoded. It need not be valid.
	service *pack.Service
	root    yamlfile.Place
	dir     fs.FS
	// lines are those of the description.
	lines    []string
	mistakes []Mistake
}

// Service checks the service in a directory, given the names of the capabilities that
// agents have. It leaves out the mistakes that pack.Load reports.
func Service(dir fs.FS, capabilities []string) []Mistake {
	l := &linter{service: &pack.Service{}, dir: dir}
	description := l.read(pack.ServiceFile, pack.LargestDescription)
	l.lines = strings.Split(string(description), "\n")
	document := yamlfile.Decode(description, l.service)
	if !document.Parsed() || l.service.Schema != pack.Schema {
		return nil
	}
	l.root = document.At()
	l.checkCapabilities(capabilities)
	uses := l.uses()
	for _, use := range uses {
		l.checkNames(use.source)
	}
	if loaded, err := pack.Load(dir); err == nil {
		l.rehearse(loaded, uses)
		l.checkDefaultFiles(loaded)
	}
	return l.mistakes
}

func (l *linter) checkCapabilities(known []string) {
	check := func(at yamlfile.Place, action pack.Action) {
		if at = at.At("capability"); action.Capability != "" && !slices.Contains(known, action.Capability) && !at.Rejected() {
			l.add(Mistake{pack.ServiceFile, at.Line(), unknown("capability", action.Capability, known)})
		}
	}
	for _, name := range sortedKeys(l.service.Components) {
		component, at := l.service.Components[name], l.root.At("components", name)
		for i, action := range component.Setup {
			check(at.At("setup", i), action)
		}
		for _, hook := range sortedKeys(component.Hooks) {
			check(at.At("hooks", hook), component.Hooks[hook].Action)
		}
	}
}

// read returns nothing of a file that is missing or too large, which pack.Load reports.
func (l *linter) read(file string, limit int64) []byte {
	if info, err := fs.Stat(l.dir, file); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	content, _ := fs.ReadFile(l.dir, file)
	return content
}

func (l *linter) add(mistake Mistake) {
	if !slices.Contains(l.mistakes, mistake) {
		l.mistakes = append(l.mistakes, mistake)
	}
}

// locate turns a line of a template into a line of the file that holds it.
func (l *linter) locate(template source, line int) Mistake {
	if template.file != "" {
		return Mistake{File: template.file, Line: line}
	}
	start := template.at.Line()
	if start > 0 && start <= len(l.lines) && opensBlock.MatchString(l.lines[start-1]) {
		start += line
	}
	return Mistake{File: pack.ServiceFile, Line: start}
}

func unknown(kind, name string, known []string) string {
	return fmt.Sprintf("unknown %s %q%s", kind, name, suggest.Hint(name, known))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
