package spec_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/topology"
)

const racked = `name: shop
hosts:
  - {name: m1, rack: r1} # the first
  - {name: "w[01-04]", rack: /r1, disks: [/data]}
  - e1
  - e2
racks:
  r2: [10.0.0.0/24, 10.0.1.2]
services: {}
`

func namesOf(host string) []string {
	return append([]string{host}, map[string][]string{"m1": {"10.0.0.1"}, "w02": {"10.0.0.12"}, "e1": {"10.0.0.31"}, "e2": {"10.0.1.2"}}[host]...)
}

func TestAHostsOwnRackComesBeforeTheTable(t *testing.T) {
	file := spec.Parse([]byte(strings.Replace(racked, "  - e2\n", "  - e2\n  - e3\n", 1)))
	file.AssignRacks(namesOf)
	table := file.Topology(namesOf)
	for name, want := range map[string]string{"m1": "/r1", "10.0.0.1": "/r1", "e1": "/r2", "e2": "/r2", "e3": "/default-rack", "10.0.0.99": "/r2"} {
		if got := table.Resolve(name); got != want || file.Err() != nil {
			t.Errorf("%s is in %s, want %s; %v", name, got, want, file.Err())
		}
	}
}

func TestMistakesUnderRacks(t *testing.T) {
	for rows, want := range map[string]string{
		"r2: [e1]\n  r3: [E1]": "line 9: e1 is in /r3 here, but in /r2 on line 8",
		"/a/b: [e1]":           "line 8: the rack /a/b has depth 2, but /r1 on line 3 has depth 1",
		"r2: [10.0.0.12]":      "line 4: w02 is in /r1, but line 8 puts its 10.0.0.12 in /r2",
		"r 2: [e1]":            `line 8: "r 2" is not a rack`,
		"10.0.0.0/24: /r2":     `line 8: "/r2" is not a host's name`,
	} {
		file := spec.Parse([]byte(strings.Replace(racked, "r2: [10.0.0.0/24, 10.0.1.2]", rows, 1)))
		if file.AssignRacks(namesOf); file.Err() == nil || !strings.Contains(file.Err().Error(), want) {
			t.Errorf("%s: got %v, want %s", rows, file.Err(), want)
		}
	}
}

func TestPutRacksTouchesOnlyWhatItMust(t *testing.T) {
	got, err := spec.PutRacks([]byte(racked), topology.Table{"10.0.0.12": "/r2", "e2": "/r3", "c9": "/r3", "c10": "/r3"}, false, namesOf)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(got), "  - {name: m1, rack: r1} # the first\n") {
		t.Errorf("m1 has changed:\n%s", got)
	}
	file, disks := spec.Parse(got), []string{"/data"}
	want := spec.Cluster{
		Name: "shop", Services: map[string]spec.Service{}, Racks: map[string][]string{"r2": {"10.0.0.0/24"}, "/r3": {"c[9-10]", "e2"}},
		Hosts: []spec.HostEntry{
			{Name: "m1", Rack: "r1"}, {Name: "w01", Rack: "/r1", Disks: disks}, {Name: "w02", Rack: "/r2", Disks: disks},
			{Name: "w[03-04]", Rack: "/r1", Disks: disks}, {Name: "e1"}, {Name: "e2"},
		},
	}
	if diff := cmp.Diff(want, file.Cluster); diff != "" {
		t.Errorf("the file (-want +got):\n%s", diff)
	}
}

func TestANewDepthReplacesEveryRack(t *testing.T) {
	deeper := topology.Table{"10.0.0.0/24": "/dc/r1"}
	if _, err := spec.PutRacks([]byte(racked), deeper, false, namesOf); err == nil || !strings.Contains(err.Error(), "w01 would stay in /r1") {
		t.Errorf("got %v", err)
	}
	got, err := spec.PutRacks([]byte(racked), deeper, true, namesOf)
	file := spec.Parse(got)
	file.AssignRacks(namesOf)
	table := file.Topology(namesOf)
	if err != nil || file.Err() != nil || table["w02"] != "/dc/r1" || table["w01"] != "/default/default-rack" || table["e2"] != table["w01"] {
		t.Errorf("got %v, %v:\n%s", err, file.Err(), got)
	}
}

func TestAnImportCannotPutOneHostInTwoRacks(t *testing.T) {
	_, err := spec.PutRacks([]byte(racked), topology.Table{"e1": "/r1", "10.0.0.31": "/r2"}, false, namesOf)
	if err == nil || !strings.Contains(err.Error(), "e1 and 10.0.0.31 are both the host e1") {
		t.Errorf("got %v", err)
	}
}
