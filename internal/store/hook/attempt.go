package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/local/process"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/mpack"
)

// The content of an attempt's directory, beside the job's own record.
const (
	lockFile    = "lock"
	outputFile  = "output.log"
	receiptFile = "receipt.json"
	// packDir exists only when it is complete, and until the attempt is judged.
	packDir    = "pack"
	partialDir = "pack.partial"
)

// jobID can be fixed, because each attempt has a store of jobs to itself.
const jobID = "hook"

var (
	interpreters = map[string]string{"python": "python3", "shell": "bash"}
	// inherited is all that a hook gets of the server's environment, which holds secrets.
	inherited = []string{"PATH", "HOME", "LANG", "TMPDIR", "TZ"}
)

// attempt is a call and its directory, which lies two levels below root.
type attempt struct {
	Call
	root, dir string
}

func (a attempt) path(name string) string { return filepath.Join(a.dir, name) }

func (a attempt) lock() (*flock.Flock, error) {
	lock := flock.New(a.path(lockFile))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", a.dir, err)
	}
	return lock, nil
}

// unlessLaunched returns the attempt's job. If there is none it calls act, and nobody
// else can prepare or launch the attempt until that has returned.
func (a attempt) unlessLaunched(act func() (*job.Job, error)) (*job.Job, error) {
	lock, err := a.lock()
	if err != nil {
		return nil, err
	}
	defer safedir.Close(lock)
	if launched, err := job.Store(a.dir).Find(jobID); launched != nil || err != nil {
		return launched, err
	}
	return act()
}

func (a attempt) prepare(unpack func(dir string) error) error {
	if err := errors.Join(checkName(a.OperationID), checkName(a.ArchiveDigest), checkName(a.Phase), process.CheckSupport()); err != nil {
		return err
	}
	if _, err := interpreterOf(a.Hook); err != nil {
		return err
	}
	if err := os.MkdirAll(a.dir, 0o700); err != nil {
		return err
	}
	_, err := a.unlessLaunched(func() (*job.Job, error) { return nil, a.unpack(unpack) })
	return err
}

// unpack makes the pack's copy durable, since a power cut may come between it and the launch.
func (a attempt) unpack(fill func(dir string) error) error {
	partial := a.path(partialDir)
	defer func() { _ = removeTree(partial) }()
	if err := errors.Join(removeTree(a.path(packDir)), removeTree(partial), os.Mkdir(partial, 0o700)); err != nil {
		return err
	}
	if err := fill(partial); err != nil {
		return err
	}
	if err := syncTree(partial); err != nil {
		return err
	}
	if err := os.Rename(partial, a.path(packDir)); err != nil {
		return err
	}
	return errors.Join(safedir.Sync(a.dir), safedir.Sync(filepath.Dir(a.dir)), safedir.Sync(a.root), safedir.Sync(filepath.Dir(a.root)))
}

// launchError is that of a hook that has certainly not run.
type launchError struct{ error }

// finish returns once the hook has run, now or earlier.
func (a attempt) finish(ctx context.Context) (job.Outcome, error) {
	for ctx.Err() == nil {
		launched, err := a.unlessLaunched(func() (*job.Job, error) {
			started, err := a.launch()
			// Without the pack's copy, the attempt may have been judged before, and have lost its record.
			if err != nil && exists(a.path(packDir)) {
				err = launchError{err}
			}
			return started, err
		})
		if err != nil {
			return job.Outcome{}, err
		}
		stopTrimming := a.keepTrimming(ctx)
		outcome, err := launched.Wait(ctx)
		stopTrimming()
		// A server that died between recording the job and releasing it has run nothing.
		if err != nil || !outcome.NeverRan {
			return outcome, err
		}
	}
	return job.Outcome{}, context.Cause(ctx)
}

func (a attempt) launch() (*job.Job, error) {
	interpreter, err := interpreterOf(a.Hook)
	if err != nil {
		return nil, fmt.Errorf("cannot launch the hook: %w", err)
	}
	// For root, a log cannot be opened through another user's link.
	dir, err := filepath.EvalSymlinks(a.dir)
	if err != nil {
		return nil, fmt.Errorf("cannot launch the hook: %w", err)
	}
	return job.Store(a.dir).Start(jobID, job.Spec{
		// The prefix keeps a script whose name starts with a dash from being an option.
		Process: process.Spec{Command: []string{interpreter, "./" + a.Hook.Script}, Env: a.environment(), Dir: a.path(packDir)},
		Timeout: time.Duration(a.Hook.TimeoutSeconds) * time.Second,
		LogPath: filepath.Join(dir, outputFile),
	})
}

func interpreterOf(h mpack.Hook) (string, error) {
	name, known := interpreters[h.Type]
	if !known {
		return "", fmt.Errorf("its type is %q, which is neither python nor shell", h.Type)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("it needs %s on the server: %w", name, err)
	}
	return path, nil
}

func (a attempt) environment() []string {
	env := []string{
		"AMBARI_MPACK_OPERATION_ID=" + a.OperationID,
		"AMBARI_MPACK_PLAN_DIGEST=" + a.PlanDigest,
		"AMBARI_MPACK_ARCHIVE_DIGEST=" + a.ArchiveDigest,
		"AMBARI_MPACK_HOOK_PHASE=" + a.Phase,
		"AMBARI_MPACK_HOOK_SCOPE=" + a.Hook.Scope,
		"AMBARI_MPACK_HOOK_ATTEMPT=" + strconv.Itoa(a.Attempt),
		"AMBARI_MPACK_RECEIPT_PATH=" + a.path(receiptFile),
		"PYTHONDONTWRITEBYTECODE=1",
	}
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// tidy leaves only the evidence. What it cannot remove goes when the operation is forgotten.
func (a attempt) tidy(output string) {
	_ = removeTree(a.path(packDir))
	a.shortenOutput(output)
}
