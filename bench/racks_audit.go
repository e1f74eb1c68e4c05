package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"howdah.dev/howdah/client"
)

const (
	reportBlocks, dataNodes = 1_000_000, 1000
	// Every so many blocks lie on one rack.
	misplacedEvery    = 1000
	auditTarget       = 5 * time.Second
	auditMemoryTarget = 100 * mebibyte
)

// writeFsck gives each block a file of its own, which makes for the most text.
func writeFsck(to io.Writer) error {
	report := bufio.NewWriter(to) // Flush returns its first error
	for n := range reportBlocks {
		block, first := fmt.Sprintf("BP-1468273951-10.0.0.1-1767225600000:blk_%d_%d", 1<<30+n, 1001+n), n%dataNodes
		verdict, second := " OK", (first/hostsPerRack+1)*hostsPerRack%dataNodes
		if n%misplacedEvery == 0 {
			verdict, second = " Replica placement policy is violated for "+block+". Block should be additionally replicated on 1 more rack(s).", first+1
		}
		_, _ = fmt.Fprintf(report, "/warehouse/orders/day=%04d/part-%07d.parquet 134217728 bytes, replicated: replication=3, 1 block(s): %s\n0. %s len=134217728 Live_repl=3  [", n/1000, n, verdict, block)
		for i, node := range []int{first, second, second + 1} {
			_, _ = fmt.Fprintf(report, "DatanodeInfoWithStorage[%s:9866,DS-%08x-5c1e-4f0b-9a77-0123456789ab,DISK](LIVE)%s", workerIP(node), node, []string{", ", ", ", "]\n\n"}[i])
		}
	}
	_, _ = fmt.Fprintf(report, "\nStatus: HEALTHY\n Mis-replicated blocks:\t\t%d (0.1 %%)\n\nThe filesystem under path '/' is HEALTHY", reportBlocks/misplacedEvery)
	return report.Flush()
}

// playNameNode serves a report from a file, so that only its reader is measured.
func playNameNode(fsck string) (*httptest.Server, error) {
	live := map[string]any{}
	for n := range dataNodes {
		live[workerName(n)+":9866"] = map[string]any{"xferaddr": workerIP(n) + ":9866", "location": workerRack(n), "adminState": "In Service"}
	}
	listed, err := json.Marshal(live)
	if err != nil {
		return nil, err
	}
	beans := map[string]any{"State": "active", "LiveNodes": string(listed), "DeadNodes": "{}"}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/fsck" {
			http.ServeFile(w, r, fsck)
		} else {
			_ = json.NewEncoder(w).Encode(map[string]any{"beans": []any{beans}}) // the audit fails if this does
		}
	})), nil
}

// benchAudit runs `howdah racks audit` against a report of a million blocks.
func benchAudit(ctx context.Context, rounds int, out *report) (err error) {
	log.Printf("writing a report of %d blocks", reportBlocks)
	file, err := os.CreateTemp("", "howdah-bench-fsck")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(file.Name())) }()
	if err := errors.Join(writeFsck(file), file.Sync()); err != nil {
		return err
	}
	size, _ := file.Seek(0, io.SeekCurrent)
	nameNode, err := playNameNode(file.Name())
	if err != nil {
		return err
	}
	defer nameNode.Close()
	var took times
	var memory sizes
	for range rounds {
		start := time.Now()
		peak, err := auditOnce(ctx, nameNode.URL)
		if err != nil {
			return err
		}
		took, memory = append(took, time.Since(start)), append(memory, peak)
	}
	out.heading("An audit of %d blocks on %d DataNodes: %.0f MiB of fsck's report", reportBlocks, dataNodes, mebibytes(size))
	out.gate("racks audit", inSeconds, took.median().Seconds(), auditTarget.Seconds())
	out.gate("  its peak resident memory", inMebibytes, mebibytes(memory.median()), mebibytes(auditMemoryTarget))
	return nil
}

// auditOnce samples the memory, since the peak that the kernel reports for a child begins at its parent's.
func auditOnce(ctx context.Context, nameNode string) (peak int64, err error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, "racks", "audit", "--namenode", nameNode, "--json")
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	child := process.Process{Pid: int32(command.Process.Pid)}
	for running := true; running; {
		if memory, err := child.MemoryInfo(); err == nil {
			peak = max(peak, int64(memory.RSS))
		}
		select {
		case err = <-ended:
			running = false
		case <-time.After(5 * time.Millisecond):
		}
	}
	// It has findings, so its exit status is 1 even if all is well.
	const misplaced = reportBlocks / misplacedEvery
	want := client.BlockPlacement{Blocks: reportBlocks, Misplaced: misplaced, SingleRack: misplaced, MisReplicated: misplaced, BytesToCopy: misplaced << 27}
	var audit client.RackAudit
	if json.Unmarshal(stdout.Bytes(), &audit) != nil || audit.Placement == nil || *audit.Placement != want {
		return 0, fmt.Errorf("the audit found %+v, and not %+v (%w): %s", audit.Placement, want, err, &stderr)
	}
	return peak, nil
}
