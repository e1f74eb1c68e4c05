package control

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hdfs "howdah.dev/howdah/api/hdfs/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

type FileSystem = hdfs.HdfsCluster

const named = "zookeeperConfigMapName: zk"

func fileSystem(s *space.Space, name, spec string) {
	s.T.Helper()
	s.Create("{apiVersion: hdfs.kubedoop.dev/v1alpha1, kind: HdfsCluster, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func beginWithZooKeeper(t *testing.T) *space.Space {
	s := begin(t)
	s.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: zk}, data: {ZOOKEEPER: "a:2181, b:2181/x\n"}}`)
	return s
}

func fileSystemReports(s *space.Space, name, kind, reason string) string {
	s.T.Helper()
	return conditionOf(s, name, kind, reason, func(found *FileSystem) []metav1.Condition { return found.Status.Conditions })
}

func property(name, value string) string {
	return "<name>" + name + "</name><value>" + value + "</value>"
}

// has waits until a key of a ConfigMap has each part, and returns its text.
func has(s *space.Space, config, key string, parts ...string) string {
	s.T.Helper()
	return space.Await(s, config, func(found *corev1.ConfigMap) error {
		for _, part := range parts {
			if !strings.Contains(found.Data[key], s.Expand(part)) {
				return fmt.Errorf("%s has no %s:\n%s", key, part, found.Data[key])
			}
		}
		return nil
	}).Data[key]
}

// replica plays the StatefulSet's controller and the kubelet. Its pod has a listener volume of this class.
func replica(s *space.Space, group string, ordinal int, on, class, ip string) {
	s.T.Helper()
	set, labels, ports := space.Get[appsv1.StatefulSet](s, group), "", ""
	for key, value := range set.Spec.Template.Labels {
		labels += fmt.Sprintf("%s: %q,", key, value)
	}
	for _, port := range set.Spec.Template.Spec.Containers[0].Ports {
		ports += fmt.Sprintf("{name: %s, containerPort: %d},", port.Name, port.ContainerPort)
	}
	made := pod{name: fmt.Sprint(group, "-", ordinal), node: on, labels: labels, volumes: inline("listener", "class: "+class), containers: "{name: main, image: main, ports: [" + ports + "]}",
		metadata: fmt.Sprintf("ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %s, uid: %s, controller: true}]", set.Name, set.UID)}.create(s)
	space.PatchStatus[corev1.Pod](s, made.Name, "podIP: "+ip)
}

func TestARecordsNameIsAWholeSpec(t *testing.T) {
	s := begin(t)
	fileSystem(s, "fs", "clusterConfig: {"+named+"}")
	s.Contains(fileSystemReports(s, "fs", "Degraded", "WaitingForZooKeeper"), `no ConfigMap "zk"`)
	s.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: zk}, data: {ZOOKEEPER: "a:2181, b:2181/x\n"}}`)
	for role, count := range map[string]int32{"namenode": 2, "journalnode": 3, "datanode": 1} {
		space.Becomes(s, "fs-"+role+"-default", replicaCount, count)
	}
	fileSystemReports(s, "fs", "FieldsHonored", "AllHonored")
	has(s, "fs-namenode-default", "zkfc.core-site.xml", property("ha.zookeeper.quorum", "a:2181,b:2181/x"))
	before := space.Get[appsv1.StatefulSet](s, "fs-namenode-default")
	s.Equal("the containers", []string{before.Spec.Template.Spec.Containers[0].Name, before.Spec.Template.Spec.Containers[1].Name}, []string{"namenode", "zkfc"})

	space.Patch[corev1.ConfigMap](s, "zk", "data: {ZOOKEEPER: c:2181/y}")
	has(s, "fs-namenode-default", "zkfc.core-site.xml", "c:2181/y")
	space.Becomes(s, before.Name, func(set *appsv1.StatefulSet) int64 { return set.Generation }, before.Generation+1)
	s.Equal("the DataNodes' generation", space.Get[appsv1.StatefulSet](s, "fs-datanode-default").Generation, int64(1))
}

