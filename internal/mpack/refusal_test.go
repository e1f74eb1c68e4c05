package mpack

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"howdah.dev/howdah/internal/digest"
)

var smallLimits = Limits{CompressedBytes: 64 << 10, ExpandedBytes: 2 << 20, Entries: 20}

type badArchive struct {
	name    string
	archive []byte
	code    Code
	text    string
}

func numbered(n int, prefix string) []entry {
	entries := make([]entry, n)
	for i := range entries {
		entries[i] = regular(fmt.Sprint(prefix, i), "")
	}
	return entries
}

func flipped(content []byte, fromEnd int) []byte {
	content = bytes.Clone(content)
	content[len(content)-fromEnd] ^= 1
	return content
}

func declared(name string, size int64) entry {
	e := regular(name, "")
	e.Size = size
	return e
}

// badPacks are refused under smallLimits, alone and as the member of a bundle.
func badPacks() []badArchive {
	with := func(more ...entry) []byte { return archiveOf(packOf("p0", more...)...) }
	manifest := func(old, replacement string, more ...entry) []byte {
		return archiveOf(edited(packOf("p0", more...), old, replacement)...)
	}
	sound, start, end := with(), openTar(packOf("p0")...), plainTar()
	mebibyte := strings.Repeat("x", 1<<20)
	addon := func(stacks ...string) string {
		return `"stacks"}, {"name": "more", "type": "stack-addon-service-definitions", "source_dir": "addons", "service_versions_map": [
{"service_name": "A", "service_version": "1", "applicable_stacks": [{"stack_name": "S", "stack_version": "` +
			strings.Join(stacks, `"}, {"stack_name": "S", "stack_version": "`) + `"}]}]}`
	}
	all := []badArchive{
		{"compressed size", with(regular("a", noise(1, 65<<10))), UploadLimit, "larger than the limit of 64 KiB"},
		{"expanded size", with(regular("a", mebibyte), regular("b", mebibyte)), UploadLimit, `with "b" the files expand to more than the limit of 2.0 MiB`},
		{"largest size", compress(unclosedTar(regular("a", "a"), declared("b", 1<<63-1))), UploadLimit, `with "b"`},
		{"entries", with(numbered(19, "f")...), UploadLimit, "limit of 20 entries"},
		{"root entries", with(slices.Repeat([]entry{directory("./")}, 19)...), UploadLimit, "limit of 20 entries"},
		{"implied directories", with(regular("a"+strings.Repeat("/d", 500), ""), regular("b"+strings.Repeat("/d", 500), ""),
			regular("c"+strings.Repeat("/d", 500), "")), UploadLimit, "directories"},
		{"bytes of a symlink", with(regular("a", mebibyte), symlink("b", "a")), UploadLimit, `with "b"`},
		{"bytes of a hard link", with(regular("a", mebibyte), hardLink("b", "a")), UploadLimit, `with "b"`},
		{"bytes of a linked directory", with(regular("a/f", mebibyte), symlink("b", "a")), UploadLimit, `with "b/f"`},
		{"entries of a linked directory", with(append(numbered(9, "a/"), symlink("b", "a"))...), UploadLimit, "limit of 20 entries"},
		{"chain of extended headers", compress(bytes.Repeat(extendedHeader("comment="+mebibyte[:1<<19]), 5), start, end), UploadLimit, "headers"},
		{"padding in the tar", compress(start, make([]byte, 3<<20)), UploadLimit, "padding"},

		{"empty", nil, InvalidArchive, "cannot read the archive as a tar.gz"},
		{"zip", []byte("PK\x03\x04 and so on"), InvalidArchive, "not compressed with gzip"},
		{"plain tar", plainTar(packOf("p0")...), InvalidArchive, "not compressed with gzip"},
		{"gzip of text", compress([]byte(mebibyte[:2000])), InvalidArchive, "invalid tar header"},
		{"gzip of nothing", compress(), InvalidArchive, "cut short"},
		{"half a gzip", sound[:len(sound)/2], InvalidArchive, "cut short"},
		{"gzip without its trailer", sound[:len(sound)-8], InvalidArchive, "cut short"},
		{"wrong checksum", flipped(sound, 6), InvalidArchive, "checksum"},
		{"data after the gzip", append(bytes.Clone(sound), "more"...), InvalidArchive, "other data follows"},
		{"data after the tar", compress(start, end, plainTar(regular("hidden", "x"))), InvalidArchive, "other data follows"},
		{"tar without its end", compress(start), InvalidArchive, "cut short"},
		{"less data than declared", compress(start, unclosedTar(declared("a", 4096)), end), InvalidArchive, "cut short"},
		{"more data than declared", compress(start, unclosedTar(declared("a", 1)), []byte(mebibyte[:1024]), end), InvalidArchive, "invalid tar header"},
		{"repeated file", with(regular("./"+stackFile, "")), InvalidArchive, `"` + stackFile + `" is given twice`},
		{"repeated directory", with(directory("stacks/"), directory("stacks")), InvalidArchive, "given twice"},
		{"directory named as a file", with(regular("a", ""), directory("a/")), InvalidArchive, "given twice"},
		{"file named as a directory", with(regular("stacks", "")), InvalidArchive, "has other entries beneath it"},
		{"beneath a file", with(regular(stackFile+"/a", "")), InvalidArchive, "beneath the file"},
		{"character device", with(special(tar.TypeChar, "a", "")), InvalidArchive, "is a device"},
		{"block device", with(special(tar.TypeBlock, "a", "")), InvalidArchive, "is a device"},
		{"FIFO", with(special(tar.TypeFifo, "a", "")), InvalidArchive, "is a FIFO"},
		{"unknown type", compress(start, retyped('V', "a", ""), end), InvalidArchive, "has the type 'V'"},
		{"PAX sparse file", compress(start, extendedHeader("GNU.sparse.size=4096", "GNU.sparse.numblocks=1", "GNU.sparse.map=0,1"),
			plainTar(regular("a", "x"))), InvalidArchive, "sparse"},
		{"data on a directory", compress(start, retyped(tar.TypeDir, "a", "x"), end), InvalidArchive, "has data"},
		{"data on a symlink", compress(start, retyped(tar.TypeSymlink, "a", "x"), end), InvalidArchive, "has data"},
		{"data on a hard link", compress(start, retyped(tar.TypeLink, "a", "x"), end), InvalidArchive, "has data"},

		{"absolute symlink", with(symlink("a", "/stacks")), InvalidArchive, "absolute"},
		{"absolute hard link", with(hardLink("a", "/"+stackFile)), InvalidArchive, "absolute"},
		{"escaping symlink", with(symlink("stacks/a", "../../b")), InvalidArchive, "outside the archive"},
		{"escaping hard link", with(hardLink("stacks/a", "../mpack.json")), InvalidArchive, "outside the archive"},
		{"escape through a link", with(symlink("x/y/up", "../../stacks"), symlink("a", "x/y/up/../../b")), InvalidArchive, "outside the archive"},
		{"link out of the wrapper", archiveOf(wrapped("w/", packOf("p0", symlink("a", "..")))...), InvalidArchive, "holds the link"},
		{"dangling symlink", with(symlink("a", "b")), InvalidArchive, "not in the archive"},
		{"dangling hard link", with(hardLink("a", "b")), InvalidArchive, "not in the archive"},
		{"link through a file", with(symlink("a", "mpack.json/../stacks")), InvalidArchive, "not in the archive"},
		{"empty link", with(symlink("a", "")), InvalidArchive, "empty"},
		{"loop of links", with(symlink("a", "b"), symlink("b", "a")), InvalidArchive, "back to itself"},
		{"link to its directory", with(symlink("stacks/a", ".")), InvalidArchive, "holds the link"},
		{"directories that link each other", with(symlink("a/b", "../b"), symlink("b/a", "../a")), InvalidArchive, "holds the link"},
		{"hard link to a directory", with(hardLink("a", "stacks")), InvalidArchive, "hard link to a directory"},
		{"beneath a link", with(symlink("a", "stacks"), symlink("a/b", "S")), InvalidArchive, `beneath the link "a"`},
		{"link over entries", with(regular("a/b", ""), symlink("a", "stacks")), InvalidArchive, "has other entries beneath it"},

		{"no entries", archiveOf(), InvalidManifest, "needs an mpack.json"},
		{"no manifest", archiveOf(regular(stackFile, "")), InvalidManifest, "needs an mpack.json"},
		{"manifest too deep", archiveOf(wrapped("a/b/", packOf("p0"))...), InvalidManifest, "needs an mpack.json"},
		{"two top directories", archiveOf(append(wrapped("a/", packOf("p0")), directory("b"))...), InvalidManifest, `["a" "b"]`},
		{"two manifests", with(bundleOf(sound)[0]), InvalidManifest, "both"},
		{"linked manifest", archiveOf(regular("a", manifestOf("p0", "")), symlink(ManifestFile, "a")), InvalidManifest, "not a link"},
		{"large manifest", manifest("{", "{"+strings.Repeat(" ", 1<<20)), InvalidManifest, "larger than 1 MiB"},
		{"wrong manifest", manifest(`"1.0"`, `"1.0-beta"`), InvalidManifest, "mpack.json:2: version is"},
		{"newer manifest", manifest(`"schema_version": 1,`, `"schema_version": 2,`), UnsupportedSchema, "schema_version is 2"},
		{"missing directory", manifest(`: "stacks"}`, `: "other"}`), InvalidManifest, `mpack.json:3: artifacts[0].source_dir is "other"`},
		{"file for a directory", manifest(`: "stacks"}`, `: "mpack.json"}`), InvalidManifest, "source_dir"},
		{"no files", archiveOf(packOf("p0")[0], directory("stacks")), InvalidManifest, "at least one file"},
		{"missing addon", manifest(`"stacks"}`, addon("2"), regular("addons/A/2/f", "")), InvalidManifest, `"addons/A/1"`},
		{"missing script", manifest("]}", `], "hooks": [{"name": "after-install", "type": "shell", "script": "stacks", "timeout_seconds": 1, "idempotent": true}]}`),
			InvalidManifest, `hooks[0].script is "stacks", but the pack has no such file`},
		{"addon on too many stacks", manifest(`"stacks"}`, addon("2", "3", "4"), numbered(7, "addons/A/1/")...), UploadLimit, "once for each stack"},
		{"one target twice", manifest(`"stacks"}`, addon("1.0"), regular("addons/A/1/f", ""), regular("stacks/S/1.0/services/A/f", "")),
			ResourceConflict, "stacks/S/1.0/services/A/f is given twice"},
		{"a target beneath another", manifest(`"stacks"}`, addon("1.0"), regular("addons/A/1/f", ""), regular("stacks/S/1.0/services", ""),
			regular("stacks/S/1.0/services.txt", "")), ResourceConflict, "stacks/S/1.0/services is given twice"},
	}
	for _, name := range []string{"/a", "../a", "a/../b", "a//b", "a/./b", "././a", `a\b`, "c:a", "a\nb", "a\u0085", "caf\xe9", ".", strings.Repeat("a", 1025)} {
		all = append(all, badArchive{fmt.Sprintf("path %.9q", name), with(regular(name, "")), InvalidArchive, "must have a relative path"})
	}
	for _, name := range []string{"a.pyc", "archive.zip", ".hash", ".archive.sha256", ".resource-archive-digests.json"} {
		all = append(all, badArchive{name, with(regular("stacks/S/"+name, "")), InvalidManifest, "stacks/S/" + name + ": the artifact stacks may not hold"})
	}
	return all
}

