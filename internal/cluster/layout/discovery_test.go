package layout_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/wire"
)

func withExternalAddresses(world layout.World) layout.World {
	for name, facts := range world.Facts {
		ip := "192.0.2." + name[1:]
		facts.External = &wire.External{Address: name + ".public", Hostname: name + ".public", IP: ip, Bind: ip}
		world.Facts[name] = facts
	}
	return world
}

func TestAListenerClassChoosesWhatIsBoundAndPublished(t *testing.T) {
	world := withExternalAddresses(newWorld(t, "h[1-3]"))
	const file = `name: c
hosts: ["h[1-3]"]
listenerClasses:
  by-ip: {preferredAddressType: IP}
  public-ip: {address: external, preferredAddressType: IP}
  lb: {front: zk.example, frontPorts: {client: 443}}
  v6: {front: "2001:db8::1"}
  cluster-internal: {address: external}
services:
  zookeeper:
    listenerClass: `
	const internal, external = "h1.example:2181,h2.example:2181,h3.example:2181/", "h1.public:2181,h2.public:2181,h3.public:2181/"
	for _, row := range []struct{ class, bound, published, warning string }{
		{"by-ip", "10.0.0.1", "10.0.0.1:2181,10.0.0.2:2181,10.0.0.3:2181/", ""},
		{"external-unstable", "192.0.2.1", external, ""},
		{"public-ip", "192.0.2.1", "192.0.2.1:2181,192.0.2.2:2181,192.0.2.3:2181/", ""},
		{"lb", "10.0.0.1", "zk.example:443/", ""},
		{"v6", "10.0.0.1", "[2001:db8::1]:2181/", ""},
		{"cluster-internal", "192.0.2.1", external, ""},
		{"public-pi", "10.0.0.1", internal, `did you mean "public-ip"`},
		{`""`, "10.0.0.1", internal, "listenerClass is empty"},
		{"", "10.0.0.1", internal, "listenerClass is empty"},
	} {
		laid, err := build(world, file+row.class+"\n")
		must(t, err)
		config, warnings := fileOf(t, laid, "server@h1", "zoo.cfg")+fileOf(t, laid, "server@h1", "members"), strings.Join(laid.Warnings, "\n")
		if !strings.Contains(config, "clientPortAddress="+row.bound+"\n") || !strings.Contains(config, "=h2.example:2888:3888") {
			t.Errorf("%s: clients should reach %s, and peers the internal address:\n%s", row.class, row.bound, config)
		}
		if got := laid.Records["zookeeper"].Record["ZOOKEEPER"]; got != row.published {
			t.Errorf("%s publishes %s, want %s", row.class, got, row.published)
		}
		if !strings.Contains(warnings, row.warning) || row.warning == "" && warnings != "" {
			t.Errorf("%s warns %q, want %q", row.class, warnings, row.warning)
		}
	}
}

func TestAClaimKeepsItsPathUntilItLeavesTheFile(t *testing.T) {
	world := newWorld(t, "h1")
	file := func(claims, port string) string {
		return "name: c\nhosts: [h1]\nclaims: {" + claims + "}\nservices: {zookeeper: {config: {zoo.cfg: {clientPort: " + port + "}}}}\n"
	}
	const a, b = "a: {znode: zookeeper}", "b: {znode: c/zookeeper}"
	first := apply(t, &world, file(a+", "+b, "2181"))
	path := first.Records["a"].Record["ZOOKEEPER_CHROOT"]
	if !strings.HasPrefix(path, "/znode-") || path == first.Records["b"].Record["ZOOKEEPER_CHROOT"] {
		t.Fatalf("each claim needs a path of its own: %v", first.Records)
	}
	if got := apply(t, &world, file(a, "2999")).Records["a"].Record["ZOOKEEPER"]; got != "h1.example:2999"+path {
		t.Errorf("after the port has moved, the record has %s", got)
	}
	apply(t, &world, file("", "2999"))
	if apply(t, &world, file(a, "2999")).Records["a"].Record["ZOOKEEPER_CHROOT"] == path {
		t.Error("a claim that is made again has its old path")
	}
}

