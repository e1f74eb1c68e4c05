package agent_test

import (
	"os"
	"path/filepath"
	"testing"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// removed is an instance that its host does not have.
var removed = render.Ref{Cluster: "c", Service: "s", Component: "old", Host: "h1"}

func purge(ref render.Ref, dirs ...render.DataDir) wire.Task {
	return wire.Task{Purge: &wire.Purge{Ref: ref, Data: dirs}}
}

// stock makes a directory below the host's with a file in it, and returns both.
func (h *host) stock(path string) (dir render.DataDir, file string) {
	dir.Path = filepath.Join(h.dir, path)
	must(h.t, os.MkdirAll(dir.Path, 0o755))
	write(h.t, dir.Path+"/block", "precious")
	return dir, dir.Path + "/block"
}

func TestPurgeDeletesOnlyAnInstancesOwnData(t *testing.T) {
	h := newHost(t)
	dir, _ := h.stock("disk/c/s/old")
	aside, _ := h.stock("disk/c/s/old.aside-20260102T030405Z")
	_, neighbour := h.stock("disk/c/s/older")
	elsewhere, linked := h.stock("elsewhere")
	must(t, os.Symlink(elsewhere.Path, dir.Path+"/link"))
	h.start()
	for range 2 {
		h.do(purge(removed, dir, render.DataDir{Path: h.dir + "/never made/c/s/old"}))
		equal(t, []bool{false, false, true, true}, []bool{exists(dir.Path), exists(aside.Path), exists(neighbour), exists(linked)})
	}
}

func TestPurgeRefusesAnUnsafePathBeforeItDeletesAny(t *testing.T) {
	h := newHost(t)
	sound, file := h.stock("disk/c/s/old")
	other, _ := h.stock("disk/c/s/other")
	outer, _ := h.stock("outer/c/s/old")
	h.instance.Data = []render.DataDir{{Path: outer.Path + "/howdah/c/s/node", Disk: outer.Path}}
	h.start()
	h.configure()
	for path, want := range map[string]string{
		other.Path:                         "not a directory that Howdah made",
		h.dir + "/disk":                    "not a directory that Howdah made",
		h.dir + "/outer/../disk/c/s/old":   "not a directory that Howdah made",
		"no such directory/howdah/c/s/old": "not a directory that Howdah made",
		outer.Path:                         "c/s/node@h1 keeps its data there",
	} {
		h.fail(purge(removed, sound, render.DataDir{Path: path}), want)
	}
	h.fail(purge(*h.ref, h.instance.Data...), "it is still configured")
	equal(t, []bool{true, true, true}, []bool{exists(file), exists(other.Path), exists(outer.Path)})
}

func TestPurgeFollowsNoLinkAndNeedsItsDisk(t *testing.T) {
	h := newHost(t)
	target, file := h.stock("disk/c/s/target")
	link := render.DataDir{Path: h.dir + "/disk/c/s/old"}
	must(t, os.Symlink(target.Path, link.Path))
	unmounted, hidden := h.stock("unmounted/c/s/old")
	unmounted.Disk, unmounted.Mount = h.dir+"/unmounted", true
	h.start()
	h.fail(purge(removed, link), "it is not a plain directory")
	h.fail(purge(removed, unmounted), "is not a mount point")
	h.fail(purge(removed, render.DataDir{Path: h.dir + "/away/c/s/old", Disk: h.dir + "/away"}), "does not exist")
	equal(t, true, exists(file) && exists(hidden))
}
