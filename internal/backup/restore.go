package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/depot"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/secret/vault"
)

// Target is where a backup is restored. No server may be using it.
type Target struct {
	// Database is the location of one that no server has used.
	Database                string
	DataDir, SecretsKeyFile string
	// Amend, if set, is called in the transaction that loads the rows, at the backup's version of the schema.
	Amend func(tx db.Querier) error
}

// Restore loads all the rows or none, after the files. So it can be repeated after a failure.
// The first server to open the database brings its schema up to date.
func (f *File) Restore(ctx context.Context, to Target) (err error) {
	tables, err := lastingTables(ctx, f.Schema)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	present, err := vault.KeyID(to.SecretsKeyFile)
	if err != nil {
		return err
	} else if present != "" && present != f.SecretsKeyID {
		return fmt.Errorf("%s is not the key of this backup's secrets; move it away, or name another file with --secrets-key-file", to.SecretsKeyFile)
	}
	database, err := db.OpenEmpty(ctx, to.Database, f.Schema)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	if present == "" && f.HasKey() {
		if err := f.extract(keyName, to.SecretsKeyFile); err != nil {
			return err
		}
	}

	tx, err := database.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	for member := range f.Members {
		name, isFile := strings.CutPrefix(member, filesDir)
		if isFile && database.Postgres() {
			err = f.read(member, func(content io.Reader) error { _, err := depot.Put(ctx, tx, name, content); return err })
		} else if isFile {
			err = f.extract(member, filepath.Join(to.DataDir, name))
		}
		if err != nil {
			return err
		}
	}
	for _, t := range slices.Backward(tables) { // migrations put rows in some
		if _, err := tx.ExecContext(ctx, `DELETE FROM `+quoted(t.Name)); err != nil {
			return err
		}
	}
	for _, t := range tables {
		if f.Members[memberOf(t)] == "" {
			return fmt.Errorf("%w: it lacks the table %s", ErrUnusable, t.Name)
		}
		if err := f.read(memberOf(t), func(content io.Reader) error { return load(ctx, tx, t, content) }); err != nil {
			return err
		}
	}
	if to.Amend != nil {
		if err := to.Amend(tx); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (f *File) extract(member, path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // does nothing once it is in place
	if err := f.read(member, func(content io.Reader) error { _, err := io.Copy(file, content); return err }); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return safedir.Sync(dir)
}
