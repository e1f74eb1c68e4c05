// Package volumefiles writes addresses into a listener volume:
//
//	addresses/<address>/address
//	addresses/<address>/ports/<name>
//	addresses/<address>/env
//	default-address -> addresses/<the first address>
//
// Everything arrives by rename, so a reader sees the old or the new and never a part. The
// pod can write to the directory too, so nothing that is found there is trusted.
package volumefiles

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"k8s.io/apimachinery/pkg/util/validation"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
)

const (
	addressesDir = "addresses"
	defaultLink  = "default-address"
	// No pattern that a reader has for addresses or ports matches these.
	scratchFile = "..file"
	scratchDir  = "..address"
)

// Check refuses addresses that are not safe as the names of files and as words of a shell.
func Check(addresses []listeners.IngressAddress) error {
	if len(addresses) == 0 {
		return errors.New("there is no address")
	}
	for _, address := range addresses {
		ip, err := netip.ParseAddr(address.Address)
		hostname := strings.ReplaceAll(strings.TrimSuffix(strings.ToLower(address.Address), "."), "_", "a")
		if (err != nil || ip.Zone() != "") && len(validation.IsDNS1123Subdomain(hostname)) > 0 {
			return fmt.Errorf("%q is neither a host name nor an IP address", address.Address)
		}
		for name := range address.Ports {
			if len(validation.IsDNS1123Label(name)) > 0 {
				return fmt.Errorf("%q is not the name of a port", name)
			}
		}
	}
	return nil
}

// Write publishes addresses, and touches no file that is right. It leaves those that it
// replaces for Sweep, because a reader may just have followed the link to one.
func Write(dir string, addresses []listeners.IngressAddress) error {
	if err := Check(addresses); err != nil {
		return err
	}
	return inside(dir, func(root *os.Root) error {
		if err := makeDir(root, addressesDir); err != nil {
			return err
		}
		for _, address := range addresses {
			if err := writeAddress(root, address); err != nil {
				return err
			}
		}
		target := path.Join(addressesDir, addresses[0].Address)
		if current, err := root.Readlink(defaultLink); err == nil && current == target {
			return nil
		}
		return replace(root, defaultLink, func() error { return root.Symlink(target, scratchFile) })
	})
}

// Sweep removes every address but those given.
func Sweep(dir string, addresses []listeners.IngressAddress) error {
	return inside(dir, func(root *os.Root) error {
		return removeOthers(root, addressesDir, func(name string) bool {
			return slices.ContainsFunc(addresses, func(address listeners.IngressAddress) bool { return address.Address == name })
		})
	})
}

func inside(dir string, work func(*os.Root) error) error {
	root, err := os.OpenRoot(dir)
	if err == nil {
		err = errors.Join(work(root), root.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write the addresses in %s: %w", dir, err)
	}
	return nil
}

func writeAddress(root *os.Root, address listeners.IngressAddress) error {
	dir := path.Join(addressesDir, address.Address)
	if isDir(root, dir) {
		return fill(root, dir, address)
	}
	if err := errors.Join(root.RemoveAll(scratchDir), root.RemoveAll(dir), makeDir(root, scratchDir)); err != nil {
		return err
	}
	if err := fill(root, scratchDir, address); err != nil {
		return err
	}
	return root.Rename(scratchDir, dir)
}

func fill(root *os.Root, dir string, address listeners.IngressAddress) error {
	ports := path.Join(dir, "ports")
	if err := makeDir(root, ports); err != nil {
		return err
	}
	for name, number := range address.Ports {
		if err := writeFile(root, path.Join(ports, name), strconv.Itoa(int(number))); err != nil {
			return err
		}
	}
	return errors.Join(
		removeOthers(root, ports, func(name string) bool { _, wanted := address.Ports[name]; return wanted }),
		writeFile(root, path.Join(dir, "address"), address.Address),
		writeFile(root, path.Join(dir, "env"), environment(address)))
}

// environment is the whole address as a shell reads it, so one read cannot straddle a change.
func environment(address listeners.IngressAddress) string {
	var text strings.Builder
	fmt.Fprintf(&text, "export POD_ADDRESS='%s'\n", address.Address)
	for _, port := range slices.Sorted(maps.Keys(address.Ports)) {
		name := strings.ToUpper(strings.ReplaceAll(port, "-", "_"))
		if name[0] <= '9' {
			name = "_" + name
		}
		endpoint, _ := address.HostPort(port)
		fmt.Fprintf(&text, "export %s_PORT='%d'\nexport %s_ENDPOINT='%s'\n", name, address.Ports[port], name, endpoint)
	}
	return text.String()
}

func isDir(root *os.Root, name string) bool {
	found, err := root.Lstat(name)
	return err == nil && found.IsDir()
}

func makeDir(root *os.Root, name string) error {
	if isDir(root, name) {
		return nil
	}
	if err := errors.Join(root.RemoveAll(name), root.Mkdir(name, 0o755)); err != nil {
		return err
	}
	return root.Chmod(name, 0o755) // whatever the umask
}

// open does not wait for the other end of a named pipe.
func open(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func holds(root *os.Root, name, content string) bool {
	file, err := open(root, name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	if found, err := file.Stat(); err != nil || !found.Mode().IsRegular() {
		return false
	}
	found, err := io.ReadAll(io.LimitReader(file, int64(len(content))+1))
	return err == nil && string(found) == content
}

func writeFile(root *os.Root, name, content string) error {
	if holds(root, name, content) {
		return nil
	}
	return replace(root, name, func() error {
		file, err := root.OpenFile(scratchFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = file.WriteString(content)
		return errors.Join(err, file.Chmod(0o644), file.Close())
	})
}

// replace moves what create makes at scratchFile to name.
func replace(root *os.Root, name string, create func() error) error {
	if err := root.RemoveAll(scratchFile); err != nil {
		return err
	}
	if err := create(); err != nil {
		return err
	}
	if isDir(root, name) {
		if err := root.RemoveAll(name); err != nil {
			return err
		}
	}
	return root.Rename(scratchFile, name)
}

func removeOthers(root *os.Root, name string, keep func(string) bool) error {
	dir, err := open(root, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	entries, err := dir.Readdirnames(0)
	err = errors.Join(err, dir.Close())
	for _, entry := range entries {
		if keep(entry) {
			continue
		}
		// Out of sight first, so that nobody finds half of an address.
		if err := errors.Join(root.RemoveAll(scratchDir), root.Rename(path.Join(name, entry), scratchDir), root.RemoveAll(scratchDir)); err != nil {
			return err
		}
	}
	return err
}
