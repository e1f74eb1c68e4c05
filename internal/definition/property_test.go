package definition_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"howdah.dev/howdah/internal/definition"
)

func TestMain(m *testing.M) {
	// These are defaults: the command line is parsed later.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

// A few names make conflicts, cycles and long lines of inheritance all likely.
var anyPack = rapid.Custom(func(t *rapid.T) files {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	content := files{}
	for range rapid.IntRange(1, 3).Draw(t, "parts") {
		name, version, parent := pick("X", "Y"), pick("1", "2", "3"), pick("", "", extends("1"), extends("2"))
		var dir string
		switch pick("addon", "stack", "extension", "common") {
		case "addon":
			dir = "addons/" + name + "/" + version
			content[dir+"/for"] = pick("S/1", "S/2", "S/1 S/3", "HOWDAH/1.0")
		case "stack":
			dir = "stacks/S/" + version + "/services/" + name
			content["stacks/S/"+version+"/metainfo.xml"] = stackXML(parent)
		case "extension":
			dir = "extensions/E/" + version + "/services/" + name
			content["extensions/E/"+version+"/metainfo.xml"] = extensionXML(pick("S/1", "HOWDAH/1.0"), parent)
		default:
			dir = "common/" + name + "/" + version
		}
		if pick("xml", "xml", "xml", "yaml") == "yaml" {
			content[dir+"/service.yaml"] = serviceYAML(pick("x", "y"))
			continue
		}
		content[dir+"/metainfo.xml"] = serviceXML(name,
			pick("", "", "", deleted, extends("common-services/X/1"), extends("S/1/Y"), extends("S/2/X"), extends("extensions/E/1/X")),
			component(pick("A", "B"), pick(master, deleted, script("a.py"), tag("versionAdvertised", "false"), tag("versionAdvertised", "true"))))
		content[dir+"/"+pick("configuration/site.xml", "package/a.py")] = tag("configuration", property(pick("a", "b"), pick(value(version), deleted)))
	}
	return content
})

func TestNeitherOrderNorStorageChangesWhatIsResolved(t *testing.T) {
	anyBinding := rapid.SampledFrom(bindings("E/1 on S/1", "E/1 on S/2", "E/2 on S/2", "E/1 on HOWDAH/1.0", "E/3 on HOWDAH/1.0"))
	rapid.Check(t, func(t *rapid.T) {
		packs := shelf{}
		outlines := packs.readAll(t, rapid.SliceOfN(anyPack, 1, 5).Draw(t, "packs")...)
		bound := rapid.SliceOfN(anyBinding, 0, 3).Draw(t, "bindings")
		outcome := func(first *definition.Outline, all []*definition.Outline, bound []definition.Binding) []any {
			tree, models := definition.Resolve(all, bound), map[string]any{}
			for _, stack := range tree.Stacks {
				for _, service := range stack.Services {
					loaded, err := service.Load(packs.open)
					if err != nil {
						t.Fatal(err)
					}
					model := []any{loaded.Name, loaded.Components, loaded.Config}
					if other, found := models[service.Digest]; found && !cmp.Equal(other, model) {
						t.Fatalf("two models have the digest of %s", serviceLine(service))
					}
					models[service.Digest] = model
				}
			}
			offers, problems := definition.Offers(first, all)
			return []any{tree, models, offers, problems}
		}
		encoded, err := json.Marshal(outlines)
		var stored []*definition.Outline
		if err != nil || json.Unmarshal(encoded, &stored) != nil {
			t.Fatalf("cannot store %s: %v", encoded, err)
		}
		want := outcome(outlines[0], outlines, bound)
		got := outcome(stored[0], rapid.Permutation(stored).Draw(t, "order"), rapid.Permutation(bound).Draw(t, "order of bindings"))
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(definition.Stack{}, definition.Service{})); diff != "" {
			t.Fatal(diff)
		}
		if after, _ := json.Marshal(outlines); !slices.Equal(encoded, after) {
			t.Fatal("resolving changed an outline")
		}
	})
}

// thousandPacks returns a stack and then packs for it: extensions in XML, and addons in YAML.
func thousandPacks(b *testing.B) (outlines []*definition.Outline, bound []definition.Binding) {
	outlines = shelf{}.readAll(b, stack1)
	for i := range 1000 {
		name := fmt.Sprint("x", i*7919%1000)
		content := files{"addons/" + name + "/1/for": "S/1", "addons/" + name + "/1/service.yaml": serviceYAML(name)}
		if dir := "extensions/" + name + "/1/"; i%2 == 0 {
			content = files{
				dir + "metainfo.xml":                      extensionXML("S/1"),
				dir + "services/X/metainfo.xml":           serviceXML(name, component("A", master, script("a.py")), component("B", master)),
				dir + "services/X/configuration/site.xml": tag("configuration", property("a")),
				dir + "services/X/package/a.py":           "",
			}
			bound = append(bound, bindings(name+"/1 on S/1")...)
		}
		outlines = append(outlines, shelf{}.read(b, name, content))
	}
	return outlines, bound
}

func BenchmarkResolveOfAThousandPacks(b *testing.B) {
	outlines, bound := thousandPacks(b)
	for b.Loop() {
		if tree := definition.Resolve(outlines, bound); len(tree.Stacks[stackNamed("S/1")].Services) != 1000 {
			b.Fatal(problemLines(tree.Problems))
		}
	}
}

func BenchmarkOffersOfAThousandPacks(b *testing.B) {
	outlines, _ := thousandPacks(b)
	for b.Loop() {
		for _, outline := range outlines[1:] {
			if offers, problems := definition.Offers(outline, outlines[:1]); len(offers) != 1 {
				b.Fatal(problemLines(problems))
			}
		}
	}
}
