package fleet

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
)

func (f *Fleet) serveFile(w http.ResponseWriter, r *http.Request) {
	name, ok := requestedDigest(w, r)
	if !ok || !f.granted(w, r, name) {
		return
	}
	content, err := db.Blob(r.Context(), f.db, name)
	switch {
	case errors.Is(err, db.ErrNotFound):
		http.Error(w, "the server has no file "+name, http.StatusNotFound)
	case err != nil:
		f.fail(w, r, err)
	default:
		serveContent(w, r, name, bytes.NewReader(content))
	}
}

func (f *Fleet) serveSoftware(w http.ResponseWriter, r *http.Request) {
	name, ok := requestedDigest(w, r)
	if !ok || !f.granted(w, r, name) {
		return
	}
	archive, err := f.software.Open(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		http.Error(w, "the server has no archive "+name, http.StatusNotFound)
	case err != nil:
		f.fail(w, r, err)
	default:
		defer func() { _ = archive.Close() }() // only read
		serveContent(w, r, name, archive)
	}
}

// requestedDigest answers the request itself unless its path ends in a digest.
func requestedDigest(w http.ResponseWriter, r *http.Request) (name string, ok bool) {
	name = r.PathValue("digest")
	if !digest.Valid(name) {
		http.Error(w, "the path must end in a SHA-256 digest", http.StatusBadRequest)
		return "", false
	}
	return name, true
}

func serveContent(w http.ResponseWriter, r *http.Request, name string, content io.ReadSeeker) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("ETag", `"`+name+`"`)
	http.ServeContent(steadyWriter{w}, r, "", time.Time{}, content)
}

// steadyWriter lets a download take any time, as long as it keeps moving.
type steadyWriter struct{ http.ResponseWriter }

func (w steadyWriter) Write(p []byte) (int, error) {
	if err := http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(p)
}
