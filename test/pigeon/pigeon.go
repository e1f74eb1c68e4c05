// Package pigeon is a pack as people wrote them for Ambari 2: a hub that serves one message over HTTP,
// workers that will not start without it, and a client. Each script notes its commands in a journal.
package pigeon

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed" // for the pack
	"errors"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed pack.txtar
var source string

// Archive returns the pack as a tar.gz, with each pair of edits, an old text and a new one, applied to it.
func Archive(edits ...string) ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	var err error
	for _, file := range txtar.Parse([]byte(strings.NewReplacer(edits...).Replace(source))).Files {
		err = errors.Join(err, archive.WriteHeader(&tar.Header{Name: "pigeon-mpack/" + file.Name, Mode: 0o644, Size: int64(len(file.Data))}))
		_, unwritten := archive.Write(file.Data)
		err = errors.Join(err, unwritten)
	}
	err = errors.Join(err, archive.Close(), zipped.Close())
	return packed.Bytes(), err
}
