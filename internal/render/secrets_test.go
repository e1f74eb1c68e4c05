package render_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

func secretID(digit string) string { return strings.Repeat(digit, 32) }

func token(digit string) string { return secret.Token("key", secretID(digit)) }

var awkwardSecret = rapid.Map(rapid.SliceOfN(awkwardText, 2, 2), func(ends []string) string { return ends[0] + "hunter" + ends[1] }).
	Filter(func(value string) bool { return secret.CheckValue(value) == nil })

// drawSecret returns a text with a token in it, what it stands for, and a way to fill in tokens.
func drawSecret(t *rapid.T) (text, want string, fill func(string) string) {
	before, value, after := awkwardText.Draw(t, "before"), awkwardSecret.Draw(t, "value"), awkwardText.Draw(t, "after")
	return before + token("1") + after, before + value + after, func(text string) string {
		filled, err := secret.Values{secretID("1"): value}.Fill(text)
		if err != nil {
			t.Fatal(err)
		}
		return filled
	}
}

func TestASecretReadsBackFromEachFormat(t *testing.T) {
	service := load(t, description)
	converting := load(t, strings.Replace(description, "inherited.xml: {format: xml", "inherited.xml: {format: properties", 1))
	rapid.Check(t, func(t *rapid.T) {
		text, want, fill := drawSecret(t)
		provider, files := rendered(t, input(service, render.Config{"site": {"key": text}}))
		consumer := input(service, nil)
		consumer.Records = map[string]render.Record{"base": provider.Record}
		_, inherited := rendered(t, consumer)
		consumer.Service = converting
		_, converted := rendered(t, consumer)
		for format, got := range map[string]map[string]string{
			"XML":                     readXML(t, fill(files["site.xml"])),
			"the record":              readXML(t, fill(provider.Record["site.xml"])),
			"properties":              readProperties(t, fill(files["site.properties"])),
			"inherited XML":           readXML(t, fill(inherited["inherited.xml"])),
			"inherited as properties": readProperties(t, fill(converted["inherited.xml"])),
		} {
			if got["key"] != want {
				t.Fatalf("%s has %q, want %q", format, got["key"], want)
			}
		}
	})
}

func TestASecretReachesCommandsAndScriptsAsText(t *testing.T) {
	service, dir := load(t, strings.Replace(description, `'{{.Config "env/options"}}'`, `'{{quote (.Config "env/word")}}'`, 1)), t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		text, want, fill := drawSecret(t)
		output, files := rendered(t, input(service, render.Config{"env": {"word": text}}))
		command := output.Instances[0].Process.Command
		if len(command) != 6 || fill(command[3]) != want || fill(command[5]) != want {
			t.Fatalf("the command is %q", command)
		}
		shell := exec.Command("sh", "-c", fill(files["run.sh"]))
		shell.Dir = dir
		got, err := shell.Output()
		if want := want + "\x00/jre/bin/java\x00-cp\x00lib\x00" + want + "\x00end\x00"; err != nil || string(got) != want {
			t.Fatalf("%s\nprints %q, %v; want %q", files["run.sh"], got, err, want)
		}
	})
}

func TestEachInstanceListsOnlyTheSecretsThatItNeeds(t *testing.T) {
	service := load(t, `schema: 1
name: app
user: app
software: {name: app, default: 1, versions: {1: {path: /opt/app}}}
config: {keys: {properties: {env: {}, file: {}, check: {}, command: {}, record: {}}}}
components:
  server:
    env: {KEY: '{{.Config "keys/env"}}'}
    files: {key: {text: '{{.Config "keys/file"}}'}}
    process: {command: serve}
  worker: {process: {command: work}}
record: {KEY: {text: '{{.Config "keys/record"}}'}}
check: {on: server, title: ask, run: {command: '{{.Config "keys/check"}}'}}
commands: {DUMP: {on: server, title: dump, run: {command: '{{.Config "keys/command"}}'}}}
`)
	for _, c := range []struct {
		keys map[string]string
		want []string
	}{
		{map[string]string{"env": token("4"), "file": token("3"), "check": token("2"), "command": token("1"), "record": token("5")}, []string{"1234", "1246", ""}},
		{nil, []string{"", "6", ""}},
	} {
		h1, h2 := render.Host{Name: "h1"}, render.Host{Name: "h2"}
		output := renderAll(t, render.Input{Service: service, Config: render.Config{"keys": c.keys}, Members: map[string][]render.Member{
			"server": {{Host: h1}, {Host: h2, Overrides: render.Config{"keys": {"file": token("6")}}}},
			"worker": {{Host: h1}},
		}})
		var got []string
		for _, instance := range output.Instances {
			digits := ""
			for _, id := range instance.Secrets {
				digits += id[:1]
			}
			got = append(got, digits)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Error(diff)
		}
	}
}
