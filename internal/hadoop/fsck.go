package hadoop

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
)

// block is one block of a file, or one group of blocks if that is erasure-coded. Its replicas last only for the visit.
type block struct {
	file   string
	length int64
	// wanted is how many replicas, or parts, it should have. Needed of them make it readable.
	wanted, needed int
	// coding is zero for a replicated block.
	coding codingPolicy
	// violated means that fsck finds it on too few racks.
	violated bool
	// replicas leaves out those that are corrupt, about to be deleted, or out of service.
	replicas []replica
	// surplus holds those that are about to be deleted. Until they are, they can be read, and HDFS counts their racks.
	surplus []replica
	// resting means that it has one on a host in maintenance, for which HDFS makes no copy.
	resting bool
}

// withSurplus is the block as clients find it now.
func (b block) withSurplus() block {
	if len(b.surplus) > 0 {
		b.replicas = slices.Concat(b.replicas, b.surplus)
	}
	return b
}

type replica struct {
	// node is a dataNode's XferAddr, and part tells the parts of a group apart.
	node, part string
}

func (b block) coded() bool { return b.coding.data > 0 }

// readable reports whether the block could be read from the nodes that count.
func (b block) readable(counts func(node string) bool) bool {
	parts := make([]string, 0, 16)
	for _, r := range b.replicas {
		if counts(r.node) && !slices.Contains(parts, r.part) {
			parts = append(parts, r.part)
		}
	}
	return len(parts) >= b.needed
}

// codingPolicy is one of erasure coding.
type codingPolicy struct {
	name                    string
	data, parity, cellBytes int
}

var policyName = regexp.MustCompile(`^\S+-(\d+)-(\d+)-(\d+)k$`)

func parseCodingPolicy(name string) (policy codingPolicy) {
	if found := policyName.FindStringSubmatch(name); found != nil && number(found[3]) > 0 {
		policy = codingPolicy{name: name, data: number(found[1]), parity: number(found[2]), cellBytes: number(found[3]) << 10}
	}
	return policy
}

// fsck streams the account of every file, which can take minutes. Snapshots count too. It returns
// the blocks on too few racks by fsck's own count, since its verdict says nothing of racks.
func (n NameNode) fsck(ctx context.Context, option string, visit func(block)) (misReplicated int64, err error) {
	query := url.Values{"path": {"/"}, "ugi": {n.User}, "user.name": {n.User}}
	for _, option := range []string{"files", "blocks", "replicadetails", "maintenance", "includeSnapshots", option} {
		query.Set(option, "1")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, origin(n.Address)+"/fsck?"+query.Encode(), nil)
	if err != nil {
		return 0, err
	}
	response, err := web.Do(request)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }() // it has been read
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("fsck at %s answered %s", n.Address, response.Status)
	}
	return readFsck(response.Body, visit)
}

// The options of fsck.
const (
	withOpenFiles = "openforwrite"
	// andRepair has the NameNode queue a copy of each block that is on too few racks.
	andRepair = "replicate"
)

func (n NameNode) eachBlock(ctx context.Context, visit func(block)) error {
	_, err := n.fsck(ctx, withOpenFiles, visit)
	return err
}

const longestLine = 1 << 20

// fsckReader cuts lines by hand, since a report has millions and patterns would take minutes.
type fsckReader struct {
	visit func(block)
	// file is what the blocks of the present file have in common, and violations names those on too few racks.
	file       block
	violations map[string]bool
	// begun is what has been read of a name that holds a line end.
	begun         []byte
	misReplicated int64
	nodes         map[string]string
	policies      map[string]codingPolicy
	replicas      []replica
}

func readFsck(report io.Reader, visit func(block)) (misReplicated int64, err error) {
	r := fsckReader{visit: visit, violations: map[string]bool{}, nodes: map[string]string{}, policies: map[string]codingPolicy{}}
	lines := bufio.NewScanner(report)
	lines.Buffer(make([]byte, longestLine), longestLine)
	var last, beforeLast []byte
	for lines.Scan() {
		if line := lines.Bytes(); len(line) > 0 {
			last, beforeLast = append(beforeLast[:0], line[:min(len(line), 300)]...), last
			r.read(line)
		}
	}
	if err := lines.Err(); err != nil {
		return 0, fmt.Errorf("cannot read fsck's report: %w", err)
	}
	if !bytes.HasPrefix(last, []byte("The filesystem under path '/' is ")) {
		return 0, fmt.Errorf("fsck did not finish: %s", bytes.TrimSpace(slices.Concat(beforeLast, []byte(" "), last)))
	}
	return r.misReplicated, nil
}

