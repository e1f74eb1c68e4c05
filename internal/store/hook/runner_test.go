package hook

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestEnvironment(t *testing.T) {
	t.Setenv("HOWDAH_ADMIN_PASSWORD", "secret")
	trial := newTrial(t, `tr '\0' '\n' </proc/$$/environ | grep -vE '^(PWD|OLDPWD|SHLVL|_)='`)
	// A hook gets an absolute path even if the server was given a relative one, and through a link.
	t.Chdir(t.TempDir())
	trial.must(os.Symlink(filepath.Dir(trial.dir), "data"))
	trial.dir = "data/hooks"
	want := []string{
		"AMBARI_MPACK_ARCHIVE_DIGEST=" + trial.call.ArchiveDigest,
		"AMBARI_MPACK_HOOK_ATTEMPT=1",
		"AMBARI_MPACK_HOOK_PHASE=after-install",
		"AMBARI_MPACK_HOOK_SCOPE=DEFINITIONS",
		"AMBARI_MPACK_OPERATION_ID=" + trial.call.OperationID,
		"AMBARI_MPACK_PLAN_DIGEST=" + trial.call.PlanDigest,
		"AMBARI_MPACK_RECEIPT_PATH=" + trial.runner().ReceiptPath(trial.call.Identity),
		"PYTHONDONTWRITEBYTECODE=1",
		"PATH=" + os.Getenv("PATH"),
	}
	for name, value := range map[string]string{"HOME": "/home/howdah", "LANG": "C", "TMPDIR": trial.outside, "TZ": "UTC"} {
		t.Setenv(name, value)
		want = append(want, name+"="+value)
	}
	trial.prepare()
	got := strings.Split(strings.TrimSpace(trial.run().Output), "\n")
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if path := trial.runner().ReceiptPath(trial.call.Identity); !filepath.IsAbs(path) {
		t.Errorf("%s is relative", path)
	}
}

func TestEachAttemptStartsAfresh(t *testing.T) {
	trial := newTrial(t, `ls -A; mkdir -p litter/deep; chmod 0 litter/deep litter; receipt FAILED NOT_APPLIED`)
	for trial.call.Attempt = 1; trial.call.Attempt <= 2; trial.call.Attempt++ {
		trial.prepare()
		if result := trial.run(); result.Output != "-hook\n" {
			t.Errorf("attempt %d found %q", trial.call.Attempt, result.Output)
		}
		if a := trial.attempt(); exists(a.path(packDir)) || !exists(a.path(receiptFile)) || !exists(a.path(outputFile)) {
			t.Error("the receipt and the output must stay, and the pack's copy must not")
		}
	}
	trial.expectRuns(2)
}

func TestOutputIsBounded(t *testing.T) {
	const printed = 32 << 20
	trial := newTrial(t, `yes "a line of é" | head -c 33554432; hold; printf 'a\0b\377 the end'`)
	trial.prepare()
	var running sync.WaitGroup
	var result Result
	running.Go(func() { result, _ = trial.runner().Run(t.Context(), trial.call) })
	trial.awaitHold()
	log := trial.attempt().path(outputFile)
	trial.await("the disk is given back", func() bool {
		info, err := os.Stat(log)
		return err == nil && info.Sys().(*syscall.Stat_t).Blocks*512 < printed/4
	})
	trial.release()
	running.Wait()

	got := result.Output
	if len(got) > maxOutput || len(got) < maxOutput-utf8.UTFMax || !utf8.ValidString(got) || !strings.HasSuffix(got, "a\uFFFDb\uFFFD the end") {
		t.Errorf("the output has %d bytes, and ends in %q", len(got), got[max(0, len(got)-40):])
	}
	if kept, err := os.ReadFile(log); err != nil || string(kept) != got {
		t.Errorf("%d bytes are kept on disk (%v)", len(kept), err)
	}
}

func TestPrepareFailsBeforeAnythingRuns(t *testing.T) {
	trial := newTrial(t, "receipt APPLIED APPLIED")
	full := errors.New("the disk is full")
	err := trial.runner().Prepare(trial.call, func(dir string) error { return errors.Join(trial.unpack(dir), full) })
	if !errors.Is(err, full) {
		t.Fatalf("Prepare returned %v", err)
	}
	trial.expect(trial.run().Receipt, processFailure, "cannot start")
	trial.expectRuns(0)

	trial.must(trial.runner().Check(trial.call.Hook))
	t.Setenv("PATH", t.TempDir())
	for kind, want := range map[string]string{"shell": "needs bash", "python": "needs python3", "perl": "neither python nor shell"} {
		trial.call.Hook.Type = kind
		if err := trial.runner().Prepare(trial.call, trial.unpack); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Prepare returned %v, want %q", err, want)
		}
		if err := trial.runner().Check(trial.call.Hook); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Check returned %v, want %q", err, want)
		}
	}
}

func TestAHookThatCannotBeLaunchedHasNoEffect(t *testing.T) {
	trial := newTrial(t, "receipt APPLIED APPLIED")
	trial.prepare()
	t.Setenv("PATH", t.TempDir())
	receipt := trial.run().Receipt
	trial.expect(receipt, "FAILED/NOT_APPLIED", "")
	if cause, _ := receipt.Observations[LaunchError].(string); !strings.Contains(cause, "needs bash") {
		t.Errorf("the cause is %q", cause)
	}
	trial.expectRuns(0)
}

func TestForget(t *testing.T) {
	trial := newTrial(t, "receipt APPLIED APPLIED")
	expect := func(want ...string) {
		t.Helper()
		if got, err := trial.runner().Operations(); err != nil || !slices.Equal(got, want) {
			t.Fatalf("the operations are %q (%v), want %q", got, err, want)
		}
	}
	expect()
	for _, trial.call.OperationID = range []string{"second", "first"} {
		trial.prepare()
		trial.run()
	}
	for _, id := range []string{"", ".", "..", "first/.."} {
		if trial.runner().Forget(id) == nil {
			t.Errorf("%q is taken for an operation", id)
		}
	}
	expect("first", "second")
	trial.must(errors.Join(trial.runner().Forget("first"), trial.runner().Forget("first")))
	expect("second")
}
