//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howdah.dev/howdah/test/e2e/lab"
)

const archiveFile = `
name: archive
hosts:
  - {name: named, rack: /r1}
  - {name: numbered, rack: /r2}
services:
  hdfs:
    software: {archive: "%s", checksum: "sha512:%s"}
    components:
      namenode: {hosts: [numbered]}
      datanode: {hosts: ["*"]}
    config:
      hdfs-env: {java_options: &small_jvm ` + smallJVM + `}
  yarn:
    components:
      resourcemanager: {hosts: [numbered]}
      nodemanager: {hosts: ["*"]}
    config:
      yarn-env: {java_options: *small_jvm}
      yarn-site: {yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS: *small_jvm}
`

func TestHadoopFromAnArchive(t *testing.T) {
	l := lab.New(t)
	l.StartServer()
	// Hadoop still finds this host's name by a reverse lookup.
	l.Host("numbered").AgentFlags = []string{"--address", l.Host("numbered").IP}
	l.Join("named", "numbered")

	dir := t.TempDir()
	l.Unpack("hadoop-3.5.0", filepath.Join(dir, "hadoop-3.5.0"))
	checksum := l.Sh(packAsApacheDoes, dir, "hadoop-3.5.0")
	wrong := strings.Repeat("0", len(checksum))
	cluster := l.Cluster(fmt.Sprintf(archiveFile, serve(t, dir)+"/hadoop-3.5.0.tar.gz", wrong))
	cluster.Apply().Exits(1).Says("does not match its checksum")

	cluster.Edit(wrong, checksum)
	cluster.Apply().Succeeds()
	for name, daemon := range cluster.AwaitHealthy() {
		l.Equal(name+" runs from the archive", strings.Contains(strings.Join(daemon.Args, " "), "/software/hadoop-custom-"), true)
	}
	for name, instance := range cluster.Instances() {
		l.Equal("the version that "+name+" was found to have", instance.InstalledVersion, "3.5.0")
	}
	cluster.HasRacks(lab.Racks{"named": "/r1", "numbered": "/r2"})
	l.Howdah("check", "archive").Succeeds().Says("completed successfully")
	l.Equal("the racks of the replicas", cluster.ReplicaRacks(checkedFile), []string{"/r1", "/r2"})
}

// packAsApacheDoes moves the jars in $1/$2 to where Apache's binary release has them, packs
// it, and prints its SHA-512. The release's own scripts and config are traps.
const packAsApacheDoes = `
	cd "$1/$2/share/hadoop"
	mkdir -p hdfs/lib yarn/lib yarn/timelineservice
	move() { to=$1 && shift && for name; do mv common/lib/$name*.jar "$to"; done; }
	move common hadoop-common- hadoop-registry-
	move hdfs hadoop-hdfs-
	move mapreduce hadoop-mapreduce-
	move yarn/timelineservice hadoop-yarn-server-timelineservice-
	move yarn hadoop-yarn-
	move yarn/lib aopalliance-1 asm- bcpkix- bcutil- cache-api- ehcache- fst- guice- jackson-jaxrs- javax-websocket- \
		javax.websocket- jetty-annotations- jetty-client- jetty-jndi- jetty-plus- jna- mssql- objenesis- websocket-
	move hdfs/lib commons-daemon- leveldbjni- HikariCP-
	cp common/lib/commons-*.jar common/lib/netty-*.jar hdfs/lib

	cd ../..
	find . -maxdepth 1 -type f -delete
	mkdir -p bin etc/hadoop lib/native
	for tool in hadoop hdfs mapred yarn; do printf '#!/bin/sh\nexit 1\n' >bin/$tool && chmod +x bin/$tool; done
	for site in core hdfs mapred yarn; do echo 'not XML' >etc/hadoop/$site-site.xml; done
	: >lib/native/libhdfs.so.0.0.0
	ln -s libhdfs.so.0.0.0 lib/native/libhdfs.so

	cd ..
	tar -c --owner=hadoop:1001 --group=hadoop:1001 "$2" | gzip -1 >"$2.tar.gz"
	sha512sum "$2.tar.gz" | cut -d ' ' -f 1`

