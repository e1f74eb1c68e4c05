package definition

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// Read sums up a pack. It fails only if files cannot be read: mistakes in them go to
// the outline's Problems. A pack that is beyond a bound has that problem, and nothing else.
func Read(p *mpack.Pack, files fs.FS) (*Outline, error) {
	empty := Outline{Format: Format, Release: p.ID(), Archive: p.Digest, Older: p.Older != nil, Stacks: []mpack.Stack{}, Extensions: []Extension{}}
	r := &reader{files: files, Outline: new(empty)}
	root := folder{files: p.Files}
	for _, artifact := range p.Manifest.Artifacts {
		source := root.below(artifact.SourceDir)
		switch artifact.Type {
		case mpack.StackDefinitions:
			r.groups(source, InStack)
		case mpack.ExtensionDefinitions:
			r.groups(source, InExtension)
		case mpack.ServiceDefinitions:
			for name, dir := range source.versions() {
				r.directory(dir, name, Directory{Places: []Place{{Kind: InCommon, Version: dir.name()}}, Label: dir.name()})
			}
		case mpack.StackAddonDefinitions:
			r.addons(source, artifact.Addons)
		}
	}
	if r.Older {
		r.extendAddons()
	}
	if r.fault != nil {
		return nil, fmt.Errorf("cannot read the definitions of %s: %w", p.ID(), r.fault)
	}
	if r.excess != nil {
		empty.Problems = []Problem{{r.Release, r.excess}}
		return &empty, nil
	}
	slices.SortFunc(r.Stacks, compareStacks)
	slices.SortStableFunc(r.Extensions, func(a, b Extension) int {
		return compareStacks(mpack.Stack{Name: a.Name, Version: a.Version}, mpack.Stack{Name: b.Name, Version: b.Version})
	})
	r.Problems, r.Warnings = tidy(r.Problems), tidy(r.Warnings)
	return r.Outline, nil
}

type reader struct {
	*Outline
	files fs.FS
	// fault is the first failure to read a file. No other is read after it.
	fault error
	tally
}

func (r *reader) problem(file string, line int, format string, args ...any) {
	r.Problems = append(r.Problems, Problem{r.Release, mpack.Errorf(mpack.InvalidManifest, format, args...).At(file, line)})
}

func (r *reader) warn(file, format string, args ...any) {
	r.Warnings = append(r.Warnings, Problem{r.Release, mpack.Errorf(mpack.InvalidManifest, format, args...).At(file, 0)})
}

// readXML parses a file of dir, and notes what is wrong with it.
func readXML[T any](r *reader, dir folder, file mpack.File, limit int64, parse func([]byte) (T, metainfo.Findings)) (parsed T) {
	name := path.Join(dir.path, file.Path)
	if file.Size > limit {
		r.Problems = append(r.Problems, Problem{r.Release, pack.TooLarge(name, file.Size, limit)})
		return parsed
	}
	var content []byte
	if r.fault == nil {
		content, r.fault = fs.ReadFile(r.files, name)
	}
	parsed, findings := parse(content)
	for _, mistake := range findings.Mistakes {
		r.Problems = append(r.Problems, Problem{r.Release, mistake.At(name, mistake.Line)})
	}
	for _, warning := range findings.Warnings {
		r.Warnings = append(r.Warnings, Problem{r.Release, warning.At(name, warning.Line)})
	}
	return parsed
}

// configTypes checks the config files in a directory of dir, and returns their types.
func (r *reader) configTypes(dir folder, configDir string) []string {
	var types []string
	for _, file := range dir.files {
		if name, declares := metainfo.ConfigType(configDir, file.Path); declares {
			readXML(r, dir, file, pack.LargestFile, metainfo.ReadConfig)
			types = append(types, name)
		}
	}
	return types
}

func (r *reader) checkOrder(dir folder) {
	if file, found := findFile(dir.files, metainfo.OrderFile); found {
		readXML(r, dir, file, pack.LargestDescription, metainfo.ReadOrder)
	}
}

