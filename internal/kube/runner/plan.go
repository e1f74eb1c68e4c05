package runner

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

// TokenKey is the key, in a cluster's Secret, of what the controller proves itself with.
const TokenKey = "controller-token"

// Plan is one pod's entry in its role group's ConfigMap. A pod may be older than the
// controller that writes it, so it may only gain fields.
type Plan struct {
	ID       int             `json:"id"`
	Instance render.Instance `json:"instance"`
	// Keys has the ConfigMap's key for each of the instance's files.
	Keys  map[string]string `json:"keys"`
	Check *render.Command   `json:"check,omitempty"`
}

// PlanKey returns the key of a pod's Plan.
func PlanKey(pod string) string { return pod + ".json" }

// SecretID is what a token calls the value under a key of the cluster's Secret.
func SecretID(key string) string { return digest.Of([]byte(key))[:32] }

// loaded is a plan with its files, and with secrets in the place of their tokens.
type loaded struct {
	Plan
	files map[string]string
	token string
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
	text, err := os.ReadFile(filepath.Join(r.PlansDir, PlanKey(r.Pod)))
	if err != nil {
		return nil, err
	}
	// The values that a plan holds are generated, and need no escapes in JSON.
	filled, err := values.Fill(string(text))
	if err != nil {
		return nil, err
	}
	plan := &loaded{files: map[string]string{}, token: values[SecretID(TokenKey)]}
	if err := json.Unmarshal([]byte(filled), &plan.Plan); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", PlanKey(r.Pod), err)
	}
	for _, file := range plan.Instance.Files {
		content, err := os.ReadFile(filepath.Join(r.PlansDir, plan.Keys[file.Path]))
		if err != nil {
			return nil, err
		}
		if digest.Of(content) != file.Digest {
			return nil, fmt.Errorf("%s is not the one that the controller wrote", file.Path)
		}
		if plan.files[file.Path], err = values.Fill(string(content)); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

func (p *loaded) writeFiles() error {
	for _, file := range p.Instance.Files {
		path, mode := filepath.Join(p.Instance.Dirs.Conf, file.Path), os.FileMode(0o600)
		if file.Executable {
			mode = 0o700
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(p.files[file.Path]), mode); err != nil {
			return err
		}
	}
	return nil
}

func (p *loaded) hasData() bool {
	if p.Instance.Init == nil {
		return true
	}
	for _, dir := range p.Instance.Data {
		for _, pattern := range p.Instance.Init.Evidence {
			if found, _ := filepath.Glob(filepath.Join(dir.Path, pattern)); len(found) == 0 {
				return false
			}
		}
	}
	return true
}
