package link

import (
	"errors"
	"slices"

	"howdah.dev/howdah/internal/wire"
)

// recall keeps the members of a hook, or puts back those that the server has left out. See wire.Recall.
func (s *Stream) recall(task *wire.Task) error {
	if task == nil || task.Hook == nil || task.Hook.Recall == 0 {
		return nil
	}
	hook := task.Hook
	if len(hook.Scene.Members) > 0 {
		if s.recalled == nil {
			s.recalled = map[string]wire.Recall{}
		}
		s.recalled[hook.RecallKey()] = wire.Recall{ID: hook.Recall, Members: hook.Scene.Members}
	}
	kept := s.recalled[hook.RecallKey()]
	if kept.ID != hook.Recall {
		return errors.New("the server has referred to members that this stream has not carried")
	}
	hook.Scene.Members, hook.Recall = slices.Clone(kept.Members), 0
	return nil
}
