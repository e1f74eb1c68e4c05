package rig

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"howdah.dev/howdah/internal/demo"
)

// BinDir holds howdah, where any user can run it. Tests may add programs of their own.
var BinDir string

// Main is the TestMain of a package that uses rigs. No process outlives it.
func Main(m *testing.M) {
	defer Prepare()()
	m.Run()
}

// Prepare is for a TestMain that has more to do than Main. Finish ends every child of this process.
func Prepare() (finish func()) {
	var err error
	if BinDir, err = openDir(); err == nil {
		err = demo.AdoptOrphans()
	}
	if err != nil {
		log.Fatal(err)
	}
	return func() {
		if err := errors.Join(demo.KillOrphans(), os.RemoveAll(BinDir)); err != nil {
			log.Fatal(err)
		}
	}
}

// openDir makes a temporary directory that a service's user can pass through.
func openDir() (string, error) {
	dir, err := os.MkdirTemp("/tmp", "howdah-rig-")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

func program() string { return filepath.Join(BinDir, "howdah") }

var build = sync.OnceValue(func() error {
	if BinDir == "" {
		return errors.New("TestMain must call rig.Main")
	}
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return fmt.Errorf("cannot find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	// `go test` repeats a cached result until a directory that the test has read changes.
	for _, dir := range []string{"client", "cmd", "internal", "packs"} {
		if err := filepath.WalkDir(filepath.Join(root, dir), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	command := exec.Command("go", "build", "-buildvcs=false", "-o", program(), "./cmd/howdah")
	command.Dir = root
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build howdah: %w\n%s", err, output)
	}
	return os.Chmod(program(), 0o755)
})
