package upgrade

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/test/rig"
)

func TestEveryReleaseIsStillServed(t *testing.T) {
	releases, err := os.ReadDir("testdata")
	if len(releases) == 0 {
		t.Fatal("there is no release's fixture: ", err)
	}
	for _, release := range releases {
		dir, _ := filepath.Abs(filepath.Join("testdata", release.Name()))
		t.Run(release.Name()+"/directories", func(t *testing.T) { openSite(t, dir) })
		t.Run(release.Name()+"/backup", func(t *testing.T) {
			wantAnswers(rig.Fixed(t, func(r *rig.Rig) {
				r.Howdah("server", "restore", filepath.Join(dir, backupFile), "--data-dir", r.ServerDir).Succeeds()
			}, forever...), dir)
		})
	}
}

func openSite(t *testing.T, dir string) {
	r := rig.Fixed(t, func(r *rig.Rig) {
		tar(r, "--extract", "--same-permissions", "--no-same-owner", "--file", filepath.Join(dir, siteFile))
	}, forever...)
	known := wantAnswers(r, dir)
	for file, now := range map[string][]byte{openAPIFile: openAPI(r), protocolFile: protocol(t)} {
		for _, broken := range breaksOf(t, []byte(read(r, dir, file)), now) {
			t.Errorf("%s: %s", file, broken)
		}
	}

	// Its certificate lasts a year. After that it comes back as any host does that was off for so long.
	token := ""
	if time.Since(known.Recorded) > 360*24*time.Hour {
		token = strings.TrimSpace(r.Howdah("token", "create", "--host", "h1").Succeeds().Stdout)
	}
	host := r.Resume("h1", token)
	wantShopWhole(r, host)
	awaitHealthy(r, "loft")
	r.Howdah("check", "loft").Succeeds()
	r.Equal("installations by the three scripts", strings.Count(read(r, host.Dir, "loft/journal"), " install\n"), 3)

	repaint(r, "blue")
	r.Howdah("config", "rollback", "shop", "1").Succeeds()
	r.Howdah("apply", "shop", "--yes").Succeeds()
	r.Howdah("command", "shop/ledger", "TELL").Succeeds().Says("colour=red")
	wantShopWhole(r, host)
}

// wantAnswers checks that the server still knows all that the release's operator was told, and who may log in.
func wantAnswers(r *rig.Rig, dir string) (known memo) {
	r.Must(json.Unmarshal([]byte(read(r, dir, memoFile)), &known))
	for question, was := range known.Answers {
		if lost := lostFrom(was, ask(r, question)); lost != "" {
			r.T.Errorf("howdah %s has lost %s", question, lost)
		}
	}
	_, err := r.API.Login(r.T.Context(), client.Credentials{User: "olga", Password: "the operator's password"})
	r.Must(err)
	r.Env = []string{"HOWDAH_TOKEN=" + known.ViewerToken}
	r.Howdah("status", "shop").Succeeds()
	r.Howdah("stop", "shop").Exits(1)
	r.Env = nil
	return known
}

// lostFrom returns a part of a JSON value that a later one does not hold, or "".
func lostFrom(was, is any) string {
	switch was := was.(type) {
	case map[string]any:
		fields, _ := is.(map[string]any)
		for name, value := range was {
			if lost := lostFrom(value, fields[name]); lost != "" {
				return name + ": " + lost
			}
		}
	case []any:
		items, _ := is.([]any)
		for _, item := range was {
			if !slices.ContainsFunc(items, func(other any) bool { return lostFrom(item, other) == "" }) {
				return fmt.Sprint(item)
			}
		}
	default:
		if was != is {
			return fmt.Sprintf("%v, which is now %v", was, is)
		}
	}
	return ""
}
