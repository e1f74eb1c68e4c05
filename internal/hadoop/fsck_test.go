package hadoop

import (
	"fmt"
	"strings"
	"testing"
)

// The tests of this package play the daemons, to bring about states that real ones are seldom caught in.
// The demo and the end-to-end tests run the same code against real ones.

const fsckEnd = "\nStatus: HEALTHY\n\nThe filesystem under path '/' is HEALTHY"

// fsckFile takes each block as the names of its nodes, as in "w1 w2:CORRUPT".
func fsckFile(name, redundancy string, length int, blocks ...string) string {
	text := fmt.Sprintf("%s %d bytes, %s, %d block(s):  OK\n", name, length, redundancy, len(blocks))
	for i, nodes := range blocks {
		var replicas []string
		for word := range strings.FieldsSeq(nodes) {
			part := ""
			if number, rest, coded := strings.Cut(word, "@"); coded {
				part, word = "blk_-"+number+":", rest
			}
			node, state, _ := strings.Cut(word+":LIVE", ":")
			state, _, _ = strings.Cut(state, ":")
			replicas = append(replicas, fmt.Sprintf("%sDatanodeInfoWithStorage[ip-%s:9866,DS-1,DISK](%s)", part, node, state))
		}
		text += fmt.Sprintf("%d. BP-1-10.0.0.1-1:blk_107374182%[1]d_1001 len=%d ", i, length)
		if nodes == "" {
			text += "MISSING!\n"
		} else {
			text += fmt.Sprintf("Live_repl=%d  [%s]\n", len(replicas), strings.Join(replicas, ", "))
		}
	}
	return text + "\n"
}

func replicated(name string, replication int, blocks ...string) string {
	return fsckFile(name, fmt.Sprint("replicated: replication=", replication), 10, blocks...)
}

func TestWhatABlockNeedsToBeRead(t *testing.T) {
	const coded = "erasure-coded: policy=RS-3-2-1024k"
	for name, c := range map[string]struct {
		report   string
		wanted   int
		readable bool
	}{
		"one replica of three":          {replicated("/f", 3, "w1"), 3, true},
		"none":                          {replicated("/f", 3, ""), 3, false},
		"only bad ones":                 {replicated("/f", 3, "w1:CORRUPT w2:EXCESS w3:STALE_NODE w4:DECOMMISSIONED"), 3, false},
		"after a failover":              {replicated("/f", 2, "w1:STALE_BLOCK_CONTENT"), 2, true},
		"three parts of a full group":   {fsckFile("/f", coded, 9<<20, "1@w1 2@w2 5@w3"), 5, true},
		"three copies of only two":      {fsckFile("/f", coded, 9<<20, "1@w1 2@w2 2@w3"), 5, false},
		"one part of a one-cell group":  {fsckFile("/f", coded, 10, "4@w1"), 3, true},
		"a name that looks like a line": {replicated("/a 1 bytes, replicated: replication=9, 1 block(s):\n/b", 2, "w1"), 2, true},
	} {
		var blocks []block
		if _, err := readFsck(strings.NewReader(c.report+fsckEnd), func(b block) { blocks = append(blocks, b) }); err != nil || len(blocks) != 1 {
			t.Fatalf("%s: got %v, %v", name, blocks, err)
		}
		if b := blocks[0]; b.wanted != c.wanted || b.readable(func(string) bool { return true }) != c.readable {
			t.Errorf("%s: got %+v", name, b)
		}
	}
}

func TestAReportThatIsCutShortIsNoAnswer(t *testing.T) {
	for _, report := range []string{"", replicated("/f", 3, "w1"), "Operation category READ is not supported in state standby\n\n\nFsck on path '/' FAILED"} {
		if _, err := readFsck(strings.NewReader(report), func(block) {}); err == nil {
			t.Errorf("%q passes for a whole report", report)
		}
	}
}
