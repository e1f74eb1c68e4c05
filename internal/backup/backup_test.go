package backup

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func backUp(t *testing.T, database *db.DB) *File {
	t.Helper()
	var content bytes.Buffer
	dir := t.TempDir()
	must(t, Source{DB: database, DataDir: dir, SecretsKeyFile: dir + "/absent"}.Write(t.Context(), &content, Options{}))
	path := filepath.Join(dir, "backup")
	must(t, os.WriteFile(path, content.Bytes(), 0o600))
	file, err := Open(path)
	must(t, err)
	t.Cleanup(file.Close)
	return file
}

func TestEveryKindOfValueSurvivesBothDatabases(t *testing.T) {
	database := dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db"))
	_, err := db.PutBlob(t.Context(), database, nil)
	must(t, err)
	_, err = database.ExecContext(t.Context(), `INSERT INTO secret_values (id, key_id, sealed, expires_at) VALUES ($1, '', $2, NULL), ('007', 'null', $3, $4)`,
		"a \"象\"\r\n\\ <b>", []byte{0, 0xff, '\n'}, []byte("123"), int64(1<<63-1))
	must(t, err)
	first := backUp(t, database)

	from := first
	for _, location := range []string{dbtest.Postgres(t), filepath.Join(t.TempDir(), "howdah.db")} {
		must(t, from.Restore(t.Context(), Target{Database: location, DataDir: t.TempDir(), SecretsKeyFile: t.TempDir() + "/absent"}))
		if from = backUp(t, dbtest.Open(t, location)); !maps.Equal(from.Members, first.Members) {
			t.Errorf("from %s, the members are\n%v, and not\n%v", location, from.Members, first.Members)
		}
	}
}

// rewritten returns a backup that is a sound zip file, with one member changed.
func rewritten(t *testing.T, from *File, member, old, replacement string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, file := range from.zip.File {
		must(t, from.read(file.Name, func(in io.Reader) error {
			content, readErr := io.ReadAll(in)
			if file.Name == member {
				content = bytes.Replace(content, []byte(old), []byte(replacement), 1)
			}
			to, err := archive.Create(file.Name)
			if err == nil {
				_, err = to.Write(content)
			}
			return errors.Join(readErr, err)
		}))
	}
	must(t, archive.Close())
	path := filepath.Join(t.TempDir(), "backup")
	must(t, os.WriteFile(path, out.Bytes(), 0o600))
	return path
}

func TestAnUnusableBackupIsRefusedBeforeAnyWrite(t *testing.T) {
	whole := backUp(t, dbtest.Open(t, filepath.Join(t.TempDir(), "howdah.db")))
	for complaint, path := range map[string]string{
		"counters.jsonl does not match its checksum": rewritten(t, whole, "tables/counters.jsonl", ",0]", ",1]"),
		"it has format 2":                  rewritten(t, whole, manifestName, `"howdah_backup":1`, `"howdah_backup":2`),
		"written by a newer Howdah":        rewritten(t, whole, manifestName, `"schema":`, `"schema":9`),
		"has no place in a data directory": rewritten(t, whole, manifestName, `"members":{`, `"members":{"files/../x":"",`),
	} {
		dir := t.TempDir()
		file, err := Open(path)
		if err == nil {
			err = file.Restore(t.Context(), Target{Database: dir + "/howdah.db", DataDir: dir, SecretsKeyFile: dir + "/key"})
			file.Close()
		}
		if written, _ := os.ReadDir(dir); !errors.Is(err, ErrUnusable) || !strings.Contains(err.Error(), complaint) || len(written) > 0 {
			t.Errorf("want %q and no files, got %v and %v", complaint, err, written)
		}
	}
}
