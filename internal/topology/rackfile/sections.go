package rackfile

import (
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/topology"
)

const (
	ambariSection = "network_topology"
	// ambariFallback is the host whose rack Ambari's script gives to all that it does not know.
	ambariFallback = "localhost.localdomain"
)

// section is the lines below a [name]. Those before the first have none.
type section struct {
	line
	lines []line
}

func isSection(l line) bool { return sectionTitle.MatchString(strings.TrimSpace(l.text)) }

func (r *reader) readSections(lines []line) {
	sections := []section{{}}
	for _, l := range lines {
		if title := sectionTitle.FindStringSubmatch(strings.TrimSpace(l.text)); title != nil {
			sections = append(sections, section{line: line{l.number, title[1]}})
		} else if l.text = withoutComment(semicolonRemark.ReplaceAllString(l.text, "")); l.text != "" {
			sections[len(sections)-1].lines = append(sections[len(sections)-1].lines, l)
		}
	}
	if !slices.ContainsFunc(sections, section.isMapping) {
		r.readInventory(sections)
		return
	}
	r.Format = FormatAmbari
	for _, s := range sections {
		if s.isMapping() {
			r.readWords(s.lines)
		} else if len(s.lines) > 0 {
			r.note("lines %d to %d are passed over, as they lie outside [%s]", s.lines[0].number, s.lines[len(s.lines)-1].number, ambariSection)
		}
	}
	for i, one := range r.rows {
		if slices.ContainsFunc(one.hosts, func(host string) bool { return topology.Spell(host) == ambariFallback }) {
			r.rows[i].hosts = []string{topology.Others}
		}
	}
}

var (
	semicolonRemark = regexp.MustCompile(`^\s*;.*|\s;\s.*`)
	hostEqualsRack  = regexp.MustCompile(`^\S+\s*=\s*/\S*$`)
)

func (s section) isMapping() bool {
	return strings.EqualFold(s.text, ambariSection) ||
		s.number > 0 && !strings.Contains(s.text, ":") && len(s.lines) > 0 && hostEqualsRack.MatchString(s.lines[0].text)
}
