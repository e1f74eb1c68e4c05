package zookeeper

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"howdah.dev/howdah/internal/capability"
)

const (
	superPassword = `it's $HOME: 100% \n`
	awaitTime     = 3 * time.Minute
)

// peer is a server that the built-in pack's scripts set up and start.
type peer struct {
	t          *testing.T
	id         int
	client     string
	ip, ports  string
	conf, data string
	process    *exec.Cmd
}

func newPeer(t *testing.T, id int) *peer {
	p := &peer{t: t, id: id, client: unusedAddress(t), ports: "21817:21818", conf: t.TempDir(), data: t.TempDir()}
	ip, port, err := net.SplitHostPort(p.client)
	check(t, err)
	p.ip = ip
	config := fmt.Sprintf("dataDir=%s\nclientPortAddress=%s\nclientPort=%s\n", p.data, ip, port) +
		"admin.enableServer=false\nforceSync=no\ntickTime=2000\ninitLimit=10\nsyncLimit=10\nfastleader.maxNotificationInterval=1000\n"
	for key, value := range builtInService(t).Settings["ensemble"].Values {
		config += key + "=" + value + "\n"
	}
	write(t, p.conf, "zoo.cfg", config)
	write(t, p.conf, "super-password", superPassword)
	for _, name := range []string{"init.sh", "start.sh", "logback.xml"} {
		write(t, p.conf, name, string(packFile(t, name)))
	}
	t.Cleanup(p.kill)
	return p
}

func write(t *testing.T, dir, name, text string) {
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func read(t *testing.T, dir, name string) string {
	content, err := os.ReadFile(filepath.Join(dir, name))
	check(t, err)
	return string(content)
}

func (p *peer) address() string { return p.ip + ":" + p.ports }

func (p *peer) script(name string, args ...string) *exec.Cmd {
	return exec.Command("sh", append([]string{filepath.Join(p.conf, name), p.data, strconv.Itoa(p.id)}, args...)...)
}

func (p *peer) found() { check(p.t, p.script("init.sh", p.address()).Run()) }

// initEmpty wipes it, as for a server that is to join some peers.
func (p *peer) initEmpty(peers ...*peer) {
	check(p.t, os.RemoveAll(p.data))
	check(p.t, os.Mkdir(p.data, 0o700))
	check(p.t, p.script("init.sh").Run())
	var members string
	for _, other := range peers {
		members += fmt.Sprintf("server.%d=%s\n", other.id, other.address())
	}
	write(p.t, p.conf, "members", members)
}

func (p *peer) start(home string) {
	log, err := os.Create(filepath.Join(p.conf, "log"))
	check(p.t, err)
	p.process = p.script("start.sh", p.address(), p.client, "java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx64m",
		"-cp", p.conf+":"+home+"/lib/*", "org.apache.zookeeper.server.quorum.QuorumPeerMain")
	p.process.Stdout, p.process.Stderr = log, log
	p.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(p.t, p.process.Start())
	check(p.t, log.Close())
}

func (p *peer) kill() {
	if p.process != nil {
		check(p.t, p.process.Process.Kill())
		_ = p.process.Wait() // it reports the signal
		p.process = nil
	}
}

// mode is empty while it does not serve.
func (p *peer) mode() string {
	conn, err := net.Dial("tcp", p.client)
	if err != nil {
		return ""
	}
	defer func() { _ = conn.Close() }() // it has been read
	_, _ = io.WriteString(conn, "srvr") // or there is no answer
	answer, _ := io.ReadAll(conn)
	return strings.TrimPrefix(regexp.MustCompile(`Mode: \S+`).FindString(string(answer)), "Mode: ")
}

func (p *peer) await(what string, holds func() bool) {
	for deadline := time.Now().Add(awaitTime); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting until server %d %s:\n%s", p.id, what, read(p.t, p.conf, "log"))
		}
	}
}

func (p *peer) awaitServing() { p.await("serves", func() bool { return p.mode() != "" }) }

// awaitFailedElection waits until it has heard another server, and has then waited in vain.
func (p *peer) awaitFailedElection() {
	inVain := regexp.MustCompile(`(?s)Notification: my state:LOOKING.*Notification time out.*Notification time out`)
	p.await("is left without a leader", func() bool { return inVain.MatchString(read(p.t, p.conf, "log")) || p.mode() != "" })
	same(p.t, "the mode of a server without a quorum", p.mode(), "")
}

func (p *peer) with(work func(*zk.Conn) error) error {
	return withSession(p.t.Context(), []string{p.client}, awaitTime, work)
}

func (p *peer) call(password string) capability.Call {
	return capability.Call{
		With:   map[string]string{"server": p.client, "password": password, "id": strconv.Itoa(p.id), "address": p.address()},
		Report: func(text string, _, _ int64) { p.t.Log(text) },
	}
}
