package rackfile

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"howdah.dev/howdah/internal/topology"
)

// FormatAsked is that of a File which a script's answers made.
const FormatAsked = "answers"

// scriptPatience is for one answer. Hadoop itself would wait for ever.
const scriptPatience = 10 * time.Second

// Host is one that a script is asked about.
type Host struct {
	Name string
	// Aliases are its IPs and other names.
	Aliases []string
}

// AskScript runs a topology script in its own directory, for one name at a time, since many
// answer only their first argument. It asks by IP first, as Hadoop does.
func AskScript(ctx context.Context, script string, hosts []Host) (File, error) {
	script, err := filepath.Abs(script)
	if err != nil {
		return File{}, err
	}
	file, first := File{Format: FormatAsked, Table: topology.Table{}}, ""
	for _, host := range hosts {
		rack, err := rackOf(ctx, script, host)
		switch {
		case err != nil:
			return File{}, err
		case topology.IsFallback(rack):
			file.Notes = append(file.Notes, fmt.Sprintf("the script does not know %s, for which it answers %s", host.Name, rack))
			continue
		case first == "":
			first = host.Name
		case topology.Depth(rack) != topology.Depth(file.Table[first]):
			return File{}, fmt.Errorf("the script puts %s in %s and %s in %s, but Hadoop needs all racks at one depth", first, file.Table[first], host.Name, rack)
		}
		file.Table[host.Name] = rack
	}
	if len(file.Table) == 0 {
		return File{}, errors.New("the script knows none of the cluster's hosts, by IP or by name")
	}
	return file, nil
}

func rackOf(ctx context.Context, script string, host Host) (rack string, err error) {
	for _, byName := range []bool{false, true} {
		for _, name := range append([]string{host.Name}, host.Aliases...) {
			if topology.IsName(name) != byName {
				continue
			}
			if rack, err = ask(ctx, script, name); err != nil || !topology.IsFallback(rack) {
				return rack, err
			}
		}
	}
	return rack, nil
}

func ask(ctx context.Context, script, name string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, scriptPatience)
	defer cancel()
	command := exec.CommandContext(ctx, script, name)
	command.Dir, command.WaitDelay = filepath.Dir(script), time.Second
	output, err := command.Output()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "", fmt.Errorf("%s gave no answer for %s within %s", script, name, scriptPatience)
	}
	if failed, ran := errors.AsType[*exec.ExitError](err); ran {
		return "", fmt.Errorf("%s failed for %s (%w): %.500s", script, name, err, strings.TrimSpace(string(failed.Stderr)))
	} else if err != nil {
		return "", fmt.Errorf("cannot run the script, which must be executable and name an interpreter that exists: %w", err)
	}
	answers := strings.Fields(string(output))
	if len(answers) != 1 {
		return "", fmt.Errorf("%s must answer %s with one rack, and printed %.200q", script, name, output)
	}
	rack, err := topology.ParseRack(answers[0])
	if err != nil {
		return "", fmt.Errorf("%s gave a bad answer for %s: %w", script, name, err)
	}
	return rack, nil
}
