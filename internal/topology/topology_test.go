package topology_test

import (
	"strings"
	"testing"

	"howdah.dev/howdah/internal/topology"
)

func TestParseRack(t *testing.T) {
	for text, want := range map[string]string{"/r1": "/r1", "r1": "/r1", " /dc1/R_1.a/ ": "/dc1/R_1.a", "01": "/01"} {
		if got, err := topology.ParseRack(text); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"", "/", "//r1", "/a//b", "/a/../b", "/.", "/r 1", "/r1\n* /x", `\r1`, "/é", strings.Repeat("r", 300)} {
		if got, err := topology.ParseRack(text); err == nil {
			t.Errorf("%q is accepted as %q", text, got)
		}
	}
}

func TestTableEndsWithAFallbackOfItsOwnDepth(t *testing.T) {
	for want, table := range map[string]topology.Table{
		"* /default-rack\n":                            {},
		"10.0.0.1 /r2\nw1 /r1\n* /default-rack\n":      {"w1": "/r1", "10.0.0.1": "/r2"},
		"w1 /a/b/c\n* /default/default/default-rack\n": {"w1": "/a/b/c"},
	} {
		if got := table.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARowWinsOverASubnetAndALongSubnetOverAShortOne(t *testing.T) {
	table := topology.Table{"w1": "/a/name", "10.0.1.7": "/a/ip", "10.0.1.0/24": "/a/near", "10.0.0.0/8": "/a/far", "2001:db8::/32": "/a/six"}
	for names, want := range map[string]string{
		"W1.": "/a/name", "10.0.1.7": "/a/ip", "::ffff:10.0.1.8": "/a/near", "10.0.2.1": "/a/far", "2001:DB8:0:0:0:0:0:1%eth0": "/a/six",
		"10.0.1.8 w1": "/a/name", "w2 10.0.1.8": "/a/near", "w1.example": "/default/default-rack", "11.0.0.1": "/default/default-rack", "*": "/default/default-rack",
	} {
		if got := table.Resolve(strings.Fields(names)...); got != want {
			t.Errorf("%s is in %s, want %s", names, got, want)
		}
	}
}

func TestDistance(t *testing.T) {
	for other, want := range map[string]int{"/dc1/r1": 2, "/dc1/r2": 4, "/dc2/r1": 6} {
		if got := topology.Distance("/dc1/r1", other); got != want {
			t.Errorf("%s is %d hops away, want %d", other, got, want)
		}
	}
}
