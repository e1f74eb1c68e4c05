package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/backup"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/server"
)

func backupCommand() *cobra.Command {
	var wanted client.BackupRequest
	create := &cobra.Command{
		Use: "create FILE", Short: "Back up the running control plane into one file", Args: cobra.ExactArgs(1),
		Long: "Back up the running control plane into one file.\nWhoever has the file can pose as the server and read every secret, so keep it as you would a private key.",
	}
	create.Flags().BoolVar(&wanted.Software, "software", false, "also the cached software, for a server that cannot fetch it again")
	create.Flags().BoolVar(&wanted.OmitSecretsKey, "omit-secrets-key", false, "leave out the key that opens the secrets; a restore then needs your own copy")
	verify := &cobra.Command{
		Use: "verify FILE", Short: "Check a backup against its checksums", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			manifest, err := verifyBackup(args[0])
			if err == nil {
				view.Printer{Writer: os.Stdout}.Line("%s is whole: %s.", args[0], describeBackup(manifest))
			}
			return err
		},
	}
	return group("backup", "Back up the control plane; `howdah server restore` reads it back", verify,
		clientCommand(create, func(ctx context.Context, s *session, args []string) error { return s.backUp(ctx, args[0], wanted) }))
}

func (s *session) backUp(ctx context.Context, path string, wanted client.BackupRequest) error {
	var manifest backup.Manifest
	err := replaceFile(path, 0o600, func(file *os.File) error {
		content, err := s.api.Backup(ctx, wanted)
		if err != nil {
			return err
		}
		defer func() { _ = content.Close() }() // it was only read
		if _, err := io.Copy(file, content); err != nil {
			return fmt.Errorf("the backup broke off; the server's log may have the cause: %w", err)
		}
		manifest, err = verifyBackup(file.Name())
		return err
	})
	if err != nil {
		return err
	}
	return s.done("Wrote and verified %s: %s.", path, describeBackup(manifest))
}

// replaceFile leaves what is at path alone unless fill succeeds.
func replaceFile(path string, mode os.FileMode, fill func(*os.File) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return badInputf("cannot write %s: it is not a file", path)
	}
	dir := filepath.Dir(path)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(mode))
	if err != nil {
		return badInputf("cannot write %s: %w", path, err)
	}
	defer func() { _ = file.Cleanup() }() // does nothing once it is in place
	if err := fill(file.File); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return safedir.Sync(dir)
}

func verifyBackup(path string) (backup.Manifest, error) {
	file, err := backup.Open(path)
	if err != nil {
		return backup.Manifest{}, err
	}
	file.Close()
	return file.Manifest, nil
}

func describeBackup(m backup.Manifest) string {
	keys := "the CA's key, but not that of the secrets"
	if m.HasKey() {
		keys = "the CA's key and that of the secrets"
	}
	return fmt.Sprintf("made at %s by release %s, with %s", view.Time(m.CreatedAt), m.Release, keys)
}

// offlineCommands work on the data directory of a server that is not running.
func offlineCommands(config *server.Config) []*cobra.Command {
	notice := view.Printer{Writer: os.Stderr}
	restore := &cobra.Command{
		Use: "restore --data-dir DIR FILE", Short: "Fill an empty data directory, and an empty --database if given, from a backup", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			config.Database = cmp.Or(config.Database, os.Getenv("HOWDAH_DATABASE"))
			restored, err := server.Restore(command.Context(), *config, args[0])
			if err != nil {
				return err
			}
			notice.Line("Restored a backup %s.", describeBackup(restored.Manifest))
			for _, op := range restored.Halted {
				fate := "is cancelled"
				if op.Phase == operation.RecoveryRequired {
					fate = "waits for you; see `howdah operations show " + op.ID + "`"
				}
				notice.Line("The operation %s (%s) was unfinished, and %s.", op.ID, op.Title, fate)
			}
			if restored.MissingKey != "" {
				notice.Line("Put the key of the secrets at %s, with mode 600.", restored.MissingKey)
			}
			notice.Line("Stop every server of the old installation, start this one, and run `howdah plan` for each cluster to see what has changed since.")
			return nil
		},
	}
	move := &cobra.Command{
		Use: "move-to-postgres --data-dir DIR --database URL", Short: "Move a stopped server from SQLite to an empty PostgreSQL database", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if config.Database = cmp.Or(config.Database, os.Getenv("HOWDAH_DATABASE")); config.Database == "" {
				return badInputf("name the PostgreSQL database with --database or HOWDAH_DATABASE")
			}
			err := server.MoveToPostgres(command.Context(), *config)
			if err == nil {
				notice.Line("Moved. Start the server with the same --data-dir and this --database; agents need no change. The old database is kept as howdah.db.moved.")
			}
			return err
		},
	}
	return []*cobra.Command{restore, move}
}