func TestRolesNeedNotShareTheirGroupsNames(t *testing.T) {
	s := beginWithZooKeeper(t)
	fileSystem(s, "fs", `clusterConfig: {`+named+`, dfsReplication: 2},
  nameNode: {roleGroups: {x: {}, w: {}}, configOverrides: {hdfs-site.xml: {dfs.replication: "5"}, hadoop-policy.xml: {security.client.protocol.acl: "a<b"}},
    config: {logging: {containers: {zkfc: {loggers: {ROOT: {level: DEBUG}}}}}}},
  journalNode: {roleGroups: {p: {replicas: 2}, q: {}}}, dataNode: {roleGroups: {big: {replicas: 2000}, none: {replicas: 0}}}`)
	var journals []string
	for _, pod := range []string{"p-0", "p-1", "q-0"} {
		journals = append(journals, space.Get[Service](s, "fs-journalnode-"+pod).Name+".$NS.svc."+domain+":8485")
	}
	has(s, "fs-namenode-x", "hdfs-site.xml", "qjournal://"+strings.Join(journals, ";")+"/fs", property("dfs.ha.namenodes.fs", "fs-namenode-w-0,fs-namenode-x-0"),
		property("dfs.replication", "5"), property("dfs.namenode.datanode.registration.ip-hostname-check", "false"))
	has(s, "fs-namenode-x", "hadoop-policy.xml", "a&lt;b")
	has(s, "fs-namenode-x", "zkfc.log4j.properties", "howdah.log.level=DEBUG")
	has(s, "fs-namenode-x", "log4j.properties", "howdah.log.level=INFO")
	space.Becomes(s, "fs-datanode-none", replicaCount, 0)
	s.Equal("the keys for 2000 DataNodes", len(space.Get[corev1.ConfigMap](s, "fs-datanode-big").Data), len(space.Get[corev1.ConfigMap](s, "fs-datanode-none").Data))

	space.Patch[FileSystem](s, "fs", "spec: {dataNode: {roleGroups: {big: null}}}")
	space.Gone[appsv1.StatefulSet](s, "fs-datanode-big")
	space.Gone[Service](s, "fs-datanode-big-metrics")
}

func TestTheRecordFollowsTheNameNodesListeners(t *testing.T) {
	s := beginWithZooKeeper(t)
	fileSystem(s, "fs", "clusterConfig: {"+named+"}")
	replica(s, "fs-namenode-default", 1, "a", "cluster-internal", "127.0.0.2")
	replica(s, "fs-namenode-default", 0, "a", "external-stable", "127.0.0.2")
	s.Balance("fs-namenode-default-0", "{hostname: nn.example.com}")
	has(s, "fs", "core-site.xml", property("fs.defaultFS", "hdfs://fs/"))
	has(s, "fs", "hdfs-site.xml", property("dfs.nameservices", "fs"), property("dfs.ha.namenodes.fs", "fs-namenode-default-0,fs-namenode-default-1"),
		property("dfs.namenode.rpc-address.fs.fs-namenode-default-0", "nn.example.com:8020"),
		property("dfs.namenode.http-address.fs.fs-namenode-default-1", "fs-namenode-default-1.$NS.svc."+domain+":9870"),
		property("dfs.client.use.datanode.hostname", "true"), "ConfiguredFailoverProxyProvider")

	remove(s, "fs-namenode-default-1")
	space.Delete[Listener](s, "fs-namenode-default-1")
	s.Balance("fs-namenode-default-0", "{ip: '2001:db8::5'}")
	has(s, "fs", "hdfs-site.xml", "[2001:db8::5]:8020", "fs-namenode-default-1.$NS.svc."+domain+":8020")
}

func TestRacksComeFromLabelsAndNameNoPodsIP(t *testing.T) {
	s := beginWithZooKeeper(t)
	node(s, "a", "InternalIP", "10.0.0.1")
	node(s, "b", "InternalIP", "10.0.0.2")
	space.Patch[corev1.Node](s, "$NS-a", "{metadata: {labels: {zone: east}}, spec: {podCIDR: 127.1.0.0/24}}")
	space.Patch[corev1.Node](s, "$NS-b", "spec: {podCIDR: 127.2.0.0/24}")
	fileSystem(s, "fs", "clusterConfig: {"+named+", rackAwareness: [{nodeLabel: zone}, {podLabel: app.kubernetes.io/role-group}]}, dataNodes: {roleGroups: {g: {replicas: 2}}}")
	replica(s, "fs-datanode-g", 0, "a", "external-unstable", "127.1.0.9")
	replica(s, "fs-datanode-g", 1, "b", "cluster-internal", "127.1.0.10") // this network pays the subnets no heed
	racks := func(found *corev1.ConfigMap) string { return found.Data["racks.map"] }
	rest := s.Expand("fs-datanode-g-1.$NS.svc.corp.example /NotFound/g\n* /default/default-rack\n")
	space.Becomes(s, "fs-namenode-default", racks, "10.0.0.1 /east/g\n10.0.0.2 /NotFound/g\n127.1.0.0/24 /east/g\n"+rest)

	space.Patch[corev1.Node](s, "$NS-a", "metadata: {labels: {zone: west}}")
	has(s, "fs-namenode-default", "racks.map", "10.0.0.1 /west/g")
	remove(s, "fs-datanode-g-0")
	space.Becomes(s, "fs-namenode-default", racks, "10.0.0.2 /NotFound/g\n"+rest)
	s.Equal("the NameNodes' generation", space.Get[appsv1.StatefulSet](s, "fs-namenode-default").Generation, int64(1))
}

