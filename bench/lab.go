package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"howdah.dev/howdah/internal/cli/view"
	"howdah.dev/howdah/internal/demo"
)

// lab is the directory in which both contenders start their daemons.
type lab struct{ site demo.Site }

func newLab() (*lab, error) {
	dir, err := os.MkdirTemp("", "howdah-bench")
	if err != nil {
		return nil, err
	}
	site, err := demo.NewSite(dir)
	return &lab{site: site}, errors.Join(err, os.Chmod(dir, 0o755), demo.AdoptOrphans())
}

// apply times the whole command, planning included, against a server and agents that are up.
func (l *lab) apply(ctx context.Context) (took time.Duration, err error) {
	plane, err := demo.StartPlane(ctx, l.site, program, view.Printer{Writer: os.Stderr})
	if err != nil {
		return 0, err
	}
	defer func() {
		plane.Close()
		err = errors.Join(err, l.reset())
	}()
	file, err := l.site.ClusterFile()
	if err != nil {
		return 0, err
	}
	command := exec.CommandContext(ctx, program, "apply", "--yes", "--file", "-")
	command.Stdin = bytes.NewReader(file)
	command.Env = append(os.Environ(), "HOWDAH_SERVER="+plane.API.Server(), "HOWDAH_TOKEN="+plane.Token())
	return timed(command)
}

func (l *lab) applyToBareHosts(ctx context.Context) (time.Duration, error) {
	if err := l.remove("hosts"); err != nil {
		return 0, err
	}
	return l.apply(ctx)
}

// byHand runs from the very software that Howdah installed.
func (l *lab) byHand(ctx context.Context) (time.Duration, error) {
	hadoop, zookeeper := l.find("hosts/m1/software/hadoop-*"), l.find("hosts/m1/software/zookeeper-*")
	if len(hadoop) == 0 || len(zookeeper) == 0 {
		return 0, errors.New("the software is not installed")
	}
	took, err := timed(exec.CommandContext(ctx, "bench/by-hand.sh", "start", filepath.Join(l.site.Dir, "by-hand"), hadoop[0], zookeeper[0], l.site.Network))
	return took, errors.Join(err, l.reset())
}

// reset kills the daemons, and deletes all but the software.
func (l *lab) reset() error {
	return errors.Join(demo.KillOrphans(),
		l.remove("by-hand", "server/howdah.db*", "server/store", "hosts/*/agent", "hosts/*/clusters", "hosts/*/data", "hosts/*/logs"))
}

func (l *lab) find(pattern string) []string {
	found, _ := filepath.Glob(filepath.Join(l.site.Dir, pattern)) // the patterns are our own
	return found
}

func (l *lab) remove(patterns ...string) (err error) {
	for _, pattern := range patterns {
		for _, path := range l.find(pattern) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
