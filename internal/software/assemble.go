package software

import (
	"archive/tar"
	"archive/zip"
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
	"path/filepath"
	"strings"
	"time"

	"howdah.dev/howdah/internal/software/maven"
)

// assembledTop is there to be stripped. Without it, a lock that fills only lib
// would lose that directory.
const assembledTop = "software"

// assembledTime is every file's time, so that one lock always gives one digest.
// Java takes a time of zero to mean that a file does not exist.
var assembledTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// Before Maven 3.9, two runs that share a local repository spoil each other's downloads.
var mavenTurn = make(turn, 1)

// fetchLock writes the jars of a lock to target as a tar. Maven works beside target.
func fetchLock(ctx context.Context, o Origin, target string, status *status) (Artifact, error) {
	lock, err := maven.ParseLock(o.Lock)
	if err != nil {
		return Artifact{}, err
	}
	paths := map[maven.Coordinates]string{}
	if o.Jars != "" {
		for _, entry := range lock {
			paths[entry.Coordinates] = filepath.Join(o.Jars, entry.SHA256)
		}
	} else if paths, err = resolveOnServer(ctx, lock, filepath.Dir(target), status); err != nil {
		return Artifact{}, err
	}
	artifact, err := assemble(ctx, lock, paths, target, status)
	if err != nil {
		return Artifact{}, fmt.Errorf("cannot assemble the jars of the Maven lock: %w", err)
	}
	return artifact, nil
}

func resolveOnServer(ctx context.Context, lock maven.Lock, workDir string, status *status) (map[maven.Coordinates]string, error) {
	paths, err := resolve(ctx, lock, workDir, status)
	if errors.Is(err, maven.ErrNotInstalled) {
		advice := "install Apache Maven on the server"
		if command := InstallCommand(map[string][]string{"apt": {"maven"}, "dnf": {"maven"}}); command != "" {
			advice += " with: " + command
		}
		err = fmt.Errorf("%w; %s", err, advice)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot fetch the jars of the Maven lock: %w", err)
	}
	return paths, nil
}

func resolve(ctx context.Context, lock maven.Lock, workDir string, status *status) (map[maven.Coordinates]string, error) {
	status.begin("Waiting for another run of Maven", 0, 0)
	if err := mavenTurn.take(ctx); err != nil {
		return nil, err
	}
	defer mavenTurn.release()

	var dependencies []maven.Dependency
	listed := map[maven.Coordinates]bool{}
	awaited := map[string]int64{}
	var done, total int64
	for _, entry := range lock {
		if !listed[entry.Coordinates] {
			listed[entry.Coordinates] = true
			dependencies = append(dependencies, maven.Alone(entry.Coordinates))
			awaited[entry.FileName()] += entry.Size
			total += entry.Size
		}
	}
	status.begin(fmt.Sprintf("Resolving %d jars with Maven", len(dependencies)), 0, total)
	return maven.Resolve(ctx, workDir, dependencies, func(fileName string) {
		done += awaited[fileName]
		delete(awaited, fileName)
		status.begin("Maven downloaded "+fileName, done, total)
	})
}

func assemble(ctx context.Context, lock maven.Lock, paths map[maven.Coordinates]string, target string, status *status) (Artifact, error) {
	return writeTar(target, func(archive *tar.Writer) error {
		status.begin("Verifying the jars", 0, lock.Size())
		for _, entry := range lock {
			jarPath, resolved := paths[entry.Coordinates]
			if !resolved {
				return fmt.Errorf("mvn did not resolve %s; if the artifact has moved, the lock must name its new place", entry)
			}
			if err := addJar(ctx, archive, entry, jarPath, status); err != nil {
				return fmt.Errorf("%s: %w", entry, err)
			}
		}
		return nil
	})
}

// writeTar makes an artifact of what fill adds. After an error it leaves no file.
func writeTar(target string, fill func(*tar.Writer) error) (_ Artifact, err error) {
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return Artifact{}, err
	}
	defer func() {
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(target)
		}
	}()
	sum := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(file, sum), bufferSize)
	archive := tar.NewWriter(buffered)
	if err := fill(archive); err != nil {
		return Artifact{}, err
	}
	if err := errors.Join(archive.Close(), buffered.Flush()); err != nil {
		return Artifact{}, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	return Artifact{Digest: hex.EncodeToString(sum.Sum(nil)), Size: size}, err
}

func addJar(ctx context.Context, archive *tar.Writer, entry maven.Entry, jarPath string, status *status) error {
	jar, size, err := openSized(jarPath)
	if err != nil {
		return err
	}
	defer closeQuietly(jar)

	sum := sha256.New()
	if _, err := io.Copy(sum, status.track(ctx, jar)); err != nil {
		return err
	}
	err = checksum{"sha256", entry.SHA256}.verify(sum)
	if err == nil && size != entry.Size {
		return fmt.Errorf("%w: the lock gives it %d bytes, but it has %d", ErrDigestMismatch, entry.Size, size)
	}
	if err != nil {
		return fmt.Errorf("%w; delete %s so that Maven downloads it again, and if that does not help, check the repository that serves it", err, jarPath)
	}
	if entry.Unpack != "" {
		return addContent(archive, entry, jar)
	}
	return addFile(archive, path.Join(entry.Dir, entry.FileName()), fileMode, size, io.NewSectionReader(jar, 0, size))
}

// addContent adds the files that a jar holds below entry.Unpack.
func addContent(archive *tar.Writer, entry maven.Entry, jar io.ReaderAt) error {
	content, err := zip.NewReader(jar, entry.Size)
	if err != nil {
		return err
	}
	found := false
	for _, file := range content.File {
		name, wanted := strings.CutPrefix(file.Name, entry.Unpack)
		if !wanted || !file.Mode().IsRegular() {
			continue
		}
		if !fs.ValidPath(name) {
			return fmt.Errorf("its file %q would lie outside %s", file.Name, entry.Dir)
		}
		in, err := file.Open()
		if err != nil {
			return err
		}
		err = addFile(archive, path.Join(entry.Dir, name), fileMode, int64(file.UncompressedSize64), in)
		closeQuietly(in)
		if err != nil {
			return err
		}
		found = true
	}
	if !found {
		return fmt.Errorf("it has no files below %s", entry.Unpack)
	}
	return nil
}

func addFile(archive *tar.Writer, name string, mode fs.FileMode, size int64, content io.Reader) error {
	err := archive.WriteHeader(&tar.Header{
		Format: tar.FormatPAX, Typeflag: tar.TypeReg, Name: path.Join(assembledTop, name),
		Size: size, Mode: int64(mode), ModTime: assembledTime,
	})
	if err == nil {
		_, err = io.Copy(archive, content)
	}
	return err
}
