//go:build e2e

package cluster

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/test/kube/space"
)

const mounted = "/kubedoop/listener"

type site struct{ *space.Space }

func newSite(t *testing.T) site { return site{space.New(t, cluster)} }

func (s site) kubectl(args ...string) string {
	s.T.Helper()
	output, err := run("kubectl", append([]string{"--namespace", s.Name}, args...)...)
	s.Must(err)
	return output
}

// says waits until a shell command in a pod prints want.
func (s site) says(pod, script, want string) {
	s.T.Helper()
	s.Await(pod+" to say "+want, func() error {
		output, err := run("kubectl", "--namespace", s.Name, "exec", pod, "--", "sh", "-c", script)
		if err != nil {
			return err
		}
		return space.Differs(strings.TrimSpace(output), s.Expand(want))
	})
}

// answers waits until a web server, reached from outside the pod network, answers want.
func (s site) answers(endpoint, want string) {
	s.T.Helper()
	direct := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	s.Await("an answer from "+endpoint, func() error {
		response, err := direct.Get("http://" + endpoint)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		return cmp.Or(err, space.Differs(strings.TrimSpace(string(body)), want))
	})
}

func ephemeral(annotations string) string {
	return `ephemeral: {volumeClaimTemplate: {metadata: {labels: {app: shop}, annotations: {` + annotations + `}},
  spec: {storageClassName: listeners.kubedoop.dev, accessModes: [ReadWriteMany], resources: {requests: {storage: "1"}}}}}`
}

func inline(attributes string) string {
	return "csi: {driver: listeners.kubedoop.dev, volumeAttributes: {" + attributes + "}}"
}

func class(name string) string { return "listeners.kubedoop.dev/class: " + name }

// server starts a pod that answers with its name. It is not root, and can write to its volume.
func (s site) server(name string, on corev1.Node, volume string) {
	s.T.Helper()
	space.Get[corev1.ServiceAccount](s.Space, "default")
	s.Create(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {nodeSelector: {kubernetes.io/hostname: %q}, terminationGracePeriodSeconds: 1,
  securityContext: {runAsUser: 1000, fsGroup: 1000}, volumes: [{name: listener, %s}], containers: [{name: main, image: %q,
  command: [sh, -c, 'hostname >/tmp/index.html; exec httpd -f -p 8080 -h /tmp'], ports: [{name: http, containerPort: 8080}],
  volumeMounts: [{name: listener, mountPath: %s}]}]}}`, name, on.Labels[corev1.LabelHostname], volume, *busybox, mounted)
}

// balancedClass is a class that no real cloud will answer, so that the test can.
func (s site) balancedClass() string {
	s.Class("$NS", "serviceType: LoadBalancer, loadBalancerClass: howdah.dev/test")
	return class("$NS")
}

func (s site) running(name string) *corev1.Pod {
	s.T.Helper()
	return space.Await(s.Space, name, func(pod *corev1.Pod) error {
		if pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil {
			return fmt.Errorf("it is %s", pod.Status.Phase)
		}
		return nil
	})
}

func (s site) remove(pod string) {
	s.T.Helper()
	space.Delete[corev1.Pod](s.Space, pod)
	space.Gone[corev1.Pod](s.Space, pod)
}

// nodeEndpoint is where a Listener's port http should be on a node, by the node's and the Service's own word.
func (s site) nodeEndpoint(service, node string) string {
	s.T.Helper()
	addresses := map[corev1.NodeAddressType]string{}
	for _, address := range space.Get[corev1.Node](s.Space, node).Status.Addresses {
		addresses[address.Type] = cmp.Or(addresses[address.Type], address.Address)
	}
	endpoint, _ := listeners.IngressAddress{
		Address: cmp.Or(addresses[corev1.NodeExternalIP], addresses[corev1.NodeInternalIP]),
		Ports:   map[string]int32{"http": space.Get[corev1.Service](s.Space, service).Spec.Ports[0].NodePort},
	}.HostPort("http")
	return endpoint
}

func endpoints(l *listeners.Listener) (found []string) {
	for _, address := range l.Status.IngressAddresses {
		endpoint, _ := address.HostPort("http")
		found = append(found, endpoint)
	}
	return found
}

// ownPods returns the pods of one of Howdah's two parts that are not ending.
func (s site) ownPods(part string) (pods []corev1.Pod) {
	var all corev1.PodList
	s.Must(cluster.List(s.T.Context(), &all, client.InNamespace(home), client.MatchingLabels{"app.kubernetes.io/component": part}))
	for _, pod := range all.Items {
		if pod.DeletionTimestamp == nil {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (s site) metrics(pod corev1.Pod) string {
	s.T.Helper()
	return s.kubectl("get", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:8080/proxy/metrics", home, pod.Name))
}

// leavesNothing waits until the namespace has none of what volumes bring.
func (s site) leavesNothing() {
	s.T.Helper()
	s.Await("everything to go", func() error {
		left := strings.Fields(s.kubectl("get", "listeners,podlisteners,services,endpointslices,persistentvolumeclaims", "--output=name"))
		var volumes corev1.PersistentVolumeList
		s.Must(cluster.List(s.T.Context(), &volumes))
		for _, volume := range volumes.Items {
			if volume.Spec.ClaimRef != nil && volume.Spec.ClaimRef.Namespace == s.Name {
				left = append(left, volume.Name)
			}
		}
		return space.Differs(left, []string{})
	})
}

// nodesAreClean waits until no node has a listener volume. No other test may be running.
func (s site) nodesAreClean() {
	s.T.Helper()
	for _, plugin := range s.ownPods("node") {
		s.Await("the volumes of "+plugin.Spec.NodeName+" to go", func() error {
			if !strings.Contains(s.metrics(plugin), "\nhowdah_listener_volumes 0\n") {
				return fmt.Errorf("the plugin still counts some")
			}
			if *labDir == "" {
				return nil
			}
			return space.Differs(s.lab("on", plugin.Spec.NodeName, "find", "/var/lib", "-path", "*/kubelet/*",
				"(", "-path", "*/kubernetes.io~csi/*", "-o", "-path", "*/listeners.kubedoop.dev/volumes/*", ")"), "")
		})
	}
}

func (s site) lab(verb string, args ...string) string {
	s.T.Helper()
	output, err := run("test/kube/lab/lab.sh", append([]string{verb, *labDir}, args...)...)
	if err != nil && verb != "on" { // find fails when a file goes under it
		s.T.Fatal(err)
	}
	return output
}
