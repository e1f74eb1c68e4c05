// Package rig runs the real howdah program for tests that need no root: a server, agents
// on loopback addresses of their own, and an operator's commands.
//
//	r := rig.New(t)
//	r.Join("h1")
//	r.Apply(file).Succeeds()
//	r.Howdah("status", "shop").Says("healthy")
//
// Whatever goes wrong ends the test, so a method returns no error. Rigs can run in parallel.
package rig

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/steps"
)

const (
	password = "an elephant never forgets"
	// The ports are below those that the system hands out, and each rig has its own addresses.
	reservedPort, apiPort, agentPort = "21700", "21720", "21721"
)

// Rig is a server and its hosts. They end with the test, and so do their services.
type Rig struct {
	steps.Runner
	// Dir holds everything, and is where commands run. ServerDir is the server's data directory.
	Dir, ServerDir string
	// Env holds more variables, as NAME=VALUE, for commands.
	Env []string
	// API is logged in as admin.
	API *client.Client

	// CAFile is set if the API speaks TLS.
	CAFile string

	// machine is the one address of a rig that is not on loopback.
	machine       string
	subnet, token string
	// earlier, if set, is the howdah to run in the place of this code.
	earlier   string
	addresses int
	daemons   []*daemon
}

// Host is an agent. Dir is its data directory.
type Host struct {
	Name, IP, Dir string
	user          *syscall.Credential
}

// New starts a server.
func New(t *testing.T) *Rig {
	t.Helper()
	r := &Rig{Runner: steps.Runner{T: t}}
	r.Must(build())
	r.reserveSubnet(anySubnet)
	r.makeDirs()
	r.startServer()
	return r
}

// OnNetwork starts a server with TLS at an address of a lab, which its one host shares. A lab builds
// and fetches nothing, so it takes a built howdah and a filled cache of software. It does the work
// of Main, so no other test may run beside it.
func OnNetwork(t *testing.T, ip, howdah, software string) *Rig {
	t.Helper()
	t.Cleanup(Prepare())
	r := &Rig{Runner: steps.Runner{T: t}, machine: ip}
	built, err := os.ReadFile(howdah)
	r.Must(err)
	r.Must(os.WriteFile(program(), built, 0o755))
	r.makeDirs()
	r.Must(os.CopyFS(filepath.Join(r.ServerDir, "software"), os.DirFS(software)))
	r.CAFile = filepath.Join(r.ServerDir, "ca.pem")
	r.Env = []string{"HOWDAH_CA_FILE=" + r.CAFile}
	r.startServer()
	return r
}

func (r *Rig) makeDirs() {
	var err error
	r.Dir, err = openDir()
	r.Must(err)
	r.T.Cleanup(r.close)
	r.ServerDir = filepath.Join(r.Dir, "server")
}

func (r *Rig) startServer(flags ...string) {
	r.start("server", nil, "HOWDAH_ADMIN_PASSWORD="+password, append([]string{
		"server", "--data-dir", r.ServerDir, "--listen", r.serverAt(apiPort), "--agent-listen", r.serverAt(agentPort),
	}, flags...)...)
	r.Await("the server", func() error {
		r.connect()
		return r.API.Healthy(r.T.Context())
	})
	login, err := r.API.Login(r.T.Context(), client.Credentials{User: "admin", Password: password})
	r.Must(err)
	r.token = login.Secret
	r.connect()
}

func anySubnet() string { return fmt.Sprintf("127.%d.%d.", 224+rand.N(24), rand.N(256)) }

// reserveSubnet finds a /24 that no other rig has. A listener is the reservation.
func (r *Rig) reserveSubnet(propose func() string) {
	r.Await("a free loopback subnet", func() error {
		r.subnet = propose()
		listener, err := net.Listen("tcp", r.serverAt(reservedPort))
		if err == nil {
			r.T.Cleanup(func() { _ = listener.Close() })
		}
		return err
	})
}

func (r *Rig) serverAt(port string) string { return cmp.Or(r.machine, r.subnet+"250") + ":" + port }

func (r *Rig) connect() {
	config := client.Config{Server: r.serverAt(apiPort), Token: r.token}
	if r.CAFile != "" {
		ca, _ := os.ReadFile(r.CAFile) // it is there once the server is ready
		trusted := x509.NewCertPool()
		trusted.AppendCertsFromPEM(ca)
		config.HTTP = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	}
	var err error
	r.API, err = client.New(config)
	r.Must(err)
}

// NewIP returns a loopback address that nothing has yet, as for --external-address.
func (r *Rig) NewIP() string {
	r.addresses++
	return fmt.Sprint(r.subnet, r.addresses)
}

// Join starts an agent, and returns once it is online. The agent is never root, so it
// installs nothing on the machine.
func (r *Rig) Join(name string, flags ...string) *Host {
	r.T.Helper()
	h := &Host{Name: name, IP: cmp.Or(r.machine, r.NewIP()), Dir: filepath.Join(r.Dir, name)}
	join, err := r.API.CreateToken(r.T.Context(), client.TokenRequest{Kind: client.TokenJoin, TTLSeconds: int64(steps.Patience.Seconds())})
	r.Must(err)
	h.user = r.ordinaryOwner(h.Dir)
	r.startAgent(h, join.Secret, flags...)
	return h
}

func (r *Rig) startAgent(h *Host, token string, flags ...string) {
	r.T.Helper()
	name := h.Name
	r.start(name, h.user, "HOWDAH_JOIN_TOKEN="+token, append([]string{
		"agent", "--server", r.serverAt(agentPort), "--data-dir", h.Dir, "--name", name, "--address", h.IP, "--memory-mb", "2048",
	}, flags...)...)
	r.Await(name+" to be online", func() error {
		hosts, err := r.API.Hosts(r.T.Context())
		if err == nil && !slices.ContainsFunc(hosts, func(host client.Host) bool { return host.Name == name && host.Online }) {
			err = fmt.Errorf("the server lists %+v", hosts)
		}
		return err
	})
}

// Write puts a file below Dir, and returns its path.
func (r *Rig) Write(name, text string) string {
	r.T.Helper()
	path := filepath.Join(r.Dir, name)
	r.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.Must(os.WriteFile(path, []byte(text), 0o644))
	return path
}

// Await waits until look returns nil, unless the server or an agent ends first.
func (r *Rig) Await(what string, look func() error) {
	r.T.Helper()
	r.Runner.Await(what, func() error {
		if ended := slices.IndexFunc(r.daemons, (*daemon).hasEnded); ended >= 0 {
			r.T.Fatalf("%s ended during the wait for %s", r.daemons[ended].name, what)
		}
		return look()
	})
}
