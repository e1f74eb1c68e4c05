package authoring

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/packs"
)

func TestMistakesOfEveryKindAreToldAtOnce(t *testing.T) {
	enterWithHello(t)
	edit(t, helloDir+"page.txt.tmpl", ".Host.Name", ".Host.Nam")
	edit(t, helloDir+"service.yaml", "copy: server.py", "copy: sever.py")
	edit(t, helloDir+"service.yaml", "    health:", "    setup: [{capability: magic}]\n    health:")
	inService := []string{
		helloDir + `page.txt.tmpl|Nam|did you mean "Name"?`,
		helloDir + `service.yaml|sever.py|did you mean "server.py"?`,
		helloDir + `service.yaml|magic|unknown capability "magic"`,
	}
	wantFindings(t, validate(t, "hello").Mistakes, inService...)

	edit(t, "hello/mpack.json", `"artifacts"`, `"hooks": [{"name": "after-install", "type": "shell", "script": "gone.sh", "timeout_seconds": 5, "idempotent": true}],
  "artifacts"`)
	wantFindings(t, validate(t, "hello").Mistakes, slices.Concat([]string{"hello/mpack.json|gone.sh|no such file"}, inService)...)

	edit(t, "hello/mpack.json", `"version": "1.0"`, `"version": "1.0-beta"`)
	edit(t, "hello/mpack.json", `"description"`, `"summary"`)
	inManifest := []string{"hello/mpack.json|beta|version", "hello/mpack.json|summary|summary"}
	wantFindings(t, validate(t, "hello/mpack.json").Mistakes, slices.Concat(inManifest, inService)...)

	write(t, "hello/mpack.json", "{\n  oops\n")
	wantFindings(t, validate(t, "hello").Mistakes, "hello/mpack.json|oops|")
}

func TestPathsOpenFromTheWorkingDirectory(t *testing.T) {
	enterWith(t, packs.BuiltIn())
	root, err := realPath("store")
	check(t, err)
	// A shared file is named where it can be edited, and once for all the packs that copy it.
	const shared = "shared/hadoop/tool.sh.tmpl"
	before := read(t, "store/"+shared)
	write(t, "store/"+shared, before+"{{.Nothing}}\n")
	for _, name := range []string{"hdfs", "yarn"} {
		edit(t, "store/mpacks/"+name+"/shared-files.json", digest.Of([]byte(before)), digest.Of([]byte(read(t, "store/"+shared))))
	}
	wantFindings(t, validate(t, "store").Mistakes, "store/"+shared+"|Nothing|unknown field")
	wantFindings(t, validate(t, root+"/mpacks/yarn").Mistakes, filepath.Join(root, shared)+"|Nothing|unknown field")
	check(t, os.Symlink("store/mpacks/hdfs", "link"))
	t.Chdir("link")
	wantFindings(t, validate(t, ".").Mistakes, "../../"+shared+"|Nothing|unknown field")
}

func TestValidateAStore(t *testing.T) {
	enterWith(t, packs.BuiltIn())
	validation := validate(t, "store")
	wantFindings(t, append(validation.Mistakes, validation.Warnings...))
	if len(validation.Releases) != 6 {
		t.Errorf("the releases are %q", validation.Releases)
	}

	edit(t, "store/release.json", `"version": "1.`, `"version": "9.`)
	write(t, "store/profiles/some.json", "{\"schema_version\": 1, \"packs\": [\"hdfs\",\n\"yarm\"]}")
	write(t, "store/profiles/torn.json", `{"schema_version": 1}`)
	locks, _ := filepath.Glob("store/shared/software/zookeeper-*.lock")
	check(t, os.Remove(locks[0]))
	edit(t, "store/mpacks/yarn/services/YARN/1.0/service.yaml", "user: ", "user: 1")
	wantFindings(t, validate(t, "store").Mistakes,
		"store/mpacks/yarn/services/YARN/1.0/service.yaml|user:|is not a name",
		"store/mpacks/zookeeper/shared-files.json|source|no such file",
		`store/profiles/some.json|yarm|did you mean "yarn"?`,
		"store/profiles/torn.json||packs",
		"store/release.json|hdfs|mpacks/hdfs/mpack.json says",
	)
}

