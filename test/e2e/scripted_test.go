//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/e2e/lab"
	"howdah.dev/howdah/test/pigeon"
)

const loftFile = `
name: loft
hosts: [h1, h2]
services:
  zookeeper:
    components: {server: {hosts: [h1]}}
  pigeon:
    components: {pigeon_hub: {hosts: [h2]}}
`

func TestOlderPackRunsAsRootBesideZooKeeper(t *testing.T) {
	l := lab.New(t)
	l.StartServer()
	keeper, hub := l.Host("h1"), l.Host("h2")
	hub.Sh(`dpkg-query --show --showformat='${Package}\n' | grep -E '^(nginx|libnginx)' | xargs --no-run-if-empty dpkg --purge --force-depends`)
	for _, host := range []*lab.Host{keeper, hub} {
		host.UseRepository(lab.DebianPackages)
		host.Sh(`mkdir -p /home && mount -t tmpfs -o mode=755 home /home`)
	}
	l.Join("h1", "h2")
	// The pack names no system of today, so the nearest one's package is taken.
	archive, err := pigeon.Archive("<osFamily>any</osFamily><packages><package><name>python3</name>",
		"<osFamily>redhat6</osFamily><packages><package><name>absent</name></package></packages></osSpecific>"+
			"<osSpecific><osFamily>debian7,ubuntu14</osFamily><packages><package><name>nginx-common</name>")
	l.Must(err)
	file := filepath.Join(t.TempDir(), "pigeon.tar.gz")
	l.Must(os.WriteFile(file, archive, 0o644))
	l.Howdah("store", "install", file, "--stack", "HOWDAH/1.0", "--yes").Succeeds()

	cluster := l.Cluster(loftFile)
	cluster.Apply().Succeeds().Says("whichever of these users is missing: ambari-qa pigeon")
	l.Howdah("check", "loft").Succeeds()
	home := "/srv/pigeon/" + hub.FullName() + "/pigeon_hub"
	daemon := func() string { return hub.Sh(`cat "$1/run/pigeon.pid"`, home) }
	l.Equal("who runs the daemon", hub.Sh(`stat -c %U:%G "/proc/$1"`, daemon()), "pigeon:hadoop")
	l.Equal("the OS package", hub.Sh(`dpkg-query --show --showformat='${db:Status-Status}' nginx-common`), "installed")
	l.Equal("what it knows of ZooKeeper", hub.Sh(`grep zookeeper "$1/pigeon.ini"`, home), "zookeeper = "+keeper.FullName()+":2181")
	l.Equal("the length of the generated password is enough", len(hub.Sh(`sed -n 's/^password = //p' "$1/pigeon.ini"`, home)) >= 16, true)

	// Nothing but STATUS can tell the agent of either.
	for what, kill := range map[string]func(){"a crash": func() { hub.Sh(`kill -9 "$1"`, daemon()) }, "a reboot": hub.Reboot} {
		before := cluster.Instances()["pigeon/pigeon_hub@h2"].StartedAt
		kill()
		l.Await("pigeon to be back after "+what, func() error {
			for name, instance := range cluster.Instances() {
				if instance.State != client.StateHealthy || strings.Contains(name, "hub") && instance.StartedAt.Equal(before) {
					return fmt.Errorf("%s is %+v", name, instance)
				}
			}
			return nil
		})
		l.Howdah("check", "loft/pigeon").Succeeds()
	}
	l.Equal("how often the hub was installed", hub.Sh(`grep -c 'HUB install' /srv/pigeon/journal`), "1")

	last := daemon()
	l.Howdah("stop", "loft").Succeeds()
	l.Equal("the daemon is left", hub.Has("/proc/"+last+"/cwd"), false)
}
