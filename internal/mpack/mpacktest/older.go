package mpacktest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"
)

// Older is the files of a pack from before Ambari 3.1, by their paths in its archive.
type Older map[string]string

// The directories of the service in NewOlder.
const (
	OlderCommon = "search/common-services/SEARCH/1.10.3-10/"
	OlderAddon  = "search/addon-services/SEARCH/1.10.3-10/"
)

// NewOlder returns the pack search-ambari.mpack, as made on a Mac. Its addon SEARCH is for
// HDP/2.6, and only extends a common service.
func NewOlder(version string) Older {
	return Older{
		"._search": "\x00\x05", "__MACOSX/search/._mpack.json": "\x00\x05", ".DS_Store": "\x00",
		"search/mpack.json": fmt.Sprintf(`{
"type": "full-release", "name": "search-ambari.mpack", "version": %q,
"branch": "UNKNOWN",
"prerequisites": {"min-ambari-version": "2.4.0.0", "max_ambari_version": "2.7", "max-ambari-version": ""},
"hooks": [{"name": "after-install", "type": "shell", "script": "hooks/link.sh"}],
"artifacts": [
{"name": "search.common", "type": "service-definitions", "source_dir": "common-services/"},
{"name": "search.addons", "type": "stack-addon-service-definitions", "source_dir": "addon-services", "service_versions_map": [
{"service_name": "SEARCH", "service_version": "1.10.3-10", "applicable_stacks": [{"stack_name": "HDP", "stack_version": "2.6"}]}]}]}`, version),
		"search/hooks/link.sh":      "exit 1\n",
		OlderAddon + "metainfo.xml": Metainfo("SEARCH", "<extends>common-services/SEARCH/1.10.3-10</extends>"),
		OlderCommon + "metainfo.xml": Metainfo("SEARCH", `<version>1.10.3-10</version>
<components><component><name>SEARCH_SERVER</name><category>MASTER</category><cardinality>1</cardinality>
<commandScript><script>scripts/server.py</script><scriptType>PYTHON</scriptType></commandScript></component></components>`),
		OlderCommon + "configuration/search-env.xml":   "<configuration><property><name>built</name><value>" + version + "</value></property></configuration>",
		OlderCommon + "configuration/._search-env.xml": "\x00\x05",
		OlderCommon + "package/archive.zip":            "PK",
		OlderCommon + "package/scripts/server.pyc":     "\x03\xf3",
		OlderCommon + "package/scripts/server.py": "from resource_management import Script\n\n" +
			"class Server(Script):\n  def start(self, env):\n    print('up')\n\nServer().execute()\n",
	}
}

// Metainfo describes a service. What is inside starts on line 2.
func Metainfo(service, inside string) string {
	return "<metainfo><services><service><name>" + service + "</name>\n" + inside + "</service></services></metainfo>"
}

// With returns the pack with one file added or replaced.
func (o Older) With(name, content string) Older {
	changed := maps.Clone(o)
	changed[name] = content
	return changed
}

// Archive returns the files just as they are, which a build would not.
func (o Older) Archive() []byte {
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	entries := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(o)) {
		must(entries.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(o[name]))}))
		_, err := entries.Write([]byte(o[name]))
		must(err)
	}
	must(entries.Close())
	must(compressor.Close())
	return archive.Bytes()
}
