package mpack

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// node is an entry of an archive: a directory, a regular file or a link.
type node struct {
	name   string // in the archive
	parent *node

	children map[string]*node // of a directory
	implied  bool             // a directory that has no entry of its own
	listing  bool             // a directory that is being listed

	file    *File
	content []byte // of a file that may be the manifest

	link *link
}

type link struct {
	target    string
	hard      bool // the target is then relative to the top of the archive
	resolving bool
	resolved  *node
}

func newDirectory() *node { return &node{children: map[string]*node{}} }

func (n *node) isDirectory() bool { return n.children != nil }

// tree holds the entries of one archive. Nothing of it is ever on disk, so no
// entry can be written through a link.
type tree struct {
	top              *node
	quota            *quota
	entries, implied int
	// tops counts the children of top, but for those of macOS.
	tops int
}

func newTree(q *quota) *tree { return &tree{top: newDirectory(), quota: q} }

func badEntry(name, format string, args ...any) error {
	name = strings.ToValidUTF8(fmt.Sprintf("%.*s", longestPath, name), "\ufffd")
	return Errorf(InvalidArchive, "the archive's entry %q %s", name, fmt.Sprintf(format, args...)).With("path", name)
}

// count takes an entry, and a file's size, from the quota.
func (t *tree) count(name string, file *File) error {
	t.entries++
	if err := t.quota.takeEntry(t.entries); err != nil || file == nil {
		return err
	}
	return t.quota.takeBytes(name, file.Size)
}

func checkEntryName(name string) error {
	if !ValidPath(name) {
		return badEntry(name, "must have %s", pathForm.words)
	}
	return nil
}

// add counts an entry and puts it in its place.
func (t *tree) add(name string, n *node) error {
	if err := cmp.Or(checkEntryName(name), t.count(name, n.file)); err != nil {
		return err
	}
	parent, err := t.makeParents(name)
	if err != nil {
		return err
	}
	switch other := parent.children[path.Base(name)]; {
	case other == nil:
		t.attach(parent, name, n)
	case other.implied && n.isDirectory():
		other.implied = false
	case other.implied:
		return badEntry(name, "is not a directory, but has other entries beneath it")
	default:
		return badEntry(name, "is given twice")
	}
	return nil
}

func (t *tree) attach(parent *node, name string, n *node) {
	n.name, n.parent = name, parent
	parent.children[path.Base(name)] = n
	if parent == t.top && !fromMacOS(name) {
		t.tops++
	}
}

func (t *tree) makeParents(name string) (*node, error) {
	parent := t.top
	for start, end := 0, 0; end < len(name); end++ {
		if name[end] != '/' {
			continue
		}
		child := parent.children[name[start:end]]
		switch {
		case child == nil:
			// These are not entries, but a few long paths imply very many.
			if t.implied++; t.implied-longestPath > t.quota.limits.Entries {
				return nil, Errorf(UploadLimit, "the archive has more than the limit of %d directories", t.quota.limits.Entries)
			}
			child = newDirectory()
			child.implied = true
			t.attach(parent, name[:end], child)
		case child.link != nil:
			return nil, badEntry(name, "lies beneath the link %q", child.name)
		case child.file != nil:
			return nil, badEntry(name, "lies beneath the file %q", child.name)
		}
		parent, start = child, end+1
	}
	return parent, nil
}

// follow returns the file or directory that n is or leads to.
func (t *tree) follow(n *node) (*node, error) {
	l := n.link
	switch {
	case l == nil:
		return n, nil
	case l.resolved != nil:
		return l.resolved, nil
	case l.resolving:
		return nil, badEntry(n.name, "is a link that leads back to itself")
	}
	l.resolving = true
	at := n.parent
	if l.hard {
		at = t.top
	}
	for part := range strings.SplitSeq(l.target, "/") {
		next := at.children[part]
		switch {
		case !at.isDirectory():
		case part == "" || part == ".":
			continue
		case part == ".." && at == t.top:
			return nil, badEntry(n.name, "is a link to %q, which is outside the archive", l.target)
		case part == "..":
			next = at.parent
		}
		if next == nil {
			return nil, badEntry(n.name, "is a link to %q, which is not in the archive", l.target)
		}
		var err error
		if at, err = t.follow(next); err != nil {
			return nil, err
		}
	}
	if l.hard && at.isDirectory() {
		return nil, badEntry(n.name, "is a hard link to a directory")
	}
	l.resolved = at
	return at, nil
}

// find returns what a path leads to, or nil. All links must have been followed before.
func (n *node) find(name string) *node {
	for part := range strings.SplitSeq(name, "/") {
		if n = n.children[part]; n == nil {
			return nil
		}
		if n.link != nil {
			n = n.link.resolved
		}
	}
	return n
}

// list returns the files sorted by path, with a copy for each link, and takes the copies from the quota.
func (t *tree) list() ([]File, error) {
	files := make([]File, 0, t.entries)
	var visit func(dir *node, prefix string, copied bool) error
	visit = func(dir *node, prefix string, copied bool) error {
		dir.listing = true
		defer func() { dir.listing = false }()
		for _, base := range slices.Sorted(maps.Keys(dir.children)) {
			child, name := dir.children[base], prefix+base
			found, err := t.follow(child)
			switch {
			case err != nil:
			case found.listing:
				err = badEntry(name, "leads through a link to a directory that holds the link")
			case copied:
				err = cmp.Or(checkEntryName(name), t.count(name, found.file))
			case child.link != nil && found.file != nil:
				err = t.quota.takeBytes(name, found.file.Size)
			}
			if err != nil {
				return err
			}
			if found.file != nil {
				files = append(files, *found.file)
				files[len(files)-1].Path = name
			} else if err := visit(found, name+"/", copied || child.link != nil); err != nil {
				return err
			}
		}
		return nil
	}
	if err := visit(t.top, "", false); err != nil {
		return nil, err
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files, nil
}
