package discovery

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"howdah.dev/howdah/test/rig"
)

const writePause = 20 * time.Millisecond

// writer keeps creating nodes, and remembers those that the ensemble acknowledged.
type writer struct {
	parent string

	mu           sync.Mutex
	acknowledged []string
}

func startWriter(r *rig.Rig, parent string, addresses ...string) *writer {
	w, conn := &writer{parent: parent}, connect(r, addresses...)
	var running sync.WaitGroup
	ctx := r.T.Context()
	context.AfterFunc(ctx, conn.Close)
	r.T.Cleanup(running.Wait)
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(writePause) {
			// A lost write would give its number to a later one, so a number that repeats shows it too.
			if node, err := conn.Create(parent+"/entry-", nil, zk.FlagSequence, zk.WorldACL(zk.PermAll)); err == nil {
				w.mu.Lock()
				w.acknowledged = append(w.acknowledged, path.Base(node))
				w.mu.Unlock()
			}
		}
	})
	return w
}

func (w *writer) written() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.acknowledged)
}

// awaitMore returns all that has been acknowledged, once that includes something new.
func (w *writer) awaitMore(r *rig.Rig) []string {
	before := len(w.written())
	r.Await("another write", func() error {
		if len(w.written()) == before {
			return errors.New("none is acknowledged")
		}
		return nil
	})
	return w.written()
}

// lost returns those of some acknowledged nodes that a server lacks.
func (w *writer) lost(conn *zk.Conn, acknowledged []string) (lost []string, err error) {
	if _, err := conn.Sync(w.parent); err != nil {
		return nil, err
	}
	children, _, err := conn.Children(w.parent)
	kept := map[string]bool{}
	for _, name := range children {
		kept[name] = true
	}
	for _, name := range acknowledged {
		if !kept[name] {
			lost = append(lost, name)
		}
		delete(kept, name)
	}
	return lost, err
}
