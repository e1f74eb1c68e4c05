package fleet

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"testing"

	agentlink "howdah.dev/howdah/internal/agent/link"
	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/wire"
)

func manyMembers() (members []capability.Member) {
	for id := range fewestRecalled {
		members = append(members, capability.Member{Host: fmt.Sprint("w", id), ID: id, Healthy: true, Ports: map[string]string{"data": "w:1"}})
	}
	return members
}

func askAbout(members []capability.Member) *wire.Task {
	return &wire.Task{Hook: &wire.Hook{Key: "datanode/may_stop", Repeated: true, Scene: capability.Scene{Members: members}}}
}

func TestTheSameMembersAreSentOnceToAnAgentThatRecalls(t *testing.T) {
	for recalls, want := range map[bool]int{true: 0, false: fewestRecalled} {
		s := &stream{recalls: recalls}
		var last wire.FromServer
		for range 2 {
			encoded, err := s.encode(wire.FromServer{Task: askAbout(manyMembers())})
			check(t, err)
			last = wire.FromServer{}
			check(t, json.Unmarshal(encoded, &last))
		}
		equal(t, want, len(last.Task.Hook.Scene.Members))
	}
}

func TestAHookGetsTheMembersAsTheyAreAtEachTurn(t *testing.T) {
	s := serve(t)
	token, _ := s.token("", patience)
	own, err := agentlink.New(agentlink.Config{Servers: []string{s.address}, Token: token.String(), Name: "m1", StateDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	check(t, err)
	received := make(chan []capability.Member, 1)
	go func() {
		_ = own.Keep(s.ctx, func(stream *agentlink.Stream) error { // it ends with the test
			stream.Send(wire.FromAgent{Hello: &wire.Hello{Protocol: wire.Protocol}})
			for message, open := stream.Receive(); open; message, open = stream.Receive() {
				received <- message.Task.Hook.Scene.Members
				stream.Send(wire.FromAgent{Result: &wire.Result{Task: message.Task.ID}})
			}
			return nil
		})
	}()
	_, err = s.AwaitOnline(s.ctx, "m1")
	check(t, err)
	well := manyMembers()
	down, moved := slices.Clone(well), manyMembers()
	down[7].Healthy, moved[7].Ports["data"] = false, "w:2"
	for _, members := range [][]capability.Member{well, well, down, down, well, moved} {
		_, err := s.Call(s.ctx, "m1", *askAbout(members), CallOptions{})
		check(t, err)
		equal(t, members, <-received)
	}
}
