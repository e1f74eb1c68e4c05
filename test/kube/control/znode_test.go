package control

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"howdah.dev/howdah/test/kube/space"
)

func znode(s *space.Space, name, cluster string) {
	s.Create("{apiVersion: zookeeper.kubedoop.dev/v1alpha1, kind: ZookeeperZnode, metadata: {name: %s}, spec: {clusterRef: {name: %s}}}", name, cluster)
}

func znodeReason(found *Znode) string {
	if available := meta.FindStatusCondition(found.Status.Conditions, "Available"); available != nil {
		return available.Reason
	}
	return ""
}

func TestAZnodeWaitsForItsClusterButNotToBeDeleted(t *testing.T) {
	s := begin(t)
	ensemble(s, "never-ran", "servers: {}")
	ensemble(s, "ending", "servers: {}")
	reports(s, "ending", "Available", "Forming")
	space.Patch[Ensemble](s, "ending", "metadata: {finalizers: [example.com/hold]}")
	space.Delete[Ensemble](s, "ending")
	space.PatchStatus[Ensemble](s, "ending", "members: [{pod: p-0, role: server, roleGroup: default, id: 1, joined: true}]")
	for _, cluster := range []string{"missing", "never-ran", "ending"} {
		znode(s, "mine", cluster)
		found := space.Becomes(s, "mine", znodeReason, "WaitingForCluster")
		s.Equal("its path and finalizers", fmt.Sprint(found.Status.ZnodePath, found.Finalizers), "/znode-"+string(found.UID)+"[znode.kubedoop.dev/delete-znode]")
		space.Gone[corev1.ConfigMap](s, "mine")
		space.Delete[Znode](s, "mine")
		space.Gone[Znode](s, "mine")
	}
}

func TestAZnodeCannotMove(t *testing.T) {
	s := begin(t)
	znode(s, "mine", "a")
	err := cluster.Patch(t.Context(), space.Get[Znode](s, "mine"), client.RawPatch(client.Merge.Type(), []byte(`{"spec":{"clusterRef":{"name":"b"}}}`)))
	s.Contains(fmt.Sprint(err), "cannot move to another cluster")
}

func TestNoConfigMapIsTakenFromItsOwner(t *testing.T) {
	s := begin(t)
	ensemble(s, "zk", "servers: {}")
	before := space.Get[corev1.ConfigMap](s, "zk")
	znode(s, "zk", "zk")
	space.Becomes(s, "zk", znodeReason, "NameConflict")
	s.Equal("the cluster's record", space.Get[corev1.ConfigMap](s, "zk").ResourceVersion, before.ResourceVersion)

	s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: taken}, data: {mine: text}}")
	ensemble(s, "taken", "servers: {}")
	s.Contains(reports(s, "taken", "Degraded", "NameConflict"), `ConfigMap "taken" is someone else's`)
	s.Equal("the user's", space.Get[corev1.ConfigMap](s, "taken").Data, map[string]string{"mine": "text"})
}
