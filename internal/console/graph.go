package console

import "fmt"

const (
	boxWidth, boxHeight = 176, 52
	columnGap, rowGap   = 64, 28
	graphMargin         = 12
	longestName         = 20
)

// graph has each record to the right of those that it uses.
type graph struct {
	Width, Height int
	Boxes         []box
	// Arrows are SVG paths, from a consumer to its provider.
	Arrows []string
}

type box struct {
	record
	Label string
	X, Y  int
}

func graphOf(records []record) graph {
	columns, g := depths(records), graph{}
	filled, boxes := map[int]int{}, map[string]box{}
	top, bottom := 0, 0
	for i, r := range records {
		// Each cluster has rows of its own.
		if i > 0 && r.Cluster != records[i-1].Cluster {
			top, filled = bottom, map[int]int{}
		}
		column := columns[r.ID()]
		row := top + filled[column]
		filled[column]++
		b := box{record: r, Label: r.Name, X: graphMargin + column*(boxWidth+columnGap), Y: graphMargin + row*(boxHeight+rowGap)}
		if letters := []rune(r.Name); len(letters) > longestName {
			b.Label = string(letters[:longestName-1]) + "…"
		}
		bottom, boxes[r.ID()], g.Boxes = max(bottom, row+1), b, append(g.Boxes, b)
		g.Width, g.Height = max(g.Width, b.X+boxWidth+graphMargin), max(g.Height, b.Y+boxHeight+rowGap)
	}
	for _, provider := range g.Boxes {
		for _, name := range provider.Consumers {
			if consumer, drawn := boxes[name]; drawn {
				g.Arrows = append(g.Arrows, arrow(consumer, provider))
			}
		}
	}
	return g
}

// arrow passes any columns between its ends in the gap below the consumer's row.
func arrow(from, to box) string {
	x, y, endX, endY := from.X, from.Y+boxHeight/2, to.X+boxWidth, to.Y+boxHeight/2
	const half = columnGap / 2
	if x-endX <= columnGap {
		return fmt.Sprintf("M%d %d C%d %[2]d %[3]d %[4]d %[5]d %[4]d", x, y, x-half, endY, endX)
	}
	lane := from.Y + boxHeight + rowGap/2
	return fmt.Sprintf("M%d %d C%d %d %d %d %d %d H%d C%d %d %d %d %d %d",
		x, y, x-half, y, x-half, lane, x-columnGap, lane, endX+columnGap, endX+half, lane, endX+half, endY, endX, endY)
}

// depths gives each record the longest chain of providers behind it. Clusters can use each other in a ring, so the rounds are bounded.
func depths(records []record) map[string]int {
	depth := map[string]int{}
	for round, moved := 0, true; moved && round < len(records); round++ {
		moved = false
		for _, r := range records {
			for _, consumer := range r.Consumers {
				if next := depth[r.ID()] + 1; next > depth[consumer] && next < len(records) {
					depth[consumer], moved = next, true
				}
			}
		}
	}
	return depth
}
