package datadir

import (
	"fmt"
	"math"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Usage says how full a disk is.
type Usage struct {
	Mount  string
	Device uint64
	// Percent is as df gives it: rounded up, and of the space that an ordinary user can have.
	Percent float64
}

// Measure looks at the disk that holds a directory.
func Measure(dir string) (Usage, error) {
	var space unix.Statfs_t
	var own, above unix.Stat_t
	mount, err := filepath.EvalSymlinks(dir)
	if err == nil {
		err = unix.Statfs(mount, &space)
	}
	if err == nil {
		err = unix.Stat(mount, &own)
	}
	if err != nil {
		return Usage{}, fmt.Errorf("cannot measure the disk of %s: %w", dir, err)
	}
	for mount != "/" && unix.Stat(filepath.Dir(mount), &above) == nil && above.Dev == own.Dev {
		mount = filepath.Dir(mount)
	}
	used := float64(space.Blocks - space.Bfree)
	percent := math.Ceil(100 * used / max(used+float64(space.Bavail), 1))
	return Usage{Mount: mount, Device: uint64(own.Dev), Percent: percent}, nil //nolint:unconvert // its type differs between systems
}
