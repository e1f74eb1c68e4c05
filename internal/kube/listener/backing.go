package listener

import (
	"context"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/names"
)

// AnnotationPinnedNode names the node that a PersistentVolume is tied to.
const AnnotationPinnedNode = "howdah.dev/pinnedNode"

// IsReplica reports whether a pod is a StatefulSet's, and so comes back under its name.
func IsReplica(pod *corev1.Pod) bool { return pod.Labels[appsv1.StatefulSetPodNameLabel] != "" }

// backingNodes returns the nodes at which a NodePort Listener is published, and how soon
// that changes by itself, if it does. A pod counts whether it is ready or not.
func (r *reconciler) backingNodes(ctx context.Context, l *listeners.Listener, service string) (sets.Set[string], time.Duration, error) {
	var endpoints discoveryv1.EndpointSliceList
	if err := r.cluster.List(ctx, &endpoints, client.InNamespace(l.Namespace), client.MatchingFields{byService: service}); err != nil {
		return nil, 0, err
	}
	nodes, replicas := sets.New[string](), map[string]string{}
	for _, slice := range endpoints.Items {
		for _, endpoint := range slice.Endpoints {
			if endpoint.NodeName == nil {
				continue
			}
			nodes.Insert(*endpoint.NodeName)
			if endpoint.TargetRef == nil {
				continue
			}
			var pod corev1.Pod
			err := r.cluster.Get(ctx, client.ObjectKey{Namespace: l.Namespace, Name: endpoint.TargetRef.Name}, &pod)
			if client.IgnoreNotFound(err) != nil {
				return nil, 0, err
			}
			if IsReplica(&pod) {
				replicas[pod.Name] = *endpoint.NodeName
			}
		}
	}
	held, recheck := r.seats.hold(client.ObjectKeyFromObject(l), replicas, time.Now())
	nodes.Insert(held...)

	var pinned corev1.PersistentVolumeList
	if err := r.cluster.List(ctx, &pinned, client.MatchingFields{byPinnedListener: pinKey(l.Namespace, names.LabelValue(l.Name))}); err != nil {
		return nil, 0, err
	}
	for _, volume := range pinned.Items {
		nodes.Insert(volume.Annotations[AnnotationPinnedNode])
	}
	return nodes, recheck, nil
}

// seatHeldFor is how long a replica's node stays listed without it: long enough for a
// restart, and short enough that scaling down leaves no dead address for long.
const seatHeldFor = time.Minute

// seats remembers where each Listener's replicas last ran, so that its addresses do not
// flap while one restarts. A new leader starts with none.
type seats struct {
	mutex      sync.Mutex
	byListener map[client.ObjectKey]map[string]seat
}

type seat struct {
	node   string
	leftAt time.Time // zero while the replica is there
}

// hold takes the node of each replica that is present. It returns the nodes of those that
// have only just left, and the time until the first of them is given up.
func (s *seats) hold(listener client.ObjectKey, present map[string]string, now time.Time) (nodes []string, recheck time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	next := map[string]seat{}
	for replica, node := range present {
		next[replica] = seat{node: node}
	}
	for replica, held := range s.byListener[listener] {
		if held.leftAt.IsZero() {
			held.leftAt = now
		}
		left := seatHeldFor - now.Sub(held.leftAt)
		if _, back := present[replica]; back || left <= 0 {
			continue
		}
		next[replica], nodes = held, append(nodes, held.node)
		if recheck == 0 || left < recheck {
			recheck = left
		}
	}
	if len(next) == 0 {
		delete(s.byListener, listener)
	} else {
		s.byListener[listener] = next
	}
	return nodes, recheck
}

func (s *seats) forget(listener client.ObjectKey) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.byListener, listener)
}
