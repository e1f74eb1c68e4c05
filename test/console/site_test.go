package console

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/mpack/mpacktest"
	"howdah.dev/howdah/test/rig"
)

// markup is in every text that the tests can put it in, and must stay text.
const markup = `<img src=x onerror=alert(1)><marquee>`

// greeter needs a value, uses another service, and has a check that reads what was rendered.
const greeter = `schema: 1
name: greeter
description: 'Says hello ` + markup + `'
user: nobody
uses: {ledger: {}}
software: {name: sh, default: "1", versions: {"1": {path: /bin}}}
config:
  settings:
    properties:
      audience: {required: true, description: Whom it greets}
      tone: {choices: [warm, curt], default: warm}
      times: {type: int, min: 1, default: 1}
      loud: {type: bool, default: false}
components:
  server:
    count: {min: 1, max: 3, default: 2}
    files:
      greeting: {text: 'hello, {{.Config "settings/audience"}} ({{.Config "settings/tone"}})'}
    env: {RACK: "{{.Host.Rack}}"}
    process: {command: [sh, -c, 'cat "$0"; exec sleep infinity', "{{.Dirs.Conf}}/greeting"]}
check:
  on: server
  title: read the greeting
  run: {command: [cat, "{{.Dirs.Conf}}/greeting"]}
`

// newSite is a server, and a browser that `howdah console` has logged in.
func newSite(t *testing.T) (*rig.Rig, *browser) {
	t.Parallel()
	r := rig.New(t)
	b := newBrowser(&r.Runner, r.API.Server(), "en-GB")
	b.open(strings.TrimSpace(r.Howdah("console").Succeeds().Stdout))
	b.shows("Overview", "admin")
	return r, b
}

func greeterPack(version string) *mpacktest.Pack {
	return mpacktest.New("greeter/"+version).Addon("greeter", strings.Replace(greeter, "default: warm", "default: "+map[string]string{"1.0": "warm", "1.1": "curt"}[version], 1))
}

func ledgerPack() *mpacktest.Pack {
	return mpacktest.New("ledger/1.0").Addon("ledger", mpacktest.Service("ledger", "hi"))
}

// bundle returns the path of its archive.
func bundle(r *rig.Rig, packs ...*mpacktest.Pack) string {
	var members []mpack.BundleMember
	for _, p := range packs {
		members = append(members, mpack.BundleMember{Name: p.Name, Version: p.Version, File: r.Write(fmt.Sprint(p.Name, p.Version, ".tar.gz"), string(p.Archive()))})
	}
	var archive bytes.Buffer
	r.Must(mpack.BuildBundle(&archive, members))
	return r.Write("bundle.tar.gz", archive.String())
}
