package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

// TokenKey is the key, in a cluster's Secret, of what the controller proves itself with.
const TokenKey = "controller-token"

// WorkersPlanKey is the key of a Plan that serves all of a group's pods, each with its own Place.
const WorkersPlanKey = "plan.json"

// Plan is one container's entry in its role group's ConfigMap. A pod may be older than the
// controller that writes it, so it may only gain fields.
type Plan struct {
	ID       int             `json:"id"`
	Instance render.Instance `json:"instance"`
	// Keys has the ConfigMap's key for each of the instance's files.
	Keys  map[string]string `json:"keys"`
	Check *render.Command   `json:"check,omitempty"`
}

// PlanKey returns the key of the Plan of a pod's first container, or of its sidecar.
func PlanKey(pod, sidecar string) string {
	if sidecar != "" {
		pod += "." + sidecar
	}
	return pod + ".json"
}

// LiveDigest covers the files that a process takes up without a restart.
func (p *Plan) LiveDigest() string {
	var digests []string
	for _, file := range p.Instance.Files {
		if isLive(file) {
			digests = append(digests, file.Digest)
		}
	}
	return digest.OfJSON(digests)
}

func isLive(file render.File) bool { return file.Activation != render.ActivateByRestart }

// SecretID is what a token calls the value under a key of the cluster's Secret.
func SecretID(key string) string { return digest.Of([]byte(key))[:32] }

// loaded is a plan with its files, and with values in the place of tokens and stand-ins.
type loaded struct {
	Plan
	files map[string]string
	token string
}

// readPlan returns the text of the container's plan, and whether that needs a Place.
func (r *Runner) readPlan() (text []byte, ofWorkers bool, err error) {
	if text, err = os.ReadFile(filepath.Join(r.PlansDir, WorkersPlanKey)); !errors.Is(err, fs.ErrNotExist) {
		return text, true, err
	}
	text, err = os.ReadFile(filepath.Join(r.PlansDir, PlanKey(r.Pod, r.Sidecar)))
	return text, false, err
}

func (r *Runner) load() (*loaded, error) {
	values := secret.Values{}
	entries, err := os.ReadDir(r.SecretsDir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if value, err := os.ReadFile(filepath.Join(r.SecretsDir, entry.Name())); err == nil { // the kubelet's own are directories
			values[SecretID(entry.Name())] = string(value)
		}
	}
	text, ofWorkers, err := r.readPlan()
	var place Place
	if err == nil && ofWorkers {
		place, err = r.readPlace()
	}
	if err != nil {
		return nil, err
	}
	// The values that a plan holds are generated, and need no escapes in JSON.
	filled, err := values.Fill(place.fill(string(text)))
	if err != nil {
		return nil, err
	}
	plan := &loaded{files: map[string]string{}, token: values[SecretID(TokenKey)]}
	if err := json.Unmarshal([]byte(filled), &plan.Plan); err != nil {
		return nil, fmt.Errorf("cannot read its plan: %w", err)
	}
	for _, file := range plan.Instance.Files {
		content, err := os.ReadFile(filepath.Join(r.PlansDir, plan.Keys[file.Path]))
		if err != nil {
			return nil, err
		}
		if digest.Of(content) != file.Digest {
			return nil, fmt.Errorf("%s is not the one that the controller wrote", file.Path)
		}
		if plan.files[file.Path], err = values.Fill(place.fill(string(content))); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

func (p *loaded) writeFiles(onlyLive bool) error {
	for _, file := range p.Instance.Files {
		if onlyLive && !isLive(file) {
			continue
		}
		path, mode := filepath.Join(p.Instance.Dirs.Conf, file.Path), os.FileMode(0o600)
		if file.Executable {
			mode = 0o700
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), renameio.WriteFile(path, []byte(p.files[file.Path]), mode, renameio.WithTempDir(filepath.Dir(path)))); err != nil {
			return err
		}
	}
	return nil
}

// evidence returns the patterns of prepared data that match, and those that do not.
func (p *loaded) evidence() (found, missing []string) {
	if p.Instance.Init == nil {
		return nil, nil
	}
	for _, dir := range p.Instance.Data {
		for _, pattern := range p.Instance.Init.Evidence {
			if matches, _ := filepath.Glob(filepath.Join(dir.Path, pattern)); len(matches) > 0 {
				found = append(found, pattern)
			} else {
				missing = append(missing, pattern)
			}
		}
	}
	return found, missing
}

func (p *loaded) hasData() bool {
	_, missing := p.evidence()
	return len(missing) == 0
}

// damage describes data that is neither empty nor prepared.
func (p *loaded) damage() string {
	if found, missing := p.evidence(); len(found) > 0 && len(missing) > 0 {
		return fmt.Sprintf("has %s but no %s, as after a %s that was cut short", found[0], missing[0], p.Instance.Init.Verb)
	}
	return ""
}
