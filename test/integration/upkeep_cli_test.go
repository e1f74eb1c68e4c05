package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestCLIWithAHerd is TestCLI for a herd whose head leads on m1. Scripts have these further commands:
//
//	herd-file FILE LINE...  write a cluster file, from the lines that herd.file takes
//	cripple COMPONENT HOST  have an instance fail at each start
//	crash COMPONENT HOST    do that, and end its process
//	mend                    undo the last of those
//	await-alerts NAME...    wait until just these alerts fire
func TestCLIWithAHerd(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/scripts/herd/*.txt")
	check(t, err)
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txt"), func(t *testing.T) {
			withHerd(t, func(t *testing.T, h *herd) {
				h.with(func() { h.leaders["head@m1"] = true })
				testscript.RunT(inline{t}, testscript.Params{Files: []string{script}, Setup: h.setUpScript, Cmds: h.herdCommands()})
			})
		})
	}
}

func (h *herd) herdCommands() map[string]func(*testscript.TestScript, bool, []string) {
	var mend func()
	commands := h.scriptCommands()
	commands["herd-file"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(h.file(args[1:]...)), 0o644))
	}
	commands["cripple"] = func(_ *testscript.TestScript, _ bool, args []string) { mend = h.cripple(args[0], args[1]) }
	commands["crash"] = func(_ *testscript.TestScript, _ bool, args []string) { mend = h.crash(args[0], args[1]) }
	commands["mend"] = func(*testscript.TestScript, bool, []string) { mend() }
	commands["await-alerts"] = func(_ *testscript.TestScript, _ bool, args []string) { h.awaitAlerts(args...) }
	return commands
}
