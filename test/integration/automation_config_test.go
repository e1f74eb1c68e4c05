package integration

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
)

func (a ambariClient) desiredTag(configType string) string {
	a.t.Helper()
	return a.look("/clusters/shop?fields=Clusters/desired_configs").child("Clusters").child("desired_configs").child(configType).text("tag")
}

func (a ambariClient) properties(configType, tag string) jsonRecord {
	a.t.Helper()
	return a.look("/clusters/shop/configurations?type=" + configType + "&tag=" + tag).children("items")[0].child("properties")
}

// rewrite reads a type, changes it and writes it back whole, as Ambari's configs.py does. It returns the body to send.
func (a ambariClient) rewrite(configType, tag string, change func(jsonRecord)) string {
	a.t.Helper()
	properties := a.properties(configType, a.desiredTag(configType))
	change(properties)
	return canonicalJSON(jsonRecord{"Clusters": jsonRecord{"desired_configs": jsonRecord{"type": configType, "tag": tag, "properties": properties}}})
}

// lastEdits returns what the newest version has changed.
func (s *site) lastEdits() (names []string) {
	s.t.Helper()
	file, err := s.api.ClusterFile(s.ctx, "shop", 0)
	check(s.t, err)
	for _, setting := range file.Version.Changed {
		names = append(names, setting.Name)
	}
	return names
}

func TestAmbariSetsConfig(t *testing.T) {
	withAmbariShop(t, func(t *testing.T, s *site, a ambariClient) {
		const put = "PUT /clusters/shop"
		first := a.desiredTag("store.ports")
		a.curl(http.StatusOK, put, a.rewrite("notes", "same", func(jsonRecord) {}))
		wantEqual(t, "the version after a change of nothing", s.status().SavedVersion, 1)

		a.curl(http.StatusOK, put, a.rewrite("store.ports", "v2", func(p jsonRecord) { p["worker"] = 21709 }))
		wantEqual(t, "the edits", s.lastEdits(), []string{"ports/worker"})
		wantEqual(t, "the tag", a.desiredTag("store.ports"), "v2")
		a.wantValues(a.properties("store.ports", first), `{"master": "21701", "worker": "21702"}`)
		a.rebuffed(http.StatusBadRequest, put, a.rewrite("store.ports", "v2", func(p jsonRecord) { p["worker"] = "1" }), "tag 'v2' exists")
		a.rebuffed(http.StatusBadRequest, put, a.rewrite("store.ports", "v3", func(p jsonRecord) { p["worker"] = "many" }), "worker must be a port")
		a.rebuffed(http.StatusBadRequest, put, `{"Clusters": {"desired_config": {"type": "note", "tag": "x", "properties": {}}}}`, `"notes"`)
		a.curl(http.StatusOK, put, fmt.Sprintf(`[{"Clusters": {"desired_config": [{"type": "store.ports", "tag": %q}]}}]`, first))
		a.wantValues(a.properties("store.ports", a.desiredTag("store.ports")), `{"worker": "21702"}`)

		a.curl(http.StatusOK, put, a.rewrite("notes", "v2", func(p jsonRecord) { p["db.password"] = "hunter33"; delete(p, "peers") }))
		wantEqual(t, "the notes", a.properties("notes", "v2"), jsonRecord{"db.password": "SECRET:notes:4:db.password"})
		a.curl(http.StatusOK, put, a.rewrite("legacy-env", "v2", func(p jsonRecord) { p["quota_size"] = "2g" }))
		wantEqual(t, "what Ambari's key has set", a.properties("limits", a.desiredTag("limits")), jsonRecord{"quota": "2048"})
		a.rebuffed(http.StatusBadRequest, put, a.rewrite("legacy-env", "v3", func(p jsonRecord) { p["user"] = "me" }), "user has no equivalent")
		a.curl(http.StatusOK, put, a.rewrite("master", "v2", func(p jsonRecord) { p["mode"] = "fast" }))
		s.wantEvents()
		wantEqual(t, "what is stale", a.column("/clusters/shop/host_components?HostRoles/stale_configs=true", "HostRoles/host_name"), []string{"m1", "w1", "w2"})

		a.complete("POST /clusters/shop/requests", restartBody(`{"service_name": "STORE", "component_name": "WORKER", "hosts": "w1"}`))
		s.wantEvents("stop master@m1", "start master@m1", "stop worker@w1", "start worker@w1")
		wantText(t, readFile(t, s.dir+"/w1/clusters/shop/store/worker/conf/notes.properties"), "hunter33")
		a.curl(http.StatusOK, "POST /clusters/shop/requests", restartBody(`{"hosts_predicate": "HostRoles/stale_configs=true"}`))

		a.complete("PUT /clusters/shop/services", stopBody)
		a.curl(http.StatusOK, put, a.rewrite("master", "v3", func(p jsonRecord) { p["mode"] = "slow" }))
		a.curl(http.StatusOK, "PUT /clusters/shop/hosts/w1", `{"Hosts": {"rack_info": "/r2"}}`)
		a.curl(http.StatusOK, "PUT /clusters/shop/hosts", `{"RequestInfo": {"query": "Hosts/host_name.in(w2)"}, "Body": {"Hosts": {"rack_info": "/r3"}}}`)
		a.rebuffed(http.StatusBadRequest, "PUT /clusters/shop/hosts/w1", `{"Hosts": {"rack_info": "/dc/r2"}}`, "depth")
		wantEqual(t, "the racks", a.column("/clusters/shop/hosts?fields=Hosts/rack_info", "Hosts/rack_info"), []string{"/r1", "/r2", "/r3"})
		s.takeEvents()
		a.complete("PUT /clusters/shop/services/STORE", startBody)
		s.wantEvents("start master@m1", "start worker@w1 & start worker@w2")
		wantText(t, readFile(t, s.dir+"/m1/clusters/shop/store/master/conf/toy.properties"), "slow")
		wantText(t, readFile(t, s.dir+"/m1/clusters/shop/store/master/conf/racks"), "w1 /r2", "w2 /r3")
	})
}

