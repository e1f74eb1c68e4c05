package instance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/agent/confdir"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/wire"
)

// fallback is the generation that last ran well, kept until a newer one has.
type fallback struct {
	generation
	// Task is the start task that is trying the newer one. The next agent carries on with it.
	Task string `json:"task,omitempty"`
}

// retreat records that the agent went back to a fallback.
type retreat struct {
	// Task is the start task that fails of it. While it is empty, the next one does.
	Task    string       `json:"task,omitempty"`
	Failure wire.Failure `json:"failure"`
	// Finished is set once the old generation has been activated, and Failure says how that went.
	Finished bool `json:"finished,omitempty"`
}

// nextFallback returns what to go back to if a change from r should fail, or nil.
func (s *supervisor) nextFallback(r record, to generation) *fallback {
	if r.has(to) {
		return r.Fallback
	}
	runsWell := s.status().State == wire.Healthy && r.upToDate()
	if r.Wanted && (runsWell || r.Retreat != nil) {
		return &fallback{generation: r.generation}
	}
	if r.Fallback == nil {
		return nil
	}
	return &fallback{generation: r.Fallback.generation}
}

// needsTrial reports whether anything could still show that the generation is worse than its fallback.
func (r record) needsTrial() bool {
	return !r.upToDate() || len(r.Instance.Setup) > 0 || !slices.Equal(r.Instance.Health, r.Fallback.Instance.Health)
}

// irreversible says what has changed that the old files may no longer fit, if anything.
func (r record) irreversible() string {
	old, current := r.Fallback.Instance, r.Instance
	switch {
	case digest.OfJSON(old.Software) != digest.OfJSON(current.Software):
		return "the software has changed"
	case r.Fallback.User != r.User:
		return "the user has changed"
	case !slices.Equal(old.Data, current.Data):
		return "the data directories have changed"
	case old.Dirs != current.Dirs:
		return "its directories have changed"
	}
	return ""
}

// try activates the current generation, and goes back to the fallback if that fails. The
// way back runs under lasting. The keeper passes no task when it acts on its own.
func (s *supervisor) try(ctx, lasting context.Context, task string, progress Progress) (note string, err error) {
	if r := s.snapshot(); r.Fallback != nil && r.Fallback.Task != task {
		if err := s.noteTrial(task); err != nil {
			return "", err
		}
	}
	note, err = s.activate(ctx, task, false, progress)
	r := s.snapshot()
	switch {
	case r.Fallback == nil:
		return note, err
	case err == nil:
		return note, s.update(func(r *record) { r.Fallback = nil })
	case errors.Is(context.Cause(ctx), job.ErrCancelled):
		return "", errors.Join(s.notRestored(job.ErrCancelled, "a cancellation leaves them as they are"), s.noteTrial(""))
	case ctx.Err() != nil:
		return "", err
	case r.irreversible() != "":
		return "", errors.Join(s.notRestored(err, r.irreversible()), s.noteTrial(""))
	}
	progress.say("restoring the old files")
	if obstacle := s.restore(task, err); obstacle != nil {
		return "", errors.Join(s.notRestored(err, obstacle.Error()), s.update(func(r *record) { r.Fallback = nil }))
	}
	return "", s.finishRetreat(lasting, progress)
}

func (s *supervisor) noteTrial(task string) error {
	return s.update(func(r *record) { r.Fallback = &fallback{generation: r.Fallback.generation, Task: task} })
}

func (s *supervisor) notRestored(cause error, why string) error {
	failure := s.failureOf(cause)
	failure.Message += "; the old files were not restored, because " + why
	return &failure
}

// failureOf makes an error fit to be kept and logged.
func (s *supervisor) failureOf(err error) (failure wire.Failure) {
	failure = *AsFailure(err)
	Redact(&failure, s.snapshot().Secrets)
	return failure
}

// restore puts the fallback's files and instance back. Once that is decided it returns
// nil, and leaves any files that it could not write to the activation.
func (s *supervisor) restore(task string, cause error) error {
	failure := s.failureOf(cause)
	defer s.host.filesHaveChanged()
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := s.complete(); err != nil {
		return err
	}
	r := s.snapshot()
	old := r.Fallback.generation
	p, err := s.propose(offline(), &old.Instance, old.User, nil, nil)
	if err != nil {
		return err
	}
	dir, err := s.openConf(old)
	if err != nil {
		return err
	}
	defer dir.Close()
	differences, err := dir.Compare(r.writtenIn(old.Instance.Dirs.Conf), p.files)
	if err != nil {
		return err
	}
	// An edit of a file that the change did not touch is in nobody's way.
	differences = slices.DeleteFunc(differences, func(d confdir.Difference) bool { return d.Edited && r.file(d.Path) == old.file(d.Path) })
	if edited := s.host.unconsented(differences, nil); len(edited) > 0 {
		return fmt.Errorf("%s was changed on the host meanwhile", strings.Join(edited, ", "))
	}

	restored := []string{"the previous settings"}
	for _, difference := range differences {
		restored = append(restored, difference.Path)
	}
	failure.Message += "; restored " + strings.Join(restored, ", ")
	next := r
	next.Configured, next.Fallback, next.Retreat = old.Instance.Digest(), nil, &retreat{Task: task, Failure: failure}
	if next.running() && r.Instance.ReloadDigest() != old.Instance.ReloadDigest() && r.Instance.Reload != nil {
		// Even a reload that failed may have taken effect in part.
		next.Running.Reloaded = unknownDigest
	}
	if _, err := s.swap(dir, next, p, differences); err != nil && !s.isIncomplete() {
		return err
	}
	s.log.Warn("went back to the old files", "reason", failure.Message)
	return nil
}

// finishRetreat activates the restored generation, unless that is done, and returns why it was restored.
func (s *supervisor) finishRetreat(ctx context.Context, progress Progress) error {
	retreat := *s.snapshot().Retreat
	if retreat.Finished {
		return &retreat.Failure
	}
	switch _, err := s.activate(ctx, retreat.Task, true, progress); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		retreat.Failure.Message += ", and it serves again"
	case s.status().State == wire.Healthy:
		retreat.Failure.Message += ", and it is healthy, but " + s.failureOf(err).Message
	default:
		retreat.Failure.Message += ", but it does not serve again: " + s.failureOf(err).Message
	}
	retreat.Finished = true
	return errors.Join(&retreat.Failure, s.update(func(r *record) { r.Retreat = &retreat }))
}

// carryOn is the keeper's way to see a change through, and reports whether one was due:
// the last agent died during it, or the first process on the new files is about to start.
func (s *supervisor) carryOn(ctx context.Context, launching bool) (due bool) {
	var err error
	switch r := s.snapshot(); {
	case ctx.Err() != nil:
		return false
	case r.Retreat != nil && !r.Retreat.Finished:
		err = s.finishRetreat(ctx, silence)
	case r.Fallback != nil && (r.Fallback.Task != "" || launching && r.irreversible() == ""):
		_, err = s.try(ctx, ctx, r.Fallback.Task, silence)
	default:
		return false
	}
	if err != nil && ctx.Err() == nil {
		s.log.Error("the change has failed", "error", s.failureOf(err).Message)
	}
	return true
}
