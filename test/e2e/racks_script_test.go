//go:build e2e

package e2e

import (
	_ "embed" // for the client
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/test/e2e/lab"
)

// No host has a rack here, so whatever Hadoop knows of them comes from the script.
const scriptedFile = `
name: scripted
hosts: [m1, w1, w2]
services:
  hdfs:
    software: {version: 3.4.3}
    components:
      namenode: {hosts: [m1]}
      datanode: {hosts: ["w*"]}
    config:
      hdfs-env: {java_options: &small_jvm ` + smallJVM + `}
      hdfs-site: {dfs.replication: 2, dfs.namenode.safemode.extension: 1000}
      core-site: {net.topology.script.file.name: /srv/topology.sh, net.topology.script.number.args: 2}
  yarn:
    software: {version: 3.4.3}
    components:
      resourcemanager: {hosts: [m1]}
      historyserver: {hosts: [m1]}
      nodemanager: {hosts: ["w*"]}
    config:
      yarn-env: {java_options: *small_jvm}
      yarn-site: {yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS: *small_jvm}
`

// export converts an inventory with no server's help.
func export(l *lab.Lab, inventory string, args ...string) {
	file := filepath.Join(l.T.TempDir(), "inventory.csv")
	l.Must(os.WriteFile(file, []byte(inventory), 0o644))
	l.Howdah(append([]string{"racks", "export", "--file", file}, args...)...).Succeeds()
}

// TestATopologyScript runs Hadoop's stock mapping on the script that Howdah exports.
func TestATopologyScript(t *testing.T) {
	l := lab.New(t)
	l.StartServer()
	hosts := []string{"m1", "w1", "w2", "w3"}
	l.Join(hosts...)
	cluster, script := l.Cluster(scriptedFile), filepath.Join(t.TempDir(), "topology.sh")
	install := func(racks lab.Racks) {
		inventory := "Host;IP;Rack\n"
		for host, rack := range racks {
			inventory += fmt.Sprintf("%s;%s;%s\n", host, l.Host(host).IP, rack)
		}
		export(l, inventory, "--format", "script", "-o", script)
		for _, host := range hosts {
			l.Sh(`cp "$1" "$2"`, script, l.Host(host).Path("/srv/topology.sh"))
		}
	}
	racks := lab.Racks{"w1": "/r1", "w2": "/r2"}
	masters := []string{"hdfs/namenode@m1", "yarn/resourcemanager@m1"}

	l.Step("a script that is not there is refused", func(*testing.T) {
		cluster.Apply().Exits(1).Says("cannot run /srv/topology.sh on this host")
	})
	l.Step("the script serves the NameNode and the ResourceManager", func(*testing.T) {
		install(racks)
		cluster.Apply().Succeeds()
		cluster.HasRacks(racks)
		for _, master := range []string{cluster.NameNode().Address, cluster.ResourceManager().Address} {
			l.Equal("the mapping at "+master, cluster.LiveSetting(master, "net.topology.node.switch.mapping.impl"), "org.apache.hadoop.net.ScriptBasedMapping")
		}
		l.Howdah("check", "scripted").Succeeds()
	})
	l.Step("the script is imported by asking it", func(*testing.T) {
		l.Howdah("racks", "audit").Exits(1).Says("w1 is in /default-rack, but the namenode on m1 has it in /r1")
		l.Howdah("racks", "import", "--script", script, "--yes").Succeeds().Says("does not know m1")
		l.Howdah("racks", "audit").Succeeds()
	})
	l.Step("a new host restarts nothing", func(*testing.T) {
		racks["w3"] = "/r1"
		install(racks)
		cluster.Edit("[m1, w1, w2]", "[m1, {name: w1, rack: /r1}, {name: w2, rack: /r2}, {name: w3, rack: /r1}]")
		l.Equal("restarted", cluster.Restarts(func() { cluster.Apply().Succeeds() }), []string{})
		cluster.HasRacks(racks)
	})
	l.Step("a move restarts the masters", func(*testing.T) {
		racks["w1"] = "/r2"
		install(racks)
		cluster.Hadoop("hdfs", `hdfs dfsadmin -refreshNodes`)
		l.Howdah("racks", "audit", "--skip-blocks").Succeeds()
		l.Equal("restarted", cluster.Restarts(func() { l.Howdah("racks", "move", "w1", "/r2", "--yes").Succeeds() }), masters)
		cluster.HasRacks(racks)
		l.Howdah("racks", "audit").Succeeds().Says("0 lie on too few racks, and HDFS counts 0")
	})
}

//go:embed testdata/Resolve.java
var resolveSource string

// TestExportedMappings has Hadoop's own resolver load each of the forms that an export gives.
func TestExportedMappings(t *testing.T) {
	l := lab.New(t)
	host := l.Host("foreign")
	l.Unpack("hadoop-3.4.3", host.Path("/srv/hadoop"))
	l.Must(os.WriteFile(host.Path("/srv/Resolve.java"), []byte(resolveSource), 0o644))
	export(l, "10.1.0.0/22,/r1\n10.1.1.0/24,/r2\n10.1.1.7,/r3\n2001:db8::/120,/r1\n2001:db8::7,/r3\n", "--dir", host.Path("/srv"))
	const names, want = "10.1.0.1 10.1.1.1 10.1.1.7 10.1.4.1 2001:db8::1 2001:db8:0::7 2001:db9::1", "/r1 /r2 /r3 /default-rack /r1 /r3 /default-rack"
	for class, setting := range map[string]string{
		"org.apache.hadoop.net.ScriptBasedMapping": "net.topology.script.file.name /srv/topology.sh",
		"org.apache.hadoop.net.TableMapping":       "net.topology.table.file.name /srv/topology.table",
		"dev.howdah.hadoop.RackMapping":            "howdah.racks.file /srv/racks.map",
		"dev.howdah.hadoop.YarnRackMapping":        "howdah.racks.file /srv/racks.map",
	} {
		got := host.Sh(`cd /srv && java -cp 'howdah-racks.jar:hadoop/share/hadoop/common/lib/*' Resolve.java "$@"`, strings.Fields(class+" "+setting+" "+names)...)
		l.Equal("the answers of "+class, strings.Join(strings.Fields(got), " "), want)
	}
}
