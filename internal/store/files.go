package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
)

// keepBatchBytes bounds what keepDefinitions holds in memory between two transactions.
const keepBatchBytes = 8 << 20

// packFiles reads a pack's files from the database if they are kept there, and otherwise from its archive.
type packFiles struct {
	ctx   context.Context
	db    db.Querier
	pack  *mpack.Pack
	shelf fs.FS
	// unkept, if set, is given each file that had to come from the archive.
	unkept func(content []byte)
}

func (s *Store) files(ctx context.Context, q db.Querier, p *mpack.Pack, unkept func([]byte)) fs.FS {
	return packFiles{ctx: ctx, db: q, pack: p, shelf: s.shelf.Files(p), unkept: unkept}
}

func (f packFiles) Stat(name string) (fs.FileInfo, error) { return fs.Stat(f.shelf, name) }

func (f packFiles) Open(name string) (fs.File, error) {
	file, isFile := f.pack.File(name)
	if !isFile {
		return f.shelf.Open(name)
	}
	content, err := db.Blob(f.ctx, f.db, file.Digest)
	if errors.Is(err, db.ErrNotFound) {
		if f.unkept == nil {
			return f.shelf.Open(name)
		}
		if content, err = fs.ReadFile(f.shelf, name); err == nil {
			f.unkept(content)
		}
	}
	if err != nil {
		return nil, err
	}
	info, err := f.Stat(name)
	return keptFile{bytes.NewReader(content), info}, err
}

type keptFile struct {
	*bytes.Reader
	info fs.FileInfo
}

func (f keptFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (keptFile) Close() error                 { return nil }

// unreadable stands for an archive whose index cannot be loaded.
type unreadable struct{ err error }

func (u unreadable) Open(string) (fs.File, error) { return nil, u.err }

// PackFiles returns the files of the pack whose archive has a digest.
func (s *Store) PackFiles(ctx context.Context, archive string) fs.FS {
	return s.opener(ctx, nil)(archive)
}

func (s *Store) opener(ctx context.Context, unkept func([]byte)) definition.Opener {
	return func(digest string) fs.FS {
		a, err := s.archive(ctx, s.db, digest)
		if err != nil {
			return unreadable{err}
		}
		return s.files(ctx, s.db, a.Pack, unkept)
	}
}

// keepDefinitions loads each new definition, and copies the files that this takes into the database.
func (s *Store) keepDefinitions(ctx context.Context, shifts []serviceShift) error {
	var batch [][]byte
	size := 0
	open := s.opener(ctx, func(content []byte) { batch, size = append(batch, content), size+len(content) })
	for i, shift := range shifts {
		if shift.after != nil {
			if _, err := shift.after.Load(open); err != nil {
				return err
			}
		}
		if len(batch) == 0 || size < keepBatchBytes && i < len(shifts)-1 {
			continue
		}
		if err := db.PutBlobs(ctx, s.db, batch); err != nil {
			return fmt.Errorf("cannot store the definitions: %w", err)
		}
		batch, size = nil, 0
	}
	return nil
}
