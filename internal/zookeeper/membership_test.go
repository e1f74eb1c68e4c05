package zookeeper

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"

	"howdah.dev/howdah/internal/capability"
)

func (p *peer) join() string {
	p.awaitServing()
	answer, err := Join(p.t.Context(), p.call(superPassword))
	check(p.t, err)
	return answer.Note
}

// dismiss has a peer leave, while some others are known to stay.
func (p *peer) dismiss(leaving *peer, staying ...*peer) (string, error) {
	call := p.call(superPassword)
	call.Scene = capability.Scene{Component: "server", Groups: [][]string{{"h" + strconv.Itoa(leaving.id)}}}
	for _, member := range append(staying, leaving) {
		call.Members = append(call.Members, capability.Member{
			Component: "server", Host: "h" + strconv.Itoa(member.id), ID: member.id, Healthy: member.process != nil, Leaving: member == leaving,
		})
	}
	answer, err := Leave(p.t.Context(), call)
	return answer.Note, err
}

func (p *peer) put(node string) {
	check(p.t, p.with(func(conn *zk.Conn) error { return create(conn, node) }))
}

// expect checks what the peer takes for the members, and that it has some nodes.
func (p *peer) expect(members []*peer, nodes ...string) {
	var want []string
	for _, member := range members {
		want = append(want, fmt.Sprintf("server.%d=%s:participant", member.id, member.address()))
	}
	check(p.t, p.with(func(conn *zk.Conn) error {
		r, err := readRoster(conn)
		if err != nil {
			return err
		}
		same(p.t, "the members", r.request(), want)
		for _, node := range nodes {
			if _, _, err := conn.Get(node); err != nil {
				return fmt.Errorf("%s: %w", node, err)
			}
		}
		return nil
	}))
}

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want one with %q", err, words)
	}
}

// byRole returns the leader and the followers, once all serve.
func byRole(peers []*peer) (leader *peer, followers []*peer) {
	peers[0].await("and its peers serve", func() bool {
		leader, followers = nil, nil
		for _, p := range peers {
			switch p.mode() {
			case "leader":
				leader = p
			case "follower":
				followers = append(followers, p)
			}
		}
		return leader != nil && len(followers) == len(peers)-1
	})
	return leader, followers
}

func TestMembersComeAndGoWithoutLosingAWrite(t *testing.T) {
	home := installZooKeeper(t)
	one, two, three := newPeer(t, 1), newPeer(t, 2), newPeer(t, 3)
	all := []*peer{one, two, three}

	t.Log("a founder is a member from the start, and cannot leave")
	one.found()
	one.start(home)
	same(t, "the note", one.join(), "already a member")
	one.put("/first")
	_, err := one.dismiss(one)
	refused(t, err, "it is the only member")

	t.Log("empty servers elect nobody, and a lone member can change its ports")
	one.kill()
	one.ports = "21819:21820"
	for _, p := range all[1:] {
		p.initEmpty(all...)
		p.start(home)
	}
	two.awaitFailedElection()
	three.awaitFailedElection()
	one.start(home)
	one.join()
	two.expect(all[:1], "/first")

	t.Log("a change of members needs the password")
	_, err = Join(t.Context(), two.call("another"))
	refused(t, err, "does not accept the super password")
	err = two.with(func(conn *zk.Conn) error {
		_, err := conn.Reconfig([]string{"server.1=" + one.address()}, -1)
		return err
	})
	same(t, "an anonymous change is forbidden", errors.Is(err, zk.ErrNoAuth), true)

	t.Log("nobody leaves on the strength of a server that has not joined, which can also restart before it does")
	same(t, "the note", two.join(), "the ensemble is now 1 2")
	same(t, "the note of a repeat", two.join(), "already a member")
	three.awaitServing()
	_, err = two.dismiss(one, two, three)
	refused(t, err, "server 3 on h3 has not joined")
	three.kill()
	three.start(home)
	three.join()
	one.expect(all)

	t.Log("a wiped member does not make a majority with one that missed a write")
	leader, followers := byRole(all)
	stale, wiped := followers[0], followers[1]
	stale.kill()
	leader.put("/second")
	leader.kill()
	wiped.kill()
	wiped.initEmpty(all...)
	stale.start(home)
	wiped.start(home)
	wiped.awaitFailedElection()
	stale.awaitFailedElection()
	leader.start(home)
	same(t, "the note", wiped.join(), "already a member")
	wiped.expect(all, "/first", "/second")

	t.Log("a follower moves to another address, and the leader to other ports")
	leader, followers = byRole(all)
	moved := followers[0]
	moved.kill()
	moved.ip, _, err = net.SplitHostPort(unusedAddress(t))
	check(t, err)
	moved.start(home)
	moved.join()
	leader.expect(all)
	leader.ports = "21821:21822"
	leader.join()
	moved.expect(all)

	t.Log("the leader leaves, returns with its data, and leaves again when it is dead")
	leader, followers = byRole(all)
	_, err = followers[0].dismiss(leader, followers...)
	check(t, err)
	leader.kill()
	followers[1].put("/third")
	followers[1].expect(followers)
	write(t, leader.conf, "members", fmt.Sprintf("server.%d=%s\n", followers[0].id, followers[0].address()))
	leader.start(home)
	leader.join()
	leader.expect(all, "/third")
	leader.kill()
	for range 2 {
		_, err = followers[0].dismiss(leader, followers...)
		check(t, err)
	}
	followers[0].expect(followers, "/first", "/second", "/third")

	for _, p := range all {
		same(t, "a log has the password", strings.Contains(read(t, p.conf, "log"), superPassword), false)
	}
}

func TestARosterIsReadOrRefused(t *testing.T) {
	r, err := parseRoster("server.10=b:1:2:observer\nserver.2=[0:0:0:0:0:0:0:1]:1:2:participant;c:3\nversion=a00000001")
	check(t, err)
	same(t, "the version", r.version, 0xa00000001)
	same(t, "the request", r.request(), []string{"server.2=[0:0:0:0:0:0:0:1]:1:2:participant", "server.10=b:1:2:observer"})
	matches := func(line string) bool { return sameLine("[0:0:0:0:0:0:0:1]:1:2:participant", line) }
	same(t, "the line that matches", slices.IndexFunc([]string{"", "[::2]:1:2:participant", "[::1]:1:3:participant", "[::1]:1:2:participant"}, matches), 3)

	_, err = parseRoster("")
	refused(t, err, "standalone")
	_, err = parseRoster("server.1=a:1:2:participant\ngroup.1=1\nversion=1")
	refused(t, err, `"group.1=1"`)
}
