package software

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
)

// fetchDirectory writes a directory of a pack to target, as a tar that unpacks to a directory of that name.
func fetchDirectory(ctx context.Context, o Origin, target string) (Artifact, error) {
	artifact, err := writeTar(target, func(archive *tar.Writer) error {
		return fs.WalkDir(o.Files, o.Dir, func(name string, entry fs.DirEntry, err error) error {
			if err = errors.Join(err, ctx.Err()); err != nil || entry.IsDir() {
				return err
			}
			return copyFile(archive, o.Files, name, path.Join(path.Base(o.Dir), name[len(o.Dir):]))
		})
	})
	if err != nil {
		return Artifact{}, fmt.Errorf("cannot take %s from its pack: %w", o.Dir, err)
	}
	return artifact, nil
}

func copyFile(archive *tar.Writer, files fs.FS, name, as string) error {
	in, err := files.Open(name)
	if err != nil {
		return err
	}
	defer closeQuietly(in)
	info, err := in.Stat()
	if err != nil {
		return err
	}
	return addFile(archive, as, info.Mode().Perm(), info.Size(), in)
}
