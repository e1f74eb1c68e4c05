package main

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func staticBinary(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/main.go", []byte("package main\nfunc main() {}\n"), 0o644))
	build := exec.Command("go", "build", "-o", "program", "main.go")
	build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	must(t, build.Run())
	return dir + "/program"
}

func TestTheImageThatIsPushedIsTheOneThatIsWritten(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	chosen := options{out: t.TempDir(), tag: "1.2", registry: server.Listener.Addr().String() + "/team/"}
	must(t, run(t.Context(), chosen, []string{staticBinary(t)}))

	tag, err := name.NewTag(chosen.registry + "howdah-operator:1.2")
	must(t, err)
	index, err := remote.Index(tag)
	must(t, err)
	must(t, validate.Index(index))
	manifest, err := index.IndexManifest()
	must(t, err)
	pushed, err := index.Image(manifest.Manifests[0].Digest)
	must(t, err)
	local, err := name.NewTag("localhost/howdah-operator:1.2")
	must(t, err)
	written, err := tarball.ImageFromPath(filepath.Join(chosen.out, "howdah-operator-"+manifest.Manifests[0].Platform.Architecture+".tar"), &local)
	must(t, err)
	pushedID, err := pushed.ConfigName()
	must(t, err)
	if writtenID, err := written.ConfigName(); err != nil || writtenID != pushedID {
		t.Errorf("pushed %s, and wrote %s (%v)", pushedID, writtenID, err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	binary := staticBinary(t)
	for says, err := range map[string]error{
		"cannot use the tag":       run(t.Context(), options{out: t.TempDir(), tag: "a b"}, []string{binary}),
		"cannot make an image of":  run(t.Context(), options{out: t.TempDir(), tag: "1"}, []string{"main.go"}),
		"is not a host and a path": func() error { _, err := destination(options{registry: "team"}, operatorImage("team", "1")); return err }(),
	} {
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
