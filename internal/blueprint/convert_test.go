package blueprint

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"howdah.dev/howdah/internal/builtin"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/render"
)

var builtIn = sync.OnceValues(builtin.Services)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func convert(t *testing.T, site Site, blueprint, template string) (Conversion, *spec.File) {
	t.Helper()
	converted, err := Convert(site, "lake", []byte(blueprint), []byte(template))
	if err != nil {
		t.Fatal(err)
	}
	file := spec.Parse(converted.File)
	if err := file.Err(); err != nil {
		t.Fatalf("%v in:\n%s", err, converted.File)
	}
	return converted, file
}

// why returns the reason for which something is listed, or "".
func (c Conversion) why(what string) string {
	for _, omission := range c.Omissions {
		if slices.Contains(omission.What, what) {
			return omission.Why
		}
	}
	return ""
}

// hdfs returns a blueprint with the host groups m and w, and the given configurations for all hosts and for w.
func hdfs(all, workers string) string {
	return `{"Blueprints": {"stack_name": "HDP", "stack_version": "3.1"}, "configurations": [` + all + `], "host_groups": [
		{"name": "m", "components": [{"name": "NAMENODE"}]}, {"name": "w", "components": [{"name": "DATANODE"}], "configurations": [` + workers + `]}]}`
}

func hosts(all, workers string) string {
	return `{"configurations": [` + all + `], "host_groups": [{"name": "m", "hosts": [{"fqdn": "m1"}]},
		{"name": "w", "hosts": [{"fqdn": "w1"}, {"fqdn": "w2"}], "configurations": [` + workers + `]}]}`
}

func TestEveryKeyIsInTheFileOrListed(t *testing.T) {
	blueprint, template := must(os.ReadFile("testdata/ha-blueprint.json")), must(os.ReadFile("testdata/ha-template.json"))
	site := Offline(must(builtIn()))
	converted, file := convert(t, site, string(blueprint), string(template))
	read, _, err := newConverter(site, blueprint)
	if err != nil {
		t.Fatal(err)
	}
	for _, given := range read.settings {
		kept := slices.ContainsFunc(must(builtIn()), func(service *pack.Service) bool {
			name, _, _ := Translate(service, given.name(), given.value)
			configType, key, _ := strings.Cut(name, "/")
			return file.Services[service.Name].Config[configType][key] != ""
		})
		if listed := converted.why(given.name())+converted.why("all of "+given.configType) != ""; kept == listed {
			t.Errorf("%s is in the file: %t, and listed: %t", given.name(), kept, listed)
		}
	}
	for what, why := range map[string]string{
		"METRICS_MONITOR": "no enabled pack", "HDFS_CLIENT": "howdah run", "blueprint: settings": "restarts", "the stack HDP/3.1": "HOWDAH/1.0",
		"core-site/fs.defaultFS": "named after the cluster", "hdfs-site/dfs.namenode.kerberos.principal": "Kerberos",
		"yarn-site/yarn.scheduler.maximum-allocation-vcores": "placeholder", "the properties_attributes of core-site": "final",
	} {
		if !strings.Contains(converted.why(what), why) || !strings.Contains(string(converted.File), what) {
			t.Errorf("%s is listed for %q, want %q and a comment", what, converted.why(what), why)
		}
	}
	equal(t, "the NameNodes", file.Services["hdfs"].Components["namenode"].Hosts, []string{"m1", "w3"})
	equal(t, "the history server", file.Services["yarn"].Components["historyserver"].Hosts, []string{"w3"})
	equal(t, "hdfs-env", file.Services["hdfs"].Config["hdfs-env"], map[string]string{
		"namenode_heap_mb": "2048", "datanode_heap_mb": "1024", "journalnode_heap_mb": "1024",
		"namenode_rpc_port": "8020", "namenode_http_port": "50070", "datanode_data_port": "50010", "journalnode_http_port": "8480",
	})
	equal(t, "the workers", file.Hosts[2], spec.HostEntry{
		Name: "w[1-2]", Rack: "/r1", Labels: map[string]string{"host_group": "workers"}, DataDirs: []string{"/grid/0", "/grid/1"},
	})
	if shown := fmt.Sprint(string(converted.File), converted.Omissions); strings.Contains(shown, "hunter2") {
		t.Errorf("a password is in %s", shown)
	}
	equal(t, "the secrets", converted.Secrets, []Secret{{
		Name: "hdfs.core-site.fs.s3a.secret.key", Env: "HDFS_CORE_SITE_FS_S3A_SECRET_KEY", From: "blueprint: core-site/fs.s3a.secret.key", Value: "s3-hunter2",
	}})
}

