package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"howdah.dev/howdah/client"
)

const mostItemsOfAFinding = 10

func (p Printer) rackMoves(moves []client.RackMove) {
	hosts := map[string][]string{}
	for _, move := range moves {
		way := "from " + move.From + " to " + move.To
		hosts[way] = append(hosts[way], move.Host)
	}
	for _, way := range slices.Sorted(maps.Keys(hosts)) {
		p.Line("~ move %s %s", hostList(hosts[way]), way)
	}
}

func (p Printer) effects(effects []client.Effect) {
	if len(effects) > 0 {
		p.Line("\nWhat the racks mean for the services:")
	}
	for _, effect := range effects {
		p.Line("    %s: %s", effect.Service, oneLine(effect.Summary))
	}
}

// RackContents prints some of the names, IPs and subnets in each rack.
func (p Printer) RackContents(racks map[string][]string) {
	var rows [][]any
	for _, rack := range slices.Sorted(maps.Keys(racks)) {
		rows = append(rows, []any{rack, len(racks[rack]), someOf(racks[rack], 6)})
	}
	p.Table("RACK\tROWS\tHOLDS", rows)
}

// RackAudit gives one row to all the hosts of which the same is said, and marks the racks that differ from the declared one.
func (p Printer) RackAudit(audit client.RackAudit, canFix bool) {
	var rows [][]any
	hosts := map[string][]string{}
	for _, host := range audit.Hosts {
		row := []any{"", cmp.Or(host.Rack, "none")}
		for _, master := range audit.Masters {
			seen := host.Seen[master]
			if seen != "" && host.Rack != "" && seen != host.Rack {
				seen += " (wrong)"
			}
			row = append(row, cmp.Or(seen, "-"))
		}
		said := fmt.Sprintf("%q", row)
		if hosts[said] = append(hosts[said], host.Host); len(hosts[said]) == 1 {
			rows = append(rows, row)
		}
	}
	for _, row := range rows {
		row[0] = someOf(hosts[fmt.Sprintf("%q", row)], 4)
	}
	if len(rows) > 0 {
		p.Table(strings.Join(append([]string{"WORKERS", "RACK"}, audit.Masters...), "\t"), rows)
	}
	if found := audit.Placement; found != nil {
		p.Line("\nOf %s, %d lie on too few racks, and HDFS counts %d as mis-replicated.", Count(int(found.Blocks), "block"), found.Misplaced, found.MisReplicated)
		if found.MisReplicated > found.Misplaced {
			p.Line("Its count takes in blocks that lack replicas, as on hosts that are down or in maintenance.")
		}
	}
	fixable := false
	for _, finding := range audit.Findings {
		p.Line("\n%s %s: %s", strings.ToUpper(finding.Severity), finding.Name, oneLine(finding.Summary))
		for _, item := range finding.Items[:min(len(finding.Items), mostItemsOfAFinding)] {
			p.Line("    %s", exactName(item))
		}
		if len(finding.Items) > mostItemsOfAFinding {
			p.Line("    and more, which --json lists")
		}
		if finding.Hint != "" {
			p.Line("    What to do: %s", oneLine(finding.Hint))
		}
		fixable = fixable || finding.Name == "rack_disagreement" || finding.Name == "misplaced_blocks"
	}
	if fixable && canFix {
		p.Line("\nWith --fix, Howdah corrects the masters' racks and where blocks lie.")
	} else if len(audit.Findings) == 0 {
		p.Line("\nThere are no findings.")
	}
}

// Loss prints what would stop working first, and the files last.
func (p Printer) Loss(loss client.Loss) {
	p.Line("Without %s:\n", hostList(loss.Hosts))
	var rows [][]any
	for _, component := range loss.Components {
		verdict := "goes on"
		if component.Falls && component.Quorum {
			verdict = "LOSES ITS QUORUM"
		} else if component.Falls {
			verdict = "STOPS"
		}
		rows = append(rows, []any{component.Service + "/" + component.Component, component.Members, component.Up, component.Left, verdict})
	}
	if len(rows) > 0 {
		p.Table("COMPONENT\tINSTANCES\tUP NOW\tUP THEN\tOUTCOME", rows)
		p.Line("")
	}
	if slices.ContainsFunc(loss.Components, func(component client.ComponentLoss) bool { return component.Falls }) {
		p.Line("A service serves nobody without its masters or its quorum. What follows is what would still be missing once they are back.")
	}
	for _, capacity := range loss.Capacity {
		left, total, resource := fmt.Sprint(capacity.Left), fmt.Sprint(capacity.Total), capacity.Resource
		if name, inMiB := strings.CutSuffix(resource, "_mb"); inMiB {
			left, total, resource = humanize.IBytes(uint64(capacity.Left)<<20), humanize.IBytes(uint64(capacity.Total)<<20), name
		}
		p.Line("Capacity left in %s: %s of %s (%s).", resource, left, total, percent(capacity.Left, capacity.Total))
	}
	if loss.Files != nil {
		p.lostFiles(*loss.Files)
	}
}

