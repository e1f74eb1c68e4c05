package hadoop

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/survey"
)

const xor = "erasure-coded: policy=XOR-2-1-1024k"

func surveyOf(t *testing.T, ask capability.Func, call capability.Call, question survey.Question) *survey.Report {
	t.Helper()
	call.Question = question
	answer, err := ask(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	return answer.Survey
}

// The NameNode has all in one rack, and so finds nothing wrong.
func TestBlocksAreJudgedByTheDeclaredRacks(t *testing.T) {
	files := replicated("/spread", 3, "w1 w3 w4") + replicated("/gathered", 2, "w1 w2", "w3 w4", "w1 w3") + replicated("/lonely", 1, "w1") +
		replicated("/on the mend", 3, "w1 w2") + replicated("/surplus", 2, "w1 w2 w3:EXCESS") + fsckFile("/coded", xor, 4<<20, "1@w1 2@w2 3@w3")
	report := surveyOf(t, surveyHDFS, workers(t, files, "w1:/r1 w2:/r1 w3:/r2 w4:/r2"), survey.Question{Blocks: true})
	if diff := cmp.Diff(&survey.Placement{Blocks: 8, Misplaced: 2, SingleRack: 2, BytesToCopy: 20}, report.Placement); diff != "" {
		t.Errorf("the placement (-want +got):\n%s", diff)
	}
	got := fmt.Sprint(report.Findings[0].Items, report.Findings[1].Severity, report.Findings[1].Items)
	if want := "[/gathered]warning[XOR-2-1-1024k needs 3 DataNodes with at most 1 to a rack, and the racks have room for 2]"; got != want {
		t.Errorf("the findings say %s", got)
	}
}

func TestAMoveOrADecommissionWarnsOfErasureCoding(t *testing.T) {
	files := fsckFile("/coded", xor, 4<<20, "1@w1 2@w2 3@w3")
	for nodes, ask := range map[string]capability.Func{
		"w1:/r1:@/r1 w2:/r2:@/r2 w3:/r2:@/r3":                     previewBlocks,
		"w1:/r1:@/r1 w2:/r2:@/r2 w4:/r2:@/r2 w3:/r3:@/r3:leaving": mayDecommission,
	} {
		answer, err := ask(t.Context(), workers(t, files, nodes, []string{"w3"}))
		if err != nil || len(answer.Warnings) != 1 || !strings.Contains(answer.Warnings[0], "XOR-2-1-1024k needs 3") {
			t.Errorf("%s: got %+v, %v", nodes, answer, err)
		}
	}
}

func TestLostFilesAreThoseThatCanBeReadNow(t *testing.T) {
	files := replicated("/spread", 2, "w1 w3") + replicated("/one", 1, "w3", "w1") + replicated("/two\n lines", 2, "w1 w2") +
		replicated("/gone", 1, "w1", "") + replicated("/beside a dead one", 2, "w1 w4") + fsckFile("/coded", xor, 4<<20, "1@w1 2@w2 3@w3")
	report := surveyOf(t, surveyHDFS, workers(t, files, "w1 w2 w3 w4:down"), survey.Question{Lose: []string{"w1", "w2"}, Limit: 3})
	if diff := cmp.Diff(&survey.LostFiles{Count: 4, Names: []string{"/one", "/two\n lines", "/beside a dead one"}, Unreadable: 1}, report.Files); diff != "" {
		t.Errorf("the files (-want +got):\n%s", diff)
	}
}

func TestAMoveIsConfirmedOnlyOnceTheStandbyHasIt(t *testing.T) {
	call := workers(t, "", "w1:/r2:@/r2", []string{"w1"})
	wantObjections(t, confirmDataNodes, call)

	usual := registrationTime
	registrationTime = 0
	defer func() { registrationTime = usual }()
	call.Members[1] = member("namenode", "m1", daemon(t, map[string]any{"State": "standby", "DeadNodes": "{}", "LiveNodes": `{"w1:9866": {"location": "/r1"}}`}, ""))
	wantObjections(t, confirmDataNodes, call, "0 the namenode on m1 has w1 in /r1, and not in /r2")
}

func TestARepairGoesByBothSummariesAndNotByTheVerdict(t *testing.T) {
	const missing = "/gone 10 bytes, replicated: replication=2, 1 block(s):  Replica placement policy is violated for BP-1:blk_9_1. Block should be\n0. BP-1:blk_9_1 len=10 MISSING!\n" +
		"/resting 10 bytes, replicated: replication=2, 1 block(s):  Replica placement policy is violated for BP-1:blk_8_1. Block should be\n" +
		"0. BP-1:blk_8_1 len=10 Live_repl=1  [DatanodeInfoWithStorage[a:1,DS-1,DISK](LIVE), DatanodeInfoWithStorage[b:1,DS-2,DISK](IN MAINTENANCE)]\n"
	var repairs atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("replicate") != "1" {
			_, _ = io.WriteString(w, `{"beans": [{"State": "active"}]}`)
			return
		}
		left := map[int32][2]int{1: {4, 1}, 2: {2, 1}, 3: {2, 0}}[repairs.Add(1)]
		_, _ = fmt.Fprintf(w, "%s Mis-replicated blocks:\t\t%d (1.0 %%)\n Unsatisfactory placement block groups:\t%d (1.0 %%)\n%s", missing, left[0], left[1], fsckEnd)
	}))
	defer server.Close()
	answer, err := repairPlacement(t.Context(), capability.Call{
		Scene: capability.Scene{Members: []capability.Member{member("namenode", "m1", server.URL)}}, Report: func(string, int64, int64) {},
	})
	if want := "3 blocks copied to another rack; none is mis-replicated but 2 that are missing or have a replica in maintenance"; err != nil || answer.Note != want || repairs.Load() != 3 {
		t.Errorf("after %d rounds: %+v, %v", repairs.Load(), answer, err)
	}
}

func TestOnlyANodeManagerThatIsConnectedHasARack(t *testing.T) {
	node := func(id, state, rack string) map[string]any {
		return map[string]any{"id": id, "state": state, "rack": rack}
	}
	for want, nodes := range map[string]any{
		"[w1 RUNNING /new w2 LOST ]": []any{node("w1:1", "SHUTDOWN", "/old"), node("w1:2", "RUNNING", "/new"), node("w1:3", "LOST", "/old"), node("w2:1", "LOST", "/old")},
		"[w1 UNHEALTHY /r1]":         node("W1:1", "UNHEALTHY", "/r1"),
		"[]":                         nil,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(map[string]any{"clusterInfo": map[string]any{"haState": "ACTIVE"}, "nodes": map[string]any{"node": nodes}})
		}))
		defer server.Close()
		scene := capability.Scene{Component: "nodemanager", Members: []capability.Member{
			member("resourcemanager", "m1", server.URL), member("nodemanager", "w1", ""), member("nodemanager", "w2", ""),
		}}
		var got []string
		for _, worker := range surveyOf(t, surveyYARN, capability.Call{Scene: scene}, survey.Question{}).Views[0].Workers {
			got = append(got, worker.Host, worker.State, worker.Rack)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
