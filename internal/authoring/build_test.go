package authoring

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/packs"
)

func wantFiles(t *testing.T, dir, want string) {
	t.Helper()
	var names []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != want {
		t.Fatalf("%s has %q, want %q", dir, got, want)
	}
}

func TestBuildIsReproducible(t *testing.T) {
	enter(t)
	defer syscall.Umask(syscall.Umask(0o022))
	var first []Output
	for i, dir := range []string{"here", "some/where else"} {
		syscall.Umask([]int{0o002, 0o077}[i])
		check(t, os.CopyFS(dir, packs.BuiltIn()))
		moment := time.Unix(int64(i)*1e9, 0)
		check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, moment, moment) }))
		outputs := build(t, Order{Repository: dir, All: true, Output: filepath.Join(dir, "dist"), Bundle: "hadoop"})
		if first == nil {
			first = outputs
		}
		if len(outputs) != 7 || !slices.EqualFunc(first, outputs, func(a, b Output) bool { return a.Digest == b.Digest }) {
			t.Fatalf("the builds differ:\n%+v\n%+v", first, outputs)
		}
		for _, output := range outputs {
			if digest.Of([]byte(read(t, output.Path))) != output.Digest {
				t.Errorf("%s does not have its digest", output.Path)
			}
			wantFindings(t, validate(t, output.Path).Mistakes)
		}
	}

	// One pack finds the store around it, for its shared files.
	t.Chdir("here/mpacks/hdfs")
	var streamed bytes.Buffer
	check(t, Archive(&streamed, "."))
	if alone := build(t, Order{Output: "dist"}); alone[0].Digest != first[0].Digest || digest.Of(streamed.Bytes()) != first[0].Digest {
		t.Errorf("built alone it is %+v, and not %+v", alone, first[0])
	}
}

func TestOutputsInsideThePackStayOutOfIt(t *testing.T) {
	enterWithHello(t)
	want := build(t, Order{Dir: "hello", Output: "first"})[0].Digest
	write(t, "hello/kept/.gitkeep", "")
	for _, output := range []string{"hello/kept", "hello/dist", "hello/dist", "hello/services/deep/out", "last"} {
		if got := build(t, Order{Dir: "hello", Output: output})[0].Digest; got != want {
			t.Fatalf("building to %s changes the digest", output)
		}
	}
	wantFiles(t, "last", "hello-1.0.tar.gz")
	for _, output := range []string{"hello", helloDir} {
		_, err := Build(t.Context(), Order{Dir: "hello", Output: output})
		wantRefusal(t, err, "it holds files of the pack")
	}
}

func TestExistingOutputs(t *testing.T) {
	enterWith(t, mpacktest.Store(described("a/1.0"), described("b/1.0")))
	build(t, Order{Dir: "store/b", Output: "dist"})
	if again := build(t, Order{Dir: "store/b", Output: "dist"}); !again[0].Unchanged {
		t.Errorf("the same bytes give %+v", again)
	}
	released := read(t, "dist/b-1.0.tar.gz")
	write(t, "store/b/README.md", "a change")
	_, err := Build(t.Context(), Order{Dir: "store", All: true, Output: "dist", Bundle: "both"})
	wantRefusal(t, err, "dist/b-1.0.tar.gz exists with other content; raise the version")
	wantFiles(t, "dist", "b-1.0.tar.gz")
	if read(t, "dist/b-1.0.tar.gz") != released {
		t.Error("the release was replaced")
	}
}

func TestChoiceOfPacks(t *testing.T) {
	enterWith(t, mpacktest.Store(base(), described("a/1.0"), scripted("GENERIC/1.0", extendsWeb).Needs(needsBase)))
	write(t, "store/profiles/web.json", `{"schema_version": 1, "packs": ["nginx", "base"]}`)
	build(t, Order{Repository: "store", Packs: []string{"nginx", "a", "a"}, Output: "some"})
	wantFiles(t, "some", "a-1.0.tar.gz nginx-1.0.tar.gz")
	build(t, Order{Dir: "store/a", Profile: "web", Output: "web", Bundle: "web-1.0"})
	wantFiles(t, "web", "base-1.0.tar.gz nginx-1.0.tar.gz web-1.0.bundle.tar.gz")

	for message, order := range map[string]Order{
		`did you mean "nginx"?`:       {Dir: "store", Packs: []string{"ngnix"}},
		`there is no profile "db"`:    {Dir: "store", Profile: "db"},
		"store is a store; choose":    {Dir: "store"},
		"there is no some/mpack.json": {Dir: "some"},
		"there is no release.json":    {All: true},
		"cannot read nowhere":         {Dir: "nowhere"},
		"not lie in the repository":   {Dir: "store/a", Repository: "some"},
		"cannot name a bundle":        {Dir: "store/a", Bundle: "../up"},
	} {
		order.Output = "none"
		_, err := Build(t.Context(), order)
		wantRefusal(t, err, message)
	}
	wantFiles(t, "none", "")
}

func TestAMistakeStopsTheWholeBuild(t *testing.T) {
	enterWith(t, mpacktest.Store(described("a/1.0"), mpacktest.New("b/1.0").Addon("b", mpacktest.Service("b", "{{.Nothing}}"))))
	built, err := Build(t.Context(), Order{Dir: "store", All: true, Output: "dist"})
	check(t, err)
	wantFindings(t, built.Mistakes, "store/b/services/B/1.0/service.yaml|Nothing|unknown field")
	if exists("dist") || len(built.Outputs) > 0 {
		t.Errorf("it wrote %+v", built.Outputs)
	}
	edit(t, "store/a/mpack.json", "full-release", "half")
	wantRefusal(t, Archive(new(bytes.Buffer), "store/a"), "store/a/mpack.json:1: ")
}