func serve(t *testing.T, dir string) (url string) {
	listener, err := net.Listen("tcp", lab.Address+":0")
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.FileServer(http.Dir(dir))}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

const zooKeeperFile = `
name: keeper
hosts: [z1]
services:
  zookeeper:
    software: %s
`

func TestZooKeeperFromAPath(t *testing.T) {
	l := lab.New(t)
	l.StartServer()
	l.Join("z1")
	cluster := l.Cluster(fmt.Sprintf(zooKeeperFile, "{path: /opt/lab-zookeeper}"))
	cluster.Plan().Exits(1).Says("Problem on z1", "/opt/lab-zookeeper")

	l.Unpack("zookeeper-3.9.6", l.Host("z1").Path("/opt/lab-zookeeper"))
	cluster.Apply().Succeeds()
	runsZooKeeperFrom(l, cluster, "/opt/lab-zookeeper")
}

func TestZooKeeperFromAPackage(t *testing.T) {
	l := lab.New(t)
	l.StartServer()
	l.Join("z1")
	l.Unpack("zookeeper-3.9.6", l.Host("z1").Path("/srv/package/usr/lib/lab-zookeeper"))
	l.Host("z1").Sh(publishPackage)
	l.Host("z1").UseRepository("/srv/apt")

	cluster := l.Cluster(fmt.Sprintf(zooKeeperFile, "{packages: {apt: [lab-zookeeper]}, path: /usr/lib/lab-zookeeper}"))
	cluster.Apply().Succeeds()
	runsZooKeeperFrom(l, cluster, "/usr/lib/lab-zookeeper")
	l.Equal("the policy's answer to the package", l.Host("z1").Sh("cat /srv/policy-said"), "101")
	if _, err := os.Stat("/usr/lib/lab-zookeeper"); err == nil {
		t.Error("the package was installed on the real system")
	}
}

// publishPackage makes /srv/package a .deb, in the repository /srv/apt.
// The package asks whether it may start its own service, as Debian's do.
const publishPackage = `
	mkdir /srv/package/DEBIAN /srv/apt
	cd /srv/package/DEBIAN
	printf '%s\n' 'Package: lab-zookeeper' 'Version: 3.9.6' 'Architecture: all' \
		'Maintainer: Lab <lab@lab.test>' 'Description: ZooKeeper' >control
	printf '%s\n' '#!/bin/sh' '/usr/sbin/policy-rc.d zookeeper start' 'echo $? >/srv/policy-said' >postinst
	chmod 755 postinst

	cd /srv/apt
	dpkg-deb -Znone --build /srv/package zookeeper.deb
	cp /srv/package/DEBIAN/control Packages
	printf '%s\n' 'Filename: ./zookeeper.deb' "Size: $(stat -c %s zookeeper.deb)" \
		"SHA256: $(sha256sum zookeeper.deb | cut -d ' ' -f 1)" >>Packages`

func runsZooKeeperFrom(l *lab.Lab, cluster *lab.Cluster, home string) {
	daemon := cluster.AwaitHealthy()["zookeeper/server@z1"]
	l.Equal("it runs from "+home, strings.Contains(strings.Join(daemon.Args, " "), home+"/lib/"), true)
	l.Equal("its mode", zooKeeperMode(l, l.Host("z1").IP), "leader")
	l.Howdah("check", cluster.Name).Succeeds()
	cluster.Plan().Succeeds().Says("No changes")
}

// zooKeeperMode asks a server whether it leads or follows.
func zooKeeperMode(l *lab.Lab, ip string) string {
	connection, err := net.Dial("tcp", net.JoinHostPort(ip, "2181"))
	l.Must(err)
	defer func() { _ = connection.Close() }() // it has been read
	_, err = io.WriteString(connection, "srvr")
	l.Must(err)
	answer, err := io.ReadAll(connection)
	l.Must(err)
	_, mode, _ := strings.Cut(string(answer), "Mode: ")
	mode, _, _ = strings.Cut(mode, "\n")
	return mode
}
