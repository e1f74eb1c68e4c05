package rig

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"howdah.dev/howdah/client"
)

// CrashAgent kills a host's agent and nothing else, calls meanwhile, and starts another agent.
func (r *Rig) CrashAgent(h *Host, meanwhile func()) {
	r.T.Helper()
	agent := r.killAgent(h)
	meanwhile()
	agent.again()
}

func (r *Rig) killAgent(h *Host) *daemon {
	index := slices.IndexFunc(r.daemons, func(d *daemon) bool { return d.name == h.Name })
	agent := r.daemons[index]
	r.daemons = slices.Delete(r.daemons, index, index+1)
	r.Must(agent.process.Kill())
	<-agent.ended
	return agent
}

// Kill ends a host's agent and services as a power cut would, and returns once the server misses it.
func (r *Rig) Kill(h *Host) {
	r.T.Helper()
	r.killAgent(h)
	r.Await(h.Name+" to be dead", func() error {
		for _, id := range r.services() {
			if dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", id)); strings.HasPrefix(dir, h.Dir+"/") {
				return errors.Join(fmt.Errorf("its process %d runs", id), syscall.Kill(id, syscall.SIGKILL))
			}
		}
		hosts, err := r.API.Hosts(r.T.Context())
		if slices.ContainsFunc(hosts, func(host client.Host) bool { return host.Name == h.Name && host.Online }) {
			return errors.New("it is online")
		}
		return err
	})
}
