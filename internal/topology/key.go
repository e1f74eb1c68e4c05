package topology

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
)

var (
	hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_.-]{0,252}$`)
	ipRange  = regexp.MustCompile(`^[\d.-]+$`)
	// addressLike takes in misspelled addresses too, which must not pass for names.
	addressLike = regexp.MustCompile(`^(\d+(\.\d+){2,}\.?|\[?[0-9a-fA-F.]*(:[0-9a-fA-F.]*){2,}(%\S+)?\]?)(/[\d.]*)?$`)
)

// LooksLikeAddress reports whether a text is an IP or a subnet, or is meant to be one.
func LooksLikeAddress(text string) bool { return addressLike.MatchString(text) }

// IsSubnet reports whether a key is one.
func IsSubnet(key string) bool { return strings.Contains(key, "/") }

// IsName reports whether a key is a host's name.
func IsName(key string) bool { return key != Others && !LooksLikeAddress(key) }

// Spell writes a name or an IP as a table's keys do.
func Spell(name string) string {
	name = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".")
	if address, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return address.WithZone("").Unmap().String()
	}
	return name
}

// ParseKey reads a host's name, an IP, a subnet or Others.
func ParseKey(text string) (string, error) {
	key := Spell(text)
	switch _, notIP := netip.ParseAddr(key); {
	case key == Others || notIP == nil:
		return key, nil
	case LooksLikeAddress(key) && IsSubnet(key):
		return parseSubnet(key)
	case LooksLikeAddress(key):
		return "", fmt.Errorf("%q is not an IP: write it as in 10.0.1.5 or 2001:db8::5, without leading zeros", text)
	case ipRange.MatchString(key):
		return "", fmt.Errorf("%q is neither a name nor an IP; write several IPs as in 10.0.1.[1-20] or 10.0.1.0/24", text)
	case !hostName.MatchString(key):
		return "", fmt.Errorf("%.80q is not a host's name, an IP or a subnet", text)
	}
	return key, nil
}

func parseSubnet(text string) (string, error) {
	subnet, err := netip.ParsePrefix(text)
	switch {
	case err != nil || subnet.Addr().Is4In6():
		return "", fmt.Errorf("%q is not a subnet: write it as in 10.0.1.0/24 or 2001:db8::/64", text)
	case subnet.IsSingleIP():
		return subnet.Addr().String(), nil
	case subnet != subnet.Masked():
		return "", fmt.Errorf("%s could be one host or its subnet: write %s or %s", text, subnet.Addr(), subnet.Masked())
	}
	return subnet.String(), nil
}
