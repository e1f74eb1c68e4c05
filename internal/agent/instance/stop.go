package instance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"howdah.dev/howdah/internal/agent/confdir"
	"howdah.dev/howdah/internal/agent/script"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/render"
)

// Stop ends an instance's process and keeps it down. It cannot be cancelled.
func (h *Host) Stop(ref render.Ref, progress Progress) (note string, err error) {
	s := h.find(ref)
	if s == nil {
		return "already stopped", nil
	}
	return s.stop(progress)
}

func (s *supervisor) stop(progress Progress) (note string, err error) {
	s.halt()
	// The wish is saved first, so that the next agent finishes the stop rather than undoing it.
	unsaved := s.update(func(r *record) { r.Wanted = false })
	note = "already stopped"
	if s.process != nil && s.process.Alive() {
		note = "stopped"
		progress.say("stopping")
	}
	killed, err := s.terminate(s.host.ctx)
	if s.snapshot().Instance.Script != nil {
		var stopped bool
		if stopped, err = s.stopScripted(s.host.ctx, progress); stopped {
			note = "stopped"
		}
	}
	if _, retired := s.snapshot().splitSecrets(); len(retired) > 0 {
		unsaved = s.update(func(*record) {})
	}
	switch {
	case err != nil:
		s.resume(0)
		return "", err
	case unsaved != nil:
		return "", fmt.Errorf("it has stopped, but may start again with the agent: %w", unsaved)
	case killed:
		return fmt.Sprintf("killed after %s", s.snapshot().stopTime()), nil
	}
	return note, nil
}

// Remove stops an instance and forgets it. Its data and logs stay, and so do foreign
// files. It gives up an edited file only if overwrite holds that edit's digest.
func (h *Host) Remove(ctx context.Context, ref render.Ref, overwrite map[string]string, progress Progress) (note string, err error) {
	s := h.find(ref)
	if s == nil {
		return "already removed", nil
	}
	// A refusal is best made while the service still runs.
	if _, err := s.removeFiles(overwrite, true); err != nil {
		return "", err
	}
	if _, err := s.stop(progress); err != nil {
		return "", err
	}
	if initialising, err := s.initJob(); err != nil {
		return "", err
	} else if initialising != nil {
		if err := initialising.Cancel(ctx); err != nil {
			return "", err
		}
	}
	aside, err := s.removeFiles(overwrite, false)
	if err != nil {
		return "", err
	}
	dirs := s.snapshot().Instance.Dirs
	note = noteAside("removed", aside)
	if errors.Is(syscall.Rmdir(dirs.Conf), syscall.ENOTEMPTY) {
		note += "; files that Howdah did not write stay in " + dirs.Conf
	}
	if err := errors.Join(h.removeOwnDir(s, dirs.Work), h.removeOwnDir(s, script.CallsDir(dirs))); err != nil {
		return "", fmt.Errorf("cannot remove %s: %w", dirs.Work, err)
	}
	s.changing.Lock()
	err = s.forget()
	s.changing.Unlock()
	if err != nil {
		return "", err
	}
	h.mu.Lock()
	delete(h.supervisors, Key(ref))
	h.mu.Unlock()
	h.notify()
	return note, nil
}

// removeFiles changes to a generation without files or secrets, or only checks that it could.
func (s *supervisor) removeFiles(overwrite map[string]string, checkOnly bool) (aside string, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := s.complete(); err != nil {
		return "", err
	}
	r := s.snapshot()
	dir, err := confdir.Open(r.Instance.Dirs.Conf)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	differences, err := dir.Compare(r.writtenIn(r.Instance.Dirs.Conf), nil)
	if err != nil {
		return "", err
	}
	if edited := s.host.unconsented(differences, overwrite); len(edited) > 0 {
		return "", refuseEdits(edited)
	}
	if checkOnly {
		return "", nil
	}
	bare := &proposal{generation: generation{User: r.User, Instance: render.Instance{Ref: s.ref, Dirs: r.Instance.Dirs, Data: r.Instance.Data}}}
	r.Configured, r.Fallback, r.Retreat = "", nil, nil
	if aside, err = s.swap(dir, r, bare, differences); err != nil {
		return "", err
	}
	return aside, s.syncFiles()
}

// removeOwnDir deletes a directory, unless data, logs or another instance lie in it.
func (h *Host) removeOwnDir(leaving *supervisor, dir string) error {
	for _, s := range h.all() {
		instance := s.snapshot().Instance
		kept := []string{instance.Dirs.Log}
		for _, d := range instance.Data {
			kept = append(kept, d.Path)
		}
		if s != leaving {
			kept = append(kept, instance.Dirs.Conf, instance.Dirs.Work)
		}
		for _, path := range kept {
			if safedir.Within(path, dir) {
				return nil
			}
		}
	}
	parent, err := safedir.Open(filepath.Dir(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer safedir.Close(parent)
	return parent.RemoveAll(filepath.Base(dir))
}
