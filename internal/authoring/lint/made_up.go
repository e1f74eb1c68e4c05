package lint

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/topology"
)

const (
	// standIn replaces a value that cannot be known. It passes for text, a number and a port.
	standIn        = "1024"
	madeUpSecretID = "00000000000000000000000000000000"
	// mostMembers keeps a pack's count from deciding how long the rehearsal takes.
	mostMembers = 32
)

// severalOf gives at least two instances, which take a template through its separators.
func severalOf(count pack.Count) int {
	return slices.Max(append([]int{2, count.Min}, count.Default...))
}

func fewestOf(count pack.Count) int { return max(count.Min, 1) }

func instancesOf(service *pack.Service, name string, size func(pack.Count) int) int {
	switch component := service.Components[name]; {
	case component.Count.WithSeveral != "" && instancesOf(service, component.Count.WithSeveral, size) < 2:
		return 0
	case component.Beside != "":
		return instancesOf(service, component.Beside, size)
	default:
		return min(size(component.Count), cmp.Or(component.Count.Max, mostMembers), mostMembers)
	}
}

func madeUpCluster(service *pack.Service, size func(pack.Count) int) render.Input {
	input := render.Input{
		Cluster: "example", Service: service, AnyRecord: standIn,
		Config: render.Config{}, Members: map[string][]render.Member{}, Former: map[string][]render.Former{}, Racks: topology.Table{},
	}
	for name, configType := range service.Config {
		input.Config[name] = map[string]string{}
		for key, property := range configType.Properties {
			if property.Type == pack.TypeSecret {
				input.Config[name][key] = secret.Token(secret.NameFor(service.Name, key), madeUpSecretID)
			}
		}
	}
	for name := range service.Components {
		count := instancesOf(service, name, size)
		for id := 1; id <= count; id++ {
			member := madeUpMember(service, name, id)
			member.Maintenance = id > 1 && id == count
			input.Members[name] = append(input.Members[name], member)
			input.Racks[member.Host.Name] = member.Host.Rack
		}
		if _, leaves := service.Components[name].Hooks[pack.HookLeave]; leaves && count > 1 {
			input.Former[name] = []render.Former{{Host: "gone", Address: "gone.example.org", CanonicalName: "gone.example.org"}}
		}
	}
	return input
}

func madeUpMachine(service *pack.Service) (render.Software, render.Machine) {
	member := madeUpMember(service, pack.Clients, 1)
	return member.Software, render.Machine{Dirs: member.Dirs, SoftwareHome: member.Software.Home, JavaHome: member.JavaHome}
}

func madeUpMember(service *pack.Service, component string, id int) render.Member {
	name, own := fmt.Sprint("host", id), path.Join("/var/lib/howdah", service.Name, component)
	member := render.Member{
		ID: id,
		Host: render.Host{
			Name: name, Address: name + ".example.org", CanonicalName: name + ".example.org",
			IP: fmt.Sprint("192.0.2.", id), Rack: "/rack1", MemoryMB: 16384, CPUs: 8,
		},
		Dirs:     render.Dirs{Conf: own + "/conf", Work: own + "/work", Log: own + "/log"},
		Software: render.Software{Name: service.Software.Name, Version: service.Software.Default, Home: "/opt/" + service.Software.Name},
		JavaHome: "/usr/lib/jvm/default",
	}
	if service.Components[component].Data != nil {
		member.Data = []render.DataDir{{Path: own + "/data"}}
	}
	return member
}
