//go:build e2e

package cluster

import (
	"fmt"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

func TestARestartedKubeletLosesNothing(t *testing.T) {
	if *labDir == "" {
		t.Skip("only the lab lets a test restart a kubelet")
	}
	s, node := newSite(t), nodes[0]
	s.server("stays", node, ephemeral(s.balancedClass()))
	s.server("goes", node, ephemeral(class("cluster-internal")))
	s.Balance("stays", "{ip: 192.0.2.1}")
	s.says("stays", readAddress, "192.0.2.1")
	before := s.running("stays").Status.ContainerStatuses[0].ContainerID
	s.running("goes")

	s.lab("stop-kubelet", node.Name)
	s.Balance("stays", "{ip: 192.0.2.2}")
	space.Delete[corev1.Pod](s.Space, "goes", client.GracePeriodSeconds(0))
	s.server("comes", node, ephemeral(class("external-unstable")))
	s.lab("start-kubelet", node.Name)

	s.answers(s.nodeEndpoint("comes", node.Name), "comes")
	s.says("stays", readAddress, "192.0.2.2")
	s.Balance("stays", "{ip: 192.0.2.3}")
	s.says("stays", readAddress, "192.0.2.3")
	s.Equal("the container", s.running("stays").Status.ContainerStatuses[0].ContainerID, before)
	s.remove("stays")
	s.remove("comes")
	s.leavesNothing()
	s.nodesAreClean()
}

func TestAStandbyControllerTakesOver(t *testing.T) {
	s := newSite(t)
	_, err := run("helm", "upgrade", release, "deploy/helm/howdah", "--namespace", home, "--reuse-values", "--wait", "--set", "controller.replicas=2")
	s.Must(err)
	leader := func() string {
		var lease coordinationv1.Lease
		s.Must(cluster.Get(t.Context(), client.ObjectKey{Namespace: home, Name: "howdah-operator"}, &lease))
		pod, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
		return pod
	}
	first := leader()
	s.kubectl("--namespace", home, "delete", "pod", first)
	s.server("web", nodes[0], ephemeral(class("external-unstable")))
	s.Reaches("web", listeners.ReasonAddressed)
	for _, pod := range s.ownPods("controller") {
		if pod.Name == leader() {
			s.Contains(s.metrics(pod), `howdah_listeners{class_resolved="ClassFound",ready="Addressed"}`, `leader_election_master_status{name="howdah-operator"} 1`)
			return
		}
	}
	t.Fatalf("after %s, the leader is %q", first, leader())
}

func TestNeitherPartMayDoMoreThanItNeeds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for question, want := range map[string]string{
		"node watch podlisteners": "yes", "node update podlisteners": "no", "node create listeners": "no", "node patch pods": "no", "node list pods": "no",
		"controller patch pods": "yes", "controller list secrets": "no", "controller update listenerclasses": "no", "controller patch nodes": "no",
	} {
		words := strings.Fields(question)
		answer, _ := run("kubectl", "auth", "can-i", "--all-namespaces", "--as", fmt.Sprintf("system:serviceaccount:%s:howdah-%s", home, words[0]), words[1], words[2])
		s.Equal(question, strings.TrimSpace(answer), want)
	}
	s.kubectl("create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor")
	s.Await("an editor's rights", func() error {
		_, err := run("kubectl", "auth", "can-i", "--namespace", s.Name, "--as=editor", "create", "listeners")
		return err
	})
	plugin := s.ownPods("node")[0].Spec
	s.Equal("the plugin's containers, and whether it is privileged", []any{len(plugin.Containers), *plugin.Containers[0].SecurityContext.Privileged}, []any{1, false})
}

func TestTheChartRefusesMistakenValues(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, value := range []string{"kubeletdir=/var/lib/kubelet", "kubeletDir=relative", "clusterDomain=a b", "logLevel=loud"} {
		output, err := run("helm", "template", "deploy/helm/howdah", "--set", value)
		if err == nil {
			t.Fatalf("%s was accepted", value)
		}
		s.Contains(output, strings.Split(value, "=")[0])
	}
}
