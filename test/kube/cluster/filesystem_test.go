//go:build e2e

package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hdfs "howdah.dev/howdah/api/hdfs/v1alpha1"
	"howdah.dev/howdah/internal/hadoop"
	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/tools/unpacked"
	"howdah.dev/howdah/test/kube/space"
)

type FileSystem = hdfs.HdfsCluster

const (
	fileSystem   = "simple-hdfs"
	nameNodes    = fileSystem + "-namenode-default-"
	journalNodes = fileSystem + "-journalnode-default-"
	dataNodes    = fileSystem + "-datanode-default-"
	zoneLabel    = "topology.kubernetes.io/zone"
	blocks       = 12
)

// content fills that many blocks of 1 MiB.
var content = func() []byte {
	data := make([]byte, blocks<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}()

func (s site) fileSystemIs(reason string) string {
	s.T.Helper()
	return progresses(s, fileSystem, reason, func(found *FileSystem) []metav1.Condition { return found.Status.Conditions })
}

// dfs runs stock Hadoop outside the pod network, with nothing but the record.
func (s site) dfs(input []byte, args ...string) []byte {
	s.T.Helper()
	service, err := product.Load("hdfs")
	s.Must(err)
	home, err := unpacked.Software(s.T.Context(), service, service.Software.Default)
	s.Must(err)
	conf := s.T.TempDir()
	for name, text := range s.record(fileSystem) {
		s.Must(os.WriteFile(filepath.Join(conf, name), []byte(text), 0o600))
	}
	ctx, cancel := context.WithTimeout(s.T.Context(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "java", append([]string{"-cp", conf + ":" + home + "/share/hadoop/common/lib/*", "org.apache.hadoop.fs.FsShell"}, args...)...)
	var problems bytes.Buffer
	command.Env, command.Stdin, command.Stderr = []string{"HADOOP_USER_NAME=hdfs"}, bytes.NewReader(input), &problems
	output, err := command.Output()
	if err != nil {
		s.T.Fatalf("hdfs dfs %s: %v\n%s", args, err, &problems)
	}
	return output
}

func (s site) put(file string, replicas int) {
	s.T.Helper()
	s.dfs(content, "-Ddfs.blocksize=1m", fmt.Sprint("-Ddfs.replication=", replicas), "-put", "-", file)
}

func (s site) reads(file string) {
	s.T.Helper()
	s.Equal("whether "+file+" is as it was written", bytes.Equal(s.dfs(nil, "-cat", file), content), true)
}

func (s site) activeNameNode() (active hadoop.NameNode, pod string) {
	s.T.Helper()
	s.Await("an active NameNode", func() (err error) {
		active, err = hadoop.NameNodeIn(s.T.Context(), s.record(fileSystem), "hdfs")
		return err
	})
	for _, member := range space.Get[FileSystem](s.Space, fileSystem).Status.Members {
		if fmt.Sprint(member.Address, ":", member.Ports["http"]) == active.Address {
			pod = member.Pod
		}
	}
	return active, pod
}

// zones gives the nodes theirs, in order, and returns them by the nodes' addresses.
func (s site) zones(names ...string) map[string]string {
	byAddress := map[string]string{}
	for i, name := range names {
		space.Patch[corev1.Node](s.Space, nodes[i].Name, fmt.Sprintf("metadata: {labels: {%s: %s}}", zoneLabel, name))
		for _, address := range nodes[i].Status.Addresses {
			byAddress[address.Address] = name
		}
	}
	return byAddress
}

// spans waits until each of a file's blocks is on nodes of two zones, and has those as its racks.
func (s site) spans(file string, zones map[string]string) {
	s.T.Helper()
	s.Await(file+" to span the zones", func() error {
		active, _ := s.activeNameNode()
		placed, err := active.Replicas(s.T.Context(), file)
		for _, replicas := range placed {
			var in []string
			for _, replica := range replicas {
				err, in = cmp.Or(err, space.Differs(replica.Rack, "/"+zones[replica.Address])), append(in, zones[replica.Address])
			}
			slices.Sort(in)
			err = cmp.Or(err, space.Differs(slices.Compact(in), []string{"a", "b"}))
		}
		return cmp.Or(err, space.Differs(len(placed), blocks))
	})
}

// inPod runs Hadoop's tool in a NameNode's pod.
func (s site) inPod(args ...string) string {
	s.T.Helper()
	return s.kubectl(append([]string{"exec", nameNodes + "0", "--container=namenode", "--", "env", "HADOOP_USER_NAME=hdfs", "/kubedoop/config/bin/hdfs"}, args...)...)
}

// replace deletes a pod, and waits until the controller has missed it.
func (s site) replace(pod string) {
	s.T.Helper()
	gone := space.Get[corev1.Pod](s.Space, pod).UID
	space.Delete[corev1.Pod](s.Space, pod)
	space.Becomes(s.Space, pod, func(found *corev1.Pod) bool { return found.UID != gone }, true)
}

// startOrder lists pods by when they were made.
func (s site) startOrder(pods ...string) []string {
	made := map[string]time.Time{}
	for _, pod := range pods {
		made[pod] = s.running(pod).CreationTimestamp.Time
	}
	return slices.SortedStableFunc(slices.Values(pods), func(a, b string) int { return made[a].Compare(made[b]) })
}

func otherNameNode(than string) string {
	if strings.HasSuffix(than, "0") {
		return nameNodes + "1"
	}
	return nameNodes + "0"
}

// restartedBy waits for a pod's successor, since a condition that lasts only a moment can be missed.
func (s site) restartedBy(pod string, change func()) {
	s.T.Helper()
	before := s.running(pod).UID
	change()
	space.Becomes(s.Space, pod, func(found *corev1.Pod) bool { return found.UID != before }, true)
}
