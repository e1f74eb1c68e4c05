package rig

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"howdah.dev/howdah/test/steps"
)

const fixedDir, fixedSubnet = "/tmp/howdah-fixture", "127.223.1."

// Fixed is New for data directories that are kept between runs, which hold paths and addresses. It always has
// the same ones, so it waits for any other such rig. Fill is called before the server starts.
func Fixed(t *testing.T, fill func(r *Rig), serverFlags ...string) *Rig {
	t.Helper()
	r := &Rig{Runner: steps.Runner{T: t}, Dir: fixedDir, ServerDir: filepath.Join(fixedDir, "server")}
	r.Must(build())
	r.reserveSubnet(func() string { return fixedSubnet })
	r.Must(os.RemoveAll(r.Dir))
	r.Must(os.Mkdir(r.Dir, 0o700))
	r.Must(os.Chmod(r.Dir, 0o755))
	t.Cleanup(r.close)
	r.connect()
	fill(r)
	r.startServer(serverFlags...)
	return r
}

// Earlier is New with another build of howdah, which lies in BinDir.
func Earlier(t *testing.T, howdah string) *Rig {
	t.Helper()
	r := &Rig{Runner: steps.Runner{T: t}, earlier: howdah}
	r.Must(build())
	r.reserveSubnet(anySubnet)
	r.makeDirs()
	r.startServer()
	return r
}

// Upgrade stops "server" or a host's agent, and starts this code in its place. Commands and later agents are this code's too.
func (r *Rig) Upgrade(name string) {
	r.T.Helper()
	index := slices.IndexFunc(r.daemons, func(d *daemon) bool { return d.name == name })
	old := r.daemons[index]
	r.daemons, r.earlier = slices.Delete(r.daemons, index, index+1), ""
	old.stop()
	old.again()
	r.Await("the server", func() error { return r.API.Healthy(r.T.Context()) })
}

// Resume is Join for an agent whose directory is there already. The token can be empty.
func (r *Rig) Resume(name, token string) *Host {
	r.T.Helper()
	h := &Host{Name: name, IP: r.NewIP(), Dir: filepath.Join(r.Dir, name)}
	if h.user = r.ordinaryOwner(h.Dir); h.user != nil {
		r.Must(filepath.WalkDir(h.Dir, func(path string, _ fs.DirEntry, _ error) error {
			return os.Lchown(path, int(h.user.Uid), int(h.user.Gid))
		}))
	}
	r.startAgent(h, token)
	return h
}
