package render_test

import (
	"fmt"
	"strings"
	"testing"

	"howdah.dev/howdah/internal/render"
)

// Each way for a template to reach its member must keep like members from sharing its result.
func TestLikeMembersShareOnlyWhatIsTheSameForThem(t *testing.T) {
	members := make([]render.Member, 8)
	for i := range members {
		name := fmt.Sprint("h", i)
		members[i] = render.Member{ID: i + 1, JavaHome: "/jre", Host: render.Host{Name: name, Address: name + ".lan", IP: "ip" + name, CanonicalName: "c" + name, Rack: "/r" + name, MemoryMB: 1024}}
	}
	members[2].Host.MemoryMB = 2048
	members[3].Overrides = render.Config{"env": {"word": "own"}}
	members[4].Data = []render.DataDir{{Path: "/data"}}
	members[5].Dirs.Conf, members[6].Maintenance, members[7].JavaHome = "/conf", true, "/other"

	for _, text := range []string{
		`{{.Host.Name}}`, `{{.Member.ID}}`, `{{$.Host.Rack}}`, `{{.Called "n"}}`, `{{(.Host).Name}}`, `{{$host := .Host}}{{$host.Name}}`,
		`{{with .Host}}{{.Address}}{{end}}`, `{{with .}}{{.ID}}{{end}}`, `{{$all := $}}{{$all.ID}}`, `{{if eq .ID 2}}second{{end}}`,
		`{{range .Peers "server"}}{{if ne .ID $.ID}}{{.Host.Name}}{{end}}{{end}}`, `{{with .DataPaths}}some{{else}}{{.ID}}{{end}}`,
		`{{define "id"}}{{.ID}}{{end}}{{template "id" .}}`, `{{(.First "server").Host.Name}}`,
		`at-{{.Host.Address}}-{{.Host.IP}}-{{.Host.CanonicalName}}`, `{{.Bind "rpc"}}`, `{{.Endpoint "rpc"}}/{{.Port "rpc"}}`,
		`{{.Host.MemoryMB}}`, `{{.Config "env/word"}}`, `{{.DataPaths}}`, `{{.Dirs.Conf}}`, `{{.Maintenance}}`, `{{.JavaHome}}`,
	} {
		// The text reaches the environment, two files and the JVM's options, each through a default.
		described := strings.NewReplacer(
			`default: '{{.Config "env/word"}}'`, `default: '`+text+`'`, `options: '{{.Config "env/options"}}'`, `options: '{{.Config "env/derived"}}'`,
			`      word: {}`, "      word: {}\n      port: {type: port, default: 80}", `    process:`, "    ports: {rpc: {setting: env/port}}\n    process:",
			`{format: properties, config: site}`, `{format: properties, config: env}`,
		).Replace(description)
		in := input(load(t, described), nil)
		in.Members["server"] = members
		output, err := render.Service(in)
		if err != nil {
			t.Fatal(err)
		}
		for i, instance := range output.Instances {
			// Such a context shares nothing.
			want, err := render.Dot(in, "server", &members[i]).Config("env/derived")
			if err != nil {
				t.Fatal(err)
			}
			files := map[string]string{}
			for _, file := range instance.Files {
				files[file.Path] = string(output.Files[file.Digest])
			}
			command := strings.Join(instance.Process.Command, " ")
			if instance.Env["WORD"] != want || !strings.Contains(files["site.properties"], "derived="+want+"\n") ||
				!strings.Contains(files["run.sh"], want) || !strings.Contains(command, want+" Main") {
				t.Errorf("%s on %s should be %q, in %v, %s and %q", text, instance.Host, want, instance.Env, command, files)
			}
		}
	}
}
