package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/authoring"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/rebind"
)

const fileHelp = `FILE is the archive of a pack or of a bundle, or a pack's folder, which is built first.
FILE.minisig is sent along if it exists. In place of a file, NAME/VERSION brings back a
release that was uninstalled, if its archive is still kept.`

func storeImportCommand() *cobra.Command {
	command := &cobra.Command{Use: "import FILE", Short: "Add a pack or a bundle to the catalog, and enable nothing", Args: cobra.ExactArgs(1)}
	command.Long = command.Short + ".\n" + fileHelp
	signature := signatureFlag(command)
	return changeCommand(command, func(ctx context.Context, s *session, args []string, maintenance bool) (client.StorePlan, error) {
		packs, err := s.upload(ctx, args[0], *signature)
		if err != nil {
			return client.StorePlan{}, err
		}
		return s.api.PlanStoreMutation(ctx, client.StoreMutation{Action: client.StoreActionImport, ArchiveDigests: digestsOf(packs), Maintenance: maintenance})
	})
}

func storeInstallCommand() *cobra.Command {
	command := &cobra.Command{Use: "install FILE", Short: "Import a pack or a bundle, and enable all of it", Args: cobra.ExactArgs(1)}
	command.Long = command.Short + ".\n" + fileHelp
	signature, stacks := signatureFlag(command), bindFlag(command)
	storeOnly := command.Flags().Bool("store-only", false, "only import it")
	command.MarkFlagsMutuallyExclusive("stack", "store-only")
	return changeCommand(command, func(ctx context.Context, s *session, args []string, maintenance bool) (client.StorePlan, error) {
		packs, err := s.upload(ctx, args[0], *signature)
		if err != nil {
			return client.StorePlan{}, err
		}
		mutation := client.StoreMutation{Action: client.StoreActionInstall, ArchiveDigests: digestsOf(packs), Activate: !*storeOnly, Maintenance: maintenance}
		if mutation.Activate {
			if mutation.Bindings, err = s.bindingsFor(ctx, packs, *stacks); err != nil {
				return client.StorePlan{}, err
			}
		}
		return s.api.PlanStoreMutation(ctx, mutation)
	})
}

func signatureFlag(command *cobra.Command) *string {
	return command.Flags().String("signature", "", "the archive's minisign signature (default FILE.minisig, if it exists)")
}

func digestsOf(packs []client.UploadedPack) []string {
	return distinct(packs, func(pack client.UploadedPack) string { return pack.ArchiveDigest })
}

// upload returns the pack in a file or folder, or the members of a bundle.
func (s *session) upload(ctx context.Context, path, signatureFile string) ([]client.UploadedPack, error) {
	archive, err := openArchive(path)
	if _, _, isID := mpack.SplitID(path); isID && errors.Is(err, fs.ErrNotExist) {
		if release, unknown := s.release(ctx, path); unknown == nil {
			return []client.UploadedPack{rebind.AsPack(release)}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }() // it was only read
	info, err := archive.Stat()
	if err != nil {
		return nil, err
	}
	signature, err := readSignature(path, signatureFile)
	if err != nil {
		return nil, badInputf("cannot read the signature: %w", err)
	}
	watched, done := view.Transfer(os.Stderr, "Uploading "+path, archive, info.Size())
	uploaded, err := s.api.UploadPack(ctx, client.PackUploadRequest{Archive: watched, Size: info.Size(), Signature: signature})
	done()
	if err != nil {
		return nil, fmt.Errorf("cannot upload %s: %w", path, err)
	}
	return uploaded.Packs, nil
}

func readSignature(archive, given string) ([]byte, error) {
	const largest = 16 << 10 // it travels in a header
	name := cmp.Or(given, filepath.Clean(archive)+".minisig")
	file, err := os.Open(name)
	if given == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	content, err := io.ReadAll(io.LimitReader(file, largest+1))
	if err == nil && (len(content) == 0 || len(content) > largest) {
		err = fmt.Errorf("%s is not a minisign signature", name)
	}
	return content, err
}

// openArchive opens a file, or builds a folder into one that has no name.
func openArchive(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return buildFolder(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, badInputf("cannot read the pack: %w", err)
	}
	return file, nil
}

func buildFolder(dir string) (*os.File, error) {
	built, err := os.CreateTemp("", "howdah-pack-")
	if err != nil {
		return nil, fmt.Errorf("cannot build %s: %w", dir, err)
	}
	if err = errors.Join(os.Remove(built.Name()), authoring.Archive(built, dir)); err == nil {
		_, err = built.Seek(0, io.SeekStart)
	}
	if err == nil {
		return built, nil
	}
	if err = errors.Join(err, built.Close()); mpack.CodeOf(err) != "" {
		return nil, badInput{err}
	}
	return nil, err
}
