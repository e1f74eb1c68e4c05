package control

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/test/kube/apiserver"
	"howdah.dev/howdah/test/kube/space"
)

// It counts the whole server's writes, so it runs beside no other test.
func TestARestartedControllerWritesNothing(t *testing.T) {
	s := space.New(t, cluster)
	node(s, "a", "InternalIP", "10.0.0.1")
	s.Class("$NS", "serviceType: LoadBalancer, serviceAnnotations: {a: '<&>'}, serviceOverrides: {spec: {sessionAffinity: ClientIP}}")
	bound(s, "shared", "class: external-unstable")
	pod{name: "a", volumes: claimed("l", "shared") + inline("internal", "class: cluster-internal") + inline("balanced", "class: $NS")}.create(s)
	pod{name: "b", volumes: claimed("l", "shared")}.create(s)
	s.Balance("a-balanced", "{ip: 192.0.2.1}")
	for _, volume := range []string{"l", "internal", "balanced"} {
		recorded(s, "a", volume)
	}
	recorded(s, "b", "l")
	writes := func() int {
		time.Sleep(time.Second) // for whatever is under way; too short a wait could only hide a write
		count, err := apiserver.Writes(t.Context(), server.Config)
		s.Must(err)
		return count
	}

	// The next controller would rightly finish what this one had left to do.
	for last, now := 0, writes(); now != last; {
		last, now = now, writes()
	}
	stopController()
	before, stopped := writes(), time.Now()
	startController()
	s.Listener("last", "className: cluster-internal, "+web)
	s.Reaches("last", listeners.ReasonAddressed)
	made := writes() - before

	// A busy API server "repairs" a new Service's address, and writes an event about it.
	var events corev1.EventList
	s.Must(cluster.List(t.Context(), &events, client.MatchingFields{"involvedObject.kind": "Service"}))
	for _, event := range events.Items {
		if strings.HasSuffix(event.ReportingController, "repair-controller") && event.EventTime.After(stopped) {
			made--
		}
	}
	s.Equal("the writes, which are of one Listener, its Service and its status", made, 3)
}
