package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	// restTime spans some rounds of the agents' pings.
	settleTime, restTime = 5 * time.Second, 10 * time.Second

	mostIdleServer = 64 // MiB
	mostIdleAgent  = 30 // MiB
	slowestStart   = 1  // s
)

// rest measures a server that nobody asks anything, while all its agents are connected.
func (s *site) rest(ctx context.Context, when string) error {
	s.tell("at rest")
	peak, err := peakMemory(s.command.Process.Pid)
	if err != nil {
		return err
	}
	time.Sleep(settleTime)
	server := &process.Process{Pid: int32(s.command.Process.Pid)}
	cores, err := server.PercentWithContext(ctx, restTime)
	if err != nil {
		return fmt.Errorf("cannot read the server's CPU time: %w", err)
	}
	resident, err := s.resident()
	if err != nil {
		return err
	}
	offline, err := countOffline(ctx, s.api)
	if err != nil || offline > 0 {
		return errors.Join(err, fmt.Errorf("%d agents are not connected", offline))
	}
	s.out.gate("memory at rest, "+when, inMebibytes, mebibytes(resident), mostResident)
	s.out.note("  its peak until then", inMebibytes, mebibytes(peak))
	s.out.gate("  CPU", inCores, cores/100, mostRestingCores)
	return nil
}

// benchIdle measures a server without a cluster.
func benchIdle(ctx context.Context, rounds int, out *report) error {
	return withServer(ctx, func(s *server) error {
		var starts times
		for range rounds {
			took, err := s.restart(ctx)
			if err != nil {
				return err
			}
			starts = append(starts, took)
		}
		time.Sleep(settleTime)
		resident, err := s.resident()
		if err != nil {
			return err
		}
		out.heading("Idle")
		out.gate("a new server is ready", inSeconds, s.firstStart.Seconds(), slowestStart)
		out.gate("the same, started again", inSeconds, starts.median().Seconds(), slowestStart)
		out.gate("its memory", inMebibytes, mebibytes(resident), mostIdleServer)
		return nil
	})
}

// benchIdleAgents measures real agents that run nothing.
func benchIdleAgents(ctx context.Context, _ int, out *report) error {
	largest, own, err := idleAgents(ctx, false)
	if err != nil {
		return err
	}
	out.gate(fmt.Sprintf("the memory of the largest of %d real agents", hostCount), inMebibytes, mebibytes(largest), mostIdleAgent)
	out.note("  without the pages of the program's file", inMebibytes, mebibytes(own))
	largest, _, err = idleAgents(ctx, true)
	out.note("  with the program read from disk", inMebibytes, mebibytes(largest))
	return err
}

func idleAgents(ctx context.Context, fromDisk bool) (largest, own int64, err error) {
	err = withServer(ctx, func(s *server) error {
		howdah := filepath.Join(s.dir, "howdah")
		if err := install(program, howdah, fromDisk); err != nil {
			return err
		}
		stop, err := s.startAgents(ctx, howdah)
		defer stop()
		if err != nil {
			return err
		}
		time.Sleep(settleTime)
		for _, agent := range s.agents {
			memory, err := (&process.Process{Pid: int32(agent.Process.Pid)}).MemoryInfoEx()
			if err != nil {
				return fmt.Errorf("cannot read an agent's memory: %w", err)
			}
			largest, own = max(largest, int64(memory.RSS)), max(own, int64(memory.RSS-memory.Shared))
		}
		return nil
	})
	return largest, own, err
}
