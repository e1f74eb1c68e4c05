package pyscript

import (
	"errors"
	"io/fs"
	"path"
)

// An Obstacle is something in a script that would make it fail.
type Obstacle struct {
	File    string // relative to the package directory
	Line    int    // 0 for the file as a whole
	Kind    string
	Message string
}

// KindUnreadable is a script that is missing, too large, or not text.
const KindUnreadable = "unreadable"

// Check finds the obstacles in the entry scripts of a service's package directory.
func Check(pkg fs.FS, scripts []string) ([]Obstacle, error) {
	var found []Obstacle
	for _, script := range scripts {
		if _, err := fs.Stat(pkg, path.Clean(script)); errors.Is(err, fs.ErrNotExist) {
			found = append(found, Obstacle{File: script, Kind: KindUnreadable, Message: "the script does not exist"})
		} else if err != nil {
			return nil, err
		}
	}
	return found, nil
}
