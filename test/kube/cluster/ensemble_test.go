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

	zookeepers "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

type (
	Ensemble = zookeepers.ZookeeperCluster
	Znode    = zookeepers.ZookeeperZnode
)

var voter = regexp.MustCompile(`(?m)^server\.(\d+)=([^.]+)\..*:participant`)

// disks gives the lab, which provisions nothing, some local volumes for this namespace's claims.
func (s site) disks(claims ...string) {
	if *labDir == "" {
		return
	}
	for i, claim := range claims {
		node, dir := nodes[i%len(nodes)].Name, fmt.Sprintf("/var/lib/disks/%s-%s-%d", s.Name, claim, time.Now().UnixNano())
		s.lab("on", node, "mkdir", "-p", dir)
		s.Create(`{apiVersion: v1, kind: PersistentVolume, metadata: {generateName: $NS-}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  claimRef: {namespace: $NS, name: data-%s}, local: {path: %s},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}}}}`, claim, dir, node)
	}
}

// settles waits until a cluster's newest spec needs no further step, for this reason.
func (s site) settles(name, reason string) *Ensemble {
	s.T.Helper()
	said := ""
	return space.Await(s.Space, name, func(found *Ensemble) error {
		progress := meta.FindStatusCondition(found.Status.Conditions, "Progressing")
		if progress != nil && progress.Message != said {
			said = progress.Message
			s.T.Log(progress.Reason, said)
		}
		if progress == nil || progress.ObservedGeneration != found.Generation || progress.Reason != reason {
			return fmt.Errorf("it is %+v", progress)
		}
		return nil
	})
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
