// Package topology holds the rules for rack names, and the table that gives each host's rack.
package topology

import (
	"fmt"
	"regexp"
	"strings"
)

// DefaultRack is where Hadoop puts a host whose rack it does not know.
const DefaultRack = "/default-rack"

const longestRack = 254

var level = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// ParseRack returns a rack as an absolute path, whether or not it was written
// with a first or a last slash.
func ParseRack(text string) (string, error) {
	rack := "/" + strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "/"), "/")
	if len(rack) > longestRack {
		return "", fmt.Errorf("a rack can have at most %d characters", longestRack)
	}
	for name := range strings.SplitSeq(rack[1:], "/") {
		if !level.MatchString(name) || strings.Trim(name, ".") == "" {
			return "", fmt.Errorf("%q is not a rack: write a path such as /r1 or /dc1/r1, with letters, digits, dots, dashes and underscores", text)
		}
	}
	return rack, nil
}

// Depth counts a rack's levels. Hadoop refuses a node whose depth differs from the others'.
func Depth(rack string) int { return strings.Count(rack, "/") }

// Fallback returns the rack of unlisted hosts in a topology of the given depth.
func Fallback(depth int) string {
	return strings.Repeat("/default", max(depth-1, 0)) + DefaultRack
}

// IsFallback reports whether a rack is one that Howdah, Hadoop or a distribution's script gives to hosts that it does not know.
func IsFallback(rack string) bool {
	return strings.HasSuffix(rack, DefaultRack) || rack == "/default" || rack == "/default/rack"
}

// Within reports whether a rack is another, or lies below it.
func Within(rack, above string) bool { return strings.HasPrefix(rack+"/", above+"/") }

// Distance counts the hops between two different hosts, through what their racks have in common.
func Distance(a, b string) int {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	shared := 0
	for shared < min(len(first), len(second)) && first[shared] == second[shared] {
		shared++
	}
	return 2 + len(first) + len(second) - 2*shared
}
