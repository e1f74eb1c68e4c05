package console

import (
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/hostrange"
)

// mostRows is how many hosts the wizard lists singly. More are folded into ranges.
const mostRows = 200

// racksOf gives the rack of each single host. A range that is wrong stays whole, for the server to explain.
func racksOf(entries []client.SetupHosts) map[string]string {
	racks := map[string]string{}
	for _, entry := range entries {
		for _, name := range expanded(entry.Name) {
			racks[name] = entry.Rack
		}
	}
	return racks
}

func expanded(name string) []string {
	if names, err := hostrange.Expand(strings.ToLower(name)); err == nil {
		return names
	}
	return []string{name}
}

// entriesOf is the reverse of racksOf, with ranges if fold is set.
func entriesOf(racks map[string]string, fold bool) (entries []client.SetupHosts) {
	for names := slices.SortedFunc(maps.Keys(racks), naturally); len(names) > 0; {
		rack, run := racks[names[0]], 1
		for fold && run < len(names) && racks[names[run]] == rack {
			run++
		}
		for _, name := range hostrange.Fold(names[:run]) {
			entries = append(entries, client.SetupHosts{Name: name, Rack: rack})
		}
		names = names[run:]
	}
	return entries
}

// naturally puts w9 before w10.
func naturally(a, b string) int {
	const digits = "0123456789"
	if stem := strings.TrimRight(a, digits); stem != strings.TrimRight(b, digits) {
		return strings.Compare(stem, strings.TrimRight(b, digits))
	} else if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

type hostRow struct {
	client.Host
	Chosen bool
}

// offerHosts first chooses, for a new cluster, the hosts that are online and in no other.
func offerHosts(v *visit, setup client.Setup) (any, error) {
	first, err := v.api.FindHosts(v.ctx, client.Filter{Limit: mostRows})
	if err != nil {
		return nil, err
	}
	chosen, fresh := racksOf(setup.Choices.Hosts), setup.Cluster == "" && setup.Choices.Name == "" && len(setup.Choices.Hosts) == 0
	var rows []hostRow
	for _, host := range first.Items {
		if _, has := chosen[host.Name]; first.Total <= mostRows && !slices.Contains(host.Clusters, setup.Cluster) {
			rows = append(rows, hostRow{host, has || fresh && host.Online && len(host.Clusters) == 0})
			delete(chosen, host.Name)
		}
	}
	slices.SortFunc(rows, func(a, b hostRow) int { return naturally(a.Name, b.Name) })
	more := hostrange.Fold(slices.SortedFunc(maps.Keys(chosen), naturally))
	command, err := v.joinCommand()
	return map[string]any{"Rows": rows, "Total": first.Total, "Many": first.Total > mostRows, "More": strings.Join(more, " "), "Join": command}, err
}

func readHosts(v *visit, setup *client.Setup) error {
	before, racks := racksOf(setup.Choices.Hosts), map[string]string{}
	for _, written := range append(v.names("more"), v.r.PostForm["host"]...) {
		for _, name := range expanded(written) {
			racks[name] = before[name]
		}
		if len(racks) > hostrange.Most {
			return v.refuse(v.t("That is more than %d hosts.", hostrange.Most))
		}
	}
	// A component that was put on a host which is now left out gets a new proposal.
	maps.DeleteFunc(setup.Choices.Placement, func(_ string, pinned []string) bool {
		return slices.ContainsFunc(pinned, func(written string) bool {
			return slices.ContainsFunc(expanded(written), func(name string) bool {
				_, was := before[name]
				_, is := racks[name]
				return was && !is
			})
		})
	})
	setup.Choices.Name, setup.Choices.Hosts = v.field("name"), entriesOf(racks, true)
	return nil
}

// offerRacks has a field for each host or, with many, a line of text for each range.
func offerRacks(v *visit, setup client.Setup) (any, error) {
	racks := racksOf(setup.Choices.Hosts)
	if len(racks) <= mostRows {
		return map[string]any{"Rows": entriesOf(racks, false), "Lines": v.field("lines")}, nil
	}
	var lines []string
	for _, entry := range setup.Choices.Hosts {
		lines = append(lines, strings.TrimSpace(entry.Name+" "+entry.Rack))
	}
	if v.posted() {
		lines = []string{v.field("lines")}
	}
	return map[string]any{"Many": true, "Lines": strings.Join(lines, "\n")}, nil
}

// readRacks lets the lines win over the fields, and a later line over an earlier one.
func readRacks(v *visit, setup *client.Setup) error {
	racks := racksOf(setup.Choices.Hosts)
	for name := range racks {
		if v.r.PostForm.Has("rack:" + name) {
			racks[name] = v.field("rack:" + name)
		}
	}
	for number, line := range strings.Split(v.field("lines"), "\n") {
		line, _, _ = strings.Cut(strings.TrimPrefix(line, "\ufeff"), "#")
		names, rack := splitNames(line), ""
		if last := len(names) - 1; last >= 0 && strings.HasPrefix(names[last], "/") {
			names, rack = names[:last], names[last]
		}
		for _, written := range names {
			for _, name := range expanded(written) {
				if _, chosen := racks[name]; !chosen {
					return v.refuse(v.t("Line %d: %s is not one of the chosen hosts. A rack comes last, and starts with a slash.", number+1, name))
				}
				racks[name] = rack
			}
		}
	}
	setup.Choices.Hosts = entriesOf(racks, true)
	return nil
}
