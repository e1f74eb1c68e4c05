package mpack

import "fmt"

const (
	bundleFile  = "bundle.json"
	membersDir  = "mpacks"
	mostMembers = 256
)

// bundleIndex is a bundle.json.
type bundleIndex struct {
	header
	Packs []listedMember `json:"packs"`
}

type listedMember struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Path    string `json:"path"`
	Digest  string `json:"digest"`
	line    int
}

func tooManyMembers() *Error {
	return Errorf(UploadLimit, "the bundle has more than the limit of %d members", mostMembers)
}

func parseBundle(content []byte) (*bundleIndex, error) {
	var index bundleIndex
	d, err := decodeFile(bundleFile, content, &index, checkBundle)
	if d != nil && len(d.root.get("packs").items()) > mostMembers {
		return nil, tooManyMembers().At(bundleFile, d.root.get("packs").line)
	} else if err != nil {
		return nil, err
	}
	for i, written := range d.root.get("packs").items() {
		index.Packs[i].line = written.line
	}
	return &index, nil
}

func checkBundle(d *document) {
	releases, paths := map[string]bool{}, map[string]bool{}
	for _, member := range d.expectSome(d.root.get("packs")) {
		name, version := d.expect(member.get("name"), listedNameForm), d.expect(member.get("version"), listedVersionForm)
		if name != "" && version != "" {
			d.expectNew(member, name+"/"+version, releases)
		}
		file := d.expect(member.get("path"), pathForm)
		if _, ok := beneath(membersDir, file); file != "" && !ok {
			d.refuse(member.get("path"), "is %q, but must lie in %s/", file, membersDir)
		}
		d.expectNew(member.get("path"), file, paths)
		d.expect(member.get("digest"), digestForm)
	}
}

// listed returns what the index says of the file at a path.
func (b *bundleIndex) listed(path string) (listedMember, bool) {
	for _, member := range b.Packs {
		if member.Path == path {
			return member, true
		}
	}
	return listedMember{}, false
}

// check judges the file that m names by its digest, and by the pack or the problem found in it.
// A wrong digest comes first, since it explains any other problem.
func (m listedMember) check(digest string, p *Pack, problem error) error {
	switch {
	case digest != m.Digest:
		return Errorf(DigestMismatch, "the member %s has the digest %s, not %s", m.Path, digest, m.Digest).
			At(bundleFile, m.line).With("member", m.Path)
	case problem != nil:
		return inMember(m.Path, problem)
	case p.Manifest.Name != m.Name || p.Manifest.Version != m.Version:
		return Errorf(InvalidReceipt, "the member %s is listed as %s/%s, but its manifest says %s", m.Path, m.Name, m.Version, p.ID()).
			At(bundleFile, m.line).With("member", m.Path)
	}
	return nil
}

// inMember makes refusals say which member of a bundle they are about.
func inMember(path string, err error) error {
	return eachRefusal(err, func(refusal *Error) {
		refusal.With("member", path).Message += fmt.Sprintf(" (in the bundle's member %s)", path)
	})
}
