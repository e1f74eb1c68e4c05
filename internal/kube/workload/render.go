package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/runner"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/suggest"
)

func (s *Spec) version() string { return cmp.Or(s.Image.ProductVersion, s.Service.Software.Default) }

// applyConfigOverrides puts a group's values for files into the config types that those are written from.
func (s *Spec) applyConfigOverrides(group *Group) error {
	files := maps.Clone(s.Service.FilesOf(s.Role))
	maps.DeleteFunc(files, func(_ string, file pack.File) bool { return file.Config == "" })
	for _, name := range slices.Sorted(maps.Keys(group.Overrides.ConfigOverrides)) {
		file, known := files[name]
		if !known {
			s.Unheed("configOverrides names %q, which is no file with keys%s", name, suggest.Hint(name, slices.Collect(maps.Keys(files))))
			continue
		}
		values := group.Overrides.ConfigOverrides[name]
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if err := s.Service.Config[file.Config].Validate(key, values[key]); err != nil {
				return report.Invalid("role group %q: configOverrides of %s: %v", group.Name, name, err)
			}
			group.Config.Set(file.Config, key, values[key])
		}
	}
	return nil
}

func (s *Spec) group(name string) *Group {
	if at := slices.IndexFunc(s.Groups, func(group Group) bool { return group.Name == name }); at >= 0 {
		return &s.Groups[at]
	}
	return nil
}

// place describes a pod to the renderer. Clients reach it by its group's Service, and peers by its own name.
func (s *Spec) place(m *member) render.Member {
	placed := render.Member{
		ID: int(m.ID),
		Host: render.Host{
			Name: m.Pod, IP: "0.0.0.0",
			Address: s.Host(s.GroupName(m.RoleGroup)), InternalAddress: m.Pod + "." + s.Host(s.PeersName(m.RoleGroup)),
		},
		Dirs:     render.Dirs{Conf: product.ConfDir, Work: product.WorkDir, Log: product.WorkDir},
		Data:     []render.DataDir{{Path: product.DataDir}},
		Software: render.Software{Name: s.Service.Software.Name, Version: s.version(), Home: product.SoftwareHome},
		JavaHome: product.JavaHome,
	}
	if group := s.group(m.RoleGroup); group != nil {
		placed.Overrides = group.Config
	}
	return placed
}

func (s *Spec) render(members ...render.Member) (*render.Output, error) {
	output, err := render.Service(render.Input{Cluster: s.Owner.GetName(), Service: s.Service, Config: s.Config, Members: map[string][]render.Member{s.Role: members}})
	if err != nil {
		return nil, report.Invalid("%v", err)
	}
	return output, nil
}

// sample stands for the pods of a group that has none.
func (s *Spec) sample(group string) render.Member {
	m := &member{}
	m.Pod, m.RoleGroup = s.GroupName(group)+"-0", group
	return s.place(m)
}

// Record renders the pack's record for clients that reach the role at hosts. Ports gives the
// numbers there, by the pack's names, where they are not the pods' own.
func (s *Spec) Record(hosts []string, ports map[string]int32) (render.Record, error) {
	var members []render.Member
	for _, host := range hosts {
		placed := s.sample(s.Groups[0].Name)
		placed.Host.Address, placed.Overrides = host, nil
		for configType, values := range s.Groups[0].Config {
			for key, value := range values {
				placed.Overrides.Set(configType, key, value)
			}
		}
		for name, number := range ports {
			configType, key, _ := strings.Cut(s.Service.Components[s.Role].Ports[name].Setting, "/")
			placed.Overrides.Set(configType, key, strconv.Itoa(int(number)))
		}
		members = append(members, placed)
	}
	output, err := s.render(members...)
	if err != nil {
		return nil, err
	}
	return output.Record, nil
}

// rendered is one role group's part of a rendered service.
type rendered struct {
	*Group
	// plans has at least one, by ordinal. The first stands for all in the pods' template.
	plans []runner.Plan
	files map[string][]byte
}

func (s *Spec) renderGroups(members []*member) (groups []rendered, err error) {
	var placed []render.Member
	for _, m := range members {
		placed = append(placed, s.place(m))
	}
	whole := &render.Output{}
	if len(placed) > 0 {
		if whole, err = s.render(placed...); err != nil {
			return nil, err
		}
	}
	for _, conflict := range whole.Conflicts {
		s.Unheed("%s of %s cannot be overridden, since the pack sets it", conflict.Key, conflict.ConfigType)
	}
	for i := range s.Groups {
		group, output := rendered{Group: &s.Groups[i]}, whole
		for at, m := range members {
			if m.RoleGroup == group.Name {
				group.plans = append(group.plans, runner.Plan{ID: int(m.ID), Instance: whole.Instances[at]})
			}
		}
		if len(group.plans) == 0 {
			if output, err = s.render(s.sample(group.Name)); err != nil {
				return nil, err
			}
			group.plans = []runner.Plan{{Instance: output.Instances[0]}}
		}
		slices.SortFunc(group.plans, func(a, b runner.Plan) int { return ordinalOf(a.Instance.Host) - ordinalOf(b.Instance.Host) })
		group.files = output.Files
		for at := range group.plans {
			plan := &group.plans[at]
			if output.Check != nil {
				plan.Check = &output.Check.Run // it names no pod, since each binds all its addresses
			}
			if err := s.editJVM(&plan.Instance.Process, group.Group); err != nil {
				return nil, err
			}
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// editJVM changes the arguments that stand between java and its class.
func (s *Spec) editJVM(process *render.Process, group *Group) error {
	from, to := slices.Index(process.Command, product.JavaHome+"/bin/java")+1, slices.Index(process.Command, s.Service.Components[s.Role].Process.Class)
	arguments := slices.DeleteFunc(slices.Clone(process.Command[from:to]), func(argument string) bool { return slices.Contains(group.JVM.Remove, argument) })
	for _, pattern := range group.JVM.RemoveRegex {
		matcher, err := regexp.Compile("^(?:" + pattern + ")$")
		if err != nil {
			return report.Invalid("role group %q: jvmArgumentOverrides.removeRegex: %v", group.Name, err)
		}
		arguments = slices.DeleteFunc(arguments, matcher.MatchString)
	}
	process.Command = slices.Concat(process.Command[:from], arguments, group.JVM.Add, process.Command[to:])
	return nil
}

// configMap holds each pod's plan. A file that all its pods share has its own name there.
func (s *Spec) configMap(group rendered) (*corev1.ConfigMap, error) {
	config := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: s.GroupName(group.Name), Labels: s.groupLabels(group.Name)},
		Data:       map[string]string{}, BinaryData: map[string][]byte{},
	}
	for _, plan := range group.plans {
		plan.Keys = map[string]string{}
		for at, file := range plan.Instance.Files {
			key := strings.ReplaceAll(file.Path, "/", ".")
			if file.Digest != group.plans[0].Instance.Files[at].Digest {
				key = plan.Instance.Host + "." + key
			}
			if plan.Keys[file.Path] = key; utf8.Valid(group.files[file.Digest]) {
				config.Data[key] = string(group.files[file.Digest])
			} else {
				config.BinaryData[key] = group.files[file.Digest]
			}
		}
		text, err := json.Marshal(plan)
		if err != nil {
			return nil, fmt.Errorf("cannot write the plan of %s: %w", plan.Instance.Host, err)
		}
		config.Data[runner.PlanKey(plan.Instance.Host)] = string(text)
	}
	return config, nil
}
