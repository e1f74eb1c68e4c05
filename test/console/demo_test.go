//go:build e2e

package console

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"howdah.dev/howdah/test/steps"
)

var demoLink = regexp.MustCompile(`(http://\S+)/login\?link=\S+`)

// startDemo returns the link that `howdah demo` prints, the server, and the demo's directory.
func startDemo(r *steps.Runner) (link, server, dir string) {
	dir, err := os.MkdirTemp("/tmp", "howdah-demo-")
	r.Must(errors.Join(err, os.Chmod(dir, 0o755)))
	output, err := os.Create(filepath.Join(dir, "output"))
	r.Must(err)
	demo := exec.Command("../../bin/howdah", "demo", "--dir", dir)
	demo.Stdout, demo.Stderr = output, output
	r.Must(demo.Start())
	t := r.T
	t.Cleanup(func() {
		if err := errors.Join(demo.Process.Signal(os.Interrupt), demo.Wait(), output.Close(), os.RemoveAll(dir)); err != nil {
			t.Error(err)
		}
	})
	r.Await("the demo's link", func() error {
		said, _ := os.ReadFile(output.Name())
		found := demoLink.FindStringSubmatch(string(said))
		if found == nil {
			return errors.New(string(said))
		}
		link, server = found[0], found[1]
		return nil
	})
	return link, server, dir
}

func TestTheDemosHadoop(t *testing.T) {
	r := &steps.Runner{T: t}
	link, server, dir := startDemo(r)
	b := newBrowser(r, server, "en")
	inDemo := func(script string) string {
		output, err := exec.Command("sh", "-c", `. "$0/env" && `+script, dir).CombinedOutput()
		if err != nil {
			r.T.Fatalf("%s: %v\n%s", script, err, output)
		}
		return string(output)
	}
	const cluster = "/clusters/demo"

	r.Step("every page shows the real daemons", func(*testing.T) {
		b.visit(link, "overview", "hdfs · Storage", "yarn · Memory", "yarn · Cores")
		b.visit("/clusters", "clusters", "demo")
		b.visit(cluster, "cluster", "4/4 healthy", "Web UI")
		b.visit(cluster+"/services/hdfs", "service", "namenode", "BALANCE")
		b.visit(cluster+"/services/hdfs/config", "config", "dfs.replication")
		b.visit(cluster+"/services/hdfs/log?component=namenode&host=m1", "log", "INFO")
		b.visit(cluster+"/racks", "racks", "/r1", "/r2", "The masters were asked")
		b.visit(cluster+"/racks?colour=storage", "racks-storage", "HDFS's disks in use")
		b.Equal("the hosts with a figure", b.count(".host[class*=heat]"), 4)
		b.visit(cluster+"/racks/move?hosts=w1", "move", "To the rack")
		b.visit(cluster+"/racks/loss?lose=/r1", "loss", "Its users would notice", "hdfs/namenode", "Memory left")
		b.visit(cluster+"/nodes", "nodes", "hdfs LIVE", "yarn RUNNING")
		b.visit(cluster+"/file", "cluster-file", "demo.yaml")
		b.visit("/hosts", "hosts", "spare")
		b.visit("/hosts/w1", "host", "datanode", "Begin maintenance")
		b.visit("/operations", "operations", "apply demo")
		b.press("apply demo")
		b.inspect("operation-hadoop")
		b.visit("/discovery", "discovery", "demo/hdfs-znode")
		b.Equal("whether there are arrows", b.count(".arrow") >= 3, true)
		b.visit("/discovery/demo/hdfs", "record", "core-site.xml", "fs.defaultFS")
	})
	r.Step("a record is downloaded as client config", func(*testing.T) {
		form := url.Values{"token": {ask[string](b, `() => document.querySelector("[name=token]").value`)}}.Encode()
		content, err := base64.StdEncoding.DecodeString(ask[string](b, `(form) => {
  const call = new XMLHttpRequest();
  call.open("POST", location.href, false);
  call.overrideMimeType("text/plain; charset=x-user-defined");
  call.setRequestHeader("Content-Type", "application/x-www-form-urlencoded");
  call.send(form);
  return btoa([...call.responseText].map((one) => String.fromCharCode(one.charCodeAt(0) & 255)).join(""));
}`, form))
		r.Must(err)
		archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
		r.Must(err)
		r.Must(os.CopyFS(filepath.Join(dir, "downloaded"), archive))
		r.Equal("the file system", strings.TrimSpace(inDemo(`grep -o 'hdfs://[a-z]*' "$0/downloaded/demo-hdfs/core-site.xml"`)), "hdfs://demo")
	})
	r.Step("a host is dragged to another rack, and Hadoop agrees", func(*testing.T) {
		b.open(cluster + "/racks")
		b.drag("w2", "/r2")
		b.shows("/r1 → /r2", "block")
		b.inspect("plan-move")
		b.press("Apply")
		b.shows("Running")
		b.inspect("operation-running")
		b.succeeds()
		_, second, _ := strings.Cut(inDemo("hdfs dfsadmin -printTopology"), "Rack: /r2")
		r.Equal("the DataNodes in /r2", strings.Count(second, "In Service"), 3)
		b.open(cluster + "/racks")
		b.press("Ask the masters now")
		b.Equal("the hosts of /r2, and those in dispute", []int{b.count(`[data-rack="/r2"] .host`), b.count(".host.disputed")}, []int{3, 0})
	})
	r.Step("a rack that Hadoop has otherwise stands out", func(*testing.T) {
		inDemo(`sed -i 's# /r1$# /r9#' "$0/hosts/m1/clusters/demo/hdfs/namenode/conf/racks.map" && howdah restart demo/hdfs/datanode --host w1 --yes`)
		b.press("Ask the masters now")
		b.shows("Hadoop has 1 host in another rack", "hdfs has it in /r9")
		b.inspect("racks-disputed")
		b.visit("/", "overview-alerts", "wrong")
		b.visit("/alerts", "alerts", "rack")
		b.press("简体中文")
		b.visit(cluster+"/racks", "racks-chinese", "hdfs 认为它在 /r9")
	})
}
