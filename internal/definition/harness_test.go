package definition_test

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/mpack"
)

// files is a pack. Its top directory says what a file is: stacks, extensions, common or addons.
// An addon's directory has a file "for", which lists its stacks and goes into the manifest.
type files map[string]string

// tester is what testing and rapid have in common.
type tester interface {
	Helper()
	Fatal(args ...any)
}

// shelf holds the files of packs by their archives.
type shelf map[string]fs.FS

func (s shelf) open(archive string) fs.FS { return s[archive] }

func index(name string, content files) (*mpack.Pack, fstest.MapFS) {
	p := &mpack.Pack{Digest: digest.OfJSON([]any{name, content}), Manifest: mpack.Manifest{Name: name, Version: "1"}}
	tree, addons := fstest.MapFS{}, mpack.Artifact{Type: mpack.StackAddonDefinitions, SourceDir: "addons"}
	for _, file := range slices.Sorted(maps.Keys(content)) {
		if parts := strings.Split(file, "/"); path.Base(file) == "for" {
			addon := mpack.Addon{Service: parts[1], Version: parts[2]}
			for _, stack := range strings.Fields(content[file]) {
				addon.Stacks = append(addon.Stacks, stackNamed(stack))
			}
			addons.Addons = append(addons.Addons, addon)
			continue
		}
		tree[file] = &fstest.MapFile{Data: []byte(content[file])}
		size := int64(len(content[file]))
		p.Files = append(p.Files, mpack.File{Path: file, Digest: digest.Of(tree[file].Data), Size: size, Offset: p.Size})
		p.Size += size
	}
	p.Manifest.Artifacts = []mpack.Artifact{
		addons,
		{Type: mpack.StackDefinitions, SourceDir: "stacks"},
		{Type: mpack.ExtensionDefinitions, SourceDir: "extensions"},
		{Type: mpack.ServiceDefinitions, SourceDir: "common"},
	}
	return p, tree
}

func (s shelf) read(t tester, name string, content files) *definition.Outline {
	t.Helper()
	p, tree := index(name, content)
	s[p.Digest] = tree
	outline, err := definition.Read(p, tree)
	if err != nil {
		t.Fatal(err)
	}
	return outline
}

// readAll names the packs a, b, c and so on.
func (s shelf) readAll(t tester, packs ...files) []*definition.Outline {
	t.Helper()
	var outlines []*definition.Outline
	for i, content := range packs {
		outlines = append(outlines, s.read(t, string(rune('a'+i)), content))
	}
	return outlines
}

// service returns the service X of the built-in stack.
func (s shelf) service(t *testing.T, packs ...files) *definition.Service {
	t.Helper()
	tree := definition.Resolve(s.readAll(t, packs...), nil)
	same(t, nil, problemLines(tree.Problems))
	service := tree.Stacks[definition.BuiltInStack].Services["x"]
	if service == nil {
		t.Fatal("there is no service X")
	}
	return service
}

func stackNamed(text string) mpack.Stack {
	name, version, _ := strings.Cut(text, "/")
	return mpack.Stack{Name: name, Version: version}
}

// bindings reads texts such as "E/1 on S/1".
func bindings(texts ...string) []definition.Binding {
	var all []definition.Binding
	for _, text := range texts {
		extension, stack, _ := strings.Cut(text, " on ")
		e, s := stackNamed(extension), stackNamed(stack)
		all = append(all, definition.Binding{StackName: s.Name, StackVersion: s.Version, ExtensionName: e.Name, ExtensionVersion: e.Version})
	}
	return all
}

func with(base, changes files) files {
	changed := maps.Clone(base)
	maps.Copy(changed, changes)
	return changed
}

func tag(name string, content ...string) string {
	return "<" + name + ">" + strings.Join(content, "") + "</" + name + ">"
}

var (
	active  = tag("versions", tag("active", "true"))
	deleted = tag("deleted", "true")
)

func stackXML(more ...string) string { return tag("metainfo", active, strings.Join(more, "")) }

func extensionXML(minimum string, more ...string) string {
	stack := stackNamed(minimum)
	return tag("metainfo", strings.Join(more, ""),
		tag("prerequisites", tag("min-stack-versions", tag("stack", tag("name", stack.Name), tag("version", stack.Version)))))
}

// serviceXML puts the service on line 1, and each of its parts on a line of its own.
func serviceXML(name string, parts ...string) string {
	return tag("metainfo", tag("services", tag("service", strings.Join(append([]string{tag("name", name)}, parts...), "\n"))))
}

func extends(parent string) string { return tag("extends", parent) }

func component(name string, parts ...string) string {
	return tag("components", tag("component", tag("name", name), strings.Join(parts, "")))
}

func script(file string) string { return tag("commandScript", tag("script", file)) }

func property(name string, parts ...string) string {
	return tag("property", tag("name", name), strings.Join(parts, "")) + "\n"
}

func serviceYAML(name string) string {
	return "schema: 1\nname: " + name + "\nuser: u\nsoftware: {name: s, default: 1, versions: {1: {path: /opt/s}}}\n" +
		"components:\n  server: {process: {command: serve}}\n"
}

// addon is a pack that adds X to the built-in stack.
func addon(content files) files {
	pack := files{"addons/X/1/for": "HOWDAH/1.0"}
	for file, text := range content {
		pack["addons/X/1/"+file] = text
	}
	return pack
}

func problemLines(problems []definition.Problem) []string {
	var lines []string
	for _, problem := range problems {
		lines = append(lines, fmt.Sprintf("%s %s %v", problem.Release, problem.Err.Code, problem.Err))
	}
	return lines
}

func serviceLine(service *definition.Service) string {
	line := fmt.Sprintf("%s %s from %s", service.Stack, service.Name, service.Release)
	if service.Binding != nil {
		line += " by " + service.Binding.ExtensionName + "/" + service.Binding.ExtensionVersion
	}
	for _, component := range service.Components {
		line += " " + component.Name
	}
	return line
}

func serviceLines(tree *definition.Tree) []string {
	var lines []string
	for _, stack := range tree.Stacks {
		for _, service := range stack.Services {
			lines = append(lines, serviceLine(service))
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(definition.Stack{}, definition.Service{})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// begin checks that each line starts as wanted.
func begin(t *testing.T, want, got []string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
