package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/packs"
)

const shopBlueprint = `{"Blueprints": {"stack_name": "HDP", "stack_version": "3.1"},
	"settings": [{"repository_settings": [{"base_url": "https://me:hunter22@example.com/hdp"}]}],
	"configurations": [{"notes": {"properties": {"peers": "%HOSTGROUP::workers%:7", "db.password": "hunter22"}}}],
	"host_groups": [
		{"name": "head", "components": [{"name": "MASTER"}, {"name": "WEB"}, {"name": "METRICS_MONITOR"}]},
		{"name": "workers", "components": [{"name": "WORKER"}], "configurations": [{"limits": {"quota": "20"}}]}]}`

const shopTemplate = `{"blueprint": "toys", "host_groups": [
	{"name": "head", "hosts": [{"fqdn": "m1", "rack_info": "/r1"}]}, {"name": "workers", "host_count": 2}]}`

// curl sends a body as `curl -d` does, and returns that of an answer which must have a status.
func (a ambariClient) curl(status int, call, body string) (reply jsonRecord) {
	a.t.Helper()
	response, err := a.site.web().Do(a.request(call, strings.NewReader(body), "Content-Type", "application/x-www-form-urlencoded"))
	check(a.t, err)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	check(a.t, err)
	if response.StatusCode != status || bytes.Contains(content, []byte("hunter")) {
		a.t.Fatalf("%s: got %s, want %d and no password: %s", call, response.Status, status, content)
	}
	if bytes.Contains(content, []byte(`"href"`)) && !bytes.HasPrefix(content, []byte("{\n  \"href\" : ")) && !bytes.Contains(content, []byte(`"resources" : [`)) {
		a.t.Fatalf("%s is not laid out as scripts expect: %s", call, content)
	}
	if len(content) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(content))
		decoder.UseNumber()
		check(a.t, decoder.Decode(&reply))
	}
	return reply
}

func (a ambariClient) look(path string) jsonRecord {
	a.t.Helper()
	return a.curl(http.StatusOK, "GET "+path, "")
}

func (a ambariClient) rebuffed(status int, call, body string, parts ...string) {
	a.t.Helper()
	reply := a.curl(status, call, body)
	a.wantKeys(reply, "status message")
	wantText(a.t, reply.text("message"), parts...)
}

// followRequest follows the href of a request to its end.
func (a ambariClient) followRequest(accepted jsonRecord) (request jsonRecord) {
	a.t.Helper()
	eventually(a.t, "the request to end", func() bool {
		request = a.look(strings.TrimPrefix(accepted.text("href"), a.site.info.URL+"/api/v1")).child("Requests")
		return request["progress_percent"] == json.Number("100.0")
	})
	return request
}

func (a ambariClient) complete(call, body string) jsonRecord {
	a.t.Helper()
	request := a.followRequest(a.curl(http.StatusAccepted, call, body))
	wantEqual(a.t, "the status of "+call, request.text("request_status"), "COMPLETED")
	return request
}

// column lists one property, given as Category/name, of a collection.
func (a ambariClient) column(path, property string) (values []string) {
	a.t.Helper()
	category, name, _ := strings.Cut(property, "/")
	for _, item := range a.look(path).children("items") {
		values = append(values, fmt.Sprint(item.child(category)[name]))
	}
	return values
}

// withAmbariShop runs a test on the shop, as a blueprint has made it.
func withAmbariShop(t *testing.T, test func(t *testing.T, s *site, a ambariClient)) {
	scenario(t, func(t *testing.T, s *site) {
		a := ambariClient{t, s}
		a.curl(http.StatusCreated, "POST /blueprints/toys", shopBlueprint)
		a.complete("POST /clusters/shop", shopTemplate)
		s.takeEvents()
		test(t, s, a)
	})
}

