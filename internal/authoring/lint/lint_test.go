package lint

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/pack"
)

const sound = `schema: 1
name: shop
user: shop
software: {name: shop, default: "1", versions: {"1": {path: /opt/shop}}}
java: {min: 17, classpath: ["{{.Software.Home}}/lib/*"], options: '{{.Config "site/options"}}'}
uses: {hdfs: {}}
config:
  db: {properties: {password: {type: secret}, text: {type: content, default_file: db.conf}}}
  site:
    properties:
      port: {type: port, default: 80}
      heap: {type: int, default: "{{.Host.MemoryMB | percent 5}}", for: [web]}
      options: {type: words}
      tls: {type: bool, default: false}
  extra: {open: true}
settings:
  peers: {each: web, values: {"peer.{{.ID}}": '{{.Endpoint "http"}}'}}
env: {FS: '{{.Record "hdfs" "URI"}}'}
components:
  web:
    ports: {http: {setting: site/port}}
    data: {}
    files:
      site.xml: {format: xml, inherit: hdfs/core-site.xml, config: site, settings: [peers]}
      page: {template: page.tmpl}
      racks: {text: "{{.Racks}}{{.Racks.Depth}}", shared: true}
      notes:
        text: |
          {{index .DataPaths 0}}
          {{.Least "web" "site/heap"}}
    process: {class: Shop, heap_mb: '{{.Int "site/heap"}}'}
    setup: [{capability: hdfs.directories}, {run: {command: [seed, "{{.Component}}"]}}]
    validate: {command: [vet, "{{.Dirs.Staged}}"]}
  worker:
    process: {command: [work, "{{.Dirs.Work}}"]}
record:
  URL: {text: '{{(.First "web").Endpoint "http"}}'}
  site: {format: properties, config: site}
check: {on: web, title: buy, run: {command: [buy, '{{.Bind "http"}}']}}
commands:
  DUMP: {on: web, title: dump, run: {command: [dump, "{{.Host.InternalIP}}", '{{.Config "db/password"}}']}}
client:
  programs: {buy: {class: Buy, args: '{{.Own "URL"}}'}}
  env: {CACHE: "{{.Dirs.Log}}"}
files:
  db.conf: {content: db/text, fill: {password: '{{quote (.Config "db/password")}}', peers: '{{.Endpoints "web" "http" | join ","}}'}}
`

const soundDefault = "# {{other}} stays text\npassword {{password}}\npeers {{ peers }}\n"

const soundPage = `{{define "host"}}{{.Name}}{{end}}
{{range $i, $peer := .Peers "web"}}{{$peer.Host.IP}} {{template "host" .Host}}{{end}}
{{if eq (.Config "site/tls") "true"}}{{.Config "extra/key"}} {{.Dirs.Conf}}{{end}}
{{with .Host}}{{.Rack}} {{$.Cluster}}{{end}}
{{range .Data}}{{.Path}}{{end}}
`

