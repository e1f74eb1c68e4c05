package instance

import (
	"context"
	"fmt"
	"strings"

	"howdah.dev/howdah/internal/agent/datadir"
	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// Initialise runs an instance's Init at most once for a task, and never over data
// that has the evidence.
func (h *Host) Initialise(ctx context.Context, task string, ask wire.Initialise, progress Progress) (note string, err error) {
	s := h.find(ask.Ref)
	if s == nil {
		return "", notConfigured(ask.Ref)
	}
	init := s.snapshot().Instance.Init
	if init == nil {
		return "nothing to initialise", nil
	}
	command, verb, env, err := initCommand(init, ask)
	if err != nil {
		return "", err
	}
	// Evidence proves nothing while Init is still at work, so the job comes first.
	j, err := h.jobs.Find(task)
	if err != nil {
		return "", err
	}
	var aside []string
	if j == nil {
		state, err := s.judgeData(ctx, ask, progress)
		if err != nil {
			return "", err
		}
		if state == wire.DataReady {
			return "already initialised", s.rememberData()
		}
		if aside, err = s.clearForInit(task, ask.Confirmed, progress); err == nil {
			j, err = s.startJob(task, command, env, s.snapshot().logPath(verb))
		}
		if err != nil {
			return "", err
		}
	}

	progress.say("running " + verb)
	if err := s.finishJob(ctx, j, verb); err != nil {
		return "", err
	}
	r := s.snapshot()
	if state, _, err := datadir.Judge(r.Instance.Data, init.Evidence, false); err != nil {
		return "", err
	} else if state != wire.DataReady {
		what := fmt.Sprintf("the %s command succeeded, but left no %s in %s", verb, strings.Join(init.Evidence, " and "), r.Instance.Data[0].Path)
		return "", r.explain(what, j.LogPath, j.LogOffset)
	}
	note = "initialised"
	if len(aside) > 0 {
		note += "; the old content is in " + strings.Join(aside, " and ")
	}
	return note, s.rememberData()
}

func initCommand(init *render.Init, ask wire.Initialise) (command render.Command, verb string, env map[string]string, err error) {
	env = map[string]string{}
	if ask.Confirmed {
		env["HOWDAH_AFRESH"] = "1"
	}
	switch {
	case !ask.Join:
		return init.Run, init.Verb, env, nil
	case init.Join == nil:
		return command, "", nil, fmt.Errorf("refusing to %s: it should take its data from its peers, and has no command for that", init.Verb)
	}
	env["HOWDAH_PEERS"] = strings.Trim(fmt.Sprint(ask.Peers), "[]")
	return *init.Join, "join", env, nil
}

// judgeData returns the state of the data, or an error if Init may not go ahead.
func (s *supervisor) judgeData(ctx context.Context, ask wire.Initialise, progress Progress) (wire.DataState, error) {
	r := s.snapshot()
	earlier, err := s.initJob()
	if err != nil {
		return "", err
	}
	if earlier != nil && earlier.Process.Alive() {
		progress.say("waiting for an earlier " + r.Instance.Init.Verb)
		if err := s.finishJob(ctx, earlier, r.Instance.Init.Verb); err != nil {
			return "", err
		}
	}
	// A disk that is not mounted looks just like one that is empty.
	for _, d := range r.Instance.Data {
		if problem := datadir.CheckDisk(d); problem != nil {
			return "", problem
		}
	}
	state, detail, err := datadir.Judge(r.Instance.Data, r.Instance.Init.Evidence, ask.WasInitialised || r.HadData)
	if err == nil && (state == wire.DataLost || state == wire.DataUnusable) && !ask.Confirmed {
		return "", &wire.Failure{
			Code:    wire.CodeNeedsConfirmation,
			Message: fmt.Sprintf("refusing to %s: %s", r.Instance.Init.Verb, detail),
			Hint:    "Check that the disks are mounted, or restore the data. To start afresh instead, confirm it; whatever is there is then renamed aside.",
		}
	}
	return state, err
}

// clearForInit leaves the instance stopped and its data directories empty, and returns
// where their content went.
func (s *supervisor) clearForInit(task string, confirmed bool, progress Progress) (aside []string, err error) {
	r := s.snapshot()
	if err := s.completeFiles(); err != nil {
		return nil, err
	}
	if _, err := r.jobSpec(r.Instance.Init.Run, nil); err != nil {
		return nil, err
	}
	owner, err := r.owner()
	if err != nil {
		return nil, err
	}
	if r.Wanted || r.running() {
		if _, err := s.stop(progress); err != nil {
			return nil, err
		}
		// The data may have come back, or been written, before the process ended.
		if state, _, err := datadir.Judge(r.Instance.Data, r.Instance.Init.Evidence, false); err != nil {
			return nil, err
		} else if state == wire.DataReady {
			return nil, fmt.Errorf("refusing to %s: the data appeared while the instance was being stopped", r.Instance.Init.Verb)
		}
	}
	for _, d := range r.Instance.Data {
		if confirmed {
			moved, err := datadir.SetAside(d)
			if err != nil {
				return nil, err
			}
			if moved != "" {
				s.log.Warn("data set aside", "from", d.Path, "to", moved)
				aside = append(aside, moved)
			}
		}
		if err := datadir.Create(d, owner); err != nil {
			return nil, err
		}
	}
	return aside, s.update(func(r *record) { r.InitJob, r.Fallback = task, nil })
}

// initJob returns the latest job to run Init, or nil.
func (s *supervisor) initJob() (*job.Job, error) {
	if id := s.snapshot().InitJob; id != "" {
		return s.host.jobs.Find(id)
	}
	return nil, nil
}

func (s *supervisor) rememberData() error {
	if s.snapshot().HadData {
		return nil
	}
	return s.update(func(r *record) { r.HadData = true })
}