func (r *fsckReader) read(line []byte) {
	if r.readBlock(line) {
		return
	}
	switch rest, isFile := r.readFile(line); {
	case isFile:
		line = rest
	case line[0] == '/' && !bytes.HasSuffix(line, []byte(" <dir>")):
		r.begun = append(append(r.begun[:0], line...), '\n')
		return
	}
	r.begun = r.begun[:0]
	if _, name, found := bytes.Cut(line, []byte(" Replica placement policy is violated for ")); found {
		name, _, _ = bytes.Cut(name, []byte(". "))
		r.violations[string(name)] = true
	}
	// The second is the summary of erasure-coded groups.
	for _, label := range []string{" Mis-replicated blocks:", " Unsatisfactory placement block groups:"} {
		if figure, found := bytes.CutPrefix(line, []byte(label)); found {
			r.misReplicated += leadingNumber(bytes.TrimSpace(figure))
		}
	}
}

// readFile takes "/f 10 bytes, replicated: replication=3, 1 block(s): ...". A name can hold anything, so it reads from the right.
func (r *fsckReader) readFile(line []byte) (rest []byte, isFile bool) {
	at := bytes.LastIndex(line, []byte(" bytes, "))
	if at < 0 {
		return nil, false
	}
	name := line[:max(bytes.LastIndexByte(line[:at], ' '), 0)]
	redundancy, rest, _ := bytes.Cut(line[at+len(" bytes, "):], []byte(", "))
	file := block{needed: 1}
	if factor, replicated := bytes.CutPrefix(redundancy, []byte("replicated: replication=")); replicated {
		file.wanted = int(leadingNumber(factor))
	} else if policy, coded := bytes.CutPrefix(redundancy, []byte("erasure-coded: policy=")); coded {
		if file.coding = r.policies[string(policy)]; !file.coded() {
			file.coding = parseCodingPolicy(string(policy))
			r.policies[string(policy)] = file.coding
		}
	} else {
		return nil, false
	}
	if file.file = string(name); !bytes.HasPrefix(name, []byte("/")) {
		file.file = string(r.begun) + file.file
	}
	r.file = file
	clear(r.violations)
	return rest, true
}

// readBlock takes "0. BP-1:blk_2_3 len=10 Live_repl=1  [...]".
func (r *fsckReader) readBlock(line []byte) bool {
	rest, numbered := bytes.CutPrefix(bytes.TrimLeft(line, "0123456789"), []byte(". "))
	if !numbered {
		return false
	}
	name, rest, _ := bytes.Cut(rest, []byte(" "))
	rest, measured := bytes.CutPrefix(rest, []byte("len="))
	if !measured || !bytes.Contains(name, []byte(":blk_")) {
		return false
	}
	b := r.file
	b.length, b.violated = leadingNumber(rest), r.violations[string(name)]
	r.readReplicas(rest, &b)
	if cell := int64(b.coding.cellBytes); b.coded() {
		// A short group has fewer parts with data.
		b.needed = int(min(int64(b.coding.data), max(1, (b.length+cell-1)/cell)))
		b.wanted = b.needed + b.coding.parity
	}
	r.visit(b)
	return true
}

// A replica is STALE_BLOCK_CONTENT after a failover, until its node's next full report.
var serves = map[string]bool{"LIVE": true, "STALE_BLOCK_CONTENT": true, "DECOMMISSIONING": true, "ENTERING MAINTENANCE": true}

// readReplicas takes words of the form [blk_PART:]DatanodeInfoWithStorage[NODE,...](STATE).
func (r *fsckReader) readReplicas(rest []byte, b *block) {
	b.replicas = r.replicas[:0]
	for {
		before, after, found := bytes.Cut(rest, []byte("DatanodeInfoWithStorage["))
		if !found {
			r.replicas = b.replicas
			return
		}
		address, after, _ := bytes.Cut(after, []byte(","))
		_, after, _ = bytes.Cut(after, []byte("]("))
		var state []byte
		state, rest, _ = bytes.Cut(after, []byte(")"))
		node, known := r.nodes[string(address)]
		if !known {
			node = string(address)
			r.nodes[node] = node
		}
		// The parts of a group that is being written have no names yet, and each has its own node.
		one := replica{node: node, part: node}
		if _, part, named := bytes.Cut(before, []byte("blk_")); named {
			one.part = string(part)
		}
		switch {
		case serves[string(state)]:
			b.replicas = append(b.replicas, one)
		case string(state) == "EXCESS":
			b.surplus = append(b.surplus, one)
		case string(state) == "IN MAINTENANCE":
			b.resting = true
		}
	}
}

func leadingNumber(text []byte) (value int64) {
	for ; len(text) > 0 && '0' <= text[0] && text[0] <= '9'; text = text[1:] {
		value = 10*value + int64(text[0]-'0')
	}
	return value
}

// number gives 0 for what is none.
func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}
