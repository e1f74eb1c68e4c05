package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-zookeeper/zk"

	"howdah.dev/howdah/internal/capability"
)

// The names of [Join] and [Leave]. Both take "server", the host:port of a server that stays, and
// "password", that of its digest user "super".
const (
	JoinCapability  = "zookeeper.join"
	LeaveCapability = "zookeeper.leave"
)

// reconfigPatience outlasts a few elections, and a new member's copying of a large database.
const reconfigPatience = 2 * time.Minute

// refusals explains the codes for which the client has no names. All pass with time.
var refusals = map[string]string{
	"unknown error: -13": "most of the new ensemble's servers must be in step with the leader, and they are not",
	"unknown error: -14": "another change of members is under way",
}

// Join makes the server "id" a voting member at "address", which is HOST:QUORUM-PORT:ELECTION-PORT.
func Join(ctx context.Context, call capability.Call) (capability.Answer, error) {
	id, err := strconv.Atoi(call.With["id"])
	if err != nil || call.With["address"] == "" {
		return capability.Answer{}, fmt.Errorf("cannot join the ensemble as server %q at %q: it takes a number and an address", call.With["id"], call.With["address"])
	}
	line := call.With["address"] + voterSuffix
	answer, err := reconfigure(ctx, call, "already a member", func(r roster) (bool, error) {
		changed := !sameLine(r.lines[id], line)
		r.lines[id] = line
		return changed, nil
	})
	if err != nil {
		return answer, fmt.Errorf("cannot make server %d a member of the ensemble: %w", id, err)
	}
	return answer, nil
}

// Leave takes the scene's group out of the ensemble, one member at a time. They need not be alive.
func Leave(ctx context.Context, call capability.Call) (capability.Answer, error) {
	answer, err := reconfigure(ctx, call, "no longer a member", func(r roster) (bool, error) {
		for _, member := range call.Group(0) {
			if r.lines[member.ID] != "" {
				delete(r.lines, member.ID)
				return true, checkStayers(call.Scene, r)
			}
		}
		return false, nil
	})
	if err != nil {
		return answer, fmt.Errorf("cannot take a server out of the ensemble: %w", err)
	}
	return answer, nil
}

// checkStayers keeps a server that only follows from being counted on. It looks as healthy as a member.
func checkStayers(scene capability.Scene, next roster) error {
	if len(next.lines) == 0 {
		return errors.New("it is the only member")
	}
	for _, member := range scene.Of(scene.Component) {
		if member.Healthy && !member.Leaving && !member.Arriving && next.lines[member.ID] == "" {
			return fmt.Errorf("server %d on %s has not joined yet; restart it, and apply again", member.ID, member.Host)
		}
	}
	return nil
}

// reconfigure commits one edit of the roster after another, until edit finds nothing to change.
// That last look is through a new session, so it also shows that the new ensemble serves.
func reconfigure(ctx context.Context, call capability.Call, idle string, edit func(roster) (changed bool, err error)) (capability.Answer, error) {
	answer := capability.Answer{Note: idle}
	for deadline := time.Now().Add(reconfigPatience); ; {
		var changed bool
		err := withSession(ctx, []string{call.With["server"]}, patience, func(conn *zk.Conn) error {
			r, err := readRoster(conn)
			if err != nil {
				return err
			}
			if changed, err = edit(r); err != nil || !changed {
				return err
			}
			answer.Note = r.String()
			return commit(conn, r, call.With["password"])
		})
		obstacle := passingObstacle(err)
		switch {
		case err == nil && !changed:
			return answer, nil
		case err != nil && obstacle == "":
			return capability.Answer{}, err
		case err != nil && time.Now().After(deadline):
			return capability.Answer{}, errors.New(obstacle)
		case err != nil:
			call.Report("waiting: "+obstacle, 0, 0)
		}
		select {
		case <-ctx.Done():
			return capability.Answer{}, context.Cause(ctx)
		case <-time.After(retryPause):
		}
	}
}

func readRoster(conn *zk.Conn) (roster, error) {
	// A follower may lag.
	if _, err := conn.Sync(configNode); err != nil {
		return roster{}, err
	}
	text, _, err := conn.Get(configNode)
	if err != nil {
		return roster{}, err
	}
	return parseRoster(string(text))
}

// commit fails if the roster has changed since it was read.
func commit(conn *zk.Conn, r roster, password string) error {
	err := conn.AddAuth("digest", []byte("super:"+password))
	if err == nil {
		_, err = conn.Reconfig(r.request(), r.version)
	}
	if errors.Is(err, zk.ErrNoAuth) {
		return fmt.Errorf("%s does not accept the super password; a server learns a new one when it restarts", conn.Server())
	}
	return err
}

// passingObstacle describes an error that waiting may cure, and is empty for any other.
func passingObstacle(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, ErrUnreachable):
		return err.Error()
	case errors.Is(err, zk.ErrBadVersion):
		return "the members keep changing"
	}
	return refusals[err.Error()]
}
