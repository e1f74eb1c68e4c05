package workload

import (
	"encoding/json"
	"fmt"
	"path"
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
	"howdah.dev/howdah/internal/render"
)

// describe tells the renderer of one component in a pod, by the name at which its peers reach it.
func (s *Spec) describe(role *Role, component, group, pod string, id int32) render.Member {
	placed := render.Member{
		ID: int(id), Alias: pod,
		Host:     render.Host{Name: pod, IP: "0.0.0.0", Address: pod + "." + s.Host(s.PeersName(role.Name, group))},
		Dirs:     render.Dirs{Conf: product.ConfDir, Work: product.WorkDir, Log: product.WorkDir},
		Software: render.Software{Name: s.Service.Software.Name, Version: s.version(), Home: product.SoftwareHome},
		JavaHome: product.JavaHome,
	}
	if component == role.Name {
		placed.Data = []render.DataDir{{Path: path.Join(product.DataDir, role.DataDir)}}
	}
	switch role.Reach {
	case ByOwnService:
		placed.Host.Address = s.Host(pod)
	case AsWorker:
		placed.Host.Address, placed.PortStandIns = runner.AddressStandIn, map[string]string{}
		for name := range s.component(role).Ports {
			placed.PortStandIns[name] = runner.PortStandIn(name)
		}
	}
	if found := role.group(group); found != nil {
		for _, layer := range []render.Config{found.Config, found.OwnConfig[component]} {
			for configType, values := range layer {
				for key, value := range values {
					placed.Overrides.Set(configType, key, value)
				}
			}
		}
	}
	return placed
}

func (s *Spec) render(input render.Input) (*render.Output, error) {
	input.Cluster, input.Service, input.Records = s.Owner.GetName(), s.Service, s.Records
	output, err := render.Service(input)
	if err != nil {
		return nil, report.Invalid("%v", err)
	}
	return output, nil
}

// Endpoint is where clients reach a role.
type Endpoint struct {
	// Pod is empty unless it leads to only one.
	Pod, Host string
	// Ports gives the numbers there, by the pack's names, where they are not the pods' own.
	Ports map[string]int32
}

// Record renders the pack's record for clients that reach a role at endpoints.
func (s *Spec) Record(role *Role, config render.Config, endpoints []Endpoint) (render.Record, error) {
	var members []render.Member
	for _, endpoint := range endpoints {
		placed := s.describe(role, role.Name, role.Groups[0].Name, endpoint.Pod, 0)
		placed.Host.Address = endpoint.Host
		for name, port := range s.component(role).Ports {
			if number := endpoint.Ports[name]; number != 0 {
				configType, key, _ := strings.Cut(port.Setting, "/")
				placed.Overrides.Set(configType, key, strconv.Itoa(int(number)))
			}
		}
		members = append(members, placed)
	}
	output, err := s.render(render.Input{Config: config, Members: map[string][]render.Member{role.Name: members}})
	if err != nil {
		return nil, err
	}
	return output.Record, nil
}

// rendered is one role group's part of a rendered service.
type rendered struct {
	*Group
	role *Role
	// plans has at least one, by ordinal. The first stands for all in the pods' template, and
	// is the only one of workers. Sidecars has as many, or none.
	plans, sidecars []runner.Plan
	files           map[string][]byte
}

// input describes the members. A group of workers is rendered as one pod, so that its
// ConfigMap does not grow with it. So is the group idle, which has none.
func (l *Layout) input(idle *Group) render.Input {
	s := l.spec
	input := render.Input{Config: s.Config, Members: map[string][]render.Member{}, Former: l.former(), Racks: l.racks}
	for _, role := range s.Roles {
		add := func(group, pod string, id int32) {
			for _, component := range []string{role.Name, s.sidecar(role)} {
				if component != "" {
					input.Members[component] = append(input.Members[component], s.describe(role, component, group, pod, id))
				}
			}
		}
		for _, m := range l.of(role) {
			if role.Reach != AsWorker {
				add(m.RoleGroup, m.Pod, m.ID)
			}
		}
		for _, group := range role.Groups {
			if role.Reach == AsWorker || group == idle {
				add(group.Name, s.GroupName(role.Name, group.Name)+"-0", 0)
			}
		}
	}
	return input
}

