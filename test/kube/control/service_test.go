package control

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

func mountKey(l *Listener) string {
	return "listeners.kubedoop.dev/mnt." + strings.ReplaceAll(string(l.UID), "-", "")
}

func selector(service *Service) map[string]string { return service.Spec.Selector }

func nodePorts(l *Listener) Ports { return l.Status.NodePorts }

func TestAListenerGetsItsService(t *testing.T) {
	s := begin(t)
	s.Listener("dns", "className: cluster-internal, ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]")
	l, _ := s.Reaches("dns", listeners.ReasonAddressed)
	s.Equal("the addresses", addresses(l), []Address{hostname("dns."+s.Name+".svc."+domain, Ports{"tcp": 53, "udp": 53})})
	s.Equal("the rest", []any{l.Status.ServiceName, len(l.Status.NodePorts), *l.Spec.PublishNotReadyAddresses}, []any{"dns", 0, true})

	service := space.Get[Service](s, "dns")
	s.Equal("the ports", service.Spec.Ports, []corev1.ServicePort{
		{Name: "tcp", Protocol: "TCP", Port: 53, TargetPort: intstr.FromInt32(53)},
		{Name: "udp", Protocol: "UDP", Port: 53, TargetPort: intstr.FromInt32(53)},
	})
	s.Equal("the selector", service.Spec.Selector, map[string]string{mountKey(l): "dns"})
	s.Equal("the rest", fmt.Sprintln(service.Spec.Type, service.Spec.ExternalTrafficPolicy, service.Spec.PublishNotReadyAddresses, metav1.IsControlledBy(service, l)),
		"ClusterIP  true true\n")
}

func TestNotPublishingUnreadyPodsSurvivesARoundTrip(t *testing.T) {
	s := begin(t)
	publishes := func(service *Service) bool { return service.Spec.PublishNotReadyAddresses }
	s.Listener("web", "className: cluster-internal, publishNotReadyAddresses: false, "+web)
	l, _ := s.Reaches("web", listeners.ReasonAddressed)
	s.Must(cluster.Update(t.Context(), l))
	s.Equal("the field", *l.Spec.PublishNotReadyAddresses, false)
	space.Becomes(s, "web", publishes, false)
	for _, want := range []bool{true, false} {
		space.Patch[Listener](s, "web", fmt.Sprintf("spec: {publishNotReadyAddresses: %v}", want))
		space.Becomes(s, "web", publishes, want)
	}
}

func TestExtraLabelsOnlyNarrowTheSelector(t *testing.T) {
	s := begin(t)
	s.Listener("web", "className: cluster-internal, "+web)
	key := mountKey(space.Get[Listener](s, "web"))
	space.Patch[Listener](s, "web", fmt.Sprintf("spec: {extraPodSelectorLabels: {%s: other, role: leader}}", key))
	space.Becomes(s, "web", selector, map[string]string{key: "web", "role": "leader"})
	space.Patch[Listener](s, "web", "spec: {extraPodSelectorLabels: null, objectOverrides: [{spec: {selector: null}}]}")
	space.Becomes(s, "web", selector, map[string]string{key: "web"})
}

func TestAnyNameGetsAService(t *testing.T) {
	s := begin(t)
	long := strings.Repeat("long-", 40)
	services := map[string]bool{}
	for _, name := range []string{"a.b", "a-b", "0day", long + "a", long + "b"} {
		s.Listener(name, "className: cluster-internal, "+web)
		l, _ := s.Reaches(name, listeners.ReasonAddressed)
		s.Equal("the address", hosts(l), []string{space.Get[Service](s, l.Status.ServiceName).Name + "." + s.Name + ".svc." + domain})
		services[l.Status.ServiceName] = true
	}
	s.Equal("the number of Services", len(services), 5)
}

func TestAStrangersServiceIsLeftAlone(t *testing.T) {
	s := begin(t)
	theirs := s.Create("{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: theirs}, ports: [{port: 80}]}}")
	s.Listener("web", "className: external-unstable, "+web)
	l, why := s.Reaches("web", listeners.ReasonServiceConflict)
	s.Contains(why.Message, `Service "web" exists`)
	s.Told("web", "ServiceConflict")
	s.Equal("what it claims", []any{l.Status.ServiceName, len(addresses(l))}, []any{"", 0})
	s.Equal("the Service's version", space.Get[Service](s, "web").ResourceVersion, theirs.GetResourceVersion())

	space.Delete[Service](s, "web")
	space.Becomes(s, "web", serviceType, corev1.ServiceTypeNodePort)
}

func TestEditsOfTheServiceAreUndone(t *testing.T) {
	s := begin(t)
	s.Listener("web", "className: cluster-internal, publishNotReadyAddresses: false, "+web)
	first := space.Get[Service](s, "web")
	space.Patch[Service](s, "web", "spec: {type: NodePort, publishNotReadyAddresses: true, selector: {app: other}, ports: [{name: ssh, port: 22}]}")
	space.Becomes(s, "web", func(service *Service) corev1.ServiceSpec { return service.Spec }, first.Spec)

	space.Delete[Service](s, "web")
	s.Equal("whether it is new", space.Get[Service](s, "web").UID != first.UID, true)
	l, _ := s.Reaches("web", listeners.ReasonAddressed)
	space.PatchStatus[Listener](s, "web", "ingressAddresses: null")
	space.Becomes(s, "web", addresses, addresses(l))
}

