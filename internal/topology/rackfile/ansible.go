package rackfile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"howdah.dev/howdah/internal/hostrange"
	"howdah.dev/howdah/internal/topology"
)

var (
	rackVariable = regexp.MustCompile(`^(hadoop_|hdfs_)?rack(_?(id|name|info|path))?$`)
	ansibleRange = regexp.MustCompile(`\[(\d+):(\d+)\]`)
	withPort     = regexp.MustCompile(`^([^:]+):\d+$`)
)

// mostInventoryLines keeps ranges from filling the memory.
const mostInventoryLines = 1_000_000

// inventoryHost is a host's line in an Ansible inventory.
type inventoryHost struct {
	line          int
	name, address string
	// own is the rack that its variables give, and ofGroup the one that its group does.
	own, ofGroup string
}

// readInventory takes a rack from a host's variable, its group's variable or its group's name, in that order.
func (r *reader) readInventory(sections []section) {
	r.Format = FormatAnsible
	groups := readGroups(sections)
	racks := r.racksOf(groups)
	var hosts []inventoryHost
	for _, s := range sections {
		for _, l := range s.lines {
			if strings.Contains(s.text, ":") {
				break
			}
			host, unquoted := parseInventoryHost(l)
			names, unranged := hostrange.Expand(host.name)
			if err := cmp.Or(unquoted, unranged); err != nil && s.number > 0 {
				r.fail(l.number, "cannot read this host: %v", err)
			}
			if len(hosts)+len(names) > mostInventoryLines {
				r.fail(l.number, "an inventory can list at most %d hosts", mostInventoryLines)
				return
			}
			for _, host.name = range names {
				host.ofGroup = racks[s.text]
				hosts = append(hosts, host)
			}
		}
	}
	own, placed, addresses := map[string]bool{}, map[string]bool{}, map[string][]string{}
	for _, host := range hosts {
		own[host.name] = own[host.name] || host.own != ""
		if host.address != "" {
			addresses[host.name] = append(addresses[host.name], host.address)
		}
	}
	for _, host := range hosts {
		if rack := cmp.Or(host.own, host.ofGroup); rack != "" && own[host.name] == (host.own != "") {
			r.add(host.line, rack, append([]string{host.name}, addresses[host.name]...)...)
			placed[host.name] = true
		}
	}
	for _, host := range hosts {
		if rack := groups.variables["all"]; !placed[host.name] && rack != "" {
			r.add(host.line, rack, append([]string{host.name}, addresses[host.name]...)...)
		} else if !placed[host.name] {
			r.note("line %d is passed over, as it puts %.80s in no rack", host.line, host.name)
		}
	}
}

var (
	namedLikeARack = regexp.MustCompile(`(?i)(^|[^a-z])rack`)
	namedLikeARole = regexp.MustCompile(`(?i)node|master|worker|slave|server|manager|tracker|client|edge|gateway|hadoop|hdfs|yarn|zookeeper`)
)

// groups is what an inventory says of them.
type groups struct {
	// names leaves out those that hold only other groups.
	names     []string
	variables map[string]string
	parents   map[string][]string
	// ownRacks means that some host has a variable for its rack.
	ownRacks bool
}

func readGroups(sections []section) groups {
	g := groups{variables: map[string]string{}, parents: map[string][]string{}}
	for _, s := range sections[1:] {
		group, kind, _ := strings.Cut(s.text, ":")
		if kind == "" {
			g.names = append(g.names, group)
		}
		for _, l := range s.lines {
			switch key, value, _ := strings.Cut(l.text, "="); {
			case kind == "vars" && rackVariable.MatchString(strings.TrimSpace(key)):
				g.variables[group] = strings.Trim(value, ` "'`)
			case kind == "children":
				g.parents[l.text] = append(g.parents[l.text], group)
			case kind == "":
				host, _ := parseInventoryHost(l)
				g.ownRacks = g.ownRacks || host.own != ""
			}
		}
	}
	return g
}

// rackOf looks at a group and then at those that hold it, first for a variable and then for a rack's name.
func (g groups) rackOf(group string) string {
	lineage := []string{group}
	for i := 0; i < len(lineage); i++ {
		for _, parent := range g.parents[lineage[i]] {
			if !slices.Contains(lineage, parent) {
				lineage = append(lineage, parent)
			}
		}
	}
	for _, name := range lineage {
		if rack := g.variables[name]; rack != "" && name != "all" {
			return rack
		}
	}
	for _, name := range lineage {
		if namedLikeARack.MatchString(name) || rackLike.MatchString(name) || isPath(name) {
			return name
		}
	}
	return ""
}

// racksOf gives the rack of each group that has one. If nothing speaks of racks, those that are not named like roles are racks.
func (r *reader) racksOf(g groups) map[string]string {
	racks := map[string]string{}
	for _, name := range g.names {
		if rack := g.rackOf(name); rack != "" {
			racks[name] = rack
		}
	}
	if len(racks)+len(g.variables) > 0 || g.ownRacks {
		return racks
	}
	for _, name := range g.names {
		if name != "all" && name != "ungrouped" && !namedLikeARole.MatchString(name) {
			racks[name] = name
		}
	}
	if len(racks) == 0 {
		r.fail(0, "the groups of this inventory look like roles; name a rack's group as in [rack_01], or give hosts a variable rack")
	} else {
		r.note("no group is named like a rack, so these are taken for racks: %.200s", strings.Join(slices.Sorted(maps.Keys(racks)), ", "))
	}
	return racks
}

func parseInventoryHost(l line) (inventoryHost, error) {
	parts, err := shellquote.Split(l.text)
	if err != nil || len(parts) == 0 {
		return inventoryHost{}, err
	}
	name := withPort.ReplaceAllString(ansibleRange.ReplaceAllString(parts[0], "[$1-$2]"), "$1")
	host := inventoryHost{line: l.number, name: topology.Spell(name)}
	for _, variable := range parts[1:] {
		switch key, value, _ := strings.Cut(variable, "="); {
		case (key == "ansible_host" || key == "ansible_ssh_host") && !strings.Contains(value, "{{"):
			host.address = value
		case rackVariable.MatchString(key):
			host.own = value
		}
	}
	return host, nil
}
