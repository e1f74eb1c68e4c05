//go:build e2e

package cluster

import (
	"flag"
	"fmt"
	"path"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/test/kube/space"
	"howdah.dev/howdah/test/rig"
)

// labAddress is the tests' own on the lab's network.
const labAddress = "10.77.0.1"

var software = flag.String("software", "", "a cache of software that has Hadoop, for a Howdah server in the lab")

// hadoopImage has the tag that the chart gave the operator's.
func (s site) hadoopImage() string {
	hdfs, err := product.Load("hdfs")
	s.Must(err)
	registry, operator := path.Split(s.ownPods("controller")[0].Spec.Containers[0].Image)
	_, tag, _ := strings.Cut(operator, ":")
	return product.Image(registry, tag, hdfs, hdfs.Software.Default)
}

func TestRecordsCrossRuntimes(t *testing.T) {
	if *labDir == "" {
		t.Skip("only in the lab is it known that pods reach this machine")
	}
	s, hosts := newSite(t), rig.OnNetwork(t, labAddress, "bin/howdah", *software)
	hosts.Join("h1")
	s.kubectl("create", "secret", "generic", "howdah-server", "--from-literal=HOWDAH_SERVER="+hosts.API.Server(),
		"--from-literal=HOWDAH_TOKEN="+hosts.Howdah("token", "create", "--api").Succeeds().Stdout, "--from-file=ca.crt="+hosts.CAFile)
	s.disks(servers + "default-0")
	s.example("zookeeper.yaml", "replicas: 3", "replicas: 1")
	s.example("record-import.yaml")
	s.example("record-export.yaml")
	step := func(name string, do func(*testing.T)) {
		s.Step(name, func(step *testing.T) {
			defer func() { hosts.T = t }()
			hosts.T = step
			do(step)
		})
	}

	step("a pod reads a file of a host cluster's HDFS", func(*testing.T) {
		const text = "written on a host"
		hosts.Apply("name: storage\nhosts: [h1]\nservices: {hdfs: {config: {hdfs-site: {dfs.replication: 1}}}}\n").Succeeds()
		hosts.Howdah("run", "storage/hdfs", "--", "hdfs", "dfs", "-put", hosts.Write("note", text), "/tmp/note").Succeeds()
		s.kubectl("wait", "--for=condition=Available", "recordimport/storage-hdfs")
		s.Contains(s.kubectl("get", "recordimports"), "storage/hdfs", hosts.API.Server(), "Published", "Complete")

		space.Get[corev1.ServiceAccount](s.Space, "default")
		s.Create(`{apiVersion: v1, kind: Pod, metadata: {name: reader}, spec: {restartPolicy: Never,
  volumes: [{name: record, configMap: {name: storage-hdfs}}], containers: [{name: main, image: %q, volumeMounts: [{name: record, mountPath: /conf}],
  command: [/opt/java/bin/java, -cp, "/conf:/opt/product/share/hadoop/common/lib/*", org.apache.hadoop.fs.FsShell, -cat, /tmp/note]}]}}`, s.hadoopImage())
		ended := space.Await(s.Space, "reader", func(pod *corev1.Pod) error {
			if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
				return fmt.Errorf("it has %+v", pod.Status.ContainerStatuses)
			}
			return nil
		})
		s.Contains(s.kubectl("logs", "reader"), text)
		s.Equal("the pod's phase", ended.Status.Phase, corev1.PodSucceeded)
	})

	step("a host cluster claims a znode of a ZookeeperCluster", func(t *testing.T) {
		s.settles("simple-zk", "Settled")
		s.kubectl("wait", "--for=condition=Available", "recordexport/to-hosts")
		const shop = "name: shop\nhosts: [h1]\nservices: {}\n"
		hosts.Apply(shop + "claims: {orders: {znode: kube/zookeeper}}\n").Succeeds()
		claim, err := hosts.API.Record(t.Context(), "shop", "orders")
		s.Must(err)
		s.lists(outside, "", path.Base(claim["ZOOKEEPER_CHROOT"]), "zookeeper")

		s.kubectl("patch", "recordexport/to-hosts", "--type=merge", "--patch", `{"spec": {"records": []}}`)
		s.kubectl("wait", "--for=condition=Degraded", "recordexport/to-hosts")
		hosts.Apply(shop, "--confirm", "delete:shop/orders").Succeeds()
		s.lists(outside, "", "zookeeper")
		s.kubectl("wait", "--for=condition=Degraded=false", "recordexport/to-hosts")
		left, err := hosts.API.Records(t.Context(), "kube")
		s.Must(err)
		s.Equal("the exported records", len(left), 0)
	})
}
