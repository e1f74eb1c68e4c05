package layout_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/wire"
	"howdah.dev/howdah/internal/yamlfile"
)

const soundFile = `name: c
hosts:
  - {name: m1, rack: /r1, labels: {role: master}}
  - {name: "w[1-2]", rack: /r1, disks: [/data/1]}
  - {name: "w[3-4]", rack: /r2, labels: {role: worker}}
services:
  zookeeper:
    components:
      server: {count: 1, on: {role: master}}
  hdfs:
    software: {version: 3.5.0}
    components:
      namenode: {hosts: [m1]}
      datanode: {hosts: ["w*"]}
    config:
      hdfs-env: {datanode_heap_mb: 512}
      hdfs-site:
        dfs.replication: 2
    groups:
      - name: one
        hosts: [w1]
        config: {core-site: {a: b}}
  yarn:
    uses: {hdfs: hdfs}
    components:
      nodemanager: {hosts: ["w[1-4]"]}
`

// mistakes each replace some text of soundFile, and are told once, on that line.
var mistakes = []struct{ old, replacement, want string }{
	{"name: c", "name: My_Cluster", `"My_Cluster" cannot name a cluster`},
	{"name: c", "namr: c", `unknown key "namr"; did you mean "name"?`},
	{"name: c", "stack: HOWDAH/1\nname: c", `unknown stack "HOWDAH/1"; did you mean "HOWDAH/1.0"?`},
	{"hosts:\n", "host:\n", `unknown key "host"; did you mean "hosts"?`},
	{"services:", "service:", `unknown key "service"; did you mean "services"?`},

	{"name: m1", "name: m11", `no agent has joined as m11 (start ` + "`howdah agent` there with a token from `howdah token create`" + `); did you mean "m1"?`},
	{"name: m1", "name: m 1", `"m 1" is not a host's name`},
	{"name: m1, ", "", "a host needs a name"},
	{"name: m1", "name:m1", `put a space after the colon in "name:m1"`},
	{"w[3-4]", "w[3-12]", "no agent has joined as w5, w6, w7, w8, w9 and 3 more"},
	{"w[3-4]", "w[4-3]", "the range [4-3] runs backwards"},
	{"w[3-4]", "w[1-4]", "line 4 already lists w1, w2"},
	{"rack: /r2", "rack: /dc1/r2", "the rack /dc1/r2 has depth 2, but /r1 on line 3 has depth 1"},
	{"rack: /r2", "rack: r 2", `"r 2" is not a rack`},
	{"labels: {role: master}", "lables: {role: master}", `unknown key "lables"; did you mean "labels"?`},
	{"labels: {role: master}", "labels: [master]", `"labels" must be a mapping`},
	{"[/data/1]", "[data/1]", `"data/1" must be an absolute path`},
	{"[/data/1]", `["/data/1,/data/2"]`, "which services misread in a path"},
	{"[/data/1]", "[/data/1, /data/1/]", "/data/1 is listed twice for this host"},

	{"  hdfs:\n", "  hdsf:\n", `unknown service "hdsf"; did you mean "hdfs"?`},
	{"  hdfs:\n", "  HDFS:\n", `unknown service "HDFS"; did you mean "hdfs"?`},
	{"  yarn:\n", "  kafka: {}\n  yarn:\n", `unknown service "kafka"; choose from hdfs, nginx, postgresql, spark, yarn, zookeeper`},
	{"software: {version: 3.5.0}", "pack: hadoop", `hdfs comes from the pack "hdfs", not "hadoop"`},
	{"3.5.0", "3.50", "the pack has no hadoop 3.50"},
	{"version: 3.5.0", "archive: /srv/hadoop.tar.gz", "checksum"},
	{"version: 3.5.0", "archive: /srv/hadoop.tar.gz, checksum: sha256:abc", "checksum"},
	{"version: 3.5.0", "maven: a.lock", "only a pack can hold a Maven lock"},
	{"{hdfs: hdfs}", "{hdfs: hfds}", `this cluster has no record "hfds"; did you mean "hdfs"?`},
	{"{hdfs: hdfs}", "{hdfs: zookeeper}", "yarn needs a record of hdfs here, not of zookeeper"},
	{"{hdfs: hdfs}", "{hdfs: other/hdfs}", "there is no cluster \"other\""},
	{"{hdfs: hdfs}", "{hdf: hdfs}", `yarn has no use for "hdf"; did you mean "hdfs"?`},

	{"namenode:", "name_node:", `hdfs has no component "name_node"; did you mean "namenode"?`},
	{"{hosts: [m1]}", "{hosts: [m2]}", `this cluster has no host m2; did you mean "m1"?`},
	{"{hosts: [m1]}", "{hosts: []}", "hosts is empty"},
	{"{hosts: [m1]}", "1", "give a component its count, hosts or on"},
	{"{hosts: [m1]}", `{hosts: "w*"}`, "hdfs/namenode cannot run on 4 hosts: its pack allows at most 2; name fewer hosts"},
	{"{hosts: [m1]}", `{hosts: "w*", count: one}`, `"count" must be a whole number, not "one"`},
	{"{hosts: [m1]}", "{hosts: m1, on: {role: worker}}", "no host meets all of these conditions"},
	{`["w*"]`, `["x*"]`, "this cluster has no host x*"},
	{"w[1-4]", "w[1-6]", "this cluster has no host w5, w6"},
	{"count: 1", "count: 3", "zookeeper/server cannot run on 3 hosts: it has only 1 host to choose from"},
	{"count: 1", "count: 0", "zookeeper/server cannot run on 0 hosts: it needs at least 1"},
	{"count: 1", "count: -1", "it needs at least 1"},
	{"on: {role: master}", "on: {role: mastr}", `no host has the label "role: mastr"; did you mean "role: master"?`},
	{"on: {role: master}", "on: master", `"on" must be a mapping`},

	{"hdfs-site:", "hdfs-site.xml:", `hdfs has no config type "hdfs-site.xml"; did you mean "hdfs-site"?`},
	{"hdfs-site:", "yarn-site:", `hdfs has no config type "yarn-site"; set it under yarn`},
	{"hdfs-env: {datanode_heap_mb: 512}", "dfs.blocksize: 1m", "each key goes below its config type"},
	{"heap_mb: 512", "heap: 512", `unknown key "datanode_heap"; did you mean "datanode_heap_mb"?`},
	{"heap_mb: 512", "heap_mb: 1g", `datanode_heap_mb must be a whole number of at least 64, not "1g"`},
	{"heap_mb: 512", "data_port: 70000", "must be a port from 1 to 65535"},
	{"heap_mb: 512", `java_options: -Da="b`, "must be a command line with balanced quotes"},
	{"heap_mb: 512", "http_port: 9866", "port 9866 on w1 is wanted by both hdfs/datanode (hdfs-env/datanode_data_port) and hdfs/datanode (hdfs-env/datanode_http_port)"},
	{"heap_mb: 512", "http_port: 8042", "and yarn/nodemanager (yarn-env/nodemanager_http_port)"},
	{"dfs.replication: 2", "dfs.replication: 0", "at least 1"},
	{"dfs.replication: 2", "dfs.permissions.enabled: no", `must be true or false, not "no"`},
	{"dfs.replication: 2", "dfs.hosts: [a, b]", "must be a single value"},
	{"dfs.replication: 2", `a: "\e"`, "holds a control character"},
	{"dfs.replication: 2", "dfs.datanode.data.dir: /d", "dfs.datanode.data.dir is set by Howdah: choose where data lies"},
	{"dfs.replication: 2", "fs.defaultFS: hdfs://m1", "fs.defaultFS is set by Howdah"},
	{"dfs.replication: 2", "dfs.namenode.rpc-address.c.nn1: m1:1", "is refused"},
	{"{a: b}", "{fs.defaultFS: x}", "fs.defaultFS is set by Howdah"},
	{"{a: b}", "{a: b,c}", `"c" has no value`},
	{"{core-site: {a: b}}", "{hdfs-env: {datanode_ipc_port: 9864}}", "port 9864 on w1 is wanted by both"},
	{"name: one", "name:", "a group needs a name"},
	{"hosts: [w1]", "hosts: [w11]", `this cluster has no host w11; did you mean "w1"?`},

	{"name: c", "kerberos: {realm: A}\nname: c", spec.NoKerberos},
	{"name: c", "security: kerberos\nname: c", spec.NoKerberos},
	{"name: c", "enableKerberos: true\nname: c", spec.NoKerberos},
	{"rack: /r2", "rack: /r2, keytab: /k", spec.NoKerberos},
	{"  yarn:\n", "  KERBEROS: {}\n  yarn:\n", spec.NoKerberos},
	{"  yarn:\n", "  kdc: {}\n  yarn:\n", spec.NoKerberos},
	{"software: {version: 3.5.0}", "kerberized: true", spec.NoKerberos},
	{"{hdfs: hdfs}", "{kerberos: kdc}", spec.NoKerberos},
	{"{hosts: [m1]}", "{hosts: [m1], principal: nn}", spec.NoKerberos},
	{"hdfs-site:", "krb5-conf:", spec.NoKerberos},
	{"datanode_heap_mb: 512", "hdfs_user_keytab: /k", spec.NoKerberos},
	{"{a: b}", "{hadoop.security.authentication: Kerberos}", "does not support Kerberos"},
	{"dfs.replication: 2", "dfs.namenode.kerberos.principal: nn/_HOST@A", "does not support Kerberos"},
	{"dfs.replication: 2", "dfs.datanode.keytab.file: /etc/dn.keytab", "does not support Kerberos"},
}

