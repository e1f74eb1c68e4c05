package binding

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// dependents knows which pods want which Listeners, whether those exist or not. No index
// of the cache can, since that follows from pods, claims and volumes together.
type dependents struct {
	mutex     sync.Mutex
	pods      map[client.ObjectKey]sets.Set[client.ObjectKey] // by Listener
	listeners map[client.ObjectKey][]client.ObjectKey         // by pod
}

func newDependents() *dependents {
	return &dependents{pods: map[client.ObjectKey]sets.Set[client.ObjectKey]{}, listeners: map[client.ObjectKey][]client.ObjectKey{}}
}

// set must come before the Listeners are read, or a change between the two would be missed.
func (d *dependents) set(pod client.ObjectKey, volumes []volume) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, l := range d.listeners[pod] {
		if d.pods[l].Delete(pod).Len() == 0 {
			delete(d.pods, l)
		}
	}
	delete(d.listeners, pod)
	for _, v := range volumes {
		l := client.ObjectKey{Namespace: pod.Namespace, Name: v.listener}
		if d.pods[l] == nil {
			d.pods[l] = sets.New[client.ObjectKey]()
		}
		d.pods[l].Insert(pod)
		d.listeners[pod] = append(d.listeners[pod], l)
	}
}

func (d *dependents) of(l client.ObjectKey) (requests []reconcile.Request) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for pod := range d.pods[l] {
		requests = append(requests, reconcile.Request{NamespacedName: pod})
	}
	return requests
}
