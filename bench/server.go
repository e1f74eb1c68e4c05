package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"howdah.dev/howdah/client"
)

const (
	anyPort      = "127.0.0.1:0"
	pollInterval = 5 * time.Millisecond
	// resetPeak is the command of /proc/PID/clear_refs that lowers VmHWM to the present size.
	resetPeak = "5"
)

var (
	readyLine = regexp.MustCompile(`msg="the server is ready" api=(\S+) `)
	peakLine  = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)
)

// server is `howdah server`, on SQLite unless its flags say otherwise, with a directory to itself.
type server struct {
	dir, password string
	url, token    string
	command       *exec.Cmd
	exited        chan struct{}
	// listen and agentListen are the addresses of the next start.
	listen, agentListen string
	// flags are added to its command line.
	flags      []string
	firstStart time.Duration
	agents     []*exec.Cmd
	simulated  []*simulatedHost
}

// withServer calls work with a new server, and then removes it.
func withServer(ctx context.Context, work func(*server) error) (err error) {
	s := &server{password: rand.Text(), listen: anyPort, agentListen: anyPort}
	if s.dir, err = os.MkdirTemp("", "howdah-bench"); err != nil {
		return err
	}
	defer func() {
		s.stop()
		err = errors.Join(err, os.RemoveAll(s.dir))
	}()
	if s.firstStart, err = s.restart(ctx); err != nil {
		return err
	}
	api, err := client.New(client.Config{Server: s.url})
	if err != nil {
		return err
	}
	login, err := api.Login(ctx, client.Credentials{User: "admin", Password: s.password})
	if err != nil {
		return fmt.Errorf("cannot log in: %w", err)
	}
	s.token = login.Secret
	// Hashing the password leaves a large free heap, in which later growth would hide.
	if _, err := s.restart(ctx); err != nil {
		return err
	}
	return work(s)
}

// keepAddresses lets agents and clients find the server after a restart.
func (s *server) keepAddresses() {
	s.listen, s.agentListen = strings.TrimPrefix(s.url, "http://"), s.logged(agentsLine)
}

// restart returns the time from the program's launch to its first answer.
func (s *server) restart(ctx context.Context) (time.Duration, error) {
	s.stop()
	began := time.Now()
	if err := s.launch(); err != nil {
		return 0, fmt.Errorf("cannot start the server: %w", err)
	}
	for s.url = ""; s.url == ""; s.url = s.logged(readyLine) {
		select {
		case <-s.exited:
			log, _ := os.ReadFile(s.logFile())
			return 0, fmt.Errorf("the server ended as it started:\n%s", log)
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	api, err := client.New(client.Config{Server: s.url})
	if err == nil {
		err = api.Healthy(ctx)
	}
	return time.Since(began), err
}

func (s *server) launch() error {
	log, err := os.Create(s.logFile())
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }() // the server has its own copy
	command := exec.Command(program, "server", "--data-dir", filepath.Join(s.dir, "data"), "--listen", s.listen, "--agent-listen", s.agentListen)
	command.Args = append(command.Args, s.flags...)
	// Nothing else, since the user's HOWDAH_DATABASE, say, is meant for a real server.
	command.Env = []string{"HOWDAH_ADMIN_PASSWORD=" + s.password}
	command.Stderr, command.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if err := command.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // the next request fails if this is too early
		close(exited)
	}()
	s.command, s.exited = command, exited
	return nil
}

func (s *server) stop() {
	if s.command != nil {
		_ = s.command.Process.Signal(syscall.SIGTERM) // it fails only if the server is gone
		<-s.exited
	}
}

func (s *server) logFile() string { return filepath.Join(s.dir, "log") }

// logged returns a pattern's group from the log of this run, or "".
func (s *server) logged(pattern *regexp.Regexp) string {
	log, _ := os.ReadFile(s.logFile()) // without a log there is no match
	if match := pattern.FindSubmatch(log); match != nil {
		return string(match[1])
	}
	return ""
}

// lockHeld tells for how long an operation held the publication lock.
func (s *server) lockHeld(operationID string) (time.Duration, error) {
	held, err := time.ParseDuration(s.logged(regexp.MustCompile(`msg=published operation=` + regexp.QuoteMeta(operationID) + ` .*lock_held=(\S+)`)))
	if err != nil {
		return 0, fmt.Errorf("cannot find the publication of %s in the server's log: %w", operationID, err)
	}
	return held, nil
}

func (s *server) resident() (int64, error) {
	memory, err := (&process.Process{Pid: int32(s.command.Process.Pid)}).MemoryInfo()
	if err != nil {
		return 0, fmt.Errorf("cannot read the server's memory: %w", err)
	}
	return int64(memory.RSS), nil
}

func (s *server) cpuTime() (time.Duration, error) {
	spent, err := (&process.Process{Pid: int32(s.command.Process.Pid)}).Times()
	if err != nil {
		return 0, fmt.Errorf("cannot read the server's CPU time: %w", err)
	}
	return time.Duration((spent.User + spent.System) * float64(time.Second)), nil
}

// extraMemory returns how far the resident memory rises, at its peak, during some work.
func (s *server) extraMemory(work func() error) (int64, error) {
	proc := fmt.Sprint("/proc/", s.command.Process.Pid)
	if err := os.WriteFile(proc+"/clear_refs", []byte(resetPeak), 0); err != nil {
		return 0, fmt.Errorf("cannot reset the server's peak memory: %w", err)
	}
	before, err := s.resident()
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	peak, err := peakMemory(s.command.Process.Pid)
	return peak - before, err
}

// peakMemory returns the most that a process has had resident.
func peakMemory(pid int) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := peakLine.FindSubmatch(status)
	if match == nil {
		return 0, errors.Join(errors.New("cannot read a process's peak memory"), err)
	}
	kibibytes, err := strconv.ParseInt(string(match[1]), 10, 64)
	return kibibytes << 10, err
}
