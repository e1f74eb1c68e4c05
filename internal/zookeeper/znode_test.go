package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/google/uuid"

	"howdah.dev/howdah/internal/render"
)

var openToAll = zk.WorldACL(zk.PermAll)

// claim creates a new one from a provider's ZOOKEEPER, and returns its path and the arguments that delete it.
func claim(t *testing.T, provider string) (node string, with map[string]string) {
	t.Helper()
	record, err := Znodes.Record(render.Record{keyConnect: provider}, uuid.NewString())
	check(t, err)
	check(t, Create(t.Context(), Znodes.Create(record).With))
	return Znodes.Place(record), Znodes.Delete(record).With
}

func (e *ensemble) add(t *testing.T, nodes ...string) {
	t.Helper()
	for batch := range slices.Chunk(nodes, 500) {
		var requests []any
		for _, node := range batch {
			requests = append(requests, &zk.CreateRequest{Path: node, Acl: openToAll})
		}
		_, err := e.Multi(requests...)
		check(t, err)
	}
}

func (e *ensemble) has(t *testing.T, node string) bool {
	t.Helper()
	exists, _, err := e.Exists(node)
	check(t, err)
	return exists
}

func TestWithARealServer(t *testing.T) {
	e := startEnsemble(t)
	for name, test := range map[string]func(*testing.T){
		"create":             e.testCreate,
		"delete":             e.testDelete,
		"many children":      e.testManyChildren,
		"writers":            e.testWriters,
		"protected nodes":    e.testProtectedNodes,
		"other paths":        e.testOtherPaths,
		"some servers fail":  e.testSomeServersFail,
		"a lost connection":  e.testLostConnection,
		"ZooKeeper's client": e.testJavaClient,
	} {
		t.Run(name, test)
	}
}

func (e *ensemble) testCreate(t *testing.T) {
	node, with := claim(t, e.address+"/new/chroot")
	data, stat, err := e.Get(node)
	check(t, err)
	acl, _, err := e.GetACL(node)
	check(t, err)
	same(t, "data, owner and ACL", []any{string(data), stat.EphemeralOwner, acl}, []any{"", int64(0), openToAll})

	e.add(t, node+"/kept")
	_, err = e.SetACL("/new/chroot", zk.WorldACL(zk.PermRead), -1)
	check(t, err)
	check(t, Create(t.Context(), with))
	same(t, "a child after a second call", e.has(t, node+"/kept"), true)
	wantError(t, Create(t.Context(), map[string]string{connectArgument: e.address + "/new/chroot" + testPath}), "the ACL of /new/chroot forbids")
}

func (e *ensemble) testDelete(t *testing.T) {
	node, with := claim(t, e.address+"/team")
	other, _ := claim(t, e.address+"/team")
	e.add(t, node+"/a", node+"/a/b", node+"/a/b/é ü", node+"-lookalike", other+"/a")
	_, err := e.Create(node+"/a/live", nil, zk.FlagEphemeral, openToAll)
	check(t, err)
	check(t, Delete(t.Context(), with))
	check(t, Delete(t.Context(), with))
	same(t, "what is left", []bool{e.has(t, node), e.has(t, node+"-lookalike"), e.has(t, other+"/a")}, []bool{false, true, true})
}

// Their names add up to more than a Java client takes in one answer.
func (e *ensemble) testManyChildren(t *testing.T) {
	node, with := claim(t, e.address)
	var nodes []string
	for i := range 5000 {
		child := fmt.Sprintf("%s/%0400d", node, i)
		nodes = append(nodes, child, child+"/leaf")
	}
	e.add(t, nodes...)
	check(t, Delete(t.Context(), with))
	same(t, "it is left", e.has(t, node), false)
}

func (e *ensemble) testWriters(t *testing.T) {
	node, with := claim(t, e.address)
	e.add(t, node+"/queue")
	var writing, ended sync.WaitGroup
	conn := e.session(t)
	ctx, stop := context.WithCancel(t.Context())
	for range 2 * callsAtOnce {
		writing.Add(1)
		wrote := sync.OnceFunc(writing.Done)
		ended.Go(func() {
			for ctx.Err() == nil {
				_, _ = conn.Create(node+"/queue/item-", nil, zk.FlagSequence, openToAll) // it is meant to fail in the end
				wrote()
			}
		})
	}
	writing.Wait()
	err := Delete(t.Context(), with)
	stop()
	ended.Wait()
	check(t, err)
	same(t, "it is left", e.has(t, node), false)
}

func (e *ensemble) testProtectedNodes(t *testing.T) {
	node, with := claim(t, e.address)
	owner := e.session(t)
	check(t, owner.AddAuth("digest", []byte("app:password")))
	for _, name := range []string{"/leaf", "/own", "/own/child"} {
		_, err := owner.Create(node+name, nil, zk.FlagPersistent, zk.DigestACL(zk.PermAll, "app", "password"))
		check(t, err)
	}
	wantError(t, Delete(t.Context(), with), "the ACL of "+node+"/own forbids")
	// This is how a ResourceManager fences its store.
	_, err := owner.SetACL(node+"/own", zk.WorldACL(zk.PermRead|zk.PermWrite|zk.PermAdmin), -1)
	check(t, err)
	check(t, Delete(t.Context(), with))
	same(t, "it is left", e.has(t, node), false)
}

func (e *ensemble) testOtherPaths(t *testing.T) {
	e.add(t, "/app", "/znode-app", testPath, testPath+"/child")
	for _, path := range []string{"", "/", "/zookeeper", "/zookeeper" + testPath, "/app", "/znode-app", testPath + "/child", testPath + "/..", testPath + "/"} {
		for _, call := range []func(context.Context, map[string]string) error{Create, Delete} {
			wantError(t, call(t.Context(), map[string]string{connectArgument: e.address + path}), "path")
		}
	}
	same(t, "what is left", []bool{e.has(t, "/app"), e.has(t, "/znode-app"), e.has(t, testPath+"/child")}, []bool{true, true, true})
}

func (e *ensemble) testSomeServersFail(t *testing.T) {
	refusing, silent := unusedAddress(t), reserve(t).Addr().String()
	node, _ := claim(t, refusing+","+silent+","+e.address)
	same(t, "it exists", e.has(t, node), true)
}

func (e *ensemble) testLostConnection(t *testing.T) {
	attempts := 0
	err := withSession(t.Context(), []string{e.address}, patience, func(conn *zk.Conn) error {
		if attempts++; attempts == 1 {
			conn.Close()
		}
		return create(conn, "/second-try")
	})
	check(t, err)
	same(t, "attempts, and the node", []any{attempts, e.has(t, "/second-try")}, []any{2, true})
}

func (e *ensemble) testJavaClient(t *testing.T) {
	node, with := claim(t, e.address)
	if output, err := e.java(t, "ZooKeeperMain", "-server", with[connectArgument], "create", "/mine").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	same(t, "its node is below the claim", e.has(t, node+"/mine"), true)
}

func TestAnEnsembleThatIsGoneEndsTheCall(t *testing.T) {
	address := unusedAddress(t)
	err := withSession(t.Context(), []string{address}, 0, func(*zk.Conn) error { return nil })
	same(t, "it is unreachable", errors.Is(err, ErrUnreachable), true)
	wantError(t, err, address+": connect: connection refused")

	silent := reserve(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		if socket, err := silent.Accept(); err == nil {
			t.Cleanup(func() { _ = socket.Close() })
		}
	}()
	err = Delete(ctx, map[string]string{connectArgument: silent.Addr().String() + testPath})
	same(t, "it was cancelled", errors.Is(err, context.Canceled), true)
}
