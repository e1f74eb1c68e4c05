package doctor

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/packs"
)

// bare returns the options of a host that has never seen Howdah.
func bare(t *testing.T) Options {
	dir := t.TempDir()
	return Options{ConfigDir: dir + "/etc", DataDir: dir + "/agent", ServerDataDir: dir + "/server", Address: "127.0.0.1"}
}

func write(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), mode))
	check(t, os.Chmod(path, mode))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// want looks for a finding, which must say what to do unless all is well.
func want(t *testing.T, findings []Finding, severity Severity, text string) {
	t.Helper()
	if !slices.ContainsFunc(findings, func(f Finding) bool {
		return f.Severity == severity && strings.Contains(f.Message, text) && (f.Hint == "") == (severity == OK)
	}) {
		t.Errorf("no %s says %q: %+v", severity, text, findings)
	}
}

func TestSettingsAreReadAsSystemdReadsThem(t *testing.T) {
	for _, content := range []string{
		"#HOWDAH_FLAGS=--server old:1\nHOWDAH_FLAGS=--server a:1 --server=b:2\n",
		"\ufeffHOWDAH_FLAGS=\"--server a:1 --server b:2\"\r\nEMPTY=\r\n",
		"  HOWDAH_FLAGS = '--server a:1 \\\n --server b:2'  ",
	} {
		file := filepath.Join(t.TempDir(), "agent.env")
		write(t, file, content, 0o600)
		if got := readSettings(file).flags("server"); !slices.Equal(got, []string{"a:1", "b:2"}) {
			t.Errorf("%q names the servers %q", content, got)
		}
	}
}

func TestACredentialThatOthersCanReadIsFound(t *testing.T) {
	file := filepath.Join(t.TempDir(), "server.env")
	write(t, file, "HOWDAH_DATABASE=postgres://howdah:tusks@db/howdah\n", 0o644)
	want(t, readSettings(file).checkFile(), Problem, "every user can read")
	write(t, file, "HOWDAH_FLAGS=--database postgres://howdah:tusks@db/howdah\n", 0o600)
	want(t, readSettings(file).checkFile(), Warning, "given in a flag")
	write(t, file, "#HOWDAH_JOIN_TOKEN=x\nHOWDAH_DATABASE=postgres://howdah@db/howdah\n", 0o644)
	if findings := readSettings(file).checkFile(); len(findings) > 0 {
		t.Errorf("a file without credentials gives %+v", findings)
	}
}

func TestTheClockIsComparedWithEachServer(t *testing.T) {
	serve := func(ahead time.Duration) *httptest.Server {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodHead && r.Header.Get("Authorization") != "" {
				t.Error("a token went to a server that was not verified")
			}
			w.Header().Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
		}))
		t.Cleanup(server.Close)
		return server
	}
	right, fast, slow, gone := serve(0), serve(time.Hour), serve(-time.Hour), serve(0)
	gone.Close()
	address := func(server *httptest.Server) string { return server.Listener.Addr().String() }

	options := bare(t)
	var err error
	options.API, err = client.New(client.Config{Server: slow.URL, Token: "a token", HTTP: slow.Client()})
	check(t, err)
	write(t, options.ConfigDir+"/agent.env", fmt.Sprintf("HOWDAH_FLAGS=--server %s,%s --server %s", address(right), address(fast), address(gone)), 0o600)
	reached, clocks := Open(options).checkServers(t.Context())
	want(t, reached, Warning, "cannot reach "+address(gone))
	want(t, clocks, OK, "agrees with that of "+address(right))
	want(t, clocks, Problem, "behind that of "+address(fast))
	want(t, clocks, Problem, "ahead of that of "+slow.URL)
	want(t, []Finding{judgeSkew("s", 10*time.Second)}, Warning, "10s ahead")

	write(t, options.ConfigDir+"/agent.env", "HOWDAH_FLAGS=--server "+address(gone), 0o600)
	report := Open(options).Examine(t.Context())
	want(t, report.Findings, Problem, "cannot reach "+address(gone))
	want(t, report.Findings, Problem, "no agent runs")
}

