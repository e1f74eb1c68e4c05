package main

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// A server is out of the balancer's round once it has not answered a check in time.
const checkInterval, checkTimeout = time.Second, 3 * time.Second

// balance passes TCP to the servers in turn until ctx ends. Like most balancers, it leaves a failed server's connections open.
func balance(ctx context.Context, entrances, urls []string) (address string, err error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	down := make([]atomic.Bool, len(urls))
	for i, url := range urls {
		go func() {
			for ; ctx.Err() == nil; time.Sleep(checkInterval) {
				down[i].Store(!healthy(url))
			}
		}()
	}
	go func() {
		for turn := 0; ; turn++ {
			agent, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				log.Fatal("the balancer has failed: ", err)
			}
			for skipped := 0; down[turn%len(down)].Load() && skipped < len(down); skipped++ {
				turn++
			}
			go pass(agent, entrances[turn%len(entrances)])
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
		// The wrappers hide splice, whose pipes would take four more file descriptors.
		_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 4<<10))
		_, _ = to.Close(), from.Close()
	}
	go pump(agent, server)
	pump(server, agent)
}
