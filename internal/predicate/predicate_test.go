package predicate

import (
	"errors"
	"strings"
	"testing"
)

func host(property string) ([]string, error) {
	values, known := map[string][]string{"name": {"w10"}, "cpus": {"8"}, "rack": {"/r1"}, "runs": {"A", "B"}, "tags": nil}[property]
	if !known {
		return nil, errors.New("no such property as " + property)
	}
	return values, nil
}

func TestAConditionHolds(t *testing.T) {
	for text, want := range map[string]bool{
		"":                            true,
		"rack=/r1":                    true,
		"rack!=/r1":                   false,
		"cpus<10":                     true,
		"cpus>=8&cpus<=8.0":           true,
		"cpus>8":                      false,
		"name=w10|name=x&cpus=1":      true,
		"(name=w10|name=x)&cpus=1":    false,
		"!cpus=8|name=w10":            true,
		"!(cpus=8|name=x)":            false,
		" ( name = w10 ) & cpus = 8 ": true,
		"name.in(w1, w10)":            true,
		"name.in(w1)":                 false,
		"name.matches((m|w).*)":       true,
		"name.matches(w)":             false,
		"runs=B":                      true,
		"tags.isEmpty()":              true,
		"!name.isEmpty()":             true,
	} {
		p, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := p.Holds(host); got != want || err != nil {
			t.Errorf("%q: got %t and %v, want %t", text, got, err, want)
		}
	}
}

func TestAFlawedConditionIsAnError(t *testing.T) {
	for _, text := range []string{"name", "=x", "name=x&", "(name=x", "name=x)", "name.matches([)", strings.Repeat("!", 100) + "name=x", "name=w10|other!=x"} {
		p, err := Parse(text)
		if err == nil {
			_, err = p.Holds(host)
		}
		if err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	deep := strings.Repeat("(!", 16) + "name=x" + strings.Repeat(")", 16)
	if _, err := Parse(deep); err != nil {
		t.Error(err)
	}
	if _, err := Parse("!" + deep); err == nil || !strings.Contains(err.Error(), "more than 32 levels") {
		t.Errorf("got %v", err)
	}
}
