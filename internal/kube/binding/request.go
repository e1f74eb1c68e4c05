package binding

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
)

// Stackable's spellings, which Kubedoop's own examples use too.
const (
	aliasClass        = listeners.GroupName + "/listener-class"
	aliasListenerName = listeners.GroupName + "/listener-name"
)

// Request is what a listener volume asks for.
type Request struct {
	Class    string
	HasClass bool // even an empty one
	// ListenerName is empty where the Listener is named after the pod.
	ListenerName string
	// ListenOnNodePorts is for the Listener's field of that name.
	ListenOnNodePorts bool
	// Unknown is a key that has the driver's prefix and no meaning, if there is one.
	Unknown string
}

// ReadRequest reads a claim's annotations, or a volume's attributes.
func ReadRequest(annotations map[string]string) Request {
	lookup := func(key, alias string) (string, bool) {
		value, found := annotations[key]
		if !found {
			value, found = annotations[alias]
		}
		return strings.TrimSpace(value), found
	}
	var request Request
	request.Class, request.HasClass = lookup(listeners.AnnotationClass, aliasClass)
	request.ListenerName, _ = lookup(listeners.AnnotationListenerName, aliasListenerName)
	request.ListenOnNodePorts = annotations[listeners.AnnotationListenOnNodePorts] == "true"
	known := []string{listeners.AnnotationClass, aliasClass, listeners.AnnotationListenerName, aliasListenerName}
	for key := range annotations {
		if strings.HasPrefix(key, listeners.GroupName+"/") && !slices.Contains(known, key) {
			request.Unknown = max(request.Unknown, key)
		}
	}
	return request
}

// Check refuses a name that no Listener can have.
func (r Request) Check() error {
	if r.ListenerName == "" {
		return nil
	}
	if faults := validation.IsDNS1123Subdomain(r.ListenerName); len(faults) > 0 {
		return fmt.Errorf("%s is %q, which no Listener can be named: %s", listeners.AnnotationListenerName, r.ListenerName, faults[0])
	}
	return nil
}

// MayCreate reports whether a missing Listener is created, and not waited for.
func (r Request) MayCreate() bool { return r.ListenerName == "" || r.HasClass }

// Missing explains the wait for a Listener that is not created.
func (r Request) Missing() error {
	return fmt.Errorf("there is no Listener %q; create it, or add the annotation %s to have it created", r.ListenerName, listeners.AnnotationClass)
}
