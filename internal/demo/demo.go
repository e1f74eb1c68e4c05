// Package demo runs a whole cluster on one machine. It starts a real server and real
// agents, each host on a loopback address of its own, and drives them through the API.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/agent/facts"
	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/wire"
)

const (
	stopTime  = 2 * time.Minute
	linkLife  = 12 * time.Hour
	leastJava = 17
)

// Config describes a run of the demo.
type Config struct {
	Dir string
	// Check ends the run once the cluster is verified.
	Check bool
	// HA runs a ZooKeeper ensemble, and two NameNodes and ResourceManagers.
	HA bool
	// Out receives the results, and Progress all that leads to them.
	Out, Progress io.Writer
}

type run struct {
	*Plane
	out, progress view.Printer
}

// Run brings the cluster up, verifies it, and keeps it running until ctx ends.
// It stops every process before it returns.
func Run(ctx context.Context, config Config) (err error) {
	// A closed terminal or pipe must not leave a dozen JVMs behind.
	ctx, release := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGPIPE)
	defer release()

	site, err := NewSite(config.Dir)
	if err != nil {
		return err
	}
	site.HA = config.HA
	lock := flock.New(site.path("demo.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("a demo is already running in %s; use it, or give this one another --dir", site.Dir)
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	program, err := os.Executable()
	if err = errors.Join(err, checkTools(site), forgetEnv(site), AdoptOrphans()); err != nil {
		return err
	}
	r := run{out: view.Printer{Writer: config.Out}, progress: view.Printer{Writer: config.Progress}}
	r.progress.Line("Starting a server and %d agents in %s.", len(hostNames), site.Dir)
	if r.Plane, err = StartPlane(ctx, site, program, r.progress); err != nil {
		return errors.Join(err, KillOrphans())
	}
	defer func() { err = errors.Join(err, r.shutDown()) }()

	if err = r.bringUp(ctx); ctx.Err() != nil {
		return errors.New("interrupted before the cluster was verified")
	}
	switch {
	case config.Check:
		return err
	case err == nil:
		if err := r.suggest(ctx); err != nil {
			return err
		}
	case site.hasWorked():
		// The user has changed something, and needs a server to change it back.
		if err := site.writeEnv(repairEnvFile, r.token, program); err != nil {
			return err
		}
		r.progress.Line("\n%v\n\nThe demo stays up so that you can put that right, after `. %s`. Ctrl-C stops it.", err, site.path(repairEnvFile))
	default:
		return err
	}
	<-ctx.Done()
	return err
}

// checkTools names the one command that installs what is missing. Maven is needed only
// until the hosts have their software.
func checkTools(site Site) error {
	var missing []string
	if !slices.ContainsFunc(facts.FindJava(""), func(java wire.Java) bool { return java.Major >= leastJava }) {
		missing = append(missing, "Java 17 or newer")
	}
	_, noMaven := exec.LookPath("mvn")
	if _, noSoftware := os.Stat(site.path("hosts", "m1", "clusters")); noMaven != nil && noSoftware != nil {
		missing = append(missing, "Maven")
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("the demo needs %s; on Debian or Ubuntu, run: sudo apt-get install -y openjdk-17-jre-headless maven", strings.Join(missing, " and "))
}

// forgetEnv keeps the env file's promise: while it exists, the cluster has come up.
func forgetEnv(site Site) error {
	return errors.Join(os.RemoveAll(site.path(envFile)), os.RemoveAll(site.path(repairEnvFile)))
}

func (r run) bringUp(ctx context.Context) error {
	// An earlier run that was killed may have left one.
	if err := r.cancelOperations(ctx); err != nil {
		return err
	}
	if err := r.apply(ctx); err != nil {
		return err
	}
	cluster, err := r.API.Cluster(ctx, clusterName)
	if err == nil && r.site.HA && len(racksOf(cluster, "zkfc")) == 0 {
		err = fmt.Errorf("%s is from a run without --ha; give it a second namenode and resourcemanager there, or choose another --dir", r.site.clusterFile())
	}
	if err == nil && cluster.State != client.StateHealthy {
		err = r.carryOut(ctx, r.API.Start)
	}
	if err != nil {
		return err
	}
	r.progress.Line("\nChecking each service as a client would.")
	if err := r.carryOut(ctx, r.API.Check); err != nil {
		return err
	}
	if err := r.verify(ctx); err != nil {
		return err
	}
	// Last, so that whoever waits for it finds the cluster free for operations of their own.
	return r.site.writeEnv(envFile, r.token, r.program)
}

func (r run) apply(ctx context.Context) error {
	file, err := r.site.ClusterFile()
	if err != nil {
		return err
	}
	plan, err := r.API.Plan(ctx, file)
	var refusal *client.Error
	if errors.As(err, &refusal) && len(refusal.Mistakes) > 0 {
		r.progress.Mistakes(r.site.clusterFile(), refusal.Mistakes)
		return errors.New("correct the cluster file, or delete it to get the original back")
	}
	if err != nil || plan.Empty {
		return err
	}
	r.progress.Plan(plan)
	if len(plan.Problems) > 0 || len(plan.Confirmations) > 0 {
		return fmt.Errorf("the demo does not go past what is listed above; put it right, or delete %s to start afresh", r.site.Dir)
	}
	operation, err := r.API.Apply(ctx, plan.ID, client.ApplyRequest{})
	if err == nil {
		_, err = view.Follow(ctx, r.API, operation.ID, r.progress.Writer)
	}
	return err
}

func (r run) carryOut(ctx context.Context, begin func(context.Context, client.Target) (client.Operation, error)) error {
	operation, err := begin(ctx, client.Target{Cluster: clusterName})
	if err == nil {
		_, err = view.Follow(ctx, r.API, operation.ID, r.progress.Writer)
	}
	return err
}

func (r run) cancelOperations(ctx context.Context) error {
	operations, err := r.API.Operations(ctx, client.OperationQuery{})
	for _, operation := range operations {
		if operation.Finished {
			continue
		}
		// Cancelling fails if the operation has just finished, which is as good.
		if _, refused := r.API.CancelOperation(ctx, operation.ID); refused == nil {
			if _, err := r.API.Follow(ctx, operation.ID, nil); err != nil {
				return err
			}
		}
	}
	return err
}

// shutDown stops the services in order if it can, and then kills whatever is left.
func (r run) shutDown() error {
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, stopTime)
	defer cancel()

	r.progress.Line("\nStopping the demo. Its data stays in %s.", r.site.Dir)
	forgotten := forgetEnv(r.site)
	if err := r.stopClusters(ctx); err != nil {
		r.progress.Line("Killing the services, which could not be stopped in order: %v", err)
	}
	r.Close()
	return errors.Join(forgotten, KillOrphans())
}

// stopClusters also stops any that the user has made on the demo's hosts.
func (r run) stopClusters(ctx context.Context) error {
	if err := r.cancelOperations(ctx); err != nil {
		return err
	}
	clusters, err := r.API.Clusters(ctx)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		operation, err := r.API.Stop(ctx, client.Target{Cluster: cluster.Name})
		if err == nil {
			_, err = view.Follow(ctx, r.API, operation.ID, io.Discard)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
