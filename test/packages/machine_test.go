//go:build e2e

package packages

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/packs"
	"howdah.dev/howdah/test/steps"
)

var (
	distDir  = flag.String("dist", "", "holds the releases old, new and again")
	rootDir  = flag.String("root", "", "the system to boot, which is never written")
	mavenDir = flag.String("maven", "", "a Maven repository with ZooKeeper")
	fetch    = flag.Bool("fetch", false, "only have Maven fetch ZooKeeper")
)

func TestMain(m *testing.M) {
	if flag.Parse(); *fetch {
		if err := fetchZooKeeper(); err != nil {
			log.Fatal(err)
		}
		return
	}
	if *rootDir == "" || os.Getppid() != 1 {
		log.Fatal("run these tests with `make e2e-packages`")
	}
	m.Run()
}

func fetchZooKeeper() error {
	dir, err := os.MkdirTemp("", "howdah-software")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	lock, err := fs.ReadFile(packs.BuiltIn(), "shared/software/zookeeper-"+zooKeeperVersion+".lock")
	if err != nil {
		return err
	}
	cache, err := software.NewCache(dir)
	if err == nil {
		_, err = cache.Fetch(context.Background(), digest.Of(lock), software.Origin{Lock: lock}, nil)
	}
	return err
}

// machine is the host h1, with the releases in /srv/dist and a Maven repository in /srv/maven.
type machine struct {
	steps.Runner
	root string
	// init is the PID of its systemd, as seen from here.
	init  string
	ended chan error
}

const networkUnit = `[Unit]
Before=network-online.target
[Service]
Type=oneshot
ExecStart=sh -c 'ip link add eth0 type bridge && ip address add 10.77.0.2/24 dev eth0 && ip link set eth0 up'
`

func newMachine(t *testing.T) *machine {
	dir := t.TempDir()
	m := &machine{Runner: steps.Runner{T: t}, root: filepath.Join(dir, "root")}
	for _, name := range []string{"root", "upper", "work"} {
		m.Must(os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	m.Must(syscall.Mount("h1", m.root, "overlay", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s/upper,workdir=%[2]s/work", *rootDir, dir)))
	t.Cleanup(func() {
		if m.T = t; m.init != "" {
			if t.Failed() {
				journal, _ := m.try(`journalctl --no-pager -n 150 -u 'howdah-*'`)
				t.Log(journal)
			}
			m.powerOff()
		}
		m.Must(syscall.Unmount(m.root, syscall.MNT_DETACH))
	})
	m.write("/etc/hostname", "h1\n")
	m.write("/etc/hosts", "127.0.0.1 localhost\n10.77.0.2 h1.lab.test h1\n")
	m.write("/etc/nsswitch.conf", "passwd: files\ngroup: files\nshadow: files\nhosts: files\n")
	m.write("/etc/systemd/system/lab-network.service", networkUnit)
	m.write("/etc/systemd/system/multi-user.target.d/lab.conf", "[Unit]\nWants=lab-network.service\nAfter=lab-network.service\n")
	m.boot()
	m.Equal("the routes out", m.sh("ip route show default"), "")
	return m
}

func (m *machine) write(path, content string) {
	m.T.Helper()
	m.Must(os.MkdirAll(filepath.Dir(m.root+path), 0o755))
	m.Must(os.WriteFile(m.root+path, []byte(content), 0o644))
}

func (m *machine) boot() {
	m.T.Helper()
	var console bytes.Buffer
	nspawn := exec.Command("systemd-nspawn", "--quiet", "--directory", m.root, "--machine", "h1", "--boot", "--register=no", "--keep-unit",
		"--private-network", "--link-journal=no", "--resolv-conf=off", "--timezone=off", "--console=read-only",
		"--bind-ro", *distDir+":/srv/dist", "--bind-ro", *mavenDir+":/srv/maven")
	nspawn.Stdout, nspawn.Stderr = &console, &console
	m.Must(nspawn.Start())
	ended := make(chan error, 1)
	go func() { ended <- nspawn.Wait() }()
	m.ended = ended
	m.Await("systemd", func() error {
		select {
		case err := <-ended:
			m.init = ""
			m.T.Fatalf("the machine did not boot: %v\n%s", err, &console)
		default:
		}
		child, err := exec.Command("pgrep", "--parent", strconv.Itoa(nspawn.Process.Pid), "--exact", "systemd").Output()
		if err != nil {
			return err
		}
		m.init = strings.TrimSpace(string(child))
		// What Debian's own units cannot do in a container is of no concern here.
		if state, _ := m.try("systemctl is-system-running --wait"); state != "running" && state != "degraded" {
			return errors.New(state)
		}
		return nil
	})
}

func (m *machine) powerOff() {
	m.T.Helper()
	_, _ = m.try("systemctl poweroff") // it may not live to answer
	m.init = ""
	m.Must(<-m.ended)
}

// try runs a script as root, and returns all that it printed.
func (m *machine) try(script string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), steps.Patience)
	defer cancel()
	command := exec.CommandContext(ctx, "nsenter", append([]string{"--target", m.init, "--all", "sh", "-ec", "cd; " + script, "sh"}, args...)...)
	command.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin", "HOME=/root", "DEBIAN_FRONTEND=noninteractive"}
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

// sh is try for a script that must succeed.
func (m *machine) sh(script string, args ...string) string {
	m.T.Helper()
	output, err := m.try(script, args...)
	if err != nil {
		m.T.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// until runs a script until it succeeds.
func (m *machine) until(script string, args ...string) {
	m.T.Helper()
	m.Await(script, func() error {
		if output, err := m.try(script, args...); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
}

// says ends the test unless a script's output has each of some texts.
func (m *machine) says(script string, texts ...string) {
	m.T.Helper()
	output := m.sh(script)
	for _, text := range texts {
		if !strings.Contains(output, text) {
			m.T.Fatalf("%s does not say %q:\n%s", script, text, output)
		}
	}
}

// property returns what systemd says of a unit.
func (m *machine) property(unit, name string) string {
	m.T.Helper()
	return m.sh(`systemctl show --value --property "$2" "$1"`, unit, name)
}
