package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"
)

const (
	// callsAtOnce lets the server write many deletions with one flush of its log.
	callsAtOnce = 64
	// mostRounds ends a race with a client whose nodes cannot be closed to new children.
	mostRounds = 50
)

// Create makes a claim's znode, persistent, empty and open to everyone, and its provider's
// chroot if that is missing. It leaves one that exists as it is.
func Create(ctx context.Context, with map[string]string) error {
	return onClaim(ctx, "create", with, create)
}

// Delete removes a claim's znode and all below it. One that is missing counts as removed.
func Delete(ctx context.Context, with map[string]string) error {
	return onClaim(ctx, "delete", with, func(conn *zk.Conn, node string) error { return remove(conn, []string{node}) })
}

func onClaim(ctx context.Context, verb string, with map[string]string, work func(conn *zk.Conn, node string) error) error {
	p, err := claimedPlace(with)
	if err == nil {
		err = withSession(ctx, p.addresses(), patience, func(conn *zk.Conn) error { return work(conn, p.path) })
	}
	if err != nil {
		return fmt.Errorf("cannot %s the znode %s: %w", verb, with[connectArgument], err)
	}
	return nil
}

func create(conn *zk.Conn, node string) error {
	_, err := conn.Create(node, []byte{}, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
	switch {
	case errors.Is(err, zk.ErrNodeExists):
		return nil
	case errors.Is(err, zk.ErrNoNode):
		if err := create(conn, path.Dir(node)); err != nil {
			return err
		}
		return create(conn, node)
	case errors.Is(err, zk.ErrNoAuth):
		// The server checks the parent's ACL before it looks for the node.
		if exists, _, _ := conn.Exists(node); exists {
			return nil
		}
		return forbidden(path.Dir(node))
	}
	return err
}

// remove deletes subtrees a level at a time. A node that has children again in a later
// round is being written to, and is then closed to new ones.
func remove(conn *zk.Conn, nodes []string) error {
	for round := 0; len(nodes) > 0; round++ {
		if round == mostRounds {
			return fmt.Errorf("a client keeps creating nodes below %s; stop it and try again", nodes[0])
		}
		children := make([][]string, len(nodes))
		group, failed := errgroup.WithContext(context.Background())
		group.SetLimit(callsAtOnce)
		for i := 0; i < len(nodes) && failed.Err() == nil; i++ {
			group.Go(func() (err error) {
				var gone bool
				if gone, children[i], err = removeLeaf(conn, nodes[i]); gone {
					nodes[i] = ""
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if err := remove(conn, slices.Concat(children...)); err != nil {
			return err
		}
		nodes = slices.DeleteFunc(nodes, func(node string) bool { return node == "" })
	}
	return nil
}

// removeLeaf deletes a node, or returns the children that prevent it.
func removeLeaf(conn *zk.Conn, node string) (gone bool, children []string, err error) {
	const anyVersion = -1
	guard := path.Dir(node)
	if err = conn.Delete(node, anyVersion); errors.Is(err, zk.ErrNotEmpty) {
		// This keeps writers out, and lifts a fence such as a ResourceManager's. If refused, the deletes tell.
		_, _ = conn.SetACL(node, zk.WorldACL(zk.PermAll&^zk.PermCreate), anyVersion)
		guard = node
		if children, _, err = conn.Children(node); err == nil {
			for i, name := range children {
				children[i] = node + "/" + name
			}
			return false, children, nil
		}
	}
	switch {
	case err == nil, errors.Is(err, zk.ErrNoNode):
		return true, nil, nil
	case errors.Is(err, zk.ErrNoAuth):
		return false, nil, forbidden(guard)
	}
	return false, nil, fmt.Errorf("at %s: %w", node, err)
}

func forbidden(node string) error {
	return fmt.Errorf("the ACL of %s forbids it; have its owner open it to world:anyone, and try again", node)
}
