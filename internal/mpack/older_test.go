package mpack

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/digest"
)

const olderManifest = `{"type": "full-release", "name": "old", "version": "1.0",
"artifacts": [{"name": "a", "type": "stack-addon-service-definitions", "source_dir": "addons",
"service_versions_map": [{"service_name": "X", "service_version": "1.2-3", "applicable_stacks": [{"stack_name": "HDP", "stack_version": "2.6"}]}]}]}`

func olderPackOf(manifest string, more ...entry) []entry {
	return append([]entry{regular(ManifestFile, manifest), regular("addons/X/1.2-3/metainfo.xml", "x")}, more...)
}

func notesOf(p *Pack) string {
	var notes []string
	for _, note := range p.Older.Notes {
		notes = append(notes, note.Error())
	}
	return strings.Join(notes, "\n")
}

func TestOlderManifestsAreReadAndTheDifferenceIsTold(t *testing.T) {
	const entryOfY = `{"service_name": "Y", "service_version": "1", "applicable_stacks": []}, `
	for _, test := range []struct{ old, replacement, id, note string }{
		{`{`, "\ufeff{\r\n", "old/1.0", "no schema_version"},
		{`"old"`, `"old-ambari.mpack"`, "old-ambari.mpack/1.0", ""},
		{`"old"`, `"my old/pack"`, "my-old-pack-" + digest.Of([]byte("my old/pack"))[:8] + "/1.0", `the name "my old/pack" cannot be part of an ID`},
		{`"1.0"`, `"3.0.03.0-6"`, "old/3.0.03.0-6", ""},
		{`"1.0"`, `1.10`, "old/1.10", ""},
		{`"type": "full-release"`, `"type": "service"`, "old/1.0", `the type "service" is read as full-release`},
		{`"type"`, `"name": "first", "type"`, "old/1.0", "the key name is given twice, and the last one counts"},
		{`"name": "a"`, `"name": "a", "hash": 1`, "old/1.0", "mpack.json:2: these keys are ignored: artifacts[0].hash"},
		{`"type"`, `"prerequisites": {"min-ambari-version": "9", "max_ambari_version": ""}, "type"`, "old/1.0", "prerequisites are not checked"},
		{`"type"`, `"prerequisites": {}, "hooks": [{"name": "after-install", "script": "gone.py"}], "type"`, "old/1.0", "after-install (gone.py) is never run"},
		{`"source_dir": "addons"`, `"source-dir": "./addons/"`, "old/1.0", "underscores for their hyphens: source-dir"},
		{`"1.2-3"`, `"${x.version}"`, "old/1.0", `mpack.json:3: the version "${x.version}" of X is read as 1.2-3`},
		{`_map": [`, `_map": [` + entryOfY, "old/1.0", `Y 1 is left out, since the pack has no files in "addons/Y/1"`},
		{`_stacks": [`, `_stacks": [{"stack_name": "HDP", "stack_version": "2.6"}, {"stack_name": "..", "stack_version": "1"}, `, "old/1.0", `"../1" is left out`},
		{`"artifacts": [`, `"artifacts": [{"name": "v", "type": "views", "source_dir": "addons"}, `, "old/1.0", `its type "views" is unknown`},
		{`"artifacts": [`, `"artifacts": [{"name": "s", "type": "stack-definitions", "source_dir": "stacks"}, `, "old/1.0", `no files in "stacks"`},
		{StackAddonDefinitions, previewAddons, "old/1.0", "is read as " + StackAddonDefinitions},
	} {
		t.Run(test.replacement, func(t *testing.T) {
			p := accepted(t, newShelf(t, Limits{}), archiveOf(olderPackOf(strings.Replace(olderManifest, test.old, test.replacement, 1))...)).Packs[0]
			if p.ID() != test.id || !strings.Contains(notesOf(p), test.note) || len(p.Manifest.Hooks) > 0 {
				t.Errorf("%s has the hooks %v, and these notes:\n%s", p.ID(), p.Manifest.Hooks, notesOf(p))
			}
			if all := p.Contributions(); len(all) != 1 || all[0].Target != "stacks/HDP/2.6/services/X/metainfo.xml" {
				t.Errorf("it contributes %v", all)
			}
		})
	}
}

