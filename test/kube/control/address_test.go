package control

import (
	"testing"

	discoveryv1 "k8s.io/api/discovery/v1"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

func slice(s *space.Space, name, service, endpoints string) {
	s.Create(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [%s],
  metadata: {name: %s, labels: {kubernetes.io/service-name: %s}}}`, endpoints, name, service)
}

func TestDualStackKeepsTheServicesOrder(t *testing.T) {
	s := begin(t)
	s.Class("$NS", "serviceType: ClusterIP, preferredAddressType: IP, serviceOverrides: {spec: {ipFamilyPolicy: RequireDualStack, ipFamilies: [IPv6, IPv4]}}")
	s.Listener("web", "className: $NS, "+web)
	l, _ := s.Reaches("web", listeners.ReasonAddressed)
	ips := space.Get[Service](s, "web").Spec.ClusterIPs
	s.Equal("the addresses", addresses(l), []Address{ip(ips[0], Ports{"http": 8080}), ip(ips[1], Ports{"http": 8080})})
	dialled, _ := addresses(l)[0].HostPort("http")
	s.Contains(dialled, "[fd00:96:", "]:8080")
}

func TestABalancersAddresses(t *testing.T) {
	s := begin(t)
	ports := Ports{"http": 8080}
	s.Class("$NS", "serviceType: LoadBalancer")
	s.Listener("web", "className: $NS, "+web)
	l, why := s.Reaches("web", listeners.ReasonWaitingForLoadBalancer)
	s.Equal("a pending one", []any{l.Status.ServiceName, len(addresses(l)), string(why.Status)}, []any{"web", 0, "False"})

	s.Balance("web", "{ip: '2001:db8::1'}, {ip: 192.0.2.10}, {ip: 192.0.2.9}, {ip: 192.0.2.9}")
	space.Becomes(s, "web", addresses, []Address{ip("192.0.2.9", ports), ip("192.0.2.10", ports), ip("2001:db8::1", ports)})
	s.Balance("web", "{ip: 192.0.2.9, hostname: lb.example.com}, {hostname: other.example.com}")
	space.Becomes(s, "web", addresses, []Address{hostname("lb.example.com", ports), hostname("other.example.com", ports)})
	space.Patch[Class](s, "$NS", "spec: {preferredAddressType: IP}")
	space.Becomes(s, "web", addresses, []Address{ip("192.0.2.9", ports), hostname("other.example.com", ports)})
}

func TestNodePortsAreListedOnceForEachBackingNode(t *testing.T) {
	s := begin(t)
	node(s, "a", "Hostname", "a.example.com", "InternalIP", "10.0.0.1", "ExternalIP", "192.0.2.1")
	node(s, "b", "InternalIP", "10.0.0.2")
	node(s, "idle", "InternalIP", "10.0.0.3")
	s.Class("$NS", "serviceType: NodePort")
	s.Listener("web", "className: $NS, "+web)
	s.Reaches("web", listeners.ReasonWaitingForPods)
	ports := Ports{"http": space.Get[Service](s, "web").Spec.Ports[0].NodePort}

	slice(s, "one", "web", "{addresses: [10.1.0.1], nodeName: $NS-a}, {addresses: [10.1.0.2], nodeName: $NS-a}, {addresses: [10.1.0.9], nodeName: gone}")
	slice(s, "two", "web", "{addresses: [10.1.0.3], nodeName: $NS-a}, {addresses: [10.1.0.4], nodeName: $NS-b, conditions: {ready: false}}, {addresses: [10.1.0.5]}")
	l := space.Becomes(s, "web", addresses, []Address{ip("10.0.0.2", ports), ip("192.0.2.1", ports)})
	s.Equal("the node ports", l.Status.NodePorts, ports)

	readdress(s, "b", "InternalIP", "10.0.0.22")
	space.Becomes(s, "web", hosts, []string{"10.0.0.22", "192.0.2.1"})
	space.Patch[Class](s, "$NS", "spec: {preferredAddressType: Hostname}")
	space.Becomes(s, "web", addresses, []Address{hostname("a.example.com", ports), ip("10.0.0.22", ports)})
	space.Delete[discoveryv1.EndpointSlice](s, "two")
	space.Becomes(s, "web", hosts, []string{"a.example.com"})
}

func TestAddressesDoNotFlapWhileAReplicaRestarts(t *testing.T) {
	s := begin(t)
	for suffix, address := range map[string]string{"a": "10.0.0.1", "b": "10.0.0.2", "c": "10.0.0.3"} {
		node(s, suffix, "InternalIP", address)
	}
	s.Listener("db", "className: external-unstable, "+web)
	replica := pod{name: "db-0", node: "a", labels: "statefulset.kubernetes.io/pod-name: db-0", volumes: inline("listener", "listenerName: db")}
	replica.create(s)
	recorded(s, "db-0", "listener")
	slice(s, "db", "db", "{addresses: [10.1.0.1], nodeName: $NS-a, targetRef: {kind: Pod, name: db-0}}")
	space.Becomes(s, "db", hosts, []string{"10.0.0.1"})

	// Another endpoint comes with the same change, to show when that has been seen.
	space.Patch[discoveryv1.EndpointSlice](s, "db", "endpoints: [{addresses: [10.1.0.3], nodeName: $NS-c}]")
	space.Becomes(s, "db", hosts, []string{"10.0.0.1", "10.0.0.3"})
	space.Patch[discoveryv1.EndpointSlice](s, "db", "endpoints: [{addresses: [10.1.0.2], nodeName: $NS-b, targetRef: {kind: Pod, name: db-0}}]")
	space.Becomes(s, "db", hosts, []string{"10.0.0.2"})
}