func TestLaterConfigWins(t *testing.T) {
	_, file := convert(t, Offline(must(builtIn())),
		hdfs(`{"core-site": {"a": 1, "b": 1, "c": 1, "d": 1}}, {"hdfs-env": {"namenode_heap_mb": 100}}`, `{"core-site": {"c": 3, "d": 3}}`),
		hosts(`{"core-site": {"properties": {"b": 2, "c": 2, "d": 2}}}, {"hadoop-env": {"namenode_heapsize": "200m"}}`,
			`{"core-site": {"d": 4.10, "e": "%HOSTGROUP::w%:2181,%HOSTGROUP::m%/x"}}`))
	equal(t, "the config", file.Services["hdfs"].Config, render.Config{"core-site": {"a": "1", "b": "2", "c": "2", "d": "2"}, "hdfs-env": {"namenode_heap_mb": "200"}})
	equal(t, "the group's", file.Services["hdfs"].Groups[0].Config, render.Config{"core-site": {"c": "3", "d": "4.10", "e": "w1:2181,w2:2181,m1/x"}})
}

func TestTextStaysText(t *testing.T) {
	_, file := convert(t, Offline(must(builtIn())),
		hdfs(`{"core-site": {"a": " x: #y\n\t'z' ", "b": "", "c": "null"}}, {"odd\nname: x": {"k": "v"}}`, ""), hosts("", ""))
	equal(t, "the values", file.Services["hdfs"].Config["core-site"], map[string]string{"a": " x: #y\n\t'z' ", "b": "", "c": "null"})
}

func TestFilesReadAsPeopleSaveThem(t *testing.T) {
	site, blueprint := Offline(must(builtIn())), hdfs(`{"core-site": {"a": "é"}}`, "")
	clean, _ := convert(t, site, blueprint, hosts("", ""))
	for _, saved := range []string{
		"\ufeff" + strings.ReplaceAll(blueprint, "\n", "\r\n") + "\r\n",
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(blueprint)),
	} {
		converted, _ := convert(t, site, saved, hosts("", ""))
		equal(t, "the file", string(converted.File), string(clean.File))
	}
}

func TestDataDirectoriesBecomeDisks(t *testing.T) {
	for dirs, want := range map[string][]string{
		"/hadoop/hdfs/data":                        nil,
		"/data/1/dfs/dn, /data/2/dfs/dn/":          {"/data/1", "/data/2"},
		"/hadoop/d1/hdfs/data,/hadoop/d2/hdfs/x":   {"/hadoop/d1", "/hadoop/d2"},
		"/mnt/hdfs/1,/mnt/hdfs/2":                  {"/mnt/hdfs/1", "/mnt/hdfs/2"},
		"[DISK]/mnt/a,file:///mnt/b/hadoop/blocks": {"/mnt/a", "/mnt/b"},
	} {
		_, file := convert(t, Offline(must(builtIn())), hdfs(`{"hdfs-site": {"dfs.datanode.data.dir": "/other"}}`, `{"hdfs-site": {"dfs.datanode.data.dir": "`+dirs+`"}}`), hosts("", ""))
		equal(t, "the master's disks", file.Hosts[0].DataDirs, nil)
		equal(t, "the disks for "+dirs, file.Hosts[1].DataDirs, want)
	}
}

