// Package mirror lets a directory's files outlive their machine, without its owner knowing where they go.
package mirror

// Mirror keeps a second copy of files. Its methods take absolute paths.
type Mirror interface {
	// Save copies files to the mirror, all or none.
	Save(paths ...string) error
	// Sync copies a file to the side that lacks it. It does nothing if both do.
	Sync(path string) error
	// Drop removes the mirror's copy, if there is one.
	Drop(path string) error
}

// None keeps no copies.
var None Mirror = none{}

type none struct{}

func (none) Save(...string) error { return nil }
func (none) Sync(string) error    { return nil }
func (none) Drop(string) error    { return nil }
