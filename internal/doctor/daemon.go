package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
)

// daemon is how the agent or the server is started: as it runs now, or else as its unit would start it.
type daemon struct {
	pid  int
	args []string
	env  map[string]string
	// file is the unit's file of settings, and fileEnv what it says, which a process may not have read yet.
	file    string
	fileEnv map[string]string
}

// readSettings reads an EnvironmentFile of systemd. One that cannot be read sets nothing.
func readSettings(file string) daemon {
	content, _ := os.ReadFile(file)
	env := map[string]string{}
	joined := strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(strings.TrimPrefix(string(content), "\ufeff"))
	for line := range strings.Lines(joined) {
		name, value, found := strings.Cut(strings.TrimSpace(line), "=")
		if !found || strings.HasPrefix(name, "#") || strings.HasPrefix(name, ";") {
			continue
		}
		value = strings.TrimSpace(value)
		if words, _ := shellquote.Split(value); len(words) == 1 && strings.ContainsAny(value[:1], `"'`) {
			value = words[0]
		}
		env[strings.TrimSpace(name)] = value
	}
	args, _ := shellquote.Split(env["HOWDAH_FLAGS"])
	return daemon{args: args, env: env, file: file, fileEnv: env}
}

// find looks for the process that holds a lock. To try the lock instead could keep one from starting.
func (d *daemon) find(command, lockFile string) {
	lock, err := os.Stat(lockFile)
	if err != nil {
		return
	}
	isLock := func(descriptor string) bool {
		file, err := os.Stat(descriptor)
		return err == nil && os.SameFile(file, lock)
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		args := readWords(process + "/cmdline")
		if len(args) < 2 || args[1] != command {
			continue
		}
		if descriptors, _ := filepath.Glob(process + "/fd/*"); slices.ContainsFunc(descriptors, isLock) {
			d.pid, _ = strconv.Atoi(filepath.Base(process))
			d.args, d.env = args[2:], map[string]string{}
			for _, variable := range readWords(process + "/environ") {
				name, value, _ := strings.Cut(variable, "=")
				d.env[name] = value
			}
			return
		}
	}
}

func readWords(file string) []string {
	content, _ := os.ReadFile(file) // the process has ended, or is someone else's
	return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
}

// flags returns each value of a flag.
func (d daemon) flags(name string) (values []string) {
	for n, arg := range d.args {
		if value, found := strings.CutPrefix(arg, "--"+name+"="); found {
			values = append(values, value)
		} else if arg == "--"+name && n+1 < len(d.args) {
			values = append(values, d.args[n+1])
		}
	}
	return values
}

// flag returns the value that counts.
func (d daemon) flag(name string) string {
	if values := d.flags(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (d daemon) checkFile() (findings []Finding) {
	if info, err := os.Stat(d.file); err == nil && info.Mode()&0o004 != 0 && len(credentialsIn(d.fileEnv)) > 0 {
		findings = append(findings, problem(fmt.Sprintf("Run `chmod 600 %s`, and replace what it held.", d.file), "every user can read the token or password in %s", d.file))
	}
	if len(d.flagCredentials()) > 0 {
		findings = append(findings, warning(fmt.Sprintf("Set HOWDAH_JOIN_TOKEN or HOWDAH_DATABASE in %s instead.", d.file), "a token or password is given in a flag, which every user can see"))
	}
	return findings
}
