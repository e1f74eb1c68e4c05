package layout_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/mpack/mpacktest"
)

const herdPack = `schema: 1
name: herd
user: nobody
software: {name: sh, default: "1", versions: {"1": {path: /bin}}}
uses:
  zookeeper: {optional: true, auto: true, claim: znode}
files:
  znode: {text: '{{if .Uses "zookeeper"}}{{.Record "zookeeper" "ZOOKEEPER"}}{{end}}'}
  gone: {text: '{{range .Former "hand"}}{{.Host}}={{.Address}} {{end}}', shared: true}
components:
  head:
    count: {min: 1, max: 3, default: 1}
    several_use: zookeeper
    data: {}
    init: {verb: format, once: true, run: {command: format}, join: {command: copy}, evidence: VERSION}
    process: {command: head}
    hooks:
      convert: {title: share, run: {command: share}}
  watch:
    beside: head
    count: {with_several: head}
    process: {command: watch}
  journal:
    count: {min: 3, default: 3, quorum: true, with_several: head}
    process: {command: journal}
  voter:
    count: {default: 0, quorum: true}
    process: {command: voter}
    hooks:
      join: {title: join, run: {command: join}}
  hand:
    count: {default: 0}
    process: {command: hand}
    hooks:
      leave: {title: drain, in: head, run: {command: drain}}
  safe:
    count: {default: 0, fixed: true}
    process: {command: safe}
`

// herdWorld has the hosts h1 to h6, and only packs of its own: the herd, and an app that reads ZooKeeper's records.
func herdWorld(t *testing.T) layout.World {
	packs := mpacktest.New("farm/1.0").Addon("herd", herdPack).Addon("app", mpacktest.Service("app", "hello", "zookeeper"))
	return newWorldWith(t, mpacktest.Store(packs), "h[1-6]")
}

const ensemble = "records: {zookeeper: {ZOOKEEPER: 'zk:2181/'}}\n"

// herdFile takes components as in "head: h1 h2". The first is on line 7.
func herdFile(components ...string) string {
	text := "name: c\nhosts: 'h[1-6]'\n" + ensemble + "services:\n  herd:\n    components:\n"
	for _, line := range components {
		name, hosts, _ := strings.Cut(line, ": ")
		text += fmt.Sprintf("      %s: {hosts: [%s]}\n", name, strings.ReplaceAll(hosts, " ", ", "))
	}
	return text
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func hostsOf(laid *layout.Layout, component string) string {
	return strings.Join(laid.Choices.Hosts[layout.Key("herd", component)], " ")
}
