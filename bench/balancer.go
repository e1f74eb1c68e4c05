package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// A server is out of the balancer's round once it has not answered a check in time.
const checkInterval, checkTimeout = time.Second, 3 * time.Second

// balance passes TCP to the servers in turn until ctx ends. Like most balancers, it leaves a failed server's connections open.
func balance(ctx context.Context, servers []*server) (address string, err error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	entrances, down := make([]string, len(servers)), make([]atomic.Bool, len(servers))
	for i, s := range servers {
		entrances[i] = s.logged(agentsLine)
		go func() {
			for ; ctx.Err() == nil; time.Sleep(checkInterval) {
				down[i].Store(!healthy(s.url))
			}
		}()
	}
	go func() {
		for turn := 0; ; turn++ {
			agent, err := listener.Accept()
			if err != nil {
				return
			}
			for skipped := 0; down[turn%len(servers)].Load() && skipped < len(servers); skipped++ {
				turn++
			}
			go pass(agent, entrances[turn%len(servers)])
		}
	}()
	return listener.Addr().String(), nil
}

func healthy(url string) bool {
	response, err := (&http.Client{Timeout: checkTimeout}).Get(url + "/healthz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func pass(agent net.Conn, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		_ = agent.Close() // it tries again
		return
	}
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_, _ = to.Close(), from.Close()
	}
	go pump(agent, server)
	pump(server, agent)
}
