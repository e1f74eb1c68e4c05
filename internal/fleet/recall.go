package fleet

import (
	"slices"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/wire"
)

// fewestRecalled is where a list of members begins to cost more than the rest of a turn.
const fewestRecalled = 200

// encode leaves out the members of a hook that the agent has kept. See wire.Recall. It needs the stream's turn.
func (s *stream) encode(message wire.FromServer) ([]byte, error) {
	if !s.recalls || message.Task == nil || message.Task.Hook == nil || !message.Task.Hook.Repeated || len(message.Task.Hook.Scene.Members) < fewestRecalled {
		return encode(message)
	}
	task, hook := *message.Task, *message.Task.Hook
	message.Task, task.Hook = &task, &hook
	kept := s.recalled[hook.RecallKey()]
	if slices.EqualFunc(kept.Members, hook.Scene.Members, capability.Member.Equal) {
		hook.Scene.Members = nil
	} else {
		kept = wire.Recall{ID: kept.ID + 1, Members: hook.Scene.Members}
	}
	hook.Recall = kept.ID
	encoded, err := encode(message)
	if err != nil {
		return nil, err
	}
	if s.recalled == nil {
		s.recalled = map[string]wire.Recall{}
	}
	s.recalled[hook.RecallKey()] = kept
	return encoded, nil
}
