//go:build e2e

package cluster

import (
	"fmt"
	"io"
	"log"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	zookeepers "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

type (
	Ensemble = zookeepers.ZookeeperCluster
	Znode    = zookeepers.ZookeeperZnode
)

var voter = regexp.MustCompile(`(?m)^server\.(\d+)=([^.]+)\..*:participant`)

// disks gives the lab, which provisions nothing, some local volumes for these pods' data.
func (s site) disks(pods ...string) {
	if *labDir == "" {
		return
	}
	for i, pod := range pods {
		s.disk(pod, nodes[i%len(nodes)].Name, "true")
	}
}

// disk runs a script in the new volume's directory.
func (s site) disk(pod, node, script string) {
	dir := fmt.Sprintf("/var/lib/disks/%s-%s-%d", s.Name, pod, time.Now().UnixNano())
	s.lab("on", node, "sh", "-c", `mkdir -p "$0" && cd "$0" && `+script, dir)
	s.Create(`{apiVersion: v1, kind: PersistentVolume, metadata: {generateName: $NS-}, spec: {capacity: {storage: 2Gi}, accessModes: [ReadWriteOnce],
  claimRef: {namespace: $NS, name: data-%s}, local: {path: %s},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}}}}`, pod, dir, node)
}

func (s site) settles(name, reason string) {
	s.T.Helper()
	progresses(s, name, reason, func(found *Ensemble) []metav1.Condition { return found.Status.Conditions })
}

// progresses waits until a cluster's newest spec has this reason for its progress, and returns the message.
// It logs each step on the way, and its patience begins anew with each.
func progresses[T any, P space.Object[T]](s site, name, reason string, conditions func(P) []metav1.Condition) (said string) {
	s.T.Helper()
	for arrived, seen := false, map[string]bool{}; !arrived; {
		space.Await(s.Space, name, func(found P) error {
			progress := meta.FindStatusCondition(conditions(found), "Progressing")
			if progress == nil || progress.ObservedGeneration != found.GetGeneration() {
				return fmt.Errorf("it is %+v", progress)
			}
			if arrived, said = progress.Reason == reason, progress.Message; !arrived && seen[said] {
				return fmt.Errorf("it is %s: %s", progress.Reason, said)
			}
			seen[said] = true
			s.T.Log(time.Now().Format(time.TimeOnly), progress.Reason, said)
			return nil
		})
	}
	return said
}

func (s site) record(name string) map[string]string {
	s.T.Helper()
	return space.Get[corev1.ConfigMap](s.Space, name).Data
}

// asClient works in ZooKeeper from outside the pod network, with nothing but a record. The
// client has no chroot, so work gets the path to put before its own.
func (s site) asClient(record string, work func(conn *zk.Conn, root string) error) {
	s.T.Helper()
	s.Await("a client of "+record, func() error {
		servers, root, _ := strings.Cut(s.record(record)["ZOOKEEPER"], "/")
		conn, _, err := zk.Connect(strings.Split(servers, ","), 10*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
		if err != nil {
			return err
		}
		defer conn.Close()
		defer time.AfterFunc(10*time.Second, conn.Close).Stop()
		return work(conn, strings.TrimSuffix("/"+root, "/"))
	})
}

func (s site) writes(record string, paths ...string) {
	s.T.Helper()
	s.asClient(record, func(conn *zk.Conn, root string) error {
		for _, path := range paths {
			if found, _, _ := conn.Exists(root + path); !found {
				if _, err := conn.Create(root+path, []byte(path), 0, zk.WorldACL(zk.PermAll)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (s site) lists(record, path string, want ...string) {
	s.T.Helper()
	s.asClient(record, func(conn *zk.Conn, root string) error {
		found, _, err := conn.Children("/" + strings.Trim(root+path, "/"))
		if err != nil {
			return err
		}
		slices.Sort(found)
		return space.Differs(found, want)
	})
}

// votes waits until ZooKeeper's own list of members is these, each as ID=POD.
func (s site) votes(record string, want ...string) {
	s.T.Helper()
	s.asClient(record, func(conn *zk.Conn, _ string) error {
		config, _, err := conn.Get("/zookeeper/config")
		if err != nil {
			return err
		}
		var found []string
		for _, line := range voter.FindAllStringSubmatch(string(config), -1) {
			found = append(found, line[1]+"="+line[2])
		}
		return space.Differs(found, want)
	})
}
