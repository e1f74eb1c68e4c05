// Package datadir judges and guards the directories that hold users' data. Nothing in
// it but Purge deletes anything.
package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/internal/agent/account"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// Create makes a data directory for its owner, unless its disk is missing.
func Create(d render.DataDir, owner account.Account) error {
	if problem := cmp.Or(CheckDisk(d), CheckOwner(d, owner)); problem != nil {
		return problem
	}
	dir, err := safedir.Make(d.Path, d.Disk)
	if err != nil {
		return fmt.Errorf("cannot create the data directory %s: %w", d.Path, err)
	}
	defer safedir.Close(dir)
	return safedir.Give(dir, owner.UID, owner.GID)
}

// CheckOwner refuses a directory that holds another user's files. Taking it would lock
// that user out, and the service still could not use what is inside.
func CheckOwner(d render.DataDir, owner account.Account) *wire.Failure {
	found, err := look(d.Path, nil)
	if err != nil {
		return &wire.Failure{Message: err.Error()}
	}
	if found.empty || found.owner == owner.UID {
		return nil
	}
	return &wire.Failure{
		Message: fmt.Sprintf("the data directory %s holds files and belongs to %s, not to %s", d.Path, account.Name(found.owner), owner.Name),
		Hint:    fmt.Sprintf("If this is the service's data and nothing else uses it, give it to %s with chown -R.", owner.Name),
	}
}

// Judge says what the directories hold, with a detail for DataLost and DataUnusable.
// A directory that cannot be read is an error, and is never taken for an empty one.
func Judge(dirs []render.DataDir, evidence []string, hadData bool) (state wire.DataState, detail string, err error) {
	var paths []string
	var unreadable error
	for _, d := range dirs {
		paths = append(paths, d.Path)
		switch found, err := look(d.Path, evidence); {
		case err != nil:
			unreadable = err
		case found.empty:
		case len(found.lacks) == 0:
			return wire.DataReady, "", nil
		case detail == "":
			detail = fmt.Sprintf("%s holds files, but not %s", d.Path, strings.Join(found.lacks, " or "))
		}
	}
	switch {
	case unreadable != nil:
		return "", "", unreadable
	case detail != "":
		return wire.DataUnusable, detail, nil
	case hadData:
		return wire.DataLost, fmt.Sprintf("there is nothing in %s, though this instance once had data", strings.Join(paths, " or ")), nil
	}
	return wire.DataEmpty, "", nil
}

// Guard returns why an instance must not be started on its data as it is now, or nil.
func Guard(instance *render.Instance, hadData bool) *wire.Failure {
	const restore = "Check that the disks are mounted, or restore the data."
	for _, d := range instance.Data {
		if problem := CheckDisk(d); problem != nil {
			return problem
		}
		if _, err := os.Stat(d.Path); err != nil {
			return &wire.Failure{Message: fmt.Sprintf("cannot find the data directory %s: %v", d.Path, errors.Unwrap(err)), Hint: restore}
		}
	}
	if instance.Init == nil {
		return nil
	}
	switch state, detail, err := Judge(instance.Data, instance.Init.Evidence, hadData); {
	case err != nil:
		return &wire.Failure{Message: err.Error(), Hint: restore}
	case state == wire.DataReady:
		return nil
	case state == wire.DataEmpty:
		return &wire.Failure{Message: fmt.Sprintf("the data directory %s still needs its %s", instance.Data[0].Path, instance.Init.Verb)}
	default:
		return &wire.Failure{Message: "refusing to start without its data: " + detail, Hint: restore}
	}
}

const asideMark = ".aside-"

// SetAside renames a directory that is not empty, and returns its new path.
func SetAside(d render.DataDir) (string, error) {
	if found, err := look(d.Path, nil); err != nil || found.empty {
		return "", err
	}
	parent, err := safedir.Open(filepath.Dir(d.Path))
	if err != nil {
		return "", fmt.Errorf("cannot set %s aside: %w", d.Path, err)
	}
	defer safedir.Close(parent)
	// Renaming a link would leave the data where it is and put the new data elsewhere.
	name := filepath.Base(d.Path)
	if info, err := parent.Lstat(name); err != nil || !info.IsDir() {
		return "", fmt.Errorf("cannot set %s aside: it is not a plain directory, so move its content away yourself", d.Path)
	}
	suffix := asideMark + time.Now().UTC().Format("20060102T150405.000Z")
	if err := parent.Rename(name, name+suffix); err != nil {
		return "", fmt.Errorf("cannot set %s aside: %w", d.Path, err)
	}
	return d.Path + suffix, nil
}

type content struct {
	empty bool
	owner int
	lacks []string
}

func look(path string, evidence []string) (content, error) {
	dir, err := safedir.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return content{empty: true}, nil
	}
	var found content
	var info fs.FileInfo
	if err == nil {
		defer safedir.Close(dir)
		info, err = dir.Stat(".")
	}
	if err == nil {
		found.empty, err = safedir.Empty(dir)
	}
	if err != nil {
		return content{}, fmt.Errorf("cannot read the data directory %s: %w", path, err)
	}
	found.owner = safedir.Owner(info)
	found.lacks = Unmatched(path, evidence)
	return found, nil
}

// Unmatched returns those glob patterns that match nothing below dir.
func Unmatched(dir string, patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
		matches, _ := fs.Glob(os.DirFS(dir), filepath.Clean(pattern))
		return len(matches) > 0
	})
}
