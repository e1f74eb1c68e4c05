package listener

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
)

// annotationApplied holds what was last asked of a Service. It tells a field that we have
// dropped from one that a cloud controller has added. Server-side apply would too, but it
// cannot refuse to take over a Service that someone has just created.
const annotationApplied = "howdah.dev/applied"

// managed is the part of a Service that a Listener decides.
type managed struct {
	Metadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec corev1.ServiceSpec `json:"spec"`
}

// managedPart leaves no map out, since a patch that drops a whole map takes others' keys along.
func managedPart(service *corev1.Service) managed {
	part := managed{Spec: service.Spec}
	part.Metadata.Labels, part.Metadata.Annotations = orEmpty(service.Labels), orEmpty(service.Annotations)
	return part
}

func orEmpty(values map[string]string) map[string]string {
	if values == nil {
		return map[string]string{}
	}
	return values
}

// recordApplied notes on wanted what it asks for. Lists are replaced whole and the
// selector is all ours, so neither needs a record.
func recordApplied(wanted *corev1.Service) error {
	part := managedPart(wanted)
	part.Spec.Ports, part.Spec.Selector = nil, nil
	record, err := json.Marshal(part)
	metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, annotationApplied, string(record))
	return err
}

func createService(ctx context.Context, cluster client.Writer, owner *listeners.Listener, wanted *corev1.Service) error {
	if err := recordApplied(wanted); err != nil {
		return err
	}
	// It does not block its owner's deletion, which some clusters allow only with further rights.
	wanted.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: listeners.GroupVersion.String(), Kind: "Listener", Name: owner.Name, UID: owner.UID, Controller: new(true),
	}}
	return cluster.Create(ctx, wanted)
}

// updateService brings current in line with wanted, and writes nothing if it is.
func updateService(ctx context.Context, cluster client.Writer, current, wanted *corev1.Service, listenOnNodePorts bool) error {
	if err := recordApplied(wanted); err != nil {
		return err
	}
	keepNodePorts(current, wanted)
	// A port that has yet to get its number follows in the next round.
	for i, port := range wanted.Spec.Ports {
		if listenOnNodePorts && wanted.Spec.Type == corev1.ServiceTypeNodePort && port.NodePort != 0 {
			wanted.Spec.Ports[i].TargetPort = intstr.FromInt32(port.NodePort)
		}
	}
	var applied managed
	// A damaged record only means that nothing is dropped this time.
	_ = json.Unmarshal([]byte(current.Annotations[annotationApplied]), &applied)
	applied.Metadata.Labels, applied.Metadata.Annotations = orEmpty(applied.Metadata.Labels), orEmpty(applied.Metadata.Annotations)
	applied.Spec.Selector = current.Spec.Selector
	// JSON leaves false out, so only the record can have it set back.
	applied.Spec.PublishNotReadyAddresses = current.Spec.PublishNotReadyAddresses

	var texts [3][]byte
	for i, part := range []managed{applied, managedPart(wanted), managedPart(current)} {
		var err error
		if texts[i], err = json.Marshal(part); err != nil {
			return err
		}
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(texts[0], texts[1], texts[2])
	if err != nil || string(patch) == "{}" {
		return err
	}
	if patch, err = onlyAt(current.ResourceVersion, patch); err != nil {
		return err
	}
	return cluster.Patch(ctx, current, client.RawPatch(types.MergePatchType, patch))
}

// onlyAt makes a merge patch fail if its object has changed, or been replaced, meanwhile.
func onlyAt(resourceVersion string, patch []byte) ([]byte, error) {
	fields := map[string]map[string]any{}
	if err := json.Unmarshal(patch, &fields); err != nil {
		return nil, err
	}
	if fields["metadata"] == nil {
		fields["metadata"] = map[string]any{}
	}
	fields["metadata"]["resourceVersion"] = resourceVersion
	return json.Marshal(fields)
}

// keepNodePorts gives each wanted port the node port that it has. A port is known by its
// name, or by its number if it was renamed.
func keepNodePorts(current, wanted *corev1.Service) {
	stopsAllocating := !ptr.Deref(wanted.Spec.AllocateLoadBalancerNodePorts, true) && current.Spec.Type != wanted.Spec.Type
	if wanted.Spec.Type == corev1.ServiceTypeClusterIP || stopsAllocating {
		return
	}
	free := slices.DeleteFunc(slices.Clone(current.Spec.Ports), func(old corev1.ServicePort) bool {
		return slices.ContainsFunc(wanted.Spec.Ports, func(port corev1.ServicePort) bool {
			return port.NodePort == old.NodePort && port.Protocol == old.Protocol
		})
	})
	for _, same := range []func(a, b corev1.ServicePort) bool{
		func(a, b corev1.ServicePort) bool { return a.Name == b.Name },
		func(a, b corev1.ServicePort) bool { return a.Port == b.Port && a.Protocol == b.Protocol },
	} {
		for i, port := range wanted.Spec.Ports {
			found := slices.IndexFunc(free, func(old corev1.ServicePort) bool { return same(old, port) })
			if port.NodePort == 0 && found >= 0 {
				wanted.Spec.Ports[i].NodePort = free[found].NodePort
				free = slices.Delete(free, found, found+1)
			}
		}
	}
}
