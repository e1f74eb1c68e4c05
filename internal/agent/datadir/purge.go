package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/render"
)

// Purge deletes a directory, and what was once set aside from it. It follows no link and enters no mount.
func Purge(d render.DataDir) error {
	// With its disk away, the data would seem to be gone.
	if problem := CheckDisk(d); problem != nil {
		return problem
	}
	parent, err := safedir.Open(filepath.Dir(d.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot purge %s: %w", d.Path, err)
	}
	defer safedir.Close(parent)
	entries, err := fs.ReadDir(parent.FS(), ".")
	if err != nil {
		return fmt.Errorf("cannot purge %s: %w", d.Path, err)
	}
	for _, entry := range entries {
		if name := filepath.Base(d.Path); entry.Name() != name && !strings.HasPrefix(entry.Name(), name+asideMark) {
			continue
		}
		path := filepath.Join(filepath.Dir(d.Path), entry.Name())
		if !entry.IsDir() {
			return fmt.Errorf("cannot purge %s: it is not a plain directory, so delete it yourself", path)
		}
		mounts, err := mountsWithin(path)
		if err == nil && len(mounts) > 0 {
			err = fmt.Errorf("something is mounted at %s", mounts[0])
		}
		if err == nil {
			err = parent.RemoveAll(entry.Name())
		}
		if err != nil {
			return fmt.Errorf("cannot purge %s: %w", path, err)
		}
	}
	return nil
}
