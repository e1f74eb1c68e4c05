package hostrange_test

import (
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/hostrange"
)

func TestExpand(t *testing.T) {
	for name, want := range map[string]string{
		"m1":              "m1",
		"w[08-10]":        "w08 w09 w10",
		"w[9-11].example": "w9.example w10.example w11.example",
		"r[1-2]n[0-1]":    "r1n0 r1n1 r2n0 r2n1",
	} {
		if got, err := hostrange.Expand(name); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, want)
		}
	}
	for _, name := range []string{"w[2-1]", "w[0-999999999]", "r[1-999]n[1-999]"} {
		if got, err := hostrange.Expand(name); err == nil {
			t.Errorf("%s gives %d names", name, len(got))
		}
	}
}

func TestFoldIsUndoneByExpand(t *testing.T) {
	for names, want := range map[string]string{
		"w08 w09 w10 w12":        "w[08-10] w12",
		"w9.x w10.x w11.y edge":  "w[9-10].x w11.y edge",
		"r1n0 r1n1 r2n0 r2n1":    "r1n[0-1] r2n[0-1]",
		"w1 w02 w3 w2 7 8":       "w1 w02 w3 w2 [7-8]",
		"n999999999 n1000000000": "n999999999 n1000000000",
	} {
		folded := hostrange.Fold(strings.Fields(names))
		var back []string
		for _, name := range folded {
			expanded, _ := hostrange.Expand(name)
			back = append(back, expanded...)
		}
		if strings.Join(folded, " ") != want || !slices.Equal(back, strings.Fields(names)) {
			t.Errorf("%s: got %v, which stands for %v; want %s", names, folded, back, want)
		}
	}
}

func TestARangeIsBounded(t *testing.T) {
	long := strings.Repeat("w", 512-len("[1-2]")) + "[1-2]"
	for _, edge := range []struct{ within, beyond, message string }{
		{"w[1-100000]", "w[0-100000]", "more than 100000 hosts"},
		{long, "w" + long, "more than 512 characters"},
	} {
		if _, err := hostrange.Expand(edge.within); err != nil {
			t.Error(err)
		}
		if _, err := hostrange.Expand(edge.beyond); err == nil || !strings.Contains(err.Error(), edge.message) {
			t.Errorf("got %v, want %q", err, edge.message)
		}
	}
}
