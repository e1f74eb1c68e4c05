package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/listener"
	"howdah.dev/howdah/internal/kube/runner"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/topology"
)

const (
	// missingLabel is the level of a rack whose label is absent.
	missingLabel = "NotFound"
	// dataPort tells a worker from others at its address.
	dataPort = "data"
	// departureLasts outlasts a master's belief that a silent worker lives. Let back in before that,
	// it would have its replicas counted, and the copies that were made of them deleted.
	departureLasts = time.Hour
)

// locate finds where each member is published, and each worker's rack. One without an address keeps its last.
func (l *Layout) locate(ctx context.Context, cluster client.Reader) error {
	l.racks = topology.Table{topology.Others: topology.Fallback(max(len(l.spec.RackLevels), 1))}
	for _, m := range l.members {
		address, err := publishedAt(ctx, cluster, l.spec.Owner.GetNamespace(), m)
		if err != nil {
			return err
		}
		if address == nil {
			continue
		}
		if m.Address, m.Ports = address.Address, address.Ports; m.role.Reach == AsWorker {
			var node corev1.Node
			if err := cluster.Get(ctx, client.ObjectKey{Name: m.pod.Spec.NodeName}, &node); err == nil {
				l.addToRack(m, &node)
			} else if client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	for _, role := range l.spec.Roles {
		for _, group := range role.Groups {
			if class, err := listener.ResolveClass(ctx, cluster, group.ListenerClass); err != nil {
				return err
			} else if role.hasListeners() && !class.Found {
				l.spec.Unheed("there is no ListenerClass %q, so the %s group %q is reachable only inside Kubernetes", group.ListenerClass, role.Name, group.Name)
			}
		}
	}
	return nil
}

// publishedAt asks about a worker's very pod, since its Listener may still have the node of the one before.
func publishedAt(ctx context.Context, cluster client.Reader, namespace string, m *member) (*listeners.IngressAddress, error) {
	var addresses []listeners.IngressAddress
	var err error
	if m.role.Reach == AsMaster {
		var found listeners.Listener
		err = cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: m.Pod}, &found)
		addresses = found.Status.IngressAddresses
	} else if m.role.Reach == AsWorker && m.pod != nil {
		var found listeners.PodListeners
		err = cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: listeners.PodListenersName(m.pod.UID)}, &found)
		addresses = found.Spec.Listeners[listenerVolume].ListenerIngresses
	}
	if len(addresses) == 0 {
		return nil, client.IgnoreNotFound(err)
	}
	return &addresses[0], nil
}

func (s *Spec) rackOf(pod *corev1.Pod, node *corev1.Node) (rack string) {
	for _, level := range s.RackLevels {
		rack += "/" + cmp.Or(node.Labels[level.NodeLabel], pod.Labels[level.PodLabel], missingLabel)
	}
	return cmp.Or(rack, "/"+node.Name)
}

// addToRack lists a worker by the address that it reports, and its node's clients by their
// subnet. No pod's own IP is ever listed, so none that gets it next can inherit a rack.
func (l *Layout) addToRack(m *member, node *corev1.Node) {
	own := l.spec.rackOf(m.pod, node)
	add := func(name string) string {
		key, err := topology.ParseKey(name)
		if err != nil {
			return l.racks.Fallback()
		}
		l.racks[key] = cmp.Or(l.racks[key], own)
		return l.racks[key]
	}
	if m.rack = add(m.Address); m.rack != own {
		l.spec.Unheed("%s is in the rack %s and not in %s, since Hadoop knows it by an address that it shares", m.Pod, m.rack, own)
	}
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			add(address.Address)
		}
	}
	// Some networks give out addresses without regard to these subnets.
	ip, _ := netip.ParseAddr(m.pod.Status.PodIP)
	for _, text := range node.Spec.PodCIDRs {
		if subnet, err := netip.ParsePrefix(text); err == nil && subnet.Contains(ip) {
			add(text)
		}
	}
}

// place returns what a worker's pod was given, which it keeps.
func (m *member) place() (place runner.Place, given bool) {
	given = m.pod != nil && json.Unmarshal([]byte(m.pod.Annotations[runner.AnnotationPlace]), &place) == nil
	return place, given
}

// misplaced is true of a worker that has to restart for a new address or rack.
func (m *member) misplaced() bool {
	place, given := m.place()
	return given && m.rack != "" && (place.Address != m.Address || place.Rack != m.rack || !maps.Equal(place.Ports, m.Ports))
}

// endpoint is the host:port by which the masters know a worker, or "".
func (m *member) endpoint() string {
	place, given := m.place()
	if !given {
		place.Address, place.Ports = m.Address, m.Ports
	}
	if m.role.Reach != AsWorker || place.Address == "" {
		return ""
	}
	return net.JoinHostPort(place.Address, strconv.Itoa(int(place.Ports[dataPort])))
}

func (s *Spec) noteDeparture(m *member) {
	endpoint := m.endpoint()
	if endpoint != "" && !slices.ContainsFunc(s.Status.Departed, func(gone commons.Departure) bool { return gone.Endpoint == endpoint }) {
		s.Status.Departed = append(s.Status.Departed, commons.Departure{Pod: m.Pod, Role: m.Role, Endpoint: endpoint, Time: metav1.Now()})
	}
}

// forgetDepartures drops those that are old, and those whose name or endpoint serves again.
func (l *Layout) forgetDepartures() {
	l.spec.Status.Departed = slices.DeleteFunc(l.spec.Status.Departed, func(gone commons.Departure) bool {
		return time.Since(gone.Time.Time) > departureLasts || slices.ContainsFunc(l.members, func(m *member) bool {
			return m.staying() && m.ready() && (m.Pod == gone.Pod || m.endpoint() == gone.Endpoint)
		})
	})
}

// former lists, by role, the workers that the masters must drain and keep out.
func (l *Layout) former() map[string][]render.Former {
	former := map[string][]render.Former{}
	for _, m := range l.members {
		if m.data() == dataDraining && m.endpoint() != "" {
			former[m.Role] = append(former[m.Role], render.Former{Host: m.Pod, Address: m.endpoint()})
		}
	}
	for _, gone := range l.spec.Status.Departed {
		former[gone.Role] = append(former[gone.Role], render.Former{Host: gone.Pod, Address: gone.Endpoint})
	}
	return former
}
