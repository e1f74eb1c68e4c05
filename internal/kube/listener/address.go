package listener

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
)

// either returns the preferred form of an address, or else the other under its true type.
func either(hostname, ip string, preferred listeners.AddressType, ports map[string]int32) []listeners.IngressAddress {
	switch {
	case hostname != "" && (preferred == listeners.AddressHostname || ip == ""):
		return []listeners.IngressAddress{{Address: hostname, AddressType: listeners.AddressHostname, Ports: ports}}
	case ip != "":
		return []listeners.IngressAddress{{Address: ip, AddressType: listeners.AddressIP, Ports: ports}}
	}
	return nil
}

// NodeAddresses returns where node ports are reached, once for each of the nodes that reports an address.
func NodeAddresses(ctx context.Context, cluster client.Reader, class Class, nodes []string, nodePorts map[string]int32) (addresses []listeners.IngressAddress, err error) {
	for _, name := range nodes {
		var node corev1.Node
		if err := cluster.Get(ctx, client.ObjectKey{Name: name}, &node); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		addresses = append(addresses, nodeAddress(&node, class, nodePorts)...)
	}
	return inOrder(addresses, class.preferred(corev1.ServiceTypeNodePort)), nil
}

func nodeAddress(node *corev1.Node, class Class, nodePorts map[string]int32) []listeners.IngressAddress {
	first := func(kind corev1.NodeAddressType) string {
		for _, address := range node.Status.Addresses {
			if address.Type == kind {
				return address.Address
			}
		}
		return ""
	}
	ip := cmp.Or(first(corev1.NodeExternalIP), first(corev1.NodeInternalIP))
	return either(first(corev1.NodeHostName), ip, class.preferred(corev1.ServiceTypeNodePort), nodePorts)
}

// clusterAddresses keeps the Service's order, which puts its primary IP family first.
func clusterAddresses(service *corev1.Service, class Class, clusterDomain string) (addresses []listeners.IngressAddress) {
	ports, preferred := portNumbers(service), class.preferred(service.Spec.Type)
	if preferred == listeners.AddressHostname || service.Spec.ClusterIP == corev1.ClusterIPNone {
		return either(service.Name+"."+service.Namespace+".svc."+clusterDomain, "", preferred, ports)
	}
	for _, ip := range service.Spec.ClusterIPs {
		addresses = append(addresses, either("", ip, preferred, ports)...)
	}
	return addresses
}

func balancerAddresses(service *corev1.Service, class Class) (addresses []listeners.IngressAddress) {
	ports, preferred := portNumbers(service), class.preferred(service.Spec.Type)
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, either(ingress.Hostname, ingress.IP, preferred, ports)...)
	}
	return inOrder(addresses, preferred)
}

// inOrder puts the preferred form first and IPv4 before IPv6, and drops duplicates. The
// default address then does not depend on the order in which a cloud lists them.
func inOrder(addresses []listeners.IngressAddress, preferred listeners.AddressType) []listeners.IngressAddress {
	slices.SortFunc(addresses, func(a, b listeners.IngressAddress) int {
		if a.AddressType != b.AddressType {
			if a.AddressType == preferred {
				return -1
			}
			return 1
		}
		ipA, _ := netip.ParseAddr(a.Address)
		ipB, _ := netip.ParseAddr(b.Address)
		return cmp.Or(ipA.Compare(ipB), cmp.Compare(a.Address, b.Address))
	})
	return slices.CompactFunc(addresses, func(a, b listeners.IngressAddress) bool { return a.Address == b.Address })
}

func portNumbers(service *corev1.Service) map[string]int32 {
	ports := make(map[string]int32, len(service.Spec.Ports))
	for _, port := range service.Spec.Ports {
		ports[port.Name] = port.Port
		if service.Spec.Type == corev1.ServiceTypeNodePort {
			ports[port.Name] = port.NodePort
		}
	}
	return ports
}
