package demo

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	_ "embed" // for the cluster file
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/google/renameio/v2"
	"github.com/kballard/go-shellquote"

	"howdah.dev/howdah/internal/pack"
)

const (
	clusterName = "demo"
	envFile     = "env"
	// repairEnvFile is written instead when the cluster is not as it should be.
	repairEnvFile = "repair-env"
	// hostMemoryMB sizes heaps and containers so that the whole demo fits in 6 GiB.
	hostMemoryMB = 2048
	// spareHost is left for the user's own clusters.
	spareHost = "spare"
)

var hostNames = []string{"m1", "w1", "w2", "w3", "w4", spareHost}

//go:embed cluster.yaml.tmpl
var clusterTemplate string

// DefaultDir returns where the demo lives unless told otherwise. Root's is outside
// its home, which the services' unprivileged user could not enter.
func DefaultDir() string {
	home, err := os.UserHomeDir()
	switch {
	case os.Geteuid() == 0:
		return "/var/lib/howdah-demo"
	case filepath.IsAbs(os.Getenv("XDG_DATA_HOME")):
		return filepath.Join(os.Getenv("XDG_DATA_HOME"), "howdah", "demo")
	case err != nil:
		return "howdah-demo"
	}
	return filepath.Join(home, ".local", "share", "howdah", "demo")
}

// Site is the directory of a demo, and the loopback addresses that go with it.
type Site struct {
	Dir string
	// Network is the first three parts of its addresses. It follows from Dir, so that
	// several demos can run at once on Hadoop's usual ports.
	Network string
	// HA gives a new cluster file two of each master.
	HA bool
}

// NewSite creates the directory if need be.
func NewSite(dir string) (Site, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Site{}, err
	}
	if err := pack.CheckHostPath(dir); err != nil {
		return Site{}, fmt.Errorf("choose another --dir: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return Site{}, fmt.Errorf("cannot create the demo's directory: %w", err)
	}
	// The same directory under another name must not look like a moved one.
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return Site{}, err
	}
	sum := sha256.Sum256([]byte(dir))
	return Site{Dir: dir, Network: fmt.Sprintf("127.%d.%d", 16+sum[0]%224, sum[1])}, nil
}

func (s Site) path(parts ...string) string {
	return filepath.Join(append([]string{s.Dir}, parts...)...)
}
func (s Site) clusterFile() string     { return s.path("cluster.yaml") }
func (s Site) apiAddress() string      { return s.Network + ".1:8420" }
func (s Site) agentAddress() string    { return s.Network + ".1:8421" }
func (s Site) externalAddress() string { return s.Network + ".100" }
func (s Site) hostAddress(index int) string {
	return fmt.Sprintf("%s.%d", s.Network, 10+index)
}

// ClusterFile returns the demo's cluster file, with whatever changes the user has made.
func (s Site) ClusterFile() ([]byte, error) {
	// Many systems call every 127.x address "localhost", which would give all workers one
	// name. With this file in place of the resolver, a JVM never finds out.
	hostname, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	names := filepath.Join(cmp.Or(s.annex(), s.Dir), "jvm-hosts")
	// YARN links to itself by this machine's canonical name, so that is made m1's address.
	rows := fmt.Sprintf("127.0.0.1 localhost\n%[1]s %[1]s %[2]s\n", s.hostAddress(0), hostname)
	if err := renameio.WriteFile(names, []byte(rows), 0o644, renameio.IgnoreUmask()); err != nil {
		return nil, err
	}
	var fresh bytes.Buffer
	options := shellquote.Join("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djdk.net.hosts.file="+names)
	if err := template.Must(template.New("").Parse(clusterTemplate)).Execute(&fresh, map[string]any{"JavaOptions": options, "HA": s.HA}); err != nil {
		return nil, err
	}
	return keep(s.clusterFile(), fresh.Bytes(), 0o644)
}

func (s Site) adminPassword() (string, error) {
	password, err := keep(s.path("admin-password"), []byte(rand.Text()+"\n"), 0o600)
	return strings.TrimSpace(string(password)), err
}

// keep returns a file's content, and writes it first if it does not exist.
func keep(file string, fresh []byte, mode fs.FileMode) ([]byte, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, renameio.WriteFile(file, fresh, mode)
	}
	return content, err
}

// hasWorked reports whether an earlier run got as far as its env file.
func (s Site) hasWorked() bool {
	_, err := os.Stat(s.path("bin"))
	return err == nil
}

// writeEnv lets a shell use howdah, hdfs and yarn with this demo.
func (s Site) writeEnv(name, token, program string) error {
	tools := func(service, component string) string {
		return s.path("hosts", "m1", "clusters", clusterName, service, component, "conf", "bin")
	}
	examples, _ := filepath.Glob(s.path("hosts/m1/software/hadoop-*/share/hadoop/mapreduce/hadoop-mapreduce-examples-*.jar")) // Dir holds no pattern
	// A link, so that PATH gains howdah and nothing else that lies beside it.
	if err := errors.Join(os.MkdirAll(s.path("bin"), 0o755), renameio.Symlink(program, s.path("bin", "howdah"))); err != nil {
		return err
	}
	var env strings.Builder
	export := func(name, value, tail string) {
		fmt.Fprintf(&env, "export %s=%s%s\n", name, shellquote.Join(value), tail)
	}
	export("HOWDAH_SERVER", "http://"+s.apiAddress(), "")
	export("HOWDAH_TOKEN", token, "")
	export("HADOOP_USER_NAME", "hdfs", "")
	if len(examples) > 0 {
		export("HADOOP_EXAMPLES", examples[0], "")
	}
	export("PATH", strings.Join([]string{s.path("bin"), tools("hdfs", "namenode"), tools("yarn", "resourcemanager")}, ":"), `:"$PATH"`)
	return renameio.WriteFile(s.path(name), []byte(env.String()), 0o600)
}
