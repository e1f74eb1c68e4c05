// Package pyscript holds what the Python scripts of Ambari-style services need: Howdah's own
// resource_management library, and a check that finds what would keep a script from running on it.
package pyscript

import (
	"embed"
	"io/fs"
)

// The patterns name only sources, so that no __pycache__ can get in.
//
//go:embed library/resource_management/*.py library/resource_management/*/*.py library/resource_management/*/*/*.py
var embedded embed.FS

// Library has resource_management/ at its root. A copy of it belongs on a script's PYTHONPATH.
var Library = func() fs.FS {
	library, err := fs.Sub(embedded, "library")
	if err != nil {
		panic(err)
	}
	return library
}()
