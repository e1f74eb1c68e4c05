//go:build e2e

package upgrade

import (
	"flag"
	"os/exec"
	"path/filepath"
	"testing"

	"howdah.dev/howdah/test/rig"
)

var from = flag.String("from", "", "the commit to upgrade from: by default the last release, or else the last commit with the previous protocol")

const buildEarlier = `
	cd "$(git rev-parse --show-toplevel)"
	commit=${1:-$(git describe --tags --abbrev=0 --match 'v*' HEAD^ 2>/dev/null || git log -1 --format=%H^ -G'^const Protocol =' -- internal/wire)}
	git log -1 --format='from %h, %s' "$commit"
	git archive "$commit" | tar -x -C "$2"
	cd "$2" && go build -buildvcs=false -o "$3" ./cmd/howdah && chmod 755 "$3"`

func TestAnEarlierAgentWorksOnAndNoServiceRestarts(t *testing.T) {
	earlier := filepath.Join(rig.BinDir, "earlier")
	output, err := exec.Command("sh", "-euc", buildEarlier, "sh", *from, t.TempDir(), earlier).CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
	r := rig.Earlier(t, earlier)
	host := r.Join("h1")
	openShop(r)
	before := wantShopWhole(r, host)

	r.Upgrade("server")
	r.Equal("the process after the server's upgrade", wantShopWhole(r, host).PID, before.PID)
	repaint(r, "blue")
	for _, verb := range []string{"stop", "start", "logs"} {
		r.Howdah(verb, "shop/ledger").Succeeds()
	}
	before = wantShopWhole(r, host)

	r.Upgrade("h1")
	r.Equal("the process after the agent's upgrade", wantShopWhole(r, host).PID, before.PID)
	repaint(r, "yellow")
}
