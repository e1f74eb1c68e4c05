package software

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
)

// Origin is where software comes from: an archive with a checksum, a Maven lock, or a directory of a pack.
type Origin struct {
	// URL is an http, https or file URL, or an absolute path on the server.
	URL string
	// Checksum is "sha256:HEX", "sha512:HEX" or the bare hex of either, in any case.
	Checksum string
	// Lock is the content of a Maven lock.
	Lock []byte
	// Jars, if set, is a directory that has the lock's jars by their SHA-256, so that Maven is not needed.
	Jars string `json:"-"`
	// Archive is the digest of a pack, and Dir lies in it. Whoever fetches it opens the pack as Files.
	Archive, Dir string
	Files        fs.FS `json:"-"`
}

// CheckArchive reports what is wrong with an archive's URL and checksum, without
// touching the network or the disk.
func CheckArchive(url, checksum string) error {
	if _, err := parseLocation(url); err != nil {
		return err
	}
	_, err := parseChecksum(checksum)
	return err
}

// parseLocation returns an http, https or file URL.
func parseLocation(text string) (*url.URL, error) {
	const forms = "give an http(s) URL, a file: URL or an absolute path on the server"
	if text == "" {
		return nil, errors.New("the archive has no URL; " + forms)
	}
	if filepath.IsAbs(text) {
		return &url.URL{Scheme: "file", Path: text}, nil
	}
	location, err := url.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the archive's URL is malformed: %w", withoutURL(err))
	}
	switch location.Scheme {
	case "http", "https":
		if location.Hostname() == "" {
			return nil, fmt.Errorf("the archive's URL %q names no host", display(location))
		}
	case "file":
		if (location.Host != "" && location.Host != "localhost") || !filepath.IsAbs(location.Path) {
			return nil, fmt.Errorf("the archive's URL %q is not an absolute path on the server; write it like file:///srv/hadoop.tar.gz", display(location))
		}
	default:
		return nil, fmt.Errorf("cannot fetch an archive from %q; %s", display(location), forms)
	}
	return location, nil
}

// display leaves out the parts of a URL that can hold secrets.
func display(location *url.URL) string {
	if location.Scheme == "file" && location.Host == "" && location.Path != "" {
		return location.Path
	}
	public := *location
	public.User, public.RawQuery, public.Fragment = nil, "", ""
	return public.String()
}

// withoutURL drops the whole URL, secrets included, that net/url and net/http quote.
func withoutURL(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}

type checksum struct {
	algorithm string
	hex       string
}

var algorithms = map[string]func() hash.Hash{"sha256": sha256.New, "sha512": sha512.New}

func parseChecksum(text string) (checksum, error) {
	const forms = "write sha256:HEX or sha512:HEX, with the value that the publisher gives"
	lower := strings.ToLower(strings.TrimSpace(text))
	if lower == "" {
		return checksum{}, errors.New("the archive has no checksum; " + forms)
	}
	algorithm, digits, named := strings.Cut(lower, ":")
	if !named {
		algorithm, digits = map[int]string{2 * sha256.Size: "sha256", 2 * sha512.Size: "sha512"}[len(lower)], lower
	}
	newHash, known := algorithms[algorithm]
	if !known {
		return checksum{}, fmt.Errorf("the checksum %q is neither SHA-256 nor SHA-512; %s", text, forms)
	}
	if want := 2 * newHash().Size(); len(digits) != want {
		return checksum{}, fmt.Errorf("the checksum %q has %d digits, but %s has %d", text, len(digits), algorithm, want)
	}
	if _, err := hex.DecodeString(digits); err != nil {
		return checksum{}, fmt.Errorf("the checksum %q is not hexadecimal", text)
	}
	return checksum{algorithm, digits}, nil
}

func (c checksum) String() string { return c.algorithm + ":" + c.hex }

// verify compares c with the sum that a hash of c's algorithm has reached.
func (c checksum) verify(sum hash.Hash) error {
	if found := (checksum{c.algorithm, hex.EncodeToString(sum.Sum(nil))}); found != c {
		return fmt.Errorf("%w: expected %s, found %s", ErrDigestMismatch, c, found)
	}
	return nil
}
