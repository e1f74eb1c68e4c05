package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// These bound the files that travel with a task. Fetching a small one costs more than sending it unasked.
const (
	largestEnclosed = 16 << 10
	mostEnclosed    = 64
)

// smallFiles returns the content of the small ones among some files, by digest.
func (f *Fleet) smallFiles(ctx context.Context, files []render.File) (map[string][]byte, error) {
	if len(files) == 0 {
		return nil, nil
	}
	arguments, places := []any{largestEnclosed}, []string{}
	for _, file := range files[:min(len(files), mostEnclosed)] {
		arguments = append(arguments, file.Digest)
		places = append(places, fmt.Sprintf("$%d", len(arguments)))
	}
	rows, err := f.db.QueryContext(ctx,
		`SELECT digest, content FROM blobs WHERE length(content) <= $1 AND digest IN (`+strings.Join(places, ", ")+`)`, arguments...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // Err tells what matters
	contents := map[string][]byte{}
	for rows.Next() {
		var name string
		var content []byte
		if err := rows.Scan(&name, &content); err != nil {
			return nil, err
		}
		contents[name] = content
	}
	return contents, rows.Err()
}

// outdated refuses a task that an agent would carry out wrongly, by ignoring what it does not know.
func outdated(protocol int, task *wire.Task) *wire.Result {
	lacks := ""
	switch {
	case task == nil || protocol >= wire.Protocol:
		return nil
	case protocol < wire.ProtocolOfSafeFiles && (task.Run != nil && len(task.Run.Env) > 0 || task.Configure != nil && needsSafeFiles(task.Configure)):
		lacks = "secrets, checkers and commands"
	case protocol < wire.ProtocolOfHooks && (task.Initialise != nil && task.Initialise.Join || task.Configure != nil && needsHooks(task.Configure)):
		lacks = "hooks, roles and maintenance"
	case protocol < wire.ProtocolOfScripts && task.Configure != nil && task.Configure.Script != nil:
		lacks = "packs' scripts"
	default:
		return nil
	}
	return &wire.Result{Task: task.ID, Failure: &wire.Failure{
		Message: "cannot leave this to the host's agent: it is too old for " + lacks,
		Hint:    "Upgrade the agent to the server's version.",
	}}
}

func needsHooks(instance *render.Instance) bool {
	return len(instance.Hooks) > 0 || instance.Role != nil || instance.Maintenance || len(instance.Process.Extra) > 0
}

func needsSafeFiles(instance *render.Instance) bool {
	return len(instance.Secrets) > 0 || instance.Validate != nil || instance.RestartForPorts || instance.Process.StopSignal != "" ||
		slices.ContainsFunc(instance.Files, func(file render.File) bool { return file.RestartPart != "" }) ||
		slices.ContainsFunc(instance.Setup, func(action render.Action) bool { return action.Run != nil })
}
