package authoring

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/hadoop"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/internal/zookeeper"
	"howdah.dev/howdah/packs"
)

const helloDir = "hello/services/HELLO/1.0/"

var capabilities = slices.Concat(slices.Sorted(maps.Keys(hadoop.Capabilities)), slices.Sorted(maps.Keys(zookeeper.Capabilities)))

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enter moves to an empty directory, and fails the test if it leaves a temporary file.
func enter(t *testing.T) {
	temporary := t.TempDir()
	t.Chdir(t.TempDir())
	t.Setenv("TMPDIR", temporary)
	t.Cleanup(func() {
		if left, _ := os.ReadDir(temporary); len(left) > 0 {
			t.Errorf("temporary files are left: %v", left)
		}
	})
}

func enterWithHello(t *testing.T) {
	enter(t)
	_, err := Scaffold("hello", "", packs.BuiltIn())
	check(t, err)
}

func enterWith(t *testing.T, tree fs.FS) {
	enter(t)
	check(t, os.CopyFS("store", tree))
}

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	check(t, err)
	return string(content)
}

func write(t *testing.T, file, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(file), 0o755))
	check(t, os.WriteFile(file, []byte(content), 0o644))
}

// edit replaces the first of some text in a file.
func edit(t *testing.T, file, old, replacement string) {
	t.Helper()
	content := read(t, file)
	if !strings.Contains(content, old) {
		t.Fatalf("%s has no %q", file, old)
	}
	write(t, file, strings.Replace(content, old, replacement, 1))
}

func validate(t *testing.T, path string) Validation {
	t.Helper()
	validation, err := Validate(t.Context(), path, capabilities)
	check(t, err)
	return validation
}

func build(t *testing.T, order Order) []Output {
	t.Helper()
	order.Capabilities = capabilities
	built, err := Build(t.Context(), order)
	check(t, err)
	wantFindings(t, built.Mistakes)
	return built.Outputs
}

// wantFindings takes "PATH|AT|MESSAGE" for each finding. AT is some text on its line, which is
// read from PATH, or else empty. MESSAGE is part of its message.
func wantFindings(t *testing.T, got []Finding, want ...string) {
	t.Helper()
	matches := len(got) == len(want)
	for i := 0; matches && i < len(got); i++ {
		parts := strings.SplitN(want[i], "|", 3)
		matches = got[i].Path == parts[0] && strings.Contains(got[i].Message, parts[2])
		if matches && parts[1] != "" {
			matches = got[i].Line > 0 && strings.Contains(strings.Split(read(t, got[i].Path), "\n")[got[i].Line-1], parts[1])
		}
	}
	if !matches {
		t.Fatalf("the findings are\n%q\nwant\n%q", got, want)
	}
}

func wantRefusal(t *testing.T, err error, message string) {
	t.Helper()
	if mpack.CodeOf(err) == "" || !strings.Contains(err.Error(), message) {
		t.Fatalf("the error is %v, want a refusal with %q", err, message)
	}
}

func described(id string) *mpacktest.Pack {
	name, _, _ := strings.Cut(id, "/")
	return mpacktest.New(id).Addon(name, mpacktest.Service(name, "hi"))
}

// scripted is a pack with the service NGINX in Ambari's format, as an addon to a stack.
func scripted(stack, inner string) *mpacktest.Pack {
	p := described("nginx/1.0")
	p.Artifacts[0].Addons[0].Stacks[0], _ = mpack.ParseStack(stack)
	clear(p.Files)
	return p.File("services/NGINX/1.0/metainfo.xml", metainfoOf("NGINX", inner))
}

func metainfoOf(service, inner string) string {
	return "<metainfo><schemaVersion>2.0</schemaVersion><services><service>\n<name>" + service + "</name>\n" + inner + "\n</service></services></metainfo>\n"
}

// base provides GENERIC/1.0, and the common service WEB/1.0.
func base() *mpacktest.Pack {
	p := mpacktest.New("base/1.0").Stack("GENERIC/1.0")
	p.Artifacts = append(p.Artifacts, mpack.Artifact{Name: "common", Type: mpack.ServiceDefinitions, SourceDir: "common"})
	return p.File("common/WEB/1.0/configuration/web-env.xml", "<configuration/>").File("common/WEB/1.0/metainfo.xml", metainfoOf("WEB", `<version>1.0</version>
<components><component><name>WEB_SERVER</name><category>MASTER</category><cardinality>1</cardinality></component></components>
<requiredServices><service>ZOOKEEPER</service></requiredServices>`))
}

const extendsWeb = "<extends>common-services/WEB/1.0</extends>"

var needsBase = mpack.Dependency{Name: "base", MinVersion: "1.0"}
