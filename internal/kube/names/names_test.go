package names

import (
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

func TestDerivedNamesNeverChange(t *testing.T) {
	for name, want := range map[string][2]string{
		"web-0":                 {"web-0", "web-0"},
		"a.b":                   {"a-b-2e7336dc8e", "a.b"},
		"0day":                  {"l-0day-819d812d78", "0day"},
		strings.Repeat("x", 64): {strings.Repeat("x", 52) + "-7ce100971f", strings.Repeat("x", 52) + "-7ce100971f"},
	} {
		if got := [2]string{Service(name), LabelValue(name)}; got != want {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}

func TestEveryNameFitsAndStaysApart(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(7, 7)), map[string]string{}
	for range 5000 {
		name := "a0"[random.IntN(2):][:1]
		for range random.IntN(100) {
			name += []string{"a", "0", "-a", ".a", "--0"}[random.IntN(5)]
		}
		service := Service(name)
		if faults := append(validation.IsDNS1035Label(service), validation.IsValidLabelValue(LabelValue(name))...); len(faults) > 0 {
			t.Fatalf("%s: %v", name, faults)
		}
		if other, found := taken[service]; found && other != name {
			t.Fatalf("%s and %s both give %s", name, other, service)
		}
		taken[service] = name
	}
}
