package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"
	strictjson "sigs.k8s.io/json"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/kube/runner"
)

// annotationStartedWith changes with whatever a process reads only at its start.
const annotationStartedWith = "howdah.dev/startedWith"

var plainQuantity = regexp.MustCompile(`^([0-9]{1,18}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[mkMGTPE])?$`)

// ParseQuantity reads a field that is not negative.
func ParseQuantity(field string, text commons.Quantity) (resource.Quantity, error) {
	// A huge exponent would keep the parser busy for hours.
	if !plainQuantity.MatchString(string(text)) {
		return resource.Quantity{}, fmt.Errorf("%s is %q, which is not a quantity such as 500m or 2Gi", field, text)
	}
	return resource.ParseQuantity(string(text))
}

func requirements(wanted *commons.Resources) (result corev1.ResourceRequirements, err error) {
	result.Requests, result.Limits = corev1.ResourceList{}, corev1.ResourceList{}
	set := func(list corev1.ResourceList, name corev1.ResourceName, field string, text commons.Quantity) {
		if text != "" && err == nil {
			list[name], err = ParseQuantity("resources."+field, text)
		}
	}
	set(result.Requests, corev1.ResourceCPU, "cpu.min", wanted.CPU.Min)
	set(result.Limits, corev1.ResourceCPU, "cpu.max", wanted.CPU.Max)
	set(result.Requests, corev1.ResourceMemory, "memory.limit", wanted.Memory.Limit)
	set(result.Limits, corev1.ResourceMemory, "memory.limit", wanted.Memory.Limit)
	if limit, limited := result.Limits[corev1.ResourceCPU]; err == nil && limited && limit.Cmp(*result.Requests.Cpu()) < 0 {
		err = fmt.Errorf("resources.cpu.min is %s, which is above its max of %s", wanted.CPU.Min, wanted.CPU.Max)
	}
	return result, err
}

func decodeStrictly(field string, text []byte, into any) error {
	unknown, err := strictjson.UnmarshalStrict(text, into)
	if err = errors.Join(append(unknown, err)...); err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

func (s *Spec) affinity(group *Group) (*corev1.Affinity, error) {
	var given corev1.Affinity
	if group.Pod.Affinity != nil {
		if err := decodeStrictly("affinity", group.Pod.Affinity.Raw, &given); err != nil {
			return nil, err
		}
	}
	given.PodAntiAffinity = cmp.Or(given.PodAntiAffinity, &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
			Weight: 70, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: s.Labels()}},
		}},
	})
	return &given, nil
}

func (s *Spec) portName(name string) string { return cmp.Or(s.PortNames[name], name) }

func (s *Spec) container(group rendered) (corev1.Container, error) {
	container := corev1.Container{
		Name:            s.Role,
		Image:           cmp.Or(s.Image.Custom, product.Image(cmp.Or(s.Image.Repo, s.ImageRegistry), s.ImageTag, s.Service, s.version())),
		ImagePullPolicy: cmp.Or(s.Image.PullPolicy, s.ImagePullPolicy),
		Command:         []string{product.Operator, "pod", "run"},
		Env:             []corev1.EnvVar{{Name: "POD_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: runner.ReadyPath, Port: intstr.FromInt32(runner.Port)}},
			PeriodSeconds: 2, TimeoutSeconds: 5,
		},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		VolumeMounts: []corev1.VolumeMount{
			{Name: dataVolume, MountPath: product.DataDir},
			{Name: "config", MountPath: product.ConfDir},
			{Name: "work", MountPath: product.WorkDir},
			{Name: "plans", MountPath: product.PlansDir, ReadOnly: true},
			{Name: "secrets", MountPath: product.SecretsDir, ReadOnly: true},
		},
	}
	for _, port := range group.plans[0].Instance.Ports {
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: s.portName(port.Name), ContainerPort: int32(port.Number), Protocol: corev1.ProtocolTCP})
	}
	for _, name := range slices.Sorted(maps.Keys(group.Overrides.EnvOverrides)) {
		if name == "POD_NAME" {
			return container, errors.New("envOverrides: POD_NAME is how a pod finds its config")
		}
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: group.Overrides.EnvOverrides[name]})
	}
	var err error
	container.Resources, err = requirements(group.Pod.Resources)
	return container, err
}

func (s *Spec) podTemplate(group rendered) (template corev1.PodTemplateSpec, err error) {
	instance := group.plans[0].Instance
	grace := time.Duration(instance.Process.StopSeconds) * time.Second
	if text := group.Pod.GracefulShutdownTimeout; text != "" {
		if grace, err = time.ParseDuration(text); err != nil || grace < 0 {
			return template, fmt.Errorf("gracefulShutdownTimeout is %q, which is not a duration such as 30s", text)
		}
	}
	container, err := s.container(group)
	if err != nil {
		return template, err
	}
	scratch := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	template.Spec = corev1.PodSpec{
		Containers:                    []corev1.Container{container},
		ServiceAccountName:            s.sharedName(),
		AutomountServiceAccountToken:  new(false),
		EnableServiceLinks:            new(false),
		TerminationGracePeriodSeconds: new(int64(grace.Seconds())),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: ptr.To[int64](product.User), RunAsGroup: ptr.To[int64](product.User), FSGroup: ptr.To[int64](product.User),
			FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Volumes: []corev1.Volume{
			{Name: "config", VolumeSource: scratch},
			{Name: "work", VolumeSource: scratch},
			{Name: "plans", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: s.GroupName(group.Name)}}}},
			{Name: "secrets", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: s.sharedName(), DefaultMode: ptr.To[int32](0o440)}}},
		},
	}
	if s.Image.PullSecretName != "" {
		template.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: s.Image.PullSecretName}}
	}
	if template.Spec.Affinity, err = s.affinity(group.Group); err != nil {
		return template, err
	}
	for _, overrides := range []*runtime.RawExtension{group.RolePodOverrides, group.Overrides.PodOverrides} {
		if overrides == nil {
			continue
		}
		if template, err = overridden(template, overrides.Raw); err != nil {
			return template, err
		}
	}
	template.Labels = labels.Merge(labels.Merge(template.Labels, s.groupLabels(group.Name)), labels.Set{owned.Label: "true"})
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, annotationStartedWith, digest.OfJSON([]any{instance.RestartDigest(), s.Secrets}))
	return template, nil
}

func overridden(template corev1.PodTemplateSpec, overrides []byte) (result corev1.PodTemplateSpec, err error) {
	text, err := json.Marshal(template)
	if err == nil {
		text, err = strategicpatch.StrategicMergePatch(text, overrides, template)
	}
	if err != nil {
		return result, fmt.Errorf("podOverrides: %w", err)
	}
	err = decodeStrictly("podOverrides", text, &result)
	return result, err
}
