package spec_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"howdah.dev/howdah/internal/cluster/spec"
)

func TestHostsAreSpelledAsAgentsAndHadoopSpellThem(t *testing.T) {
	file := spec.Parse([]byte(`
name: c
hosts:
  - M1.Example.COM.
  - {name: "w[1-2]", rack: dc1/r1/, labels: {gen: 3.10}, disks: /data/1/, data_dirs: [/srv]}
services: {}`))
	labels, disks := map[string]string{"gen": "3.10"}, []spec.Disk{{Path: "/data/1", Mount: true}, {Path: "/srv"}}
	want := []spec.Host{
		{Name: "m1.example.com", Rack: "/default/default-rack", Unplaced: true},
		{Name: "w1", Rack: "/dc1/r1", OwnRack: true, Labels: labels, Disks: disks},
		{Name: "w2", Rack: "/dc1/r1", OwnRack: true, Labels: labels, Disks: disks},
	}
	if diff := cmp.Diff(want, file.Members, cmpopts.IgnoreFields(spec.Host{}, "At")); file.Err() != nil || diff != "" {
		t.Errorf("%v\n%s", file.Err(), diff)
	}
}

func TestSelectKeepsTheOrderOfTheFile(t *testing.T) {
	file := spec.Parse([]byte(`{name: c, services: {}, hosts: [m1, {name: "w[1-2]", labels: {a: x}}, {name: w10, labels: {a: x, b: y}}]}`))
	for want, selector := range map[string]spec.Selector{
		"m1 w1 w2 w10": {},
		"w1 w2 w10":    {Hosts: []string{"w10", "w*"}},
		"w1 w2":        {Hosts: []string{"w?"}},
		"m1 w1 w2":     {Hosts: []string{"W[1-2]", "m1"}},
		"w10":          {On: map[string]string{"a": "x", "b": "y"}},
		"w1":           {Hosts: []string{"?1"}, On: map[string]string{"a": "x"}},
	} {
		hosts, sound := file.Select(selector, file.At("services"))
		var names []string
		for _, host := range hosts {
			names = append(names, host.Name)
		}
		if got := strings.Join(names, " "); got != want || !sound {
			t.Errorf("%+v: got %s (%v), want %s", selector, got, file.Err(), want)
		}
	}
}
