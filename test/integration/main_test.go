package integration

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"testing"

	"howdah.dev/howdah/internal/cli"
	"howdah.dev/howdah/internal/db/dbtest"
)

// binDir holds the test binary under the names toy and howdah, where any user can run it.
var binDir string

func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "howdah":
		os.Exit(cli.Main())
	case "server":
		runServer(os.Args[1])
		return
	case "toy":
		log.SetFlags(0)
		if err := runToy(os.Args[1], os.Args[2], os.Args[3]); err != nil {
			log.Fatal(err)
		}
		return
	}
	var err error
	if binDir, err = openDir(); err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	if err := installSelf(); err != nil {
		log.Panic(err)
	}
	dbtest.Main(m)
}

func installSelf() error {
	content, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return err
	}
	toy := filepath.Join(binDir, "toy")
	return errors.Join(os.WriteFile(toy, content, 0o700), os.Chmod(toy, 0o755), os.Symlink(toy, filepath.Join(binDir, "howdah")))
}

// openDir makes a temporary directory that a service's user can pass through.
func openDir() (string, error) {
	dir, err := os.MkdirTemp("/tmp", "howdah-test-")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}
