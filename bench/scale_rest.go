package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"howdah.dev/howdah/client"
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
	offline, err := s.api.FindHosts(ctx, client.Filter{Attention: true, Limit: 1})
	if err != nil || offline.Total > 0 {
		return errors.Join(err, fmt.Errorf("%d agents are not connected", offline.Total))
	}
	s.out.gate("memory at rest, "+when, inMebibytes, mebibytes(resident), mostResident)
	s.out.note("  its peak until then", inMebibytes, mebibytes(peak))
	s.out.gate("  CPU", inCores, cores/100, mostRestingCores)
	return nil
}

// benchIdle measures a server without a cluster, and real agents that run nothing.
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

		stop, err := s.startAgents(ctx)
		defer stop()
		if err != nil {
			return err
		}
		time.Sleep(settleTime)
		var largest, own uint64
		for _, agent := range s.agents {
			memory, err := (&process.Process{Pid: int32(agent.Process.Pid)}).MemoryInfoEx()
			if err != nil {
				return fmt.Errorf("cannot read an agent's memory: %w", err)
			}
			largest, own = max(largest, memory.RSS), max(own, memory.RSS-memory.Shared)
		}
		out.gate(fmt.Sprintf("the memory of the largest of %d real agents", hostCount), inMebibytes, mebibytes(int64(largest)), mostIdleAgent)
		out.note("  without the pages of the program's file", inMebibytes, mebibytes(int64(own)))
		return nil
	})
}
