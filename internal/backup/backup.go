// Package backup writes a control plane into one file, and reads it back into either kind of database.
//
// The file is a zip archive:
//
//	tables/NAME.jsonl  a line with the names of the columns, and then one for each row; bytes are in base64
//	files/PATH         a file below the data directory
//	secrets.key        the key of the secrets, unless it was left out
//	manifest.json      the versions, and the SHA-256 of every other member
package backup

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/internal/digest"
)

// format rises when an older release would misread a file.
const format = 1

const (
	manifestName = "manifest.json"
	keyName      = "secrets.key"
	tablesDir    = "tables/"
	filesDir     = "files/"

	largestManifest = 64 << 20
)

// The directories of a data directory that a backup has files of. Each of those is named by a digest.
const archivesDir = "store/archives"

var softwareDirs = []string{"software/blobs", "software/keys"}

// transient lists the tables that say how the present servers share the work, or whose content is under files/.
var transient = []string{"coordinator", "servers", "depot_files", "depot_chunks"}

// ErrUnusable means that a file is not a whole backup that this release can read.
var ErrUnusable = errors.New("cannot use the backup")

// Manifest describes a backup.
type Manifest struct {
	Format int `json:"howdah_backup"`
	// Release wrote it, from a database with this version of the schema.
	Release   string    `json:"release"`
	Schema    int64     `json:"schema"`
	CreatedAt time.Time `json:"created_at"`
	// SecretsKeyID tells which key opens its secrets, whether or not it holds that key.
	SecretsKeyID string `json:"secrets_key_id"`
	// Members gives the SHA-256 of each.
	Members map[string]string `json:"members"`
}

// HasKey reports whether the backup holds the key of its secrets.
func (m Manifest) HasKey() bool { return m.Members[keyName] != "" }

// File is a backup that has been verified.
type File struct {
	Manifest
	zip *zip.ReadCloser
}

// Open reads a whole backup, and checks every member against the manifest.
func Open(name string) (*File, error) {
	archive, err := zip.OpenReader(name)
	if errors.Is(err, zip.ErrFormat) {
		err = errors.New("it is cut short, or is no backup")
	}
	f := &File{zip: archive}
	if err == nil {
		if err = f.verify(); err != nil {
			f.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrUnusable, name, err)
	}
	return f, nil
}

// Close cannot fail, since the file was only read.
func (f *File) Close() { _ = f.zip.Close() }

func (f *File) verify() error {
	err := f.read(manifestName, func(content io.Reader) error {
		return json.NewDecoder(io.LimitReader(content, largestManifest)).Decode(&f.Manifest)
	})
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && f.Format < 1:
		return errors.New("it is no backup of Howdah's")
	case err != nil:
		return err
	case f.Format > format:
		return fmt.Errorf("it has format %d, from release %s, and this release reads only up to %d", f.Format, f.Release, format)
	}
	for name, want := range f.Members {
		if file, isFile := strings.CutPrefix(name, filesDir); isFile && !kept(file, true) {
			return fmt.Errorf("%q has no place in a data directory", name)
		}
		sum := sha256.New()
		if err := f.read(name, func(content io.Reader) error { _, err := io.Copy(sum, content); return err }); err != nil {
			return err
		}
		if hex.EncodeToString(sum.Sum(nil)) != want {
			return fmt.Errorf("%s does not match its checksum", name)
		}
	}
	return nil
}

func (f *File) read(name string, use func(io.Reader) error) error {
	content, err := f.zip.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // it was only read
	if err := use(content); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// kept reports whether a path below a data directory belongs in a backup.
func kept(name string, software bool) bool {
	dir, base := path.Split(name)
	if dir = strings.TrimSuffix(dir, "/"); dir == archivesDir {
		sum, isArchive := strings.CutSuffix(base, ".tar.gz")
		return isArchive && digest.Valid(sum)
	}
	return software && slices.Contains(softwareDirs, dir) && digest.Valid(base)
}