func wantRefused(t *testing.T, limits Limits, archive []byte, code Code, texts ...string) {
	t.Helper()
	shelf := newShelf(t, limits)
	_, err := upload(shelf, archive)
	for _, text := range texts {
		wantRefusal(t, err, code, text)
	}
	wantNames(t, shelf, 0)
}

// layouts returns a bundle with its index first and last, and with and without a wrapper.
func layouts(entries []entry) [][]byte {
	last := append(slices.Clone(entries[1:]), entries[0])
	return [][]byte{archiveOf(entries...), archiveOf(last...), archiveOf(wrapped("./w/", entries)...), archiveOf(wrapped("w/", last)...)}
}

func TestBadPacksAreRefusedAndLeaveNothing(t *testing.T) {
	for _, bad := range badPacks() {
		t.Run(bad.name, func(t *testing.T) {
			wantRefused(t, smallLimits, bad.archive, bad.code, bad.text)
			if len(bad.archive) > int(smallLimits.CompressedBytes) {
				return
			}
			for _, bundle := range layouts(bundleOf(bad.archive)) {
				wantRefused(t, smallLimits, bundle, bad.code, bad.text, "member mpacks/p0.tar.gz")
			}
		})
	}
}

func TestBadBundlesAreRefusedAndLeaveNothing(t *testing.T) {
	packs := tinyPacks(mostMembers + 1)
	two := bundleOf(packs[:2]...)
	holding := func(count int, more ...entry) []entry {
		var archives [][]byte
		for i := range count {
			archives = append(archives, archiveOf(packOf(fmt.Sprint("p", i), more...)...))
		}
		return bundleOf(archives...)
	}
	for _, bad := range []struct {
		name    string
		entries []entry
		limits  Limits
		code    Code
		text    string
	}{
		{"257 members", bundleOf(packs...), Limits{}, UploadLimit, "256 members"},
		{"257 listed", bundleOf(packs...)[:2], Limits{}, UploadLimit, "256 members"},
		{"shared bytes", holding(2, regular("a", strings.Repeat("x", 1<<20))), smallLimits, UploadLimit, "member mpacks/p1.tar.gz"},
		{"shared entries", holding(5, numbered(18, "f")...), smallLimits, UploadLimit, "limit of 80 entries"},
		{"member that is compressed again", holding(1, regular("a", strings.Repeat(noise(1, 40<<10), 2))), smallLimits, UploadLimit, "64 KiB"},
		{"wrong digest", edited(two, digest.Of(packs[1]), digest.Of(nil)), Limits{}, DigestMismatch, "bundle.json:10: the member mpacks/p1.tar.gz has the digest"},
		{"damaged member", []entry{two[0], two[1], regular(two[2].Name, string(flipped(packs[1], 40)))}, Limits{}, DigestMismatch, "p1"},
		{"text for a member", []entry{two[0], two[1], regular(two[2].Name, "text")}, Limits{}, DigestMismatch, "p1"},
		{"other name", edited(two, `"p1"`, `"q"`), Limits{}, InvalidReceipt, "listed as q/1.0, but its manifest says p1/1.0"},
		{"other version", edited(two, `"1.0"`, `"1.0.0"`), Limits{}, InvalidReceipt, "listed as p0/1.0.0"},
		{"nested", bundleOf(archiveOf(two...)), Limits{}, InvalidManifest, "cannot hold another bundle"},
		{"no members", bundleOf(), Limits{}, InvalidManifest, "packs must not be empty"},
		{"missing member", two[:2], Limits{}, InvalidManifest, "no regular file mpacks/p1.tar.gz"},
		{"linked member", []entry{two[0], two[1], regular("mpacks/x", string(packs[1])), symlink(two[2].Name, "x")}, Limits{}, InvalidManifest, "no regular file"},
		{"member elsewhere", edited(two, "mpacks/p1", "other/p1"), Limits{}, InvalidManifest, "must lie in mpacks/"},
		{"repeated path", edited(two, "mpacks/p1", "mpacks/p0"), Limits{}, InvalidManifest, "packs[1].path repeats"},
		{"repeated release", edited(two, `"p1"`, `"p0"`), Limits{}, InvalidManifest, `repeats "p0/1.0"`},
		{"unknown key", edited(two, `"path"`, `"Path"`), Limits{}, InvalidManifest, "packs[0].Path is not a known key"},
		{"later schema", edited(two, ": 1,", ": 2,"), Limits{}, UnsupportedSchema, "bundle.json:2"},
	} {
		t.Run(bad.name, func(t *testing.T) {
			for _, bundle := range layouts(bad.entries) {
				wantRefused(t, bad.limits, bundle, bad.code, bad.text)
			}
		})
	}
}

