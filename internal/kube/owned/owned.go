// Package owned keeps the objects that a resource owns, and never touches another's.
package owned

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/kube/report"
)

// Label marks what is owned, so that the cache need not hold a whole cluster's ConfigMaps.
const Label = "howdah.dev/managed"

// Keeper writes objects by server-side apply, for the resources of one kind.
type Keeper struct {
	Client client.Client
	// Live has no cache. It finds what that leaves out, and is the only way to Secrets, which may not be listed.
	Live client.Client

	// applied holds a *sync.Map for each owner, with what was last sent for each object and what came of it.
	applied sync.Map
}

// NewKeeper returns one that works with a manager's cache and connection.
func NewKeeper(mgr manager.Manager) (*Keeper, error) {
	live, err := client.New(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	return &Keeper{Client: mgr.GetClient(), Live: live}, err
}

func (k *Keeper) clientFor(object client.Object) client.Client {
	if _, isSecret := object.(*corev1.Secret); isSecret {
		return k.Live
	}
	return k.Client
}

// Forget drops what is remembered of an owner that is gone.
func (k *Keeper) Forget(owner client.ObjectKey) { k.applied.Delete(owner) }

// Apply makes an object as wanted, and fills that in with the result. It writes nothing if
// neither has changed since it last did. Someone else's object of that name is a report.Stall.
func (k *Keeper) Apply(ctx context.Context, owner, wanted client.Object) error {
	ownerKind, err := k.Client.GroupVersionKindFor(owner)
	if err != nil {
		return err
	}
	kind, err := k.Client.GroupVersionKindFor(wanted)
	if err != nil {
		return err
	}
	wanted.GetObjectKind().SetGroupVersionKind(kind)
	wanted.SetNamespace(owner.GetNamespace())
	wanted.SetLabels(labels.Merge(wanted.GetLabels(), labels.Set{Label: "true"}))
	wanted.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: ownerKind.GroupVersion().String(), Kind: ownerKind.Kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true),
	}})
	body, err := json.Marshal(wanted)
	if err != nil {
		return err
	}

	into := reflect.ValueOf(wanted).Elem()
	current := reflect.New(into.Type()).Interface().(client.Object)
	found, err := k.Get(ctx, owner, wanted.GetName(), current)
	if err != nil {
		return err
	}
	stored, _ := k.applied.LoadOrStore(client.ObjectKeyFromObject(owner), &sync.Map{})
	history, key := stored.(*sync.Map), kind.Kind+"/"+wanted.GetName()
	if last, _ := history.Load(key); !found || last != outcome(body, current) {
		current.SetNamespace(wanted.GetNamespace())
		current.SetName(wanted.GetName())
		err := k.clientFor(current).Patch(ctx, current, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner("howdah-operator"), client.ForceOwnership)
		if apierrors.IsInvalid(err) {
			return report.Invalid("%v", err)
		} else if err != nil {
			return err
		}
		history.Store(key, outcome(body, current))
	}
	into.Set(reflect.ValueOf(current).Elem())
	return nil
}

// outcome leaves out changes of status, where the kind has a generation to tell them by.
func outcome(sent []byte, result client.Object) string {
	version := result.GetResourceVersion()
	if result.GetGeneration() > 0 {
		version = fmt.Sprint(result.GetUID(), result.GetGeneration())
	}
	return digest.Of(sent) + version
}

// Get reads an object that is the owner's. Someone else's is a report.Stall.
func (k *Keeper) Get(ctx context.Context, owner client.Object, name string, into client.Object) (found bool, err error) {
	key := client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}
	first := k.clientFor(into)
	if err = first.Get(ctx, key, into); first != k.Live && (apierrors.IsNotFound(err) || err == nil && !metav1.IsControlledBy(into, owner)) {
		err = k.Live.Get(ctx, key, into)
	}
	if err != nil || metav1.IsControlledBy(into, owner) {
		return err == nil, client.IgnoreNotFound(err)
	}
	whose := "someone else's"
	if other := metav1.GetControllerOf(into); other != nil {
		whose = fmt.Sprintf("that of a %s %q", other.Kind, other.Name)
	}
	return false, report.Stalled(report.ReasonNameConflict, "%s %q is %s; delete it, or choose another name", reflect.TypeOf(into).Elem().Name(), name, whose)
}

// Prune deletes the owner's objects of a list's kind, but for those that it keeps.
func (k *Keeper) Prune(ctx context.Context, owner client.Object, list client.ObjectList, keep func(client.Object) bool) error {
	if err := k.Client.List(ctx, list, client.InNamespace(owner.GetNamespace()), client.HasLabels{Label}); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		object := item.(client.Object)
		if !metav1.IsControlledBy(object, owner) || keep(object) || object.GetDeletionTimestamp() != nil {
			return nil
		}
		return client.IgnoreNotFound(k.Client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}))
	})
}
