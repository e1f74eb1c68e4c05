package soak

import (
	_ "embed" // for the packs
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/internal/store/hook"
)

// Each of these is a pack, its service, and the cluster that runs it. Only flock has data.
const flock, loft = "flock", "loft"

var (
	//go:embed testdata/work.sh
	workScript []byte
	//go:embed testdata/flock.yaml
	flockService string
	//go:embed testdata/loft.txtar
	loftService string
)

// pack returns a release of flock, of loft, or of a pack that no cluster uses. The processes of a
// service tell its version, and every hook has an effect.
func (s *site) pack(name string, number int) *mpacktest.Pack {
	p := mpacktest.New(fmt.Sprintf("%s/%d.0", name, number))
	fill := strings.NewReplacer("$WORK", s.path("work.sh"), "$EDITION", p.Version).Replace
	switch name {
	case flock:
		p.Addon(name, fill(flockService))
	case loft:
		clear(p.Addon(name, "").Files)
		for _, file := range txtar.Parse([]byte(fill(loftService))).Files {
			p.File("services/LOFT/1.0/"+file.Name, string(file.Data))
		}
	default:
		p.Addon(name, mpacktest.Service(name, p.Version))
	}
	script := fmt.Sprintf("set -e\n%s hook %s server %s\n%s", s.path("work.sh"), storeScope, p.ID(), mpacktest.Receipt(hook.Applied, hook.Applied))
	for _, event := range []string{"install", "upgrade", "uninstall"} {
		// Only a hook that claims to be idempotent can be retried. The judge holds it to one effect all the same.
		p.Hook(mpack.Hook{Name: "before-" + event, Idempotent: true}, script)
		p.Hook(mpack.Hook{Name: "after-" + event}, script)
	}
	return p
}
