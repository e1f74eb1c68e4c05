package wire

import (
	"time"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/render"
)

// Restart is Start, but for a process that counts as stale. A process that is
// not the one named has been started since, so a repeat of the task only waits for it.
type Restart struct {
	render.Ref
	PID       int       `json:"pid"`
	StartedAt time.Time `json:"started_at"`
}

// Hook runs one of the hooks that an instance is configured with, anew each time, and
// answers in Result.Answer. If the instance has no such hook, there is nothing to do.
type Hook struct {
	render.Ref
	// Key is a render.HookKey.
	Key   string           `json:"key"`
	Scene capability.Scene `json:"scene"`
	// IfLeader skips it unless the instance, asked now, has a leading role.
	IfLeader bool `json:"if_leader,omitempty"`
	// Recall is explained with the type of that name. The server uses it where Repeated says that the same members are likely to follow.
	Recall   int64 `json:"recall,omitempty"`
	Repeated bool  `json:"-"`
}

// Purge deletes the data of an instance that has been removed.
type Purge struct {
	render.Ref
	Data []render.DataDir `json:"data"`
}
