package instance

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"howdah.dev/howdah/internal/agent/account"
	"howdah.dev/howdah/internal/agent/datadir"
	"howdah.dev/howdah/internal/agent/port"
	"howdah.dev/howdah/internal/local/logfile"
	"howdah.dev/howdah/internal/local/process"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/wire"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// launch is the only place where an instance's process is started, so no start escapes
// checkStartable. The previous process must have ended.
func (s *supervisor) launch(ctx context.Context, restarts int) error {
	started, err := s.spawn(ctx, restarts)
	if err != nil {
		s.noteDown(err.Error())
		return err
	}
	s.process = started
	s.log.Info("started", "pid", started.PID, "restarts", restarts)
	return nil
}

func (s *supervisor) spawn(ctx context.Context, restarts int) (*process.Process, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := s.complete(); err != nil {
		return nil, err
	}
	r := s.snapshot()
	if err := s.checkStartable(ctx, r, nil); err != nil {
		return nil, err
	}
	spec, err := r.spec(slices.Concat(r.Instance.Process.Command, r.Instance.Process.Extra), nil)
	if err != nil {
		return nil, err
	}
	output, offset, err := logfile.Append(r.logPath(""))
	if err != nil {
		return nil, err
	}
	defer safedir.Close(output)
	spec.Output = output

	r.Wanted, r.Restarts = true, restarts
	r.HadData = r.HadData || r.Instance.Init != nil
	started, err := process.Start(spec, func(id process.ID) error {
		r.Running = launch{
			ID: id, At: time.Now(), User: r.User,
			Started: r.Instance.RestartDigest(), Reloaded: r.Instance.ReloadDigest(),
			Health: r.Instance.Health, Role: r.Instance.Role, Ports: r.Instance.Ports,
			LogPath: r.logPath(""), LogOffset: offset, Secrets: r.secretIDs(),
		}
		return s.save(&r)
	})
	if err != nil {
		return nil, err
	}
	s.publish(func() { s.record, s.state, s.detail = r, wire.Starting, s.afterCrash("just started") })
	s.markKnown()
	return started, nil
}

// checkStartable returns why a start would fail or do harm. The ports in held are
// about to be given up.
func (s *supervisor) checkStartable(ctx context.Context, r record, held []render.Port) error {
	if err := r.checkConfigured(); err != nil {
		return err
	}
	// An Init that is still at work may have written its evidence already.
	if initialising, err := s.initJob(); err != nil {
		return err
	} else if initialising != nil && initialising.Process.Alive() {
		return fmt.Errorf("refusing to start while its data is being initialised, by process %d", initialising.Process.PID)
	}
	if problem := datadir.Guard(&r.Instance, r.HadData); problem != nil {
		return problem
	}
	if problem := checkProgram(&r.Instance, r.Instance.Process.Command[0]); problem != nil {
		return problem
	}
	if problems := checkPorts(ctx, &r.Instance, held); len(problems) > 0 {
		return &problems[0]
	}
	return nil
}

func (r record) checkConfigured() error {
	if r.Configured == "" {
		return &wire.Failure{Message: "its files are incomplete, because a change to them was cut short", Hint: applyAgain}
	}
	return nil
}

// checkPorts matters beyond its message: probes would take whoever holds a port for the service.
func checkPorts(ctx context.Context, instance *render.Instance, held []render.Port) []wire.Failure {
	var problems []wire.Failure
	for _, p := range instance.Ports {
		if slices.ContainsFunc(held, func(other render.Port) bool { return port.Overlap(p, other) }) {
			continue
		}
		if problem := port.Check(ctx, p, instance.LowPorts); problem != nil {
			problems = append(problems, *problem)
		}
	}
	return problems
}

// owner returns the account that the instance was configured for.
func (g generation) owner() (account.Account, error) {
	if os.Geteuid() != 0 {
		return account.Self(), nil
	}
	return account.Lookup(g.User)
}

// spec describes a program in the instance's environment, which takes nothing from the agent's.
// The variables in extra are plain text, in which no token is filled.
func (r record) spec(command []string, extra map[string]string) (process.Spec, error) {
	owner, err := r.owner()
	if err != nil {
		return process.Spec{}, err
	}
	if _, err := os.Stat(r.Instance.Dirs.Work); err != nil {
		return process.Spec{}, &wire.Failure{Message: "cannot find the working directory: " + err.Error(), Hint: applyAgain}
	}
	env := map[string]string{"PATH": defaultPath, "HOME": r.Instance.Dirs.Work, "USER": owner.Name, "LANG": "C.UTF-8"}
	if libraries := software.LibraryPath(r.Instance.Software.Home); libraries != "" {
		env["LD_LIBRARY_PATH"] = libraries
	}
	own, err := fillMap(r.Secrets, r.Instance.Env)
	if err == nil {
		command, err = fillAll(r.Secrets, command)
	}
	if err != nil {
		return process.Spec{}, &wire.Failure{Message: "cannot run a program: " + err.Error(), Hint: applyAgain}
	}
	maps.Copy(env, own)
	maps.Copy(env, extra)
	spec := process.Spec{Command: command, Dir: r.Instance.Dirs.Work, Credential: owner.Credential(), LowPorts: r.Instance.LowPorts}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		spec.Env = append(spec.Env, name+"="+env[name])
	}
	return spec, nil
}
