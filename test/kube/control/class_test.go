package control

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

// It changes what other tests use, so it does not run beside them.
func TestBuiltInClassesAreCreatedOnlyWhenAbsent(t *testing.T) {
	s := space.New(t, cluster)
	described := func(class *Class) string {
		return fmt.Sprintln(class.Spec.ServiceType, class.Spec.ServiceExternalTrafficPolicy, class.Spec.PreferredAddressType)
	}
	space.Becomes(s, "cluster-internal", described, "ClusterIP Local HostnameConservative\n")
	space.Becomes(s, "external-unstable", described, "NodePort Local HostnameConservative\n")
	space.Becomes(s, "external-stable", described, "LoadBalancer Local HostnameConservative\n")

	space.Patch[Class](s, "external-stable", "spec: {serviceType: NodePort}")
	stopController()
	startController()
	s.Listener("web", "className: external-stable, "+web)
	s.Reaches("web", listeners.ReasonWaitingForPods)
	s.Equal("the redefined class", space.Get[Class](s, "external-stable").Spec.ServiceType, corev1.ServiceTypeNodePort)

	space.Delete[Class](s, "external-stable")
	space.Becomes(s, "external-stable", described, "LoadBalancer Local HostnameConservative\n")
	s.Reaches("web", listeners.ReasonWaitingForLoadBalancer)
}

func TestATypoOpensNothing(t *testing.T) {
	s := begin(t)
	s.Listener("typo", "className: external-unstabel, "+web)
	s.Listener("empty", "className: '', "+web)
	_, why := s.Reaches("typo", listeners.ReasonClassNotFound)
	s.Contains(why.Message, "ClusterIP", `did you mean "external-unstable"`)
	s.Told("typo", "ClassNotFound")
	s.Reaches("empty", listeners.ReasonClassEmpty)
	for _, name := range []string{"typo", "empty"} {
		s.Reaches(name, listeners.ReasonAddressed)
		s.Equal("the type", serviceType(space.Get[Service](s, name)), corev1.ServiceTypeClusterIP)
	}
}

func TestAClassCountsWhileItExists(t *testing.T) {
	s := begin(t)
	s.Listener("web", "className: $NS, "+web)
	s.Reaches("web", listeners.ReasonClassNotFound)
	s.Class("$NS", "serviceType: LoadBalancer, loadBalancerClass: example.com/lb, serviceAnnotations: {a: b}")
	s.Reaches("web", listeners.ReasonClassFound)
	space.Becomes(s, "web", serviceType, corev1.ServiceTypeLoadBalancer)
	s.Balance("web", "{ip: 192.0.2.1}")
	space.Becomes(s, "web", hosts, []string{"192.0.2.1"})

	space.Delete[Class](s, "$NS")
	space.Becomes(s, "web", hosts, []string{"web." + s.Name + ".svc." + domain})
	closed := space.Get[Service](s, "web")
	s.Equal("what is left open", fmt.Sprintln(closed.Spec.Type, closed.Spec.Ports[0].NodePort, closed.Spec.HealthCheckNodePort, closed.Annotations["a"]), "ClusterIP 0 0 \n")
}

func TestAMistakeDoesNotKeepAServiceOpen(t *testing.T) {
	s := begin(t)
	s.Class("$NS", "serviceType: LoadBalancer")
	s.Listener("refused", "className: $NS, objectOverrides: [{spec: {loadBalancerSourceRanges: [192.0.2.0/24]}}], "+web)
	s.Listener("misspelt", "className: $NS, "+web)
	s.Reaches("refused", listeners.ReasonWaitingForLoadBalancer)
	s.Reaches("misspelt", listeners.ReasonWaitingForLoadBalancer)
	space.Patch[Listener](s, "misspelt", "spec: {objectOverrides: [{spek: {}}]}")
	s.Reaches("misspelt", listeners.ReasonInvalidOverrides)
	space.Get[Service](s, "misspelt")

	space.Delete[Class](s, "$NS")
	space.Gone[Service](s, "refused")
	space.Gone[Service](s, "misspelt")
	s.Reaches("refused", listeners.ReasonServiceRejected)
}

func TestEditsReachEveryServiceAndSpareOthersKeys(t *testing.T) {
	s := begin(t)
	keys := func(service *Service) string {
		delete(service.Annotations, "howdah.dev/applied")
		return fmt.Sprintln(service.Annotations, service.Labels, service.Spec.ExternalTrafficPolicy)
	}
	s.Class("$NS", "serviceType: LoadBalancer, serviceAnnotations: {kept: old, dropped: x}")
	for _, name := range []string{"a", "b"} {
		s.Listener(name, "className: $NS, "+web)
		space.Patch[Listener](s, name, "metadata: {labels: {team: red}}")
		space.Becomes(s, name, keys, "map[dropped:x kept:old] map[team:red] Local\n")
		space.Patch[Service](s, name, "metadata: {annotations: {cloud: id}, labels: {cloud: id}}")
		space.Patch[Listener](s, name, "metadata: {labels: null}")
	}
	space.Patch[Class](s, "$NS", "spec: {serviceExternalTrafficPolicy: Cluster, serviceAnnotations: {kept: new, dropped: null}}")
	for _, name := range []string{"a", "b"} {
		space.Becomes(s, name, keys, "map[cloud:id kept:new] map[cloud:id] Cluster\n")
	}
}

func TestOverridesAreMergedInOrderAndTakenBack(t *testing.T) {
	s := begin(t)
	described := func(service *Service) string {
		return fmt.Sprintln(service.Spec.LoadBalancerSourceRanges, service.Annotations["by"], service.Spec.Ports[0].TargetPort.IntVal,
			service.Spec.Ports[0].NodePort, ptr.Deref(service.Spec.LoadBalancerClass, ""))
	}
	s.Class("$NS", `serviceType: LoadBalancer, loadBalancerClass: example.com/lb, loadBalancerAllocateNodePorts: false,
  serviceOverrides: {metadata: {annotations: {by: class}}, spec: {loadBalancerSourceRanges: [192.0.2.0/24]}}`)
	s.Listener("web", `className: $NS, `+web+`, objectOverrides: [{apiVersion: v1, kind: Service,
  metadata: {name: web, annotations: {by: listener}}, spec: {ports: [{port: 8080, targetPort: 9090}]}}]`)
	space.Becomes(s, "web", described, "[192.0.2.0/24] listener 9090 0 example.com/lb\n")
	space.Patch[Listener](s, "web", "spec: {objectOverrides: null}")
	space.Becomes(s, "web", described, "[192.0.2.0/24] class 8080 0 example.com/lb\n")
	space.Patch[Class](s, "$NS", "spec: {serviceOverrides: null}")
	space.Becomes(s, "web", described, "[]  8080 0 example.com/lb\n")
}
