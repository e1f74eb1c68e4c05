package zookeeper

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/yamlfile"
	"howdah.dev/howdah/packs"
)

// ensemble is one real server, of the built-in pack's software, and a session on it.
type ensemble struct {
	*zk.Conn
	address, home string
}

func packFile(t *testing.T, name string) []byte {
	content, err := fs.ReadFile(packs.BuiltIn(), "mpacks/zookeeper/services/ZOOKEEPER/1.0/"+name)
	check(t, err)
	return content
}

func builtInService(t *testing.T) *pack.Service {
	var service pack.Service
	yamlfile.Decode(packFile(t, pack.ServiceFile), &service)
	return &service
}

func installZooKeeper(t *testing.T) (home string) {
	offered := builtInService(t).Software
	lock, err := fs.ReadFile(packs.BuiltIn(), "shared/software/"+offered.Versions[offered.Default].Maven)
	check(t, err)
	cache, err := software.NewCache(t.TempDir())
	check(t, err)
	artifact, err := cache.Fetch(t.Context(), digest.Of(lock), software.Origin{Lock: lock}, nil)
	check(t, err)
	home = filepath.Join(t.TempDir(), "zookeeper")
	open := func(context.Context, int64) (io.ReadCloser, error) { return cache.Open(artifact.Digest) }
	check(t, software.Install(t.Context(), home, artifact, open, nil))
	return home
}

// reserve listens on a loopback address that no other test uses.
func reserve(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.250.%d.%d:21810", rand.N(256), 1+rand.N(254)))
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() }) // a test may have closed it
	return listener
}

func unusedAddress(t *testing.T) string {
	listener := reserve(t)
	check(t, listener.Close())
	return listener.Addr().String()
}

func (e *ensemble) java(t *testing.T, class string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), "java",
		append([]string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx256m", "-cp", e.home + "/lib/*", "org.apache.zookeeper." + class}, args...)...)
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

func startEnsemble(t *testing.T) *ensemble {
	const startTime = 3 * time.Minute
	e := &ensemble{address: unusedAddress(t), home: installZooKeeper(t)}
	dir := t.TempDir()
	ip, port, err := net.SplitHostPort(e.address)
	check(t, err)
	config := fmt.Sprintf("dataDir=%s\nclientPortAddress=%s\nclientPort=%s\nadmin.enableServer=false\nforceSync=no\n", dir, ip, port)
	check(t, os.WriteFile(dir+"/zoo.cfg", []byte(config), 0o600))
	server := e.java(t, "server.ZooKeeperServerMain", dir+"/zoo.cfg")
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's end has killed it

	check(t, withSession(t.Context(), []string{e.address}, startTime, func(*zk.Conn) error { return nil }))
	e.Conn = e.session(t)
	return e
}

func (e *ensemble) session(t *testing.T) *zk.Conn {
	conn, _, err := zk.Connect([]string{e.address}, time.Minute, zk.WithLogger(silence{}))
	check(t, err)
	t.Cleanup(conn.Close)
	return conn
}
