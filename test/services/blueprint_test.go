package services

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster/spec"
)

// complete makes one of Ambari's calls, and follows the request that it may start.
func (l *loft) complete(method, path, body string) {
	l.T.Helper()
	token, err := l.API.CreateToken(l.T.Context(), client.TokenRequest{Kind: client.TokenAPI})
	l.Must(err)
	var reply struct {
		Href, Message string
		Requests      struct {
			Operation string `json:"operation_id"`
		}
	}
	send := func(method, url, body string) {
		request, err := http.NewRequestWithContext(l.T.Context(), method, url, strings.NewReader(body))
		l.Must(err)
		request.Header.Set("Authorization", "Bearer "+token.Secret)
		response, err := http.DefaultClient.Do(request)
		l.Must(err)
		if response.ContentLength != 0 {
			l.Must(json.NewDecoder(response.Body).Decode(&reply))
		}
		l.Must(response.Body.Close())
		l.Equal("the refusal of "+url, reply.Message, "")
	}
	if send(method, l.API.Server()+"/api/v1"+path, body); reply.Href != "" {
		send(http.MethodGet, reply.Href, "")
		l.Howdah("operations", "follow", reply.Requests.Operation).Succeeds()
	}
}

func TestABlueprintRunsAScriptedService(t *testing.T) {
	t.Parallel()
	l := newLoft(t)
	config := spec.Parse([]byte(l.file)).Services["pigeon"].Config
	delete(config["pigeon-env"], "password")
	configurations, err := json.Marshal(config)
	l.Must(err)

	l.complete("POST", "/blueprints/birds", fmt.Sprintf(`{"Blueprints": {"stack_name": "HDP", "stack_version": "2.6"}, "configurations": [%s], "host_groups": [
		{"name": "hub", "components": [{"name": "PIGEON_HUB"}]}, {"name": "rest", "components": [{"name": "PIGEON_WORKER"}, {"name": "PIGEON_CLIENT"}]}]}`, configurations))
	l.complete("POST", "/clusters/loft", `{"blueprint": "birds", "default_password": "homing pigeon",
		"host_groups": [{"name": "hub", "hosts": [{"fqdn": "h1"}]}, {"name": "rest", "hosts": [{"fqdn": "h2"}]}]}`)
	l.wantMessage("coo")
	l.Equal("whether the client was installed", strings.Contains(l.text("journal"), "PIGEON_CLIENT"), true)

	l.complete("PUT", "/clusters/loft/services/PIGEON", `{"ServiceInfo": {"state": "INSTALLED"}}`)
	l.complete("PUT", "/clusters/loft/services/PIGEON", `{"ServiceInfo": {"state": "STARTED"}}`)
	cluster, err := l.API.Cluster(t.Context(), "loft")
	l.Must(err)
	l.Equal("the cluster after a stop and a start", cluster.State, client.StateHealthy)

	l.complete("PUT", "/clusters/loft", `{"Clusters": {"desired_config": {"type": "pigeon-site", "tag": "v2", "properties": {"pigeon.greeting": "hoot"}}}}`)
	l.complete("POST", "/clusters/loft/requests", `{"RequestInfo": {"command": "RESTART"}, "Requests/resource_filters": [{"hosts_predicate": "HostRoles/stale_configs=true"}]}`)
	l.wantMessage("hoot")

	l.complete("POST", "/clusters/loft/requests", `{"RequestInfo": {"command": "COUNT"}, "Requests/resource_filters": [{"service_name": "PIGEON", "component_name": "PIGEON_HUB"}]}`)
	newest, err := l.API.Operations(t.Context(), client.OperationQuery{Limit: 1})
	l.Must(err)
	l.Equal("what a custom command began", newest[0].Title, "COUNT loft/pigeon")
}
