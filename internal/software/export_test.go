package software

import (
	"archive/tar"
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/digest"
)

func TestAnExportIsCheckedAndThenNeedsNoSource(t *testing.T) {
	archive, content := filepath.Join(t.TempDir(), "app.tar"), tarOf(t, regular("app/bin", "the program"))
	write(t, archive, string(content))
	items := []Item{{"jars", "1", Origin{Lock: []byte(tinyLock)}}, {"app", "2", Origin{URL: archive, Checksum: "SHA256:" + digest.Of(content)}}}
	outside, site := newTestCache(t, t.TempDir()), newTestCache(t, t.TempDir())
	var export bytes.Buffer
	check(t, outside.Export(t.Context(), &export, items, nil))
	assembled, err := outside.Fetch(t.Context(), items[0].Key(), items[0].Origin, nil)
	check(t, err)
	write(t, archive, "gone")
	t.Setenv("PATH", "") // there is no Maven at the site

	changed := func(old, replacement string) []byte {
		return bytes.Replace(export.Bytes(), []byte(old), []byte(replacement), 1)
	}
	for complaint, damaged := range map[string][]byte{
		"the archive of app 2: the content does not match":  changed("the program", "the pr0gram"),
		"0.12.0.jar of jars 1: the content does not match":  changed("META-INF/MANIFEST.MF", "META-INF/MANIFEST.MG"),
		"has format 2, and this release reads only up to 1": changed(`"howdah_software":1`, `"howdah_software":2`),
		"cut short":                         export.Bytes()[:export.Len()/2],
		"not from `howdah software export`": content,
	} {
		_, err := site.Import(t.Context(), bytes.NewReader(damaged))
		wantError(t, err, complaint)
	}
	same(t, "what refused imports left", filesBelow(t, site.dir), []string{locksDir + "/" + importDir})

	for _, present := range []bool{false, true} {
		imported, err := site.Import(t.Context(), bytes.NewReader(export.Bytes()))
		check(t, err)
		same(t, "the import", imported, []Imported{{"jars", "1", assembled, present}, {"app", "2", artifactOf(content), present}})
	}
}

func TestAnExportsPartsAreBounded(t *testing.T) {
	checksum := "sha256:" + digest.Of(nil)
	listed := `{"howdah_software": 1, "software": [{"name": "app", "version": "1", "checksum": "` + checksum + `"}]}`
	// The archive has only its header, so an import that gets past the limits finds it cut short.
	load := func(manifestSize int, archiveSize int64) error {
		var export bytes.Buffer
		w := tar.NewWriter(&export)
		check(t, w.WriteHeader(&tar.Header{Name: exportManifest, Size: int64(manifestSize)}))
		_, err := w.Write([]byte(listed + strings.Repeat(" ", manifestSize-len(listed))))
		check(t, err)
		check(t, w.WriteHeader(&tar.Header{Name: archivesPrefix + Origin{Checksum: checksum}.Key(), Size: archiveSize}))
		_, err = newTestCache(t, t.TempDir()).Import(t.Context(), &export)
		return err
	}
	wantError(t, load(16<<20, 16<<30), "the archive of app 1: the file is cut short")
	wantError(t, load(16<<20+1, 1), "manifest is larger than 16 MiB")
	wantError(t, load(len(listed), 16<<30+1), "the archive of app 1 is larger than 16 GiB")
}
