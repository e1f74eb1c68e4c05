package soak

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/local/process"
	"howdah.dev/howdah/test/steps"
)

const diskSize = 1 << 30

// disk is the mount point of a tmpfs.
type disk string

func (d disk) mount() error {
	return errors.Join(os.Mkdir(string(d), 0o755), unix.Mount("tmpfs", string(d), "tmpfs", 0, fmt.Sprint("mode=755,size=", diskSize)))
}

func (d disk) unmount() error { return unix.Unmount(string(d), unix.MNT_DETACH) }

func (d disk) path(name string) string { return filepath.Join(string(d), name) }

func (d disk) resize(bytes uint64) error {
	return unix.Mount("", string(d), "", unix.MS_REMOUNT, fmt.Sprint("size=", bytes))
}

// fill writes until the kernel has no more room. The disk first shrinks, so that this takes little memory.
func (d disk) fill() error {
	var usage unix.Statfs_t
	if err := unix.Statfs(string(d), &usage); err != nil {
		return err
	}
	if err := d.resize((usage.Blocks-usage.Bfree)*uint64(usage.Bsize) + 16<<20); err != nil {
		return err
	}
	ballast, err := os.Create(d.path("ballast"))
	if err != nil {
		return err
	}
	for zeros := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(zeros)
	}
	if errors.Is(err, unix.ENOSPC) {
		err = nil
	}
	return errors.Join(err, ballast.Close())
}

func (d disk) free() error { return errors.Join(d.resize(diskSize), os.Remove(d.path("ballast"))) }

func TestAJobKeepsItsStatusOnADiskThatFills(t *testing.T) {
	outside := t.TempDir()
	d, gate := disk(filepath.Join(outside, "disk")), filepath.Join(outside, "gate")
	check := steps.Runner{T: t}
	check.Must(errors.Join(d.mount(), unix.Mkfifo(gate, 0o600)))
	defer func() { check.Must(d.unmount()) }()
	running, err := job.Store(d).Start("id", job.Spec{Process: process.Spec{Command: []string{"/bin/cat", gate}, Dir: "/"}, LogPath: d.path("log")})
	check.Must(err)
	check.Must(errors.Join(d.fill(), os.WriteFile(gate, nil, 0)))
	outcome, err := running.Wait(t.Context())
	check.Must(err)
	check.Equal("its outcome", outcome, job.Outcome{})
}
