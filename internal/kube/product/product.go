// Package product is what the controller, the pods and the builder of images agree on: the
// built-in packs, and where things lie in a product's image and pod.
package product

import (
	"fmt"
	"strings"

	"howdah.dev/howdah/internal/builtin"
	"howdah.dev/howdah/internal/pack"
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
func Load(name string) (*pack.Service, error) { return builtin.Service(name) }
