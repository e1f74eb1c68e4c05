// Package zookeeper gives each consumer of a ZooKeeper a path of its own, and changes an
// ensemble's members. It knows an ensemble only by its addresses, so any runtime can use it.
package zookeeper

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/google/uuid"

	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/render"
)

// The names of [Create] and [Delete]. Their one argument, "connect", is a claim's ZOOKEEPER.
const (
	CreateCapability = "zookeeper.create-znode"
	DeleteCapability = "zookeeper.delete-znode"
)

const (
	connectArgument = "connect"
	claimPrefix     = "znode-"
)

// Znodes claims the path /znode-ID below the provider's own chroot.
var Znodes discovery.Claimer = znodes{}

type znodes struct{}

func (znodes) Kind() string { return "zookeeper" }

func (znodes) Record(provider render.Record, id string) (render.Record, error) {
	if !isClaimName(claimPrefix + id) {
		return nil, fmt.Errorf("the ID %q is not a UUID", id)
	}
	p, err := placeOf(provider)
	if err != nil {
		return nil, err
	}
	p.path = path.Join(p.path, claimPrefix+id)
	hosts := make([]string, len(p.servers))
	for i, s := range p.servers {
		hosts[i] = s.host
	}
	record := maps.Clone(provider)
	record[keyConnect] = p.String()
	record[keyChroot] = p.path
	record[keyHosts] = cmp.Or(provider[keyHosts], strings.Join(hosts, ","))
	record[keyPort] = cmp.Or(provider[keyPort], p.servers[0].port)
	return record, nil
}

func (znodes) Place(claim render.Record) string { return claim[keyChroot] }

func (znodes) Create(claim render.Record) render.Action { return action(CreateCapability, claim) }

func (znodes) Delete(claim render.Record) render.Action { return action(DeleteCapability, claim) }

func action(capability string, claim render.Record) render.Action {
	return render.Action{Capability: capability, With: map[string]string{connectArgument: claim[keyConnect]}}
}

func isClaimName(name string) bool {
	text, prefixed := strings.CutPrefix(name, claimPrefix)
	id, err := uuid.Parse(text)
	return prefixed && err == nil && id.String() == text
}

// claimedPlace reads a capability's arguments, and refuses any path but a claim's.
func claimedPlace(with map[string]string) (place, error) {
	p, err := parsePlace(with[connectArgument], defaultPort)
	if err == nil && !isClaimName(path.Base(p.path)) {
		err = fmt.Errorf("%s is not a claim's path, which ends in /%sUUID", p.path, claimPrefix)
	}
	return p, err
}
