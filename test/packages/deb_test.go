//go:build e2e

package packages

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
)

// These are as the Makefile builds them.
const (
	oldVersion, newVersion = "1.0.0-rc.1", "1.0.0"

	oldDeb = "/srv/dist/old/howdah_1.0.0~rc.1-1_" + runtime.GOARCH + ".deb"
	newDeb = "/srv/dist/new/howdah_1.0.0-1_" + runtime.GOARCH + ".deb"

	zooKeeperVersion = "3.9.6"
	agent, server    = "howdah-agent.service", "howdah-server.service"
)

const clusterFile = `name: shop
hosts: [h1]
services:
  zookeeper:
    software: {version: ` + zooKeeperVersion + `}
    config: {zookeeper-env: {heap_mb: 64}}
`

const mavenSettings = `<settings><mirrors><mirror><id>lab</id><mirrorOf>*</mirrorOf><url>file:///srv/maven</url></mirror></mirrors></settings>`

// healthy waits until an agent of some version reports every service healthy, and returns their PIDs.
func (m *machine) healthy(version string) map[string]int {
	m.T.Helper()
	pids := map[string]int{}
	m.Await("a healthy cluster", func() error {
		var hosts client.List[client.Host]
		var cluster client.Cluster
		output, err := m.try("howdah hosts --json && howdah status shop --json")
		answers := json.NewDecoder(strings.NewReader(output))
		if err != nil || answers.Decode(&hosts) != nil || answers.Decode(&cluster) != nil ||
			!hosts.Items[0].Online || hosts.Items[0].AgentVersion != version || cluster.State != "healthy" {
			return fmt.Errorf("howdah says: %s", output)
		}
		for _, service := range cluster.Services {
			pids[service.Name] = service.Instances[0].PID
		}
		return nil
	})
	return pids
}

// finishOperation waits for the newest operation to succeed.
func (m *machine) finishOperation() {
	m.T.Helper()
	m.until("howdah operations list --json >operations.json")
	var operations client.List[client.Operation]
	m.Must(json.Unmarshal([]byte(m.sh("cat operations.json")), &operations))
	m.sh(`howdah operations follow "$1"`, operations.Items[0].ID)
}

