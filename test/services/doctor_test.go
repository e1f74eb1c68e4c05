package services

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/doctor"
	"howdah.dev/howdah/test/rig"
)

func TestAHostIsExaminedAndShutDown(t *testing.T) {
	t.Parallel()
	l := newLoft(t)
	const mark = "PlantedWord"
	l.Env = []string{"WORD=" + mark + awkward}
	l.Apply(l.file).Succeeds()
	examine := func(flags ...string) rig.Result {
		return l.Howdah(append([]string{"doctor", "--config-dir", l.Dir, "--data-dir", l.hub.Dir, "--server-data-dir", l.ServerDir}, flags...)...)
	}

	l.Step("the doctor finds the agent, and its server", func(*testing.T) {
		var report doctor.Report
		result := examine("--json", "--disk", "unmounted").Exits(1).Says("this host has")
		l.Must(json.Unmarshal([]byte(result.Stdout), &report))
		for _, text := range []string{"answers agents", "answers users", "it runs in " + l.hub.Dir, "it runs in " + l.ServerDir, "agrees with", "unmounted does not exist"} {
			l.Equal("a finding says "+text, slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool { return strings.Contains(f.Message, text) }), true)
		}
		examine("--port", "70000").Exits(2).Says("70000 is not a port")
	})

	l.Step("its bundle has logs and operations, and no secret", func(*testing.T) {
		l.Howdah("command", "loft/pigeon", "COUNT", "by=me").Succeeds().Says("the password is <secret>")
		// The daemon gives away its config, and the server's key for good measure.
		key, err := os.ReadFile(filepath.Join(l.ServerDir, "secrets.key"))
		l.Must(err)
		log, err := os.OpenFile(filepath.Join(l.hub.Dir, "logs/loft/pigeon/pigeon_hub/pigeon_hub.log"), os.O_WRONLY|os.O_APPEND, 0)
		l.Must(err)
		_, err = log.WriteString(l.text(l.hub.IP, "pigeon_hub", "pigeon.ini") + "\n" + string(key) + "\n")
		l.Must(errors.Join(err, log.Close()))

		examine("--bundle", "support.tar.gz").Says("Wrote support.tar.gz")
		examine("--bundle", "support.tar.gz").Exits(2).Says("file exists")
		content, err := exec.Command("tar", "-xzOf", filepath.Join(l.Dir, "support.tar.gz")).Output()
		l.Must(err)
		operations, err := l.API.Operations(t.Context(), client.OperationQuery{Limit: 1})
		l.Must(err)
		for text, wanted := range map[string]bool{
			operations[0].ID: true, `"steps"`: true, `"component": "pigeon_hub"`: true, "password = <secret>": true,
			mark: false, strings.TrimSpace(string(key)): false, "PRIVATE KEY": false, "the password is": false,
		} {
			l.Equal("the bundle has "+text, strings.Contains(string(content), text), wanted)
		}
	})

	l.Step("a shutdown runs the STOP script, and the next agent starts the service again", func(*testing.T) {
		l.news()
		l.HowdahOn(l.hub, "agent", "stop-services", "--data-dir", l.hub.Dir).Exits(1).Says("another agent is running")
		l.CrashAgent(l.hub, func() {
			examine().Exits(1).Says("no agent runs")
			l.HowdahOn(l.hub, "agent", "stop-services", "--data-dir", l.hub.Dir).Succeeds().Says("stopped a service")
			l.wantNews("HUB stop")
			l.Await("the hub to be gone", func() error {
				if _, err := l.message(); !errors.Is(err, syscall.ECONNREFUSED) {
					return errors.New("it answers")
				}
				return nil
			})
		})
		l.awaitHub("back", func(hub client.Instance) bool { return hub.Restarts == 1 && hub.State == "healthy" })
		l.wantNews("HUB start")
	})
}
