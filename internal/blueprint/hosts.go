package blueprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/hostrange"
	"howdah.dev/howdah/internal/predicate"
	"howdah.dev/howdah/internal/topology"
	"howdah.dev/howdah/internal/wire"
)

// groupLabel is the label that holds a host's group.
const groupLabel = "host_group"

// Host is one that has joined.
type Host struct {
	Name, Address, OS string
	// Aliases are its other names and its IPs.
	Aliases        []string
	CPUs, MemoryMB int
	// Free means that it is online, and runs nothing.
	Free bool
}

// Properties describes a host as Ambari does.
func (h Host) Properties() map[string]any {
	return map[string]any{
		"Hosts/host_name": h.Name, "Hosts/public_host_name": h.Address, "Hosts/os_type": h.OS,
		"Hosts/cpu_count": h.CPUs, "Hosts/ph_cpu_count": h.CPUs, "Hosts/total_mem": h.MemoryMB * 1024,
	}
}

func (h Host) lookup(property string) ([]string, error) {
	value, known := h.Properties()[property]
	if !known {
		return nil, fmt.Errorf("a host has no %s; it has %s", property, strings.Join(sortedKeys(h.Properties()), ", "))
	}
	return []string{fmt.Sprint(value)}, nil
}

// chooseHosts settles the named hosts first, so that no count takes one of them.
func (c *converter) chooseHosts() {
	agents, groupOf := map[string]string{}, map[string]string{}
	for _, host := range c.site.Hosts {
		for _, alias := range host.Aliases {
			agents[alias] = cmp.Or(agents[alias], host.Name)
		}
		agents[host.Name] = host.Name
	}
	for _, group := range c.groups {
		for i := range group.hosts {
			host := &group.hosts[i]
			spelled := topology.Spell(host.fqdn)
			host.name = cmp.Or(agents[spelled], spelled)
			if !wire.ValidHostName(host.name) {
				c.mistake(group.place(), "%q is not a host's name", host.fqdn)
			} else if other := groupOf[host.name]; other != "" {
				c.mistake(group.place(), "%s is already in the host group %s", host.fqdn, other)
			}
			groupOf[host.name] = group.name
		}
	}
	// A group without a predicate can make do with what the others leave.
	for _, choosy := range []bool{true, false} {
		for _, group := range c.groups {
			if group.count > 0 && (group.predicate != "") == choosy {
				c.countHosts(group, groupOf)
			}
		}
	}
}

func (g *hostGroup) place() string { return "template: the host group " + g.name }

func (c *converter) countHosts(group *hostGroup, groupOf map[string]string) {
	if c.site.Offline {
		c.mistake(group.place(), "a host_count chooses among the hosts that have joined, so name a server, or list the hosts")
		return
	}
	condition, err := predicate.Parse(group.predicate)
	if err == nil {
		_, err = condition.Holds(Host{}.lookup)
	}
	if err != nil {
		c.mistake(group.place(), "%v", err)
		return
	}
	for _, host := range c.site.Hosts {
		if fits, _ := condition.Holds(host.lookup); fits && host.Free && groupOf[host.Name] == "" && len(group.hosts) < group.count {
			group.hosts, groupOf[host.Name] = append(group.hosts, member{fqdn: host.Address, name: host.Name}), group.name
		}
	}
	if len(group.hosts) < group.count {
		c.mistake(group.place(), "its host_count is %d, and %d of the hosts that are online and unused fit; have more join first", group.count, len(group.hosts))
	}
}

// listHosts gives hosts that are alike one entry, where their names count up.
func (c *converter) listHosts() {
	for _, group := range c.groups {
		byRack := map[string][]string{}
		for _, host := range group.hosts {
			rack := cmp.Or(host.rack, group.rack)
			if _, err := topology.ParseRack(rack); rack != "" && err != nil {
				c.mistake("template: the rack_info of "+host.fqdn, "%v", err)
			}
			byRack[rack] = append(byRack[rack], host.name)
		}
		if len(byRack) == 0 {
			continue
		}
		disks := c.disksOf(group)
		for _, rack := range sortedKeys(byRack) {
			for _, name := range fold(byRack[rack]) {
				c.file.Hosts = append(c.file.Hosts, spec.HostEntry{Name: name, Rack: rack, Labels: group.labels(), DataDirs: disks})
			}
		}
	}
}

func (g *hostGroup) labels() map[string]string { return map[string]string{groupLabel: g.name} }

func fold(names []string) []string { return hostrange.Fold(slices.Sorted(slices.Values(names))) }

func namesIn(groups []*hostGroup) (names []string) {
	for _, group := range groups {
		for _, host := range group.hosts {
			names = append(names, host.name)
		}
	}
	return slices.Sorted(slices.Values(names))
}