func TestACountTakesFreeHostsThatFit(t *testing.T) {
	site := Offline(must(builtIn()))
	site.Offline, site.Hosts = false, []Host{{Name: "a", CPUs: 8, Free: true}, {Name: "b", CPUs: 8}, {Name: "c", CPUs: 2, Free: true}, {Name: "d", CPUs: 16, Free: true}}
	const template = `{"host_groups": [{"name": "m", "host_count": 1}, {"name": "w", "host_count": "2", "host_predicate": "Hosts/cpu_count>4"}]}`
	_, file := convert(t, site, hdfs("", ""), template)
	var groups []string
	for _, host := range file.Members {
		groups = append(groups, host.Name+" in "+host.Labels["host_group"])
	}
	equal(t, "the hosts", groups, []string{"c in m", "a in w", "d in w"})

	for from, want := range map[[2]string]string{{`"2"`, "3"}: "2 of the hosts", {"cpu_count", "cpus"}: "no Hosts/cpus", {">4", ""}: "cannot read the predicate"} {
		if _, err := Convert(site, "lake", []byte(hdfs("", "")), []byte(strings.Replace(template, from[0], from[1], 1))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAScriptedServiceKeepsItsNamesAndClients(t *testing.T) {
	queue := pack.FromMetainfo(&metainfo.Definition{
		Service: metainfo.Service{Name: "QUEUE", Components: []metainfo.Component{
			{Name: "QUEUE_BROKER", Category: metainfo.Master, Cardinality: "1+"}, {Name: "QUEUE_CLIENT", Category: metainfo.Client, Cardinality: "0+"},
			{Name: "QUEUE_MIRROR", Category: metainfo.Slave, Cardinality: "0+"},
		}},
		Config: map[string]metainfo.Config{"queue-env": {Properties: []metainfo.Property{{Name: "pin", Types: []string{"PASSWORD"}}, {Name: "home"}}}},
	})
	site := Site{Offline: true, Services: func(stack string) ([]*pack.Service, error) {
		return map[string][]*pack.Service{"GENERIC/1.0": {queue}, "HOWDAH/1.0": must(builtIn())}[stack], nil
	}}
	converted, file := convert(t, site, `{"Blueprints": {"stack_name": "GENERIC", "stack_version": "1.0"}, "configurations": [{"queue-env": {"home": "{{root}}/q"}}],
		"host_groups": [{"name": "m", "components": [{"name": "QUEUE_BROKER"}, {"name": "QUEUE_CLIENT"}]}, {"name": "w", "components": [{"name": "QUEUE_CLIENT"}]}]}`,
		strings.Replace(hosts("", ""), "{", `{"default_password": "hunter22", `, 1))
	equal(t, "the stack", file.Stack, "GENERIC/1.0")
	equal(t, "the service", file.Services["queue"], spec.Service{
		Components: map[string]spec.Component{
			"queue_broker": {Selector: spec.Selector{Hosts: []string{"m1"}}}, "queue_client": {Selector: spec.Selector{Hosts: []string{"m1", "w[1-2]"}}}, "queue_mirror": {Count: new(0)},
		},
		Config: render.Config{"queue-env": {"home": "{{root}}/q", "pin": "{{secret.default-password}}"}},
	})
	equal(t, "the default password", converted.Secrets[0].Value, "hunter22")
	equal(t, "the omissions", converted.Omissions, nil)
}

func TestMemoryIsNoDisk(t *testing.T) {
	blueprint := hdfs(`{"hdfs-site": {"dfs.datanode.data.dir": "[SSD]/grid/0/hdfs,[RAM_DISK]/mnt/tmpfs"}}`, "")
	converted, file := convert(t, Offline(must(builtIn())), blueprint, hosts("", ""))
	equal(t, "the workers' disks", file.Hosts[1].DataDirs, []string{"/grid/0"})
	equal(t, "it is listed", converted.why("the storage types in hdfs-site/dfs.datanode.data.dir") != "", true)
}

func TestWhatWouldSurpriseIsAnObjection(t *testing.T) {
	for _, pair := range [][2]string{
		{hdfs(`{"core-site": {"hadoop.security.authentication": "kerberos"}}`, ""), hosts("", "")},
		{hdfs("", ""), strings.Replace(hosts("", ""), "{", `{"security": {"type": "KERBEROS"}, `, 1)},
		{hdfs("", ""), strings.Replace(hosts("", ""), "{", `{"provision_action": "INSTALL_ONLY", `, 1)},
		{hdfs(`{"core-site": {"fs.s3a.secret.key": "admin"}}`, ""), hosts("", "")},
	} {
		converted, _ := convert(t, Offline(must(builtIn())), pair[0], pair[1])
		equal(t, "objections", len(converted.Objections), 1)
		equal(t, "omissions beside the stack's", len(converted.Omissions), 2)
	}
}

func TestMistakesNameTheirPlace(t *testing.T) {
	blueprint, template := hdfs("", ""), hosts("", "")
	edit := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for want, pair := range map[string][2]string{
		"the blueprint: line 2 is not JSON":                    {edit(blueprint, `"m",`, `"m"`), template},
		"the template: its JSON is cut short":                  {blueprint, template[:40]},
		"the template: it is empty":                            {blueprint, " \n"},
		"something follows the JSON":                           {blueprint + "}", template},
		"the blueprint comes first":                            {template, blueprint},
		"host_groups[0].components: it must be a list":         {edit(blueprint, `[{"name": "NAMENODE"}]`, `"NAMENODE"`), template},
		`another host group is called "m"`:                     {edit(blueprint, `"w"`, `"m"`), template},
		`host_groups[1]: the blueprint has no host group "ww"`: {blueprint, edit(template, `"w"`, `"ww"`)},
		"host_groups[0].hosts[0].fqdn: it is missing":          {blueprint, edit(template, "fqdn", "name")},
		"W1. is already in the host group w":                   {blueprint, edit(template, "w2", "W1.")},
		`"w[1-9]" is not a host's name`:                        {blueprint, edit(template, "w2", "w[1-9]")},
		"the rack_info of m1":                                  {blueprint, edit(template, `"m1"`, `"m1", "rack_info": "/a b"`)},
		"name a server":                                        {blueprint, edit(template, `"hosts": [{"fqdn": "m1"}]`, `"host_count": 1`)},
		"NAMENODE can have at most 2":                          {edit(blueprint, `"DATANODE"}`, `"DATANODE"}, {"name": "NAMENODE"}`), template},
		`core-site/a: the blueprint has no host group "x"`:     {hdfs(`{"core-site": {"a": "%HOSTGROUP::x%"}}`, ""), template},
		"template: hdfs-site/dfs.replication: dfs.replication": {blueprint, hosts(`{"hdfs-site": {"dfs.replication": "three"}}`, "")},
		"no enabled pack on HDP/3.1 or HOWDAH/1.0":             {strings.ReplaceAll(blueprint, "NODE", "THING"), template},
	} {
		_, err := Convert(Offline(must(builtIn())), "lake", []byte(pair[0]), []byte(pair[1]))
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
