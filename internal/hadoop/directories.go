package hadoop

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"howdah.dev/howdah/internal/capability"
)

// masterPatience is how long a master may take to be elected, or be in safe mode without progress.
const masterPatience = 3 * time.Minute

// ensureDirectories creates directories in the HDFS whose hdfs-site.xml is "site". Its other arguments
// are the "user" to act as, and "directories": words of the form /path:mode[:owner:group], parents first.
func ensureDirectories(ctx context.Context, with map[string]string) error {
	return await(ctx, nil, time.Minute, func() (string, error) {
		nameNode, err := NameNodeIn(ctx, map[string]string{"hdfs-site.xml": with["site"]}, with["user"])
		if err != nil {
			return "", err
		}
		return "", nameNode.ensureDirectories(ctx, with["directories"])
	})
}

// awaitWritable waits until a NameNode is active and out of safe mode, and then is like ensureDirectories.
func awaitWritable(ctx context.Context, call capability.Call) (answer capability.Answer, err error) {
	last, changed := "", time.Now()
	err = await(ctx, call.Report, masterPatience, func() (string, error) {
		nameNode, err := activeIn(ctx, call)
		if err != nil {
			return "", err
		}
		why, err := nameNode.safeMode(ctx)
		if why != last {
			last, changed = why, time.Now()
		}
		switch {
		case err != nil:
			return "", err
		case why == "":
			return "", nameNode.ensureDirectories(ctx, call.With["directories"])
		case strings.Contains(why, "turned on manually"):
			answer.Note = "an administrator keeps it in safe mode"
		case time.Since(changed) > masterPatience:
			answer = objection("HDFS stays in safe mode: "+why,
				"Bring back the DataNodes that are down. If their blocks are lost for good, run `hdfs dfsadmin -safemode leave`.")
		default:
			return "in safe mode: " + why, nil
		}
		return "", nil
	})
	return answer, err
}

func (n NameNode) ensureDirectories(ctx context.Context, directories string) error {
	for word := range strings.FieldsSeq(directories) {
		parts := append(strings.Split(word, ":"), "", "", "")
		if err := n.ensureDirectory(ctx, parts[0], parts[1], parts[2], parts[3]); err != nil {
			return fmt.Errorf("cannot create %s in HDFS: %w", parts[0], err)
		}
	}
	return nil
}

// ensureDirectory leaves one that exists as it is, unless an earlier call did not get to give it away.
func (n NameNode) ensureDirectory(ctx context.Context, dir, mode, owner, group string) error {
	var found struct{ FileStatus struct{ Owner string } }
	err := n.webHDFS(ctx, http.MethodGet, dir, url.Values{"op": {"GETFILESTATUS"}}, &found)
	if remote, ok := errors.AsType[*RemoteError](err); ok && remote.Exception == "FileNotFoundException" {
		found.FileStatus.Owner = n.User
		err = n.webHDFS(ctx, http.MethodPut, dir, url.Values{"op": {"MKDIRS"}, "permission": {mode}}, &struct{}{})
	}
	if err != nil || owner == "" || found.FileStatus.Owner != n.User {
		return err
	}
	return n.webHDFS(ctx, http.MethodPut, dir, url.Values{"op": {"SETOWNER"}, "owner": {owner}, "group": {group}}, new(string))
}