func TestNodePortsSurviveEveryUpdate(t *testing.T) {
	s := begin(t)
	s.Class("$NS", "serviceType: NodePort")
	s.Listener("web", "className: $NS, ports: [{name: http, port: 8080}, {name: admin, port: 9090}]")
	l, _ := s.Reaches("web", listeners.ReasonWaitingForPods)
	http, admin := l.Status.NodePorts["http"], l.Status.NodePorts["admin"]

	space.Patch[Listener](s, "web", "spec: {ports: [{name: console, port: 9090}, {name: http, port: 8081}]}")
	space.Becomes(s, "web", nodePorts, Ports{"http": http, "console": admin})
	space.Patch[Class](s, "$NS", "spec: {serviceType: LoadBalancer, serviceAnnotations: {a: b}}")
	l, _ = s.Reaches("web", listeners.ReasonWaitingForLoadBalancer)
	s.Equal("a load balancer's node ports", len(l.Status.NodePorts), 0)
	space.Patch[Class](s, "$NS", "spec: {serviceType: NodePort, serviceExternalTrafficPolicy: Cluster}")
	space.Becomes(s, "web", nodePorts, Ports{"http": http, "console": admin})
}

func TestWithoutPortsThereIsNoService(t *testing.T) {
	s := begin(t)
	s.Listener("web", "className: external-unstable")
	s.Reaches("web", listeners.ReasonNoPorts)
	space.Patch[Listener](s, "web", "spec: {"+web+"}")
	s.Reaches("web", listeners.ReasonWaitingForPods)
	space.Patch[Listener](s, "web", "spec: {ports: null}")
	l, _ := s.Reaches("web", listeners.ReasonNoPorts)
	s.Equal("its node ports", len(l.Status.NodePorts), 0)
	space.Gone[Service](s, "web")
}

func TestOneBadObjectStopsNoOther(t *testing.T) {
	s := begin(t)
	s.Class("$NS", "serviceType: ClusterIP, serviceOverrides: {spec: {ports: 7}}")
	for name, bad := range map[string]struct{ spec, reason, says string }{
		"twice":  {"className: '', ports: [{name: a, port: 1}, {name: b, port: 1}]", listeners.ReasonServiceRejected, "spec.ports[1]: Duplicate"},
		"label":  {"className: '', extraPodSelectorLabels: {a: 'b c'}, " + web, listeners.ReasonServiceRejected, `"b c"`},
		"class":  {"className: $NS, " + web, listeners.ReasonInvalidOverrides, `serviceOverrides of ListenerClass "$NS"`},
		"typo":   {"className: '', objectOverrides: [{}, {spec: {sesionAffinity: x}}], " + web, listeners.ReasonInvalidOverrides, `objectOverrides[1]: unknown field "spec.sesionAffinity"`},
		"opens":  {"className: '', objectOverrides: [{spec: {type: NodePort}}], " + web, listeners.ReasonInvalidOverrides, "spec.type"},
		"steals": {"className: '', objectOverrides: [{spec: {externalIPs: [192.0.2.1]}}], " + web, listeners.ReasonInvalidOverrides, "spec.externalIPs"},
		"kind":   {"className: '', objectOverrides: [{kind: Pod}], " + web, listeners.ReasonInvalidOverrides, "no Pod"},
		"other":  {"className: '', objectOverrides: [{metadata: {name: web}}], " + web, listeners.ReasonInvalidOverrides, "another Service"},
	} {
		s.Listener(name, bad.spec)
		_, why := s.Reaches(name, bad.reason)
		s.Contains(why.Message, bad.says)
		space.Gone[Service](s, name)
	}
	s.Listener("web", "className: cluster-internal, "+web)
	s.Reaches("web", listeners.ReasonAddressed)
}

func TestARefusedChangeKeepsTheAddress(t *testing.T) {
	s := begin(t)
	s.Listener("web", "className: cluster-internal, "+web)
	before, _ := s.Reaches("web", listeners.ReasonAddressed)
	space.Patch[Listener](s, "web", "spec: {ports: [{name: a, port: 1}, {name: b, port: 1}]}")
	after, _ := s.Reaches("web", listeners.ReasonServiceRejected)
	s.Equal("the addresses", addresses(after), addresses(before))
}

func TestTheAPIServerRefusesPlainMistakes(t *testing.T) {
	s := begin(t)
	for manifest, says := range map[string]string{
		"kind: Listener, spec: {}": "spec.className: Required",
		"kind: Listener, spec: {className: a, ports: [{name: a, port: 70000}]}":                "spec.ports[0].port",
		"kind: Listener, spec: {className: a, ports: [{name: ../a, port: 1}]}":                 "spec.ports[0].name",
		"kind: Listener, spec: {className: a, ports: [{name: a, port: 1},{name: a, port: 2}]}": "Duplicate",
		"kind: ListenerClass, spec: {serviceType: Nodeport}":                                   `"NodePort"`,
		"kind: ListenerClass, spec: {serviceType: NodePort, preferredAddressType: ip}":         `"IP"`,
	} {
		err := cluster.Create(t.Context(), s.Parse("{apiVersion: listeners.kubedoop.dev/v1alpha1, metadata: {name: $NS}, "+manifest+"}"))
		s.Contains(fmt.Sprint(err), says)
	}
}
