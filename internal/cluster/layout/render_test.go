package layout_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/render"
)

const racked = `name: c
hosts:
  - {name: "m[1-3]", rack: /r1}
  - {name: w1, rack: /r1, disks: [/data/1, /data/2]}
  - {name: w2, rack: /r2, data_dirs: /srv}
  - {name: w3, rack: /r3}
services:
  zookeeper: {components: {server: {hosts: "m*"}}}
  hdfs: {components: {namenode: {hosts: m1}, datanode: {hosts: "w*"}}}
  yarn: {components: {resourcemanager: {hosts: m2}, nodemanager: {hosts: "w*"}}}
`

func TestExamplesLayOutAndRenderAlikeEachTime(t *testing.T) {
	world := newWorld(t, "node[1-3]", "m[1-3]", "w[01-24]", "spare")
	paths, err := filepath.Glob("../../../examples/*.yaml")
	if err != nil || len(paths) < 2 {
		t.Fatal(paths, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			must(t, err)
			applied := world
			first := apply(t, &applied, string(content))
			if len(first.Warnings) > 0 {
				t.Errorf("it gives %q", first.Warnings)
			}
			fresh := world
			fresh.Secrets, fresh.Previous.Claims = applied.Secrets, applied.Previous.Claims
			for _, world := range []layout.World{fresh, fresh, applied} {
				for i, again := range apply(t, &world, string(content)).Services {
					if diff := cmp.Diff(first.Services[i].Output, again.Output); diff != "" {
						t.Error(diff)
					}
				}
			}
			for name, sent := range instances(first) {
				got := viaJSON(t, sent)
				if got.Digest() != sent.Digest() || got.RestartDigest() != sent.RestartDigest() || got.ReloadDigest() != sent.ReloadDigest() {
					t.Errorf("%s has other digests after JSON", name)
				}
			}
		})
	}
}

func TestAnEditRestartsOnlyWhatReadsIt(t *testing.T) {
	world := newWorld(t, "m[1-3]", "w[0-5]")
	setMemory(world, "w5", 8192)
	before := apply(t, &world, racked)
	for _, c := range []struct{ edit, old, replacement, want string }{
		{"move a worker", "rack: /r3", "rack: /r2", "datanode@w3 nodemanager@w3"},
		{"move the masters", `]", rack: /r1`, `]", rack: /r9`, ""},
		{"add a worker", "services:", "  - {name: w4, rack: /r4}\nservices:", ""},
		{"add a worker first", "hosts:\n", "hosts:\n  - {name: w0, rack: /r1}\n", ""},
		{"add a small worker", "services:", "  - {name: w5, rack: /r1}\nservices:", ""},
		{"add a label", "rack: /r3", "rack: /r3, labels: {a: b}", ""},
		{"add a disk", "/data/2", "/data/2, /data/3", "datanode@w1 nodemanager@w1"},
		{"size the NameNode", "hdfs: {", "hdfs: {config: {hdfs-env: {namenode_heap_mb: 999}}, ", "namenode@m1"},
		{"set a key in a group", "hdfs: {", "hdfs: {groups: [{name: g, hosts: w2, config: {hdfs-site: {a: b}}}], ", "datanode@w2"},
	} {
		after := apply(t, new(world), strings.Replace(racked, c.old, c.replacement, 1))
		if got := strings.Join(stale(before, after), " "); got != c.want {
			t.Errorf("%s: restarts %q, want %q", c.edit, got, c.want)
		}
	}
}

func TestMastersKnowEachHostsRackByEveryName(t *testing.T) {
	world := newWorld(t, "m[1-3]", "w[1-3]")
	laid := apply(t, &world, racked)
	for _, master := range []string{"namenode@m1", "resourcemanager@m2"} {
		lines := strings.Split(fileOf(t, laid, master, "racks.map"), "\n")
		for _, name := range []string{"w2", "w2.example", world.Facts["w2"].IP} {
			if !slices.Contains(lines, name+" /r2") {
				t.Errorf("%s lacks %s: %q", master, name, lines)
			}
		}
	}
}

func TestSizesFollowEachHostsMemory(t *testing.T) {
	world := newWorld(t, "m[1-3]", "w[1-3]")
	memory := map[string]int{"w1": 4096, "w2": 16384, "w3": 65536}
	for host, megabytes := range memory {
		setMemory(world, host, megabytes)
	}
	laid := apply(t, &world, racked)
	number := func(text string) int {
		value, err := strconv.Atoi(text)
		must(t, err)
		return value
	}
	heap := func(name string) int {
		command := instances(laid)[name].Process.Command
		return number(strings.Trim(command[slices.IndexFunc(command, func(word string) bool { return strings.HasPrefix(word, "-Xmx") })], "-Xmx"))
	}
	var offers []int
	var smaller [3]int
	for _, host := range []string{"w1", "w2", "w3"} {
		offer := number(properties(t, fileOf(t, laid, "nodemanager@"+host, "yarn-site.xml"))["yarn.nodemanager.resource.memory-mb"])
		sizes := [3]int{heap("datanode@" + host), heap("nodemanager@" + host), offer}
		if sizes[0] <= smaller[0] || sizes[1] <= smaller[1] || sizes[2] <= smaller[2] || sizes[0]+sizes[1]+sizes[2] > memory[host] {
			t.Errorf("%s has %d MB and the sizes %v; a smaller host has %v", host, memory[host], sizes, smaller)
		}
		smaller, offers = sizes, append(offers, offer)
	}
	if task := number(properties(t, service(laid, "yarn").Record["mapred-site.xml"])["mapreduce.map.memory.mb"]); 2*task > offers[0] {
		t.Errorf("two tasks of %d MB do not fit in %d MB", task, offers[0])
	}
	if most := number(properties(t, fileOf(t, laid, "resourcemanager@m2", "yarn-site.xml"))["yarn.scheduler.maximum-allocation-mb"]); most < offers[2] {
		t.Errorf("containers have at most %d MB, though a host offers %d", most, offers[2])
	}
}

