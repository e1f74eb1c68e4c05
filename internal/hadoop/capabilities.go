package hadoop

import "howdah.dev/howdah/internal/capability"

// Capabilities are all that this package can do for a pack.
var Capabilities = capability.Set{
	DirectoriesCapability: capability.Plain(EnsureDirectories),
}
