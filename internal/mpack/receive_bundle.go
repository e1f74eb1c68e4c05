package mpack

import (
	"bytes"
	"io"
	"path"
	"strings"
)

// member is a file of the upload that has been read as an archive.
type member struct {
	node    *node
	spool   *spool
	pack    *Pack
	problem error
}

// readFile takes a regular file of the upload.
func (r *receiver) readFile(n *node, content io.Reader) error {
	if memberPath, listed, ok := r.mayBeMember(n); ok {
		magic, err := io.ReadAll(io.LimitReader(content, int64(len(gzipMagic))))
		if err != nil {
			return err
		}
		if content = io.MultiReader(bytes.NewReader(magic), content); string(magic) == gzipMagic {
			return r.readMember(n, content, memberPath, listed)
		}
	}
	if err := r.outer.index(n, content); err != nil || n.content == nil || path.Base(n.name) != bundleFile {
		return err
	}
	var err error
	r.index, err = parseBundle(n.content)
	r.indexDir = n.parent
	if n.parent != r.outer.tree.top {
		return nil // The directory may yet prove to be just one of a pack's.
	}
	r.upload.unwanted.Store(true)
	return err
}

// mayBeMember reports whether the entries so far allow a file to be a member, and if
// so its path in the bundle and, if the index has been read, what that says of it.
func (r *receiver) mayBeMember(n *node) (memberPath string, listed *listedMember, ok bool) {
	top := r.outer.tree.top
	first, rest, _ := strings.Cut(n.name, "/")
	for _, at := range []struct {
		root *node
		path string
	}{{top, n.name}, {top.children[first], rest}} {
		manifest := at.root.children[ManifestFile]
		if _, ok := beneath(membersDir, at.path); !ok || !r.outer.tree.mayBeRoot(at.root) || manifest != nil && !manifest.isDirectory() {
			continue
		}
		if r.index == nil || r.indexDir != at.root {
			return at.path, nil, true
		} else if listed, ok := r.index.listed(at.path); ok {
			return at.path, &listed, true
		}
	}
	return "", nil, false
}

// readMember reads a file as a pack's archive. Its problems count only once the
// index lists it, except that a limit always ends the upload.
func (r *receiver) readMember(n *node, content io.Reader, memberPath string, listed *listedMember) (err error) {
	if len(r.members) == mostMembers {
		return tooManyMembers()
	}
	if err := r.limits.checkCompressed(n.file.Size); err != nil {
		return inMember(memberPath, err)
	}
	m := &member{node: n}
	if m.spool, err = r.newSpool(); err != nil {
		return err
	}
	if r.inner == nil {
		r.inner = newScanner(r.ctx, r.fileLane)
		r.upload.doubtful.Store(true)
	}
	content = r.memberLane.tee(content, m.spool)
	m.pack, m.problem = r.inner.scanPack(content, m.spool.cache, &r.shared)
	if CodeOf(m.problem) == UploadLimit || m.problem != nil && listed != nil && !r.inner.damaged {
		return inMember(memberPath, m.problem)
	}
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	r.memberLane.wait()
	n.file.Digest = m.spool.digest()
	r.members = append(r.members, m)
	if m.problem == nil {
		m.pack.identify(n.file.Digest, n.file.Size)
		m.spool.flush()
		r.fail(r.inner.cache.Flush())
	}
	if listed != nil {
		return listed.check(n.file.Digest, m.pack, m.problem)
	}
	return nil
}

func (r *receiver) finishBundle(upload *Upload, found *contents) (*Upload, []*spool, error) {
	index, err := parseBundle(found.manifest.content)
	if err != nil {
		return nil, nil, err
	}
	read := map[*node]*member{}
	for _, m := range r.members {
		read[m.node] = m
	}
	var kept []*spool
	for _, listed := range index.Packs {
		n := found.root.find(listed.Path)
		if n == nil || n.file == nil || n.name != path.Join(found.root.name, listed.Path) {
			return nil, nil, Errorf(InvalidManifest, "the bundle has no regular file %s", listed.Path).
				At(bundleFile, listed.line).With("member", listed.Path)
		}
		m := read[n]
		if m == nil {
			m = &member{problem: unreadable(errNotGzip)}
		}
		if err := listed.check(n.file.Digest, m.pack, m.problem); err != nil {
			return nil, nil, err
		}
		upload.Packs, kept = append(upload.Packs, m.pack), append(kept, m.spool)
	}
	return upload, kept, nil
}
