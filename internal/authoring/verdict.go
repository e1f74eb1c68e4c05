package authoring

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// Obstacle is a reason why a service cannot run.
type Obstacle struct {
	// Path and Line are as in a Finding.
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

func (o Obstacle) String() string {
	return Finding{Path: o.Path, Line: o.Line, Message: o.Message}.String()
}

// open gives the files of the pack, or of one of its dependencies.
func (r *resolution) open(archive string) fs.FS {
	return r.atHand(func(s *subject) bool { return s.Digest == archive }).files
}

func (r *resolution) atHand(wanted func(*subject) bool) *subject {
	if at := slices.IndexFunc(r.providers, wanted); at >= 0 {
		return r.providers[at]
	}
	return r.subject
}

func (r *resolution) located(found []definition.Obstacle) []Obstacle {
	obstacles := make([]Obstacle, len(found))
	for i, o := range found {
		if o.Kind == definition.MissingParent {
			o.Message += r.mayComeFrom()
		}
		owner := r.atHand(func(s *subject) bool { return s.ID() == o.Release })
		obstacles[i] = Obstacle{Path: owner.locate(o.File), Line: o.Line, Kind: o.Kind, Message: o.Message}
	}
	return obstacles
}

func (r *resolution) mayComeFrom() string {
	if len(r.absent) == 0 {
		return ""
	}
	return "; it may come from " + strings.Join(r.absent, " or ") + ", which is not at hand"
}

// judge gives a service its verdict, from the obstacles in its own files and from its stacks.
func (r *resolution) judge(service *Service, dir *definition.Directory, found []definition.Obstacle, whole bool) {
	service.Obstacles = r.located(found)
	present := r.stacksAtHand()
	housed := slices.ContainsFunc(service.Stacks, func(stack mpack.Stack) bool { return slices.Contains(present, stack) })
	extension, extended := r.extensionOf(dir)
	if extended && extension.AnyStack && !slices.ContainsFunc(present, extension.WrittenFor) {
		service.Obstacles = append(service.Obstacles, r.lackOfStack(dir, extension.MinimumStacks))
		if whole {
			service.Bind = definition.BindCommand(r.ID())
		}
	} else if !housed && whole {
		service.Obstacles = append(service.Obstacles, r.lackOfStack(dir, service.Stacks))
	}
	service.Runnable = len(service.Obstacles) == 0
}

// extensionOf finds the extension that a service's directory belongs to.
func (r *resolution) extensionOf(dir *definition.Directory) (definition.Extension, bool) {
	for _, extension := range r.outline.Extensions {
		if slices.Contains(dir.Places, definition.Place{Kind: definition.InExtension, Name: extension.Name, Version: extension.Version}) {
			return extension, true
		}
	}
	return definition.Extension{}, false
}

// lackOfStack points at where the pack names the stacks that a service is for.
func (r *resolution) lackOfStack(dir *definition.Directory, wanted []mpack.Stack) Obstacle {
	obstacle := Obstacle{Path: r.locate(dir.Path), Kind: definition.MissingStack}
	switch {
	case isCommon(dir):
		obstacle.Message = "no stack gets it: a common service is only there for others to extend"
		return obstacle
	case len(wanted) == 0:
		obstacle.Message = "it is for no stack that is active"
		return obstacle
	}
	if file, line := r.whereNamed(dir, wanted[0]); line > 0 {
		obstacle.Path, obstacle.Line = r.locate(file), line
	}
	obstacle.Message = "it is for the stack " + definition.AnyOf(wanted) + ", which Howdah does not have"
	if r.Older == nil {
		obstacle.Message += cmp.Or(r.mayComeFrom(), "; import a pack that provides it")
	}
	return obstacle
}

func (r *resolution) whereNamed(dir *definition.Directory, stack mpack.Stack) (file string, line int) {
	for _, g := range r.outline.Groups {
		if !dir.Addon && slices.Contains(dir.Places, g.Place) {
			file = path.Join(g.Path, metainfo.File)
			return file, lineAlong(r.files, file, "<min-stack-versions", stack.Name)
		}
	}
	service := path.Base(path.Dir(dir.Path))
	if service == "services" {
		return "", 0 // an older pack has put it in the stack's own directory
	}
	return mpack.ManifestFile, lineAlong(r.files, mpack.ManifestFile, strconv.Quote(service), strconv.Quote(dir.Label), strconv.Quote(stack.Name))
}

// warnOfObstacles tells an author what else would keep a service from running. The rest has been told already.
func (r *resolution) warnOfObstacles() error {
	services, err := r.services()
	for _, service := range services {
		for _, o := range service.Obstacles {
			switch {
			case o.Kind == definition.MissingStack && service.Bind != "":
				o.Message += "; after the import, run `" + service.Bind + "`"
			case slices.Contains([]string{definition.MissingStack, definition.MissingParent, definition.MissingScript, definition.Mistake}, o.Kind):
				continue
			}
			r.Warnings = append(r.Warnings, Finding{Path: o.Path, Line: o.Line, Code: mpack.InvalidManifest, Message: o.Message})
		}
	}
	return err
}

// notes tell how an older pack is read.
func (s *subject) notes() []Finding {
	notes := []Finding{}
	if s.Older != nil {
		for _, note := range s.Older.Notes {
			notes = append(notes, s.locate.finding(note))
		}
	}
	return notes
}
