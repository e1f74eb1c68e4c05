package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	topologyHosts, hostsPerRack = 10_000, 20
	namesAsked                  = 100
	scriptTarget                = 20
	// callsPerRound makes up for a call being over in milliseconds.
	callsPerRound = 10
)

// pythonScript is the usual way to serve such a file.
const pythonScript = `#!/usr/bin/python3
import configparser, os, sys
racks = configparser.ConfigParser()
racks.read(os.path.join(os.path.dirname(__file__), "racks.ini"))
for name in sys.argv[1:]:
    print(racks["network_topology"].get(name, "/default-rack"))
`

func workerName(n int) string { return fmt.Sprintf("worker%05d.dc1.example.com", n) }
func workerIP(n int) string   { return fmt.Sprintf("10.0.%d.%d", n/250, n%250+1) }
func workerRack(n int) string { return fmt.Sprintf("/rack%03d", n/hostsPerRack) }

// benchScript compares the exported topology script with one in Python, on the same INI file.
func benchScript(ctx context.Context, rounds int, out *report) (err error) {
	dir, err := os.MkdirTemp("", "howdah-bench-racks")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	var ini strings.Builder
	ini.WriteString("[network_topology]\n")
	for n := range topologyHosts {
		fmt.Fprintf(&ini, "%s=%s\n%s=%[2]s\n", workerName(n), workerRack(n), workerIP(n))
	}
	data, python, exported := filepath.Join(dir, "racks.ini"), filepath.Join(dir, "topology.py"), filepath.Join(dir, "topology.sh")
	if err := errors.Join(os.WriteFile(data, []byte(ini.String()), 0o644), os.WriteFile(python, []byte(pythonScript), 0o755)); err != nil {
		return err
	}
	exporting, err := timed(exec.CommandContext(ctx, program, "racks", "export", "--file", data, "--format", "script", "-o", exported))
	if err != nil {
		return err
	}
	names, want := questions()
	took := map[string]times{}
	for range rounds * callsPerRound {
		for _, script := range []string{python, exported} {
			start := time.Now()
			got, err := exec.CommandContext(ctx, script, names...).Output()
			if took[script] = append(took[script], time.Since(start)); err != nil || string(got) != want {
				return errors.Join(fmt.Errorf("%s answered:\n%s", script, got), err)
			}
		}
	}
	out.heading("%d names among %d hosts, each by name and IP", namesAsked, topologyHosts)
	out.note("racks export, once", inMilliseconds, milliseconds(exporting))
	out.note("Python with configparser", inMilliseconds, milliseconds(took[python].median()))
	out.note("the exported script", inMilliseconds, milliseconds(took[exported].median()))
	out.gateAtLeast("  times faster", asRatio, ratio(took[python], took[exported]), scriptTarget)
	return nil
}

// questions are names and IPs from all over the file, and every tenth is unknown.
func questions() (names []string, answers string) {
	for i := range namesAsked {
		n := (i*7919 + 13) % topologyHosts
		name, rack := []string{workerIP(n), workerName(n)}[i%2], workerRack(n)
		if i%10 == 0 {
			name, rack = fmt.Sprint("192.0.2.", i), "/default-rack"
		}
		names, answers = append(names, name), answers+rack+"\n"
	}
	return names, answers
}
