package pack_test

import (
	"errors"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/pack"
)

// herd uses all that a pack can say about placement, life cycle, includes and alerts.
const herd = `schema: 1
name: herd
user: herd
software: {name: herd, default: 1, versions: {1: {path: /opt/herd}}}
java: {min: 17, classpath: lib}
uses:
  base: {}
  zookeeper: {optional: true, auto: true, claim: znode}
config:
  site:
    properties:
      port: {type: port, default: 80}
settings:
  several: {when: '{{.Several "head"}}', values: {ha: "true"}}
files:
  site.xml: {format: xml, include: [peers.xml]}
  peers.xml: {format: xml, settings: several}
  plain.properties: {format: properties}
components:
  voter:
    count: {quorum: true, with_several: head}
    process: {class: Voter, launcher: [prepare.sh]}
    alerts:
      quorum: {when: quorum_at_risk, severity: critical, summary: at risk}
  head:
    count: {min: 1, max: 2}
    several_use: [zookeeper]
    ports: {http: {setting: site/port, metrics: /prom}}
    data: {}
    files:
      own.xml: {format: xml, include: peers.xml}
    init: {verb: format, once: true, run: {command: format}, join: {command: copy}, evidence: VERSION}
    process: {command: head}
    upgrade_args: [-upgrading]
    role: {http: status, match: 'is (\w+)', leaders: [active]}
    hooks:
      handover: {title: hand over, run: {command: yield}}
      convert: {title: share, run: {command: share}}
    alerts:
      gone: {when: down, severity: warning, summary: it is gone}
      idle: {when: no_leader, severity: critical, summary: nobody leads}
      filling: {when: disk_used, above: 80, severity: warning, summary: "{value}% is used"}
      full: {when: disk_used, above: '{{.Config "site/port"}}', severity: critical, summary: full}
      missing: {http: jmx, match: 'missing (\d+)', above: 5, leader_only: true, severity: critical, summary: some are missing}
  watch:
    beside: head
    process: {command: watch}
  hand:
    roll_by_rack: true
    after_growth: BALANCE
    process: {command: hand}
    hooks:
      may_stop: {title: ask, in: head, capability: herd.ask}
    alerts:
      slow: {tcp: here, send: stat, match: slow, severity: warning, summary: it is slow}
commands:
  BALANCE: {on: head, anywhere: true, title: balance, run: {command: balance}}
record:
  client.xml: {format: xml}
client:
  programs: {get: {command: get}}
  files:
    tool.xml: {format: xml, include: client.xml}
`

// mistakeCase replaces the first of some text in the herd. The one mistake is expected on that line.
type mistakeCase struct{ old, replacement, want string }

func wantMistakes(t *testing.T, cases []mistakeCase) {
	t.Helper()
	if _, err := load(herd); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		before, _, _ := strings.Cut(herd, c.old)
		line := 1 + strings.Count(before, "\n")
		_, err := load(strings.Replace(herd, c.old, c.replacement, 1))
		got, _ := errors.AsType[pack.Mistakes](err)
		if len(got) != 1 || got[0].Line != line || !strings.Contains(got[0].Message, c.want) {
			t.Errorf("with %q for %q:\n got %v\nwant line %d: %s", c.replacement, c.old, err, line, c.want)
		}
	}
}

func TestMistakesInALifeCycle(t *testing.T) {
	wantMistakes(t, []mistakeCase{
		{"join: {command: copy}, ", "", "once needs a join"},
		{"{command: copy}", "{}", "either a command or a class"},
		{"http: status, ", "", "a role needs either tcp or http"},
		{"http: status", "http: status, tcp: here", "a role needs either tcp or http"},
		{"http: status", "http: status, send: stat", "send goes with tcp"},
		{"http: status", "http: '{{.Host'", "unclosed action"},
		{`is (\w+)`, `is \w+`, "match needs a group"},
		{`is (\w+)`, `is (\w+`, "missing closing )"},
		{"[active]", "[]", "leaders must list"},
		{"[active]", "[Active]", `so write "active"`},
		{"handover:", "hand_over:", `unknown hook "hand_over"; did you mean "handover"?`},
		{"title: share, ", "", `"title" is missing`},
		{"title: share", "titel: share", `unknown key "titel"`},
		{"title: share", "title: share, in: hand", "so it takes no in"},
		{", capability: herd.ask", "", "either a capability or a run"},
		{"in: head", "in: heed", `unknown component "heed"`},
		{"capability: herd.ask", "run: {command: ask}", "only a capability can answer"},
		{"may_stop: {title: ask, in: head,", "handover: {title: ask,", "handover needs a role"},
		{"may_stop: {title: ask, in: head,", "convert: {title: ask,", "convert needs an init"},
		{"roll_by_rack: true", "roll_by_rack: true\n    count: {quorum: true}", "cannot roll by rack"},
		{"[-upgrading]", "['{{.Host']", "unclosed action"},
		{"after_growth: BALANCE", "after_growth: BALANCER", `unknown command "BALANCER"; did you mean "BALANCE"?`},
		{"{command: watch}", "{command: watch, launcher: sh}", "a launcher goes with a class"},
	})
}

