package topology

import (
	"fmt"

	"howdah.dev/howdah/internal/hostrange"
)

// mostKeys keeps ranges in a short file from filling the memory.
const mostKeys = 1_000_000

// Builder makes a table from the rows of a file. It goes on past mistakes.
type Builder struct {
	// Report is told of each mistake.
	Report func(line int, message string)

	table Table
	lines map[string]int
	// racks lists each once, with the line on which it first stands.
	racks    []placedRack
	keysIn   map[string]int
	named    int
	overfull bool
}

type placedRack struct {
	rack string
	line int
}

// Add puts hosts in a rack. Each is a key, which may hold ranges.
func (b *Builder) Add(line int, rackText string, hosts ...string) {
	if b.table == nil {
		b.table, b.lines, b.keysIn = Table{}, map[string]int{}, map[string]int{}
	}
	rack, err := ParseRack(rackText)
	if err != nil {
		b.Report(line, err.Error())
		return
	}
	for _, host := range hosts {
		if err := b.add(line, rack, host); err != nil {
			b.Report(line, err.Error())
		}
	}
}

func (b *Builder) add(line int, rack, host string) error {
	if b.overfull {
		return nil
	}
	names, err := hostrange.Expand(host)
	if err != nil {
		return err
	}
	// Repeats count too, or a short text could repeat a long range for hours.
	b.named += len(names)
	if b.named > hostrange.MostInAll {
		return b.overflow()
	}
	for _, name := range names {
		key, err := ParseKey(name)
		if err != nil {
			return err
		}
		switch earlier, listed := b.table[key]; {
		case !listed && len(b.table) == mostKeys:
			return b.overflow()
		case !listed:
			b.table[key], b.lines[key] = rack, line
			if b.keysIn[rack]++; b.keysIn[rack] == 1 {
				b.racks = append(b.racks, placedRack{rack, line})
			}
		case earlier != rack:
			return fmt.Errorf("%s is in %s here, but in %s on line %d", key, rack, earlier, b.lines[key])
		}
	}
	return nil
}

func (b *Builder) overflow() error {
	b.overfull = true
	return fmt.Errorf("a topology can have at most %d names, IPs and subnets, or %d with repeats", mostKeys, hostrange.MostInAll)
}

// Line returns where a key first stands.
func (b *Builder) Line(key string) int { return b.lines[key] }

// Table returns the result. It first blames the racks whose depth is the rarer one.
func (b *Builder) Table() Table {
	keysAtDepth, firstAtDepth, usual := map[int]int{}, map[int]placedRack{}, 0
	for _, placed := range b.racks {
		depth := Depth(placed.rack)
		if keysAtDepth[depth] == 0 {
			firstAtDepth[depth] = placed
		}
		if keysAtDepth[depth] += b.keysIn[placed.rack]; keysAtDepth[depth] > keysAtDepth[usual] {
			usual = depth
		}
	}
	for _, placed := range b.racks {
		if Depth(placed.rack) != usual {
			b.Report(placed.line, MixedDepths(placed.rack, firstAtDepth[usual].rack, firstAtDepth[usual].line))
		}
	}
	if b.table == nil {
		return Table{}
	}
	return b.table
}

// MixedDepths words the mistake of a rack whose depth is not that of another, on a line.
func MixedDepths(rack, other string, line int) string {
	return fmt.Sprintf("the rack %s has depth %d, but %s on line %d has depth %d; Hadoop needs all racks at one depth", rack, Depth(rack), other, line, Depth(other))
}
