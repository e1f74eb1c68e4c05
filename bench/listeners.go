package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"howdah.dev/howdah/test/kube/apiserver"
)

const (
	operatorProgram = "bin/howdah-operator"
	listenerCount   = 500
	clientCount     = 8
	restPeriod      = 10 * time.Second
)

// operatorRound is what one run of the operator gave.
type operatorRound struct {
	took         time.Duration
	peak         int64
	writes, idle int
}

func benchListeners(ctx context.Context, rounds int, out *report) error {
	var plain, operated times
	var peaks sizes
	var writes, idle []int
	for round := range rounds {
		log.Printf("listeners: round %d of %d", round+1, rounds)
		err := withAPIServer(ctx, func(cluster *benchCluster) error {
			if _, err := cluster.address(ctx, "warm", clientCount, cluster.writeAll); err != nil {
				return err
			}
			took, err := cluster.address(ctx, "timed", listenerCount, cluster.writeAll)
			plain = append(plain, took)
			return err
		})
		if err != nil {
			return err
		}
		err = withAPIServer(ctx, func(cluster *benchCluster) error {
			run, err := operate(ctx, cluster, false)
			operated, peaks, writes, idle = append(operated, run.took), append(peaks, run.peak), append(writes, run.writes), append(idle, run.idle)
			return err
		})
		if err != nil {
			return err
		}
	}
	var cold operatorRound
	if err := withAPIServer(ctx, func(cluster *benchCluster) (err error) { cold, err = operate(ctx, cluster, true); return err }); err != nil {
		return err
	}
	out.heading("%d Listeners, from the first write until all have an address", listenerCount)
	out.note(fmt.Sprintf("%d clients, which make all the writes", clientCount), inSeconds, plain.median().Seconds())
	out.note("the operator, as those create the Listeners", inSeconds, operated.median().Seconds())
	out.gate("the operator against the clients", asRatio, ratio(operated, plain), 1.5)
	out.note("writes, with the operator (most of any round)", asCount, float64(slices.Max(writes)))
	out.gate("its peak resident memory (most of any round)", inMebibytes, mebibytes(slices.Max(peaks)), 59)
	out.note("the same, with its program read from disk (once)", inMebibytes, mebibytes(cold.peak))
	out.gate(fmt.Sprintf("writes in %s at rest (most of any round)", restPeriod), asCount, float64(slices.Max(idle)), 0)
	return nil
}

// install copies a program. How much of it counts as resident depends on how it came into the page
// cache: one that was just written lies there in large pieces, each of which is mapped whole.
func install(from, to string, uncached bool) error {
	content, err := os.ReadFile(from)
	if err == nil {
		err = os.WriteFile(to, content, 0o700)
	}
	if err != nil || !uncached {
		return err
	}
	file, err := os.Open(to)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close())
}

// operate runs the operator as a user would outside a cluster, with no flags.
func operate(ctx context.Context, cluster *benchCluster, fromDisk bool) (run operatorRound, err error) {
	dir, err := os.MkdirTemp("", "howdah-bench")
	if err != nil {
		return run, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := os.WriteFile(kubeconfig, cluster.server.KubeConfig, 0o600); err != nil {
		return run, err
	}
	installed := filepath.Join(dir, "howdah-operator")
	if err := install(operatorProgram, installed, fromDisk); err != nil {
		return run, err
	}
	operator := exec.Command(installed, "controller")
	operator.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	if err := operator.Start(); err != nil {
		return run, err
	}
	defer func() { err = errors.Join(err, operator.Process.Signal(syscall.SIGTERM), operator.Wait()) }()

	if _, err := cluster.address(ctx, "warm", clientCount, cluster.createListener); err != nil {
		return run, err
	}
	var counts [3]int
	for i, step := range []func() error{
		func() error { time.Sleep(time.Second); return nil },
		func() (err error) {
			run.took, err = cluster.address(ctx, "timed", listenerCount, cluster.createListener)
			return err
		},
		func() error { time.Sleep(restPeriod); return nil },
	} {
		if err := step(); err != nil {
			return run, err
		}
		time.Sleep(100 * time.Millisecond) // the server counts a write only after it has answered
		if counts[i], err = apiserver.Writes(ctx, cluster.server.Config); err != nil {
			return run, err
		}
	}
	run.writes, run.idle = counts[1]-counts[0], counts[2]-counts[1]
	run.peak, err = peakMemory(operator.Process.Pid)
	return run, err
}
