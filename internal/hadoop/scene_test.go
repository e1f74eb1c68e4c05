package hadoop

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/capability"
)

// daemon answers every question about a bean with all of its attributes.
func daemon(t *testing.T, attributes map[string]any, fsck string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/fsck" {
			_, _ = io.WriteString(w, fsck+fsckEnd)
			return
		}
		bean := attributes
		if _, attribute, one := strings.Cut(r.FormValue("get"), "::"); one {
			bean = map[string]any{attribute: attributes[attribute]}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"beans": []any{bean}})
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func member(component, host, web string) capability.Member {
	return capability.Member{Component: component, Host: host, Address: strings.ToUpper(host), Healthy: true, Ports: map[string]string{"http": web, "rpc": host}}
}

// workers makes a call about DataNodes given as in "w1 w2:down w3:leaving:/r1:@/r2", where the
// NameNode has w3 in /r2 and not in its /r1. Each holds 10 bytes, and has room for 100.
func workers(t *testing.T, fsck, nodes string, groups ...[]string) capability.Call {
	call := capability.Call{With: map[string]string{"user": "hdfs", "replication": "3"}, Scene: capability.Scene{Component: "datanode", Groups: groups}}
	live := map[string]dataNode{}
	for word := range strings.FieldsSeq(nodes) {
		traits := strings.Split(word, ":")
		has := func(trait string) bool { return slices.Contains(traits, trait) }
		m, node := member("datanode", traits[0], ""), dataNode{XferAddr: "ip-" + traits[0] + ":9866", Used: 10, Remaining: 100, AdminState: inService, Location: "/default-rack"}
		m.Healthy, m.Leaving, m.Maintenance, m.Arriving = !has("down") && !has("arriving"), has("leaving"), has("resting"), has("arriving")
		for _, trait := range traits {
			if rack, believed := strings.CutPrefix(trait, "@"); believed {
				node.Location = rack
			} else if trait[0] == '/' {
				m.Rack = trait
			}
		}
		if has("full") {
			node.Remaining = 1
		}
		if has("silent") {
			node.LastContact = 2 * silence
		}
		if !m.Arriving {
			live[traits[0]+":9866"] = node
		}
		call.Members = append(call.Members, m)
	}
	listed, _ := json.Marshal(live)
	call.Members = append(call.Members,
		member("namenode", "m1", daemon(t, map[string]any{"State": "standby", "LiveNodes": string(listed), "DeadNodes": "{}"}, "")),
		member("namenode", "m2", daemon(t, map[string]any{"State": "active", "LiveNodes": string(listed), "DeadNodes": "{}", "DecomNodes": "{}"}, fsck)))
	return call
}

// wantObjections takes each as "GROUP[!] MESSAGE [ITEMS]", where ! marks a lasting one.
func wantObjections(t *testing.T, ask capability.Func, call capability.Call, want ...string) {
	t.Helper()
	answer, err := ask(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, o := range answer.Objections {
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%d%s %s %v", o.Group, map[bool]string{true: "!"}[o.Lasting], o.Message, o.Items), " []"))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the objections (-want +got):\n%s", diff)
	}
}

func TestDataNodesMayStopWhileEveryBlockKeepsAReplica(t *testing.T) {
	files := replicated("/spread", 3, "w1 w3 w4", "w1 w2 w3") + replicated("/lonely", 1, "w1", "w2") + replicated("/gathered", 3, "w3 w4") + replicated("/lost", 1, "")
	racks := [][]string{{"w1", "w2"}, {"w3", "w4"}, {"w4"}}
	wantObjections(t, mayStopDataNodes, workers(t, files, "w1 w2 w3 w4", racks...),
		"0! 1 file of replication 1 could not be read meanwhile [/lonely]", "1 1 file would have a block without a live replica [/gathered]")
	// The NameNode still counts on both.
	for _, w3 := range []string{"w3:down", "w3:resting"} {
		wantObjections(t, mayStopDataNodes, workers(t, files, "w1 w2 w4 "+w3, []string{"w4"}), "0 1 file would have a block without a live replica [/gathered]")
	}
}