func TestDeb(t *testing.T) {
	m := newMachine(t)
	var pids map[string]int
	// The server's word could be stale, so the agent must first answer, and the kernel is asked too.
	undisturbed := func(version string) {
		m.T.Helper()
		m.until("howdah logs shop/zookeeper -n 1 | grep .")
		m.Equal("the services' PIDs", m.healthy(version), pids)
		for _, pid := range pids {
			m.sh(fmt.Sprint("kill -0 ", pid))
		}
	}

	m.Step("installing starts and enables nothing", func(*testing.T) {
		m.sh(`apt-get install -y "$1"`, oldDeb)
		m.Equal("the version", m.sh("howdah version"), "howdah version "+oldVersion)
		m.wantInstalled()
		m.Equal("what systemd dislikes", m.sh("systemd-analyze verify /usr/lib/systemd/system/howdah-*"), "")
		m.Equal("the files that differ from the package's", m.sh("dpkg --verify howdah"), "")
	})

	m.Step("each shell completes commands", func(*testing.T) {
		m.says(`bash -c '. /usr/share/bash-completion/bash_completion; __load_completion howdah; complete -p howdah'`, "__start_howdah")
		m.says(`zsh -c 'autoload compinit; compinit -D; echo $_comps[howdah]'`, "_howdah")
		m.says(`fish -c 'complete -C "howdah doc"'`, "doctor")
	})

	m.Step("the first password is in a private file, and not in the journal", func(*testing.T) {
		const file = "/var/lib/howdah-server/initial-password"
		m.sh("systemctl enable --now " + server)
		m.until("howdah login <" + file)
		m.Equal("its owner and mode", m.sh("stat -c '%U %a' "+file+" /var/lib/howdah-server"), "howdah 600\nhowdah 700")
		m.until("journalctl -u howdah-server | grep -F " + file)
		m.Equal("its mentions", m.sh("journalctl | grep -cFf "+file+" || true"), "0")
		m.T.Log(m.sh("systemd-analyze security " + server + " | tail -n 1"))
	})

	m.Step("a cluster deploys, with Maven in the server's sandbox", func(*testing.T) {
		m.sh(`runuser -u howdah -- sh -c 'mkdir ~/.m2 && echo "$0" >~/.m2/settings.xml' "$1"`, mavenSettings)
		m.sh(`howdah token create >token
			printf '%s\n' 'HOWDAH_FLAGS=--server h1:8421' "HOWDAH_JOIN_TOKEN=$(cat token)" >>/etc/howdah/agent.env
			systemctl enable --now ` + agent)
		m.until(`howdah hosts --json | grep '"online": true'`)
		m.write("/root/shop.yaml", clusterFile)
		m.sh("howdah apply --yes -f shop.yaml && howdah check shop")
		pids = m.healthy(oldVersion)

		zooKeeper := fmt.Sprint("/proc/", pids["zookeeper"])
		m.Equal("ZooKeeper's user", m.sh("stat -c %U "+zooKeeper), "zookeeper")
		m.Equal("where else the join token is", m.sh(`journalctl >journal; grep -rlsFf token journal /proc/[0-9]*/cmdline "$1/environ" /var/lib/howdah || true`, zooKeeper), "")
		// A container cannot raise a limit above its own.
		m.Equal("the limit on files that is asked for", m.property(agent, "LimitNOFILE"), "1048576")
		m.Equal("ZooKeeper's limit on files", m.sh(`awk '/open files/ { print $4 }' "$1/limits"`, zooKeeper),
			m.sh(`awk '/open files/ { print $5 }' "/proc/$1/limits"`, m.property(agent, "MainPID")))
		m.Equal("the limit on tasks", m.property(agent, "TasksMax"), "infinity")
		m.Equal("what follows an OOM kill", m.property(agent, "OOMPolicy"), "continue")
	})

	m.Step("a hook outlives a restart of the server's unit", func(*testing.T) {
		m.Must(os.CopyFS(m.root+"/root/slow", os.DirFS("test/packages/testdata/slow")))
		m.sh("mkdir -m 777 /srv/open; howdah store import slow; howdah store enable slow --yes >enable.log 2>&1 &")
		m.until("test -e /tmp/hook-runs || { cat enable.log; false; }")
		m.sh("systemctl restart " + server + "; touch /tmp/hook-may-end")
		m.finishOperation()
		m.Equal("the hook's runs", m.sh("cat /tmp/hook-runs"), "in the sandbox")
	})

	m.Step("a format outlives a restart of the agent's unit", func(*testing.T) {
		m.write("/root/shop.yaml", clusterFile+"  slow: {}\n")
		m.sh("howdah apply --yes -f shop.yaml >apply.log 2>&1 &")
		m.until("test -e /tmp/format-runs || { cat apply.log; false; }")
		m.sh("systemctl restart " + agent + "; touch /tmp/format-may-end")
		m.finishOperation()
		m.Equal("the format's runs", m.sh("cat /tmp/format-runs"), "ran")
		pids["slow"] = m.healthy(oldVersion)["slow"]
		undisturbed(oldVersion)
	})

	for _, event := range []struct{ name, script string }{
		{"a restart of the agent", "systemctl restart howdah-agent"},
		{"a restart of the server", "systemctl restart howdah-server"},
		{"a restart of every unit", "systemctl restart 'howdah-*'"},
		{"a reload while the agent is stopped", "systemctl stop howdah-agent; systemctl daemon-reload; systemctl start howdah-agent"},
		{"an upgrade of systemd", "systemctl daemon-reexec"},
		{"a crash of the agent", `old=$(systemctl show -P MainPID howdah-agent); kill -KILL $old
			until systemctl show -P MainPID howdah-agent | grep -qvx -e 0 -e $old; do sleep 0.1; done`},
	} {
		m.Step("no service restarts at "+event.name, func(*testing.T) {
			m.sh(event.script)
			undisturbed(oldVersion)
		})
	}

	m.Step("a killed service takes no other with it", func(*testing.T) {
		agentPID, killed := m.property(agent, "MainPID"), pids["slow"]
		m.sh(fmt.Sprint("kill -KILL ", killed))
		m.Await("its successor", func() error {
			if pids["slow"] = m.healthy(oldVersion)["slow"]; pids["slow"] == killed {
				return fmt.Errorf("it is still %d", killed)
			}
			return nil
		})
		undisturbed(oldVersion)
		m.Equal("the agent's PID", m.property(agent, "MainPID"), agentPID)
	})

	m.Step("an upgrade restarts the server and the agent, and no service", func(*testing.T) {
		settings := m.sh("cat /etc/howdah/*.env")
		m.sh(`apt-get install -y "$1"`, newDeb)
		undisturbed(newVersion)
		m.sh(`journalctl -u howdah-server | grep -x ".*the server is ready.* version=$1"`, newVersion)
		m.Equal("the settings", m.sh("cat /etc/howdah/*.env"), settings)
		m.sh("howdah check shop/zookeeper")
		m.T.Logf("the services' PIDs are still %v", pids)
	})

	m.Step("the doctor finds the host well, and bundles no secret", func(*testing.T) {
		m.T.Log(m.sh("howdah doctor --bundle support.tar.gz"))
		m.says("howdah doctor", "h1:8421 answers agents", "agrees with that of h1:8421", "back to h1.lab.test", "Java 17", "running services have 2181")
		m.says("tar -xzOf support.tar.gz | tee bundled", "the server is ready", "msg=joined", "binding to port", `"name": "shop"`)
		m.sh(`howdah secret reveal shop/zookeeper.super-password >planted; echo >>planted
			cat token /var/lib/howdah-server/initial-password /var/lib/howdah-server/secrets.key >>planted; sed -i '/^$/d' planted`)
		m.Equal("the secrets that are looked for", m.sh("grep -c . planted"), "4")
		m.Equal("those that are found", m.sh("grep -Ff planted bundled || true"), "")
	})

	m.Step("a shutdown stops services cleanly, and the next boot starts them", func(*testing.T) {
		m.powerOff()
		m.boot()
		pids = m.healthy(newVersion)
		m.says("howdah logs shop/slow", "stopped cleanly")
		m.Equal("the order of the shutdown",
			m.sh(`journalctl -b -1 -o cat | grep -oE 'Stopped howdah-agent|stopped a service|Stopped target (network-online|local-fs)\.' | tail -n 5 | cut -d ' ' -f 1,2`),
			"Stopped howdah-agent\nstopped a\nstopped a\nStopped target\nStopped target")
	})

	m.Step("an upgrade starts no unit that was stopped", func(*testing.T) {
		m.sh(`systemctl stop howdah-agent; dpkg -i "$1"`, newDeb)
		m.Equal("the agent's state", m.property(agent, "ActiveState"), "inactive")
		m.sh("systemctl start howdah-agent")
	})

	m.Step("a purge keeps data and services, and a new installation finds them", func(*testing.T) {
		m.sh("cp /etc/howdah/agent.env .; apt-get remove -y howdah; test -s /etc/howdah/agent.env")
		m.Equal("the programs of Howdah's that run", m.sh("pgrep -x howdah || true"), "")
		m.sh("apt-get purge -y howdah; test ! -e /etc/howdah")
		m.sh(`apt-get install -y "$1"`, newDeb)
		m.wantInstalled()
		m.sh("grep -v TOKEN agent.env >/etc/howdah/agent.env; systemctl start howdah-server howdah-agent")
		undisturbed(newVersion)
	})
}

// wantInstalled checks what either kind of package leaves on a machine that did not have it.
func (m *machine) wantInstalled() {
	m.T.Helper()
	for _, unit := range []string{agent, server} {
		m.Equal(unit, m.property(unit, "UnitFileState")+" "+m.property(unit, "ActiveState"), "disabled inactive")
	}
	m.Equal("the server's user", m.sh("getent passwd howdah | cut -d : -f 6,7"), "/var/lib/howdah-server:/usr/sbin/nologin")
	m.Equal("the settings' owners and modes", m.sh("stat -c '%U %a' /etc/howdah/agent.env /etc/howdah/server.env"), "root 600\nroot 600")
}