func TestARefusalDoesNotWaitForTheRestOfTheBody(t *testing.T) {
	huge, filler := compress(unclosedTar(declared("huge", 2<<30))), regular("filler", noise(1, 1<<20))
	halfOf := func(entries []entry) []byte {
		archive := archiveOf(entries...)
		return archive[:len(archive)/2]
	}
	for _, bad := range []badArchive{
		{"declared size", huge, UploadLimit, "1.0 GiB"},
		{"declared size in a member", halfOf(append(bundleOf(huge)[1:], filler)), UploadLimit, "member"},
		{"bad path", halfOf([]entry{regular("../a", ""), filler}), InvalidArchive, "../a"},
		{"bad path in a member", halfOf(bundleOf(archiveOf(regular("../a", ""), filler))), InvalidArchive, "../a"},
		{"bad index", halfOf(append(bundleOf(), filler)), InvalidManifest, "packs"},
		{"wrong member", halfOf(append(edited(bundleOf(tinyPacks(1)...), `"p0"`, `"q"`), filler)), InvalidReceipt, "q/1.0"},
	} {
		t.Run(bad.name, func(t *testing.T) {
			body := io.MultiReader(bytes.NewReader(bad.archive), iotest.ErrReader(errors.New("read too far")))
			_, err := newShelf(t, Limits{}).Receive(t.Context(), body, ReceiveOptions{Digest: digest.Of(nil)})
			wantRefusal(t, err, bad.code, bad.text)
		})
	}
}

func TestLimitsAreInclusive(t *testing.T) {
	entries := packOf("p0", symlink("copy", stackFile))
	archive := archiveOf(entries...)
	exact := Limits{CompressedBytes: int64(len(archive)), ExpandedBytes: entries[0].Size + 2*entries[1].Size, Entries: 3}
	accepted(t, newShelf(t, exact), archive)
	for _, lower := range []func(*Limits){
		func(l *Limits) { l.CompressedBytes-- }, func(l *Limits) { l.ExpandedBytes-- }, func(l *Limits) { l.Entries-- },
	} {
		limits := exact
		lower(&limits)
		wantRefused(t, limits, archive, UploadLimit, "limit")
	}
}

func TestAManifestMayBeAsLargeAsItsLimit(t *testing.T) {
	entries := packOf("p0")
	padded := func(size int64) []byte {
		return archiveOf(edited(entries, "{", "{"+strings.Repeat(" ", int(size-entries[0].Size)))...)
	}
	accepted(t, newShelf(t, Limits{}), padded(1<<20))
	wantRefused(t, Limits{}, padded(1<<20+1), InvalidManifest, "larger than 1 MiB")
}
