package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"howdah.dev/howdah/internal/demo"
)

const (
	hostCount = 20
	// These are how many times faster than Ansible an apply must be.
	changeTarget, noOpTarget = 50, 200
	// linesPerFile makes a file about as long as a real service's.
	linesPerFile = 40
)

var configFiles = []string{"server.conf", "limits.conf", "logging.conf"}

func hostName(n int) string { return fmt.Sprintf("h%02d", n+1) }

// fileText takes the host and the value either as they are, or in a template's language.
func fileText(file, host, value string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# %s\nhost = %s\nlimit = %s\n", file, host, value)
	for line := range linesPerFile {
		fmt.Fprintf(&text, "setting.%d = %s:%d\n", line, host, line)
	}
	return text.String()
}

// A writer puts configFiles on every host.
type writer struct {
	name string
	// command returns what a user would run to have the files hold a value.
	command func(ctx context.Context, value int) (*exec.Cmd, error)
	dir     func(host string) string

	change, noOp times
}

// benchConfig compares `howdah apply` with ansible-playbook, for a change of one value and for none.
func benchConfig(ctx context.Context, rounds int, out *report) (err error) {
	if err := demo.AdoptOrphans(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, demo.KillOrphans()) }()
	return withServer(ctx, func(s *server) error {
		log.Printf("starting %d agents, and writing the files in runs that are not timed", hostCount)
		stopAgents, err := s.startAgents(ctx, program)
		defer stopAgents()
		if err != nil {
			return err
		}
		howdah, err := s.howdahWriter(ctx)
		if err != nil {
			return err
		}
		ansible, err := ansibleWriter(filepath.Join(s.dir, "ansible"))
		if err != nil {
			return err
		}
		if err := race(ctx, rounds, howdah, ansible); err != nil {
			return err
		}
		out.heading("%d files on each of %d hosts", len(configFiles), hostCount)
		reportRace(out, "a change", howdah.change, ansible.change, changeTarget)
		reportRace(out, "no change", howdah.noOp, ansible.noOp, noOpTarget)
		return nil
	})
}

func race(ctx context.Context, rounds int, writers ...*writer) error {
	for _, w := range writers {
		if err := w.write(ctx, 0, new(times)); err != nil {
			return err
		}
	}
	for round := range rounds {
		for _, w := range writers {
			for _, into := range []*times{&w.change, &w.noOp} {
				if err := w.write(ctx, round+1, into); err != nil {
					return err
				}
			}
			log.Printf("round %d: %s: a change %.3f s, none %.3f s", round+1, w.name, w.change[round].Seconds(), w.noOp[round].Seconds())
		}
	}
	return nil
}

// write times a run, and then holds every file against the text that both writers must give.
func (w *writer) write(ctx context.Context, value int, into *times) error {
	command, err := w.command(ctx, value)
	if err != nil {
		return err
	}
	took, err := timed(command)
	if err != nil {
		return err
	}
	*into = append(*into, took)
	for n := range hostCount {
		for _, file := range configFiles {
			path := filepath.Join(w.dir(hostName(n)), file)
			got, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			if want := fileText(file, hostName(n), fmt.Sprint(value)); string(got) != want {
				return fmt.Errorf("%s left this in %s:\n%s\ninstead of:\n%s", w.name, path, got, want)
			}
		}
	}
	return nil
}

func reportRace(out *report, what string, howdah, ansible times, target float64) {
	out.note("ansible-playbook, "+what, inSeconds, ansible.median().Seconds())
	out.note("apply, "+what, inMilliseconds, milliseconds(howdah.median()))
	out.gateAtLeast("  times faster", asRatio, ratio(ansible, howdah), target)
}
