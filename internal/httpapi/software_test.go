package httpapi

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/software"
)

// No test can send 64 GiB, so this one lowers the limit.
func TestAnExportIsReadUpToItsLimit(t *testing.T) {
	const manifest = `{"howdah_software": 1}`
	var export bytes.Buffer
	archive := tar.NewWriter(&export)
	headerErr := archive.WriteHeader(&tar.Header{Name: "software.json", Size: int64(len(manifest))})
	_, contentErr := io.WriteString(archive, manifest)
	cache, err := software.NewCache(t.TempDir())
	if err := errors.Join(headerErr, contentErr, err); err != nil {
		t.Fatal(err)
	}
	size := int64(export.Len())
	if _, err := importSoftware(t.Context(), cache, bytes.NewReader(export.Bytes()), size); err != nil {
		t.Error(err)
	}
	_, err = importSoftware(t.Context(), cache, &export, size-1)
	if refused, _ := errors.AsType[*refusal](err); refused == nil || refused.Status != http.StatusRequestEntityTooLarge || !strings.Contains(refused.Message, "larger than 533 B") {
		t.Errorf("got %v", err)
	}
}
