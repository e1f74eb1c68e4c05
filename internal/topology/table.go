package topology

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

// Others is the key of the rack for all that no other key covers.
const Others = "*"

// Table gives racks by key: a host's name, an IP, a subnet or Others, as ParseKey spells them.
// All of its racks have one depth.
type Table map[string]string

// Depth returns the depth of the table's racks.
func (t Table) Depth() int {
	for _, rack := range t {
		return Depth(rack)
	}
	return 1
}

// Fallback returns the rack of hosts that the table does not know.
func (t Table) Fallback() string {
	if rack, given := t[Others]; given {
		return rack
	}
	return Fallback(t.Depth())
}

// Match returns the key that places a host with these names and IPs: the first of them that
// has a row, or else the longest subnet. It is "" if there is none.
func (t Table) Match(names ...string) string {
	var addresses []netip.Addr
	for _, name := range names {
		key := Spell(name)
		if _, listed := t[key]; listed && key != Others {
			return key
		}
		if address, err := netip.ParseAddr(key); err == nil {
			addresses = append(addresses, address)
		}
	}
	for _, address := range addresses {
		for bits := address.BitLen() - 1; bits >= 0; bits-- {
			if key := netip.PrefixFrom(address, bits).Masked().String(); t[key] != "" {
				return key
			}
		}
	}
	return ""
}

// Resolve returns the rack of a host with these names and IPs. It asks no name server.
func (t Table) Resolve(names ...string) string {
	if key := t.Match(names...); key != "" {
		return t[key]
	}
	return t.Fallback()
}

// Keys returns all but Others, in order.
func (t Table) Keys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(key string) bool { return key == Others })
}

// String returns the file that the rack mapping class reads: a key and a rack on
// each line, and last the fallback.
func (t Table) String() string {
	var file strings.Builder
	for _, key := range t.Keys() {
		fmt.Fprintf(&file, "%s %s\n", key, t[key])
	}
	fmt.Fprintf(&file, "%s %s\n", Others, t.Fallback())
	return file.String()
}