func TestOlderManifestsThatSayTooLittleAreRefused(t *testing.T) {
	for _, test := range []struct{ old, replacement, want string }{
		{`"name": "old",`, ``, "mpack.json:1: the document needs a name"},
		{`"artifacts"`, `"artefacts"`, "needs a list of artifacts"},
		{`"addons"`, `"../addons"`, `mpack.json:2: artifacts[0] has the source_dir "../addons"`},
		{`"addons"`, `"elsewhere"`, `has none that can be used: the artifact a is left out`},
		{`"service_versions_map"`, `"map"`, "needs a service_versions_map"},
		{`{`, `{"schema_version": 1,`, `service_version is "1.2-3", but must be a version`},
	} {
		_, err := upload(newShelf(t, Limits{}), archiveOf(olderPackOf(strings.Replace(olderManifest, test.old, test.replacement, 1))...))
		wantRefusal(t, err, InvalidManifest, test.want)
	}
}

func TestBuildsWithAPlaceholderForTheirVersionStayApart(t *testing.T) {
	for _, placeholder := range []string{"${project.version}", "@VERSION@", "VERSION", ""} {
		archive := archiveOf(olderPackOf(strings.Replace(olderManifest, "1.0", placeholder, 1))...)
		p := accepted(t, newShelf(t, Limits{}), archive).Packs[0]
		if _, _, valid := SplitID(p.ID()); !valid || p.ID() != "old/0-"+digest.Of(archive)[:12] || !strings.Contains(notesOf(p), "is not a version") {
			t.Errorf("%q gives %s:\n%s", placeholder, p.ID(), notesOf(p))
		}
	}
}

func TestTheNewestVersionOfAnOlderAddonGetsTheStack(t *testing.T) {
	single := `{"type": %q, "source_dir": "addons/X/%[2]s", "service_name": "X", "service_version": %[2]q, "applicable_stacks": [{"stack_name": "HDP", "stack_version": "2.6"}]}`
	manifest := `{"name": "old", "version": "1", "artifacts": [` + fmt.Sprintf(single, previewAddon, "1.2-3") + "," + fmt.Sprintf(single, previewAddon, "1.2-10") + "]}"
	p := accepted(t, newShelf(t, Limits{}), archiveOf(olderPackOf(manifest, regular("addons/X/1.2-10/metainfo.xml", "y"))...)).Packs[0]
	if all := p.Contributions(); len(all) != 1 || all[0].Source != "addons/X/1.2-10/metainfo.xml" || !strings.Contains(notesOf(p), "both 1.2-10 and 1.2-3") {
		t.Errorf("it contributes %v:\n%s", all, notesOf(p))
	}
}

func TestStrayFilesOfAnOlderPackAreIgnored(t *testing.T) {
	const dir = "addons/X/1.2-3/"
	inside := wrapped("old/", olderPackOf(olderManifest, regular(dir+"package/files/archive.zip", "own"), regular(dir+"package/archive.zip", "z"),
		regular(dir+"package/a.pyc", "c"), regular(dir+"._metainfo.xml", "m"), regular("addons/.DS_Store", "d")))
	beside := []entry{regular("._old", "m"), regular(".DS_Store", "d"), regular("__MACOSX/old/._mpack.json", "m"), regular("__MACOSX/mpack.json", "{}")}
	for _, entries := range [][]entry{slices.Concat(beside, inside), slices.Concat(inside, beside)} {
		shelf := newShelf(t, Limits{})
		p := accepted(t, shelf, archiveOf(entries...)).Packs[0]
		want := map[string]string{ManifestFile: olderManifest, dir + "metainfo.xml": "x", dir + "package/files/archive.zip": "own"}
		if diff := cmp.Diff(want, contentsOf(t, shelf.Files(p))); diff != "" || !strings.Contains(notesOf(p), "is ignored: .DS_Store, ._old, __MACOSX, ") {
			t.Errorf("%s\n%s", diff, notesOf(p))
		}
	}
}