func TestMistakesInPlacement(t *testing.T) {
	wantMistakes(t, []mistakeCase{
		{"with_several: head", "with_several: heed", `unknown component "heed"`},
		{"with_several: head", "with_several: voter", "must name another component"},
		{"with_several: head", "with_several: watch", "the count of watch follows another component's"},
		{"  hand:\n", "  two: {count: {with_several: one}, process: {command: a}}\n  one: {count: {max: 1}, process: {command: a}}\n  hand:\n", "so two would never run"},
		{"beside: head", "beside: heed", `unknown component "heed"`},
		{"beside: head", "beside: watch", "cannot run beside itself"},
		{"roll_by_rack: true", "beside: watch", "watch runs beside head itself"},
		{"beside: head", "count: {max: 2}\n    beside: head", "its count can hold only with_several"},
		{"beside: head", "after: head\n    beside: head", "leave head out here"},
		{"[zookeeper]", "[zookeper]", `unknown use "zookeper"`},
		{"[zookeeper]", "[base]", "base is needed with one instance too"},
		{"base: {}", "base: {auto: true}", "auto goes with optional"},
		{"claim: znode", "claim: Z node", "is not a name"},
		{"claim: znode}", "claim: znode}\n  other: {claim: znode}", "the use other claims a znode already"},
	})
}

func TestMistakesInIncludesAndConditions(t *testing.T) {
	wantMistakes(t, []mistakeCase{
		{"own.xml: {format: xml,", "own.xml: {format: properties,", "include needs the format xml"},
		{"site.xml: {format: xml,", "site.xml: {format: properties,", "include needs the format xml"},
		{"include: peers.xml", "include: peer.xml", `head has no file "peer.xml" to include; did you mean "peers.xml"?`},
		{"include: [peers.xml]", "include: [peer.xml]", `no file "peer.xml" to include`},
		{"include: [peers.xml]", "include: [plain.properties]", "is not XML"},
		{"include: peers.xml", "include: site.xml", "has an include itself"},
		{"include: peers.xml", "include: own.xml", "has an include itself"},
		{"  client.xml: {format: xml}", "  more.xml: {format: xml, include: client.xml}\n  client.xml: {format: xml}", "a key of a record is read by itself"},
		{"include: client.xml", "include: peers.xml", `the client has no file "peers.xml"`},
		{`{{.Several "head"}}`, `{{.Several`, "unclosed action"},
	})
}

func TestMistakesInAlertsAndMetrics(t *testing.T) {
	wantMistakes(t, []mistakeCase{
		{"/prom", "prom", "is not a plain path"},
		{"/prom", "'/prom?a=b'", "is not a plain path"},
		{"slow: {", "Slow: {", "is not a name"},
		{"gone: {", "agent_lost: {", "an alert of its own named agent_lost"},
		{"slow: {", "down: {", "an alert of its own named down"},
		{"severity: critical, summary: at risk", "severity: fatal, summary: at risk", `unknown severity "fatal"`},
		{"severity: critical, summary: at risk", "summary: at risk", `"severity" is missing`},
		{", summary: at risk", "", `"summary" is missing`},
		{"when: down", "when: dwon", `unknown condition "dwon"`},
		{"when: down, ", "", "exactly one of when, tcp and http"},
		{"when: down", "when: down, http: here", "exactly one of when, tcp and http"},
		{"when: no_leader", "when: down", "the alert gone is already raised when down"},
		{"when: down", "when: down, match: a", "not with when"},
		{"when: down", "when: down, above: 1", "down finds no number"},
		{"it is gone", "'{value} are gone'", "down finds no number"},
		{"when: down", "when: quorum_at_risk", "needs quorum in its component's count"},
		{"when: quorum_at_risk", "when: no_leader", "needs a role"},
		{"when: quorum_at_risk", "when: disk_used, above: 1", "needs data"},
		{"above: 80, ", "", `"above" is missing`},
		{"above: 80", "above: 100", "a percentage below 100"},
		{"above: 80", "above: 80%", "above must be a number"},
		{"above: 5", "above: NaN", "above must be a number"},
		{"http: jmx", "http: jmx, send: a", "send goes with tcp"},
		{"http: jmx", "http: '{{.Host'", "unclosed action"},
		{"match: slow, ", "", `"match" is missing`},
		{"match: slow", "match: (slow", "missing closing )"},
		{"match: slow", "match: slow, above: 1", "need a group around a number"},
		{"it is slow", "'{value} s'", "need a group around a number"},
		{"match: slow", "match: slow, leader_only: true", "leader_only needs a role"},
	})
}
