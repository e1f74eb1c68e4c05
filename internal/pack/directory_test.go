package pack_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/pack"
)

// failing is a directory in which one file cannot be opened.
type failing struct {
	dir  fs.FS
	name string
	err  error
}

func (f failing) Open(name string) (fs.File, error) {
	if name == f.name {
		return nil, f.err
	}
	return f.dir.Open(name)
}

func TestLoadReadsOnlyTheFilesThatAreNamed(t *testing.T) {
	service, err := pack.Load(failing{directory(description), "images/a.png", errors.New("read")})
	if err != nil {
		t.Fatal(err)
	}
	if got := string(service.Content("start.tmpl")); got != "{{.ID}}" || service.Content("images/a.png") != nil {
		t.Errorf("start.tmpl is %q", got)
	}
}

func TestAFailureToReadIsNoMistake(t *testing.T) {
	lost := fmt.Errorf("%w: %w", mpack.Errorf(mpack.StorageFailure, "the archive is gone"), fs.ErrNotExist)
	for _, name := range []string{pack.ServiceFile, "start.tmpl", "logo.png"} {
		for _, fault := range []error{fs.ErrPermission, lost} {
			_, err := pack.Load(failing{directory(description + "unknown: 1\n"), name, fault})
			if _, mistaken := errors.AsType[pack.Mistakes](err); mistaken || !errors.Is(err, fault) {
				t.Errorf("with %s failing by %q: got %v", name, fault, err)
			}
		}
	}
}

func TestMistakesNameTheFileThatHasThem(t *testing.T) {
	large := &fstest.MapFile{Data: make([]byte, pack.LargestFile)}
	for _, c := range []struct {
		files fstest.MapFS
		want  string
	}{
		{fstest.MapFS{"start.tmpl": {Data: []byte("a\n\n{{end}}")}}, "start.tmpl:3: the template is wrong: unexpected {{end}}"},
		{fstest.MapFS{"start.tmpl": {Data: []byte("a\n{{.ID\n\n")}}, "start.tmpl:2: the template is wrong: unclosed action"},
		{fstest.MapFS{"logo.png": large}, "<nil>"},
		{
			fstest.MapFS{"logo.png": {Data: make([]byte, pack.LargestFile+1)}},
			"service.yaml:27: logo.png has 16,777,217 bytes, and the limit is 16 MiB; a program belongs under software",
		},
		{fstest.MapFS{pack.ServiceFile: {Data: []byte(description + strings.Repeat("#", 1<<20-len(description)))}}, "<nil>"},
		{
			fstest.MapFS{pack.ServiceFile: {Data: make([]byte, pack.LargestDescription+1)}},
			"service.yaml: the file has 1,048,577 bytes, and the limit is 1.0 MiB",
		},
		{
			fstest.MapFS{"a": large, "b": large, "c": large, "d": large, pack.ServiceFile: {
				Data: []byte(description + "  files: {a: {copy: a}, b: {copy: b}, c: {copy: c}, d: {copy: d}}"),
			}},
			"service.yaml: the files that it names have more than 64 MiB in all; a program belongs under software",
		},
	} {
		dir := directory(description)
		for name, file := range c.files {
			dir[name] = file
		}
		if _, err := pack.Load(dir); fmt.Sprint(err) != c.want {
			t.Errorf(" got %v\nwant %s", err, c.want)
		}
	}
}

func TestTheFilesOfAServiceMayAddUpToTheLimit(t *testing.T) {
	dir := directory(description + "  files: {a: {copy: a}, b: {copy: b}, c: {copy: c}, d: {copy: d}}")
	room, large := 16<<20, make([]byte, 16<<20)
	for name, file := range dir {
		if name != pack.ServiceFile {
			room -= len(file.Data)
		}
	}
	for _, name := range []string{"a", "b", "c"} {
		dir[name] = &fstest.MapFile{Data: large}
	}
	for size, want := range map[int]string{room: "<nil>", room + 1: "more than 64 MiB in all"} {
		dir["d"] = &fstest.MapFile{Data: large[:size]}
		if _, err := pack.Load(dir); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLoadNamedHoldsAServiceToItsName(t *testing.T) {
	if _, err := pack.LoadNamed(directory(description), "web"); err != nil {
		t.Error(err)
	}
	if _, err := pack.LoadNamed(directory(description), "site"); !strings.HasPrefix(fmt.Sprint(err), `service.yaml:2: the name must be "site"`) {
		t.Errorf("got %v", err)
	}
}
