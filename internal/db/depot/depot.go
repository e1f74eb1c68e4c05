// Package depot keeps files of a data directory in the database, so that every server can have
// them. A file never changes under its name, and travels in chunks, never whole in memory.
package depot

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/local/safedir"
)

const (
	chunkSize = 1 << 20
	// incomingDir holds what is being copied from the database.
	incomingDir = "incoming"
)

// File is a file in the database.
type File struct {
	// Name is its path below a data directory.
	Name   string
	Size   int64
	Digest string
}

// List returns the files, by name.
func List(ctx context.Context, q db.Querier) (map[string]File, error) {
	all, err := db.Collect(ctx, q, func(rows *sql.Rows) (f File, err error) {
		err = rows.Scan(&f.Name, &f.Size, &f.Digest)
		return f, err
	}, `SELECT name, size, digest FROM depot_files`)
	files := make(map[string]File, len(all))
	for _, f := range all {
		files[f.Name] = f
	}
	return files, err
}

// Put stores content under a name, in place of any other.
func Put(ctx context.Context, tx db.Querier, name string, content io.Reader) (File, error) {
	if _, err := tx.ExecContext(ctx, `INSERT INTO depot_files (name, size, digest) VALUES ($1, 0, '')
		ON CONFLICT (name) DO UPDATE SET size = 0`, name); err != nil {
		return File{}, err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM depot_chunks WHERE name = $1`, name); err != nil {
		return File{}, err
	}
	f, sum := File{Name: name}, sha256.New()
	for number := 0; ; number++ {
		chunk, err := io.ReadAll(io.LimitReader(io.TeeReader(content, sum), chunkSize))
		if err != nil {
			return File{}, err
		} else if len(chunk) == 0 {
			break
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO depot_chunks (name, number, content) VALUES ($1, $2, $3)`, name, number, chunk); err != nil {
			return File{}, err
		}
		f.Size += int64(len(chunk))
	}
	f.Digest = hex.EncodeToString(sum.Sum(nil))
	_, err := tx.ExecContext(ctx, `UPDATE depot_files SET size = $1, digest = $2 WHERE name = $3`, f.Size, f.Digest, name)
	return f, err
}

// Copy writes the file's content, and verifies it.
func (f File) Copy(ctx context.Context, q db.Querier, to io.Writer) error {
	sum := sha256.New()
	for number, left := 0, f.Size; left > 0; number++ {
		var chunk []byte
		if err := q.QueryRowContext(ctx, `SELECT content FROM depot_chunks WHERE name = $1 AND number = $2`, f.Name, number).Scan(&chunk); err != nil {
			return err
		}
		if _, err := io.MultiWriter(to, sum).Write(chunk); err != nil {
			return err
		}
		left -= int64(len(chunk))
	}
	if hex.EncodeToString(sum.Sum(nil)) != f.Digest {
		return errors.New("the database's copy is damaged")
	}
	return nil
}

// fetch gives a data directory the file, unless it has one of that size.
func (f File) fetch(ctx context.Context, q db.Querier, dir string) (err error) {
	if !filepath.IsLocal(f.Name) {
		return fmt.Errorf("the database's file %q would lie outside the data directory", f.Name)
	}
	path, incoming := filepath.Join(dir, f.Name), filepath.Join(dir, incomingDir)
	if info, err := os.Stat(path); err == nil && info.Size() == f.Size {
		return nil
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot copy %s from the database: %w", f.Name, err)
		}
	}()
	if err := errors.Join(os.MkdirAll(incoming, 0o700), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	file, err := os.CreateTemp(incoming, "")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }() // unless it has been renamed
	if err := errors.Join(f.Copy(ctx, q, file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Depot is the coordinator's use of the files. Nobody else changes them, so it knows them by heart.
// Its methods take paths below the data directory.
type Depot struct {
	term     context.Context
	db       *db.DB
	dir      string
	fetching singleflight.Group

	mu    sync.Mutex
	files map[string]File
}

// Open returns a depot that works until term ends. The directory's path must be absolute.
func Open(term context.Context, database *db.DB, dir string) (*Depot, error) {
	files, err := List(term, database)
	if err != nil {
		return nil, fmt.Errorf("cannot list the files in the database: %w", err)
	}
	return &Depot{term: term, db: database, dir: dir, files: files}, nil
}

func (d *Depot) find(path string) (f File, stored bool) {
	name, _ := filepath.Rel(d.dir, path) // both are absolute
	d.mu.Lock()
	defer d.mu.Unlock()
	f, stored = d.files[name]
	f.Name = name
	return f, stored
}

// Save copies files into the database, all or none.
func (d *Depot) Save(paths ...string) error {
	saved := map[string]File{}
	err := d.db.InTx(d.term, func(tx db.Querier) error {
		// In one order, so that two callers with files in common cannot deadlock.
		for _, path := range slices.Sorted(slices.Values(paths)) {
			content, err := os.Open(path)
			if err != nil {
				return err
			}
			f, _ := d.find(path)
			saved[f.Name], err = Put(d.term, tx, f.Name, content)
			if safedir.Close(content); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("cannot copy a file into the database: %w", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.Copy(d.files, saved)
	return nil
}

// Sync copies a file to the side that lacks it. It does nothing if both do.
func (d *Depot) Sync(path string) error {
	_, err, _ := d.fetching.Do(path, func() (any, error) {
		if f, stored := d.find(path); stored {
			return nil, f.fetch(d.term, d.db, d.dir)
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return nil, d.Save(path)
	})
	return err
}

// Drop removes a file from the database, if it is there.
func (d *Depot) Drop(path string) error {
	f, _ := d.find(path)
	if _, err := d.db.ExecContext(d.term, `DELETE FROM depot_files WHERE name = $1`, f.Name); err != nil {
		return fmt.Errorf("cannot remove %s from the database: %w", f.Name, err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.files, f.Name)
	return nil
}