func TestAFileSystemThatCannotBeAsAskedIsNotDeployed(t *testing.T) {
	s := beginWithZooKeeper(t)
	s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: other}, data: {HOSTS: a}}")
	const plain = "clusterConfig: {" + named + "}, "
	for name, bad := range map[string]struct{ spec, reason, says string }{
		"kerberos": {"clusterConfig: {" + named + ", authentication: {kerberos: {secretClass: k}}}", "SecurityNotBuilt", "deploys nothing"},
		"override": {plain + "dataNodes: {configOverrides: {core-site.xml: {hadoop.security.authentication: kerberos}}}", "InvalidSpec", "Kerberos"},
		"version":  {plain + "image: {productVersion: 3.3.6}", "UnknownVersion", "3.4.3 and 3.5.0"},
		"twice":    {plain + "nameNode: {}, nameNodes: {}", "InvalidSpec", "both nameNode and nameNodes"},
		"three":    {plain + "nameNodes: {roleGroups: {default: {replicas: 3}}}", "InvalidSpec", "the most is 2"},
		"none":     {plain + "journalNodes: {roleGroups: {default: {replicas: 0}}}", "InvalidSpec", "there must be a journalnode"},
		"small":    {plain + "dataNodes: {config: {resources: {memory: {limit: 300Mi}}}}", "InvalidSpec", "at least 400Mi"},
		"clash":    {plain + "dataNodes: {roleGroups: {a: {}, a-0: {}}}", "InvalidSpec", "both have the Service clash-datanode-a-0"},
		"level":    {"clusterConfig: {" + named + ", rackAwareness: [{nodeLabel: a}, {}]}", "InvalidSpec", "rackAwareness[1]"},
		"keyless":  {"clusterConfig: {zookeeperConfigMapName: other}", "WaitingForZooKeeper", "has no key ZOOKEEPER"},
	} {
		fileSystem(s, name, bad.spec)
		s.Contains(fileSystemReports(s, name, "Degraded", bad.reason), bad.says)
		space.Gone[appsv1.StatefulSet](s, name+"-namenode-default")
	}
}

func TestAFileSystemReportsWhatHasNoEffect(t *testing.T) {
	s := beginWithZooKeeper(t)
	fileSystem(s, "fs", `clusterConfig: {`+named+`, clusterDomain: cluster.local, clusterName: other, service: {type: NodePort}},
  nameNodes: {roleGroups: {default: {}}, config: {listenerClass: typo}, configOverrides: {ssl-server.xml: {a: b}, hdfs-site.xml: {dfs.nameservices: x}}},
  dataNodes: {configOverrides: {hdfs-site.xml: {dfs.namenode.handler.count: "5"}}}`)
	s.Contains(fileSystemReports(s, "fs", "FieldsHonored", "SomeHaveNoEffect"), "clusterDomain", "clusterName", "clusterConfig.service", `ListenerClass "typo"`,
		"ssl-server.xml", "dfs.nameservices of hdfs-site", "handler.count is not for a datanode", "there is no journalnode")
	s.Equal("the containers of a lone NameNode", len(space.Get[appsv1.StatefulSet](s, "fs-namenode-default").Spec.Template.Spec.Containers), 1)
}

