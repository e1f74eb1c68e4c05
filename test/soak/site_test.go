package soak

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/db/dbtest"
	"howdah.dev/howdah/test/steps"
)

const password = "an elephant never forgets"

// The ports of a server, and those of the proxies that lead to it and from it. A host's proxy adds its number.
const (
	apiPort, agentPort                   = 8420, 8421
	clientProxy, peerProxy, storageProxy = 9420, 9421, 9432
	agentProxy                           = 9500
)

var hosts = []string{"h1", "h2", "h3"}

// site is one installation, on addresses of its own.
type site struct {
	t      *testing.T
	number int
	// dir has the ledger, the logs and the mount points.
	dir    string
	ledger *ledger

	ctx     context.Context
	running sync.WaitGroup
	daemons []*daemon

	servers, agents []*daemon
	// postgres and database are nil on SQLite.
	postgres *daemon
	database *sql.DB
	// clients has one for each server, and they all go through clientLink.
	clients    []*client.Client
	clientLink *link

	// inFlight counts the operations under way, and sent all that have been asked for.
	inFlight, sent atomic.Int64
	// frozen is read-locked while a server is paused.
	frozen sync.RWMutex
}

// newSite starts one server on SQLite, or several on PostgreSQL.
func newSite(t *testing.T, number, servers int) *site {
	dir, err := os.MkdirTemp("/tmp", "howdah-soak-") // not TMPDIR: a socket's path holds about 100 bytes
	s := &site{t: t, number: number, dir: dir}
	s.must(err)
	var stop func()
	s.ctx, stop = context.WithCancel(context.Background())
	t.Cleanup(func() { stop(); s.close() })
	s.ledger, err = openLedger(s.path("ledger"))
	s.must(err)
	s.must(os.WriteFile(s.path("secrets.key"), []byte(strings.Repeat("5a", 32)), 0o600))
	syscall.ForkLock.RLock() // a child that inherits it open would keep it from being run
	err = os.WriteFile(s.path("work.sh"), workScript, 0o755)
	syscall.ForkLock.RUnlock()
	s.must(err)

	if servers > 1 {
		s.startPostgres()
	}
	s.clientLink = newLink(s.ctx, "client")
	for i := range servers {
		s.startServer(i)
	}
	s.startAgents(s.logIn())
	return s
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) serverAt(server, port int) string {
	return fmt.Sprintf("127.%d.1.%d:%d", s.number, server+1, port)
}

func (s *site) newDaemon(name string) *daemon {
	d := &daemon{name: name, disk: disk(s.path(name)), link: newLink(s.ctx, name), peers: newLink(s.ctx, name)}
	s.must(d.disk.mount())
	return d
}

func (s *site) startPostgres() {
	programs, err := dbtest.Programs()
	s.must(err)
	s.postgres = s.newDaemon("postgres")
	data := s.postgres.disk.path("data")
	// Small segments make the log need new room soon.
	output, err := exec.Command(filepath.Join(programs, "initdb"), "-D", data, "--username=howdah", "--auth=trust", "--encoding=UTF8", "--no-locale", "--wal-segsize=1").CombinedOutput()
	if err != nil {
		s.t.Fatalf("initdb: %v\n%s", err, output)
	}
	program := filepath.Join(programs, "postgres")
	s.keep(s.postgres, syscall.SIGQUIT, program, nil, program, "-D", data, "-k", s.dir, "--listen_addresses=", "--shared_buffers=16MB", "--dynamic_shared_memory_type=mmap")
	s.database, err = sql.Open("pgx", "postgres://howdah@/postgres?port=5432&sslmode=disable&host="+s.dir)
	s.must(err)
	s.await("PostgreSQL", s.database.Ping)
}

func (s *site) startServer(i int) {
	d := s.newDaemon(fmt.Sprint("server", i+1))
	args := []string{
		"howdah", "server", "--data-dir", d.disk.path("data"), "--secrets-key-file", s.path("secrets.key"),
		"--listen", s.serverAt(i, apiPort), "--agent-listen", s.serverAt(i, agentPort),
	}
	if s.postgres != nil {
		s.must(d.link.forward(s.serverAt(i, storageProxy), "unix", s.path(".s.PGSQL.5432")))
		s.must(d.peers.forward(s.serverAt(i, peerProxy), "tcp", s.serverAt(i, agentPort)))
		args = append(args, "--advertise", s.serverAt(i, peerProxy), "--database", "postgres://howdah@"+s.serverAt(i, storageProxy)+"/postgres?sslmode=disable")
	}
	s.must(s.clientLink.forward(s.serverAt(i, clientProxy), "tcp", s.serverAt(i, apiPort)))
	s.keep(d, syscall.SIGKILL, "/proc/self/exe", []string{"HOWDAH_ADMIN_PASSWORD=" + password}, args...)
	s.servers = append(s.servers, d)
}

func (s *site) logIn() (joinToken string) {
	connect := func(server int, token string) *client.Client {
		c, err := client.New(client.Config{Server: s.serverAt(server, clientProxy), Token: token, HTTP: &http.Client{Transport: &http.Transport{}}})
		s.must(err)
		return c
	}
	var login, join client.Token
	s.await("a login", func() (err error) {
		if err = connect(0, "").Healthy(s.ctx); err == nil {
			login, err = connect(0, "").Login(s.ctx, client.Credentials{User: "admin", Password: password})
		}
		return err
	})
	for i := range s.servers {
		s.clients = append(s.clients, connect(i, login.Secret))
	}
	s.await("a join token", func() (err error) {
		join, err = s.clients[0].CreateToken(s.ctx, client.TokenRequest{Kind: client.TokenJoin, TTLSeconds: int64(time.Hour.Seconds())})
		return err
	})
	return join.Secret
}

func (s *site) startAgents(token string) {
	for n, name := range hosts {
		d := s.newDaemon(name)
		var servers []string
		for i := range s.servers {
			server := (n + i) % len(s.servers)
			servers = append(servers, s.serverAt(server, agentProxy+n))
			s.must(d.link.forward(servers[i], "tcp", s.serverAt(server, agentPort)))
		}
		s.keep(d, syscall.SIGKILL, "/proc/self/exe", []string{"HOWDAH_JOIN_TOKEN=" + token}, "howdah", "agent", "--server", strings.Join(servers, ","),
			"--data-dir", d.disk.path("data"), "--name", name, "--address", fmt.Sprintf("127.%d.0.%d", s.number, n+1))
		s.agents = append(s.agents, d)
	}
	s.await("the agents", func() error {
		known, err := s.clients[0].Hosts(s.ctx)
		if err == nil && len(known) < len(hosts) {
			err = errors.New("some have not joined")
		}
		return err
	})
}

// coordinator asks the database, which answers during more faults than the API does.
func (s *site) coordinator() *daemon {
	var address string
	if s.database != nil {
		_ = s.database.QueryRow(`SELECT address FROM coordinator`).Scan(&address) // any server will do if it is down
	}
	for i, server := range s.servers {
		if address == s.serverAt(i, peerProxy) {
			return server
		}
	}
	return s.servers[0]
}

// close keeps the ledger and the logs of a failure. Services outlive it, until TestMain ends them.
func (s *site) close() {
	s.running.Wait()
	if s.database != nil {
		s.must(s.database.Close())
	}
	for _, d := range s.daemons {
		s.must(d.disk.unmount())
	}
	if s.t.Failed() {
		s.t.Log(s.evidence())
	} else if !*keepFlag {
		s.must(os.RemoveAll(s.dir))
	}
}

func (s *site) await(what string, look func() error) { (&steps.Runner{T: s.t}).Await(what, look) }