func (r *reader) groups(source folder, kind Kind) {
	for name, dir := range source.versions() {
		if !r.takeVersion(kind, dir.path) {
			return
		}
		place := Place{Kind: kind, Name: name, Version: dir.name()}
		var places []Place
		switch {
		case !r.canName(place):
			r.problem(dir.path, 0, "this must be a name and then a version, such as EXAMPLE/1.0")
		case r.overlays(dir, place):
			r.overlay(dir, place)
			continue
		case place == placeOf(BuiltInStack):
			r.Problems = append(r.Problems, Problem{r.Release, mpack.Errorf(mpack.ResourceConflict,
				"%s is built in; add services to it with an addon or an extension", place).At(dir.path, 0)})
		default:
			r.group(dir, place)
			places = []Place{place}
		}
		for service := range dir.below("services").folders() {
			r.directory(service, service.name(), Directory{Places: places, Label: place.Version})
		}
	}
}

func (r *reader) group(dir folder, place Place) {
	before := len(r.Problems)
	var described metainfo.Stack
	read := metainfo.ReadStack
	if r.Older {
		read = metainfo.ReadOlderStack
	}
	if file, found := findFile(dir.files, metainfo.File); found {
		described = readXML(r, dir, file, pack.LargestDescription, read)
	}
	if len(described.MinimumStacks) > mostVersions {
		r.excess = overLimit(place.String(), mostVersions, "stacks under <min-stack-versions>").At(path.Join(dir.path, metainfo.File), 0)
		return
	}
	r.configTypes(dir, metainfo.ConfigDir)
	r.checkOrder(dir)
	group := Group{
		Place: place, Path: dir.path, Extends: described.Extends, ExtendsLine: described.ExtendsLine, Broken: len(r.Problems) > before,
		Digest: digestOf(dir.files, func(file string) bool { return !strings.HasPrefix(file, "services/") || strings.Count(file, "/") < 2 }),
	}
	// Ambari takes a stack that does not say for inactive, and binds an extension whatever it says.
	if place.Kind == InStack {
		group.Active = described.Active != nil && *described.Active
		if described.Active == nil && !group.Broken {
			r.warn(group.file(), "no new cluster can use %s until this file has <versions><active>true</active></versions>", place)
		}
		r.Stacks = append(r.Stacks, place.stack())
	} else {
		group.Active, group.MinimumStacks = described.Active == nil || *described.Active, described.MinimumStacks
		if group.AnyStack = r.Older; len(group.MinimumStacks) == 0 && !group.Broken && !r.Older {
			r.warn(group.file(), "%s fits no stack until this file lists one under <prerequisites><min-stack-versions>", place)
		}
		r.Extensions = append(r.Extensions, group.extension())
	}
	r.Groups = append(r.Groups, group)
}

func (r *reader) addons(source folder, addons []mpack.Addon) {
	// Several entries may name one directory.
	places := map[string][]Place{}
	for _, addon := range addons {
		dir := path.Join(source.path, addon.Service, addon.Version)
		// An older addon may list no stack, and be bound to one all the same.
		places[dir] = slices.Clip(places[dir])
		for _, stack := range addon.Stacks {
			if slices.Contains(places[dir], placeOf(stack)) {
				continue
			}
			if !r.takeServices(1, mpack.ManifestFile) {
				return
			}
			places[dir] = append(places[dir], placeOf(stack))
		}
	}
	for name, dir := range source.versions() {
		if _, listed := places[dir.path]; !listed {
			r.warn(dir.path, "no stack gets this directory, because service_versions_map in %s does not list it", mpack.ManifestFile)
			continue
		}
		r.directory(dir, name, Directory{Places: places[dir.path], Addon: true, Label: dir.name()})
		delete(places, dir.path)
	}
	for dir := range places {
		r.problem(mpack.ManifestFile, 0, "service_versions_map lists a service that has no files in %s", dir)
	}
}

// digestOf covers the paths, contents and modes of some files. It is "" if there are none.
func digestOf(files []mpack.File, include func(path string) bool) string {
	var listing []byte
	for _, file := range files {
		if include(file.Path) {
			listing = fmt.Appendf(listing, "%s %t %s\n", file.Digest, file.Executable, file.Path)
		}
	}
	if listing == nil {
		return ""
	}
	return digest.Of(listing)
}
