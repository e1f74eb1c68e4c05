package render_test

import (
	"fmt"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/render"
)

const pairDescription = `schema: 1
name: pair
user: pair
software: {name: pair, default: 1, versions: {1: {path: /opt/pair}}}
java: {min: 17, classpath: lib}
uses: {base: {optional: true}}
config:
  site: {open: true}
  env:
    properties:
      port: {type: port, default: 80}
      limit: {default: "90"}
settings:
  failover: {when: '{{.Several "server"}}', values: {failover: automatic}}
  based: {when: '{{.Uses "base"}}', values: {base: '{{.Record "base" "URL"}}'}}
  peers: {each: server, values: {"peer.{{.ID}}": "{{.Host.Name}}"}}
components:
  server:
    ports: {http: {setting: env/port, metrics: /prom}}
    data: {}
    files:
      site.xml: {format: xml, config: site, settings: [failover, based], include: peers.xml}
      peers.xml: {format: xml, settings: peers, activation: reload}
      gone: {text: '{{range .Former "worker"}}{{.Host}}={{.Address}}{{end}}', activation: none}
    process: {class: Main, launcher: [prepare.sh, "{{.ID}}"]}
    upgrade_args: [-upgrading]
    reload: {command: reload}
    alerts:
      gone: {when: down, severity: warning, summary: gone}
      full: {when: disk_used, above: '{{.Config "env/limit"}}', severity: warning, summary: full}
      lag: {http: 'http://{{.Bind "http"}}/lag', match: '(\d+)', severity: warning, summary: late}
  worker:
    process: {command: work}
    hooks:
      leave: {title: drain, in: server, run: {command: [drain, "{{.Host.Name}}"]}}
`

// pairOn has a server on each of the first hosts.
func pairOn(t *testing.T, hosts int, config render.Config) render.Input {
	in := input(load(t, pairDescription), config)
	in.Members["server"] = nil
	for id := 1; id <= hosts; id++ {
		host := render.Host{Name: fmt.Sprint("h", id), Address: fmt.Sprintf("h%d.example", id), IP: fmt.Sprint("192.0.2.", id)}
		in.Members["server"] = append(in.Members["server"], render.Member{ID: id, Host: host, JavaHome: "/jre"})
	}
	return in
}

func TestAGroupOfSettingsAppliesOnlyWhenItsConditionHolds(t *testing.T) {
	has := func(in render.Input) [2]bool {
		_, files := rendered(t, in)
		return [2]bool{strings.Contains(files["site.xml"], "<value>automatic</value>"), strings.Contains(files["site.xml"], "<value>there</value>")}
	}
	based := pairOn(t, 1, nil)
	based.Records = map[string]render.Record{"base": {"URL": "there"}}
	same(t, [2]bool{false, false}, has(pairOn(t, 1, nil)))
	same(t, [2]bool{true, false}, has(pairOn(t, 2, nil)))
	same(t, [2]bool{false, true}, has(based))
}

func TestAUserCanSetAKeyWhileItsGroupDoesNotApply(t *testing.T) {
	config := render.Config{"site": {"failover": "manual"}}
	output, files := rendered(t, pairOn(t, 1, config))
	same(t, 0, len(output.Conflicts))
	same(t, true, strings.Contains(files["site.xml"], "<value>manual</value>"))
	same(t, []render.Conflict{{ConfigType: "site", Key: "failover"}}, renderAll(t, pairOn(t, 2, config)).Conflicts)
}

func TestAnIncludedFileHasItsOwnActivation(t *testing.T) {
	before, files := rendered(t, pairOn(t, 2, nil))
	for _, part := range []string{`<configuration xmlns:xi="http://www.w3.org/2001/XInclude">`, "</property>\n  <xi:include href=\"peers.xml\"/>\n</configuration>"} {
		if !strings.Contains(files["site.xml"], part) {
			t.Errorf("want %s in:\n%s", part, files["site.xml"])
		}
	}
	old, grown := before.Instances[0], renderAll(t, pairOn(t, 3, nil)).Instances[0]
	same(t, old.RestartDigest(), grown.RestartDigest())
	same(t, false, old.ReloadDigest() == grown.ReloadDigest())
}

