package integration

import (
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/db/dbtest"
)

func TestAnOperationOutlivesItsCoordinator(t *testing.T) {
	t.Parallel()
	s, peers := severalServers(t, dbtest.Postgres(t), 2)
	s.interrupt(func(client.Operation) {
		peers[0].signal(syscall.SIGKILL)
		_ = peers[0].command.Wait() // it reports the signal
		// A change is held, and not refused.
		check(t, errorOf(s.api.CreateToken(s.ctx, client.TokenRequest{Kind: client.TokenJoin, TTLSeconds: 60})))
	})

	// Only the database has the software now.
	check(t, os.Remove(filepath.Join(s.dir, "toy.tar")))
	check(t, os.RemoveAll(filepath.Join(peers[1].dir, "software")))
	s.startAgents("w3")
	s.succeed(s.submit(s.plan(shopOn("m1, w1, w2, w3"))))
	s.wantEvents("start worker@w3")

	peers[0].start()
	peers[0].awaitHealth(true)
	wantEqual(t, "whether the returning server coordinates", peers[0].coordinates(), false)
	peers[1].signal(syscall.SIGTERM)
	check(t, peers[1].command.Wait())
	peers[0].use()
	servers, err := s.api.Servers(s.ctx)
	check(t, err)
	if len(servers) != 1 || !servers[0].Coordinator {
		t.Errorf("after a handover, the servers are %+v", servers)
	}
}

func TestAPausedCoordinatorStepsDown(t *testing.T) {
	t.Parallel()
	s, peers := severalServers(t, dbtest.Postgres(t), 3)
	s.interrupt(func(client.Operation) { peers[0].signal(syscall.SIGSTOP) })
	s.succeed(s.api.Stop(s.ctx, wholeShop))
	stopped := s.status().State
	s.takeEvents()

	// Its memory says that a format is running, and that the rest is to be started.
	peers[0].signal(syscall.SIGCONT)
	peers[0].use()
	wantEqual(t, "the first answer of the woken server", s.status().State, stopped)
	wantEqual(t, "whether it coordinates", peers[0].coordinates(), false)
	s.wantEvents()
	s.succeed(s.api.Start(s.ctx, wholeShop))
}

func TestServersOutliveACrashOfPostgreSQL(t *testing.T) {
	t.Parallel()
	postgres, err := dbtest.StartPrivate()
	check(t, err)
	t.Cleanup(func() { check(t, postgres.Stop()) })
	s, peers := severalServers(t, postgres.Location(), 2)

	release := s.hold("format master@m1")
	operation, err := s.submit(s.plan(shop))
	check(t, err)
	s.awaitEvent("format master@m1")
	check(t, postgres.Crash(func() {
		release() // the step then has to write
		peers[0].awaitHealth(false)
		peers[1].awaitHealth(false)
	}))
	s.succeed(operation, nil)
	wantEqual(t, "the number of formats", strings.Count(strings.Join(s.takeEvents(), "\n"), "format master@m1"), 1)
	for _, p := range peers {
		p.awaitHealth(true)
	}
}

func TestAHookOfAFormerCoordinatorDoesNotRunAgain(t *testing.T) {
	t.Parallel()
	s, peers := severalServers(t, dbtest.Postgres(t), 2)
	id, effects, release := s.installWithSlowHook()
	defer release()
	peers[0].signal(syscall.SIGTERM)
	check(t, peers[0].command.Wait())
	s.resolveUnknownHook(id)
	wantEqual(t, "the effects", readFile(t, effects), "ran\n")
}

func TestAServerThatHasLostItsKeyMakesNoOther(t *testing.T) {
	t.Parallel()
	s, peers := severalServers(t, dbtest.Postgres(t), 2)
	key := filepath.Join(s.dir, "secrets.key")
	check(t, os.Rename(key, key+".away"))
	peers[0].signal(syscall.SIGTERM)
	eventually(t, "the refusal to coordinate", func() bool { return strings.Contains(peers[1].logged(), "was removed or replaced") })
	_, err := os.Stat(key)
	wantEqual(t, "whether the key is still missing", os.IsNotExist(err), true)

	check(t, os.Rename(key+".away", key))
	wantEqual(t, "whether it coordinates with its key back", peers[1].coordinates(), true)
}

// cuttableLink returns a way to a database, and a function after which nothing passes it and nothing is refused.
func cuttableLink(t *testing.T, location string) (through string, cut func()) {
	target, err := url.Parse(location)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	socket := filepath.Join(target.Query().Get("host"), ".s.PGSQL.5432")
	var isCut atomic.Bool
	pump := func(to, from net.Conn) {
		buffer := make([]byte, 32<<10)
		for n, err := from.Read(buffer); err == nil && !isCut.Load(); n, err = from.Read(buffer) {
			_, _ = to.Write(buffer[:n]) // the other pump notices
		}
		if isCut.Load() {
			<-t.Context().Done()
		}
		_ = to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("unix", socket); err == nil {
				go pump(near, far)
				go pump(far, near)
			}
		}
	}()
	target.Host, target.RawQuery = listener.Addr().String(), "sslmode=disable"
	return target.String(), func() { isCut.Store(true) }
}

func TestACoordinatorThatLosesTheDatabaseLetsItsAgentsGo(t *testing.T) {
	t.Parallel()
	direct := dbtest.Postgres(t)
	through, cut := cuttableLink(t, direct)
	s, peers := severalServers(t, through, 2)
	peers[1].signal(syscall.SIGTERM)
	check(t, peers[1].command.Wait())
	s.config.Database = direct
	peers[1].start()
	peers[1].awaitHealth(true)
	s.awaitOnline(true, "m1", "w1", "w2") // some came through the server that was stopped
	s.interrupt(func(client.Operation) { cut() })
	peers[0].awaitHealth(false)
}