func TestDataNodesMayLeaveIfTheirBlocksCanGoElsewhere(t *testing.T) {
	files := replicated("/three", 3, "w1 w2 w3") + replicated("/ten", 10, "w1 w2 w3") + replicated("/lonely", 1, "w3")
	for nodes, want := range map[string][]string{
		"w1 w2 w3:leaving w4":                {},
		"w1 w2 w3:leaving w4:arriving":       {},
		"w1 w2 w3:leaving":                   {"0 2 files could not keep all replicas on the 2 DataNodes that would be left [/three /ten]"},
		"w1 w2 w3:leaving w4:resting":        {"0 2 files could not keep all replicas on the 2 DataNodes that would be left [/three /ten]"},
		"w1 w2 w3:leaving:down":              {"0 1 file would lose blocks [/lonely]"},
		"w1:full w2:full w3:leaving w4:full": {"0 10 B of blocks would have to move, and the others have room for 3 B"},
	} {
		t.Run(nodes, func(t *testing.T) {
			wantObjections(t, mayDecommission, workers(t, files, nodes, []string{"w3"}), append([]string(nil), want...)...)
		})
	}
}

func TestADataNodeThatDiesWhileItDrainsStaysIfBlocksNeedIt(t *testing.T) {
	const nodes = "w1 w2:leaving:down:silent"
	wantObjections(t, decommissionDataNodes, workers(t, replicated("/f", 2, "w1 w2"), nodes, []string{"w2"}))
	wantObjections(t, decommissionDataNodes, workers(t, replicated("/f", 1, "w2"), nodes, []string{"w2"}), "0 1 file would lose blocks, since w2 went silent [/f]")
}

func TestTheActiveNameNodeWaitsForAStandbyThatCanTakeOver(t *testing.T) {
	call := func(safeMode string, controlled bool) capability.Call {
		zkfc := member("zkfc", "m2", "")
		zkfc.Healthy = controlled
		return capability.Call{Scene: capability.Scene{Component: "namenode", Groups: [][]string{{"m1"}, {"m2"}}, Members: []capability.Member{
			member("namenode", "m1", daemon(t, map[string]any{"State": "active"}, "")),
			member("namenode", "m2", daemon(t, map[string]any{"State": "standby", "Safemode": safeMode}, "")), zkfc,
		}}}
	}
	wantObjections(t, mayStopNameNode, call("", true))
	wantObjections(t, mayStopNameNode, call("Safe mode is ON. It needs\n7 blocks.", true), "0 the standby on m2 is in safe mode: It needs 7 blocks.")
	wantObjections(t, mayStopNameNode, call("", false), "0 the failover controller on m2 is not healthy")
}

func TestAJournalNodeThatIsUpButTakesNoEditsIsNoMajority(t *testing.T) {
	call := func(third string, written int) capability.Call {
		status := `[{"stream":"Writing segment beginning at txid 5. \n10.0.0.1:8485 (Written txid 9), 10.0.0.2:8485 (Written txid 9), 10.0.0.3:8485 (` + third + `)"}]`
		scene := capability.Scene{Component: "journalnode", Groups: [][]string{{"10.0.0.1:8485"}, {"10.0.0.3:8485"}}}
		scene.Members = append(scene.Members, member("namenode", "m1", daemon(t, map[string]any{"State": "active", "NameJournalStatus": status}, "")))
		for i, count := range []int{4, 4, written} {
			scene.Members = append(scene.Members, member("journalnode", fmt.Sprintf("10.0.0.%d:8485", i+1), daemon(t, map[string]any{"TxnsWritten": count}, "")))
		}
		return capability.Call{Scene: scene}
	}
	const objection = "0 only 1 of the 3 JournalNodes would be taking edits"
	wantObjections(t, mayStopJournalNode, call("Written txid 8 (1 txns/2ms behind)", 3))
	wantObjections(t, mayStopJournalNode, call("Written txid 6 (3 txns/900ms behind) (will try to re-sync on next segment)", 2), objection)
	wantObjections(t, mayStopJournalNode, call("Written txid 9", 0), objection)
}