func TestABlueprintCreatesACluster(t *testing.T) {
	scenario(t, func(t *testing.T, s *site) {
		a := ambariClient{t, s}
		a.curl(http.StatusCreated, "POST /blueprints/toys", shopBlueprint)
		a.rebuffed(http.StatusConflict, "POST /blueprints/toys", shopBlueprint, "Attempted to create a Blueprint which already exists")
		wantEqual(t, "the blueprints", a.column("/blueprints/", "Blueprints/blueprint_name"), []string{"toys"})
		wantText(t, canonicalJSON(a.look("/blueprints/toys")), `"db.password":"SECRET:notes:-1:db.password"`, `"stack_name":"HDP"`, "METRICS_MONITOR")

		a.rebuffed(http.StatusBadRequest, "POST /clusters/shop", strings.Replace(shopTemplate, "toys", "tyos", 1), "blueprint doesn't exist")
		a.rebuffed(http.StatusBadRequest, "POST /clusters/shop", strings.Replace(shopTemplate, `"m1"`, `"m9"`, 1), "no agent has joined as m9")
		a.rebuffed(http.StatusBadRequest, "POST /clusters/shop", strings.Replace(shopTemplate, "{", `{"security": {"type": "KERBEROS"},`, 1), "Kerberos")
		a.rebuffed(http.StatusNotFound, "GET /clusters/shop", "", "Cluster not found")

		release := s.hold("start master@m1")
		accepted := a.curl(http.StatusAccepted, "POST /clusters/Shop", shopTemplate)
		a.wantValues(accepted, `{"href": "%s/api/v1/clusters/shop/requests/1", "Requests": {"id": 1, "status": "Accepted"}}`, s.info.URL)
		wantText(t, canonicalJSON(accepted["omissions"]), "METRICS_MONITOR")
		a.look("/clusters/shop/requests/1")
		s.awaitEvent("start master@m1")
		s.stopServer()
		s.startServer()
		wantEqual(t, "its status", a.look("/clusters/shop/requests/1").child("Requests").text("request_status"), "IN_PROGRESS")
		release()
		a.wantValues(a.followRequest(accepted), `{"id": 1, "request_status": "COMPLETED", "user_name": "admin", "failed_task_count": 0}`)
		wantEqual(t, "where workers started", a.column("/clusters/shop/requests/1/tasks?Tasks/role=WORKER&Tasks/command=START&fields=Tasks/*", "Tasks/host_name"), []string{"w1", "w2"})
		wantText(t, readFile(t, s.dir+"/w1/clusters/shop/store/worker/conf/notes.properties"), "hunter22", s.address("w1"), s.address("w2"))
		a.rebuffed(http.StatusConflict, "POST /clusters/shop", shopTemplate, "already exists")

		var sealed []byte
		check(t, s.database().QueryRowContext(s.ctx, `SELECT sealed FROM blueprints JOIN secret_values ON id = value_id`).Scan(&sealed))
		wantEqual(t, "whether the password is stored in the clear", bytes.Contains(sealed, []byte("hunter22")), false)
		a.curl(http.StatusOK, "DELETE /blueprints/toys", "")
		a.rebuffed(http.StatusNotFound, "GET /blueprints/toys", "", "doesn't exist")
		a.rebuffed(http.StatusNotFound, "DELETE /blueprints/toys", "", "no blueprint")

		exported := a.look("/clusters/shop?format=blueprint")
		converted, err := s.api.ConvertBlueprint(s.ctx, client.ConversionRequest{Blueprint: []byte(canonicalJSON(exported)), TemplateRequest: client.TemplateRequest{
			Cluster: "shop", Template: []byte(strings.Replace(shopTemplate, `"host_count": 2`, `"hosts": [{"fqdn": "w1"}, {"fqdn": "`+s.address("w2")+`"}]`, 1)),
		}})
		check(t, err)
		if plan := s.plan(converted.File); !plan.Empty || len(converted.Omissions) > 0 {
			t.Fatalf("the export does not come back as the same cluster: %+v\n%s", plan, converted.File)
		}
	})
}

