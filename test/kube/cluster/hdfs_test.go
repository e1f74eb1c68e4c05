//go:build e2e

package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"howdah.dev/howdah/test/kube/space"
)

// TestFirstHDFS is the short form that every change must pass.
func TestFirstHDFS(t *testing.T) {
	s := newSite(t)
	s.disks(servers+"default-0", nameNodes+"0", nameNodes+"1", journalNodes+"0", dataNodes+"0")
	s.example("hdfs.yaml", "replicas: 3", "replicas: 1")
	s.example("znode.yaml")
	s.example("zookeeper.yaml", "replicas: 3", "replicas: 1")
	s.fileSystemIs("Settled")
	s.put("/first", 1)
	s.reads("/first")
	s.example("hdfs-client.yaml", "localhost/howdah-hadoop:3.5.0-0.1.0", s.running(nameNodes + "0").Spec.Containers[0].Image)
	s.kubectl("wait", "--for=jsonpath={.status.phase}=Succeeded", "pod/hdfs-client", "--timeout=5m")
	s.Contains(s.kubectl("logs", "hdfs-client"), "/first")
	space.Delete[corev1.Namespace](s.Space, "$NS")
	space.Gone[corev1.Namespace](s.Space, "$NS")
}

func TestHDFSAfterLostVolumes(t *testing.T) {
	if *labDir == "" {
		t.Skip("it makes volumes by hand")
	}
	s := newSite(t)
	first, second := fileSystem+"-namenode-a-0", fileSystem+"-namenode-b-0"
	s.disks(servers+"default-0", first, second, journalNodes+"0", journalNodes+"1", journalNodes+"2", dataNodes+"0")
	s.example("znode.yaml")
	s.example("zookeeper.yaml", "replicas: 3", "replicas: 1")
	s.Create(`{apiVersion: hdfs.kubedoop.dev/v1alpha1, kind: HdfsCluster, metadata: {name: %s}, spec: {clusterConfig: {zookeeperConfigMapName: simple-znode},
  nameNodes: {roleGroups: {a: {}, b: {}}}, journalNodes: &quick {config: {resources: {cpu: {max: 1}}}}, dataNodes: *quick}}`, fileSystem)
	stop := func(stopped bool) string { return fmt.Sprintf("spec: {clusterOperation: {stopped: %t}}", stopped) }
	empty := func(pod string) {
		space.Delete[corev1.PersistentVolumeClaim](s.Space, "data-"+pod)
		space.Gone[corev1.PersistentVolumeClaim](s.Space, "data-"+pod)
		s.disks(pod)
	}
	says := func(text string) {
		space.Await(s.Space, fileSystem, func(found *FileSystem) error {
			if said := fmt.Sprint(found.Status.Conditions); !strings.Contains(said, text) {
				return fmt.Errorf("it does not say %q, but %s", text, said)
			}
			return nil
		})
	}
	formats := func() int {
		return strings.Count(s.kubectl("logs", first, "--container=namenode")+s.kubectl("logs", second, "--container=namenode"), "Formatting using clusterid")
	}
	admin := func(args ...string) string {
		return s.kubectl(append([]string{"exec", first, "--container=namenode", "--", "env", "HADOOP_USER_NAME=hdfs", "/kubedoop/config/bin/hdfs"}, args...)...)
	}

	s.Step("of two groups that start together, one formats", func(*testing.T) {
		s.fileSystemIs("Settled")
		s.Equal("the formats", formats(), 1)
		admin("dfs", "-put", "/etc/passwd", "/etc/group", "/etc/hosts", "/tmp")
		s.Contains(space.Get[corev1.PersistentVolumeClaim](s.Space, "data-"+first).Annotations["howdah.dev/fixedMembers"], first, second, journalNodes+"2")
	})
	s.Step("a JournalNode that comes up empty while no NameNode is active is filled later", func(*testing.T) {
		space.Patch[FileSystem](s.Space, fileSystem, stop(true))
		s.fileSystemIs("Stopped")
		space.Patch[Ensemble](s.Space, "simple-zk", stop(true))
		s.settles("simple-zk", "Stopped")
		empty(journalNodes + "2")
		empty(dataNodes + "0")
		space.Patch[FileSystem](s.Space, fileSystem, stop(false))
		space.Get[corev1.Pod](s.Space, journalNodes+"2")
		s.kubectl("wait", "--for=condition=Ready", "pod/"+journalNodes+"2", "--timeout=5m")
		space.Patch[Ensemble](s.Space, "simple-zk", stop(false))
		s.kubectl("wait", "--for=condition=Ready", "pod/"+first, "pod/"+second, "--timeout=5m")
		admin("dfsadmin", "-safemode", "enter") // one that started before the JournalNodes knew of no block to wait for
		says("HDFS is in safe mode")
		s.kubectl("wait", "--for=condition=Available=false", "hdfs/"+fileSystem)
		admin("dfsadmin", "-safemode", "leave")
		s.kubectl("wait", "--for=condition=Available", "hdfs/"+fileSystem, "--timeout=5m")
		says("blocks without a replica that can be read: 3")
		s.says(journalNodes+"2", "find /kubedoop/data -name VERSION | wc -l", "1")
	})
	s.Step("an empty NameNode waits for the other, which is away", func(*testing.T) {
		space.Patch[FileSystem](s.Space, fileSystem, stop(true))
		s.fileSystemIs("Stopped")
		empty(first)
		away := nodes[2].Name // where disks has put the second
		s.kubectl("cordon", away)
		defer s.kubectl("uncordon", away)
		space.Patch[FileSystem](s.Space, fileSystem, stop(false))
		says(first + " has no data, and waits until the others serve")
		s.Equal("whether it has formatted", strings.Contains(s.kubectl("logs", first, "--container=namenode"), "Formatting"), false)
		space.Delete[corev1.Namespace](s.Space, "$NS")
		space.Gone[corev1.Namespace](s.Space, "$NS")
	})
}

