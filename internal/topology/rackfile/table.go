package rackfile

import (
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/topology"
)

// readTable reads rows of hosts and a rack, with a header or without one.
func (r *reader) readTable(lines []line) {
	if header, at := findHeader(lines); at >= 0 {
		r.readColumns(header, lines[at+1:])
	} else {
		r.readWords(lines)
	}
}

// wordRow is a line of a table that has no header.
type wordRow struct {
	line
	words []string
}

func words(text string) (all []string) {
	for word := range strings.FieldsFuncSeq(withoutComment(text), func(c rune) bool { return strings.ContainsRune(" \t,;|=\"'", c) }) {
		if !topology.LooksLikeAddress(word) || strings.Count(word, ":") == 1 {
			word = strings.TrimSuffix(word, ":")
		}
		if word != "" {
			all = append(all, word)
		}
	}
	return all
}

func isPath(word string) bool { return strings.Contains(word, "/") && !topology.LooksLikeAddress(word) }

// readWords tells racks from hosts by their looks, and failing that by their column.
func (r *reader) readWords(lines []line) {
	var rows []wordRow
	for _, l := range lines {
		if found := words(l.text); len(found) > 0 && !semicolonComment.MatchString(l.text) {
			rows = append(rows, wordRow{l, found})
		}
	}
	rows = r.withoutTitles(rows)
	column := rackColumn(rows)
	if onlyHosts(rows, column) {
		r.fail(rows[0].number, "%.80s looks like a host, and no column like racks; write racks with a first slash, or name the columns in a header", rows[0].words[rows[0].rackAt(column)])
		return
	}
	for _, one := range rows {
		at := one.rackAt(column)
		switch paths := slices.DeleteFunc(slices.Clone(one.words), func(word string) bool { return !isPath(word) }); {
		case len(paths) > 1:
			r.fail(one.number, "this line has more than one rack: %s", strings.Join(paths, " and "))
		case len(paths) == 0 && at >= 0 && one.isAmbiguous(at):
			r.fail(one.number, "cannot tell which word is the rack; write racks with a first slash, or name the columns in a header, with one called rack")
		case at < 0:
			r.add(one.number, "", one.words...)
		case len(one.words) == 1:
			r.fail(one.number, "the rack %.80s has no host", one.words[0])
		default:
			r.add(one.number, one.words[at], slices.Delete(slices.Clone(one.words), at, at+1)...)
		}
	}
}

// isAmbiguous takes three words that could each be a rack for too many, unless only the chosen one is named like one.
func (w wordRow) isAmbiguous(rack int) bool {
	plain := slices.DeleteFunc(slices.Clone(w.words), func(word string) bool { return topology.LooksLikeAddress(word) || strings.Contains(word, ".") })
	return len(plain) > 2 && (!rackLike.MatchString(w.words[rack]) || len(slices.DeleteFunc(slices.Clone(plain), rackLike.MatchString)) != len(plain)-1)
}

// semicolonComment is no row whose first cell is empty, since that would have further semicolons or no space.
var semicolonComment = regexp.MustCompile(`^;+\s[^;]*$`)

// lastColumn stands for the end of a row, however many words it has.
const lastColumn = -1

// rackAt returns the index of a row's rack, or -1.
func (w wordRow) rackAt(column int) int {
	if at := slices.IndexFunc(w.words, isPath); at >= 0 {
		return at
	}
	if column == lastColumn {
		column = len(w.words) - 1
	}
	if len(w.words) < 2 || column >= len(w.words) || topology.LooksLikeAddress(w.words[column]) {
		return -1
	}
	return column
}

var rackLike = regexp.MustCompile(`(?i)^(rack[\w.-]*|r[_-]?\d+|\d+)$`)

// rackColumn chooses the one whose words look most like racks and repeat most, as no host's would.
func rackColumn(rows []wordRow) int {
	best, bestScore := lastColumn, 0
	for _, column := range []int{lastColumn, 0, 1, 2} {
		score, seen := 0, map[string]bool{}
		for _, one := range rows {
			at := column
			if at == lastColumn {
				at = len(one.words) - 1
			}
			if at >= len(one.words) || topology.LooksLikeAddress(one.words[at]) {
				continue
			}
			word := one.words[at]
			for _, sign := range []bool{true, seen[word], rackLike.MatchString(word), isPath(word)} {
				if sign {
					score++
				}
			}
			seen[word] = true
		}
		if score > bestScore {
			best, bestScore = column, score
		}
	}
	return best
}

// onlyHosts recognises a list such as /etc/hosts, in which each name would pass for a rack of its own.
func onlyHosts(rows []wordRow, column int) bool {
	seen := map[string]bool{}
	for _, one := range rows {
		at := one.rackAt(column)
		if at < 0 {
			return false
		}
		word := one.words[at]
		if isPath(word) || rackLike.MatchString(word) || !hostLike.MatchString(word) && word != "localhost" || seen[word] {
			return false
		}
		seen[word] = word != "localhost"
	}
	return len(rows) > 0
}

// hostLike has a digit or a dot, and begins as no date or number does.
var hostLike = regexp.MustCompile(`^[A-Za-z][\w-]*(\d|\.\w)[\w.-]*$`)

// withoutTitles drops the first lines for as long as nothing in them looks like a host or a rack.
func (r *reader) withoutTitles(rows []wordRow) []wordRow {
	for len(rows) > 1 && isTitle(rows[0], rows[1:]) {
		r.note("line %d is taken for a title: %.80s", rows[0].number, rows[0].text)
		rows = rows[1:]
	}
	return rows
}

func isTitle(first wordRow, rest []wordRow) bool {
	last := rest[len(rest)-1]
	if slices.ContainsFunc(first.words, func(word string) bool { return strings.HasPrefix(word, "/") || topology.LooksLikeAddress(word) }) {
		return false
	}
	// A sentence may well name a cluster or a quarter.
	if len(first.words) > max(len(last.words), 2) {
		return !slices.ContainsFunc(first.words, rackLikeWithNumber.MatchString)
	}
	if slices.ContainsFunc(first.words, hostLike.MatchString) {
		return false
	}
	// Where no host or rack has a digit, only a rack that comes again tells a row from a title.
	recurs := slices.ContainsFunc(rest, func(other wordRow) bool {
		return len(other.words) == len(first.words) && slices.ContainsFunc(first.words, func(word string) bool { return slices.Contains(other.words, word) })
	})
	return !recurs && slices.ContainsFunc(rest, func(other wordRow) bool { return looksLikeData(other.words) })
}

var rackLikeWithNumber = regexp.MustCompile(`(?i)^r(ack)?[_-]?\d+/?$`)

func looksLikeData(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "/") || topology.LooksLikeAddress(word) || hostLike.MatchString(word)
	})
}
