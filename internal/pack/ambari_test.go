package pack_test

import (
	"strings"
	"testing"

	"howdah.dev/howdah/internal/pack"
)

func TestAComponentHasItsNameInAmbari(t *testing.T) {
	for section, want := range map[string]string{
		"": "WEB/SERVER",
		"ambari: {components: {server: {name: HTTPD, service: WWW}}}": "WWW/HTTPD",
	} {
		service, err := pack.Load(directory(description + section))
		if err != nil {
			t.Fatal(err)
		}
		if got := service.AmbariService("server") + "/" + service.AmbariName("server"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMistakesInTheAmbariSection(t *testing.T) {
	for section, want := range map[string]string{
		"components: {servre: {name: A}}":              `unknown component "servre"`,
		"components: {server: {name: httpd}}":          "upper-case",
		"lacks: {SERVER: none}":                        "not lacking",
		"keys: [{match: a/b}]":                         "give one of",
		"keys: [{match: a/b, to: site/prot}]":          "must name a property",
		"keys: [{match: a/b, omit: no, take: port}]":   "take goes with to",
		"keys: [{match: a/b, to: site/port, take: x}]": `unknown part "x"`,
		"keys: [{match: a/b, data_of: other}]":         "component that has data",
	} {
		if _, err := pack.Load(directory(description + "ambari: {" + section + "}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", section, err, want)
		}
	}
}
