package volumefiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
)

func at(port int32, hosts ...string) (addresses []listeners.IngressAddress) {
	for _, host := range hosts {
		addresses = append(addresses, listeners.IngressAddress{Address: host, Ports: map[string]int32{"http": port}})
	}
	return addresses
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func publish(t *testing.T, dir string, addresses []listeners.IngressAddress) {
	t.Helper()
	must(t, Write(dir, addresses))
	must(t, Sweep(dir, addresses))
}

func tree(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		must(t, err)
		content, _ := os.Readlink(filepath.Join(dir, name))
		if entry.Type().IsRegular() && entry.Name() != "env" {
			text, err := os.ReadFile(filepath.Join(dir, name))
			must(t, err)
			content = string(text)
		}
		found[name] = fmt.Sprintf("%o %s", info.Mode().Perm(), content)
		return nil
	}))
	delete(found, ".")
	return found
}

func TestTheLayout(t *testing.T) {
	dir := t.TempDir()
	defer syscall.Umask(syscall.Umask(0o077))
	publish(t, dir, at(1, "old.example.com", "2001:db8::1"))
	publish(t, dir, at(80, "LB.example.com", "2001:db8::1"))
	want := map[string]string{"addresses": "755 ", "default-address": "777 addresses/LB.example.com"}
	for _, address := range []string{"LB.example.com", "2001:db8::1"} {
		for name, is := range map[string]string{"": "755 ", "/address": "644 " + address, "/env": "644 ", "/ports": "755 ", "/ports/http": "644 80"} {
			want["addresses/"+address+name] = is
		}
	}
	if diff := cmp.Diff(want, tree(t, dir)); diff != "" {
		t.Error(diff)
	}
}

func TestAShellReadsTheEnvironment(t *testing.T) {
	dir := t.TempDir()
	publish(t, dir, []listeners.IngressAddress{{Address: "2001:db8::1", Ports: map[string]int32{"web-ui": 80, "9p": 564}}})
	output, err := exec.Command("sh", "-ec", `. "$0/default-address/env"; printenv POD_ADDRESS WEB_UI_PORT WEB_UI_ENDPOINT _9P_PORT`, dir).CombinedOutput()
	if want := "2001:db8::1\n80\n[2001:db8::1]:80\n564\n"; err != nil || string(output) != want {
		t.Errorf("got %q and %v, want %q", output, err, want)
	}
}

func TestWhatIsRightIsNotTouched(t *testing.T) {
	dir := t.TempDir()
	publish(t, dir, at(80, "a"))
	file, err := os.Open(dir + "/default-address/address") // open, so that its inode is not used again
	must(t, err)
	defer func() { must(t, file.Close()) }()
	publish(t, dir, at(81, "a"))
	before, _ := file.Stat()
	if after, err := os.Stat(file.Name()); err != nil || !os.SameFile(before, after) {
		t.Errorf("the file was replaced (%v)", err)
	}
}

func TestAReaderNeverSeesAPart(t *testing.T) {
	dir := t.TempDir()
	publish(t, dir, at(1000, "host-1000"))
	written := make(chan error, 1)
	go func() {
		var err error
		for i := int32(1001); i < 1200 && err == nil; i++ {
			err = errors.Join(Write(dir, at(i, fmt.Sprint("host-", i))), Write(dir, at(i+1000, fmt.Sprint("host-", i))))
		}
		written <- err
	}()
	for len(written) == 0 {
		for name, length := range map[string]int{"address": 9, "ports/http": 4, "env": 93} {
			if content, err := os.ReadFile(dir + "/default-address/" + name); err != nil || len(content) != length {
				must(t, <-written)
				t.Fatalf("%s reads %q (%d bytes): %v", name, content, len(content), err)
			}
		}
	}
	must(t, <-written)
}

func TestWhatAPodHasPutThereIsReplaced(t *testing.T) {
	clean := t.TempDir()
	publish(t, clean, at(80, "a"))
	for _, name := range []string{"addresses", "addresses/a", "addresses/a/ports", "addresses/a/ports/http", "addresses/a/env", "default-address", scratchFile, scratchDir} {
		for kind, plant := range map[string]func(path, outside string) error{
			"link":      func(path, outside string) error { return os.Symlink(outside, path) },
			"file link": func(path, outside string) error { return os.Symlink(outside+"/kept", path) },
			"pipe":      func(path, _ string) error { return syscall.Mkfifo(path, 0o644) },
		} {
			dir, outside := t.TempDir(), t.TempDir()
			must(t, os.WriteFile(outside+"/kept", []byte("text"), 0o600))
			publish(t, dir, at(1, "a", "b"))
			must(t, os.RemoveAll(dir+"/"+name))
			must(t, plant(dir+"/"+name, outside))
			publish(t, dir, at(80, "a"))
			if diff := cmp.Diff(tree(t, clean), tree(t, dir)) + cmp.Diff(map[string]string{"kept": "600 text"}, tree(t, outside)); diff != "" {
				t.Errorf("with a %s at %s:\n%s", kind, name, diff)
			}
		}
	}
}

func TestUnsafeNamesAreRefused(t *testing.T) {
	dir := t.TempDir()
	for _, address := range []string{"", "..", "../x", "a/b", "a'b", "a b", "fe80::1%'", strings.Repeat("a", 300)} {
		if err := Write(dir, at(80, address)); err == nil || !strings.Contains(err.Error(), "neither a host name") {
			t.Errorf("%q gives %v", address, err)
		}
	}
	if Write(dir, nil) == nil || Write(dir, []listeners.IngressAddress{{Address: "a", Ports: map[string]int32{"../x": 1}}}) == nil {
		t.Error("no address, or a bad port's name, is accepted")
	}
	if left := tree(t, dir); len(left) > 0 {
		t.Errorf("it wrote %v", left)
	}
}
