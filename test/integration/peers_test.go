package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/agent"
	"howdah.dev/howdah/internal/server"
)

// runServer is a server with the toy's packs, in a process of its own.
func runServer(encoded string) {
	var config server.Config
	if err := json.Unmarshal([]byte(encoded), &config); err != nil {
		log.Fatal(err)
	}
	config.Packs, config.Log, config.Ready = os.DirFS("packs"), slog.Default(), func(server.Info) {}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if err := server.Run(ctx, config); err != nil {
		log.Panic(err)
	}
}

// peer is one of several servers, as a process that can be killed and paused.
type peer struct {
	site                   *site
	dir, url, agentAddress string
	command                *exec.Cmd
}

// startPeers starts servers all at once, and has m1, w1 and w2 join with the addresses of all.
// It returns the coordinator first. The site's client talks to the last.
func (s *site) startPeers(database string, count int) (peers []*peer) {
	s.t.Helper()
	s.config.Database = database
	check(s.t, os.CopyFS(filepath.Join(s.dir, "packs"), s.config.Packs))
	check(s.t, os.WriteFile(filepath.Join(s.dir, "secrets.key"), []byte(strings.Repeat("ab", 32)), 0o600))
	for i := range count {
		ip := fmt.Sprint(s.subnet, 100+i)
		p := &peer{site: s, dir: filepath.Join(s.dir, fmt.Sprint("server", i)), url: "http://" + ip + ":21720", agentAddress: ip + ":21721"}
		p.start()
		peers = append(peers, p)
	}
	for _, p := range peers {
		p.awaitHealth(true)
	}
	s.info.URL = peers[0].url
	login, err := s.client("").Login(s.ctx, client.Credentials{User: "admin", Password: adminPassword})
	check(s.t, err)
	s.token = login.Secret
	first := slices.IndexFunc(peers, (*peer).coordinates)
	peers[0], peers[first] = peers[first], peers[0]
	peers[count-1].use()

	// Each host begins at another server.
	next := 0
	s.adjustAgent = func(config *agent.Config) {
		config.Servers = nil
		for i := range peers {
			config.Servers = append(config.Servers, peers[(next+i)%count].agentAddress)
		}
		next++
	}
	s.startAgents("m1", "w1", "w2")
	return peers
}

func (p *peer) start() {
	t := p.site.t
	encoded, err := json.Marshal(map[string]string{
		"DataDir": p.dir, "Listen": strings.TrimPrefix(p.url, "http://"), "AgentListen": p.agentAddress,
		"Database": p.site.config.Database, "AdminPassword": adminPassword, "SecretsKeyFile": "secrets.key",
	})
	check(t, err)
	output, err := os.OpenFile(p.dir+".log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	check(t, err)
	command := &exec.Cmd{Path: filepath.Join(binDir, "toy"), Args: []string{"server", string(encoded)}, Dir: p.site.dir, Stderr: output}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(t, command.Start())
	p.command = command
	t.Cleanup(func() {
		_, _, _ = command.Process.Kill(), command.Wait(), output.Close() // it may have ended already
		if t.Failed() {
			t.Logf("the log of %s:\n%s", p.url, p.logged())
		}
	})
}

func (p *peer) logged() string { return readFile(p.site.t, p.dir+".log") }

func (p *peer) signal(signal syscall.Signal) { check(p.site.t, p.command.Process.Signal(signal)) }

// use has the site's client talk to this server.
func (p *peer) use() {
	p.site.info.URL = p.url
	p.site.api = p.api()
}

func (p *peer) api() *client.Client {
	api, err := client.New(client.Config{Server: p.url, Token: p.site.token, HTTP: p.site.web()})
	check(p.site.t, err)
	return api
}

func (p *peer) awaitHealth(healthy bool) {
	p.site.t.Helper()
	eventually(p.site.t, fmt.Sprintf("healthy is %t for %s", healthy, p.url), func() bool { return (p.api().Healthy(p.site.ctx) == nil) == healthy })
}

// coordinates asks the server itself.
func (p *peer) coordinates() bool {
	servers, err := p.api().Servers(p.site.ctx)
	check(p.site.t, err)
	return slices.ContainsFunc(servers, func(s client.ServerStatus) bool { return s.Coordinator && s.URL == p.url })
}

// interrupt deploys the shop, and calls fault while its format is running. Everything must still happen once.
func (s *site) interrupt(fault func(operation client.Operation)) {
	s.t.Helper()
	release := s.hold("format master@m1")
	operation, err := s.submit(s.plan(shop))
	check(s.t, err)
	s.awaitEvent("format master@m1")
	fault(operation)
	release()
	s.succeed(operation, nil)
	events := slices.Sorted(slices.Values(s.takeEvents()))
	wantEqual(s.t, "the events", events, slices.Compact(slices.Clone(events)))
	s.awaitOnline(true, "m1", "w1", "w2")
	wantEqual(s.t, "the cluster's state", s.status().State, client.StateHealthy)
}

func severalServers(t *testing.T, database string, count int) (*site, []*peer) {
	s := newSite(t)
	return s, s.startPeers(database, count)
}