func TestAmbariKeepsConfigGroups(t *testing.T) {
	withAmbariShop(t, func(t *testing.T, s *site, a ambariClient) {
		group := func(hosts, configs string) string {
			return `[{"ConfigGroup": {"cluster_name": "shop", "group_name": "big", "tag": "STORE", "description": "Large hosts",
				"hosts": [` + hosts + `], "desired_configs": [` + configs + `]}}]`
		}
		const w1, w2, groups = `{"host_name": "w1"}`, `{"host_name": "w2"}`, "/clusters/shop/config_groups"
		const configs = `{"type": "limits", "tag": "t", "properties": {"quota": "30"}}, {"type": "notes", "tag": "t", "properties": {"a": "b"}}`
		a.rebuffed(http.StatusBadRequest, "POST "+groups, group("", configs), "at least one host")
		created := a.curl(http.StatusCreated, "POST "+groups, group(w2, configs)).children("resources")[0]
		own := fmt.Sprint(groups, "/", created.child("ConfigGroup")["id"])
		a.rebuffed(http.StatusConflict, "POST "+groups, group(w2, configs), "already has")
		wantEqual(t, "the groups", a.column(groups+"?ConfigGroup/tag=STORE&fields=*", "ConfigGroup/group_name"), []string{"workers", "big"})

		a.curl(http.StatusOK, "PUT "+own, group(w1+","+w2, `{"type": "limits", "tag": "t"}`))
		shown := a.look(own).child("ConfigGroup")
		wantEqual(t, "its description", shown.text("description"), "Large hosts")
		wantEqual(t, "its values", a.properties("limits", shown.children("desired_configs")[0].text("tag")), jsonRecord{"quota": "30"})
		config, err := s.api.ServiceConfig(s.ctx, client.Target{Cluster: "shop", Service: "store"}, client.ConfigQuery{})
		check(t, err)
		wantEqual(t, "the group", config.Groups[1], client.ConfigGroup{
			Name: "big", Hosts: []string{"w1", "w2"}, Members: []string{"w1", "w2"}, Values: map[string]string{"limits/quota": "30"},
		})

		a.curl(http.StatusOK, "DELETE "+own, "")
		a.rebuffed(http.StatusNotFound, "GET "+own, "", "doesn't exist")
	})
}

func TestAmbariConfirmsNothing(t *testing.T) {
	withAmbariShop(t, func(t *testing.T, s *site, a ambariClient) {
		a.complete("PUT /clusters/shop/services", stopBody)
		a.curl(http.StatusOK, "PUT /clusters/shop", a.rewrite("master", "v2", func(p jsonRecord) { p["mode"] = "slow" }))
		check(t, os.Remove(s.dataDir("master", "m1")+"/VERSION"))
		s.takeEvents()
		a.rebuffed(http.StatusConflict, "PUT /clusters/shop/services", startBody, "format:shop/store/master@m1 must be confirmed")

		file, err := s.api.ClusterFile(s.ctx, "shop", 0)
		check(t, err)
		before, rest, _ := strings.Cut(string(file.Content), "  app:")
		_, after, _ := strings.Cut(rest, "  store:")
		_, err = s.api.SaveClusterFile(s.ctx, "shop", client.SaveFileRequest{Base: file.Version.Number, File: []byte(before + "  store:" + after)})
		check(t, err)
		a.rebuffed(http.StatusConflict, "PUT /clusters/shop/services/STORE", startBody, "also removes instances")
		s.wantEvents()
	})
}
