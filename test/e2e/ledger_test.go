//go:build e2e

package e2e

import (
	"context"
	_ "embed" // for the client
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"howdah.dev/howdah/internal/hadoop"
	"howdah.dev/howdah/test/e2e/lab"
)

//go:embed testdata/Ledger.java
var ledgerSource string

// ledger is a client on a host of its own, which knows HDFS only by its record.
type ledger struct {
	*lab.Lab
	cluster *lab.Cluster
	host    *lab.Host
	writer  *lab.Command
}

func startLedger(l *lab.Lab, cluster *lab.Cluster) *ledger {
	g := &ledger{Lab: l, cluster: cluster, host: l.Host("client")}
	l.Unpack("hadoop-3.4.3", g.host.Path("/srv/hadoop"))
	g.write("Ledger.java", ledgerSource)
	g.host.Sh(`cd /srv && javac -proc:none -cp 'hadoop/share/hadoop/common/lib/*' Ledger.java`)
	g.writer = g.start("write")
	g.goesOn()
	return g
}

func (g *ledger) write(name, content string) {
	g.Must(os.WriteFile(g.host.Path("/srv/"+name), []byte(content), 0o644))
}

func (g *ledger) start(args ...string) *lab.Command {
	for name, content := range g.cluster.Record("hdfs") {
		g.write(name, content)
	}
	return g.host.Start(append([]string{
		"HADOOP_USER_NAME=alice", "java", "-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", "/srv:/srv/hadoop/share/hadoop/common/lib/*", "Ledger",
	}, args...)...)
}

// lines returns the writer's whole lines that begin with a word.
func (g *ledger) lines(word string) []string {
	return regexp.MustCompile(`(?m)^(`+word+`) .*\n`).FindAllString(g.writer.Stdout(), -1)
}

// goesOn waits for a few more acknowledged writes, each of which comes with a read.
func (g *ledger) goesOn() {
	before := len(g.lines("acknowledged"))
	g.writer.Until("it wrote again", func() bool { return len(g.lines("acknowledged")) >= before+5 })
}

func (g *ledger) stop() { g.writer.Signal(syscall.SIGKILL).Wait() }

// verify has a new client read back every file that was ever acknowledged.
func (g *ledger) verify() {
	acknowledged := g.lines("acknowledged")
	g.write("acknowledged", strings.Join(acknowledged, ""))
	g.Equal("what a new client found", g.start("verify", "/srv/acknowledged").Succeeds().Stdout(), fmt.Sprintln("intact", len(acknowledged)))
	g.Equal("the writer's reads that failed", g.lines("corrupt|unreadable"), []string(nil))
}

// through has the client work through some event, and returns the longest time without an active NameNode.
func (g *ledger) through(event func()) time.Duration {
	acknowledged, refused := len(g.lines("acknowledged")), len(g.lines("refused"))
	longest := g.watchNameNodes("m1", "m2")
	event()
	g.goesOn()
	gap := longest()
	g.verify()
	g.T.Logf("%d writes acknowledged, %d refused, none lost; at most %.1f s without an active NameNode. %s",
		len(g.lines("acknowledged"))-acknowledged, len(g.lines("refused"))-refused, gap.Seconds(), g.lines("refused")[refused:])
	return gap
}

// watchNameNodes asks each ten times a second, until longest is called.
func (g *ledger) watchNameNodes(hosts ...string) (longest func() time.Duration) {
	ctx, stop := context.WithCancel(g.T.Context())
	var watchers sync.WaitGroup
	var lock sync.Mutex
	var gap time.Duration
	seen := time.Now()
	for _, host := range hosts {
		nameNode := hadoop.NameNode{Address: g.Host(host).IP + ":9870"}
		watchers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
				asking, cancel := context.WithTimeout(ctx, 3*time.Second)
				if active, _ := nameNode.IsActive(asking); active {
					lock.Lock()
					gap, seen = max(gap, time.Since(seen)), time.Now()
					lock.Unlock()
				}
				cancel()
			}
		})
	}
	return func() time.Duration {
		stop()
		watchers.Wait()
		return max(gap, time.Since(seen))
	}
}
