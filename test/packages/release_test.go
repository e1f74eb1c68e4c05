//go:build e2e

package packages

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"howdah.dev/howdah/test/steps"
)

// machines gives the architectures as RPM and QEMU name them.
var machines = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}

// run runs a script outside any machine, in the new release's directory.
func run(t *testing.T, script string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	command.Dir = filepath.Join(*distDir, "new")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestAReleaseIsWholeAndReproducible(t *testing.T) {
	r := steps.Runner{T: t}
	r.Equal("what the checksums cover", strings.Fields(run(t, "sha256sum --check SHA256SUMS | cut -d : -f 1")), []string{
		"howdah-1.0.0-1.aarch64.rpm", "howdah-1.0.0-1.x86_64.rpm", "howdah-1.0.0-linux-amd64.tar.gz", "howdah-1.0.0-linux-arm64.tar.gz",
		"howdah-1.0.0.tgz", "howdah-store-1.0.0.bundle.tar.gz", "howdah_1.0.0-1_amd64.deb", "howdah_1.0.0-1_arm64.deb",
	})
	run(t, "sha256sum --check ../again/SHA256SUMS")
	r.Equal("the chart's versions", run(t, "tar -xzOf howdah-1.0.0.tgz howdah/Chart.yaml | grep -E '^(version|appVersion):'"), "version: 1.0.0\nappVersion: \"1.0.0\"")
}

func TestEachArchitectureRuns(t *testing.T) {
	r := steps.Runner{T: t}
	for arch, machine := range machines {
		dir := t.TempDir()
		run(t, `tar -C "$1" --strip-components 1 -xzf "howdah-1.0.0-linux-$2.tar.gz"
			dpkg-deb --extract "howdah_1.0.0-1_$2.deb" "$1/deb"
			cmp "$1/bin/howdah" "$1/deb/usr/bin/howdah"`, dir, arch)
		howdah := filepath.Join(dir, "bin/howdah")
		if arch != runtime.GOARCH {
			howdah = "qemu-" + machine + " " + howdah
		}
		r.Equal("the version on "+arch, run(t, "$1 version", howdah), "howdah version "+newVersion)
		run(t, "$1 pack validate howdah-store-1.0.0.bundle.tar.gz", howdah)
	}
}

// The machine is a Debian, so this proves all of the package but the names of its dependencies.
func TestRPM(t *testing.T) {
	m := newMachine(t)
	arch := machines[runtime.GOARCH]
	m.sh("rpm --checksig /srv/dist/new/*.rpm")
	m.sh(`rpm --install --nodeps "/srv/dist/old/howdah-1.0.0~rc.1-1.$1.rpm"`, arch)
	m.wantInstalled()
	m.sh("rpm --verify --nodeps howdah")

	const setting = "HOWDAH_ADMIN_PASSWORD=an elephant never forgets"
	m.sh(`echo "$1" >>/etc/howdah/server.env; systemctl enable --now howdah-server`, setting)
	m.until("echo an elephant never forgets | howdah login")
	m.sh("test ! -e /var/lib/howdah-server/initial-password")

	m.sh(`rpm --upgrade --nodeps "/srv/dist/new/howdah-1.0.0-1.$1.rpm"`, arch)
	m.until(`journalctl -u howdah-server | grep -x ".*the server is ready.* version=$1"`, newVersion)
	m.Equal("the units", m.property(server, "UnitFileState")+" "+m.property(server, "ActiveState")+" "+m.property(agent, "ActiveState"), "enabled active inactive")
	m.says("cat /etc/howdah/server.env", setting)

	m.sh("rpm --erase howdah")
	m.Equal("what is left of the units", m.sh("pgrep -x howdah || true; find /etc/systemd /usr/lib/systemd -name 'howdah*'"), "")
	m.sh("test -s /var/lib/howdah-server/howdah.db")
	m.Equal("the mode of the settings that rpm saves", m.sh("stat -c %a /etc/howdah/server.env.rpmsave"), "600")
}

// These are the commands of docs/install.md.
func TestTarball(t *testing.T) {
	m := newMachine(t)
	m.sh(`tar -C /usr/local --strip-components 1 --no-overwrite-dir -xzf "/srv/dist/new/howdah-1.0.0-linux-$1.tar.gz"
		useradd --system --user-group --home-dir /var/lib/howdah-server --shell /usr/sbin/nologin howdah
		install -D -m 600 -t /etc/howdah /usr/local/share/howdah/*.env
		systemctl daemon-reload`, runtime.GOARCH)
	m.wantInstalled()
	m.Equal("what systemd dislikes", m.sh("systemd-analyze verify /usr/local/lib/systemd/system/howdah-*"), "")
	m.sh("systemctl start howdah-server")
	m.until("howdah login </var/lib/howdah-server/initial-password")
	m.sh("howdah store import /srv/dist/new/howdah-store-1.0.0.bundle.tar.gz")
}
