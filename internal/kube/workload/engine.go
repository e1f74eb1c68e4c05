package workload

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/report"
)

// Engine runs the clusters of one kind.
type Engine struct {
	Keeper *owned.Keeper
	Events events.EventRecorder

	// joined holds, for each cluster, the UIDs of the pods whose join hook has run.
	joined sync.Map
}

// Forget drops what is remembered of a cluster that is gone.
func (e *Engine) Forget(cluster client.ObjectKey) {
	e.joined.Delete(cluster)
	e.Keeper.Forget(cluster)
}

// Layout is a cluster whose objects are written.
type Layout struct {
	// Ports are those that clients use.
	Ports []corev1.ServicePort
	// Nodes are those to which the wanted pods are scheduled.
	Nodes []string

	spec    *Spec
	members []*member
	seen    observed
}

// Lay writes the objects of a spec that is checked. It takes the members that the status last held.
func (e *Engine) Lay(ctx context.Context, s *Spec, remembered []commons.Member) (*Layout, error) {
	seen, err := observe(ctx, e.Keeper.Client, s)
	if err != nil {
		return nil, err
	}
	members, err := roster(s, remembered, seen)
	if err != nil {
		return nil, err
	}
	// The last member has nobody to leave to.
	s.Stopped = s.Stopped || !slices.ContainsFunc(members, func(m *member) bool { return !m.leaving })
	if err := e.gatherSecrets(ctx, s); err != nil {
		return nil, err
	}
	groups, err := s.renderGroups(members)
	if err != nil {
		return nil, err
	}
	layout := &Layout{Ports: s.servicePorts(groups[0], false), spec: s, members: members, seen: seen}
	for _, group := range groups[1:] {
		if !slices.Equal(s.servicePorts(group, false), layout.Ports) {
			return nil, report.Invalid("the role groups %q and %q have different ports for clients, and a record has only one", groups[0].Name, group.Name)
		}
	}
	for _, m := range members {
		if !m.leaving && m.pod != nil && m.pod.Spec.NodeName != "" {
			layout.Nodes = append(layout.Nodes, m.pod.Spec.NodeName)
		}
	}
	objects, err := s.objects(groups, members, seen)
	if err != nil {
		return nil, err
	}
	return layout, e.write(ctx, s, objects, members, seen)
}

// Check refuses what cannot run, notes what has no effect, and takes up the overrides of files.
func (s *Spec) Check() error {
	if faults := validation.IsDNS1035Label(s.Owner.GetName()); len(faults) > 0 {
		return report.Invalid("the name is also that of a Service, and %s", faults[0])
	}
	if versions := s.Service.Software.Versions; versions[s.version()].Maven == "" {
		return report.Stalled("UnknownVersion", "image.productVersion is %q, and Howdah has %s", s.version(), strings.Join(slices.Sorted(maps.Keys(versions)), " and "))
	}
	if s.Image.KubedoopVersion != "" {
		s.Unheed("image.kubedoopVersion has no effect, since the images are Howdah's")
	}
	for i := range s.Groups {
		group := &s.Groups[i]
		if faults := validation.IsDNS1123Label(group.Name); len(faults) > 0 {
			return report.Invalid("the role group %q cannot have that name: %s", group.Name, faults[0])
		}
		if len(group.Overrides.CLIOverrides) > 0 {
			s.Unheed("cliOverrides has no effect; use jvmArgumentOverrides or configOverrides")
		}
		if err := s.applyConfigOverrides(group); err != nil {
			return err
		}
	}
	return nil
}

// describe says why a member is not ready, as far as Kubernetes knows.
func describe(m *member) string {
	switch {
	case m.pod == nil:
		return m.Pod + " does not exist; if that lasts, see its StatefulSet's events"
	case m.pod.DeletionTimestamp != nil:
		return m.Pod + " is ending"
	}
	for _, condition := range m.pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return fmt.Sprintf("%s cannot be scheduled: %s", m.Pod, condition.Message)
		}
	}
	for _, container := range m.pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			return strings.TrimSuffix(fmt.Sprintf("%s is in %s: %s", m.Pod, waiting.Reason, waiting.Message), ": ")
		}
	}
	return m.Pod + " is not ready"
}