func TestAnEditIsAdoptedOnlyWithItsIncludes(t *testing.T) {
	in := pairOn(t, 1, render.Config{"site": {"colour": "red"}})
	got, err := adopt(t, in, "site.xml", "red", "blue")
	same(t, nil, err)
	same(t, map[string]*string{"site/colour": new("blue")}, got)

	const include = `<xi:include href="peers.xml"/>`
	for replacement, want := range map[string]string{
		"":                               "its include of peers.xml was removed",
		`<xi:include href="other.xml"/>`: "has a <include>",
		include + include:                "has a <include>",
	} {
		if _, err := adopt(t, in, "site.xml", include, replacement); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with %q: got %v, want %s", replacement, err, want)
		}
	}
}

func TestAHookIsFilledInWhereItRuns(t *testing.T) {
	in := pairOn(t, 1, nil)
	in.Members["worker"] = []render.Member{{ID: 1, Host: render.Host{Name: "w1"}}}
	in.Former = map[string][]render.Former{"worker": {{Host: "w2", Address: "w2.example"}}}
	output, files := rendered(t, in)
	same(t, []string{"drain", "h1"}, output.Instances[0].Hooks[render.HookKey("worker", "leave")].Run.Command)
	same(t, 0, len(output.Instances[1].Hooks))
	same(t, "w2=w2.example", files["gone"])
}

func TestUpgradeArgsMakeNoProcessStale(t *testing.T) {
	in := pairOn(t, 1, nil)
	before := renderAll(t, in).Instances[0]
	in.Upgrading = true
	during := renderAll(t, in).Instances[0]
	same(t, render.Process{Command: []string{"prepare.sh", "1", "/jre/bin/java", "-cp", "lib", "Main"}, StartSeconds: 300, StopSeconds: 30}, before.Process)
	same(t, []string{"-upgrading"}, during.Process.Extra)
	same(t, before.RestartDigest(), during.RestartDigest())
}

func TestAnAgentIsGivenOnlyTheAlertsThatItMustLookFor(t *testing.T) {
	same(t, []render.Alert{
		{Name: "full", Above: 90},
		{Name: "lag", Probe: &render.Probe{Name: "lag", HTTP: "http://192.0.2.1:80/lag", Expect: `(\d+)`}},
	}, renderAll(t, pairOn(t, 1, nil)).Instances[0].Alerts)

	_, err := render.Service(pairOn(t, 1, render.Config{"env": {"limit": "101"}}))
	if !strings.Contains(fmt.Sprint(err), "the alert full: above must be a percentage") {
		t.Errorf("with a limit of 101: %v", err)
	}
}

func TestMetricsAreScrapedFromEachInstanceAndNotFromAFront(t *testing.T) {
	in := pairOn(t, 2, nil)
	in.Front = render.Front{Address: "front.example", Ports: map[string]int{"http": 443}}
	same(t, "http://h2.example:80/prom", renderAll(t, in).Instances[1].Ports[0].Metrics)
}

func TestAFirstPeerRestartsWhatHasToBeConverted(t *testing.T) {
	described := strings.Replace(description, "    process:", `    count: {max: 2}
    data: {}
    init: {verb: format, run: {command: format}, join: {command: copy}, evidence: [VERSION]}
    hooks: {convert: {title: share its data, run: {command: convert}}}
    process:`, 1)
	in := input(load(t, described), nil)
	alone := renderAll(t, in).Instances[0]
	in.Members["server"] = append(in.Members["server"], render.Member{ID: 2, Host: render.Host{Name: "h2"}})
	paired := renderAll(t, in).Instances[0]
	same(t, alone.Files, paired.Files)
	same(t, false, alone.RestartDigest() == paired.RestartDigest())
}
