package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"howdah.dev/howdah/internal/backup"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/store"
)

const (
	sqliteFile = "howdah.db"
	// movedFile is what is left of sqliteFile after a move to PostgreSQL.
	movedFile = "howdah.db.moved"
	storeDir  = "store"
)

// Restored tells what a restore has done.
type Restored struct {
	backup.Manifest
	// Halted lists the operations that were unfinished. Each is being cancelled, or needs an operator.
	Halted []operation.Operation
	// MissingKey is where the key of the secrets has yet to be put, if the backup was made without it.
	MissingKey string
}

// Restore fills a data directory, and a database if one is named, that no server has used.
func Restore(ctx context.Context, config Config, file string) (restored Restored, err error) {
	if config.Database != "" && !db.IsPostgres(config.Database) {
		return restored, ErrDatabaseURL
	}
	if err := refuseOthersDir(config.DataDir); err != nil {
		return restored, err
	}
	from, err := backup.Open(file)
	if err != nil {
		return restored, err
	}
	defer from.Close()
	unlock, err := lockDataDir(config.DataDir)
	if err != nil {
		return restored, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	own := filepath.Join(config.DataDir, sqliteFile)
	if exists(own) {
		return restored, fmt.Errorf("%s holds a server's database already; restore into an empty directory", config.DataDir)
	}

	restored.Manifest = from.Manifest
	to := backup.Target{Database: config.Database, DataDir: config.DataDir, SecretsKeyFile: config.secretsKeyFile()}
	to.Amend = func(tx db.Querier) (err error) {
		restored.Halted, err = operation.HaltRestored(ctx, tx, store.OperationKind)
		return err
	}
	if !from.HasKey() && !exists(to.SecretsKeyFile) {
		restored.MissingKey = to.SecretsKeyFile
	}
	if config.Database != "" {
		return restored, from.Restore(ctx, to)
	}
	// A server must not find half a database, and take it for a new one.
	scratch, remove, err := scratchDir(config.DataDir)
	if err != nil {
		return restored, err
	}
	defer remove()
	to.Database = filepath.Join(scratch, sqliteFile)
	if err := from.Restore(ctx, to); err != nil {
		return restored, err
	}
	return restored, rename(to.Database, own)
}

// MoveToPostgres copies a stopped server's SQLite database, archives and software into an empty
// PostgreSQL database. Nothing happens in between, so unfinished operations carry on.
func MoveToPostgres(ctx context.Context, config Config) (err error) {
	own := filepath.Join(config.DataDir, sqliteFile)
	if !db.IsPostgres(config.Database) {
		return ErrDatabaseURL
	} else if !exists(own) {
		return fmt.Errorf("there is no SQLite database in %s", config.DataDir)
	} else if err := refuseOthersDir(config.DataDir); err != nil {
		return err
	}
	unlock, err := lockDataDir(config.DataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	scratch, remove, err := scratchDir(config.DataDir)
	if err != nil {
		return err
	}
	defer remove()

	file := filepath.Join(scratch, "backup")
	if err := backUpStopped(ctx, config, file); err != nil {
		return err
	}
	from, err := backup.Open(file)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := from.Restore(ctx, backup.Target{Database: config.Database, DataDir: config.DataDir, SecretsKeyFile: config.secretsKeyFile()}); err != nil {
		return err
	}
	return rename(own, filepath.Join(config.DataDir, movedFile))
}

func backUpStopped(ctx context.Context, config Config, path string) error {
	database, err := openDatabase(ctx, config.DataDir, "")
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err == nil {
		source := backup.Source{DB: database, DataDir: config.DataDir, SecretsKeyFile: config.secretsKeyFile()}
		err = errors.Join(source.Write(ctx, file, backup.Options{Software: true}), file.Close())
	}
	return errors.Join(err, database.Close())
}

// refuseOthersDir keeps root from leaving files that the server's own user cannot read.
func refuseOthersDir(dataDir string) error {
	if info, err := os.Stat(dataDir); err == nil && safedir.Owner(info) != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user, who could not read the new files; run this as that user, with sudo -u '#%d'", dataDir, safedir.Owner(info))
	}
	return nil
}

// refuseMoved keeps a forgotten --database from starting a second, empty installation.
func refuseMoved(dataDir string) error {
	switch {
	case exists(filepath.Join(dataDir, sqliteFile)):
	case exists(filepath.Join(dataDir, movedFile)):
		return fmt.Errorf("the database of %s has moved to PostgreSQL; name it with --database or HOWDAH_DATABASE", dataDir)
	case exists(filepath.Join(dataDir, storeDir)):
		return fmt.Errorf("a server has used %s, and it has no %s; name its PostgreSQL with --database or HOWDAH_DATABASE, restore a backup, or give an empty directory", dataDir, sqliteFile)
	}
	return nil
}

// scratchDir always has one name, so that the next use clears what a crash left.
func scratchDir(dataDir string) (dir string, remove func(), err error) {
	dir = filepath.Join(dataDir, "restoring")
	remove = func() { _ = os.RemoveAll(dir) } // what stays is reported by Mkdir
	remove()
	return dir, remove, os.Mkdir(dir, 0o700)
}

func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return safedir.Sync(filepath.Dir(to))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
