package ambari

import (
	"cmp"
	"net/http"
	"slices"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/topology"
)

// host is one of a cluster's. Its rack is the one that was last saved.
type host struct {
	client.Host
	rack      string
	aliases   []string
	instances []instance
}

func (c *call) joinedHosts() collection {
	return collection{list: func() ([]*resource, error) {
		all, err := c.howdah.Hosts(c.ctx)
		return resources(all, c.hostResource), err
	}}
}

func (c *call) hostResource(h client.Host) *resource {
	properties := blueprint.Host{Name: h.Name, Address: h.Address, OS: h.OS, CPUs: h.CPUs, MemoryMB: h.MemoryMB}.Properties()
	delete(properties, "Hosts/host_name")
	properties["Hosts/host_state"], properties["Hosts/host_status"], properties["Hosts/last_heartbeat_time"] = "HEALTHY", "HEALTHY", millis(h.LastSeen)
	if !h.Online {
		properties["Hosts/host_state"], properties["Hosts/host_status"] = "HEARTBEAT_LOST", "UNKNOWN"
	}
	return &resource{id: h.Name, href: c.href("hosts", h.Name), keys: map[string]any{"Hosts/host_name": h.Name}, properties: properties}
}

func (cl *cluster) loadHosts() (hosts []host, _ error) {
	if !cl.recorded() {
		return nil, nil
	}
	joined, noHosts := cl.howdah.Hosts(cl.ctx)
	inventory, noRacks := cl.howdah.Racks(cl.ctx, cl.Name)
	file, noFile := cl.saved()
	if err := cmp.Or(noHosts, noRacks, noFile); err != nil {
		return nil, err
	}
	byName := map[string]*host{}
	hosts = make([]host, len(inventory.Hosts))
	for i, racked := range inventory.Hosts {
		hosts[i] = host{Host: client.Host{Name: racked.Name}, rack: racked.Rack, aliases: racked.Aliases}
		byName[racked.Name] = &hosts[i]
	}
	for _, one := range joined {
		cmp.Or(byName[one.Name], &host{}).Host = one
	}
	for _, all := range grouped(cl.instances, func(i instance) string { return i.Host }) {
		cmp.Or(byName[all[0].Host], &host{}).instances = all
	}
	file.AssignRacks(namesAmong(hosts))
	for _, member := range file.Members {
		cmp.Or(byName[member.Name], &host{}).rack = member.Rack
	}
	return hosts, nil
}

func namesAmong(hosts []host) spec.NamesOf {
	aliases := map[string][]string{}
	for _, h := range hosts {
		aliases[h.Name] = h.aliases
	}
	return func(name string) []string { return append([]string{name}, aliases[name]...) }
}

// findHost also goes by a host's full name or IP, since an agent may have joined under a short name.
func (cl *cluster) findHost(name string) (host, error) {
	hosts, err := cl.hosts()
	if err != nil {
		return host{}, err
	}
	index := slices.IndexFunc(hosts, func(h host) bool { return h.Name == topology.Spell(name) })
	if index < 0 {
		index = slices.IndexFunc(hosts, func(h host) bool { return slices.Contains(h.aliases, topology.Spell(name)) })
	}
	if index < 0 {
		return host{}, notFound("Host not found, cluster=%s, hostname=%s", cl.Name, name)
	}
	return hosts[index], nil
}

func (cl *cluster) hostCollection() collection {
	convert := func(h host) *resource {
		r := cl.hostResource(h.Host)
		r.href, r.keys["Hosts/cluster_name"], r.properties["Hosts/rack_info"] = cl.hrefOf("hosts", h.Name), cl.Name, h.rack
		r.properties["Hosts/maintenance_state"] = onOff(slices.Contains(cl.Maintenance, h.Name))
		r.children = map[string]collection{"host_components": listed(h.instances, cl.hostComponent)}
		return r
	}
	return collection{
		list: func() ([]*resource, error) {
			hosts, err := cl.hosts()
			return resources(hosts, convert), err
		},
		find: func(name string) (*resource, error) {
			h, err := cl.findHost(name)
			return convert(h), err
		},
	}
}

func (cl *cluster) setRacks() (answer, error) {
	changes, err := cl.changes()
	if err != nil {
		return answer{}, err
	}
	rows, note := topology.Table{}, ""
	for _, ch := range changes {
		if err := ch.only("Hosts/rack_info", "Hosts/host_name"); err != nil {
			return answer{}, err
		}
		rack, err := topology.ParseRack(text(ch.properties["Hosts/rack_info"]))
		if err != nil {
			return answer{}, invalid("Hosts/rack_info: %v", err)
		}
		targets, err := cl.targets(ch)
		if err != nil {
			return answer{}, err
		}
		// A name in the body narrows the choice, or a slip would move every host.
		if name := text(ch.properties["Hosts/host_name"]); name != "" {
			named, err := cl.findHost(name)
			if err != nil {
				return answer{}, err
			}
			targets = slices.DeleteFunc(targets, func(r *resource) bool { return r.id != named.Name })
		}
		if len(targets) == 0 {
			return answer{}, notFound("no host of %s fits", cl.Name)
		}
		for _, target := range targets {
			rows[target.id] = rack
		}
		note = cmp.Or(note, text(ch.info["context"]))
	}
	hosts, _ := cl.hosts() // the targets came from them
	file, _ := cl.saved()
	source, err := spec.PutRacks(file.source, rows, false, namesAmong(hosts))
	if err != nil {
		return answer{}, invalid("%v", err)
	}
	_, err = cl.save(file, source, nil, cmp.Or(note, "set the rack of "+spec.SomeOf(rows.Keys())))
	return answer{status: http.StatusOK}, withoutLines(err)
}
