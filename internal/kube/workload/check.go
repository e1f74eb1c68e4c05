package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/suggest"
)

// Check refuses what cannot run, notes what has no effect, and takes up the overrides of files.
func (s *Spec) Check() error {
	if faults := validation.IsDNS1035Label(s.Owner.GetName()); len(faults) > 0 {
		return report.Invalid("the name is also that of a Service, and %s", faults[0])
	}
	if err := s.checkVersion(); err != nil {
		return err
	}
	if s.Image.KubedoopVersion != "" {
		s.Unheed("image.kubedoopVersion has no effect, since the images are Howdah's")
	}
	for _, role := range s.Roles {
		count := s.component(role).Count
		if !s.wants(role.Name) {
			s.Unheed("there is no %s, since there is only one %s", role.Name, count.WithSeveral)
			role.Groups = nil
		} else if role.Fixed && role.Replicas() == 0 {
			return report.Invalid("there must be a %s; clusterOperation.stopped ends all pods", role.Name)
		}
		if count.Max > 0 && role.Replicas() > count.Max {
			return report.Invalid("there would be %d of the role %s, and the most is %d", role.Replicas(), role.Name, count.Max)
		}
		for _, group := range role.Groups {
			if faults := validation.IsDNS1123Label(group.Name); len(faults) > 0 {
				return report.Invalid("the role group %q cannot have that name: %s", group.Name, faults[0])
			}
			if len(group.Overrides.CLIOverrides) > 0 {
				s.Unheed("cliOverrides has no effect; use jvmArgumentOverrides or configOverrides")
			}
			if err := s.applyConfigOverrides(role, group); err != nil {
				return err
			}
		}
	}
	return nil
}

// running returns the version that a cluster's data binds it to, if restarts alone cannot change that.
func (s *Spec) running() string {
	switch {
	case !slices.ContainsFunc(s.Roles, func(role *Role) bool { return s.declares(role, pack.HookBeginUpgrade) }):
		return ""
	case s.Status.Formed:
		return s.Status.ProductVersion
	}
	return s.founding.version
}

func (s *Spec) declares(role *Role, hook string) bool {
	_, declared := s.component(role).Hooks[hook]
	return declared
}

func (s *Spec) version() string {
	return cmp.Or(s.Image.ProductVersion, s.running(), s.Service.Software.Default)
}

func (s *Spec) checkVersion() error {
	if versions := s.Service.Software.Versions; versions[s.version()].Maven == "" {
		return report.Stalled("UnknownVersion", "image.productVersion is %q, and Howdah has %s", s.version(), strings.Join(slices.Sorted(maps.Keys(versions)), " and "))
	}
	if running := s.running(); running != "" && running != s.version() {
		return report.Stalled("UpgradeNotBuilt", "image.productVersion is %q, and the data is that of %s, which Howdah cannot yet upgrade on Kubernetes", s.version(), running)
	}
	return nil
}

// applyConfigOverrides puts a group's values for files into the config types that those are written from.
func (s *Spec) applyConfigOverrides(role *Role, group *Group) error {
	files := s.Service.FilesOf(role.Name)
	maps.DeleteFunc(files, func(_ string, file pack.File) bool { return file.Config == "" })
	for _, name := range slices.Sorted(maps.Keys(group.Overrides.ConfigOverrides)) {
		file, known := files[name]
		if !known {
			s.Unheed("configOverrides names %q, which is no file with keys%s", name, suggest.Hint(name, slices.Collect(maps.Keys(files))))
			continue
		}
		values, declared := group.Overrides.ConfigOverrides[name], s.Service.Config[file.Config]
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if err := declared.Validate(key, values[key]); err != nil {
				return report.Invalid("%s group %q: configOverrides of %s: %v", role.Name, group.Name, name, err)
			}
			if !declared.Reaches(key, role.Name) {
				s.Unheed("%s is not for a %s", key, role.Name)
			}
			group.Config.Set(file.Config, key, values[key])
			for _, own := range group.OwnConfig {
				delete(own[file.Config], key)
			}
		}
	}
	return nil
}

// Levels returns the logging of each of a pod's programs, and notes what has no effect.
func (s *Spec) Levels(logging *commons.Logging, containers ...string) map[string]commons.ContainerLogging {
	if logging == nil {
		return nil
	}
	if ptr.Deref(logging.EnableVectorAgent, false) {
		s.Unheed("logging.enableVectorAgent has no effect; collect the pods' logs")
	}
	for name, levels := range logging.Containers {
		if !slices.Contains(containers, name) {
			s.Unheed("logging.containers has %q, where it takes %s", name, strings.Join(containers, " and "))
		} else if levels.File != nil {
			s.Unheed("logging's file has no effect, since the only log is the pod's")
		}
	}
	return logging.Containers
}
