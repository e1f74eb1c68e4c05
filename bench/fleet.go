package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/mpack/mpacktest"
)

const (
	joinTime = 2 * time.Minute

	filesService = `schema: 1
name: files
user: nobody
software: {name: sleep, default: "1", versions: {"1": {path: /bin}}}
config:
  settings:
    properties:
      limit: {type: int, default: 0}
components:
  holder:
    count: {min: 1}
    process: {command: [sleep, infinity]}
    files:
`
	filesCluster = `name: fleet
hosts: [%s]
services:
  files:
    components: {holder: {hosts: ["*"]}}
    config: {settings: {limit: %d}}
`
)

var agentsLine = regexp.MustCompile(`msg="the server is ready" .*agents=(\S+)`)

func (s *server) hostDir(host string) string { return filepath.Join(s.dir, "hosts", host) }

// startAgents returns once hostCount agents are online. Even if it fails, they are to be stopped.
func (s *server) startAgents(ctx context.Context, howdah string) (stop func(), err error) {
	stop = func() {
		for _, agent := range s.agents {
			_ = agent.Process.Signal(syscall.SIGTERM) // it fails only if the agent is gone
			_ = agent.Wait()
		}
	}
	api, err := client.New(client.Config{Server: s.url, Token: s.token})
	if err != nil {
		return stop, err
	}
	join, err := api.CreateToken(ctx, client.TokenRequest{Kind: client.TokenJoin, TTLSeconds: int64(joinTime.Seconds())})
	if err != nil {
		return stop, err
	}
	// The service's user must be able to pass through.
	if err := os.Chmod(s.dir, 0o755); err != nil {
		return stop, err
	}
	log, err := os.Create(filepath.Join(s.dir, "agents.log"))
	if err != nil {
		return stop, err
	}
	defer func() { _ = log.Close() }() // each agent has its own copy
	for n := range hostCount {
		agent := exec.Command(howdah, "agent", "--server", s.logged(agentsLine), "--data-dir", s.hostDir(hostName(n)),
			"--name", hostName(n), "--address", fmt.Sprint("127.249.0.", n+1))
		agent.Env = []string{"PATH=" + os.Getenv("PATH"), "HOWDAH_JOIN_TOKEN=" + join.Secret}
		agent.Stderr, agent.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
		if err := agent.Start(); err != nil {
			return stop, err
		}
		s.agents = append(s.agents, agent)
	}
	for deadline := time.Now().Add(joinTime); time.Now().Before(deadline); time.Sleep(10 * pollInterval) {
		hosts, err := api.Hosts(ctx)
		if err != nil || len(slices.DeleteFunc(hosts, func(host client.Host) bool { return !host.Online })) == hostCount {
			return stop, err
		}
	}
	logged, _ := os.ReadFile(log.Name())
	return stop, fmt.Errorf("the agents did not join within %s:\n%s", joinTime, logged)
}

func (s *server) operator(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Env = []string{"HOME=" + s.dir, "HOWDAH_SERVER=" + s.url, "HOWDAH_TOKEN=" + s.token}
	return command
}

// howdahWriter enables a pack whose files activate nothing, as Ansible's tasks restart nothing.
func (s *server) howdahWriter(ctx context.Context) (*writer, error) {
	p, description := mpacktest.New("files/1.0"), filesService
	for _, file := range configFiles {
		description += fmt.Sprintf("      %[1]s: {template: %[1]s.tmpl, activation: none}\n", file)
		p.File("services/FILES/1.0/"+file+".tmpl", fileText(file, "{{.Host.Name}}", `{{.Config "settings/limit"}}`))
	}
	archive, clusterFile := filepath.Join(s.dir, "files.tar.gz"), filepath.Join(s.dir, "fleet.yaml")
	if err := os.WriteFile(archive, p.Addon("files", description).Archive(), 0o600); err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"store", "import", archive}, {"store", "enable", "files", "--yes"}} {
		if _, err := timed(s.operator(ctx, args...)); err != nil {
			return nil, err
		}
	}
	hosts := make([]string, hostCount)
	for n := range hosts {
		hosts[n] = hostName(n)
	}
	return &writer{
		name: "howdah apply",
		dir:  func(host string) string { return filepath.Join(s.hostDir(host), "clusters/fleet/files/holder/conf") },
		command: func(ctx context.Context, value int) (*exec.Cmd, error) {
			err := os.WriteFile(clusterFile, fmt.Appendf(nil, filesCluster, strings.Join(hosts, ", "), value), 0o600)
			return s.operator(ctx, "apply", "--yes", "--file", clusterFile), err
		},
	}, nil
}
