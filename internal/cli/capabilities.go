package cli

import (
	"maps"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/hadoop"
	"howdah.dev/howdah/internal/zookeeper"
)

// capabilities are all that an agent can be asked to call.
var capabilities = func() capability.Set {
	all := maps.Clone(hadoop.Capabilities)
	maps.Copy(all, zookeeper.Capabilities)
	return all
}()
