package software

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"howdah.dev/howdah/internal/software/maven"
)

const (
	largestManifest = 16 << 20
	largestMember   = 16 << 30
	importDir       = "import"
)

// ErrBadExport means that a file is not a whole export whose content matches its checksums and locks.
var ErrBadExport = errors.New("cannot import the software")

// Imported is software that an import has left in the cache.
type Imported struct {
	Name, Version string
	Artifact
	// Present means that the cache had it already.
	Present bool
}

// Import checks all of an export against its checksums and locks, and then caches it. It can be repeated.
func (c *Cache) Import(ctx context.Context, from io.Reader) (imported []Imported, err error) {
	defer func() { err = nameFullDisk(err, c.dir) }()
	if err := c.makeDirs(); err != nil {
		return nil, err
	}
	// One import at a time, in one place, so that the next clears what a crash left.
	unlock, err := lockFile(ctx, c.path(locksDir, importDir), &status{})
	if err != nil {
		return nil, err
	}
	defer unlock()
	spool := c.path(workDir, importDir)
	defer func() { _ = os.RemoveAll(spool) }()
	if err := errors.Join(os.MkdirAll(filepath.Join(spool, archivesPrefix), 0o700), os.MkdirAll(filepath.Join(spool, jarsPrefix), 0o700)); err != nil {
		return nil, err
	}
	entries, err := receive(from, spool)
	if _, ours := errors.AsType[*os.PathError](err); ours {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadExport, err)
	}
	for _, entry := range entries {
		o := Origin{Lock: entry.Lock, Jars: filepath.Join(spool, jarsPrefix)}
		if len(entry.Lock) == 0 {
			o = Origin{Checksum: entry.Checksum}
			o.URL = filepath.Join(spool, archivesPrefix+o.Key())
		}
		one := Imported{Name: entry.Name, Version: entry.Version}
		_, one.Present = c.Lookup(o.Key())
		if one.Artifact, err = c.Fetch(ctx, o.Key(), o, nil); err != nil {
			return nil, fmt.Errorf("%w: %s %s: %w", ErrBadExport, entry.Name, entry.Version, err)
		}
		imported = append(imported, one)
	}
	return imported, nil
}

// awaitedFile is what a file of an export has to be.
type awaitedFile struct {
	what string
	sum  checksum
}

// receive writes an export's members below dir. It takes only names that follow from the manifest.
func receive(from io.Reader, dir string) ([]manifestEntry, error) {
	archive := tar.NewReader(from)
	var listed manifest
	header, err := archive.Next()
	hasManifest := err == nil && header.Name == exportManifest
	if hasManifest && header.Size > largestManifest {
		return nil, fmt.Errorf("the file's manifest is larger than %d MiB", largestManifest>>20)
	} else if !hasManifest || json.NewDecoder(archive).Decode(&listed) != nil || listed.Format < 1 {
		return nil, errors.New("the file is not from `howdah software export`")
	} else if listed.Format > exportFormat {
		return nil, fmt.Errorf("the file has format %d, and this release reads only up to %d", listed.Format, exportFormat)
	}
	awaited, err := listed.members()
	if err != nil {
		return nil, err
	}
	for len(awaited) > 0 {
		header, err := archive.Next()
		if err != nil {
			return nil, fmt.Errorf("the file is cut short or damaged, and lacks %s", awaited[slices.Min(slices.Collect(maps.Keys(awaited)))].what)
		}
		want, known := awaited[header.Name]
		if !known {
			return nil, fmt.Errorf("the file has %.100q, which its manifest does not call for", header.Name)
		} else if header.Size > largestMember {
			return nil, fmt.Errorf("%s is larger than %d GiB", want.what, largestMember>>30)
		}
		if err := spoolMember(archive, filepath.Join(dir, header.Name), want.sum); err != nil {
			return nil, fmt.Errorf("%s: %w", want.what, err)
		}
		delete(awaited, header.Name)
	}
	return listed.Software, nil
}

func (m manifest) members() (map[string]awaitedFile, error) {
	members := map[string]awaitedFile{}
	for _, entry := range m.Software {
		var lock maven.Lock
		var err error
		name := entry.Name + " " + entry.Version
		if len(entry.Lock) > 0 {
			lock, err = maven.ParseLock(entry.Lock)
		} else {
			archive := awaitedFile{what: "the archive of " + name}
			archive.sum, err = parseChecksum(entry.Checksum)
			members[archivesPrefix+Origin{Checksum: entry.Checksum}.Key()] = archive
		}
		if err != nil {
			return nil, fmt.Errorf("%.100s: %w", name, err)
		}
		for _, jar := range lock {
			members[jarsPrefix+jar.SHA256] = awaitedFile{jar.FileName() + " of " + name, checksum{"sha256", jar.SHA256}}
		}
	}
	return members, nil
}

func spoolMember(content io.Reader, path string, want checksum) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	sum := algorithms[want.algorithm]()
	_, err = io.Copy(io.MultiWriter(file, sum), content)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file is cut short")
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return want.verify(sum)
}
