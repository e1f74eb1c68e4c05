package instance

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/local/statefile"
	"howdah.dev/howdah/internal/render"
)

func TestADamagedRecordStopsAnAgentButNoOtherReader(t *testing.T) {
	h, ref := newHost(Config{StateDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}), render.Ref{Cluster: "shop", Service: "web", Component: "server"}
	damaged, leftover := filepath.Join(h.recordDir(), "damaged.json"), filepath.Join(h.recordDir(), ".damaged.json123")
	var sound record
	sound.Instance.Ref = ref
	if err := errors.Join(
		os.Mkdir(h.recordDir(), 0o700), statefile.Save(filepath.Join(h.recordDir(), Key(ref)+".json"), sound),
		os.WriteFile(damaged, []byte("{"), 0o600), os.WriteFile(leftover, []byte("{"), 0o600),
	); err != nil {
		t.Fatal(err)
	}

	if all, err := ReadSaved(h.config.StateDir); len(all) != 1 || all[0].Ref() != ref || err == nil {
		t.Errorf("a reader got %d records and %v", len(all), err)
	}
	if err := h.load(); err == nil || !strings.Contains(err.Error(), damaged) {
		t.Errorf("an agent got %v", err)
	}
	if _, err := os.Stat(leftover); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("what a save left is still there: %v", err)
	}
	if err := errors.Join(os.Remove(damaged), h.load()); err != nil || len(h.supervisors) != 1 {
		t.Errorf("without the damage, an agent got %d instances and %v", len(h.supervisors), err)
	}
}