func TestJava(t *testing.T) {
	options := bare(t)
	options.JavaHome = t.TempDir()
	want(t, Open(options).checkJava(), Problem, "no program bin/java")
	write(t, options.JavaHome+"/bin/java", "", 0o755)
	write(t, options.JavaHome+"/release", `JAVA_VERSION="21.0.1"`, 0o644)
	want(t, Open(options).checkJava(), OK, "Java 21 is in "+options.JavaHome)
}

func TestNames(t *testing.T) {
	options := bare(t)
	want(t, Open(options).checkNames(t.Context()), Warning, "no other machine can reach")
	options.Address = "192.0.2.1"
	want(t, Open(options).checkNames(t.Context()), Problem, "does not belong to this host")

	options.Address = ""
	write(t, options.DataDir+"/agent/facts.json", `{"address": "localhost", "ip": "127.9.9.9"}`, 0o600)
	want(t, Open(options).checkNames(t.Context()), Problem, "services bind 127.9.9.9, but localhost now resolves to")
}

func TestLimitsIncludeThoseOfControlGroups(t *testing.T) {
	limits := func(files, processes string) *fstest.MapFile {
		return &fstest.MapFile{Data: fmt.Appendf(nil, "Max processes  %s  unlimited  processes\nMax open files  1024  %s  files\n", processes, files)}
	}
	system := fstest.MapFS{
		"proc/1/limits": limits("524288", "unlimited"),
		"proc/2/limits": limits("4096", "2048"),
		"proc/3/limits": limits("524288", "unlimited"), "proc/3/cgroup": {Data: []byte("0::/a/b\n")},
		"proc/4/limits": limits("524288", "unlimited"), "proc/4/cgroup": {Data: []byte("5:cpu:/a\n4:pids:/c\n")},

		"sys/fs/cgroup/a/b/pids.max":    {Data: []byte("max\n")},
		"sys/fs/cgroup/a/pids.max":      {Data: []byte("4915\n")},
		"sys/fs/cgroup/pids/c/pids.max": {Data: []byte("512\n")},
	}
	judge := func(pid string) []Finding { return judgeLimits(system, pid, "it", "Raise it.") }
	want(t, judge("1"), OK, "524288 open files and any number of threads")
	want(t, judge("2"), Warning, "4096 files")
	want(t, judge("2"), Warning, "2048 threads")
	want(t, judge("3"), Warning, "4915 threads")
	want(t, judge("4"), Warning, "512 threads")
}

func TestPortsAndDisks(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { _ = listener.Close() }()
	taken := listener.Addr().(*net.TCPAddr).Port

	options := bare(t)
	options.Packs = fstest.MapFS{"mpacks/web/services/WEB/1.0/service.yaml": {
		Data: fmt.Appendf(nil, "name: web\nconfig: {site: {properties: {port: {type: port, default: %d}}}}", taken),
	}}
	want(t, Open(options).checkPorts(t.Context()), Warning, fmt.Sprintf("port %d (a default of web) is already in use", taken))
	options.Ports, options.Disks = []int{taken}, []string{options.DataDir + "-disk"}
	want(t, Open(options).checkPorts(t.Context()), Problem, fmt.Sprintf("(pid %d)", os.Getpid()))
	want(t, Open(options).checkDisks(), Problem, "the disk "+options.Disks[0]+" does not exist")

	options = bare(t)
	disk := t.TempDir()
	write(t, options.DataDir+"/agent/instances/a.json", fmt.Sprintf(`{"wanted": true, "instance": {"cluster": "shop", "service": "web", "component": "server", "host": "h1",
		"ports": [{"name": "http", "ip": "127.0.0.1", "number": %d}], "data": [{"path": "%s/web", "disk": "%[2]s", "mount": true}]}}`, taken, disk), 0o600)
	findings := Open(options).Examine(t.Context()).Findings
	want(t, findings, Problem, "shop/web/server@h1 should run")
	want(t, findings, Problem, "(shop/web/server@h1 http) is already in use")
	want(t, findings, Problem, "is not a mount point")
}

func TestTheBuiltInPacksGiveTheirPorts(t *testing.T) {
	var numbers []int
	for _, port := range defaultPorts(packs.BuiltIn()) {
		numbers = append(numbers, port.Number)
	}
	for _, number := range []int{2181, 5432, 8088, 9870} {
		if !slices.Contains(numbers, number) {
			t.Errorf("%d is not among %v", number, numbers)
		}
	}
}