func TestWhatTheDataRestsOnCannotChange(t *testing.T) {
	s := beginWithZooKeeper(t)
	fileSystem(s, "fs", "clusterConfig: {"+named+"}")
	status := space.Await(s, "fs", func(found *FileSystem) error { return space.Differs(len(found.Status.Members), 6) }).Status
	members := ""
	for _, m := range status.Members {
		members += fmt.Sprintf("{pod: %s, role: %s, roleGroup: default, id: %d, joined: true},", m.Pod, m.Role, m.ID)
	}
	space.PatchStatus[FileSystem](s, "fs", "formed: true, members: ["+members+"]")
	for _, bad := range []struct{ change, reason, says string }{
		{"journalNodes: {roleGroups: {default: {replicas: 5}}}", "InvalidSpec", "fs-journalnode-default-3 would be new"},
		{"journalNodes: null, nameNodes: {roleGroups: {default: {}, b: {}}}", "InvalidSpec", "cannot be"},
		{"nameNodes: null, image: {productVersion: 3.4.3}", "UpgradeNotBuilt", "the data is that of 3.5.0"},
	} {
		space.Patch[FileSystem](s, "fs", "spec: {"+bad.change+"}")
		s.Contains(fileSystemReports(s, "fs", "Degraded", bad.reason), bad.says)
		s.Equal("the JournalNodes", replicaCount(space.Get[appsv1.StatefulSet](s, "fs-journalnode-default")), int32(3))
	}
}

func TestOldClaimsBindAClusterThatIsMadeAnew(t *testing.T) {
	s := beginWithZooKeeper(t)
	s.Create(`{apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}, metadata: {name: data-fs-namenode-default-0,
  labels: {app.kubernetes.io/name: hdfscluster, app.kubernetes.io/instance: fs, app.kubernetes.io/managed-by: hdfs.kubedoop.dev, app.kubernetes.io/component: namenode, app.kubernetes.io/role-group: default},
  annotations: {howdah.dev/data: member, howdah.dev/memberID: "1", howdah.dev/productVersion: 3.4.3, howdah.dev/fixedMembers: fs-namenode-default-0}}}`)
	fileSystem(s, "fs", "clusterConfig: {"+named+"}, image: {productVersion: 3.5.0}")
	s.Contains(fileSystemReports(s, "fs", "Degraded", "UpgradeNotBuilt"), "the data is that of 3.4.3")
	space.Patch[FileSystem](s, "fs", "spec: {image: null}")
	s.Contains(fileSystemReports(s, "fs", "Degraded", "InvalidSpec"), "the spec adds fs-journalnode-default-0, fs-journalnode-default-1, fs-journalnode-default-2, fs-namenode-default-1, and such")
	space.Patch[FileSystem](s, "fs", "spec: {nameNodes: {roleGroups: {b: {}}}}")
	s.Contains(fileSystemReports(s, "fs", "Degraded", "InvalidSpec"), "the spec drops fs-namenode-default-0 and adds fs-namenode-b-0, and such")
	space.Gone[appsv1.StatefulSet](s, "fs-journalnode-default")
	space.Patch[FileSystem](s, "fs", "spec: {nameNodes: {roleGroups: {b: null, default: {}}}}")
	s.Contains(space.Get[appsv1.StatefulSet](s, "fs-namenode-default").Spec.Template.Spec.Containers[0].Image, "3.4.3")
}

func TestAStalledClusterCanBeStopped(t *testing.T) {
	s := beginWithZooKeeper(t)
	for _, name := range []string{"fs", "neighbour"} {
		fileSystem(s, name, "clusterConfig: {"+named+"}")
		account := space.Get[appsv1.StatefulSet](s, name+"-namenode-default").Spec.Template.Spec.ServiceAccountName
		s.Equal("the owner of its account", space.Get[corev1.ServiceAccount](s, account).OwnerReferences[0].Name, name)
	}
	space.Patch[FileSystem](s, "fs", "spec: {clusterOperation: {stopped: true}, clusterConfig: {authentication: {kerberos: {secretClass: k}}}}")
	fileSystemReports(s, "fs", "Degraded", "SecurityNotBuilt")
	space.Becomes(s, "fs-namenode-default", replicaCount, 0)
	honoured := meta.FindStatusCondition(space.Get[FileSystem](s, "fs").Status.Conditions, "FieldsHonored")
	s.Equal("the generation whose fields were looked at", honoured.ObservedGeneration, int64(1))
	space.Patch[FileSystem](s, "fs", "spec: {clusterOperation: null, clusterConfig: {authentication: null}}")
	space.Becomes(s, "fs-namenode-default", replicaCount, 2)
}

func TestPodsCanListenOnTheirNodePorts(t *testing.T) {
	s := begin(t)
	s.Listener("web", "className: external-unstable, listenOnNodePorts: true, "+web)
	target := func(service *Service) int32 { return service.Spec.Ports[0].TargetPort.IntVal }
	space.Becomes(s, "web", target, space.Get[Service](s, "web").Spec.Ports[0].NodePort)
	space.Patch[Listener](s, "web", "spec: {className: external-stable}")
	space.Becomes(s, "web", target, 8080)
}
