package zookeeper

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const (
	configNode   = "/zookeeper/config"
	memberPrefix = "server."
	voterSuffix  = ":participant"
)

// roster is an ensemble's own list of its members.
type roster struct {
	// lines holds HOST:QUORUM-PORT:ELECTION-PORT:ROLE by server ID, perhaps followed by ;CLIENT-ADDRESS.
	lines   map[int]string
	version int64
}

func parseRoster(text string) (roster, error) {
	r := roster{lines: map[int]string{}, version: -1}
	for line := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(line, "=")
		var err error
		if key == "version" {
			r.version, err = strconv.ParseInt(value, 16, 64)
		} else {
			var id int
			id, err = strconv.Atoi(strings.TrimPrefix(key, memberPrefix))
			r.lines[id] = value
		}
		if err != nil {
			return r, fmt.Errorf("%s has the line %q, which is neither a server nor a version", configNode, line)
		}
	}
	if len(r.lines) == 0 || r.version < 0 {
		return r, fmt.Errorf("%s lists no members, as with a standalone server", configNode)
	}
	return r, nil
}

// request returns the lines to ask for. They have no client addresses: a server would refuse to
// start on another port, and Curator would put them in the place of its chroot's connect string.
func (r roster) request() (lines []string) {
	for _, id := range r.ids() {
		line, _, _ := strings.Cut(r.lines[id], ";")
		lines = append(lines, fmt.Sprintf("%s%d=%s", memberPrefix, id, line))
	}
	return lines
}

func (r roster) ids() []int { return slices.Sorted(maps.Keys(r.lines)) }

func (r roster) String() string {
	return "the ensemble is now " + strings.Trim(fmt.Sprint(r.ids()), "[]")
}

// sameLine knows that Java spells out an IPv6 address.
func sameLine(a, b string) bool {
	shorten := func(line string) string {
		host, rest, _ := strings.Cut(strings.TrimPrefix(line, "["), "]")
		if ip, err := netip.ParseAddr(host); err == nil {
			return ip.String() + rest
		}
		return line
	}
	return shorten(a) == shorten(b)
}
