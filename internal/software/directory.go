package software

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// fetchDirectory writes a directory of a pack to target, as a tar that unpacks to a directory of that name.
func fetchDirectory(ctx context.Context, o Origin, target string) (_ Artifact, err error) {
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return Artifact{}, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	sum := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(file, sum), bufferSize)
	archive := tar.NewWriter(buffered)
	err = fs.WalkDir(o.Files, o.Dir, func(name string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil || entry.IsDir() {
			return err
		}
		return copyFile(archive, o.Files, name, path.Join(assembledTop, path.Base(o.Dir), name[len(o.Dir):]))
	})
	if err = errors.Join(err, archive.Close(), buffered.Flush()); err != nil {
		_ = os.Remove(target)
		return Artifact{}, fmt.Errorf("cannot take %s from its pack: %w", o.Dir, err)
	}
	size, err := file.Seek(0, io.SeekCurrent)
	return Artifact{Digest: hex.EncodeToString(sum.Sum(nil)), Size: size}, err
}

func copyFile(archive *tar.Writer, files fs.FS, name, as string) error {
	in, err := files.Open(name)
	if err != nil {
		return err
	}
	defer closeQuietly(in)
	info, err := in.Stat()
	if err == nil {
		err = archive.WriteHeader(&tar.Header{
			Format: tar.FormatPAX, Typeflag: tar.TypeReg, Name: as, Size: info.Size(), Mode: int64(info.Mode().Perm()), ModTime: assembledTime,
		})
	}
	if err == nil {
		_, err = io.Copy(archive, in)
	}
	return err
}