func TestService(t *testing.T) {
	const noHost = "a record or a shared file has no host; reach one through .First or .Peers"
	for name, c := range map[string]struct {
		// edits are pairs of old and new text.
		edits, want []string
	}{
		"nothing wrong": {},
		"several in one template": {
			[]string{"$peer.Host.IP", "$peer.Host.Ip", "$.Cluster", "$.Clustr", "{{.Name}}", "{{.Nam}}"},
			[]string{
				`page.tmpl:2: in .Host: unknown field "Ip"; did you mean "IP"?`,
				`page.tmpl:4: unknown field "Clustr"; did you mean "Cluster"?`,
				`page.tmpl:1: unknown field "Nam"; did you mean "Name"?`,
			},
		},
		"in a branch that is not taken": {
			[]string{`"extra/key"`, `"site/tsl"`}, []string{`page.tmpl:3: unknown property "site/tsl"; did you mean "site/tls"?`},
		},
		"in a block of text": {
			[]string{`.Least "web"`, `.Least "webs"`}, []string{`service.yaml:30: unknown component "webs"; did you mean "web"?`},
		},
		"a port, a use and a capability": {
			[]string{`.Bind "http"`, `.Bind "htp"`, `.Record "hdfs"`, `.Record "yarn"`, "hdfs.directories", "hdfs.directory"},
			[]string{
				`service.yaml:32: unknown capability "hdfs.directory"; did you mean "hdfs.directories"?`,
				`service.yaml:18: unknown use "yarn"; choose from hdfs`,
				`service.yaml:39: unknown port "htp"; did you mean "http"?`,
			},
		},
		"a script that cannot be run": {
			[]string{"[seed,", `["{{.Dirs.Conf}}/page",`}, []string{"service.yaml:32: cannot run page: give that file `executable: true`"},
		},
		"a script that can": {edits: []string{"[seed,", `["{{.Dirs.Conf}}/page",`, "page.tmpl}", "page.tmpl, executable: true}"}},
		"the key of a setting": {
			[]string{"{{.ID}}", "{{.Id}}"}, []string{`service.yaml:17: unknown field "Id"; did you mean "ID"?`},
		},
		"another component's port": {
			[]string{`"{{.Dirs.Work}}"`, `'{{.Port "http"}}'`}, []string{`service.yaml:35: cannot fill in .Port: worker has no port "http"`},
		},
		"a field of something else": {
			[]string{"$.Cluster", ".Cluster"}, []string{"page.tmpl:4: cannot fill in .Cluster: there is no field Cluster here"},
		},
		"data that was not asked for": {
			[]string{"data: {}", "#"}, []string{"service.yaml:29: cannot fill in index .DataPaths 0: reflect: slice index out of range"},
		},
		"a host where there is none": {
			[]string{"{{.Racks}}", "{{.Host.Rack}}", `(.First "web").Endpoint "http"`, `.DataPaths`},
			[]string{"service.yaml:26: cannot fill in .Host.Rack: " + noHost, "service.yaml:37: cannot fill in .DataPaths: " + noHost},
		},
		"a default in the record": {
			[]string{", for: [web]", ""}, []string{"service.yaml:12: cannot fill in .Host.MemoryMB: " + noHost},
		},
		"a default used without a host": {
			[]string{`(.First "web").Endpoint "http"`, `.Int "site/heap"`},
			[]string{"service.yaml:37: cannot fill in .Int: a default needs .Host.MemoryMB, and " + noHost},
		},
		"a broken default is told once": {
			[]string{".Host.MemoryMB", ".Host.Name"},
			[]string{"service.yaml:12: cannot fill in 5: wrong type for value; expected int; got string"},
		},
		"beside a mistake that stops it from loading": {
			[]string{"user: shop", "usr: shop", ".Dirs.Work", ".Dirs.Wrk"}, []string{`service.yaml:35: in .Dirs: unknown field "Wrk"; did you mean "Work"?`},
		},
		"not for a name that could not be decoded": {edits: []string{"ports: {http: {setting: site/port}}", "ports: [http]"}},
		"in a checker, a setup, a command and a fill": {
			[]string{".Dirs.Staged", ".Dirs.Stage", ".Component", ".Componnt", ".InternalIP", ".InternalIp", `"web" "http"`, `"web" "htp"`},
			[]string{
				`service.yaml:46: unknown port "htp"; did you mean "http"?`,
				`service.yaml:33: in .Dirs: unknown field "Stage"; did you mean "Staged"?`,
				`service.yaml:32: unknown field "Componnt"; did you mean "Component"?`,
				`service.yaml:41: in .Host: unknown field "InternalIp"; did you mean "InternalIP"?`,
			},
		},
		"what a client cannot know": {
			[]string{`.Own "URL"`, `.Own "URI"`, `"{{.Dirs.Log}}"`, `'{{.Config "db/password"}}'`},
			[]string{
				`service.yaml:43: unknown key of the record "URI"; did you mean "URL"?`,
				"service.yaml:44: cannot fill in .Config: the secret db/password has no value here; a client reads it from the record, with .Own",
			},
		},
		"the record outside a client": {
			[]string{`"{{.Host.InternalIP}}"`, `'{{.Own "URL"}}'`},
			[]string{"service.yaml:41: cannot fill in .Own: only a client's templates can read the service's own record"},
		},
		"what would stay text in a default": {
			[]string{"{{password}}", "{{pasword}}", "{{ peers }}", "{{.peers}}", "{{other}}", "{{secret.key}}"},
			[]string{
				"db.conf:1: {{secret.key}} is filled in only in a user's text; pass a secret property through fill",
				"db.conf:2: {{pasword}} is not filled in; did you mean {{password}}?",
				"db.conf:3: {{.peers}} is not filled in; did you mean {{peers}}?",
			},
		},
		"what only the whole rendering finds": {
			[]string{`'{{.Config "site/options"}}'`, `"'-Dopen"`},
			[]string{"service.yaml:0: cannot render example/shop/web@host1: Unterminated single-quoted string"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			edit := strings.NewReplacer(c.edits...).Replace
			files := fstest.MapFS{
				pack.ServiceFile: {Data: []byte(edit(sound))}, "page.tmpl": {Data: []byte(edit(soundPage))}, "db.conf": {Data: []byte(edit(soundDefault))},
			}
			if _, err := pack.Load(files); err != nil && c.edits == nil {
				t.Fatal(err)
			}
			var got []string
			for _, mistake := range Service(files, []string{"hdfs.directories"}) {
				got = append(got, fmt.Sprintf("%s:%d: %s", mistake.File, mistake.Line, mistake.Message))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
