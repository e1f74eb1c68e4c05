package software

import (
	"archive/tar"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/software/maven"
)

// An export is a tar file. Its first member is the manifest, and the others are archives/KEY and
// jars/SHA256. It has a lock's own jars and not what they are assembled to, since only those
// can be checked against the lock.
const (
	exportFormat   = 1
	exportManifest = "software.json"
	archivesPrefix = "archives/"
	jarsPrefix     = "jars/"
)

// Item is one version of some software, from an archive or a Maven lock.
type Item struct {
	Name, Version string
	Origin
}

type manifest struct {
	Format   int             `json:"howdah_software"`
	Software []manifestEntry `json:"software"`
}

// manifestEntry has no URL, which can hold a password.
type manifestEntry struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Checksum string `json:"checksum,omitempty"`
	Lock     []byte `json:"lock,omitempty"`
}

// Key is what an origin is cached under. It follows from the checksum or the lock alone, so a change of mirror
// restarts nothing, and content that has been checked against one can be filed only where that is asked for.
func (o Origin) Key() string {
	if len(o.Lock) > 0 {
		return digest.Of(o.Lock)
	}
	hex := o.Checksum[strings.Index(o.Checksum, ":")+1:]
	return digest.Of([]byte(strings.ToLower(strings.TrimSpace(hex))))
}

// Export fetches software, and writes it as one file for [Cache.Import].
func (c *Cache) Export(ctx context.Context, to io.Writer, items []Item, p Progress) error {
	listed := manifest{Format: exportFormat, Software: []manifestEntry{}}
	for _, item := range items {
		listed.Software = append(listed.Software, manifestEntry{item.Name, item.Version, item.Checksum, item.Lock})
	}
	encoded, err := json.Marshal(listed)
	if err != nil {
		return err
	}
	e := exporter{cache: c, archive: tar.NewWriter(to), written: map[string]bool{}, progress: p}
	if err := e.add(exportManifest, int64(len(encoded)), strings.NewReader(string(encoded))); err != nil {
		return err
	}
	for _, item := range items {
		export := e.addArchive
		if len(item.Lock) > 0 {
			export = e.addJars
		}
		if err := export(ctx, item.Origin); err != nil {
			return fmt.Errorf("cannot export %s %s: %w", item.Name, item.Version, err)
		}
	}
	return e.archive.Close()
}

type exporter struct {
	cache    *Cache
	archive  *tar.Writer
	written  map[string]bool
	progress Progress
}

func (e exporter) addArchive(ctx context.Context, o Origin) error {
	artifact, err := e.cache.Fetch(ctx, o.Key(), o, e.progress)
	if err != nil {
		return err
	}
	return e.addFile(archivesPrefix+o.Key(), e.cache.path(blobsDir, artifact.Digest))
}

func (e exporter) addJars(ctx context.Context, o Origin) error {
	lock, err := maven.ParseLock(o.Lock)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp(e.cache.path(workDir, ""), "export-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }() // it has only Maven's own files
	var status status
	defer status.follow(e.progress)()
	paths, err := resolve(ctx, lock, work, &status)
	if err != nil {
		return err
	}
	// A jar that is not the lock's should show here, and not at the site.
	if _, err := assemble(ctx, lock, paths, os.DevNull, &status); err != nil {
		return err
	}
	for _, entry := range lock {
		if err := e.addFile(jarsPrefix+entry.SHA256, paths[entry.Coordinates]); err != nil {
			return err
		}
	}
	return nil
}

func (e exporter) addFile(name, path string) error {
	if e.written[name] {
		return nil
	}
	e.written[name] = true
	file, size, err := openSized(path)
	if err != nil {
		return err
	}
	defer closeQuietly(file)
	return e.add(name, size, file)
}

func (e exporter) add(name string, size int64, content io.Reader) error {
	err := e.archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: int64(fileMode), ModTime: assembledTime})
	if err == nil {
		_, err = io.Copy(e.archive, content)
	}
	return err
}
