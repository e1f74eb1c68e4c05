package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"howdah.dev/howdah/internal/agent/account"
	"howdah.dev/howdah/internal/agent/datadir"
	"howdah.dev/howdah/internal/agent/script"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// Configure creates an instance's user, directories and files. It starts and stops nothing.
// It gives up an edited file only if the task's Overwrite holds that edit's digest.
func (h *Host) Configure(ctx context.Context, task wire.Task) (note string, err error) {
	instance := task.Configure
	if err := h.validate(instance); err != nil {
		return "", err
	}
	owner, err := h.accountFor(instance, func(name string) (account.Account, error) { return account.Ensure(ctx, name) })
	if err != nil {
		return "", err
	}
	if err := makeDirs(instance, owner); err != nil {
		return "", err
	}
	if problem := checkReachable(owner, append(writtenDirs(instance), instance.Dirs.Conf)); problem != nil {
		return "", problem
	}

	s := h.findOrMake(instance.Ref)
	p, err := s.propose(ctx, instance, owner.Name, task.Secrets, task.Files)
	if err != nil {
		return "", err
	}
	r := s.snapshot()
	if !r.has(p.generation) {
		if err := s.checkFiles(ctx, p); err != nil {
			return "", err
		}
	}
	if r.Fallback != nil || r.Retreat != nil {
		// The keeper may be seeing the last change through.
		s.halt()
		defer s.resume(firstRestartDelay)
	}
	note, err = s.configure(p, task.Overwrite)
	if s.snapshot().Configured != "" {
		h.mu.Lock()
		h.supervisors[Key(instance.Ref)] = s
		h.mu.Unlock()
		s.rescan()
		h.filesHaveChanged()
		h.notify()
	}
	return note, err
}

func (r record) has(g generation) bool {
	return r.Configured == g.Instance.Digest() && r.User == g.User
}

// configure switches to a new instance and its files, with no launch in between.
func (s *supervisor) configure(p *proposal, overwrite map[string]string) (note string, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := s.complete(); err != nil {
		return "", err
	}
	r := s.snapshot()
	dir, err := s.openConf(p.generation)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	differences, err := dir.Compare(r.writtenIn(p.Instance.Dirs.Conf), p.files)
	if err != nil {
		return "", err
	}
	if s.contested = s.host.unconsented(differences, overwrite); len(s.contested) > 0 {
		return "", refuseEdits(s.contested)
	}
	if len(differences) == 0 && r.has(p.generation) && r.Retreat == nil {
		return "already configured", nil
	}

	next := r
	next.Configured, next.Fallback, next.Retreat = p.Instance.Digest(), s.nextFallback(r, p.generation), nil
	if next.Fallback != nil {
		// With a file lost for good, the way back would fail, and say so.
		old, _ := s.gather(offline(), r, next.Fallback.Instance.Files, nil)
		if err := s.retain(&next, old); err != nil {
			return "", err
		}
	}
	aside, err := s.swap(dir, next, p, differences)
	if err != nil {
		return "", err
	}
	return noteAside("configured", aside), nil
}

// accountFor returns whom an instance runs as. Only root can choose, and asks find.
func (h *Host) accountFor(instance *render.Instance, find func(name string) (account.Account, error)) (account.Account, error) {
	if os.Geteuid() != 0 {
		return account.Self(), nil
	}
	name := cmp.Or(h.config.ServiceUser, instance.User)
	if name == "" {
		return account.Account{}, errors.New("the instance names no user to run as")
	}
	owner, err := find(name)
	if err == nil && owner.UID == 0 && h.config.ServiceUser == "" && instance.Script == nil {
		return account.Account{}, fmt.Errorf("refusing to run a service as %s: it needs an unprivileged user", name)
	}
	return owner, err
}

func makeDirs(instance *render.Instance, owner account.Account) error {
	for _, d := range instance.Data {
		if err := datadir.Create(d, owner); err != nil {
			return err
		}
	}
	for _, path := range []string{instance.Dirs.Work, instance.Dirs.Log} {
		dir, err := safedir.Make(path, "")
		if err != nil {
			return err
		}
		err = safedir.Give(dir, owner.UID, owner.GID)
		safedir.Close(dir)
		if err != nil {
			return err
		}
	}
	if instance.Script != nil {
		if err := makeScriptDirs(instance.Dirs, owner); err != nil {
			return err
		}
	}
	conf, err := safedir.Make(instance.Dirs.Conf, "")
	if err != nil {
		return err
	}
	defer safedir.Close(conf)
	// Files may hold passwords, so beside the agent only the service's group gets in.
	return safedir.SetAccess(conf, os.Geteuid(), owner.GID, 0o750)
}

func checkReachable(owner account.Account, dirs []string) *wire.Failure {
	for _, dir := range dirs {
		if err := owner.CheckReachable(dir); err != nil {
			return &wire.Failure{Message: err.Error(), Hint: "Let that user through, for example with chmod o+x, or choose another directory."}
		}
	}
	return nil
}

// makeScriptDirs opens the working directory to the users that scripts switch to.
func makeScriptDirs(dirs render.Dirs, owner account.Account) error {
	for _, wanted := range []struct {
		path string
		mode os.FileMode
	}{{dirs.Work, 0o755}, {script.TmpDir(dirs), 0o777 | os.ModeSticky}} {
		dir, err := safedir.Make(wanted.path, "")
		if err != nil {
			return err
		}
		err = safedir.SetAccess(dir, owner.UID, owner.GID, wanted.mode)
		if safedir.Close(dir); err != nil {
			return err
		}
	}
	return nil
}
