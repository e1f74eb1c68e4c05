package workload

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/runner"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/secret"
)

// gatherSecrets adds what is generated once and then kept: the controller's token, and a
// value for each of the pack's secrets. The config gets only tokens that stand for them.
func (e *Engine) gatherSecrets(ctx context.Context, s *Spec) error {
	var stored corev1.Secret
	if _, err := e.Keeper.Get(ctx, s.Owner, s.sharedName(), &stored); err != nil {
		return err
	}
	keys := []string{runner.TokenKey}
	for configType, declared := range s.Service.Config {
		for key, property := range declared.Properties {
			if property.Type == pack.TypeSecret {
				keys = append(keys, key)
				s.Config.Set(configType, key, secret.Token(secret.NameFor(s.Service.Name, key), runner.SecretID(key)))
			}
		}
	}
	if s.Secrets == nil {
		s.Secrets = map[string][]byte{}
	}
	for _, key := range keys {
		if s.Secrets[key] = stored.Data[key]; len(s.Secrets[key]) == 0 {
			s.Secrets[key] = []byte(rand.Text())
		}
	}
	return nil
}

// replicas is how many pods a group runs now: those that are wanted, and those that have yet to leave.
func replicas(s *Spec, group string, members []*member) (count int32) {
	for _, m := range members {
		if m.RoleGroup == group && !s.Stopped {
			count = max(count, int32(m.ordinal)+1)
		}
	}
	return count
}

// servicePorts leads to ports by name, so that a pod is reached on its old number until it restarts.
func (s *Spec) servicePorts(group rendered, internalToo bool) (ports []corev1.ServicePort) {
	for _, port := range group.plans[0].Instance.Ports {
		if internalToo || !s.Service.Components[s.Role].Ports[port.Name].Internal {
			ports = append(ports, corev1.ServicePort{
				Name: s.portName(port.Name), Protocol: corev1.ProtocolTCP, Port: int32(port.Number), TargetPort: intstr.FromString(s.portName(port.Name)),
			})
		}
	}
	return ports
}

func (s *Spec) statefulSet(group rendered, count int32, current *appsv1.StatefulSet) (*appsv1.StatefulSet, error) {
	template, err := s.podTemplate(group)
	storage := group.Pod.Resources.Storage
	size, sizeErr := ParseQuantity("resources.storage.capacity", storage.Capacity)
	if err = errors.Join(err, sizeErr); err != nil {
		return nil, report.Invalid("role group %q: %v", group.Name, err)
	}
	claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: dataVolume}}
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: size}
	if storage.StorageClass != "" {
		claim.Spec.StorageClassName = &storage.StorageClass
	}
	if current != nil && len(current.Spec.VolumeClaimTemplates) > 0 {
		claim.Spec = current.Spec.VolumeClaimTemplates[0].Spec
		if !claim.Spec.Resources.Requests.Storage().Equal(size) || ptr.Deref(claim.Spec.StorageClassName, "") != storage.StorageClass {
			s.Unheed("resources.storage of role group %q cannot change; expand its claims, or replace the group by a new one", group.Name)
		}
	}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: s.GroupName(group.Name), Labels: s.groupLabels(group.Name)},
		Spec: appsv1.StatefulSetSpec{
			Replicas: &count, ServiceName: s.PeersName(group.Name), Selector: &metav1.LabelSelector{MatchLabels: s.groupLabels(group.Name)},
			Template: template, VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim}, PodManagementPolicy: appsv1.ParallelPodManagement,
			// Its own rolling update knows neither the other groups nor who leads.
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
		},
	}, nil
}

// objects lists all that the cluster should have, each after what it needs. None is written
// until all are made, so that a mistake in one group changes nothing.
func (s *Spec) objects(groups []rendered, members []*member, seen observed) ([]client.Object, error) {
	shared := metav1.ObjectMeta{Name: s.sharedName(), Labels: s.Labels()}
	all := []client.Object{&corev1.ServiceAccount{ObjectMeta: shared}, &corev1.Secret{ObjectMeta: shared, Data: maps.Clone(s.Secrets)}}
	for _, group := range groups {
		config, err := s.configMap(group)
		if err != nil {
			return nil, err
		}
		set, err := s.statefulSet(group, replicas(s, group.Name, members), seen.sets[group.Name])
		if err != nil {
			return nil, err
		}
		selector := s.groupLabels(group.Name)
		all = append(all, config,
			&corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Name: s.GroupName(group.Name), Labels: selector},
				Spec:       corev1.ServiceSpec{Selector: selector, Ports: s.servicePorts(group, false)},
			},
			&corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Name: s.PeersName(group.Name), Labels: selector},
				Spec:       corev1.ServiceSpec{Selector: selector, Ports: s.servicePorts(group, true), ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true},
			}, set)
	}
	if budget := ptr.Deref(s.RoleConfig.PodDisruptionBudget, commons.PodDisruptionBudget{}); ptr.Deref(budget.Enabled, true) {
		all = append(all, &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Name: s.Owner.GetName() + "-" + s.Role, Labels: s.Labels()},
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector: &metav1.LabelSelector{MatchLabels: s.Labels()}, MaxUnavailable: new(intstr.FromInt32(ptr.Deref(budget.MaxUnavailable, 1))),
			},
		})
	}
	return all, nil
}

// write applies objects, and deletes those of groups that are gone. A group that the spec has
// dropped stays as it is for as long as it has members.
func (e *Engine) write(ctx context.Context, s *Spec, objects []client.Object, members []*member, seen observed) error {
	kept := []string{}
	for _, object := range objects {
		if err := e.Keeper.Apply(ctx, s.Owner, object); err != nil {
			return err
		}
		if set, is := object.(*appsv1.StatefulSet); is {
			seen.sets[set.Labels[labelRoleGroup]] = set
		}
		kept = append(kept, object.GetName())
	}
	for group, set := range seen.sets {
		if s.group(group) != nil || !slices.ContainsFunc(members, func(m *member) bool { return m.RoleGroup == group }) {
			continue
		}
		kept = append(kept, s.GroupName(group), s.PeersName(group))
		if count := replicas(s, group, members); count != ptr.Deref(set.Spec.Replicas, 1) {
			if err := e.Keeper.Client.Patch(ctx, set, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, count))); err != nil {
				return err
			}
		}
	}
	keep := func(object client.Object) bool {
		_, ofAGroup := object.GetLabels()[labelRoleGroup]
		_, isBudget := object.(*policyv1.PodDisruptionBudget)
		return !ofAGroup && !isBudget || slices.Contains(kept, object.GetName())
	}
	var err error
	for _, list := range []client.ObjectList{&appsv1.StatefulSetList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{}, &policyv1.PodDisruptionBudgetList{}} {
		err = errors.Join(err, e.Keeper.Prune(ctx, s.Owner, list, keep))
	}
	return err
}
