package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"howdah.dev/howdah/internal/hostrange"
	"howdah.dev/howdah/internal/topology"
	"howdah.dev/howdah/internal/yamlfile"
)

// NamesOf returns all the names and IPs of a host, its own name first.
type NamesOf func(host string) []string

// readRacks fills in Table, and gives hosts the racks that their names alone tell.
func (f *File) readRacks() {
	places := map[int]yamlfile.Place{}
	builder := topology.Builder{Report: func(line int, message string) { places[line].Errorf("%s", message) }}
	byLine := func(a, b string) int {
		return cmp.Or(f.At("racks", a).Line()-f.At("racks", b).Line(), cmp.Compare(a, b))
	}
	for _, rack := range slices.SortedFunc(maps.Keys(f.Racks), byLine) {
		for i, key := range f.Racks[rack] {
			at := f.At("racks", rack, i)
			places[at.Line()] = at
			builder.Add(at.Line(), rack, key)
		}
	}
	f.Table, f.lineOfRow = builder.Table(), builder.Line
	f.fallback = f.Table.Fallback()
	if usual := f.checkDepths(); usual.Rack != "" && len(f.Table) == 0 {
		f.fallback = topology.Fallback(topology.Depth(usual.Rack))
	} else if usual.Rack != "" && topology.Depth(usual.Rack) != f.Table.Depth() {
		key := slices.Min(slices.Collect(maps.Keys(f.Table)))
		places[builder.Line(key)].Errorf("%s", topology.MixedDepths(f.Table[key], usual.Rack, usual.At.At("rack").Line()))
	}
	f.AssignRacks(func(host string) []string { return []string{host} })
}

// checkDepths blames the hosts whose rack has the rarer depth, and returns one of the others.
func (f *File) checkDepths() (usual Host) {
	hostsAtDepth := map[int]int{}
	for _, host := range f.Members {
		if !host.OwnRack {
			continue
		}
		depth := topology.Depth(host.Rack)
		if hostsAtDepth[depth]++; hostsAtDepth[depth] > hostsAtDepth[topology.Depth(usual.Rack)] {
			usual = host
		}
	}
	for _, host := range f.Members {
		if host.OwnRack && topology.Depth(host.Rack) != topology.Depth(usual.Rack) {
			host.At.At("rack").Errorf("%s", topology.MixedDepths(host.Rack, usual.Rack, usual.At.At("rack").Line()))
		}
	}
	return usual
}

// AssignRacks puts each host that has no rack of its own where the table says. It reports rows that disagree about a host.
func (f *File) AssignRacks(namesOf NamesOf) {
	for i := range f.Members {
		host, names := &f.Members[i], namesOf(f.Members[i].Name)
		if !host.OwnRack {
			row := f.Table.Match(names...)
			host.Rack, host.Unplaced = cmp.Or(f.Table[row], f.fallback), row == ""
		}
		for _, name := range names {
			if rack := f.Table[name]; rack != "" && rack != host.Rack {
				host.At.Errorf("%s is in %s, but line %d puts its %s in %s", host.Name, host.Rack, f.lineOfRow(name), name, rack)
			}
		}
	}
}

// Topology returns the file's table, with each host under every one of its names.
func (f *File) Topology(namesOf NamesOf) topology.Table {
	table := maps.Clone(f.Table)
	// Where hosts share a name, such as a front's, the first keeps it. None takes another's own.
	for _, host := range slices.Backward(f.Members) {
		for _, name := range namesOf(host.Name) {
			table[name] = host.Rack
		}
	}
	for _, host := range f.Members {
		table[host.Name] = host.Rack
	}
	return table
}

// PutRacks returns a cluster file with the rows of a table in it. A host that has a rack of its own keeps
// having one, and all else goes under racks. With replace, no rack stays that the table does not give.
func PutRacks(source []byte, rows topology.Table, replace bool, namesOf NamesOf) ([]byte, error) {
	file := Parse(source)
	if err := file.Err(); err != nil {
		return nil, err
	}
	table := topology.Table{}
	if !replace {
		maps.Copy(table, file.Table)
	}
	maps.Copy(table, rows)
	own := map[string]string{}
	for _, host := range file.Members {
		names := namesOf(host.Name)
		match := rows.Match(names...)
		for _, name := range names {
			if rack := rows[name]; rack != "" && rack != rows[match] {
				return nil, fmt.Errorf("%s and %s are both the host %s, and cannot be in %s and in %s", match, name, host.Name, rows[match], rack)
			}
			if match != "" && (host.OwnRack || rows[name] == "") {
				delete(table, name)
			}
		}
		if host.OwnRack && (match != "" || !replace) {
			own[host.Name] = cmp.Or(rows[match], host.Rack)
		}
	}
	for _, racks := range []map[string]string{own, table} {
		for _, name := range slices.Sorted(maps.Keys(racks)) {
			if len(rows) > 0 && topology.Depth(racks[name]) != rows.Depth() {
				return nil, fmt.Errorf("the new racks have depth %d, and %s would stay in %s; Hadoop needs all racks at one depth, so change them all at once, "+
					"in the cluster file or with `howdah racks import --replace`", rows.Depth(), name, racks[name])
			}
		}
	}
	file.Hosts, file.Racks = withRacks(file.Hosts, own), file.listRacks(table)
	return Rewrite(source, file.Cluster)
}

// withRacks splits a range whose hosts are no longer in one rack.
func withRacks(entries []HostEntry, racks map[string]string) (result []HostEntry) {
	for _, entry := range entries {
		names, _ := hostrange.Expand(canonical(entry.Name)) // Parse has found no mistake
		written, _ := topology.ParseRack(entry.Rack)
		for rest := names; len(rest) > 0; {
			part, rack := entry, racks[rest[0]]
			if rack != written {
				part.Rack = rack
			}
			run := slices.IndexFunc(rest, func(name string) bool { return racks[name] != rack })
			if run < 0 {
				run = len(rest)
			}
			folded := []string{entry.Name}
			if run < len(names) {
				folded = hostrange.Fold(rest[:run])
			}
			for _, part.Name = range folded {
				result = append(result, part)
			}
			rest = rest[run:]
		}
	}
	return result
}

// listRacks writes a table by rack. A rack that holds what it held keeps its spelling.
func (f *File) listRacks(table topology.Table) map[string][]string {
	before, after, lists := keysByRack(f.Table), keysByRack(table), map[string][]string{}
	spelled := map[string]string{}
	for written, list := range f.Racks {
		rack, _ := topology.ParseRack(written) // Parse has found no mistake
		if spelled[rack] = max(spelled[rack], written); slices.Equal(before[rack], after[rack]) {
			lists[written] = list
		}
	}
	for rack, keys := range after {
		if !slices.Equal(before[rack], keys) {
			names := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !topology.IsName(key) })
			lists[cmp.Or(spelled[rack], rack)] = append(hostrange.Fold(names), slices.DeleteFunc(keys, topology.IsName)...)
		}
	}
	return lists
}

// keysByRack orders each rack's keys so that w9 comes right before w10.
func keysByRack(table topology.Table) map[string][]string {
	racks := map[string][]string{}
	for key, rack := range table {
		racks[rack] = append(racks[rack], key)
	}
	stem := func(key string) string { return strings.Join(strings.FieldsFunc(key, unicode.IsDigit), "") }
	for _, keys := range racks {
		slices.SortFunc(keys, func(a, b string) int { return cmp.Or(cmp.Compare(stem(a), stem(b)), len(a)-len(b), cmp.Compare(a, b)) })
	}
	return racks
}