func TestAmbariListsACluster(t *testing.T) {
	withAmbariShop(t, func(t *testing.T, s *site, a ambariClient) {
		for call, want := range map[string]string{
			"/clusters Clusters/version":                                                             "HOWDAH-1.0",
			"/hosts?Hosts/host_name!=w1 Hosts/host_name":                                             "m1 w2",
			"/clusters/shop/hosts?fields=Hosts/rack_info Hosts/rack_info":                            "/r1 /default-rack /default-rack",
			"/clusters/shop/hosts Hosts/rack_info":                                                   "<nil> <nil> <nil>",
			"/clusters/shop/hosts?sortBy=Hosts/host_name.desc&page_size=2&from=1 Hosts/host_name":    "w1 m1",
			"/clusters/shop/hosts?host_components/HostRoles/component_name=WORKER Hosts/host_name":   "w1 w2",
			"/clusters/shop/services?ServiceInfo/state=STARTED ServiceInfo/service_name":             "APP STORE",
			"/clusters/shop/services?ServiceInfo/state%3DINSTALLED ServiceInfo/service_name":         "",
			"/clusters/shop/services/STORE/components?fields=* ServiceComponentInfo/started_count":   "1 2",
			"/clusters/shop/hosts/m1/host_components HostRoles/component_name":                       "MASTER WEB",
			"/clusters/shop/host_components?HostRoles/service_name.in(APP,X) HostRoles/service_name": "APP",
		} {
			path, property, _ := strings.Cut(call, " ")
			wantEqual(t, call, strings.Join(a.column(path, property), " "), want)
		}
		a.wantValues(a.look("/clusters/shop/services/STORE/components/MASTER?fields=host_components/HostRoles/state&minimal_response=true"),
			`{"href": null, "host_components": [{"HostRoles": {"cluster_name": "shop", "component_name": "MASTER", "host_name": "m1", "state": "STARTED"}}]}`)
		a.wantKeys(a.look("/clusters/shop"), "href Clusters services components host_components hosts requests configurations config_groups")

		a.rebuffed(http.StatusNotFound, "GET /clusters/shop/services/HIVE", "", "doesn't exist")
		a.rebuffed(http.StatusNotFound, "GET /clusters/sh%00op", "", "doesn't exist")
		a.rebuffed(http.StatusBadRequest, "GET /clusters/shop/services?ServiceInfo/sate=STARTED", "", "ServiceInfo/sate is not supported")
		for _, call := range []string{"GET /", "GET /stacks", "GET /clusters/shop/alerts", "DELETE /clusters/shop", "POST /clusters/shop/services/HIVE"} {
			a.rebuffed(http.StatusNotFound, call, "", "not supported", "/api/howdah/v1")
		}

		wantEqual(t, "without a login", a.send("GET /clusters", "", "Authorization", "").status, http.StatusForbidden)
		wantEqual(t, "with a token", a.send("GET /clusters", "", "Authorization", "Bearer "+s.token).status, http.StatusOK)
		wantEqual(t, "without X-Requested-By", a.send("PUT /clusters/shop/services", stopBody, "X-Requested-By", "").status, http.StatusBadRequest)
	})
}

const (
	stopBody  = `{"RequestInfo": {"context": "Stop it"}, "Body": {"ServiceInfo": {"state": "INSTALLED"}}}`
	startBody = `{"ServiceInfo/state": "STARTED"}`
)

func restartBody(filter string) string {
	return `{"RequestInfo": {"command": "RESTART"}, "Requests/resource_filters": [` + filter + `]}`
}