func TestEachHostUsesItsOwnDisks(t *testing.T) {
	laid := apply(t, new(newWorld(t, "m[1-3]", "w[1-3]")), racked)
	for host, want := range map[string][]render.DataDir{
		"w1": {
			{Path: "/data/1/howdah/c/hdfs/datanode", Disk: "/data/1", Mount: true},
			{Path: "/data/2/howdah/c/hdfs/datanode", Disk: "/data/2", Mount: true},
		},
		"w2": {{Path: "/srv/howdah/c/hdfs/datanode", Disk: "/srv"}},
		"w3": {{Path: agentDir + "/data/c/hdfs/datanode"}},
	} {
		if diff := cmp.Diff(want, instances(laid)["datanode@"+host].Data); diff != "" {
			t.Errorf("%s:\n%s", host, diff)
		}
		dirs := strings.Split(properties(t, fileOf(t, laid, "datanode@"+host, "hdfs-site.xml"))["dfs.datanode.data.dir"], ",")
		if !slices.EqualFunc(dirs, want, func(dir string, want render.DataDir) bool { return strings.HasSuffix(dir, want.Path) }) {
			t.Errorf("%s is told to use %v", host, dirs)
		}
	}
}

func TestLaterGroupsWinAndValuesKeepTheirSpelling(t *testing.T) {
	laid := apply(t, new(newWorld(t, "m[1-3]", "w[1-3]")), strings.Replace(racked, "hdfs: {", `hdfs: {config: {hdfs-site: {k: 3.10}}, groups: [
    {name: a, hosts: "w[2-3]", config: {hdfs-site: {k: 0755}}}, {name: b, hosts: w3, config: {hdfs-site: {k: "{{.ID}} <$(é)>"}}}], `, 1))
	for host, want := range map[string]string{"w1": "3.10", "w2": "0755", "w3": "{{.ID}} <$(é)>"} {
		if got := properties(t, fileOf(t, laid, "datanode@"+host, "hdfs-site.xml"))["k"]; got != want {
			t.Errorf("%s has %q, want %q", host, got, want)
		}
	}
}

func TestYARNRunsFromTheSoftwareOfHDFS(t *testing.T) {
	world := newWorld(t, "m[1-3]", "w[1-3]")
	from := func(mirror string) string {
		return strings.Replace(racked, "hdfs: {", fmt.Sprintf("hdfs: {software: {archive: %s/hadoop.tar.gz, checksum: 'sha256:%064d'}, ", mirror, 0), 1)
	}
	laid := apply(t, &world, from("/srv/a"))
	hdfs, yarn := instances(laid)["datanode@w1"].Software, instances(laid)["nodemanager@w1"].Software
	if hdfs.Home != yarn.Home || laid.Origins[yarn.Key].URL != "/srv/a/hadoop.tar.gz" {
		t.Errorf("HDFS runs from %+v, and YARN from %+v", hdfs, yarn)
	}
	if restarts := stale(laid, apply(t, &world, from("/srv/b"))); len(restarts) > 0 {
		t.Errorf("another mirror restarts %v", restarts)
	}
}

func TestRecords(t *testing.T) {
	laid := apply(t, new(newWorld(t, "m[1-3]", "w[1-3]")), racked)
	zookeeper := render.Record{
		"ZOOKEEPER":        "m1.example:2181,m2.example:2181,m3.example:2181/",
		"ZOOKEEPER_HOSTS":  "m1.example,m2.example,m3.example",
		"ZOOKEEPER_PORT":   "2181",
		"ZOOKEEPER_CHROOT": "/",
	}
	if diff := cmp.Diff(zookeeper, service(laid, "zookeeper").Record); diff != "" {
		t.Error(diff)
	}
	for _, c := range []struct{ service, file, key, want string }{
		{"hdfs", "core-site.xml", "fs.defaultFS", "hdfs://c"},
		{"hdfs", "hdfs-site.xml", "dfs.nameservices", "c"},
		{"hdfs", "hdfs-site.xml", "dfs.ha.namenodes.c", "nn1"},
		{"hdfs", "hdfs-site.xml", "dfs.namenode.rpc-address.c.nn1", "m1.example:8020"},
		{"hdfs", "hdfs-site.xml", "dfs.namenode.http-address.c.nn1", "m1.example:9870"},
		{"yarn", "yarn-site.xml", "yarn.resourcemanager.address", "m2.example:8032"},
		{"yarn", "yarn-site.xml", "yarn.resourcemanager.webapp.address", "m2.example:8088"},
		{"yarn", "mapred-site.xml", "mapreduce.framework.name", "yarn"},
	} {
		content := service(laid, c.service).Record[c.file]
		if got := properties(t, content)[c.key]; got != c.want {
			t.Errorf("%s is %q, want %q", c.key, got, c.want)
		}
		for _, local := range []string{agentDir, "/data/", "/srv", "/jre", "RackMapping", "net.topology", "bind-host"} {
			if strings.Contains(content, local) {
				t.Errorf("%s in the record of %s holds %s", c.file, c.service, local)
			}
		}
	}
}
