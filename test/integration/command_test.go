package integration

import (
	"net/http"
	"strings"
	"testing"

	"howdah.dev/howdah/client"
)

func TestACommandGetsItsArgumentsAsText(t *testing.T) {
	s := gateSite(t)
	const words = `it's "$(id)" {{.Host.Name}}; é` + "\n\t-n"
	said := s.succeed(s.api.RunCommand(s.ctx, shopsGate, "SAY", client.CommandRequest{Host: "w2", Arguments: map[string]string{"words": words}}))
	wantEqual(t, "the output", said.Steps[0].Output, "door@w2 says "+words+"\n")

	failing := client.CommandRequest{Host: "w1", Arguments: map[string]string{"words": "no", "status": "3"}}
	failure := onlyFailure(t, s.finish(s.api.RunCommand(s.ctx, shopsGate, "SAY", failing))).Failure
	wantText(t, failure.Message, "3")
	wantText(t, strings.Join(failure.Log, "\n"), "door@w1 says no")
	s.wantEvents()
}

func TestACommandIsRefusedUnlessItIsWholeAndConfirmed(t *testing.T) {
	s := gateSite(t)
	run := func(name, host string, arguments map[string]string, confirm ...string) error {
		return errorOf(s.api.RunCommand(s.ctx, shopsGate, name, client.CommandRequest{Host: host, Arguments: arguments, Confirm: confirm}))
	}
	words, last := map[string]string{"words": "hello"}, s.newestOperation()
	wantRefusal(t, run("SAYY", "w1", words), http.StatusNotFound, `did you mean "SAY"`)
	wantRefusal(t, run("SAY", "", words), http.StatusBadRequest, "name one of its hosts")
	wantRefusal(t, run("SAY", "w1", nil), http.StatusBadRequest, "needs words=VALUE: what to say")
	wantRefusal(t, run("SAY", "w1", map[string]string{"word": "x"}), http.StatusBadRequest, `did you mean "words"`)
	wantError(t, run("DUMP", "w1", nil), "dump:shop/gate")
	wantError(t, run("DUMP", "w1", nil, "dump:shop/other"), "dump:shop/")
	s.disconnect("w1")
	wantRefusal(t, run("SAY", "w1", words), http.StatusConflict, "not connected")
	wantEqual(t, "the newest operation", s.newestOperation(), last)
}

func TestARepeatedCommandFindsItsOperationWhileTheHostIsAway(t *testing.T) {
	s := gateSite(t)
	keyed := client.WithIdempotencyKey(s.ctx, "once")
	request := client.CommandRequest{Host: "w1", Arguments: map[string]string{"words": "hello"}}
	first := s.succeed(s.api.RunCommand(keyed, shopsGate, "SAY", request))
	s.disconnect("w1")
	again, err := s.api.RunCommand(keyed, shopsGate, "SAY", request)
	check(t, err)
	wantEqual(t, "the operation", again.ID, first.ID)

	request.Host = "w2"
	wantError(t, errorOf(s.api.RunCommand(keyed, shopsGate, "SAY", request)), first.ID)
}

func (s *site) newestOperation() string {
	s.t.Helper()
	operations, err := s.api.Operations(s.ctx, client.OperationQuery{Limit: 1})
	check(s.t, err)
	return operations[0].ID
}
