package definition

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/pyscript"
)

// The kinds of obstacle, beside those that package pyscript finds in scripts.
const (
	MissingScript = "missing-script"
	NotPython     = "not-python"
	MissingParent = "missing-parent"
	MissingStack  = "missing-stack"
	Mistake       = "mistake"
)

// Obstacle is a reason why a service cannot run.
type Obstacle struct {
	// Release has File, which is a path in the pack. Line is 0 for the file as a whole.
	Release string
	File    string
	Line    int
	Kind    string
	Message string
}

func (o Obstacle) String() string {
	return (&mpack.Error{File: o.File, Line: o.Line, Message: o.Message}).Error()
}

// Obstacles reads the service's scripts, inherited or not, and runs none. It returns
// what would keep them from running, sorted by place, and nothing for a service.yaml.
func (s *Service) Obstacles(open Opener) ([]Obstacle, error) {
	obstacles, err := s.lineage.obstacles(open)
	if err != nil {
		return nil, fmt.Errorf("cannot read the scripts of %s from %s: %w", s.Key, s.Release, err)
	}
	return obstacles, nil
}

func (l *lineage) obstacles(open Opener) ([]Obstacle, error) {
	if !l.scripted {
		return nil, nil
	}
	obstacles, entries := l.entryScripts()
	if len(entries) > 0 {
		dir := path.Join(l.packaged.dir.Path, metainfo.PackageDir)
		files, err := fs.Sub(open(l.packaged.pack.Archive), dir)
		if err != nil {
			return nil, err
		}
		found, err := pyscript.Check(files, entries)
		if err != nil {
			return nil, err
		}
		for _, o := range found {
			obstacles = append(obstacles, Obstacle{l.packaged.pack.Release, path.Join(dir, o.File), o.Line, o.Kind, o.Message})
		}
	}
	slices.SortFunc(obstacles, func(a, b Obstacle) int {
		return cmp.Or(strings.Compare(a.Release, b.Release), strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(obstacles), nil
}

// entryScripts returns the Python scripts that the description names, and what is wrong with the others.
func (l *lineage) entryScripts() (obstacles []Obstacle, entries []string) {
	for _, component := range l.merged.Components {
		if component.Script.Path == "" {
			at := l.youngest(func(s *metainfo.Service) bool {
				return slices.ContainsFunc(s.Components, func(c metainfo.Component) bool { return c.Name == component.Name })
			})
			obstacles = append(obstacles, at.obstacle(component.Line, MissingScript, "the component %s has no <commandScript>", component.Name))
		}
	}
	for _, script := range scriptsOf(&l.merged) {
		at := l.youngest(func(s *metainfo.Service) bool {
			return slices.ContainsFunc(scriptsOf(s), func(own metainfo.Script) bool { return own.Path == script.Path && own.Line == script.Line })
		})
		switch file := path.Join(metainfo.PackageDir, script.Path); {
		case script.Type != "" && script.Type != "PYTHON":
			obstacles = append(obstacles, at.obstacle(script.Line, NotPython, "%s has the <scriptType> %s, and only PYTHON runs", file, script.Type))
		case path.Ext(file) == ".sh":
			obstacles = append(obstacles, at.obstacle(script.Line, NotPython, "%s is a shell script, and only Python runs", file))
		case l.has(file):
			entries = append(entries, script.Path)
		case at.has(file):
			obstacles = append(obstacles, at.obstacle(script.Line, MissingScript,
				"%s is missing from %s, whose %s/ replaces this one's", file, l.packaged.dir.Path, metainfo.PackageDir))
		default:
			obstacles = append(obstacles, at.obstacle(script.Line, MissingScript, "%s is missing", file))
		}
	}
	slices.Sort(entries)
	return obstacles, slices.Compact(entries)
}

func scriptsOf(s *metainfo.Service) []metainfo.Script {
	scripts, commands := []metainfo.Script{s.Check}, slices.Clone(s.Commands)
	for _, component := range s.Components {
		scripts, commands = append(scripts, component.Script), append(commands, component.Commands...)
	}
	for _, command := range commands {
		scripts = append(scripts, command.Script)
	}
	return slices.DeleteFunc(scripts, func(script metainfo.Script) bool { return script.Path == "" })
}

// youngest returns the nearest generation that declares something, or else the eldest.
func (l *lineage) youngest(declares func(*metainfo.Service) bool) *lineage {
	for l.parent != nil && !declares(l.declared) {
		l = l.parent
	}
	return l
}

func (l *lineage) obstacle(line int, kind, format string, args ...any) Obstacle {
	return Obstacle{l.pack.Release, l.file(), line, kind, fmt.Sprintf(format, args...)}
}