func problemsOf(err error) (problems yamlfile.Problems) {
	errors.As(err, &problems)
	return problems
}

func TestEachMistakeIsToldOnceOnItsLine(t *testing.T) {
	world := newWorld(t, "m1", "w[1-4]")
	if laid := apply(t, new(world), soundFile); len(laid.Warnings) > 0 {
		t.Errorf("a sound file gives %q", laid.Warnings)
	}
	for _, c := range mistakes {
		before, _, _ := strings.Cut(soundFile, c.old)
		line := 1 + strings.Count(before, "\n")
		_, err := build(world, strings.Replace(soundFile, c.old, c.replacement, 1))
		if got := problemsOf(err); len(got) != 1 || got[0].Line != line || !strings.Contains(got[0].Message, c.want) {
			t.Errorf("with %q:\n got %v\nwant line %d: %s", c.replacement, err, line, c.want)
		}
	}
}

func TestAllMistakesAreToldAtOnce(t *testing.T) {
	text := strings.NewReplacer(
		"name: c", "name: C", "rack: /r2", "rack: /dc1/r2", "count: 1", "count: 2", "  hdfs:\n", "  hdsf:\n", "3.5.0", "9",
		"[m1]", "[m2]", "heap_mb: 512", "http_port: 8042", "dfs.replication: 2", "dfs.nameservices: x", "groups:", "group:",
		"{a: b}", "{fs.trash.interval: x}", "nodemanager:", "nodemanger:",
	).Replace(soundFile)
	_, err := build(newWorld(t, "m1", "w[1-4]"), text)
	var lines []int
	for _, problem := range problemsOf(err) {
		lines = append(lines, problem.Line)
	}
	if fmt.Sprint(lines) != "[1 5 9 10 11 13 16 18 19 22 26]" {
		t.Errorf("got\n%v", err)
	}
}

