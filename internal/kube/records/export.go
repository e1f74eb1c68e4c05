package records

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "howdah.dev/howdah/api/records/v1alpha1"
	howdah "howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/secret"
)

// exporter sets no finalizer. A namespace's Secrets go before its finalizers are done, and
// a server that is out of reach would then hold the namespace for good.
type exporter struct {
	carrier
	site atomic.Pointer[types.UID]
}

func (r *exporter) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var export api.RecordExport
	if err := r.keeper.Client.Get(ctx, request.NamespacedName, &export); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return r.poll(ctx, &export, export.Spec.ServerAccess, &export.Status, func(ctx context.Context, server *howdah.Client, found *caveats) error {
		site, err := r.siteID(ctx)
		if err != nil {
			return err
		}
		return r.publish(ctx, &export, &shelf{server: server, cluster: export.Spec.Cluster, owner: request.NamespacedName, site: site}, found)
	})
}

// siteID tells this Kubernetes from another that has an export of the same name. An export's own
// UID would lock out the one that replaces it.
func (r *exporter) siteID(ctx context.Context) (types.UID, error) {
	if r.site.Load() == nil {
		var system corev1.Namespace
		if err := r.keeper.Live.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
			return "", err
		}
		r.site.Store(&system.UID)
	}
	return *r.site.Load(), nil
}

// publish keeps a record as it is where it cannot do better, so that one never holds up the others.
func (r *exporter) publish(ctx context.Context, export *api.RecordExport, to *shelf, found *caveats) error {
	if err := to.read(ctx); err != nil {
		return err
	}
	wanted := map[string]howdah.Record{}
	for _, name := range slices.Sorted(maps.Keys(to.records)) {
		listed := slices.ContainsFunc(export.Spec.Records, func(entry api.ExportedRecord) bool { return entry.Name == name })
		consumers := to.consumers[name]
		if listed || len(consumers) > 0 {
			wanted[name] = to.records[name]
		}
		if !listed && len(consumers) > 0 {
			found.add(reasonInUse, fmt.Sprintf("%s/%s is not withdrawn while it is in use by %s", to.cluster, name, strings.Join(consumers, ", ")))
		}
	}
	var unusable error
	for _, entry := range export.Spec.Records {
		record, err := r.recordOf(ctx, client.ObjectKey{Namespace: export.Namespace, Name: entry.ConfigMap}, found)
		if err == nil {
			wanted[entry.Name] = record
		}
		unusable = cmp.Or(unusable, err)
	}
	return cmp.Or(to.write(ctx, wanted), unusable)
}

func (r *exporter) recordOf(ctx context.Context, key client.ObjectKey, found *caveats) (howdah.Record, error) {
	var source corev1.ConfigMap
	if err := r.keeper.Live.Get(ctx, key, &source); apierrors.IsNotFound(err) {
		return nil, report.Stalled(reasonUnusable, "there is no ConfigMap %q", key.Name)
	} else if err != nil {
		return nil, err
	}
	record, binary := howdah.Record{}, slices.Sorted(maps.Keys(source.BinaryData))
	var referring []string
	for _, name := range slices.Sorted(maps.Keys(source.Data)) {
		switch value := source.Data[name]; {
		case !utf8.ValidString(value):
			binary = append(binary, name)
		case len(secret.Referenced(value)) > 0 || secret.In(value):
			referring = append(referring, name)
		default:
			record[name] = value
		}
	}
	if len(record) == 0 {
		return nil, report.Stalled(reasonUnusable, "the ConfigMap %q has no key that a record can have", key.Name)
	}
	found.leftOut(fmt.Sprintf("a record holds only text (ConfigMap %q)", key.Name), binary)
	found.leftOut(fmt.Sprintf("the server would read one of its secrets into the value (ConfigMap %q)", key.Name), referring)
	return record, nil
}
