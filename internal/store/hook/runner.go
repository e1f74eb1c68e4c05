package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/mpack"
)

// Runner keeps a directory for each attempt. It holds nothing in memory, so one runner
// can take over from another at any moment.
type Runner struct{ dir string }

// Call is one attempt at a hook.
type Call struct {
	Identity
	Hook mpack.Hook
}

// NewRunner returns a runner that works in dir, and creates it when it is first needed.
func NewRunner(dir string) *Runner {
	// A hook has another working directory, so it needs an absolute path for its receipt.
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return &Runner{dir: dir}
}

// Check reports whether this server has the interpreter that a hook needs.
func (r *Runner) Check(h mpack.Hook) error {
	if _, err := interpreterOf(h); err != nil {
		return fmt.Errorf("cannot run the hook %s: %w", h.Name, err)
	}
	return nil
}

// Prepare makes the attempt's directory, and has unpack fill an empty directory with the
// pack's files. It comes before the attempt is recorded as running, so that its failure
// leaves no doubt about an effect. It can be repeated, and leaves a launched attempt alone.
func (r *Runner) Prepare(call Call, unpack func(dir string) error) error {
	if err := r.attempt(call).prepare(unpack); err != nil {
		return fmt.Errorf("cannot prepare the hook %s: %w", call.Phase, err)
	}
	return nil
}

// Run returns the verdict on a prepared attempt. It launches the hook if that has
// certainly never run, and otherwise waits for the process that was launched before.
// It fails only when ctx ends. The hook then goes on, for a later call to judge.
func (r *Runner) Run(ctx context.Context, call Call) (Result, error) {
	a := r.attempt(call)
	if _, err := os.Lstat(a.dir); errors.Is(err, fs.ErrNotExist) {
		return Result{Receipt: unknown(call.Identity, interrupted,
			"this server has no record of the hook, which may have run with another data directory")}, nil
	}
	outcome, err := a.finish(ctx)
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	if cause, never := errors.AsType[launchError](err); never {
		return Result{Receipt: notLaunched(call.Identity, cause)}, nil
	}
	if err != nil && !outcome.Killed {
		return Result{Receipt: unknown(call.Identity, processFailure, err.Error()), Output: a.output()}, nil
	}
	// The verdict is the same if this fails, and Reread trusts nothing until it has succeeded.
	_ = a.setAside(outcome)
	result := Result{Receipt: judge(call.Identity, outcome, a.leftReceipt()), Output: a.output()}
	a.tidy(result.Output)
	return result, nil
}

// Elsewhere is the verdict on an attempt that another server began.
func Elsewhere(id Identity) Result {
	return Result{Receipt: unknown(id, interrupted, "another server began the hook, which may still be running there, and has its receipt")}
}

// Reread returns the receipt file as it is now, if it is valid, matching and final,
// and the hook no longer runs. How the process ended does not count, except that
// a NOT_APPLIED must come from a hook that exited, or from after the verdict.
func (r *Runner) Reread(call Call) (Receipt, bool) {
	a := r.attempt(call)
	launched, err := job.Store(a.dir).Find(jobID)
	if err != nil || launched != nil && launched.Process.Alive() {
		return Receipt{}, false
	}
	if launched != nil {
		// The process is gone, so this does not wait.
		if outcome, err := launched.Wait(context.Background()); err != nil || a.setAside(outcome) != nil {
			return Receipt{}, false
		}
	}
	receipt, flaw := readReceipt(a.path(receiptFile), call.Identity)
	return receipt, flaw == nil
}

// ReceiptPath returns where an attempt writes its receipt.
func (r *Runner) ReceiptPath(id Identity) string {
	return r.attempt(Call{Identity: id}).path(receiptFile)
}

// Forget removes all that is kept of an operation's hooks. It can be repeated.
func (r *Runner) Forget(operationID string) error {
	err := checkName(operationID)
	if err == nil {
		err = removeTree(filepath.Join(r.dir, operationID))
	}
	if err != nil {
		return fmt.Errorf("cannot remove the hooks of operation %s: %w", operationID, err)
	}
	return nil
}

// Operations returns the IDs of the operations whose hooks are kept, sorted.
func (r *Runner) Operations() ([]string, error) {
	entries, err := os.ReadDir(r.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the hooks that have run: %w", err)
	}
	var ids []string
	for _, entry := range entries {
		if entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids, nil
}

func (r *Runner) attempt(call Call) attempt {
	name := fmt.Sprintf("%s-%s-%d", call.ArchiveDigest, call.Phase, call.Attempt)
	return attempt{Call: call, root: r.dir, dir: filepath.Join(r.dir, call.OperationID, name)}
}

func checkName(name string) error {
	if name == "." || !filepath.IsLocal(name) || filepath.Base(name) != name {
		return fmt.Errorf("%q cannot name a directory", name)
	}
	return nil
}
