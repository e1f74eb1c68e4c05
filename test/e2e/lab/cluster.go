//go:build e2e

package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"howdah.dev/howdah/client"
)

// Cluster is a cluster file in the operator's hands.
type Cluster struct {
	Name string
	// File is its path.
	File string

	lab  *Lab
	text string
}

// Cluster writes a cluster file, without applying it.
func (l *Lab) Cluster(text string) *Cluster {
	l.T.Helper()
	var head struct{ Name string }
	l.Must(yaml.Unmarshal([]byte(text), &head))
	c := &Cluster{Name: head.Name, File: filepath.Join(l.dir, head.Name+".yaml"), lab: l, text: text}
	l.Must(os.WriteFile(c.File, []byte(text), 0o644))
	return c
}

// Edit replaces a piece of the file that occurs once.
func (c *Cluster) Edit(old, replacement string) {
	c.lab.T.Helper()
	c.lab.Equal(fmt.Sprintf("occurrences of %q in the cluster file", old), strings.Count(c.text, old), 1)
	c.text = strings.Replace(c.text, old, replacement, 1)
	c.lab.Must(os.WriteFile(c.File, []byte(c.text), 0o644))
}

// After returns the rest of the file.
func (c *Cluster) After(piece string) string {
	_, rest, _ := strings.Cut(c.text, piece)
	return rest
}

// Plan starts `howdah plan`.
func (c *Cluster) Plan() *Command {
	c.lab.T.Helper()
	return c.lab.Howdah("plan", "-f", c.File)
}

// Apply starts `howdah apply --yes`.
func (c *Cluster) Apply(flags ...string) *Command {
	c.lab.T.Helper()
	return c.lab.Howdah(append([]string{"apply", "-f", c.File, "--yes"}, flags...)...)
}

// Instances returns what `howdah status` says, by names of the form hdfs/datanode@w1.
func (c *Cluster) Instances() map[string]client.Instance {
	c.lab.T.Helper()
	var status client.Cluster
	c.lab.JSON(&status, "status", c.Name)
	instances := map[string]client.Instance{}
	for _, service := range status.Services {
		for _, instance := range service.Instances {
			instances[service.Name+"/"+instance.Component+"@"+instance.Host] = instance
		}
	}
	return instances
}

// Daemons holds the process of each instance, by the names that Instances uses.
type Daemons map[string]Process

// AwaitHealthy waits until Howdah calls every instance healthy and up to date, and the
// process that it names does run on that host.
func (c *Cluster) AwaitHealthy() Daemons {
	c.lab.T.Helper()
	daemons := Daemons{}
	c.lab.Await(c.Name+" to be healthy", func() error {
		for name, instance := range c.Instances() {
			process, runs := c.lab.Host(instance.Host).process(instance.PID)
			if instance.State != client.StateHealthy || instance.Stale || !runs {
				return fmt.Errorf("%s is %+v, and whether that process runs is %t", name, instance, runs)
			}
			daemons[name] = process
		}
		return nil
	})
	return daemons
}

// Restarts does something to a healthy cluster, and waits until it is healthy again. It
// returns the sorted names of the instances that then have another process, or none.
func (c *Cluster) Restarts(do func()) []string {
	c.lab.T.Helper()
	before := c.AwaitHealthy()
	do()
	after := c.AwaitHealthy()
	restarted := []string{}
	for name, process := range before {
		if after[name].ID != process.ID {
			restarted = append(restarted, name)
		}
	}
	slices.Sort(restarted)
	return restarted
}

// Record returns a discovery record.
func (c *Cluster) Record(name string) (record client.Record) {
	c.lab.T.Helper()
	c.lab.JSON(&record, "discovery", "get", c.Name+"/"+name)
	return record
}