func TestAServiceReadsTheRecordOfAnotherCluster(t *testing.T) {
	world := newWorld(t, "h[1-2]")
	storage, err := build(world, "name: storage\nhosts: [h1]\nservices: {hdfs: {}}\n")
	must(t, err)
	world.Lookup = func(name discovery.Name) (layout.Published, error) { return storage.Records[name.Record], nil }
	compute, err := build(world, "name: compute\nhosts: [h2]\nservices: {yarn: {uses: {hdfs: storage/hdfs}}}\n")
	must(t, err)
	if got := properties(t, fileOf(t, compute, "nodemanager@h2", "core-site.xml"))["fs.defaultFS"]; got != "hdfs://storage" {
		t.Errorf("fs.defaultFS is %q", got)
	}
	if got := slices.Collect(maps.Keys(compute.Imports)); !slices.Equal(got, []string{"storage/hdfs"}) {
		t.Errorf("the imports are %v", got)
	}
}

func TestASecretIsGeneratedOnceAndRenderedAsAToken(t *testing.T) {
	world := newWorld(t, "h1")
	const file = "name: c\nhosts: [h1]\nsecrets: {s3: {generate: true}}\nservices:\n  hdfs: {config: {core-site: {fs.s3a.secret.key: '{{secret.s3}}'}}}\n"
	first, second := apply(t, &world, file), apply(t, &world, file)
	if !slices.Equal(first.Generated, []string{"s3"}) || len(second.Generated) > 0 || len(stale(first, second)) > 0 {
		t.Errorf("generated %v and then %v", first.Generated, second.Generated)
	}
	value := properties(t, fileOf(t, first, "namenode@h1", "core-site.xml"))["fs.s3a.secret.key"]
	if want := []string{first.Secrets["s3"]}; !slices.Equal(secret.IDs(value), want) || !slices.Equal(instances(first)["namenode@h1"].Secrets, want) {
		t.Errorf("the file has %q, want a token for %v", value, want)
	}
}

func TestMistakesInWiringAreToldOnTheirLine(t *testing.T) {
	world := newWorld(t, "h1")
	const head = "name: c\nhosts: [h1]\n"
	for rest, want := range map[string]string{
		"claims: {a: {znod: zookeeper}}\nservices: {zookeeper: {}}":                             `line 3: a "znod" cannot be claimed; did you mean "znode"`,
		"claims: {a: {znode: hdfs}}\nservices: {hdfs: {}}":                                      "line 3: the znode a needs a record of zookeeper here, not of hdfs",
		"claims: {a: {znode: zookeeper}, b: {znode: a}}\nservices: {zookeeper: {}}":             "line 3: a is a claim itself",
		"claims: {zookeeper: {znode: zookeeper}}\nservices: {zookeeper: {}}":                    "line 3: the service zookeeper already has a record",
		"claims: {a: {znode: zk}}\nrecords: {zk: {HOST: x}}\nservices: {}":                      "line 3: cannot claim a znode of c/zk",
		"records: {old: {../x: y}}\nservices: {}":                                               `line 3: "../x" cannot be a key`,
		"records: {old: {A: b}}\nservices: {yarn: {uses: {hdfs: old}}}":                         "line 4: cannot render",
		"services: {zookeeper: {listenerClass: external-unstable}}":                             "line 3: zookeeper needs an external address on h1",
		"services: {zookeeper: {listenerClass: external-stable}}":                               "line 3: on hosts, external-stable needs its fixed address",
		"listenerClasses: {lb: {front: 'x.example:443'}}\nservices: {}":                         "line 3: \"x.example:443\" is neither",
		"secrets: {db: {env: DB}}\nservices: {}":                                                "line 3: the secret db has no value yet, and DB is not set",
		"records: {old: {A: '{{secrets.db}}'}}\nsecrets: {db: {generate: true}}\nservices: {}":  "line 3: {{secrets.db}} would stay as it is; write {{secret.db}}",
		"records: {old: {A: '{{secret.bd}}'}}\nservices: {}":                                    `line 3: there is no secret "bd"`,
		"records: {old: {A: " + secret.Token("x", strings.Repeat("0", 32)) + "}}\nservices: {}": "line 3: this holds Howdah's own stand-in",
	} {
		if _, err := build(world, head+rest+"\n"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s\n got %v\nwant %s", rest, err, want)
		}
	}
}
