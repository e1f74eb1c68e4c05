package layout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const servers = "zookeeper/server"

func TestPlacementThroughAClustersLife(t *testing.T) {
	empty := newWorld(t, "h[0-9]")
	rapid.Check(t, func(t *rapid.T) {
		world, ids := empty, map[string]int{}
		racks := rapid.SliceOfN(rapid.IntRange(0, 3), 10, 10).Draw(t, "racks")
		rackOf := func(host string) int { return racks[host[1]-'0'] }
		for range 4 {
			hosts := rapid.SliceOfNDistinct(rapid.StringMatching(`h[0-9]`), 1, 10, rapid.ID).Draw(t, "hosts")
			count := rapid.IntRange(1, len(hosts)).Draw(t, "count")
			text := fmt.Sprintf("name: c\nservices: {zookeeper: {components: {server: {count: %d}}}}\nhosts:\n", count)
			for _, host := range hosts {
				text += fmt.Sprintf("- {name: %s, rack: /r%d}\n", host, rackOf(host))
			}
			previous := world.Previous.Hosts[servers]
			twin, laid := apply(t, new(world), text), apply(t, &world, text)
			if diff := cmp.Diff(laid.Choices, twin.Choices) + cmp.Diff(laid.Choices, apply(t, new(world), text).Choices); diff != "" {
				t.Fatalf("the same file gives other choices:\n%s", diff)
			}
			chosen := laid.Choices.Hosts[servers]
			if len(chosen) != count || len(among(hosts, chosen)) != count {
				t.Fatalf("chose %v", chosen)
			}
			if kept := among(chosen, previous); len(kept) != min(count, len(among(hosts, previous))) {
				t.Fatalf("moved needlessly from %v to %v", previous, chosen)
			}
			inRack := map[int]int{}
			for _, host := range chosen {
				inRack[rackOf(host)]++
			}
			for _, added := range chosen {
				for _, free := range hosts {
					if !slices.Contains(previous, added) && !slices.Contains(chosen, free) && inRack[rackOf(added)] > inRack[rackOf(free)]+1 {
						t.Fatalf("%v has %s, though the rack of %s has fewer", chosen, added, free)
					}
				}
			}
			config := fileOf(t, laid, "server@"+chosen[0], "members")
			for _, host := range chosen {
				if ids[host] == 0 {
					ids[host] = len(ids) + 1
				}
				if !strings.Contains(config, fmt.Sprintf("\nserver.%d=%s.example:", ids[host], host)) {
					t.Fatalf("%s should have the ID %d:\n%s", host, ids[host], config)
				}
			}
		}
	})
}

func among(names, allowed []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(allowed, name) })
}

func TestDefaultsFitTheHostsAndKeepMastersApart(t *testing.T) {
	world := newWorld(t, "h[1-5]")
	const file = `{name: c, hosts: "h[1-%d]", services: {zookeeper: {}, hdfs: {}, yarn: {}}}`
	placed := apply(t, new(world), fmt.Sprintf(file, 5)).Choices.Hosts
	masters := slices.Concat(placed[servers], placed["hdfs/namenode"], placed["yarn/resourcemanager"])
	if len(slices.Compact(slices.Sorted(slices.Values(masters)))) != 5 || len(placed["hdfs/datanode"]) != 5 {
		t.Errorf("on five hosts: %v", placed)
	}
	for _, hosts := range []int{2, 5} {
		if placed := apply(t, &world, fmt.Sprintf(file, hosts)).Choices.Hosts; len(placed[servers]) != 1 {
			t.Errorf("a cluster that began with two hosts has, on %d: %v", hosts, placed)
		}
	}
}

func TestAFixedComponentThatHoldsDataStays(t *testing.T) {
	world := newWorld(t, "m1", "w[1-4]")
	apply(t, &world, soundFile)
	for _, c := range []struct{ old, replacement, want string }{
		{"{hosts: [m1]}", "{hosts: [w1]}", "line 13: hdfs/namenode holds its data on m1"},
		{"{hosts: [m1]}", "{hosts: [m2]}", "line 13: this cluster has no host m2"},
		{"software: {version: 3.5.0}", "pack: other", `line 11: hdfs comes from the pack "hdfs"`},
	} {
		text := strings.Replace(soundFile, c.old, c.replacement, 1)
		world.Initialised = map[string]bool{servers: true, "hdfs/namenode": true}
		if _, err := build(world, text); len(problemsOf(err)) != 1 || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %s", c.replacement, err, c.want)
		}
		if world.Initialised = nil; strings.Contains(c.want, "holds its data") {
			apply(t, new(world), text)
		}
	}
}

func TestIDsOutliveTheirService(t *testing.T) {
	world := newWorld(t, "h[1-2]")
	apply(t, &world, "{name: c, hosts: h1, services: {zookeeper: {}}}")
	apply(t, &world, "{name: c, hosts: h1, services: {}}")
	laid := apply(t, &world, "{name: c, hosts: h2, services: {zookeeper: {}}}")
	if config := fileOf(t, laid, "server@h2", "members"); !strings.Contains(config, "server.2=h2") {
		t.Errorf("the ID 1 is used again:\n%s", config)
	}
}
