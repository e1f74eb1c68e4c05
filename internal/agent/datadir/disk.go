package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// A disk is nearly full when it has less than both of these free.
const (
	lowBytes   = 512 << 20
	lowPercent = 5
)

// CheckDisk returns what is wrong with the disk that the operator provides, or nil.
func CheckDisk(d render.DataDir) *wire.Failure {
	if d.Disk == "" {
		return nil
	}
	info, err := os.Stat(d.Disk)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &wire.Failure{
			Message: fmt.Sprintf("the disk %s does not exist", d.Disk),
			Hint:    "Mount or create it, or correct the path. Howdah never creates it, so that data cannot land on the wrong disk.",
		}
	case err != nil:
		return &wire.Failure{Message: fmt.Sprintf("cannot look at the disk %s: %v", d.Disk, err)}
	case !info.IsDir():
		return &wire.Failure{Message: fmt.Sprintf("the disk %s is not a directory", d.Disk)}
	case !d.Mount:
		return nil
	}
	switch mounted, err := isMountPoint(d.Disk); {
	case err != nil:
		return &wire.Failure{Message: fmt.Sprintf("cannot tell whether the disk %s is mounted: %v", d.Disk, err)}
	case !mounted:
		return &wire.Failure{
			Message: fmt.Sprintf("the disk %s is not a mount point", d.Disk),
			Hint:    "Mount it. Until then, data written there would land on the disk beneath.",
		}
	}
	return nil
}

// CheckCreatable returns why the agent could not create or write a data directory on a
// disk that exists, or nil.
func CheckCreatable(d render.DataDir) *wire.Failure {
	for path := d.Path; path != filepath.Dir(path); path = filepath.Dir(path) {
		err := unix.Access(path, unix.W_OK)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return &wire.Failure{
				Message: fmt.Sprintf("cannot write to %s: %v", path, err),
				Hint:    "Make it writable for the agent's user, or choose another disk.",
			}
		}
		if err == nil || path == filepath.Clean(d.Disk) {
			break
		}
	}
	return nil
}

func isMountPoint(dir string) (bool, error) {
	mounts, err := mountsWithin(dir)
	return slices.Contains(mounts, dir), err
}

// mountsWithin asks the mount table, because device numbers do not reveal bind mounts.
func mountsWithin(dir string) (mounts []string, err error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return nil, err
	}
	escaped := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(resolved)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(line, " "); len(fields) > 4 && safedir.Within(fields[4], escaped) {
			mounts = append(mounts, dir+fields[4][len(escaped):])
		}
	}
	return mounts, nil
}

// UsedPercent returns how full the disk behind a path is, for a user who is not root.
func UsedPercent(path string) (int, error) {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(path, &disk); err != nil || disk.Blocks == 0 {
		return 0, err
	}
	used := disk.Blocks - disk.Bfree
	return int(100 * used / max(used+disk.Bavail, 1)), nil
}

// CheckSpace returns the first of the disks behind these paths that is nearly full, or
// nil. The paths need not exist yet.
func CheckSpace(paths ...string) *wire.Failure {
	for _, path := range paths {
		var disk syscall.Statfs_t
		for syscall.Statfs(path, &disk) != nil && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
		free, size := disk.Bavail*uint64(disk.Bsize), disk.Blocks*uint64(disk.Bsize)
		if free < min(lowBytes, size/100*lowPercent) {
			return &wire.Failure{
				Message: fmt.Sprintf("the disk that holds %s is nearly full: %s of %s is free", path, humanize.IBytes(free), humanize.IBytes(size)),
				Hint:    "Free some space on it.",
			}
		}
	}
	return nil
}
