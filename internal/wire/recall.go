package wire

import "howdah.dev/howdah/internal/capability"

// Recall spares a stream the same long list of members at every turn of a restart. A Hook with a Recall
// and with members asks the agent to keep them, in the place of the last that it kept for this hook on this
// stream. One without members stands for those that were kept under its Recall. An agent that has others
// ends the stream, and the task is sent again whole.
type Recall struct {
	ID      int64
	Members []capability.Member
}

// RecallKey tells the hooks apart whose members are kept.
func (h *Hook) RecallKey() string { return h.String() + " " + h.Key }
