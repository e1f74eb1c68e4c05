//go:build e2e

package cluster

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

const readAddress = "cat " + mounted + "/default-address/address"

func (s site) example(file string, replacements ...string) {
	s.T.Helper()
	manifest, err := os.ReadFile("examples/kubernetes/" + file)
	s.Must(err)
	s.Create("%s", strings.NewReplacer(append(replacements, "busybox:1.37", *busybox)...).Replace(string(manifest)))
}

func otherNode(than string) corev1.Node {
	if nodes[0].Name == than {
		return nodes[1]
	}
	return nodes[0]
}

// TestExposure is the short form that every change must pass.
func TestExposure(t *testing.T) {
	s := newSite(t)
	s.example("web.yaml")
	s.server("balanced", nodes[0], ephemeral(s.balancedClass()))
	s.server("internal", nodes[1], inline(class("cluster-internal")))

	var first *corev1.Pod
	s.Step("a pod is reached from outside where its volume says", func(*testing.T) {
		first = s.running("web-0")
		endpoint := s.nodeEndpoint("web-0", first.Spec.NodeName)
		s.answers(endpoint, "web-0 is at "+endpoint)
		space.Becomes(s.Space, "web-0", endpoints, []string{endpoint})
		s.Contains(s.kubectl("get", "listener", "web-0"), "external-unstable", "NodePort", `{"http":`, "Addressed")
		s.Contains(s.kubectl("get", "podlisteners"), "web-0", "Node")
	})
	s.Step("on another node it has another address", func(*testing.T) {
		next := otherNode(first.Spec.NodeName)
		port := space.Get[listeners.Listener](s.Space, "web-0").Status.NodePorts
		space.Patch[appsv1.StatefulSet](s.Space, "web", fmt.Sprintf("spec: {template: {spec: {nodeSelector: {kubernetes.io/hostname: %q}}}}", next.Labels[corev1.LabelHostname]))
		endpoint := s.nodeEndpoint("web-0", next.Name)
		s.answers(endpoint, "web-0 is at "+endpoint)
		s.Equal("the node port", space.Becomes(s.Space, "web-0", endpoints, []string{endpoint}).Status.NodePorts, port)
		space.Gone[listeners.PodListeners](s.Space, listeners.PodListenersName(first.UID))
	})
	s.Step("a pod waits for its balancer", func(*testing.T) {
		s.Told("balanced", "no load balancer has given")
		s.Balance("balanced", "{ip: 192.0.2.1}")
		s.says("balanced", readAddress, "192.0.2.1")
		s.Equal("the Listener's labels", space.Get[listeners.Listener](s.Space, "balanced").Labels, map[string]string{"app": "shop"})
	})
	s.Step("the files follow the balancer", func(t *testing.T) {
		began := time.Now()
		s.Balance("balanced", "{ip: 192.0.2.2}")
		s.says("balanced", "until grep -q 192.0.2.2 "+mounted+"/default-address/address; do sleep 0.01; done; echo seen", "seen")
		t.Logf("the pod had the new address within %s, with the start of kubectl", time.Since(began).Round(time.Millisecond))
		s.says("balanced", "ls "+mounted+"/addresses", "192.0.2.2")
	})
	s.Step("an internal address works from a pod", func(*testing.T) {
		s.says("internal", ". "+mounted+`/default-address/env; echo "${POD_ADDRESS%%.svc.*}" $(timeout 2 wget -qO- "http://$HTTP_ENDPOINT")`, "internal.$NS internal")
	})
	s.Step("a restarted plugin loses nothing", func(*testing.T) {
		s.kubectl("--namespace", home, "delete", "pods", "--selector", "app.kubernetes.io/component=node")
		s.Balance("balanced", "{hostname: lb.example.com}")
		s.says("balanced", readAddress, "lb.example.com")
		s.kubectl("--namespace", home, "rollout", "status", "daemonset/howdah-node")
	})
	s.Step("the namespace leaves nothing behind", func(*testing.T) {
		s.says("balanced", "cd "+mounted+" && mkdir -m 1700 own && touch own/file && echo made", "made")
		space.Delete[corev1.Namespace](s.Space, "$NS")
		space.Gone[corev1.Namespace](s.Space, "$NS")
		s.leavesNothing()
		s.nodesAreClean()
	})
}

func TestPodsThatGoLeaveNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Listener("shared", "className: external-unstable, ports: [{name: http, port: 8080}]")
	s.server("own", nodes[0], ephemeral(class("external-unstable")))
	for i, name := range []string{"a", "b"} {
		s.server(name, nodes[i], ephemeral("listeners.kubedoop.dev/listenerName: shared"))
		s.answers(s.nodeEndpoint("shared", nodes[i].Name), name)
	}
	space.Becomes(s.Space, "shared", func(l *listeners.Listener) int { return len(endpoints(l)) }, 2)
	s.remove("a")
	space.Becomes(s.Space, "shared", endpoints, []string{s.nodeEndpoint("shared", nodes[1].Name)})

	s.Step("a successor of the same name is reached too", func(*testing.T) {
		s.running("own")
		s.remove("own")
		s.server("own", nodes[1], ephemeral(class("external-unstable")))
		s.running("own")
		endpoint := s.nodeEndpoint("own", nodes[1].Name)
		s.says("own", ". "+mounted+"/default-address/env; echo $HTTP_ENDPOINT", endpoint)
		s.answers(endpoint, "own")
	})
	s.Step("a Listener without ports closes", func(*testing.T) {
		space.Patch[listeners.Listener](s.Space, "shared", "spec: {ports: null}")
		space.Gone[corev1.Service](s.Space, "shared")
	})
	s.remove("own")
	s.remove("b")
	space.Delete[listeners.Listener](s.Space, "shared")
	s.leavesNothing()
}

func TestAPinnedPodStaysOnItsNode(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Class("$NS", "serviceType: NodePort, pinnedNodePorts: true")
	s.example("web.yaml", "external-unstable", "$NS")
	first := s.running("web-0")
	endpoint := s.nodeEndpoint("web-0", first.Spec.NodeName)
	space.Patch[appsv1.StatefulSet](s.Space, "web", fmt.Sprintf("spec: {template: {spec: {nodeSelector: {kubernetes.io/hostname: %q}}}}",
		otherNode(first.Spec.NodeName).Labels[corev1.LabelHostname]))
	s.Told("web-0", "FailedScheduling")
	s.Equal("the addresses while it is away", endpoints(space.Get[listeners.Listener](s.Space, "web-0")), []string{endpoint})

	space.Patch[appsv1.StatefulSet](s.Space, "web", "spec: {template: {spec: {nodeSelector: null}}}")
	space.Delete[corev1.Pod](s.Space, "web-0")
	s.answers(endpoint, "web-0 is at "+endpoint)
}

func TestAClassChangesUnderARunningPod(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.server("web", nodes[0], ephemeral(class("external-unstabel")))
	s.Told("web", `did you mean "external-unstable"`)
	s.says("web", readAddress+" | cut -d. -f1-3", "web.$NS.svc")
	space.Patch[listeners.Listener](s.Space, "web", "spec: {className: external-unstable}")
	s.Reaches("web", listeners.ReasonClassFound)
	endpoint := s.nodeEndpoint("web", nodes[0].Name)
	s.says("web", ". "+mounted+"/default-address/env; echo $HTTP_ENDPOINT", endpoint)
	s.answers(endpoint, "web")
}