func (l *Layout) renderGroups() (groups []rendered, err error) {
	s, whole := l.spec, &render.Output{}
	if len(l.members) > 0 {
		if whole, err = s.render(l.input(nil)); err != nil {
			return nil, err
		}
	}
	for _, conflict := range whole.Conflicts {
		s.Unheed("%s of %s cannot be overridden, since the pack sets it", conflict.Key, conflict.ConfigType)
	}
	for _, role := range s.Roles {
		for _, group := range role.Groups {
			part := l.partOf(whole, role, group)
			if len(part.plans) == 0 {
				output, err := s.render(l.input(group))
				if err != nil {
					return nil, err
				}
				part = l.partOf(output, role, group)
			}
			for at := range part.plans {
				if err := s.editJVM(&part.plans[at].Instance.Process, part); err != nil {
					return nil, err
				}
			}
			groups = append(groups, part)
		}
	}
	return groups, nil
}

func (l *Layout) partOf(output *render.Output, role *Role, group *Group) rendered {
	part, prefix := rendered{Group: group, role: role, files: output.Files}, l.spec.GroupName(role.Name, group.Name)+"-"
	for _, instance := range output.Instances {
		if instance.Host != fmt.Sprint(prefix, ordinalOf(instance.Host)) {
			continue
		}
		plan := runner.Plan{Instance: instance}
		if at := slices.IndexFunc(l.members, func(m *member) bool { return m.Pod == instance.Host }); at >= 0 && role.Reach != AsWorker {
			plan.ID = int(l.members[at].ID)
		}
		if output.Check != nil && output.Check.On.Component == instance.Component {
			plan.Check = &output.Check.Run // it names no pod, since each binds all its addresses
		}
		if instance.Component == role.Name {
			part.plans = append(part.plans, plan)
		} else {
			part.sidecars = append(part.sidecars, plan)
		}
	}
	for _, plans := range [][]runner.Plan{part.plans, part.sidecars} {
		slices.SortFunc(plans, func(a, b runner.Plan) int { return ordinalOf(a.Instance.Host) - ordinalOf(b.Instance.Host) })
	}
	return part
}

// editJVM changes the arguments that stand between java and its class.
func (s *Spec) editJVM(process *render.Process, group rendered) error {
	from, to := slices.Index(process.Command, product.JavaHome+"/bin/java")+1, slices.Index(process.Command, s.component(group.role).Process.Class)
	arguments := slices.DeleteFunc(slices.Clone(process.Command[from:to]), func(argument string) bool { return slices.Contains(group.JVM.Remove, argument) })
	for _, pattern := range group.JVM.RemoveRegex {
		matcher, err := regexp.Compile("^(?:" + pattern + ")$")
		if err != nil {
			return report.Invalid("%s group %q: jvmArgumentOverrides.removeRegex: %v", group.role.Name, group.Name, err)
		}
		arguments = slices.DeleteFunc(arguments, matcher.MatchString)
	}
	process.Command = slices.Concat(process.Command[:from], arguments, group.JVM.Add, process.Command[to:])
	return nil
}

// configMap holds each container's plan. A file that all its pods share has its own name there.
func (s *Spec) configMap(group rendered) (*corev1.ConfigMap, error) {
	config := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: s.GroupName(group.role.Name, group.Name), Labels: s.groupLabels(group.role.Name, group.Name)},
		Data:       map[string]string{}, BinaryData: map[string][]byte{},
	}
	for _, plan := range slices.Concat(group.plans, group.sidecars) {
		first, sidecar := group.plans[0], ""
		if plan.Instance.Component != group.role.Name {
			first, sidecar = group.sidecars[0], plan.Instance.Component
		}
		plan.Keys = map[string]string{}
		for at, file := range plan.Instance.Files {
			key := strings.ReplaceAll(path.Join(sidecar, file.Path), "/", ".")
			if file.Digest != first.Instance.Files[at].Digest {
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
		if group.role.Reach == AsWorker {
			config.Data[runner.WorkersPlanKey] = string(text)
		} else {
			config.Data[runner.PlanKey(plan.Instance.Host, sidecar)] = string(text)
		}
	}
	return config, nil
}

// planOf returns nil for a member whose group the spec has dropped.
func (l *Layout) planOf(m *member) *runner.Plan {
	for _, group := range l.groups {
		for at, plan := range group.plans {
			if group.role == m.role && group.Name == m.RoleGroup && (m.role.Reach == AsWorker || plan.Instance.Host == m.Pod) {
				return &group.plans[at]
			}
		}
	}
	return nil
}
