package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// ledger has data that only its format makes, and shows what it was given.
const ledger = `schema: 1
name: ledger
user: nobody
software: {name: sh, default: "1", versions: {"1": {path: /bin}}}
config:
  settings:
    open: true
    properties: {word: {type: secret}, made_up: {type: secret}}
components:
  server:
    count: {min: 1}
    data: {}
    files:
      ledger.properties: {format: properties, config: settings}
    init:
      verb: format
      run: {command: [sh, -c, 'echo formatted >>"$0/VERSION"', '{{index .DataPaths 0}}']}
      evidence: [VERSION]
    process: {command: [sleep, infinity]}
record:
  HOST: {text: '{{(.First "server").Host.Address}}'}
commands:
  TELL:
    on: server
    title: show the data and the settings
    run: {command: [sh, -c, 'cat "$0/VERSION" "$1/ledger.properties"', '{{index .DataPaths 0}}', '{{.Dirs.Conf}}']}
`

const (
	word     = "a word for the ledger"
	shopFile = `name: shop
hosts: [{name: h1, rack: /r1}]
secrets: {word: {env: WORD}}
services:
  ledger:
    config: {settings: {word: "{{secret.word}}", colour: red}}
`
)

// openShop imports and updates a pack, and deploys it with a history of changes.
func openShop(r *rig.Rig) {
	pack := func(version, description string) string {
		return r.Write("ledger.tar.gz", string(mpacktest.New("ledger/"+version).Addon("LEDGER", description).Archive()))
	}
	r.Howdah("store", "install", pack("1.0", ledger), "--yes").Succeeds()
	r.Env = []string{"WORD=" + word}
	r.Apply(shopFile).Succeeds()
	r.Env = nil
	r.Howdah("store", "update", "ledger", "--file", pack("1.1", ledger+"description: Keeps accounts\n"), "--maintenance", "--yes").Succeeds()
	repaint(r, "green")
}

func repaint(r *rig.Rig, colour string) {
	r.Howdah("config", "set", "shop/ledger", "settings/colour="+colour, "-m", "paint it "+colour).Succeeds()
	r.Howdah("apply", "shop", "--yes").Succeeds()
	r.Howdah("command", "shop/ledger", "TELL").Succeeds().Says("colour=" + colour)
}

// awaitHealthy returns the cluster's first instance.
func awaitHealthy(r *rig.Rig, name string) (first client.Instance) {
	r.Await(name+" to be healthy", func() error {
		cluster, err := r.API.Cluster(r.T.Context(), name)
		if err != nil {
			return err
		}
		for _, instance := range cluster.Services[0].Instances {
			if instance.State != client.StateHealthy {
				return fmt.Errorf("%s is %s: %s", instance.Component, instance.State, instance.Detail)
			}
		}
		first = cluster.Services[0].Instances[0]
		return nil
	})
	return first
}

// wantShopWhole checks that the shop runs on the data and the secret that it had, and needs nothing done.
func wantShopWhole(r *rig.Rig, h *rig.Host) client.Instance {
	instance := awaitHealthy(r, "shop")
	r.Howdah("plan", "shop").Succeeds().Says("No changes")
	r.Equal("the data", read(r, h.Dir, "data/shop/ledger/server/VERSION"), "formatted\n")
	r.Equal("the secret is in its file", strings.Contains(read(r, h.Dir, "clusters/shop/ledger/server/conf/ledger.properties"), "word="+word), true)
	return instance
}

func read(r *rig.Rig, path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	r.Must(err)
	return string(content)
}
