package records

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "howdah.dev/howdah/api/records/v1alpha1"
	howdah "howdah.dev/howdah/client"
)

type importer struct{ carrier }

func (r *importer) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var wanted api.RecordImport
	if err := r.keeper.Client.Get(ctx, request.NamespacedName, &wanted); err != nil {
		r.keeper.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return r.poll(ctx, &wanted, wanted.Spec.ServerAccess, &wanted.Status, func(ctx context.Context, server *howdah.Client, found *caveats) error {
		cluster, name, _ := strings.Cut(wanted.Spec.Record, "/")
		record, err := server.Record(ctx, cluster, name)
		if err != nil {
			return explain(ctx, err)
		}
		return r.keeper.Apply(ctx, &wanted, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: wanted.Name}, Data: dataOf(record, found)})
	})
}

// dataOf returns the keys that a ConfigMap can and may have.
func dataOf(record howdah.Record, found *caveats) map[string]string {
	data := map[string]string{}
	var secret, unfit []string
	for _, key := range slices.Sorted(maps.Keys(record)) {
		switch {
		case record.Masked(key):
			secret = append(secret, key)
		case len(validation.IsConfigMapKey(key)) > 0:
			unfit = append(unfit, key)
		default:
			data[key] = record[key]
		}
	}
	found.leftOut("a ConfigMap is no place for secrets", secret)
	found.leftOut("a ConfigMap cannot have such a key", unfit)
	return data
}
