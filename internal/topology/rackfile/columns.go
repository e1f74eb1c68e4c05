package rackfile

import (
	"encoding/csv"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/topology"
)

// A header is looked for in this many lines.
const mostTitleLines = 20

// The names of columns, in lower case and with nothing but their letters and digits.
var (
	rackHeading     = regexp.MustCompile(`^(hadoop|hdfs)?racks?(id|name|path|info|no|nr|number|location)?$|^networklocation$|^topology(path)?$`)
	locationHeading = regexp.MustCompile(`^(location|switch|cabinet)$`)
	hostHeading     = regexp.MustCompile(`^((host|node|server|machine|datanode|worker|dns|short)s?(name)?s?|name|fqdn|` +
		`(host|node|server|private|internal|primary)?ip(v?[46])?(addr|address)?(es|s)?|address|subnet|cidr|network|hostorip|hostip)$`)
	siteHeading = regexp.MustCompile(`^(dc|datacenter|datacentre|site|zone|room|row)$`)
	notAWord    = regexp.MustCompile(`\(.*\)|[^a-z0-9]`)
)

// header says which columns hold what.
type header struct {
	line
	// separator is a space for any run of blanks.
	separator rune
	names     []string
	rack      int
	hosts     []int
	sites     []int
}

func (h header) cells(text string) []string {
	if h.separator == ' ' {
		return strings.Fields(withoutComment(text))
	}
	records := csv.NewReader(strings.NewReader(text))
	records.Comma, records.LazyQuotes, records.TrimLeadingSpace = h.separator, true, h.separator != '\t'
	cells, _ := records.Read() // with lazy quotes, every line is a record
	for i, cell := range cells {
		cells[i] = strings.Trim(withoutComment(cell), `'" `)
	}
	return cells
}

func parseHeader(l line) (header, bool) {
	for _, separator := range ",;\t|= " {
		h := header{separator: separator, line: l}
		for i, cell := range h.cells(l.text) {
			name := notAWord.ReplaceAllString(strings.ToLower(cell), "")
			if h.names = append(h.names, name); hostHeading.MatchString(name) {
				h.hosts = append(h.hosts, i)
			} else if siteHeading.MatchString(name) {
				h.sites = append(h.sites, i)
			}
		}
		h.rack = slices.Index(h.names, "rack")
		for _, heading := range []*regexp.Regexp{rackHeading, locationHeading} {
			if h.rack < 0 {
				h.rack = slices.IndexFunc(h.names, heading.MatchString)
			}
		}
		if h.rack >= 0 && len(h.hosts) > 0 {
			return h, true
		}
	}
	return header{}, false
}

// findHeader takes the last line that could be one before the first row, since a title can name columns too.
func findHeader(lines []line) (found header, at int) {
	at = -1
	for i, l := range lines[:min(len(lines), mostTitleLines)] {
		h, isHeader := parseHeader(l)
		switch {
		case !isHeader && slices.ContainsFunc(words(l.text), func(word string) bool { return word[0] == '/' || topology.LooksLikeAddress(word) }):
			return found, at
		case isHeader && (i+1 == len(lines) || h.fits(lines[i+1].text)) && (at < 0 || !slices.Equal(h.names, found.names)):
			found, at = h, i
		}
	}
	return found, at
}

func (h header) fits(text string) bool {
	cells := h.cells(text)
	return len(cells) == len(h.names) || h.separator != ' ' && len(cells) > 1
}

var (
	// rule is the line under the header of a table in a wiki or a terminal.
	rule  = regexp.MustCompile(`^[-=+|:\s]+$`)
	total = regexp.MustCompile(`(?i)^\W*(total|sum)\b[^.\w-]`)
	// nothing is how people fill a cell that does not apply.
	nothing = regexp.MustCompile(`(?i)^(-*|n/a|none|null|\?+)$`)
)

func (r *reader) readColumns(h header, lines []line) {
	r.checkRackColumns(h)
	sites := map[string]line{}
	for i, l := range lines {
		cells := h.cells(l.text)
		if rule.MatchString(l.text) || h.isRepeatedIn(cells) {
			continue
		}
		if i == len(lines)-1 && total.MatchString(l.text) {
			r.note("line %d is taken for a total", l.number)
			continue
		}
		if len(cells) != len(h.names) && h.separator == ' ' || len(cells) > len(h.names) && h.overflows(l.text) {
			r.fail(l.number, "this line has %d columns, and the header has %d", len(cells), len(h.names))
			continue
		}
		cell := func(index int) string {
			if index >= len(cells) || nothing.MatchString(cells[index]) {
				return ""
			}
			return cells[index]
		}
		var hosts []string
		for _, index := range h.hosts {
			hosts = append(hosts, hostsIn(cell(index), h.names[index])...)
		}
		if len(hosts) == 0 {
			r.fail(l.number, "this line names no host")
			continue
		}
		r.add(l.number, cell(h.rack), hosts...)
		site := ""
		for _, index := range h.sites {
			site = strings.TrimSpace(site + " " + strings.ToLower(cell(index)))
		}
		if first, seen := sites[cell(h.rack)]; !seen && site != "" {
			sites[cell(h.rack)] = line{l.number, site}
		} else if site != "" && first.text != site && cell(h.rack) != "" {
			r.fail(l.number, "the rack %s is in %q here, but in %q on line %d; if those are two racks, give each a name of its own, as in /dc1/r1",
				cell(h.rack), site, first.text, first.number)
		}
	}
}

// checkRackColumns does not choose silently between an old rack and a new one.
func (r *reader) checkRackColumns(h header) {
	written := h.cells(h.text)
	for i, name := range h.names {
		if i != h.rack && name == h.names[h.rack] {
			r.fail(h.number, "the columns %q and %q could each hold the racks; rename or delete one", written[h.rack], written[i])
		} else if i != h.rack && strings.Contains(name, "rack") {
			r.note("the racks are taken from the column %q, and not from %q", written[h.rack], written[i])
		}
	}
}

// hostsIn leaves out a netmask, and the length of its subnet that an inventory writes after a host's IP.
func hostsIn(cell, heading string) (hosts []string) {
	for host := range strings.FieldsFuncSeq(cell, func(c rune) bool { return c == ' ' || c == ',' || c == ';' }) {
		if own, err := netip.ParsePrefix(host); err == nil && own != own.Masked() && (strings.Contains(heading, "ip") || heading == "address") {
			host = own.Addr().String()
		}
		if !strings.HasPrefix(host, "255.") {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// revealHeader takes the # off a header that is written as the last comment before the rows.
func revealHeader(lines []line) []line {
	first := slices.IndexFunc(lines, func(l line) bool { return !strings.HasPrefix(l.text, "#") })
	if first < 1 {
		return lines
	}
	bare := line{lines[first-1].number, strings.TrimLeft(lines[first-1].text, "# ")}
	if h, isHeader := parseHeader(bare); isHeader && strings.ContainsRune(",;|", h.separator) && len(h.cells(lines[first].text)) == len(h.names) {
		lines[first-1] = bare
	}
	return lines
}

// overflows reports whether a row has more cells than the header, as after a comma that was not quoted.
func (h header) overflows(text string) bool {
	cells := h.cells(withoutComment(text))
	return len(cells) > len(h.names) && strings.Join(cells[len(h.names):], "") != ""
}

func (h header) isRepeatedIn(cells []string) bool {
	return slices.EqualFunc(cells, h.names, func(cell, name string) bool { return notAWord.ReplaceAllString(strings.ToLower(cell), "") == name })
}
