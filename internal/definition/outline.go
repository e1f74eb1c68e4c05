package definition

import (
	"cmp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// Format is raised when Read would sum up the same pack differently.
const Format = 3

// Outline sums up the definitions in one pack. It is stored as JSON, and holds no
// file's content and no config value.
type Outline struct {
	Format  int    `json:"format"`
	Release string `json:"release"`
	Archive string `json:"archive"`
	// Older means that the pack is from before Ambari 3.1.
	Older bool `json:"older,omitempty"`
	// Stacks and Extensions are those that the pack provides, sorted.
	Stacks     []mpack.Stack `json:"stacks"`
	Extensions []Extension   `json:"extensions"`
	// Problems and Warnings are those that show without any other pack, and without following `extends`.
	Problems []Problem `json:"problems,omitempty"`
	Warnings []Problem `json:"warnings,omitempty"`

	// Groups and Directories are what Resolve works from.
	Groups      []Group     `json:"groups,omitempty"`
	Directories []Directory `json:"directories,omitempty"`
}

// Kind says what a Place is.
type Kind string

// The kinds of place. Each is the top directory of its definitions.
const (
	InStack     Kind = "stacks"
	InExtension Kind = "extensions"
	InCommon    Kind = "common-services"
)

// Place is where services are: a version of a stack or an extension, or the common
// services of one version, which have no Name.
type Place struct {
	Kind    Kind   `json:"kind"`
	Name    string `json:"name,omitempty"`
	Version string `json:"version"`
}

func placeOf(stack mpack.Stack) Place {
	return Place{Kind: InStack, Name: stack.Name, Version: stack.Version}
}

func (p Place) stack() mpack.Stack { return mpack.Stack{Name: p.Name, Version: p.Version} }

func (p Place) String() string {
	switch p.Kind {
	case InStack:
		return "the stack " + p.Name + "/" + p.Version
	case InExtension:
		return "the extension " + p.Name + "/" + p.Version
	}
	return "the common services of version " + p.Version
}

// Group is the directory of a stack's version, or of an extension's.
type Group struct {
	Place
	// Path is relative to the pack.
	Path   string `json:"path"`
	Active bool   `json:"active,omitempty"`
	// Extends is the parent's version.
	Extends       string        `json:"extends,omitempty"`
	ExtendsLine   int           `json:"extends_line,omitempty"`
	MinimumStacks []mpack.Stack `json:"minimum_stacks,omitempty"`
	// AnyStack and Addon are those of Extension.
	AnyStack bool `json:"any_stack,omitempty"`
	Addon    bool `json:"addon,omitempty"`
	// Digest covers its files outside its services.
	Digest string `json:"digest"`
	// Broken means that the outline has a problem in those files.
	Broken bool `json:"broken,omitempty"`
}

func (g *Group) file() string { return g.Path + "/" + metainfo.File }

func (g *Group) extension() Extension {
	return Extension{Name: g.Name, Version: g.Version, MinimumStacks: append([]mpack.Stack{}, g.MinimumStacks...), AnyStack: g.AnyStack, Addon: g.Addon}
}

// Directory is the directory of a service, or of several that share a metainfo.xml.
type Directory struct {
	// Path is relative to the pack, and the paths of Files are relative to it.
	Path  string       `json:"path"`
	Files []mpack.File `json:"files,omitempty"`
	// Digest covers the files outside package/. PackageDigest covers those inside, if there are any.
	Digest        string `json:"digest"`
	PackageDigest string `json:"package_digest,omitempty"`
	// Places are where it goes. Only an Addon has several, and need not find them all.
	Places []Place `json:"places,omitempty"`
	Addon  bool    `json:"addon,omitempty"`
	// Label is for a service that gives itself none.
	Label string `json:"label"`
	// Services are as metainfo.xml declares them if Scripted, and otherwise sum up service.yaml.
	Services []metainfo.Service `json:"services"`
	Scripted bool               `json:"scripted,omitempty"`
	// Broken means that the outline has a problem in its files. Services then have only their names.
	Broken bool `json:"broken,omitempty"`
}

// description names the file that describes its services.
func (d *Directory) description() string {
	if d.Scripted {
		return metainfo.File
	}
	return pack.ServiceFile
}

func findFile(files []mpack.File, path string) (mpack.File, bool) {
	i, found := slices.BinarySearchFunc(files, path, func(file mpack.File, path string) int { return strings.Compare(file.Path, path) })
	if !found {
		return mpack.File{}, false
	}
	return files[i], true
}

func inPackage(path string) bool { return strings.HasPrefix(path, metainfo.PackageDir+"/") }

func compareStacks(a, b mpack.Stack) int {
	if a == b {
		return 0
	}
	// 1.0 and 1.0.0 rank equal, and are two versions all the same.
	return cmp.Or(strings.Compare(a.Name, b.Name), mpack.CompareVersions(a.Version, b.Version), strings.Compare(a.Version, b.Version))
}

// tidy sorts problems, and drops those that were found twice.
func tidy(problems []Problem) []Problem {
	order := func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.Release, b.Release), strings.Compare(a.Err.File, b.Err.File),
			cmp.Compare(a.Err.Line, b.Err.Line), strings.Compare(a.Err.Message, b.Err.Message))
	}
	slices.SortFunc(problems, order)
	return slices.CompactFunc(problems, func(a, b Problem) bool { return order(a, b) == 0 })
}
