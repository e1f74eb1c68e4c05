package mpack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/local/mirror"
	"howdah.dev/howdah/internal/local/safedir"
)

const (
	archiveSuffix    = ".tar.gz"
	cacheSuffix      = ".cache"
	temporaryPattern = "incoming-*.tmp"
	// parallelSyncs lets the file system commit many small archives together.
	parallelSyncs = 32
)

// Shelf is a directory of packs' archives, named by digest. Beside each is a cache
// of its small files, which is checked when read and made again if it is wrong.
// A Shelf is safe for concurrent use, but a directory must have only one.
type Shelf struct {
	dir    string
	limits Limits
	mirror mirror.Mirror
	// naming is held to add or remove a name.
	naming sync.Mutex
	// recaching is held to make a cache again, and is taken before naming.
	recaching sync.Mutex
}

// Stored describes an archive on a shelf.
type Stored struct {
	Digest string
	Size   int64
}

// OpenShelf creates dir if need be, and clears the temporary files that a crash left.
// A limit of zero stands for its default.
func OpenShelf(dir string, limits Limits) (*Shelf, error) {
	if err := prepareShelf(dir); err != nil {
		return nil, fmt.Errorf("cannot open the directory of archives: %w", err)
	}
	return &Shelf{dir: dir, limits: limits.orDefault(), mirror: mirror.None}, nil
}

// MirrorTo has a second copy of each archive kept, from which a missing one is made good. Call it before any use.
func (s *Shelf) MirrorTo(m mirror.Mirror) { s.mirror = m }

// Limits returns the bounds on an upload, with their defaults filled in. An archive
// that is stored can be read whatever they are.
func (s *Shelf) Limits() Limits { return s.limits }

func prepareShelf(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	leftovers, err := fs.Glob(os.DirFS(dir), temporaryPattern)
	for _, name := range leftovers {
		err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
	}
	if err != nil {
		return err
	}
	return safedir.Sync(filepath.Join(dir, ".."))
}

func (s *Shelf) archivePath(digest string) string { return filepath.Join(s.dir, digest+archiveSuffix) }
func (s *Shelf) cachePath(digest string) string   { return filepath.Join(s.dir, digest+cacheSuffix) }

// keep gives spools their names: all of them, or after an error none that is new.
func (s *Shelf) keep(spools []*spool) (err error) {
	var syncs errgroup.Group
	syncs.SetLimit(parallelSyncs)
	for _, one := range spools {
		syncs.Go(one.archive.Sync)
	}
	if err := syncs.Wait(); err != nil {
		return err
	}
	s.naming.Lock()
	defer s.naming.Unlock()
	var added, paths []string
	defer func() {
		if err != nil {
			for _, digest := range added {
				_ = s.remove(digest)
			}
		}
	}()
	for _, one := range spools {
		digest := one.digest()
		if _, err := os.Lstat(s.archivePath(digest)); errors.Is(err, fs.ErrNotExist) {
			added = append(added, digest)
		}
		if err := os.Rename(one.archive.Name(), s.archivePath(digest)); err != nil {
			return err
		}
		if err := os.Rename(one.cache.Name(), s.cachePath(digest)); err != nil {
			return err
		}
		paths = append(paths, s.archivePath(digest))
	}
	if err := safedir.Sync(s.dir); err != nil {
		return err
	}
	return s.mirror.Save(paths...)
}

// Verify checks that a pack's archive is there and has its size. It reads no content.
func (s *Shelf) Verify(ctx context.Context, p *Pack) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.verify(p)
}

func (s *Shelf) verify(p *Pack) error {
	if err := s.mirror.Sync(s.archivePath(p.Digest)); err != nil {
		return lost(p, err)
	}
	switch info, err := os.Stat(s.archivePath(p.Digest)); {
	case err != nil:
		return lost(p, err)
	case info.Size() != p.Size:
		return lost(p, fmt.Errorf("it has %d bytes instead of %d", info.Size(), p.Size))
	}
	return nil
}

// lost does not wrap its cause, so that a missing archive is never taken for a file that the pack lacks.
func lost(p *Pack, cause error) error {
	return Errorf(StorageFailure, "cannot read the stored archive of %s: %v; upload it again to repair it", p.ID(), cause).
		With("archive_digest", p.Digest)
}

// Remove deletes an archive, if it is there.
func (s *Shelf) Remove(archiveDigest string) error {
	if !digest.Valid(archiveDigest) {
		return fmt.Errorf("cannot remove the archive %q: that is not a digest", archiveDigest)
	}
	s.naming.Lock()
	defer s.naming.Unlock()
	if err := errors.Join(s.mirror.Drop(s.archivePath(archiveDigest)), s.remove(archiveDigest)); err != nil {
		return fmt.Errorf("cannot remove an archive: %w", err)
	}
	return nil
}

// remove takes the cache first, since List would not show one without its archive.
func (s *Shelf) remove(digest string) error {
	var failures error
	for _, file := range []string{s.cachePath(digest), s.archivePath(digest)} {
		if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// List returns the archives, sorted by digest.
func (s *Shelf) List() ([]Stored, error) {
	s.naming.Lock()
	defer s.naming.Unlock()
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, fmt.Errorf("cannot list the archives: %w", err)
	}
	var all []Stored
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), archiveSuffix); ok && digest.Valid(name) {
			info, err := entry.Info()
			if err != nil {
				return nil, fmt.Errorf("cannot list the archives: %w", err)
			}
			all = append(all, Stored{Digest: name, Size: info.Size()})
		}
	}
	return all, nil
}