func TestReferencesToOtherPacks(t *testing.T) {
	const service, manifest = "store/nginx/services/NGINX/1.0/metainfo.xml", "store/nginx/mpack.json"
	needsNginx := mpack.Dependency{Name: "nginx", Version: "1.0"}
	for name, c := range map[string]struct {
		packs              []*mpacktest.Pack
		mistakes, warnings []string
	}{
		"all at hand": {packs: []*mpacktest.Pack{base(), scripted("GENERIC/1.0", extendsWeb).Needs(needsBase)}},
		"the dependency is not at hand": {
			packs:    []*mpacktest.Pack{scripted("GENERIC/1.0", extendsWeb).Needs(needsBase)},
			warnings: []string{manifest + "|GENERIC|may come from base 1.0 or newer", service + "|extends|may come from base 1.0 or newer"},
		},
		"another version is at hand": {
			packs:    []*mpacktest.Pack{base(), scripted("HOWDAH/1.0", "").Needs(mpack.Dependency{Name: "base", Version: "2.0"})},
			warnings: []string{manifest + "|base|the base/1.0 beside it is not that"},
		},
		"the dependency lacks the parent": {
			packs:    []*mpacktest.Pack{base(), scripted("GENERIC/1.0", "<extends>common-services/WEB/2.0</extends>").Needs(needsBase)},
			mistakes: []string{service + "|extends|no pack provides"},
		},
		"the parent's pack is no dependency": {
			packs: []*mpacktest.Pack{base(), scripted("HOWDAH/1.0", extendsWeb)}, mistakes: []string{service + "|extends|no pack provides"},
		},
		"a stack that a server may have": {
			packs: []*mpacktest.Pack{scripted("BIGTOP/3.3.0", "")}, warnings: []string{manifest + "|BIGTOP|needs the stack BIGTOP/3.3.0"},
		},
		"an extension to such a stack": {
			packs:    []*mpacktest.Pack{mpacktest.New("nginx/1.0").Extension("NGINX/1.0", "BIGTOP/3.3.0", mpacktest.Service("nginx", "hi"))},
			warnings: []string{"store/nginx/extensions/NGINX/1.0/metainfo.xml||needs the stack BIGTOP/3.3.0"},
		},
		"a misspelled stack": {
			packs: []*mpacktest.Pack{scripted("HOWDA/1.0", "")}, mistakes: []string{manifest + "|HOWDA|did you mean HOWDAH/1.0?"},
		},
		"a cycle": {
			packs:    []*mpacktest.Pack{base().Needs(needsNginx), scripted("GENERIC/1.0", "").Needs(needsBase)},
			mistakes: []string{manifest + "|base|leads back to this pack"},
		},
		"bad XML is no matter of doubt": {
			packs:    []*mpacktest.Pack{scripted("HOWDAH/1.0", "<version>1</label>").Needs(needsBase)},
			mistakes: []string{service + "|label|label"},
		},
		"a missing script": {
			packs:    []*mpacktest.Pack{scripted("HOWDAH/1.0", "<commandScript><script>scripts/check.py</script></commandScript>")},
			warnings: []string{service + "|check.py|is missing"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			enterWith(t, mpacktest.Store(c.packs...))
			validation := validate(t, "store/nginx")
			wantFindings(t, validation.Mistakes, c.mistakes...)
			wantFindings(t, validation.Warnings, c.warnings...)
		})
	}
}

func TestValidateArchives(t *testing.T) {
	enterWith(t, mpacktest.Store(base(), scripted("GENERIC/1.0", extendsWeb).Needs(needsBase)))
	build(t, Order{Repository: "store", All: true, Output: "dist", Bundle: "all"})
	bundle := validate(t, "dist/all.bundle.tar.gz")
	wantFindings(t, append(bundle.Mistakes, bundle.Warnings...))
	if alone := validate(t, "dist/nginx-1.0.tar.gz"); len(alone.Mistakes) != 0 || len(alone.Warnings) != 2 {
		t.Errorf("without its dependency: %+v", alone)
	}

	write(t, "bad.tar.gz", string(mpacktest.New("bad/1.0").Addon("bad", mpacktest.Service("bad", "{{.Nothing}}")).Archive()))
	wantFindings(t, validate(t, "bad.tar.gz").Mistakes, "bad.tar.gz/services/BAD/1.0/service.yaml||unknown field")
	write(t, "text.tar.gz", "not an archive")
	wantFindings(t, validate(t, "text.tar.gz").Mistakes, "text.tar.gz||")

	for path, message := range map[string]string{"nowhere": "cannot read nowhere", "dist": "has neither"} {
		_, err := Validate(t.Context(), path, nil)
		wantRefusal(t, err, message)
	}
}

func TestAFIFOIsRefusedWithoutWaiting(t *testing.T) {
	enterWithHello(t)
	check(t, os.Remove(helloDir+"page.txt.tmpl"))
	check(t, syscall.Mkfifo(helloDir+"page.txt.tmpl", 0o644))
	wantFindings(t, validate(t, "hello").Mistakes, helloDir+"page.txt.tmpl||not a regular file", helloDir+"service.yaml|page.txt.tmpl|page.txt.tmpl")
}
