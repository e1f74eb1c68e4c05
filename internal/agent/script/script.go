// Package script prepares what Ambari's agent gives to a service's Python script: its
// arguments, its command JSON, and the resource_management library.
package script

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"howdah.dev/howdah/internal/agent/account"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/local/safedir"
	"howdah.dev/howdah/internal/pyscript"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/software"
)

// The library's exit statuses for STATUS.
const (
	// NotRunning reports ComponentIsNotRunning.
	NotRunning = 3
	// SeemsDown reports that a command or a PID file that the script goes by has failed it.
	SeemsDown = 4
)

const (
	commandFile, outputFile = "command.json", "structured-out.json"
	largestOutput           = 1 << 20
)

// TmpDir is for any of an instance's users to write.
func TmpDir(dirs render.Dirs) string { return filepath.Join(dirs.Work, "tmp") }

// CallsDir holds an instance's slots. It is the agent's, so a script's user can redirect nothing in it.
func CallsDir(dirs render.Dirs) string { return dirs.Conf + ".calls" }

// Slot is the private directory of one script at a time.
type Slot string

// SlotOf returns one of an instance's slots.
func SlotOf(dirs render.Dirs, name string) Slot { return Slot(filepath.Join(CallsDir(dirs), name)) }

// Prepare writes a call's command JSON, and returns the command line that carries it out.
func (s Slot) Prepare(call Call, owner account.Account) ([]string, error) {
	command, err := call.json()
	if err == nil {
		err = s.write(command, owner)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the %s script: %w", call.Script.Command, err)
	}
	base := call.Instance.PackageDir()
	return []string{
		render.Python, filepath.Join(base, call.Script.Path), call.Script.Command, filepath.Join(string(s), commandFile),
		base, filepath.Join(string(s), outputFile), "INFO", TmpDir(call.Instance.Dirs),
	}, nil
}

func (s Slot) write(command []byte, owner account.Account) error {
	calls, err := safedir.Make(filepath.Dir(string(s)), "")
	if err != nil {
		return err
	}
	defer safedir.Close(calls)
	name := filepath.Base(string(s))
	if err := errors.Join(calls.RemoveAll(name), calls.Mkdir(name, 0o700)); err != nil {
		return err
	}
	file := filepath.Join(name, commandFile)
	if err := calls.WriteFile(file, command, 0o600); err != nil || owner.UID == os.Geteuid() {
		return err
	}
	return errors.Join(calls.Chown(file, owner.UID, owner.GID), calls.Chown(name, owner.UID, owner.GID))
}

// Finish returns what the script gave to put_structured_out, as one line of JSON or as
// nothing, and deletes the slot with the secrets in it.
func (s Slot) Finish() (output []byte) {
	defer func() { _ = os.RemoveAll(string(s)) }() // the next call tries again
	file, err := os.OpenFile(filepath.Join(string(s), outputFile), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer safedir.Close(file)
	var line bytes.Buffer
	if content, err := io.ReadAll(io.LimitReader(file, largestOutput)); err != nil || json.Compact(&line, content) != nil || line.String() == "{}" {
		return nil
	}
	return line.Bytes()
}

var libraryArchive = sync.OnceValues(func() ([]byte, error) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	err := errors.Join(archive.AddFS(pyscript.Library), archive.Close())
	return packed.Bytes(), err
})

// Environment unpacks the library below the agent's directory if need be, and returns the variables that a script needs.
func Environment(ctx context.Context, dataDir string) (map[string]string, error) {
	packed, err := libraryArchive()
	if err != nil {
		return nil, err
	}
	artifact := software.Artifact{Digest: digest.Of(packed), Size: int64(len(packed))}
	dir := filepath.Join(dataDir, "software", "python-library-"+artifact.Digest[:12])
	err = software.Install(ctx, filepath.Join(dir, "resource_management"), artifact, func(_ context.Context, offset int64) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(packed[offset:])), nil
	}, nil)
	return map[string]string{"PYTHONPATH": dir, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}, err
}
