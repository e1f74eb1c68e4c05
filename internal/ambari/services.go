package ambari

import (
	"slices"
	"strings"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// Some of Ambari's states.
const (
	started   = "STARTED"
	installed = "INSTALLED"
)

var states = map[string]string{
	client.StateHealthy: started, "unhealthy": started, "starting": "STARTING",
	client.StateStopped: installed, "crashed": installed, "missing": "INIT", "unknown": "UNKNOWN",
}

// instance is what Ambari calls a host component.
type instance struct {
	client.Instance
	definition *pack.Service
}

func (i instance) component() string { return i.definition.AmbariName(i.Component) }
func (i instance) service() string   { return i.definition.AmbariService(i.Component) }
func (i instance) category() string  { return i.definition.AmbariCategory(i.Component) }
func (i instance) isClient() bool    { return i.category() == metainfo.Client }

func (i instance) state() string {
	if i.isClient() && states[i.State] == started {
		return installed
	}
	return states[i.State]
}

func where(all []instance, holds func(instance) bool) []instance {
	return slices.DeleteFunc(slices.Clone(all), func(i instance) bool { return !holds(i) })
}

// grouped sorts instances into lists by a name, in the order of those names.
func grouped(all []instance, name func(instance) string) (groups [][]instance) {
	byName := map[string][]instance{}
	for _, one := range all {
		byName[name(one)] = append(byName[name(one)], one)
	}
	for _, key := range sortedKeys(byName) {
		groups = append(groups, byName[key])
	}
	return groups
}

// stateOf goes by the masters, as Ambari does. Without any, one worker that runs is enough.
func stateOf(all []instance) string {
	masters := where(all, func(i instance) bool { return i.category() == metainfo.Master })
	if index := slices.IndexFunc(masters, func(i instance) bool { return i.state() != started }); index >= 0 {
		return masters[index].state()
	}
	if slices.ContainsFunc(all, func(i instance) bool { return i.state() == started }) {
		return started
	}
	return all[0].state()
}

func (cl *cluster) services() collection {
	return listed(grouped(cl.instances, instance.service), func(all []instance) *resource {
		name := all[0].service()
		return &resource{
			id: name, href: cl.hrefOf("services", name), instances: all,
			keys:       map[string]any{"ServiceInfo/cluster_name": cl.Name, "ServiceInfo/service_name": name},
			properties: map[string]any{"ServiceInfo/state": stateOf(all), "ServiceInfo/maintenance_state": onOff(false)},
			children:   map[string]collection{"components": cl.components(all)},
		}
	})
}

func (cl *cluster) components(among []instance) collection {
	return listed(grouped(among, instance.component), func(all []instance) *resource {
		first, counts := all[0], map[string]int{}
		for _, one := range all {
			counts[one.state()]++
		}
		const info = "ServiceComponentInfo/"
		return &resource{
			id: first.component(), href: cl.hrefOf("services", first.service(), "components", first.component()), instances: all,
			keys: map[string]any{info + "cluster_name": cl.Name, info + "service_name": first.service(), info + "component_name": first.component()},
			properties: map[string]any{
				info + "state": stateOf(all), info + "category": first.category(), info + "total_count": len(all),
				info + "started_count": counts[started], info + "installed_count": counts[installed], info + "unknown_count": counts["UNKNOWN"],
			},
			children: map[string]collection{"host_components": listed(all, cl.hostComponent)},
		}
	})
}

func (cl *cluster) hostComponent(i instance) *resource {
	return &resource{
		id: i.component(), href: cl.hrefOf("hosts", i.Host, "host_components", i.component()), instances: []instance{i},
		keys: map[string]any{"HostRoles/cluster_name": cl.Name, "HostRoles/host_name": i.Host, "HostRoles/component_name": i.component()},
		properties: map[string]any{
			"HostRoles/service_name": i.service(), "HostRoles/state": i.state(), "HostRoles/stale_configs": i.Stale,
			"HostRoles/maintenance_state": onOff(i.Maintenance), "HostRoles/ha_state": strings.ToUpper(i.Role), "HostRoles/version": i.InstalledVersion,
		},
	}
}

func onOff(on bool) string {
	if on {
		return "ON"
	}
	return "OFF"
}
