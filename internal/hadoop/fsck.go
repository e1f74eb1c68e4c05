package hadoop

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// block is one block of a file, or one group of blocks if that is erasure-coded.
type block struct {
	file string
	// wanted is how many replicas, or parts, it should have. Needed of them make it readable.
	wanted, needed int
	coded          bool
	// replicas leaves out those that are corrupt, about to be deleted, or out of service.
	replicas []replica
}

type replica struct {
	// node is a dataNode's XferAddr, and part tells the parts of a group apart.
	node, part string
}

// readable reports whether the block could be read from the nodes that count.
func (b block) readable(counts func(node string) bool) bool {
	parts := map[string]bool{}
	for _, r := range b.replicas {
		if counts(r.node) {
			parts[r.part] = true
		}
	}
	return len(parts) >= b.needed
}

const longestLine = 1 << 20

var (
	// A file's name can hold anything, even a line end, so only what follows it counts.
	fileLine    = regexp.MustCompile(`^(.*) \d+ bytes, (?:replicated: replication=(\d+)|erasure-coded: policy=\S+-(\d+)-(\d+)-(\d+)k), \d+ block\(s\)`)
	blockLine   = regexp.MustCompile(`^\d+\. \S+:blk_\S+ len=(\d+) `)
	replicaWord = regexp.MustCompile(`(?:blk_(-?\d+):)?DatanodeInfoWithStorage\[([^,\]]+),[^\]]*\]\(([A-Z_ ]+)\)`)
	// A replica is STALE_BLOCK_CONTENT after a failover, until its node's next full report.
	serves = map[string]bool{"LIVE": true, "STALE_BLOCK_CONTENT": true, "DECOMMISSIONING": true, "ENTERING MAINTENANCE": true}
)

// eachBlock streams fsck's account of every file, which can take minutes. Open files and snapshots count too.
func (n NameNode) eachBlock(ctx context.Context, visit func(block)) error {
	query := url.Values{"path": {"/"}, "ugi": {n.User}, "user.name": {n.User}}
	for _, option := range []string{"files", "blocks", "replicadetails", "openforwrite", "maintenance", "includeSnapshots"} {
		query.Set(option, "1")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+n.Address+"/fsck?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	response, err := web.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // it has been read
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("fsck at %s answered %s", n.Address, response.Status)
	}
	return readFsck(response.Body, visit)
}

func readFsck(report io.Reader, visit func(block)) error {
	lines := bufio.NewScanner(report)
	lines.Buffer(nil, longestLine)
	var file block
	var dataParts, cellBytes int
	var last, beforeLast string
	for lines.Scan() {
		line := lines.Text()
		if line == "" {
			continue
		}
		last, beforeLast = line, last
		if found := fileLine.FindStringSubmatch(line); found != nil {
			dataParts, cellBytes = number(found[3]), number(found[5])<<10
			file = block{file: found[1], wanted: number(found[2]) + number(found[4]), needed: 1, coded: cellBytes > 0}
		} else if found := blockLine.FindStringSubmatch(line); found != nil {
			b := file
			if b.coded {
				// A short group has fewer parts with data.
				b.needed = min(dataParts, max(1, (number(found[1])+cellBytes-1)/cellBytes))
				b.wanted += b.needed // to those with parity
			}
			b.replicas = readReplicas(line)
			visit(b)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("cannot read fsck's report: %w", err)
	}
	if !strings.HasPrefix(last, "The filesystem under path '/' is ") {
		return fmt.Errorf("fsck did not finish: %.300s", strings.TrimSpace(beforeLast+" "+last))
	}
	return nil
}

func readReplicas(line string) (replicas []replica) {
	for _, found := range replicaWord.FindAllStringSubmatch(line, -1) {
		// The parts of a group that is being written have no names yet, and each has its own node.
		if part, node := found[1], found[2]; serves[found[3]] {
			replicas = append(replicas, replica{node: node, part: cmp.Or(part, node)})
		}
	}
	return replicas
}

// number reads what a pattern has matched as digits, and gives 0 for a group that matched nothing.
func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}
