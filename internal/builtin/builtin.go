// Package builtin loads the services of the built-in packs without a store.
package builtin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/packs"
)

// Services returns all of them, by the order of their names.
func Services() ([]*pack.Service, error) {
	sources, err := mpack.ReadRelease(packs.BuiltIn())
	services := make([]*pack.Service, len(sources))
	for i := 0; i < len(sources) && err == nil; i++ {
		services[i], err = Service(sources[i].Name)
	}
	return services, err
}

// Service reads the service of the pack that has its name.
func Service(name string) (*pack.Service, error) {
	root := path.Join("mpacks", name)
	var shared mpack.SharedFiles
	list, err := fs.ReadFile(packs.BuiltIn(), path.Join(root, "shared-files.json"))
	if err == nil {
		err = json.Unmarshal(list, &shared)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the built-in pack %s: %w", name, err)
	}
	return pack.Load(serviceDir{root: root, dir: path.Join("services", strings.ToUpper(name), "1.0"), shared: shared})
}

// serviceDir is a service's directory as it is once its pack is built.
type serviceDir struct {
	root, dir string
	shared    mpack.SharedFiles
}

func (d serviceDir) Open(name string) (fs.File, error) {
	for _, file := range d.shared.Files {
		if file.Target == path.Join(d.dir, name) {
			return packs.BuiltIn().Open(file.Source)
		}
	}
	return packs.BuiltIn().Open(path.Join(d.root, d.dir, name))
}
