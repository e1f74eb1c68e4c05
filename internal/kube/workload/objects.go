package workload

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/runner"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

const metricsSuffix = "-metrics"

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

// servicePorts leads to ports by name, so that a pod is reached on its old number until it restarts.
func (s *Spec) servicePorts(group rendered, internalToo bool) (ports []corev1.ServicePort) {
	for _, port := range group.plans[0].Instance.Ports {
		if name := group.role.portName(port.Name); internalToo || !s.component(group.role).Ports[port.Name].Internal {
			ports = append(ports, corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: int32(port.Number), TargetPort: intstr.FromString(name)})
		}
	}
	return ports
}

func (l *Layout) services(group rendered) (services []client.Object) {
	s, role := l.spec, group.role.Name
	name, selector := s.GroupName(role, group.Name), s.groupLabels(role, group.Name)
	add := func(name string, annotations map[string]string, spec corev1.ServiceSpec) {
		spec.Selector = labels.Merge(selector, spec.Selector)
		services = append(services, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: selector, Annotations: annotations}, Spec: spec})
	}
	add(name, nil, corev1.ServiceSpec{Ports: s.servicePorts(group, false)})
	add(s.PeersName(role, group.Name), nil, corev1.ServiceSpec{Ports: s.servicePorts(group, true), ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true})
	if slices.ContainsFunc(group.plans[0].Instance.Ports, func(port render.Port) bool { return port.Metrics != "" }) {
		add(name+metricsSuffix, map[string]string{"prometheus.io/scrape": "true", "prometheus.io/port": strconv.Itoa(runner.Port)}, corev1.ServiceSpec{
			Ports:     []corev1.ServicePort{{Name: "metrics", Protocol: corev1.ProtocolTCP, Port: runner.Port, TargetPort: intstr.FromInt32(runner.Port)}},
			ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true,
		})
	}
	for _, m := range l.of(group.role) {
		if group.role.Reach == ByOwnService && m.RoleGroup == group.Name {
			add(m.Pod, nil, corev1.ServiceSpec{Ports: s.servicePorts(group, true), Selector: labels.Set{appsv1.StatefulSetPodNameLabel: m.Pod}, PublishNotReadyAddresses: true})
		}
	}
	return services
}

func (s *Spec) disruptionBudget(role *Role) []client.Object {
	budget := ptr.Deref(role.Config.PodDisruptionBudget, commons.PodDisruptionBudget{})
	if !ptr.Deref(budget.Enabled, true) || len(role.Groups) == 0 {
		return nil
	}
	return []client.Object{&policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: s.Owner.GetName() + "-" + role.Name, Labels: s.roleLabels(role.Name)},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: s.roleLabels(role.Name)}, MaxUnavailable: new(intstr.FromInt32(ptr.Deref(budget.MaxUnavailable, 1))),
		},
	}}
}

// objects lists all that the cluster should have, each after what it needs. None is written
// until all are made, so that a mistake in one group changes nothing.
func (l *Layout) objects() ([]client.Object, error) {
	s := l.spec
	shared := metav1.ObjectMeta{Name: s.sharedName(), Labels: s.Labels()}
	all := []client.Object{&corev1.ServiceAccount{ObjectMeta: shared}, &corev1.Secret{ObjectMeta: shared, Data: maps.Clone(s.Secrets)}}
	groupOf := map[string]string{}
	for _, m := range l.members {
		if m.role.hasListeners() {
			groupOf[m.Pod] = m.RoleGroup // its Listener's Service
		}
	}
	for _, group := range l.groups {
		config, err := s.configMap(group)
		if err != nil {
			return nil, err
		}
		set, err := l.statefulSet(group)
		if err != nil {
			return nil, err
		}
		services := l.services(group)
		for _, service := range services {
			if other, taken := groupOf[service.GetName()]; taken {
				return nil, report.Invalid("the role groups %q and %q would both have the Service %s; rename one", other, group.Name, service.GetName())
			}
			groupOf[service.GetName()] = group.Name
		}
		all = slices.Concat(all, []client.Object{config}, services, []client.Object{set})
	}
	for _, role := range s.Roles {
		all = append(all, s.disruptionBudget(role)...)
	}
	return all, nil
}

// write applies objects, and deletes those of groups that are gone. A group that the spec has
// dropped stays as it is for as long as it has members.
func (e *Engine) write(ctx context.Context, l *Layout, objects []client.Object) error {
	s, kept := l.spec, map[string]bool{}
	for _, object := range objects {
		if err := e.Keeper.Apply(ctx, s.Owner, object); err != nil {
			return err
		}
		if set, is := object.(*appsv1.StatefulSet); is {
			l.seen.sets[set.Name] = set
		}
		kept[object.GetName()] = true
	}
	for _, m := range l.members {
		set := l.setOf(m)
		if set == nil || kept[set.Name] {
			continue
		}
		kept[set.Name], kept[set.Spec.ServiceName], kept[set.Name+metricsSuffix] = true, true, true
		if err := e.scale(ctx, set, l.replicas(m.Role, m.RoleGroup)); err != nil {
			return err
		}
	}
	keep := func(object client.Object) bool { return object.GetLabels()[labelRole] == "" || kept[object.GetName()] }
	var err error
	for _, list := range []client.ObjectList{&appsv1.StatefulSetList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{}, &policyv1.PodDisruptionBudgetList{}} {
		err = errors.Join(err, e.Keeper.Prune(ctx, s.Owner, list, keep))
	}
	return err
}

func (e *Engine) scale(ctx context.Context, set *appsv1.StatefulSet, count int32) error {
	if count == ptr.Deref(set.Spec.Replicas, 1) {
		return nil
	}
	return e.Keeper.Client.Patch(ctx, set, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, count)))
}

func (l *Layout) setOf(m *member) *appsv1.StatefulSet {
	return l.seen.sets[l.spec.GroupName(m.Role, m.RoleGroup)]
}
