package backup

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/depot"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/secret/vault"
	"howdah.dev/howdah/internal/version"
)

// Source is a control plane, which may be running.
type Source struct {
	DB                      *db.DB
	DataDir, SecretsKeyFile string
}

// Options choose what a backup holds beside the database and the packs' archives.
type Options struct{ Software, SecretsKey bool }

// Write makes a backup of one moment. On SQLite, the caller keeps archives from being removed meanwhile.
func (s Source) Write(ctx context.Context, to io.Writer, options Options) error {
	if err := s.write(ctx, to, options); err != nil {
		return fmt.Errorf("cannot make a backup: %w", err)
	}
	return nil
}

func (s Source) write(ctx context.Context, to io.Writer, options Options) (err error) {
	w := writer{zip.NewWriter(to), Manifest{Format: format, Release: version.String(), CreatedAt: time.Now().UTC(), Members: map[string]string{}}}
	if w.SecretsKeyID, err = vault.KeyID(s.SecretsKeyFile); err != nil {
		return err
	}
	if w.Schema, err = s.DB.Version(ctx); err != nil {
		return err
	}
	tables, err := lastingTables(ctx, w.Schema)
	if err != nil {
		return err
	}
	snapshot, err := s.DB.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = snapshot.Rollback() }() // there is nothing to commit
	for _, t := range tables {
		if err := w.add(memberOf(t), zip.Deflate, func(to io.Writer) error { return dump(ctx, snapshot, t, to) }); err != nil {
			return err
		}
	}
	if s.DB.Postgres() {
		err = w.addDepot(ctx, snapshot, options)
	} else {
		_ = snapshot.Rollback() // the files can take long, and it would keep SQLite's log growing
		err = w.addDataDir(s.DataDir, options)
	}
	if err == nil && options.SecretsKey {
		err = w.addFile(keyName, s.SecretsKeyFile)
	}
	if err != nil {
		return err
	}
	return w.finish()
}

type writer struct {
	zip *zip.Writer
	Manifest
}

func (w *writer) create(name string, method uint16) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: method, Modified: w.CreatedAt}
	header.SetMode(0o600)
	return w.zip.CreateHeader(header)
}

func (w *writer) add(name string, method uint16, fill func(io.Writer) error) error {
	sum := sha256.New()
	member, err := w.create(name, method)
	if err == nil {
		err = fill(io.MultiWriter(member, sum))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	w.Members[name] = hex.EncodeToString(sum.Sum(nil))
	return nil
}

func (w *writer) addFile(name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer safedir.Close(file)
	return w.add(name, zip.Store, func(to io.Writer) error { _, err := io.Copy(to, file); return err })
}

func (w *writer) addDepot(ctx context.Context, snapshot db.Querier, options Options) error {
	files, err := depot.List(ctx, snapshot)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err == nil && kept(name, options.Software) {
			err = w.add(filesDir+name, zip.Store, func(to io.Writer) error { return files[name].Copy(ctx, snapshot, to) })
		}
	}
	return err
}

// addDataDir comes after the tables. An archive is in place before a row names it, so none is missed.
func (w *writer) addDataDir(dataDir string, options Options) error {
	for _, dir := range append([]string{archivesDir}, softwareDirs...) {
		entries, err := os.ReadDir(filepath.Join(dataDir, dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			if !kept(name, options.Software) {
				continue
			}
			// Software that has just been evicted is fetched again when it is needed.
			if err := w.addFile(filesDir+name, filepath.Join(dataDir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func (w *writer) finish() error {
	member, err := w.create(manifestName, zip.Deflate)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(member).Encode(w.Manifest); err != nil {
		return err
	}
	return w.zip.Close()
}
