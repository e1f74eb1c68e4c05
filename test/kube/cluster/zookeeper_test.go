//go:build e2e

package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	zookeepers "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

const (
	outside = "simple-zk-nodeport"
	servers = "simple-zk-server-"
)

// TestFirstZooKeeper is the short form that every change must pass.
func TestFirstZooKeeper(t *testing.T) {
	s := newSite(t)
	s.disks(servers + "default-0")
	s.example("znode.yaml")
	s.example("zookeeper.yaml", "replicas: 3", "replicas: 1")
	s.settles("simple-zk", "Settled")
	s.writes("simple-znode-nodeport", "/a", "/a/b")
	s.Equal("the cluster of the znode's record", space.Get[corev1.ConfigMap](s.Space, "simple-znode").Labels[zookeepers.LabelClusterName], "simple-zk")
	s.lists(outside, "", "znode-"+string(space.Get[Znode](s.Space, "simple-znode").UID), "zookeeper")
	space.Delete[Znode](s.Space, "simple-znode")
	s.lists(outside, "", "zookeeper")
}

func TestAZooKeepersLife(t *testing.T) {
	s, consumer := newSite(t), newSite(t)
	s.disks(servers+"default-0", servers+"default-1", servers+"default-2", servers+"extra-0", servers+"extra-1")
	three := []string{"1=" + servers + "default-0", "2=" + servers + "default-1", "3=" + servers + "default-2"}
	s.Step("it forms one ensemble", func(t *testing.T) {
		consumer.T = t
		consumer.example("znode.yaml", "    name: simple-zk", "    name: simple-zk\n    namespace: "+s.Name)
		s.example("zookeeper.yaml")
		s.settles("simple-zk", "Settled")
		s.kubectl("wait", "--for=condition=Available", "zk/simple-zk")
		s.votes(outside, three...)
		s.Contains(s.kubectl("exec", servers+"default-1", "--", "/howdah-operator", "pod", "check"), "Wrote and read")
		s.says(servers+"default-1", "id -u", "1000")
		consumer.writes("simple-znode-nodeport", "/kept")
	})
	s.Step("the record works in a pod, and its port takes TLS", func(*testing.T) {
		inside := s.record("simple-zk")
		s.says(servers+"default-0", fmt.Sprintf("echo ruok | nc %s %s", inside["ZOOKEEPER_HOSTS"], inside["ZOOKEEPER_PORT"]), "imok")
		trusted := x509.NewCertPool()
		trusted.AppendCertsFromPEM([]byte(s.record("simple-zk-ca")["ca.crt"]))
		address, _, _ := strings.Cut(s.record(outside)["ZOOKEEPER"], ",")
		conn, err := tls.Dial("tcp", strings.TrimSuffix(address, "/"), &tls.Config{RootCAs: trusted, ServerName: inside["ZOOKEEPER_HOSTS"]})
		s.Must(err)
		_, err = conn.Write([]byte("ruok"))
		s.Must(err)
		answer, _ := io.ReadAll(conn)
		s.Equal("the answer", string(answer), "imok")
		s.Contains(s.kubectl("logs", servers+"default-1"), "Using TLS encrypted quorum communication")
	})
	s.Step("a change restarts one server at a time, and the leader last", func(*testing.T) {
		leader := ""
		for i := range 3 {
			if pod := fmt.Sprint(servers, "default-", i); strings.Contains(s.kubectl("exec", pod, "--", "sh", "-c", "echo srvr | nc localhost 2282"), "Mode: leader") {
				leader = pod
			}
		}
		space.Patch[Ensemble](s.Space, "simple-zk", `spec: {servers: {configOverrides: {zoo.cfg: {maxClientCnxns: "77"}},
  config: {logging: {containers: {zookeeper: {loggers: {org.apache.zookeeper.server.quorum.QuorumPeerConfig: {level: ERROR}}}}}}}}`)
		s.settles("simple-zk", "Settled")
		pods := []*corev1.Pod{s.running(servers + "default-0"), s.running(servers + "default-1"), s.running(servers + "default-2")}
		slices.SortFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		s.Equal("the last to restart", pods[2].Name, leader)
		for i, pod := range pods {
			s.says(pod.Name, "grep maxClientCnxns /kubedoop/data/zoo.cfg", "maxClientCnxns=77")
			s.Equal("whether a quietened logger speaks", strings.Contains(s.kubectl("logs", pod.Name), "INFO  QuorumPeerConfig:"), false)
			if i > 0 && pod.CreationTimestamp.Before(&pods[i-1].Status.ContainerStatuses[0].State.Running.StartedAt) {
				t.Errorf("%s restarted before %s was back", pod.Name, pods[i-1].Name)
			}
		}
	})
	s.Step("a config that cannot start stops at the first server", func(*testing.T) {
		space.Patch[Ensemble](s.Space, "simple-zk", "spec: {servers: {jvmArgumentOverrides: {add: [-XX:NoSuchFlag]}}}")
		s.Await("the crash to be reported", func() error {
			return space.Differs(strings.Contains(s.kubectl("get", "zk", "--output=wide"), "ends with the status 1"), true)
		})
		s.Contains(s.kubectl("get", "zk"), "2/3", "True")
		space.Patch[Ensemble](s.Space, "simple-zk", "spec: {servers: {jvmArgumentOverrides: null}}")
		s.settles("simple-zk", "Settled")
	})
	s.Step("the founder joins again when it has lost its disk", func(*testing.T) {
		space.Delete[corev1.PersistentVolumeClaim](s.Space, "data-"+servers+"default-0")
		gone := s.running(servers + "default-0").UID
		s.disks(servers + "default-0")
		space.Delete[corev1.Pod](s.Space, servers+"default-0")
		space.Becomes(s.Space, servers+"default-0", func(pod *corev1.Pod) bool { return pod.UID != gone && pod.Status.Phase == corev1.PodRunning }, true)
		s.says(servers+"default-0", "echo srvr | nc localhost 2282 | grep Mode", "Mode: follower")
		s.settles("simple-zk", "Settled")
		s.votes(outside, three...)
	})
	s.Step("servers come before others go", func(t *testing.T) {
		consumer.T = t
		space.Patch[Ensemble](s.Space, "simple-zk", "spec: {servers: {roleGroups: {default: {replicas: 1}, extra: {replicas: 2, config: {myidOffset: 10}}}}}")
		s.settles("simple-zk", "Settled")
		s.votes(outside, three[0], "10="+servers+"extra-0", "11="+servers+"extra-1")
		space.Gone[corev1.Pod](s.Space, servers+"default-1")
		consumer.Contains(consumer.record("simple-znode")["ZOOKEEPER_HOSTS"], servers+"default.", ","+servers+"extra.")

		space.Patch[Ensemble](s.Space, "simple-zk", "spec: {servers: {roleGroups: {extra: null}}}")
		s.settles("simple-zk", "Settled")
		s.votes(outside, three[0])
		space.Gone[appsv1.StatefulSet](s.Space, servers+"extra")
		space.Gone[corev1.Service](s.Space, servers+"extra-headless")
		space.Gone[corev1.ConfigMap](s.Space, servers+"extra")
		space.Becomes(consumer.Space, "simple-znode-nodeport", func(record *corev1.ConfigMap) int { return strings.Count(record.Data["ZOOKEEPER"], ",") }, 0)
	})
	s.Step("the data outlasts a stop, and the cluster", func(t *testing.T) {
		consumer.T = t
		space.Patch[Ensemble](s.Space, "simple-zk", "spec: {clusterOperation: {stopped: true}}")
		s.settles("simple-zk", "Stopped")
		space.Delete[Ensemble](s.Space, "simple-zk")
		space.Gone[corev1.ConfigMap](s.Space, outside)
		s.example("zookeeper.yaml")
		s.settles("simple-zk", "Settled")
		s.votes(outside, three...)
		consumer.lists("simple-znode-nodeport", "", "kept")
	})
	s.Step("both namespaces can be deleted", func(t *testing.T) {
		consumer.T = t
		for _, each := range []site{s, consumer} {
			space.Delete[corev1.Namespace](each.Space, "$NS")
		}
		for _, each := range []site{s, consumer} {
			space.Gone[corev1.Namespace](each.Space, "$NS")
		}
	})
}
