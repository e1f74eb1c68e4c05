package mpack

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"
)

// Build writes the archive of the pack in dir, which may be ".". The same files
// always give the same bytes. Links become copies, shared-files.json is applied,
// and the clutter of version control and editors is left out.
//
// The pack passes the checks of an upload under DefaultLimits. All but that of the
// compressed size are made before anything is written. Refusals name files by their path in the pack.
func Build(w io.Writer, tree fs.FS, dir string) (Manifest, error) {
	manifest, err := build(w, tree, path.Clean(dir))
	if err != nil && CodeOf(err) == "" {
		err = fmt.Errorf("cannot build the pack in %s: %w", dir, err)
	}
	return manifest, err
}

func build(w io.Writer, files fs.FS, dir string) (Manifest, error) {
	content, err := readDocument(files, path.Join(dir, ManifestFile))
	if err != nil {
		return Manifest{}, eachRefusal(err, func(refusal *Error) { refusal.File = ManifestFile })
	}
	wrapper, err := wrapperFor(content)
	if err != nil {
		return Manifest{}, err
	}
	source := &sourcePack{
		files: files, wrapper: wrapper, origins: map[string]string{},
		tree: newTree(&quota{limits: DefaultLimits}), visited: quota{limits: DefaultLimits},
	}
	manifest, listed, err := source.check(dir, content)
	if err != nil {
		return Manifest{}, err
	}
	archive := newArchiveWriter(w, gzip.DefaultCompression)
	for _, file := range listed {
		if err := archive.begin(source.wrapper+"/"+file.Path, file); err != nil {
			return Manifest{}, err
		}
		if err := copyFrom(archive, files, source.origins[file.Path]); err != nil {
			return Manifest{}, err
		}
	}
	return manifest, archive.finish()
}

// wrapperFor names the top directory of a pack's archive.
func wrapperFor(content []byte) (string, error) {
	if older := openOlder(content); older != nil {
		name, version := older.identity()
		return name + "-" + version, older.err()
	}
	manifest, err := ParseManifest(content)
	return manifest.Name + "-" + manifest.Version, err
}

// check gathers the files and judges them as an upload would. They have no digests. An older
// pack keeps its stray ones, so that its folder and its archive read alike.
func (s *sourcePack) check(dir string, manifest []byte) (Manifest, []File, error) {
	dir, _, err := resolve(s.files, ".", dir)
	if err != nil {
		return Manifest{}, nil, err
	}
	if err := s.gather(dir, "", nil); err != nil {
		return Manifest{}, nil, err
	}
	if err := s.addShared(); err != nil {
		return Manifest{}, nil, err
	}
	found, err := s.tree.settle()
	if err != nil {
		return Manifest{}, nil, err
	}
	found.manifest.content = manifest
	p, err := found.pack()
	if err != nil {
		return Manifest{}, nil, err
	}
	return p.Manifest, found.files, nil
}

// BundleMember is a built archive on disk, at File, and the release that it holds.
type BundleMember struct{ Name, Version, File string }

// BuildBundle writes a bundle of archives, and checks them first as an upload would.
// The same archives, in any order, always give the same bytes.
func BuildBundle(w io.Writer, members []BundleMember) error {
	err := buildBundle(w, slices.SortedFunc(slices.Values(members), func(a, b BundleMember) int {
		return cmp.Compare(a.path(), b.path())
	}))
	if err != nil && CodeOf(err) == "" {
		err = fmt.Errorf("cannot build the bundle: %w", err)
	}
	return err
}

func (m BundleMember) path() string {
	return membersDir + "/" + m.Name + "-" + m.Version + archiveSuffix
}

func buildBundle(w io.Writer, members []BundleMember) error {
	digests := startLane(func(error) {}) // Neither a hash nor io.Discard fails.
	defer digests.stop()
	scanner, shared := newScanner(context.Background(), digests), &quota{limits: DefaultLimits}
	index := bundleIndex{header: header{SchemaVersion: 1}, Packs: []listedMember{}}
	sizes := make([]int64, len(members))
	for i, member := range members {
		p, err := member.read(scanner, shared)
		if err != nil {
			return inMember(member.File, err)
		}
		listed := listedMember{Name: member.Name, Version: member.Version, Path: member.path(), Digest: p.Digest}
		if err := listed.check(p.Digest, p, nil); err != nil {
			return err
		}
		index.Packs, sizes[i] = append(index.Packs, listed), p.Size
	}
	content, err := Canonical(index)
	if err != nil {
		return err
	}
	if _, err := parseBundle(content); err != nil {
		return err
	}
	archive := newArchiveWriter(w, gzip.NoCompression) // The members are compressed already.
	if err := archive.begin(bundleFile, File{Size: int64(len(content))}); err != nil {
		return err
	}
	if _, err := archive.Write(content); err != nil {
		return err
	}
	for i, member := range members {
		if err := archive.begin(member.path(), File{Size: sizes[i]}); err != nil {
			return err
		}
		if err := copyFrom(archive, os.DirFS(filepath.Dir(member.File)), filepath.Base(member.File)); err != nil {
			return err
		}
	}
	return archive.finish()
}

func (m BundleMember) read(s *scanner, shared *quota) (*Pack, error) {
	file, err := os.Open(m.File)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	counted := &boundedWriter{to: sum}
	p, err := s.scanPack(io.TeeReader(file, counted), io.Discard, shared)
	if err != nil {
		return nil, err
	}
	p.identify(hexSum(sum), counted.size)
	return p, nil
}

// archiveWriter writes a tar.gz that records nothing of when, where or by whom it was made.
// Its compressor is the one that go.mod pins, so the version of Go does not change the bytes.
type archiveWriter struct {
	*tar.Writer
	gzip *gzip.Writer
}

func newArchiveWriter(w io.Writer, level int) archiveWriter {
	compressor, _ := gzip.NewWriterLevel(&boundedWriter{to: w}, level) // The levels are constants.
	compressor.ModTime = time.Unix(0, 0)
	return archiveWriter{tar.NewWriter(compressor), compressor}
}

func (a archiveWriter) begin(name string, file File) error {
	return a.WriteHeader(&tar.Header{
		Format: tar.FormatPAX, Typeflag: tar.TypeReg, Name: name, Size: file.Size, Mode: int64(file.mode()), ModTime: time.Unix(0, 0),
	})
}

func (a archiveWriter) finish() error { return cmp.Or(a.Close(), a.gzip.Close()) }

// boundedWriter refuses an archive that is too large to upload.
type boundedWriter struct {
	to   io.Writer
	size int64
}

func (b *boundedWriter) Write(p []byte) (int, error) {
	b.size += int64(len(p))
	if err := DefaultLimits.checkCompressed(b.size); err != nil {
		return 0, err
	}
	return b.to.Write(p)
}
