package integration

import (
	"encoding/base64"
	"net/http"
	"testing"

	"howdah.dev/howdah/client"
)

// turnedAway checks for Ambari's ordinary reply, which has no envelope.
func (a ambariClient) turnedAway(status int, reply ambariReply, parts ...string) {
	a.t.Helper()
	wantEqual(a.t, "the status", reply.status, status)
	a.wantKeys(reply.body, "status message")
	a.wantValues(reply.body, `{"status": %d}`, status)
	wantText(a.t, reply.body.text("message"), parts...)
}

func basicLogin(userAndPassword string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(userAndPassword))
}

var storeCalls = []string{
	"GET /mpack_capabilities", "GET /mpack_capabilities/manifest_schema", "POST /mpack_uploads", "POST /mpack_plans", "GET /mpack_plans/x",
	"GET /mpack_services", "POST /mpack_service_plans", "POST /mpack_operations", "GET /mpack_operations", "GET /mpack_operations/x",
	"GET /mpack_operations/x/members", "GET /mpack_operations/x/deployment", "POST /mpack_operations/x/recover", "POST /mpack_operations/x/retry",
	"POST /mpack_operations/x/cancel", "GET /mpacks", "GET /mpacks/x/versions/1", "GET /mpacks/x/versions/1/usages", "GET /mpack_bindings",
}

func TestContractNeedsALoginForEveryCall(t *testing.T) {
	withAmbariClient(t, func(_ *testing.T, a ambariClient) {
		for _, call := range storeCalls {
			a.turnedAway(http.StatusForbidden, a.send(call, "", "Authorization", ""), "needs a user name")
		}
		for _, login := range []string{"admin:wrong password", "nobody:" + adminPassword, "ad\x00min:"} {
			a.turnedAway(http.StatusForbidden, a.send("GET /mpacks", "", "Authorization", basicLogin(login)), "wrong user name or password")
		}
		a.turnedAway(http.StatusUnauthorized, a.send("GET /mpacks", "", "Authorization", "Bearer made-up"), "unknown")
		a.turnedAway(http.StatusUnauthorized, a.send("GET /mpacks", "", "Authorization", "Bearer "+a.site.agentConfig("m1").Token), "join token")
	})
}

func TestContractGuardsAWriteMadeWithAPassword(t *testing.T) {
	withAmbariClient(t, func(t *testing.T, a ambariClient) {
		archive := genericBase("generic-base/1.0").archive(t)
		a.turnedAway(http.StatusBadRequest, a.tryUpload(archive, "X-Requested-By", ""), "CSRF", "X-Requested-By")
		a.expect(http.StatusCreated, a.tryUpload(archive, "X-Requested-By", "", "Authorization", "Bearer "+a.site.token))
	})
}

func TestContractForgetsAPasswordThatHasChanged(t *testing.T) {
	withAmbariClient(t, func(t *testing.T, a ambariClient) {
		a.get("/mpacks")
		check(t, a.site.api.ChangePassword(a.site.ctx, client.PasswordChange{Current: adminPassword, New: "battery:staple"}))
		a.turnedAway(http.StatusForbidden, a.send("GET /mpacks", ""))
		a.expect(http.StatusOK, a.send("GET /mpacks", "", "Authorization", basicLogin("admin:battery:staple")))
	})
}
