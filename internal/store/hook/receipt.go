package hook

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"

	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/mpack"
)

const (
	schemaVersion = 1
	maxReceipt    = 1 << 20
	// maxDepth leaves room for the records around a receipt, since JSON libraries bound nesting too.
	maxDepth = 32
)

// The reasons why an effect is unknown. They are part of the store's HTTP contract.
const (
	timedOut         = "TIMEOUT"
	missingReceipt   = "MISSING_RECEIPT"
	invalidReceipt   = "INVALID_RECEIPT"
	foreignOrPartial = "FOREIGN_OR_INCOMPLETE_RECEIPT"
	exitConflict     = "PROCESS_RECEIPT_CONFLICT"
	processFailure   = "PROCESS_OR_STORAGE_FAILURE"
	interrupted      = "INTERRUPTED"
)

// flaw says why a receipt file proves nothing.
type flaw struct{ reason, detail string }

func flawf(reason, format string, args ...any) *flaw {
	return &flaw{reason, fmt.Sprintf(format, args...)}
}

func unknown(id Identity, reason, detail string) Receipt {
	return Receipt{
		SchemaVersion: schemaVersion, Identity: id, State: Unknown, EffectState: Unknown,
		Observations: Observations{"reason": reason, "detail": detail},
	}
}

// LaunchError is the observation that says why a hook could not be launched.
const LaunchError = "launch_error"

func notLaunched(id Identity, cause error) Receipt {
	return Receipt{
		SchemaVersion: schemaVersion, Identity: id, State: Failed, EffectState: NotApplied,
		Observations: Observations{LaunchError: cause.Error()},
	}
}

// judge gives the verdict on a hook that has ended. The way it ended can discredit its
// receipt, but never stands in for one.
func judge(id Identity, outcome job.Outcome, path string) Receipt {
	if outcome.Killed {
		return unknown(id, timedOut, "the hook "+outcome.Problem)
	}
	receipt, flaw := readReceipt(path, id)
	switch {
	case flaw != nil && outcome.Unknown:
		return unknown(id, interrupted, "the hook "+outcome.Problem+": "+flaw.detail)
	case flaw != nil && outcome.Problem != "":
		return unknown(id, flaw.reason, "the hook "+outcome.Problem+", and "+flaw.detail)
	case flaw != nil:
		return unknown(id, flaw.reason, flaw.detail)
	case receipt.State == Applied && outcome.Problem != "" && !outcome.Unknown:
		return unknown(id, exitConflict, "the receipt says APPLIED, but the hook "+outcome.Problem)
	case receipt.EffectState == NotApplied && cutShort(outcome):
		return unknown(id, interrupted, "the hook "+outcome.Problem+", so its receipt's NOT_APPLIED may date from before its work")
	}
	return receipt
}

// readReceipt returns the receipt at path, if it is valid, final, and that of this attempt.
func readReceipt(path string, id Identity) (Receipt, *flaw) {
	content, err := readRegular(path, maxReceipt+1)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Receipt{}, flawf(missingReceipt, "no receipt was written to AMBARI_MPACK_RECEIPT_PATH")
	case errors.Is(err, errNotRegular):
		return Receipt{}, flawf(invalidReceipt, "the receipt is not a regular file")
	case err != nil:
		return Receipt{}, flawf(processFailure, "the receipt cannot be read: %v", err)
	case len(content) > maxReceipt:
		return Receipt{}, flawf(invalidReceipt, "the receipt is larger than 1 MiB")
	}
	var receipt Receipt
	if err = mpack.DecodeStrict(content, &receipt); err == nil {
		err = receipt.check()
	}
	if err != nil {
		return Receipt{}, flawf(invalidReceipt, "the receipt is not valid: %.300v", err.Error())
	}
	if flaw := receipt.compare(id); flaw != nil {
		return Receipt{}, flaw
	}
	if receipt.State == Running {
		return Receipt{}, flawf(foreignOrPartial, "the receipt still says RUNNING")
	}
	return receipt, nil
}

func readRegular(path string, limit int64) ([]byte, error) {
	file, _, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer safedir.Close(file)
	return io.ReadAll(io.LimitReader(file, limit))
}

// check applies the rules that hold for any receipt.
func (r Receipt) check() error {
	switch {
	case r.SchemaVersion != schemaVersion:
		return fmt.Errorf("schema_version is %d, and must be %d", r.SchemaVersion, schemaVersion)
	case !slices.Contains([]string{Running, Applied, Failed, Unknown}, r.State):
		return fmt.Errorf("state is %.80q, and must be RUNNING, APPLIED, FAILED or UNKNOWN", r.State)
	case !slices.Contains([]string{Applied, NotApplied, Unknown}, r.EffectState):
		return fmt.Errorf("effect_state is %.80q, and must be APPLIED, NOT_APPLIED or UNKNOWN", r.EffectState)
	case r.Observations == nil:
		return errors.New("observations must be an object")
	case 1+depthOf(map[string]any(r.Observations)) > maxDepth:
		return fmt.Errorf("it is nested more than %d deep", maxDepth)
	case r.State == Applied && r.EffectState == Unknown:
		return errors.New("the state APPLIED needs an effect_state of APPLIED or NOT_APPLIED")
	case r.EffectState != Unknown && len(r.Observations) == 0:
		return fmt.Errorf("the effect_state %s needs observations that show it", r.EffectState)
	}
	return nil
}

// depthOf counts the objects and lists around the innermost part of a JSON value.
func depthOf(value any) int {
	var members []any
	switch value := value.(type) {
	case map[string]any:
		members = slices.Collect(maps.Values(value))
	case []any:
		members = value
	default:
		return 0
	}
	deepest := 0
	for _, member := range members {
		deepest = max(deepest, depthOf(member))
	}
	return 1 + deepest
}

// compare names the first way in which id is not that of the attempt.
func (id Identity) compare(attempt Identity) *flaw {
	for _, field := range []struct{ key, got, want string }{
		{"operation_id", id.OperationID, attempt.OperationID},
		{"plan_digest", id.PlanDigest, attempt.PlanDigest},
		{"archive_digest", id.ArchiveDigest, attempt.ArchiveDigest},
		{"phase", id.Phase, attempt.Phase},
		{"attempt", strconv.Itoa(id.Attempt), strconv.Itoa(attempt.Attempt)},
	} {
		if field.got != field.want {
			return flawf(foreignOrPartial, "the receipt's %s is %.80q, and must be %q", field.key, field.got, field.want)
		}
	}
	return nil
}
