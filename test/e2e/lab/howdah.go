//go:build e2e

package lab

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"howdah.dev/howdah/client"
)

// AgentDir is the data directory of every agent.
const AgentDir = "/srv/howdah"

const (
	serverHost = "control"
	serverDir  = "/srv/howdah-server"
	password   = "an elephant never forgets"
)

// hardened runs a daemon under the umask that security guides ask for.
func hardened(words ...string) []string { return shell(`umask 077 && exec env "$@"`, words) }

// StartServer starts the server on a host of its own, and waits for the agents that run.
// The first time, it logs the operator in.
func (l *Lab) StartServer() {
	l.T.Helper()
	host, first := l.Host(serverHost), l.server == nil
	if first {
		host.SeedSoftware(serverDir)
	}
	l.server = host.Start(hardened("HOWDAH_ADMIN_PASSWORD="+password,
		"howdah", "server", "--data-dir", serverDir, "--listen", ":8420", "--tls-name", host.FullName())...)
	l.server.Says("the server is ready")
	if first {
		l.Sh(`cp "$1" "$2" && echo "$3" | howdah login --server "https://$4:8420" --ca-file "$2"`,
			host.Path(serverDir+"/ca.pem"), filepath.Join(l.dir, "ca.pem"), password, host.FullName())
		l.joinToken = l.Sh("howdah token create")
	}
	for _, host := range l.hosts {
		if host.agent != nil && host.agent.Running() {
			l.Await(host.Name+" to come back", func() error { return host.isOnline(true) })
		}
	}
}

// KillServer ends the server with SIGKILL.
func (l *Lab) KillServer() {
	l.T.Helper()
	l.server.Signal(syscall.SIGKILL).Wait()
}

// Howdah starts the CLI as the operator, who has logged in.
func (l *Lab) Howdah(args ...string) *Command {
	l.T.Helper()
	return l.start(append([]string{"howdah"}, args...)...).keep("howdah-" + args[0])
}

// JSON runs the CLI with --json, and decodes its answer.
func (l *Lab) JSON(into any, args ...string) {
	l.T.Helper()
	answer := l.start(slices.Concat([]string{"howdah"}, args, []string{"--json"})...).Succeeds().Stdout()
	l.Must(json.Unmarshal([]byte(answer), into))
}

// Curl calls Ambari's API with the admin's password, and returns the body of an answer that is no error.
func (l *Lab) Curl(method, path, body string) string {
	l.T.Helper()
	return l.Sh(`curl -sS --fail-with-body --noproxy '*' --cacert "$1" -u "admin:$2" -H 'X-Requested-By: ambari' -X "$3" ${5:+-d "$5"} "$4"`,
		filepath.Join(l.dir, "ca.pem"), password, method, "https://"+l.Host(serverHost).FullName()+":8420/api/v1"+path, body)
}

// Join starts the agents of hosts, which it makes if they are new.
func (l *Lab) Join(names ...string) {
	l.T.Helper()
	for _, name := range names {
		l.Host(name).StartAgent()
	}
}

// StartAgent returns once the agent is online. Only its first start gets a token.
func (h *Host) StartAgent() {
	h.lab.T.Helper()
	args := []string{"howdah", "agent", "--server", serverHost + domain + ":8421", "--data-dir", AgentDir, "--memory-mb", "2048"}
	if h.agent == nil {
		args = append(args, "--token", h.lab.joinToken)
	} else {
		// Or the server's memory of the last agent would pass for this one.
		h.lab.Await("the server to miss "+h.Name, func() error { return h.isOnline(false) })
	}
	h.agent = h.Start(hardened(append(args, h.AgentFlags...)...)...)
	h.agent.Until("it was online", func() bool { return h.isOnline(true) == nil })
}

// AgentLog returns what the host's latest agent has logged.
func (h *Host) AgentLog() string { return h.agent.Stderr() }

// KillAgent ends the agent with SIGKILL.
func (h *Host) KillAgent() {
	h.lab.T.Helper()
	h.agent.Signal(syscall.SIGKILL).Wait()
}

func (h *Host) isOnline(want bool) error {
	h.lab.T.Helper()
	var hosts client.List[client.Host]
	h.lab.JSON(&hosts, "hosts")
	if slices.ContainsFunc(hosts.Items, func(host client.Host) bool { return host.Name == h.Name && host.Online }) != want {
		return fmt.Errorf("the server lists %+v", hosts.Items)
	}
	return nil
}

// hostAt names the host behind any of its addresses, which may have a port.
func (l *Lab) hostAt(address string) string {
	name, _, _ := strings.Cut(address, ":")
	for _, host := range l.hosts {
		if name == host.IP || name == host.FullName() {
			return host.Name
		}
	}
	return name
}
