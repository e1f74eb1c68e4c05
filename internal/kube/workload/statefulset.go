package workload

import (
	"context"
	"encoding/json"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
)

// replicas is how many pods a group runs now: those that are wanted, and those that have yet to leave.
func (l *Layout) replicas(role, group string) (count int32) {
	for _, m := range l.members {
		if m.Role == role && m.RoleGroup == group && !l.spec.Operation.Stopped {
			count = max(count, int32(m.ordinal)+1)
		}
	}
	return count
}

func (l *Layout) statefulSet(group rendered) (*appsv1.StatefulSet, error) {
	s, role := l.spec, group.role.Name
	template, err := s.podTemplate(group)
	claims, claimsErr := s.claimTemplates(group, l.seen.sets[s.GroupName(role, group.Name)])
	if err = errors.Join(err, claimsErr); err != nil {
		return nil, report.Invalid("%s group %q: %v", role, group.Name, err)
	}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: s.GroupName(role, group.Name), Labels: s.groupLabels(role, group.Name)},
		Spec: appsv1.StatefulSetSpec{
			Replicas: new(l.replicas(role, group.Name)), ServiceName: s.PeersName(role, group.Name), Selector: &metav1.LabelSelector{MatchLabels: s.groupLabels(role, group.Name)},
			Template: template, VolumeClaimTemplates: claims, PodManagementPolicy: appsv1.ParallelPodManagement,
			// Its own rolling update knows neither the other groups nor who leads.
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
		},
	}, nil
}

func (s *Spec) claimTemplates(group rendered, current *appsv1.StatefulSet) ([]corev1.PersistentVolumeClaim, error) {
	storage := group.Pod.Resources.Storage
	size, err := ParseQuantity("resources.storage.capacity", storage.Capacity)
	if err != nil {
		return nil, err
	}
	if current != nil && len(current.Spec.VolumeClaimTemplates) > 0 {
		if data := current.Spec.VolumeClaimTemplates[0].Spec; !data.Resources.Requests.Storage().Equal(size) || ptr.Deref(data.StorageClassName, "") != storage.StorageClass {
			s.Unheed("resources.storage of %s group %q changes no claim that exists, and new claims get it only after `kubectl delete statefulset %s --cascade=orphan`",
				group.role.Name, group.Name, current.Name)
		}
		return current.Spec.VolumeClaimTemplates, nil
	}
	claims := []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: dataVolume}, Spec: claimSpec(corev1.ReadWriteOnce, size, storage.StorageClass)}}
	if group.role.Reach == AsMaster {
		// Unlike the data, an open port must not outlast its cluster.
		owner := metav1.OwnerReference{APIVersion: s.Kind.Group + "/v1alpha1", Kind: s.Kind.Kind, Name: s.Owner.GetName(), UID: s.Owner.GetUID()}
		claims = append(claims, corev1.PersistentVolumeClaim{Spec: listenerClaim(), ObjectMeta: metav1.ObjectMeta{
			Name: listenerVolume, Annotations: map[string]string{listeners.AnnotationClass: group.ListenerClass}, OwnerReferences: []metav1.OwnerReference{owner},
		}})
	}
	return claims, nil
}

func claimSpec(mode corev1.PersistentVolumeAccessMode, size resource.Quantity, class string) (spec corev1.PersistentVolumeClaimSpec) {
	spec.AccessModes, spec.Resources.Requests = []corev1.PersistentVolumeAccessMode{mode}, corev1.ResourceList{corev1.ResourceStorage: size}
	if class != "" {
		spec.StorageClassName = &class
	}
	return spec
}

func listenerClaim() corev1.PersistentVolumeClaimSpec {
	return claimSpec(corev1.ReadWriteMany, resource.MustParse("1"), listeners.GroupName)
}

// keepClasses changes a master's class on its claim, since a StatefulSet's templates of claims cannot change.
func (e *Engine) keepClasses(ctx context.Context, l *Layout) error {
	for _, m := range l.members {
		claim, group := l.seen.claims[listenerVolume+"-"+m.Pod], m.role.group(m.RoleGroup)
		if m.role.Reach != AsMaster || claim == nil || group == nil || claim.Annotations[listeners.AnnotationClass] == group.ListenerClass {
			continue
		}
		if err := e.annotate(ctx, claim, map[string]string{listeners.AnnotationClass: group.ListenerClass}, nil); err != nil {
			return err
		}
	}
	return nil
}

// annotate adds to the metadata of this very object, and not of a later one with its name.
func (e *Engine) annotate(ctx context.Context, object client.Object, annotations, labels map[string]string) error {
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {UID: object.GetUID(), Annotations: annotations, Labels: labels}})
	if err != nil {
		return err
	}
	return e.Keeper.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}
