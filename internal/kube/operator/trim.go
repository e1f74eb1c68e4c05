package operator

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"howdah.dev/howdah/internal/kube/binding"
	"howdah.dev/howdah/internal/kube/owned"
)

// trim cuts an object down to what the controllers read, before it is cached. They watch
// every pod, node and Service, and nearly all of those are other people's. An object that
// is trimmed may be patched, but never written back whole.
func trim(object any) (any, error) {
	if found, is := object.(metav1.Object); is {
		if found.SetManagedFields(nil); found.GetLabels()[owned.Label] != "" {
			return object, nil
		}
	}
	switch found := object.(type) {
	case *corev1.Pod:
		*found = trimPod(found)
	case *corev1.Node:
		labels := found.Labels
		*found = corev1.Node{ObjectMeta: identity(found.ObjectMeta), Spec: corev1.NodeSpec{PodCIDRs: found.Spec.PodCIDRs}, Status: corev1.NodeStatus{Addresses: found.Status.Addresses}}
		found.Labels = labels
	case *corev1.Service:
		if owner := metav1.GetControllerOfNoCopy(found); owner == nil || owner.Kind != "Listener" {
			*found = corev1.Service{ObjectMeta: identity(found.ObjectMeta)}
		}
	case *discoveryv1.EndpointSlice:
		for i, endpoint := range found.Endpoints {
			found.Endpoints[i] = discoveryv1.Endpoint{NodeName: endpoint.NodeName, TargetRef: endpoint.TargetRef}
		}
		service := map[string]string{discoveryv1.LabelServiceName: found.Labels[discoveryv1.LabelServiceName]}
		*found = discoveryv1.EndpointSlice{ObjectMeta: identity(found.ObjectMeta), Endpoints: found.Endpoints}
		found.Labels = service
	}
	return object, nil
}

func identity(of metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: of.Namespace, Name: of.Name, UID: of.UID, ResourceVersion: of.ResourceVersion, DeletionTimestamp: of.DeletionTimestamp}
}

func trimPod(pod *corev1.Pod) corev1.Pod {
	kept := corev1.Pod{ObjectMeta: identity(pod.ObjectMeta)}
	for _, volume := range pod.Spec.Volumes {
		if binding.MayBeListenerVolume(volume) {
			if volume.Ephemeral != nil {
				volume.Ephemeral = &corev1.EphemeralVolumeSource{}
			}
			kept.Spec.Volumes = append(kept.Spec.Volumes, volume)
		}
	}
	if len(kept.Spec.Volumes) == 0 {
		return kept
	}
	kept.Labels, kept.GenerateName, kept.Spec.NodeName, kept.Status.Phase = pod.Labels, pod.GenerateName, pod.Spec.NodeName, pod.Status.Phase
	for _, container := range pod.Spec.Containers {
		if len(container.Ports) > 0 {
			kept.Spec.Containers = append(kept.Spec.Containers, corev1.Container{Ports: container.Ports})
		}
	}
	return kept
}
