package listener

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/names"
)

// withOverrides merges the class's partial Service over service, and then the Listener's.
func withOverrides(service *corev1.Service, l *listeners.Listener, class Class) (_ *corev1.Service, err error) {
	if class.ServiceOverrides != nil {
		if service, err = overridden(service, class.ServiceOverrides.Raw, l); err != nil {
			return nil, fmt.Errorf("cannot use serviceOverrides of ListenerClass %q: %w", l.Spec.ClassName, err)
		}
	}
	for i, override := range l.Spec.ObjectOverrides {
		allowed := service.Spec.ExternalIPs
		service, err = overridden(service, override.Raw, l)
		if err == nil && !slices.Equal(service.Spec.ExternalIPs, allowed) {
			// They would let a namespace take over the traffic to any address.
			err = errors.New("only a ListenerClass can set spec.externalIPs")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot use objectOverrides[%d]: %w", i, err)
		}
	}
	return service, nil
}

func overridden(service *corev1.Service, override []byte, l *listeners.Listener) (*corev1.Service, error) {
	base, err := json.Marshal(service)
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergePatch(base, override, corev1.Service{})
	if err != nil {
		return nil, err
	}
	var result corev1.Service
	// A misspelt field might have been the one that restricts who can connect.
	unknown, err := strictjson.UnmarshalStrict(merged, &result)
	if err = errors.Join(append(unknown, err)...); err != nil {
		return nil, err
	}
	switch {
	case result.Kind != "" && result.Kind != "Service":
		return nil, fmt.Errorf("a Listener makes a Service, and no %s", result.Kind)
	case result.Name != "" && result.Name != names.Service(l.Name), result.Namespace != "" && result.Namespace != l.Namespace:
		return nil, fmt.Errorf("it names another Service than %s/%s", l.Namespace, names.Service(l.Name))
	case result.Spec.Type != service.Spec.Type:
		return nil, errors.New("only a ListenerClass's serviceType can set spec.type")
	}
	return &result, nil
}
