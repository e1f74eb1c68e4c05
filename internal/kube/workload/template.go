package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"
	strictjson "sigs.k8s.io/json"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/kube/runner"
)

// annotationStartedWith changes with whatever a process reads only at its start.
const annotationStartedWith = "howdah.dev/startedWith"

func decodeStrictly(field string, text []byte, into any) error {
	unknown, err := strictjson.UnmarshalStrict(text, into)
	if err = errors.Join(append(unknown, err)...); err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

func (s *Spec) affinity(group rendered) (*corev1.Affinity, error) {
	var given corev1.Affinity
	if group.Pod.Affinity != nil {
		if err := decodeStrictly("affinity", group.Pod.Affinity.Raw, &given); err != nil {
			return nil, err
		}
	}
	given.PodAntiAffinity = cmp.Or(given.PodAntiAffinity, &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
			Weight: 70, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: s.roleLabels(group.role.Name)}},
		}},
	})
	return &given, nil
}

func (r *Role) portName(name string) string { return cmp.Or(r.PortNames[name], name) }

// firstPod returns the plan of each of its containers.
func (g rendered) firstPod() []runner.Plan {
	return slices.Concat(g.plans[:1], g.sidecars[:min(len(g.sidecars), 1)])
}

func (s *Spec) container(group rendered, component string) (container corev1.Container, err error) {
	container = corev1.Container{
		Name:                     component,
		Image:                    cmp.Or(s.Image.Custom, product.Image(cmp.Or(s.Image.Repo, s.ImageRegistry), s.ImageTag, s.Service, s.version())),
		ImagePullPolicy:          cmp.Or(s.Image.PullPolicy, s.ImagePullPolicy),
		Command:                  []string{product.Operator, "pod", "run"},
		Env:                      []corev1.EnvVar{{Name: "POD_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		VolumeMounts: []corev1.VolumeMount{
			{Name: component + "-config", MountPath: product.ConfDir},
			{Name: component + "-work", MountPath: product.WorkDir},
			{Name: "plans", MountPath: product.PlansDir, ReadOnly: true},
			{Name: "secrets", MountPath: product.SecretsDir, ReadOnly: true},
		},
	}
	for _, name := range slices.Sorted(maps.Keys(group.Overrides.EnvOverrides)) {
		if name == "POD_NAME" {
			return container, errors.New("envOverrides: POD_NAME is how a pod finds its config")
		}
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: group.Overrides.EnvOverrides[name]})
	}
	// A sidecar declares no port, since a Listener would expose it.
	if component != group.role.Name {
		container.Command, container.ReadinessProbe = append(container.Command, "--sidecar", component), readiness(runner.SidecarPort)
		container.Resources, err = requirements(&sidecarResources)
		return container, err
	}
	for _, port := range group.plans[0].Instance.Ports {
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: group.role.portName(port.Name), ContainerPort: int32(port.Number), Protocol: corev1.ProtocolTCP})
	}
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: dataVolume, MountPath: product.DataDir})
	if group.role.hasListeners() {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: listenerVolume, MountPath: product.ListenerDir})
	}
	if group.role.Reach == AsWorker {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: "own", MountPath: product.OwnDir})
	}
	container.ReadinessProbe = readiness(runner.Port)
	container.Resources, err = requirements(group.Pod.Resources)
	return container, err
}

func readiness(port int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: runner.ReadyPath, Port: intstr.FromInt32(port)}},
		PeriodSeconds: 2, TimeoutSeconds: 5,
	}
}

func (s *Spec) volumes(group rendered) []corev1.Volume {
	plans := corev1.LocalObjectReference{Name: s.GroupName(group.role.Name, group.Name)}
	volumes := []corev1.Volume{
		{Name: "plans", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: plans}}},
		{Name: "secrets", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: s.sharedName(), DefaultMode: ptr.To[int32](0o440)}}},
	}
	for _, plan := range group.firstPod() {
		for _, use := range []string{"-config", "-work"} {
			volumes = append(volumes, corev1.Volume{Name: plan.Instance.Component + use, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
		}
	}
	if group.role.Reach != AsWorker {
		return volumes
	}
	claim := &corev1.PersistentVolumeClaimTemplate{Spec: listenerClaim(), ObjectMeta: metav1.ObjectMeta{
		Labels:      s.groupLabels(group.role.Name, group.Name),
		Annotations: map[string]string{listeners.AnnotationClass: group.ListenerClass, listeners.AnnotationListenOnNodePorts: "true"},
	}}
	place := corev1.DownwardAPIVolumeFile{Path: runner.PlaceFile, FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + runner.AnnotationPlace + "']"}}
	return append(volumes,
		corev1.Volume{Name: listenerVolume, VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: claim}}},
		corev1.Volume{Name: "own", VolumeSource: corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{place}}}})
}

func (s *Spec) podTemplate(group rendered) (template corev1.PodTemplateSpec, err error) {
	grace := time.Duration(group.plans[0].Instance.Process.StopSeconds) * time.Second
	if text := group.Pod.GracefulShutdownTimeout; text != "" {
		if grace, err = time.ParseDuration(text); err != nil || grace < 0 {
			return template, fmt.Errorf("gracefulShutdownTimeout is %q, which is not a duration such as 30s", text)
		}
	}
	var containers []corev1.Container
	for _, plan := range group.firstPod() {
		container, err := s.container(group, plan.Instance.Component)
		if err != nil {
			return template, err
		}
		containers = append(containers, container)
	}
	template.Spec = corev1.PodSpec{
		Containers:                    containers,
		ServiceAccountName:            s.sharedName(),
		AutomountServiceAccountToken:  new(false),
		EnableServiceLinks:            new(false),
		TerminationGracePeriodSeconds: new(int64(grace.Seconds())),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: ptr.To[int64](product.User), RunAsGroup: ptr.To[int64](product.User), FSGroup: ptr.To[int64](product.User),
			FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Volumes: s.volumes(group),
	}
	if s.Image.PullSecretName != "" {
		template.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: s.Image.PullSecretName}}
	}
	if template.Spec.Affinity, err = s.affinity(group); err != nil {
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
	template.Labels = labels.Merge(labels.Merge(template.Labels, s.groupLabels(group.role.Name, group.Name)), labels.Set{owned.Label: "true"})
	startedWith := []any{s.Secrets}
	for _, plan := range group.firstPod() {
		startedWith = append(startedWith, plan.Instance.RestartDigest())
	}
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, annotationStartedWith, digest.OfJSON(startedWith))
	delete(template.Annotations, runner.AnnotationPlace)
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
