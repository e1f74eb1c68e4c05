package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"
)

// batchCommand is how this program starts itself as one process of simulated hosts.
const batchCommand = "simulate-hosts"

// hostsInBatch keeps a process within a limit of 20,000 open files, even with a balancer and four attempts by each host.
const hostsInBatch = 1000

// hostBatch is some of the hosts of the suite failover.
type hostBatch struct {
	invitation
	Names []string
	// First is the number of hosts in earlier batches.
	First int
	// Balanced has the hosts go through a balancer of their own, which checks the servers at these URLs.
	Balanced []string
}

// startBatches returns once all the hosts are connected. They stay so until stop.
func startBatches(ctx context.Context, all hostBatch) (stop func(), err error) {
	var stops []func()
	stop = func() {
		for _, stop := range stops {
			stop()
		}
	}
	self, err := os.Executable()
	if err != nil {
		return stop, err
	}
	part := all
	for part.Names = range slices.Chunk(all.Names, hostsInBatch) {
		command := exec.CommandContext(ctx, self, batchCommand)
		command.Stderr = os.Stderr
		orders, err := command.StdinPipe()
		if err != nil {
			return stop, err
		}
		answers, err := command.StdoutPipe()
		if err == nil {
			err = command.Start()
		}
		if err != nil {
			return stop, err
		}
		stops = append(stops, func() { _, _ = command.Process.Kill(), command.Wait() })
		if err = json.NewEncoder(orders).Encode(part); err == nil {
			_, err = bufio.NewReader(answers).ReadString('\n')
		}
		if err != nil {
			return stop, fmt.Errorf("the hosts from %s on did not connect: %w", part.Names[0], err)
		}
		part.First += len(part.Names)
	}
	return stop, nil
}

// runBatch reads a batch, prints a line once it is connected, and keeps it so until its input ends.
func runBatch() error {
	var c hostBatch
	if err := json.NewDecoder(os.Stdin).Decode(&c); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if c.Balanced != nil {
		address, err := balance(ctx, c.Entrances, c.Balanced)
		if err != nil {
			return err
		}
		c.Entrances = []string{address}
	}
	joining := time.AfterFunc(hopeless, cancel)
	go func() { _, _ = io.Copy(io.Discard, os.Stdin); cancel() }()
	_, stop, err := c.simulate(ctx, c.Names, c.First)
	defer stop()
	if joining.Stop(); err != nil {
		return err
	}
	fmt.Println("connected")
	<-ctx.Done()
	return nil
}
