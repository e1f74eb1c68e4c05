package console

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const contextLines = 3

// diffSide is one half of a row. Its Number is 0 where that side has no line.
type diffSide struct {
	Number int
	Text   string
}

// diffRow is a line beside what has become of it, or else a gap between changes.
type diffRow struct {
	Before, After diffSide
	Changed, Gap  bool
}

// sideBySide pairs the lines that changed, and keeps a few around them.
func sideBySide(before, after string) (rows []diffRow) {
	// Only whole lines can be paired.
	before, after = withLastEnd(before), withLastEnd(after)
	var left, right, done int
	pair := func(old, fresh string, changed bool) {
		olds, freshes := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(fresh))
		for i := range max(len(olds), len(freshes)) {
			row := diffRow{Changed: changed}
			if i < len(olds) {
				left++
				row.Before = diffSide{left, strings.TrimRight(olds[i], "\r\n")}
			}
			if i < len(freshes) {
				right++
				row.After = diffSide{right, strings.TrimRight(freshes[i], "\r\n")}
			}
			rows = append(rows, row)
		}
	}
	for _, edit := range udiff.Lines(before, after) {
		pair(before[done:edit.Start], before[done:edit.Start], false)
		pair(before[edit.Start:edit.End], edit.New, true)
		done = edit.End
	}
	pair(before[done:], before[done:], false)
	return aroundChanges(rows)
}

func withLastEnd(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

func aroundChanges(all []diffRow) (rows []diffRow) {
	skipped := false
	for i, row := range all {
		if !slices.ContainsFunc(all[max(i-contextLines, 0):min(i+contextLines+1, len(all))], func(near diffRow) bool { return near.Changed }) {
			skipped = true
			continue
		}
		if skipped {
			rows = append(rows, diffRow{Gap: true})
		}
		rows, skipped = append(rows, row), false
	}
	return rows
}
