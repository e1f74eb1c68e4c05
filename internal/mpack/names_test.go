package mpack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestForms(t *testing.T) {
	releaseID := func(text string) bool {
		name, version, ok := SplitID(text)
		stack, isStack := ParseStack(text)
		return ok && isStack && name+"/"+version == text && stack.String() == text
	}
	for _, rule := range []struct {
		valid     func(string) bool
		good, bad []string
	}{
		{ValidName, []string{"a", "A_b-9", strings.Repeat("a", 128)}, []string{"", "9a", "_a", "a.b", "a\n", "é", strings.Repeat("a", 129)}},
		{ValidVersion, []string{"0", "1.0.0.4.9999999999"}, []string{"", "01", "1.", ".1", "1.0-1", "v1", "1\n", "1.2.3.4.5.6", "12345678901", "١"}},
		{ValidPath, []string{"a", ".a/.../b c", strings.Repeat("é", 1024)}, []string{"", ".", "..", "/a", "a/", "a//b", `a\b`, "a:", "\x7f", "\xff"}},
		{releaseID, []string{"nginx/1.0", "a.b/1.0-SNAPSHOT"}, []string{"", "nginx", "nginx/", "/1", "a/1/2", "../1", "a/${v1}", "a/VERSION"}},
	} {
		for _, text := range slices.Concat(rule.good, rule.bad) {
			if want := slices.Contains(rule.good, text); rule.valid(text) != want {
				t.Errorf("%q: want %v", text, want)
			}
		}
	}
}

func TestVersionsWithSuffixesSortByTheirNumbers(t *testing.T) {
	ascending := []string{"0.9", "1", "1.2", "1.10.3", "1.10.3-9", "1.10.3-10", "1.10.4", "1.99999999999999999999999", "2"}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := CompareVersions(a, b); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s gives %d", a, b, got)
			}
		}
	}
}

func TestVersionsCompareAsNumbersPaddedWithZeros(t *testing.T) {
	parts := rapid.SliceOfN(rapid.SampledFrom([]int64{0, 1, 2, 10, 9_999_999_999}), 1, 5)
	text := func(parts []int64) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(parts), "[]"), " ", ".") }
	padded := func(parts []int64) []int64 { return slices.Concat(parts, make([]int64, 5-len(parts))) }
	rapid.Check(t, func(t *rapid.T) {
		a, b := parts.Draw(t, "a"), parts.Draw(t, "b")
		if !ValidVersion(text(a)) || CompareVersions(text(a), text(b)) != slices.Compare(padded(a), padded(b)) {
			t.Fatalf("%s against %s", text(a), text(b))
		}
	})
}

func FuzzCompareVersions(f *testing.F) {
	f.Add("1.0", "1.0.0", "1")
	f.Add("1.10.3-10", "1.10.3-9", "1.10.3.rc1")
	f.Add("", "..", "00\xff")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		ab, bc, ac := CompareVersions(a, b), CompareVersions(b, c), CompareVersions(a, c)
		if CompareVersions(a, a+".0") != 0 || ab != -CompareVersions(b, a) || ab*bc >= 0 && ac != cmp.Or(ab, bc) {
			t.Fatalf("%q, %q and %q are in no order", a, b, c)
		}
		if _, version, ok := SplitID("pack/" + a); ok != ValidOlderVersion(a) || ValidVersion(a) && !ok || ok && (version != a || !ValidPath(a)) {
			t.Fatalf("%q does not survive in an ID", a)
		}
	})
}

func TestDependencies(t *testing.T) {
	for _, test := range []struct {
		Dependency
		words   string
		matches []string
	}{
		{Dependency{Version: "1.0"}, " 1.0", []string{"1.0"}},
		{Dependency{MinVersion: "1.0.0"}, " 1.0.0 or newer", []string{"1.0", "1.0.0", "1.10"}},
		{Dependency{MaxVersion: "1"}, " 1 or older", []string{"0.9", "1.0", "1.0.0"}},
		{Dependency{MinVersion: "1.2", MaxVersion: "1.10", Digest: "a"}, " 1.2 to 1.10 with the digest a", []string{"1.10"}},
		{Dependency{Version: "1.0", Digest: "b"}, " 1.0 with the digest b", nil},
	} {
		got := slices.DeleteFunc([]string{"0.9", "1.0", "1.0.0", "1.10"}, func(version string) bool { return !test.Matches(version, "a") })
		if test.String() != test.words || !slices.Equal(got, test.matches) {
			t.Errorf("%s matches %v", test, got)
		}
	}
	if s := (Stack{"A", "1.10"}); !s.Meets(Stack{"A", "1.9"}) || !s.Meets(Stack{"A", "1.10.0"}) || s.Meets(Stack{"A", "2"}) || s.Meets(Stack{"B", "1"}) {
		t.Error("a stack meets the wrong minimums")
	}
}