func (p Printer) lostFiles(files client.LostFiles) {
	if files.Unreadable > 0 {
		p.Line("Left out: %s that cannot be read even now.", Count(files.Unreadable, "file"))
	}
	if files.Count == 0 {
		p.Line("No file would lose a block.")
		return
	}
	p.Line("%s would have a block that cannot be read:", Count(files.Count, "file"))
	for _, name := range files.Names {
		p.Line("    %s", exactName(name))
	}
	if more := files.Count - len(files.Names); more > 0 {
		p.Line("    and %d more; --limit lists further ones", more)
	}
}

func percent(part, whole int64) string { return fmt.Sprintf("%d%%", 100*part/max(whole, 1)) }

// Nodes prints a column for each service. Every row has its rack, so that it still says where to go after a grep.
func (p Printer) Nodes(nodes []client.Node) {
	if len(nodes) == 0 {
		p.Line("None of the cluster's services has workers in racks.")
		return
	}
	var services []string
	for _, node := range nodes {
		for _, worker := range node.Workers {
			services = append(services, worker.Service)
		}
	}
	services = slices.Compact(slices.Sorted(slices.Values(services)))
	var rows [][]any
	for _, node := range nodes {
		row, remarks := slices.Concat([]any{node.Rack, node.Host}, slices.Repeat([]any{"-"}, len(services))), []string{}
		for _, worker := range node.Workers {
			if row[2+slices.Index(services, worker.Service)] = worker.State; worker.Health != "" {
				remarks = append(remarks, worker.Health)
			}
			if worker.Rack != "" && worker.Rack != node.Rack {
				remarks = append(remarks, worker.Service+" has it in "+worker.Rack)
			}
		}
		rows = append(rows, append(row, strings.Join(remarks, "; ")))
	}
	p.Table("RACK\tHOST\t"+strings.ToUpper(strings.Join(services, "\t"))+"\tHEALTH", rows)
}

// Locality prints each queue's counts, with their shares.
func (p Printer) Locality(queues []client.Locality) {
	var rows [][]any
	for _, queue := range queues {
		row := []any{queue.Queue}
		for _, containers := range []int64{queue.NodeLocal, queue.RackLocal, queue.OffSwitch} {
			row = append(row, fmt.Sprintf("%d (%s)", containers, percent(containers, queue.NodeLocal+queue.RackLocal+queue.OffSwitch)))
		}
		rows = append(rows, row)
	}
	p.Table("QUEUE\tNODE-LOCAL\tRACK-LOCAL\tOFF-SWITCH", rows)
	p.Line("\nThese are containers since the ResourceManager became active. Those that ask for no place, such as reducers and application masters, count as off-switch.")
}

// FilePlacement prints each block's replicas by rack, and the reader's order.
func (p Printer) FilePlacement(file client.FilePlacement) {
	p.Line("%s has %s.", exactName(file.Path), Count(len(file.Blocks)+file.Omitted, "block"))
	header, ordered := "BLOCK\tSIZE\tREPLICAS", file.Reader != "" && file.Coding == ""
	if file.Coding != "" {
		header = "GROUP\tSIZE\tPARTS"
		p.Line("It is erasure-coded with %s, so a reader needs parts from several hosts, however far they are.", file.Coding)
	} else if ordered {
		header += "\tORDER FOR " + oneLine(file.Reader) + " IN " + file.ReaderRack
	}
	var rows [][]any
	for i, block := range file.Blocks {
		row := []any{i, humanize.IBytes(uint64(block.Length)), replicasByRack(block.Replicas)}
		if ordered {
			row = append(row, readOrder(block.Replicas))
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		p.Table(header, rows)
	}
	if file.Omitted > 0 {
		p.Line("--limit lists further blocks.")
	}
}

func replicasByRack(replicas []client.Replica) string {
	hosts, parts := map[string][]string{}, []string{}
	for _, replica := range replicas {
		hosts[replica.Rack] = append(hosts[replica.Rack], replica.Host)
	}
	for _, rack := range slices.Sorted(maps.Keys(hosts)) {
		parts = append(parts, rack+": "+strings.Join(hosts[rack], ", "))
	}
	return cmp.Or(strings.Join(parts, "; "), "none")
}

func readOrder(replicas []client.Replica) string {
	var text strings.Builder
	for i, replica := range replicas {
		if text.WriteString(replica.Host); i+1 < len(replicas) && replicas[i+1].Choice == replica.Choice {
			text.WriteString(" or ")
			continue
		}
		nearness := cmp.Or(map[int]string{0: "local", 2: "same rack"}[replica.Distance], fmt.Sprint(replica.Distance, " hops"))
		if text.WriteString(" (" + cmp.Or(strings.ToLower(replica.Shunned), nearness) + ")"); i+1 < len(replicas) {
			text.WriteString(", then ")
		}
	}
	return text.String()
}

// exactName quotes a file's name if it holds a line end or the like, so that it cannot pass for two.
func exactName(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}
