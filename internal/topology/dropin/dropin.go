// Package dropin writes a topology in the forms that a Hadoop without Howdah can use.
package dropin

import (
	"archive/zip"
	"bytes"
	_ "embed" // for the script
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/topology"
	"howdah.dev/howdah/internal/topology/rackfile"
)

//go:embed topology.sh
var program string

// Script returns a program for net.topology.script.file.name that needs only sh and awk.
func Script(table topology.Table) []byte {
	var script bytes.Buffer
	filed := map[string][]string{}
	for _, key := range table.Keys() {
		heading := "ending ." + ending(asJava(key))
		if topology.IsSubnet(key) {
			heading = otherRows
		}
		filed[heading] = append(filed[heading], asJava(key)+" "+table[key])
	}
	filed[otherRows] = append(filed[otherRows], topology.Others+" "+table.Fallback())
	fmt.Fprintf(&script, "%s\n%s\n", program, rackfile.RowsFollow)
	for _, heading := range slices.Sorted(maps.Keys(filed)) {
		fmt.Fprintf(&script, "# %s\n%s\n", heading, strings.Join(filed[heading], "\n"))
	}
	return script.Bytes()
}

// otherRows heads those that the script reads one by one.
const otherRows = "other rows"

// ending returns the last two digits in a name, as the script's function does.
func ending(name string) string {
	digits := strings.Join(strings.FieldsFunc(name, func(c rune) bool { return c < '0' || c > '9' }), "")
	return digits[max(len(digits)-2, 0):]
}

// asJava writes an IPv6 address as Hadoop asks for it: in eight groups, without leading zeros.
func asJava(key string) string {
	address, err := netip.ParseAddr(key)
	if err != nil || address.Is4() {
		return key
	}
	groups, raw := make([]string, 8), address.As16()
	for i := range groups {
		groups[i] = fmt.Sprintf("%x", int(raw[2*i])<<8|int(raw[2*i+1]))
	}
	return strings.Join(groups, ":")
}

// widestSpelledOut is the most host bits of a subnet whose every address gets a row in a TableMapping file.
const widestSpelledOut = 12

// TableMapping returns a file for Hadoop's class of that name, and says what that cannot express.
func TableMapping(table topology.Table) (content []byte, losses []string) {
	rows := topology.Table{}
	for _, key := range table.Keys() {
		subnet, err := netip.ParsePrefix(key)
		switch {
		case err != nil:
			rows[key] = table[key]
		case subnet.Addr().BitLen()-subnet.Bits() > widestSpelledOut:
			losses = append(losses, fmt.Sprintf("TableMapping has no subnets, and %s is too large to spell out, so it is left out", key))
		default:
			for address := subnet.Addr(); subnet.Contains(address); address = address.Next() {
				rows[address.String()] = table.Resolve(address.String())
			}
		}
	}
	var file bytes.Buffer
	file.WriteString("# Written by `howdah racks export`, for Hadoop's net.topology.table.file.name.\n")
	for _, key := range rows.Keys() {
		fmt.Fprintf(&file, "%s %s\n", asJava(key), rows[key])
	}
	if table.Fallback() != topology.DefaultRack {
		losses = append(losses, fmt.Sprintf("TableMapping puts unknown hosts in %s, and not in %s", topology.DefaultRack, table.Fallback()))
	}
	return file.Bytes(), losses
}

// Jar packs the mapping classes, which it finds in a tree of compiled ones.
func Jar(classes fs.FS) ([]byte, error) {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for _, class := range []string{"RackMapping", "YarnRackMapping"} {
		name := path.Join("dev/howdah/hadoop", class+".class")
		content, err := fs.ReadFile(classes, name)
		if err != nil {
			return nil, err
		}
		entry, err := archive.Create(name)
		if err == nil {
			_, err = entry.Write(content)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return jar.Bytes(), err
}