func TestAnHDFSsLife(t *testing.T) {
	if *labDir == "" {
		t.Skip("it labels nodes and cuts one off, which only the lab allows")
	}
	s := newSite(t)
	journals, workers := []string{journalNodes + "0", journalNodes + "1", journalNodes + "2"}, []string{dataNodes + "0", dataNodes + "1", dataNodes + "2"}
	s.disks(servers+"default-0", servers+"default-1", servers+"default-2")
	s.disks(journals...)
	s.disks(append(workers, dataNodes+"3")...)
	// The lab reaches Services through the first node, and this test cuts off a NameNode's.
	s.disk(nameNodes+"0", nodes[1].Name, "true")
	s.disk(nameNodes+"1", nodes[2].Name, "true")
	zones := s.zones("a", "b", "b")

	s.Step("the examples form, with the consumer first", func(*testing.T) {
		s.example("hdfs.yaml")
		s.fileSystemIs("WaitingForZooKeeper")
		s.example("znode.yaml")
		s.example("zookeeper.yaml")
		s.fileSystemIs("Settled")
		s.kubectl("wait", "--for=condition=Available", "hdfs/"+fileSystem)
		formats := ""
		for _, pod := range []string{nameNodes + "0", nameNodes + "1"} {
			formats += s.kubectl("logs", pod, "--container=namenode")
		}
		s.Equal("the formats", strings.Count(formats, "Formatting using clusterid"), 1)
		s.says(dataNodes+"0", "id -u", "1000")
		s.Contains(s.kubectl("exec", nameNodes+"1", "--container=namenode", "--", "/howdah-operator", "pod", "check"), "Wrote and read")
		s.Contains(s.kubectl("get", "--raw", "/api/v1/namespaces/"+s.Name+"/services/"+fileSystem+"-datanode-default-metrics:metrics/proxy/metrics"), "jvm_metrics_mem_heap_used_m")
	})
	s.Step("a client outside needs only the records", func(*testing.T) {
		s.lists("simple-znode-nodeport", "/hadoop-ha/"+fileSystem, "ActiveBreadCrumb", "ActiveStandbyElectorLock")
		s.put("/file", 2)
		s.reads("/file")
		s.spans("/file", zones)

		active, _ := s.activeNameNode()
		response, err := (&http.Client{Transport: &http.Transport{}}).Get("http://" + active.Address + "/webhdfs/v1/file?op=OPEN&user.name=hdfs")
		s.Must(err)
		defer func() { _ = response.Body.Close() }()
		read, err := io.ReadAll(response.Body)
		s.Must(err)
		s.Equal("whether WebHDFS gives the file, from a node port", bytes.Equal(read, content) && zones[response.Request.URL.Hostname()] != "", true)
	})
	s.Step("a pod is first offered the DataNode near it", func(*testing.T) {
		_, active := s.activeNameNode()
		for i, zone := range []string{"a", "b"} {
			var answer struct {
				LocatedBlocks struct {
					LocatedBlocks []struct {
						Locations []struct{ NetworkLocation string }
					}
				}
			}
			s.Must(json.Unmarshal([]byte(s.kubectl("exec", journals[i], "--", "wget", "-qO-", "http://"+active+":9870/webhdfs/v1/file?op=GET_BLOCK_LOCATIONS&user.name=hdfs")), &answer))
			var first []string
			for _, block := range answer.LocatedBlocks.LocatedBlocks {
				first = append(first, block.Locations[0].NetworkLocation)
			}
			s.Equal("the first racks", first, slices.Repeat([]string{"/" + zone}, blocks))
		}
	})
	s.Step("the file survives the loss of the active NameNode's node", func(*testing.T) {
		_, active := s.activeNameNode()
		lost, record := s.running(active).Spec.NodeName, s.record(fileSystem)
		s.lab("on", "cp", "ip", "link", "set", lost, "down")
		defer s.lab("on", "cp", "ip", "link", "set", lost, "up")
		s.reads("/file")
		_, successor := s.activeNameNode()
		s.Equal("the active NameNode", successor, otherNameNode(active))
		s.put("/meanwhile", 2)
		s.Equal("the record", s.record(fileSystem), record)
	})
	s.Step("a NameNode takes over while a JournalNode has no pod", func(*testing.T) {
		s.kubectl("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=5m")
		s.kubectl("wait", "--for=condition=Ready", "pods", "--all", "--timeout=5m")
		s.fileSystemIs("Settled")
		s.kubectl("cordon", nodes[0].Name)
		defer s.kubectl("uncordon", nodes[0].Name)
		s.replace(journals[0])
		_, active := s.activeNameNode()
		s.replace(active)
		s.reads("/meanwhile")
		s.Equal("the JournalNode", space.Get[corev1.Pod](s.Space, journals[0]).Status.Phase, corev1.PodPending)
	})
	s.Step("a change restarts the JournalNodes, the standby, the active and the DataNodes", func(*testing.T) {
		s.fileSystemIs("Settled")
		_, active := s.activeNameNode()
		const change = "{configOverrides: {core-site.xml: {io.file.buffer.size: '8192'}}}"
		space.Patch[FileSystem](s.Space, fileSystem, fmt.Sprintf("spec: {journalNodes: %[1]s, nameNodes: %[1]s, dataNodes: %[1]s}", change))
		s.fileSystemIs("Settled")
		order := s.startOrder(slices.Concat(workers, []string{active, otherNameNode(active)}, journals)...)
		s.Equal("the NameNodes' turns", order[3:5], []string{otherNameNode(active), active})
		s.Equal("the first turns", slices.Sorted(slices.Values(order[:3])), journals)
		for _, pod := range order {
			s.Contains(s.kubectl("exec", pod, "--", "cat", "/kubedoop/config/core-site.xml"), "8192")
			s.Equal("the crashes of "+pod, s.running(pod).Status.ContainerStatuses[0].RestartCount, int32(0))
		}
		s.reads("/file")
	})
	s.Step("a DataNode is drained before it goes, and not its neighbour on the node", func(*testing.T) {
		space.Patch[FileSystem](s.Space, fileSystem, "spec: {dataNodes: {roleGroups: {default: {replicas: 4}}}}")
		s.fileSystemIs("Settled")
		for strings.TrimSpace(s.kubectl("exec", dataNodes+"3", "--", "find", "/kubedoop/data", "-name", "blk_*")) == "" {
			s.dfs(nil, "-rm", "-f", "-skipTrash", "/single")
			s.put("/single", 1)
		}
		space.Patch[FileSystem](s.Space, fileSystem, "spec: {dataNodes: {roleGroups: {default: {replicas: 3}}}}")
		s.fileSystemIs("Settled")
		space.Gone[corev1.Pod](s.Space, dataNodes+"3")
		s.reads("/single")
		s.Equal("the DataNodes in service", strings.Count(s.inPod("dfsadmin", "-report"), "Decommission Status : Normal"), 3)

		space.Patch[FileSystem](s.Space, fileSystem, "spec: {dataNodes: {roleGroups: {default: {replicas: 1}}}}")
		space.Becomes(s.Space, fileSystem, func(found *FileSystem) bool {
			return strings.Contains(fmt.Sprint(found.Status.Conditions), "could not keep all replicas")
		}, true)
		space.Patch[FileSystem](s.Space, fileSystem, "spec: {dataNodes: {roleGroups: {default: {replicas: 3}}}}")
		s.fileSystemIs("Settled")
	})
	s.Step("the blocks follow a node to another zone", func(*testing.T) {
		before := s.running(nameNodes + "0").UID
		s.restartedBy(dataNodes+"1", func() { zones = s.zones("a", "a", "b") })
		s.fileSystemIs("Settled")
		s.spans("/file", zones)
		s.Equal("the NameNode's pod", s.running(nameNodes+"0").UID, before)
	})
	s.Step("a half-formatted disk is reported, and an empty one gets the other NameNode's data", func(*testing.T) {
		for _, script := range []string{"mkdir -p namenode/current && touch namenode/current/VERSION", "true"} {
			space.Delete[corev1.PersistentVolumeClaim](s.Space, "data-"+nameNodes+"0")
			s.disk(nameNodes+"0", nodes[1].Name, script)
			s.replace(nameNodes + "0")
			if script != "true" {
				s.Contains(s.fileSystemIs("DataDamaged"), "has current/VERSION but no current/fsimage")
			}
		}
		s.fileSystemIs("Settled")
		s.Contains(s.kubectl("logs", nameNodes+"0", "--container=namenode"), "About to bootstrap Standby")
		s.replace(nameNodes + "1")
		s.reads("/file")
	})
	s.Step("it follows its znode to a new path", func(*testing.T) {
		s.fileSystemIs("Settled")
		_, active := s.activeNameNode()
		space.Delete[Znode](s.Space, "simple-znode")
		space.Gone[corev1.ConfigMap](s.Space, "simple-znode")
		s.restartedBy(otherNameNode(active), func() { s.example("znode.yaml") })
		s.fileSystemIs("Settled")
		s.lists("simple-znode-nodeport", "/hadoop-ha/"+fileSystem, "ActiveBreadCrumb", "ActiveStandbyElectorLock")
		s.reads("/file")
	})
	s.Step("a DataNode comes back while the cluster is paused", func(*testing.T) {
		space.Patch[FileSystem](s.Space, fileSystem, "spec: {clusterOperation: {reconciliationPaused: true}}")
		s.fileSystemIs("Paused")
		s.replace(workers[0])
		s.kubectl("wait", "--for=condition=Ready", "pod/"+workers[0], "--timeout=5m")
	})
	s.Step("the data outlasts the cluster, and its node ports do not", func(*testing.T) {
		space.Delete[FileSystem](s.Space, fileSystem)
		s.Await("the Listeners to go", func() error {
			return space.Differs(strings.Fields(s.kubectl("get", "listeners,pods", "--selector=app.kubernetes.io/instance="+fileSystem, "--output=name")), []string{})
		})
		s.example("hdfs.yaml")
		s.fileSystemIs("Settled")
		s.reads("/file")
	})
	s.Step("another class closes the node ports", func(*testing.T) {
		space.Patch[FileSystem](s.Space, fileSystem, "spec: {nameNodes: {config: {listenerClass: null}}, dataNodes: {config: {listenerClass: null}}}")
		s.fileSystemIs("Settled")
		s.Equal("the node ports", strings.Count(s.kubectl("get", "services", "--selector=app.kubernetes.io/instance="+fileSystem), "NodePort"), 0)
		s.Contains(s.record(fileSystem)["hdfs-site.xml"], nameNodes+"0.$NS.svc.cluster.local:8020")
		s.Contains(s.inPod("fsck", "/"), "is HEALTHY")
		space.Delete[corev1.Namespace](s.Space, "$NS")
		space.Gone[corev1.Namespace](s.Space, "$NS")
	})
}
