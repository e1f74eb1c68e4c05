package mpack

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// fromMacOS reports whether the Finder or the tar of macOS made a file or directory of that name.
func fromMacOS(name string) bool {
	return name == "__MACOSX" || name == ".DS_Store" || strings.HasPrefix(name, "._")
}

// isStray reports whether a file was left in an older pack by macOS, by Python or by an Ambari server.
func isStray(file string) bool {
	parts, base := strings.Split(file, "/"), path.Base(file)
	if base == "archive.zip" {
		// Further down in package/, it is the author's own.
		return !strings.Contains(path.Dir(file), "/package/")
	}
	return slices.ContainsFunc(parts, fromMacOS) || path.Ext(base) == ".pyc" || path.Ext(base) == ".pyo" || slices.Contains(generated, base)
}

// olderPack leaves the stray files out of the index. They stay in the archive, whose bytes never change.
func (c *contents) olderPack(r *olderReader) (*Pack, error) {
	p, strays := &Pack{}, slices.Clone(c.beside)
	for _, file := range c.files {
		if isStray(file.Path) {
			strays = append(strays, file.Path)
		} else {
			p.Files = append(p.Files, file)
		}
	}
	if len(strays) > 0 {
		r.tellOf("", 0, "what macOS, Python or an Ambari server left behind is ignored: %s", listSome(strays))
	}
	p.Manifest = r.manifest(p)
	if err := r.err(); err != nil {
		return nil, err
	}
	canonical, err := Canonical(json.RawMessage(r.content))
	if err != nil {
		return nil, err
	}
	p.ManifestJSON, p.Older = string(canonical), r.result()
	if err := c.checkTargets(p, r.document); err != nil {
		return nil, err
	}
	return p, nil
}

// identify ties the index to its archive. Two builds that both lack a version thus stay two releases.
func (p *Pack) identify(digest string, size int64) {
	p.Digest, p.Size = digest, size
	if p.Older != nil && p.Older.Unversioned {
		p.Manifest.Version = NoVersion + "-" + digest[:12]
	}
}
