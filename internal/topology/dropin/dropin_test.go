package dropin_test

import (
	"flag"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"howdah.dev/howdah/internal/topology"
	"howdah.dev/howdah/internal/topology/dropin"
	"howdah.dev/howdah/internal/topology/rackfile"
)

type fataler interface{ Fatalf(string, ...any) }

// answers runs the script with no environment, and fails unless it exits with 0.
func answers(t fataler, dir string, table topology.Table, names ...string) []string {
	script := filepath.Join(dir, "a=b topology.sh")
	if err := os.WriteFile(script, dropin.Script(table), 0o755); err != nil {
		t.Fatalf("%v", err)
	}
	command := exec.Command(script, names...)
	command.Env = []string{}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return strings.Fields(string(output))
}

func TestTheScriptAnswersEveryArgumentInOrder(t *testing.T) {
	table := topology.Table{"w1": "/a/r1", "10.0.0.11": "/a/r1", "1e1": "/a/r2", "2001:db8::1": "/a/r2"}
	const other = "/default/default-rack"
	got := answers(t, t.TempDir(), table, "W1.", "", "-v", "x=y", "10", "$(exit 1)", `a\nb`, "two words", "####", "exec", "1e1", "10.0.0.11", "w1", "2001:db8:0:0:0:0:0:1%2", "[2001:DB8::01]")
	want := []string{"/a/r1", other, other, other, other, other, other, other, other, other, "/a/r2", "/a/r1", "/a/r1", "/a/r2", "/a/r2"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the answers (-want +got):\n%s", diff)
	}
	if got := answers(t, t.TempDir(), table); len(got) > 0 {
		t.Errorf("without arguments it says %v", got)
	}
}

func TestTheScriptAgreesWithTheTableAndReadsBack(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	address := rapid.Custom(func(t *rapid.T) netip.Addr {
		size := rapid.SampledFrom([]int{4, 16}).Draw(t, "size")
		ip, _ := netip.AddrFromSlice(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 0, 1, 10, 128, 254}), size, size).Draw(t, "bytes"))
		return ip
	})
	rapid.Check(t, func(t *rapid.T) {
		table, names := topology.Table{topology.Others: "/rest"}, []string{}
		for i, ip := range rapid.SliceOfN(address, 1, 30).Draw(t, "addresses") {
			key, _ := topology.ParseKey(netip.PrefixFrom(ip, ip.BitLen()-rapid.IntRange(0, ip.BitLen()).Draw(t, "host bits")).Masked().String())
			table[key], table[fmt.Sprint("w", i)] = fmt.Sprint("/r", i), fmt.Sprint("/n", i)
			names = append(names, ip.String(), ip.StringExpanded(), address.Draw(t, "other").String(), fmt.Sprint("w", 2*i))
		}
		var want []string
		for _, name := range names {
			want = append(want, table.Resolve(name))
		}
		if diff := cmp.Diff(want, answers(t, dir, table, names...)); diff != "" {
			t.Fatalf("for %v in\n%s(-want +got):\n%s", names, table, diff)
		}
		for _, exported := range [][]byte{dropin.Script(table), []byte(table.String())} {
			file, err := rackfile.Read(exported, rackfile.Options{})
			if diff := cmp.Diff(table, file.Table); err != nil || diff != "" {
				t.Fatalf("it reads back with %v (-want +got):\n%s", err, diff)
			}
		}
	})
}

func TestTableMappingSpellsOutSubnetsAndSaysWhatItCannot(t *testing.T) {
	content, losses := dropin.TableMapping(topology.Table{"10.0.0.0/31": "/a/r1", "10.0.0.1": "/a/r2", "2001:db8::1": "/a/r1", "10.0.0.0/8": "/a/r3"})
	if _, rows, _ := strings.Cut(string(content), "\n"); rows != "10.0.0.0 /a/r1\n10.0.0.1 /a/r2\n2001:db8:0:0:0:0:0:1 /a/r1\n" {
		t.Errorf("the rows are\n%s", rows)
	}
	if len(losses) != 2 || !strings.Contains(losses[0], "10.0.0.0/8") || !strings.Contains(losses[1], "/default/default-rack") {
		t.Errorf("the losses are %q", losses)
	}
}

func TestARowCanBeAddedAtTheEndOfTheScript(t *testing.T) {
	script := filepath.Join(t.TempDir(), "topology.sh")
	edited := string(dropin.Script(topology.Table{"w1": "/r1", "w2": "/r1"})) + "W1\t/r2 # moved\n10.0.0.9 /r3\n"
	if err := os.WriteFile(script, []byte(edited), 0o755); err != nil {
		t.Fatal(err)
	}
	if got, err := exec.Command(script, "w1", "w2", "10.0.0.9").Output(); err != nil || string(got) != "/r2\n/r1\n/r3\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
