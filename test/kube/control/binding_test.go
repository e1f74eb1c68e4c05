package control

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

func className(l *Listener) string { return l.Spec.ClassName }

func podLabels(pod *corev1.Pod) map[string]string { return pod.Labels }

func TestAVolumeGetsAListenerNamedAfterItsPod(t *testing.T) {
	s := begin(t)
	node(s, "a", "InternalIP", "10.0.0.1")
	claim{name: "listener-web", metadata: "labels: {app: shop}", annotations: []string{"class: external-unstable"}}.create(s)
	volume := bind(s, "listener-web")
	s.Equal("the volume", fmt.Sprintln(volume.Spec.CSI.VolumeHandle == volume.Name, volume.Spec.CSI.VolumeAttributes[listeners.AnnotationClass], volume.Spec.NodeAffinity == nil),
		"true external-unstable true\n")
	pod{name: "web", labels: "own: label", volumes: claimed("listener", "listener-web"), containers: `
  {name: a, image: a, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}, {containerPort: 80}, {name: admin, containerPort: 81}]},
  {name: b, image: b, ports: [{name: http, containerPort: 80}, {name: admin, containerPort: 82}]}`}.create(s)

	entry := recorded(s, "web", "listener")
	l := space.Get[Listener](s, "web")
	s.Equal("the entry", entry, listeners.PodListener{Scope: listeners.ScopeNode, ListenerIngresses: []Address{ip("10.0.0.1", l.Status.NodePorts)}})
	s.Equal("the ports", fmt.Sprint(l.Spec.Ports), "[{admin 81 TCP} {http 80 TCP} {admin-82 82 TCP} {port-53 53 TCP} {port-53-udp 53 UDP}]")
	s.Equal("the Listener's labels", l.Labels, map[string]string{"app": "shop"})
	s.Equal("the Listener's owners", owners(l), []string{"PersistentVolume/" + volume.Name})
	s.Equal("the record's owners", owners(space.Get[listeners.PodListeners](s, recordOf(s, "web"))), []string{"Pod/web"})
	s.Equal("the pod's labels", space.Get[corev1.Pod](s, "web").Labels, map[string]string{"own": "label", mountKey(l): "web"})
	s.Equal("the volume's labels", space.Get[corev1.PersistentVolume](s, volume.Name).Labels,
		map[string]string{listeners.LabelListenerName: "web", listeners.LabelListenerNamespace: s.Name})

	readdress(s, "a", "InternalIP", "10.0.0.1", "ExternalIP", "192.0.2.1")
	recorded(s, "web", "listener", "192.0.2.1")
	space.Delete[listeners.PodListeners](s, recordOf(s, "web"))
	recorded(s, "web", "listener", "192.0.2.1")
}

func TestAnEphemeralClaimCountsOnlyForItsOwnPod(t *testing.T) {
	s := begin(t)
	const ephemeral = "{name: l, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}}}"
	bound(s, "heir-l", "class: external-stable")
	pod{name: "heir", volumes: ephemeral}.create(s)
	owner := pod{name: "web", volumes: ephemeral}.create(s)
	claim{name: "web-l", metadata: fmt.Sprintf("labels: {app: shop}, ownerReferences: [{apiVersion: v1, kind: Pod, name: web, uid: %s, controller: true}]", owner.UID)}.create(s)
	bind(s, "web-l")

	s.Equal("the scope", recorded(s, "web", "l", "web.$NS.svc."+domain).Scope, listeners.ScopeCluster)
	s.Equal("the Service's labels", space.Get[Service](s, "web").Labels, map[string]string{"app": "shop"})
	s.Told("web", "no class is named")
	space.Gone[Listener](s, "heir")
}

func TestVolumesOfOneClassShareAListener(t *testing.T) {
	s := begin(t)
	node(s, "a", "InternalIP", "10.0.0.1")
	bound(s, "second", "class: external-unstable")
	bound(s, "third", "listener-class: cluster-internal")
	bound(s, "fourth", "class: external-unstable")
	pod{name: "web", volumes: claimed("a", "first") + claimed("b", "second") + claimed("c", "third") + claimed("d", "fourth")}.create(s)
	bound(s, "first", "class: cluster-internal") // last, and still it decides what bears the pod's name

	s.Equal("the internal volumes", recorded(s, "web", "a", "web.$NS.svc."+domain), recorded(s, "web", "c"))
	s.Equal("the external volumes", recorded(s, "web", "b", "10.0.0.1"), recorded(s, "web", "d"))
	s.Equal("the later class's Listener", className(space.Get[Listener](s, "second")), "external-unstable")

	pod{name: "second", volumes: inline("l", "class: cluster-internal")}.create(s)
	s.Told("second", "was created for claim/second")
	s.Equal("the stranger's labels", len(space.Get[corev1.Pod](s, "second").Labels), 0)
}