func TestWhatIsLeftOutIsToldOnce(t *testing.T) {
	world := newWorld(t, "m1")
	for text, want := range map[string]string{
		"{hosts: m1, services: {hdfs: {}}}":                                  "the cluster needs a name",
		"{name: c, services: {hdfs: {components: {namenode: {hosts: m1}}}}}": "the cluster needs hosts",
		"{name: c, services: {}}":                                            "the cluster needs hosts",
		"{name: c, hosts: [], services: {hdfs: {}}}":                         "the cluster needs hosts",
		"{name: c, hosts: m1}":                                               "the cluster needs services",
		"{name: c, hosts: m1, services: [hdfs]}":                             "write NAME: {}",
		"{name: c, hosts: m1, services: {yarn: {}}}":                         "yarn needs hdfs; add `hdfs: {}`",
	} {
		if _, err := build(world, text); len(problemsOf(err)) != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestClashesWithTheWorld(t *testing.T) {
	world := newWorld(t, "m1", "w[1-4]")
	const other = "{name: other, hosts: w1, services: {zookeeper: {config: {zoo.cfg: {clientPort: 9866}}}}}"
	world.Others = apply(t, new(world), other).Services[0].Instances
	if _, err := build(world, soundFile); len(problemsOf(err)) != 1 || !strings.Contains(err.Error(), "zookeeper/server of the cluster other") {
		t.Errorf("a port of another cluster gives %v", err)
	}
	world.Others = nil
	world.Facts["w4"] = wire.Facts{Address: world.Facts["w3"].Address, IP: world.Facts["w3"].IP, DataDir: agentDir}
	if _, err := build(world, soundFile); len(problemsOf(err)) != 1 || !strings.Contains(err.Error(), "line 5: w3 and w4 both have the address") {
		t.Errorf("a shared address gives %v", err)
	}
}

func TestWarnings(t *testing.T) {
	text := strings.NewReplacer("dfs.replication", "dfs.replicaton", " rack: /r2,", "").Replace(soundFile)
	warnings := strings.Join(apply(t, new(newWorld(t, "m1", "w[1-4]")), text).Warnings, "\n")
	for _, want := range []string{"no rack is given for w3, w4", "line 18: the pack does not know dfs.replicaton; did you mean dfs.replication?"} {
		if !strings.Contains(warnings, want) {
			t.Errorf("got %q, want %q", warnings, want)
		}
	}
}
