package binding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
)

// podPorts lists the ports of a pod's regular containers as a Service needs them: each
// number once for a protocol, and under a name of its own.
func podPorts(pod *corev1.Pod) (ports []listeners.Port) {
	var named, unnamed []corev1.ContainerPort
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.Name != "" {
				named = append(named, port)
			} else {
				unnamed = append(unnamed, port)
			}
		}
	}
	taken := map[string]bool{}
	for _, declared := range slices.Concat(named, unnamed) {
		port := listeners.Port{Port: declared.ContainerPort, Protocol: cmp.Or(declared.Protocol, corev1.ProtocolTCP)}
		if slices.ContainsFunc(ports, func(other listeners.Port) bool { return other.Port == port.Port && other.Protocol == port.Protocol }) {
			continue
		}
		port.Name = cmp.Or(declared.Name, fmt.Sprint("port-", port.Port))
		for taken[port.Name] {
			if declared.Name != "" {
				port.Name += fmt.Sprint("-", port.Port)
			} else {
				port.Name += "-" + strings.ToLower(string(port.Protocol))
			}
		}
		taken[port.Name], ports = true, append(ports, port)
	}
	return ports
}