func TestANamedListenerIsWaitedForAndNeverChanged(t *testing.T) {
	s := begin(t)
	claim{name: "early", annotations: []string{"listener-name: shared"}}.create(s)
	pod{name: "inline", volumes: inline("l", "listenerName: shared")}.create(s)
	s.Told("early", `there is no Listener "shared"`)
	s.Told("inline", `there is no Listener "shared"`)

	s.Listener("shared", "className: cluster-internal, ports: [{name: own, port: 1}]")
	bind(s, "early")
	bound(s, "other-class", "listenerName: shared", "class: external-stable")
	pod{name: "web", volumes: claimed("a", "early") + claimed("b", "other-class")}.create(s)
	for name, volume := range map[string]string{"inline": "l", "web": "b"} {
		s.Equal("the addresses", recorded(s, name, volume).ListenerIngresses, []Address{hostname("shared."+s.Name+".svc."+domain, Ports{"own": 1})})
	}
	l := space.Get[Listener](s, "shared")
	s.Equal("its generation and owners", []int{int(l.Generation), len(l.OwnerReferences)}, []int{1, 0})
}

func TestAPodMovesToAListenerThatIsMadeAgain(t *testing.T) {
	s := begin(t)
	pod{name: "web", volumes: inline("l", "listenerName: shared")}.create(s)
	for range 2 {
		s.Listener("shared", "className: cluster-internal, "+web)
		space.Becomes(s, "web", podLabels, map[string]string{mountKey(space.Get[Listener](s, "shared")): "shared"})
		space.Delete[Listener](s, "shared")
	}
}

func TestANamedListenerWithAClassIsCreatedForAllItsClaims(t *testing.T) {
	s := begin(t)
	long := strings.Repeat("long.", 30) + "name"
	var want []string
	for _, name := range []string{"a", "b"} {
		want = append(want, "PersistentVolume/"+bound(s, name, "listenerName: "+long, "class: cluster-internal").Name)
		pod{name: name, volumes: claimed("l", name)}.create(s)
		recorded(s, name, "l")
	}
	l := space.Get[Listener](s, long)
	s.Equal("the owners", owners(l), want)
	s.Equal("the pod's labels", space.Get[corev1.Pod](s, "b").Labels, space.Get[Service](s, l.Status.ServiceName).Spec.Selector)
}

func TestASharedListenerFollowsItsPodsOnceTheyAgree(t *testing.T) {
	s := begin(t)
	node(s, "a", "InternalIP", "10.0.0.1")
	bound(s, "old", "listenerName: shop", "class: external-unstable")
	bound(s, "new", "listenerName: shop", "class: cluster-internal")
	pod{name: "old", volumes: claimed("l", "old")}.create(s)
	recorded(s, "old", "l", "10.0.0.1")
	pod{name: "new", volumes: claimed("l", "new"), containers: "{name: a, image: a, ports: [{name: http, containerPort: 9090}]}"}.create(s)
	pod{name: "guest", volumes: inline("l", "listenerName: shop")}.create(s)
	recorded(s, "new", "l", "10.0.0.1")
	s.Told("new", `asks for the class "cluster-internal"`)

	remove(s, "old")
	space.Becomes(s, "shop", addresses, []Address{hostname("shop."+s.Name+".svc."+domain, Ports{"http": 9090})})
}

func TestAVolumeThatMovesLeavesNoListenerBehind(t *testing.T) {
	s := begin(t)
	node(s, "a", "InternalIP", "10.0.0.1")
	bound(s, "second", "class: external-unstable")
	pod{name: "web", volumes: inline("a", "class: ''") + claimed("b", "second")}.create(s)
	recorded(s, "web", "b", "10.0.0.1")
	space.Patch[corev1.PersistentVolumeClaim](s, "second", "metadata: {annotations: {listeners.kubedoop.dev/class: null}}")
	recorded(s, "web", "b", "web.$NS.svc."+domain)
	space.Gone[Listener](s, "second")
}

func TestInlineVolumesThatComeToOneNameAreKeptApart(t *testing.T) {
	s := begin(t)
	pod{name: "a", volumes: inline("first", "class: ''") + inline("b-c", "class: cluster-internal")}.create(s)
	recorded(s, "a", "b-c")
	pod{name: "a-b", volumes: inline("first", "class: ''") + inline("c", "class: external-unstable")}.create(s)
	s.Told("a-b", "was created for pod/a/b-c")
	s.Equal("the class", className(space.Get[Listener](s, "a-b-c")), "cluster-internal")
}

func TestASuccessorDoesNotInheritAnOpenClass(t *testing.T) {
	s := begin(t)
	node(s, "a", "InternalIP", "10.0.0.1")
	first, second := bound(s, "old", "class: external-unstable"), bound(s, "new", "class: cluster-internal")
	pod{name: "web", volumes: claimed("l", "old")}.create(s)
	recorded(s, "web", "l", "10.0.0.1")
	remove(s, "web")
	pod{name: "web", volumes: claimed("l", "new"), containers: "{name: a, image: a, ports: [{name: https, containerPort: 8443}]}"}.create(s)

	s.Equal("the first addresses", recorded(s, "web", "l").ListenerIngresses, []Address{hostname("web."+s.Name+".svc."+domain, Ports{"https": 8443})})
	s.Equal("the owners", owners(space.Get[Listener](s, "web")), []string{"PersistentVolume/" + first.Name, "PersistentVolume/" + second.Name})
}

