package instance

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/local/job"
	"howdah.dev/howdah/internal/local/logfile"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// outputInterval is how often a command's last line is passed on as its progress.
const outputInterval = time.Second

// Hook runs one of an instance's hooks. It may overlap with any other call, and can take days.
func (h *Host) Hook(ctx context.Context, ask wire.Hook, progress Progress) (answer capability.Answer, err error) {
	s := h.find(ask.Ref)
	if s == nil {
		return answer, notConfigured(ask.Ref)
	}
	r := s.snapshot()
	action, declared := r.Instance.Hooks[ask.Key]
	if !declared {
		return capability.Answer{Note: "nothing to do"}, nil
	}
	if ask.IfLeader {
		// One that cannot say what it is, is about to be restarted or removed, and could hand nothing over.
		if _, leads := r.askRole(ctx); !leads {
			return capability.Answer{Note: "it does not lead"}, nil
		}
	}
	if action.Run != nil {
		return s.runHook(ctx, ask, *action.Run, progress)
	}
	do, with, err := h.capability(action, r.Secrets)
	if err != nil {
		return answer, err
	}
	return do(ctx, capability.Call{With: with, Scene: ask.Scene, Report: progress})
}

// runHook lets a run that an earlier agent began come to its end first: half of one may be worse than two.
func (s *supervisor) runHook(ctx context.Context, ask wire.Hook, command render.Command, progress Progress) (answer capability.Answer, err error) {
	verb, id := path.Base(ask.Key), "hook/"+ask.Key+"/"+Key(s.ref)
	earlier, err := s.host.jobs.Find(id)
	if err == nil && earlier != nil && earlier.Process.Alive() {
		progress.say("waiting for an earlier " + verb)
		_, err = earlier.Wait(ctx)
	}
	if err != nil {
		return answer, err
	}
	var hosts, addresses, ids []string
	for _, member := range ask.Scene.Group(0) {
		hosts, addresses, ids = append(hosts, member.Host), append(addresses, member.Address), append(ids, strconv.Itoa(member.ID))
	}
	env := map[string]string{"HOWDAH_HOSTS": strings.Join(hosts, " "), "HOWDAH_ADDRESSES": strings.Join(addresses, " "), "HOWDAH_IDS": strings.Join(ids, " ")}
	j, err := s.startJob(id, command, env, s.snapshot().logPath(verb))
	if err != nil {
		return answer, err
	}
	defer follow(ctx, j, progress)()
	if err := s.finishJob(ctx, j, verb); err != nil {
		return answer, err
	}
	return capability.Answer{Note: lastLine(j)}, nil
}

// follow tells of a job's output until stop is called.
func follow(ctx context.Context, j *job.Job, progress Progress) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for told := ""; sleep(ctx, outputInterval); {
			if line := lastLine(j); line != told {
				told = line
				progress.say(line)
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// lastLine is a whole line or nothing, since part of one could hold part of a secret.
func lastLine(j *job.Job) string {
	text, end, err := logfile.Tail(j.LogPath, 1)
	if err != nil || end <= j.LogOffset || !strings.HasSuffix(text, "\n") {
		return ""
	}
	return strings.Join(strings.Fields(text), " ")
}

func missingCapability(name string) error {
	return &wire.Failure{
		Message: fmt.Sprintf("this agent does not have the capability %q", name),
		Hint:    "Upgrade the agent, or correct the name in the pack.",
	}
}
