package csi

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	"howdah.dev/howdah/internal/kube/binding"
	"howdah.dev/howdah/internal/kube/csi/volumefiles"
	"howdah.dev/howdah/internal/local/statefile"
)

// readerGrace is how long an address stays in a volume after it was replaced.
const readerGrace = 500 * time.Millisecond

var (
	errNoAddress   = errors.New("the volume has no address yet; if the pod's other events do not say why, see that Howdah's controller is running")
	errOtherVolume = errors.New("another volume is published there")
)

// publication is one volume of one pod. It is stored as JSON, which may only gain fields.
type publication struct {
	VolumeID  string    `json:"volumeID"`
	Target    string    `json:"target"`
	Namespace string    `json:"namespace"`
	Pod       types.UID `json:"pod"`
	// Addresses let a rebooted node publish again before it reaches the API server.
	Addresses []listeners.IngressAddress `json:"addresses"`

	changedAt time.Time
}

func (p publication) record() client.ObjectKey {
	return client.ObjectKey{Namespace: p.Namespace, Name: listeners.PodListenersName(p.Pod)}
}

// LookUp returns a PodListeners at once, or nil if it is not known.
type LookUp func(client.ObjectKey) *listeners.PodListeners

// Volumes keeps the files of a node's volumes in step with their pods' PodListeners.
type Volumes struct {
	lookUp   LookUp
	stateDir string

	mutex     sync.Mutex
	published map[string]publication // by target
}

// LoadVolumes takes up the volumes that earlier runs have published.
func LoadVolumes(stateDir string, lookUp LookUp) (*Volumes, error) {
	v := &Volumes{lookUp: lookUp, stateDir: stateDir, published: map[string]publication{}}
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(stateDir)
	for _, entry := range entries {
		var found publication
		file := filepath.Join(stateDir, entry.Name())
		if err := statefile.Load(file, &found); err != nil || file != v.stateFile(found.Target) {
			slog.Warn("dropping a file that is no record of a volume", "file", file, "error", err)
		} else if _, err := os.Stat(filepath.Dir(found.Target)); !errors.Is(err, fs.ErrNotExist) {
			v.published[found.Target] = found
			continue
		}
		err = errors.Join(err, os.RemoveAll(file))
	}
	return v, err
}

func (v *Volumes) stateFile(target string) string {
	return filepath.Join(v.stateDir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(target))))
}

// Count returns the number of volumes that are published.
func (v *Volumes) Count() int {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return len(v.published)
}

func (v *Volumes) publish(asked publication) error {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if earlier, found := v.published[asked.Target]; found {
		if earlier.VolumeID != asked.VolumeID || earlier.Pod != asked.Pod {
			return fmt.Errorf("cannot publish at %s: %w", asked.Target, errOtherVolume)
		}
		asked = earlier
	}
	asked, err := v.refresh(asked)
	if err != nil {
		return err
	}
	// The kubelet may have widened the mode for a pod's fsGroup, so only a new one is set.
	if err = os.Mkdir(asked.Target, 0o755); err == nil {
		err = os.Chmod(asked.Target, 0o755)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; the chart's kubeletDir must be the directory that the kubelet uses", err)
	} else if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return volumefiles.Write(asked.Target, asked.Addresses)
}

// refresh takes up a volume's newest addresses, or stays with the last. It stores them
// before any file is written, so that a crash leaves no volume that nobody follows.
func (v *Volumes) refresh(p publication) (publication, error) {
	if record := v.lookUp(p.record()); record != nil {
		if newest := binding.Addresses(record, p.VolumeID); len(newest) > 0 && !reflect.DeepEqual(newest, p.Addresses) {
			if err := volumefiles.Check(newest); err != nil {
				return p, fmt.Errorf("cannot use PodListeners %s: %w", p.record(), err)
			}
			p.Addresses, p.changedAt = newest, time.Now()
			if err := statefile.Save(v.stateFile(p.Target), p); err != nil {
				return p, err
			}
			v.published[p.Target] = p
			slog.Info("publishing", "namespace", p.Namespace, "pod", p.Pod, "volume", p.VolumeID, "address", newest[0].Address, "ports", newest[0].Ports)
		}
	}
	if len(p.Addresses) == 0 {
		return p, errNoAddress
	}
	return p, nil
}

// Reconcile brings the volumes of one pod up to date with its PodListeners.
func (v *Volumes) Reconcile(_ context.Context, request reconcile.Request) (result reconcile.Result, err error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for _, p := range v.published {
		if p.record() != request.NamespacedName {
			continue
		}
		p, failure := v.refresh(p)
		if failure == nil {
			failure = volumefiles.Write(p.Target, p.Addresses)
		}
		if failure == nil && time.Since(p.changedAt) < readerGrace {
			result.RequeueAfter = readerGrace
		} else if failure == nil {
			failure = volumefiles.Sweep(p.Target, p.Addresses)
		}
		// Without its directory, a volume is the kubelet's to publish again or to give up.
		if _, absent := os.Stat(p.Target); !errors.Is(absent, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return result, nil
}

func (v *Volumes) unpublish(target string) error {
	v.mutex.Lock()
	delete(v.published, target)
	v.mutex.Unlock()
	// A pod may have filled its volume, and the node's others need not wait for that.
	if err := os.RemoveAll(target); err != nil {
		return err
	}
	return statefile.Remove(v.stateFile(target))
}
