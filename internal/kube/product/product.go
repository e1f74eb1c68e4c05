// Package product is what the controller, the pods and the builder of images agree on: the
// built-in packs, and where things lie in a product's image and pod.
package product

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/packs"
)

// What an image holds.
const (
	Operator     = "/howdah-operator"
	JavaHome     = "/opt/java"
	SoftwareHome = "/opt/product"
	// User is the ID of the user and the group that a product runs as.
	User = 1000
)

// What a pod mounts.
const (
	DataDir    = "/kubedoop/data"
	ConfDir    = "/kubedoop/config"
	WorkDir    = "/tmp"
	PlansDir   = "/howdah/plans"
	SecretsDir = "/howdah/secrets"
	// OwnDir holds what the controller has told this one pod.
	OwnDir      = "/howdah/own"
	ListenerDir = "/kubedoop/listener"
)

// Image returns the reference of the image that holds one version of a service's software.
func Image(registry, tag string, service *pack.Service, version string) string {
	return fmt.Sprintf("%s/howdah-%s:%s-%s", strings.TrimSuffix(registry, "/"), service.Software.Name, version, tag)
}

// Load reads the service of a built-in pack that has its name.
func Load(name string) (*pack.Service, error) {
	root := path.Join("mpacks", name)
	var shared mpack.SharedFiles
	list, err := fs.ReadFile(packs.BuiltIn(), path.Join(root, "shared-files.json"))
	if err == nil {
		err = json.Unmarshal(list, &shared)
	}
	if err != nil {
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
