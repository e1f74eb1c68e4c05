package discovery

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/rig"
)

const (
	olderRelease, newerRelease = "3.8.6", "3.9.6"

	ensembleFile = `name: infra
hosts: [%s]
claims:
  ledger: {znode: zookeeper}
services:
  zookeeper:
    software: {version: %s}
    components:
      server: {hosts: [%[1]s]}
    config:
      zoo.cfg: {clientPort: ` + firstPort + `, forceSync: "no"}
      zookeeper-env: {heap_mb: 64, quorum_port: 21814, election_port: 21815, java_options: "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"}
`
)

// ensemble is a ZooKeeper on some of the hosts h1, h2 and so on. Host hN gets the ID N.
type ensemble struct {
	*rig.Rig
	hosts   map[string]*rig.Host
	members []string
	release string
	writer  *writer
}

func (e *ensemble) file(members ...string) string {
	return fmt.Sprintf(ensembleFile, strings.Join(members, ", "), e.release)
}

func (e *ensemble) without(hosts ...string) []string {
	return slices.DeleteFunc(slices.Clone(e.members), func(member string) bool { return slices.Contains(hosts, member) })
}

func (e *ensemble) change(members ...string) rig.Result {
	result := e.Apply(e.file(members...))
	if result.Status == 0 {
		e.members = members
	}
	return result
}

// settled returns the servers by host, once all the members are healthy and one of them leads.
func (e *ensemble) settled() (servers map[string]client.Instance, leader string) {
	e.Await("a leader with all its followers", func() error {
		servers, leader = map[string]client.Instance{}, ""
		var roles []string
		for _, server := range decode[client.Cluster](e.Rig, "status", "infra").Services[0].Instances {
			servers[server.Host], roles = server, append(roles, server.State+" "+server.Role+" "+server.InstalledVersion)
			if answer, _ := ask(e.hosts[server.Host].IP, firstPort, "srvr"); server.Leader && strings.Contains(answer, "Mode: leader") {
				leader = server.Host
			}
		}
		want := append(slices.Repeat([]string{"healthy follower " + e.release}, len(e.members)-1), "healthy leader "+e.release)
		if slices.Sort(roles); !slices.Equal(roles, want) || leader == "" {
			return fmt.Errorf("the servers are %+v", servers)
		}
		return nil
	})
	return servers, leader
}

// verify has each member show that it knows the others, and has all that was ever acknowledged.
func (e *ensemble) verify() {
	e.settled()
	var lines, endpoints []string
	for _, member := range e.members {
		lines = append(lines, fmt.Sprintf("server.%s=%s:21814:21815:participant", member[1:], e.hosts[member].IP))
		endpoints = append(endpoints, e.hosts[member].IP+":"+firstPort)
	}
	e.Equal("the claim", record(e.Rig, "infra/ledger")["ZOOKEEPER"], strings.Join(endpoints, ",")+e.writer.parent)
	acknowledged := e.writer.awaitMore(e.Rig)
	for _, endpoint := range endpoints {
		e.Await(endpoint+" to answer", func() error {
			conn := connect(e.Rig, endpoint)
			defer conn.Close()
			lost, err := e.writer.lost(conn, acknowledged)
			if err != nil {
				return err
			}
			e.Equal("the writes that "+endpoint+" has lost", lost, []string(nil))
			config, _, err := conn.Get("/zookeeper/config")
			if err == nil {
				e.Equal("the members at "+endpoint, slices.Sorted(slices.Values(regexp.MustCompile(`server\.\S+`).FindAllString(string(config), -1))), lines)
			}
			return err
		})
	}
}

func (e *ensemble) moveTo(release string) {
	e.release = release
	e.change(e.members...).Succeeds()
	e.verify()
}

func TestAnEnsembleKeepsEveryWriteThroughItsLife(t *testing.T) {
	r := rig.New(t)
	e := &ensemble{Rig: r, hosts: map[string]*rig.Host{}, release: olderRelease}
	var addresses []string
	for _, name := range []string{"h1", "h2", "h3", "h4"} {
		e.hosts[name] = r.Join(name)
		addresses = append(addresses, e.hosts[name].IP+":"+firstPort)
	}
	e.change("h1").Succeeds()
	e.writer = startWriter(r, record(r, "infra/ledger")["ZOOKEEPER_CHROOT"], addresses...)
	e.verify()

	r.Step("it grows from one to three, and restarts nobody", func(*testing.T) {
		before, _ := e.settled()
		e.change("h1", "h2", "h3").Succeeds()
		e.verify()
		after, _ := e.settled()
		r.Equal("the first server's process", after["h1"].PID, before["h1"].PID)
	})

	r.Step("followers restart before their leader", func(*testing.T) {
		before, leader := e.settled()
		r.Howdah("restart", "infra", "--rolling", "--yes").Succeeds()
		e.verify()
		after, _ := e.settled()
		order := slices.SortedFunc(maps.Keys(after), func(a, b string) int { return after[a].StartedAt.Compare(after[b].StartedAt) })
		r.Equal("the last to restart", order[2], leader)
		for host, server := range after {
			r.Equal(host+" has restarted", server.StartedAt.After(before[host].StartedAt), true)
		}
	})

	r.Step("a dead leader is replaced, and no plan may cost the quorum meanwhile", func(*testing.T) {
		_, dead := e.settled()
		r.Kill(e.hosts[dead])
		e.writer.awaitMore(r)
		r.Howdah("restart", "infra", "--rolling", "--yes").Exits(1).Says("majority")
		e.change(e.without(e.without(dead)[0])...).Exits(1).Says("would lose its majority")
		r.Howdah("hosts", "remove", dead).Succeeds()
		e.change(append(e.without(dead), "h4")...).Succeeds()
		e.verify()
	})

	r.Step("a server that lost its data copies it again", func(*testing.T) {
		r.Howdah("stop", "infra/zookeeper", "--yes").Succeeds()
		r.Must(os.RemoveAll(filepath.Join(e.hosts[e.members[0]].Dir, "data/infra/zookeeper/server")))
		r.Howdah("start", "infra/zookeeper").Exits(1)
		r.Apply(e.file(e.members...), "--confirm", "rejoin:infra/zookeeper/server@"+e.members[0]).Succeeds()
		e.verify()
	})

	r.Step("an upgrade is rolled back, made again and finalised", func(*testing.T) {
		e.moveTo(newerRelease)
		e.moveTo(olderRelease)
		e.moveTo(newerRelease)
		r.Howdah("upgrade", "finalize", "infra", "--yes").Succeeds()
	})

	r.Step("it shrinks from three to one that did not lead", func(*testing.T) {
		_, leader := e.settled()
		e.change(e.without(leader)[0]).Succeeds()
		e.verify()
		r.Howdah("apply", "infra", "--yes").Succeeds().Says("No changes")
	})
}