func TestAmbariStartsAndStops(t *testing.T) {
	withAmbariShop(t, func(t *testing.T, s *site, a ambariClient) {
		a.curl(http.StatusOK, "PUT /clusters/shop/services/APP", startBody)
		a.rebuffed(http.StatusBadRequest, "PUT /clusters/shop/services?ServiceInfo/name!=APP", stopBody, "not supported")
		a.rebuffed(http.StatusBadRequest, "PUT /clusters/shop/services/APP", `{"ServiceInfo": {"maintenance_state": "ON"}}`, "not supported")
		a.rebuffed(http.StatusBadRequest, "PUT /clusters/shop/services/APP", `{"ServiceInfo": `, "Malformed Request Body")

		a.complete("PUT /clusters/shop/hosts/w1/host_components/WORKER", `{"HostRoles": {"state": "INSTALLED"}}`)
		s.wantEvents("stop worker@w1")
		wantEqual(t, "the states", a.column("/clusters/shop/host_components?HostRoles/component_name=WORKER&fields=*", "HostRoles/state"), []string{"INSTALLED", "STARTED"})
		a.complete("PUT /clusters/shop/host_components", `{"RequestInfo": {"query": "HostRoles/host_name=w1"}, "Body": {"HostRoles": {"state": "STARTED"}}}`)
		s.wantEvents("start worker@w1")

		wantEqual(t, "the context", a.complete("PUT /clusters/shop/services", stopBody).text("request_context"), "Stop it")
		s.wantEvents("stop web@m1", "stop worker@w1 & stop worker@w2", "stop master@m1")
		plan, err := s.api.PlanCluster(s.ctx, "shop", client.PlanRequest{})
		check(t, err)
		wantChanges(t, plan)
		a.rebuffed(http.StatusConflict, "PUT /clusters/shop/services/APP", startBody, "store is stopped")
		a.complete("PUT /clusters/shop/services?ServiceInfo/state=INSTALLED", startBody)
		s.wantEvents("start master@m1", "start worker@w1 & start worker@w2", "start web@m1")

		a.complete("POST /clusters/shop/requests", restartBody(`{"service_name": "STORE", "component_name": "WORKER", "hosts": "w2"}`))
		s.wantEvents("stop worker@w2", "start worker@w2")
		a.rebuffed(http.StatusNotFound, "POST /clusters/shop/requests", restartBody(`{"service_name": "STORE", "component_name": "WORKER", "hosts": "m1"}`), "m1 has no")
		a.complete("POST /clusters/shop/requests", `{"RequestInfo": {"command": "APP_SERVICE_CHECK"}, "Requests/resource_filters": [{"service_name": "APP"}]}`)
		s.wantEvents("check web@m1")

		release := s.hold("check master@m1")
		defer release()
		_, err = s.api.Check(s.ctx, wholeShop)
		check(t, err)
		s.awaitEvent("check master@m1")
		wantEqual(t, "a request that began elsewhere", a.column("/clusters/shop/requests?Requests/request_status=IN_PROGRESS", "Requests/id"), []string{"8"})
		a.rebuffed(http.StatusConflict, "PUT /clusters/shop/services/APP", stopBody, "under way")
		a.curl(http.StatusOK, "PUT /clusters/shop/requests/8", `{"Requests": {"request_status": "ABORTED"}}`)
		wantEqual(t, "its end", a.followRequest(jsonRecord{"href": "/clusters/shop/requests/8"}).text("request_status"), "ABORTED")
	})
}

func TestARealBlueprintGivesAFileThatPlans(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.config.Packs = packs.BuiltIn()
	s.open(hostNames...)
	converted, err := s.api.ConvertBlueprint(s.ctx, client.ConversionRequest{
		Blueprint:       []byte(readFile(t, "../../internal/blueprint/testdata/ha-blueprint.json")),
		TemplateRequest: client.TemplateRequest{Template: []byte(readFile(t, "../../internal/blueprint/testdata/ha-template.json"))},
	})
	check(t, err)
	plan, err := s.api.PlanCluster(s.ctx, "", client.PlanRequest{File: []byte(converted.File), Secrets: map[string]string{converted.Secrets[0].Name: "hunter22"}})
	check(t, err)
	added := map[string]int{}
	for _, change := range plan.Changes {
		added[change.Service+"/"+change.Component] += len(change.Hosts)
	}
	wantEqual(t, "the instances", added, map[string]int{
		"zookeeper/server": 3, "hdfs/namenode": 2, "hdfs/zkfc": 2, "hdfs/journalnode": 4, "hdfs/datanode": 2,
		"yarn/resourcemanager": 2, "yarn/nodemanager": 2, "yarn/historyserver": 1, "spark/historyserver": 1,
	})

	a := ambariClient{t, s}
	headless := strings.Replace(readFile(t, "../../examples/ambari/blueprint.json"), `{"name": "NAMENODE"},`, "", 1)
	a.rebuffed(http.StatusBadRequest, "POST /blueprints/b", headless, "NAMENODE is in no host group")
	a.curl(http.StatusCreated, "POST /blueprints/b?validate_topology=false", headless)
}
