package console

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"howdah.dev/howdah/client"
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (c *console) discoveryRoutes() {
	c.page("/discovery", showDiscovery)
	c.form("/discovery/{cluster}/{name}", showRecord, downloadRecord)
}

// record is one of any cluster.
type record struct {
	client.RecordSummary
	Cluster string
}

func (r record) ID() string   { return r.Cluster + "/" + r.Name }
func (r record) Path() string { return path("discovery", r.Cluster, r.Name) }

func showDiscovery(v *visit) error {
	catalog, err := v.api.Catalog(v.ctx)
	if err != nil {
		return err
	}
	var records []record
	for _, cluster := range catalog.Destinations {
		own, err := v.api.Records(v.ctx, cluster.ClusterName)
		if err != nil {
			return err
		}
		for _, summary := range own {
			records = append(records, record{summary, cluster.ClusterName})
		}
	}
	return v.show("discovery", page{Title: v.t("Discovery"), Section: "discovery", Data: map[string]any{"Records": records, "Graph": graphOf(records)}})
}

func showRecord(v *visit) error {
	cluster, name := v.target().Cluster, v.r.PathValue("name")
	values, err := v.api.Record(v.ctx, cluster, name)
	if err != nil {
		return err
	}
	variables, files, secret := map[string]string{}, map[string]string{}, false
	for key, value := range values {
		if secret = secret || values.Masked(key); variableName.MatchString(key) {
			variables[key] = value
		} else {
			files[key] = value
		}
	}
	return v.show("record", page{
		Title: cluster + "/" + name, Section: "discovery", Crumbs: []link{{Text: v.t("Discovery"), Path: "/discovery"}},
		Data: map[string]any{"Variables": variables, "Files": files, "Secret": secret},
	})
}

// downloadRecord is posted, since the server logs whoever takes secrets.
func downloadRecord(v *visit) error {
	cluster, name := v.target().Cluster, v.r.PathValue("name")
	read := v.api.Record
	if v.ticked("secrets") {
		read = v.api.RevealRecord
	}
	values, err := read(v.ctx, cluster, name)
	if err != nil {
		return err
	}
	files := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if variableName.MatchString(key) {
			files["env.sh"] += fmt.Sprintf("export %s=%s\n", key, shellquote.Join(values[key]))
		} else {
			files[strings.NewReplacer("/", "_", `\`, "_").Replace(key)] += values[key]
		}
	}
	var archive bytes.Buffer
	writer, folder := zip.NewWriter(&archive), cluster+"-"+name
	for _, file := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: folder + "/" + file, Method: zip.Deflate, Modified: time.Now()}
		header.SetMode(0o600)
		entry, err := writer.CreateHeader(header)
		if err == nil {
			_, err = entry.Write([]byte(files[file]))
		}
		if err != nil {
			return err
		}
	}
	if err := writer.Close(); err != nil {
		return err
	}
	return v.download(folder+".zip", "application/zip", archive.Bytes())
}
