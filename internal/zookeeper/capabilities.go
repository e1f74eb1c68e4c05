package zookeeper

import "howdah.dev/howdah/internal/capability"

// Capabilities are all that this package can do for a pack or a claim.
var Capabilities = capability.Set{
	CreateCapability: capability.Plain(Create),
	DeleteCapability: capability.Plain(Delete),
	JoinCapability:   Join,
	LeaveCapability:  Leave,
}