func TestAListenerThatIsBeingDeletedIsWaitedOut(t *testing.T) {
	s := begin(t)
	s.Listener("web", "className: cluster-internal, "+web)
	space.Patch[Listener](s, "web", "metadata: {finalizers: [example.com/hold]}")
	s.Reaches("web", listeners.ReasonAddressed)
	space.Delete[Listener](s, "web")
	pod{name: "web", volumes: inline("l", "class: cluster-internal")}.create(s)
	s.Told("web", "is being deleted")

	space.Patch[Listener](s, "web", "metadata: {finalizers: null}")
	s.Told("web", "belongs to an earlier Listener")
	space.Delete[Service](s, "web") // as the garbage collector would
	recorded(s, "web", "l")
}

func TestTheClassOfARunningPodCanChange(t *testing.T) {
	s := begin(t)
	node(s, "a", "InternalIP", "10.0.0.1")
	bound(s, "template", "class: cluster-internal")
	pod{name: "web", volumes: claimed("l", "template")}.create(s)
	recorded(s, "web", "l", "web.$NS.svc."+domain)

	space.Patch[Listener](s, "web", "spec: {className: external-unstable}")
	recorded(s, "web", "l", "10.0.0.1")
	remove(s, "web")
	pod{name: "web", volumes: claimed("l", "template")}.create(s)
	recorded(s, "web", "l", "10.0.0.1")

	space.Patch[corev1.PersistentVolumeClaim](s, "template", "metadata: {annotations: {listeners.kubedoop.dev/class: external-stable}}")
	space.Becomes(s, "web", className, "external-stable")
	s.Told("web", "no load balancer has given")
	recorded(s, "web", "l", "10.0.0.1") // the last, until there is a new one
	s.Balance("web", "{ip: 192.0.2.7}")
	s.Equal("the scope", recorded(s, "web", "l", "192.0.2.7").Scope, listeners.ScopeCluster)
}

func TestPodsThatNeverReturnOwnTheirListeners(t *testing.T) {
	s := begin(t)
	volume := bound(s, "shared", "class: cluster-internal")
	for name, want := range map[string]string{"web-x1": "Pod/web-x1", "web-x2": "Pod/web-x2", "db-0": "PersistentVolume/" + volume.Name} {
		p := pod{name: name, metadata: "generateName: any-", volumes: claimed("l", "shared")}
		if name == "db-0" {
			p.labels = "statefulset.kubernetes.io/pod-name: db-0"
		}
		p.create(s)
		recorded(s, name, "l")
		s.Equal("the owners", owners(space.Get[Listener](s, name)), []string{want})
	}
}

func TestAClassCanPinItsVolumes(t *testing.T) {
	s := begin(t)
	node(s, "a", "InternalIP", "10.0.0.1")
	s.Class("$NS", "serviceType: NodePort, pinnedNodePorts: true")
	s.Listener("web", "className: $NS, "+web)
	s.Reaches("web", listeners.ReasonWaitingForPods)
	volume := bound(s, "pinned", "listenerName: web")
	s.Equal("the affinity", volume.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions,
		[]corev1.NodeSelectorRequirement{{Key: "listeners.kubedoop.dev/hostname", Operator: "In", Values: []string{s.Name + "-a"}}})
	pod{name: "web", volumes: claimed("l", "pinned")}.create(s)
	space.Becomes(s, "web", hosts, []string{"10.0.0.1"}) // with no endpoint

	space.Patch[corev1.PersistentVolume](s, volume.Name, "metadata: {finalizers: null}")
	space.PatchStatus[corev1.PersistentVolume](s, volume.Name, "phase: Released")
	space.Gone[corev1.PersistentVolume](s, volume.Name)
	s.Reaches("web", listeners.ReasonWaitingForPods)
}

func TestBadClaimsAndPodsAreToldWhy(t *testing.T) {
	s := begin(t)
	claim{name: "block", spec: "volumeMode: Block"}.create(s)
	claim{name: "name", annotations: []string{"listenerName: My Listener"}}.create(s)
	pod{name: "portless", volumes: inline("l", "class: cluster-internal"), containers: "{name: a, image: a}"}.create(s)
	pod{name: "misnamed", volumes: inline("l", "listenerName: ../x")}.create(s)
	pod{name: "misspelt", volumes: inline("l", "listenername: web")}.create(s)
	s.Told("misspelt", "listenername means nothing")
	s.Told("block", "does not support block")
	s.Told("name", `"My Listener", which no Listener can be named`)
	s.Told("portless", "there are no ports")
	s.Told("misnamed", "which no Listener can be named")
}
