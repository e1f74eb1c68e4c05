// Package records carries discovery records between ConfigMaps and a Howdah server, in both directions.
//
// Both controllers poll. A server tells nobody of a change, Secrets may not be watched, and
// the cache holds no ConfigMap that a person has written.
package records

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	api "howdah.dev/howdah/api/records/v1alpha1"
	howdah "howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/watch"
)

const (
	pollPause = 3 * time.Second
	// patience bounds one look at a server, so that one which hangs does not keep a worker from the others.
	patience = 15 * time.Second
)

// The reasons of Available, besides report.ReasonNameConflict.
const (
	reasonPublished      = "Published"
	reasonSecretUnusable = "SecretUnusable"
	reasonUnreachable    = "ServerUnreachable"
	reasonUntrusted      = "ServerUntrusted"
	reasonTokenRefused   = "TokenRefused"
	reasonNotFound       = "RecordNotFound"
	reasonUnusable       = "ConfigMapUnusable"
	reasonBusy           = "ServerBusy"
	reasonFailed         = "RequestFailed"
)

// The reasons of Degraded.
const (
	reasonComplete    = "Complete"
	reasonKeysLeftOut = "KeysLeftOut"
	reasonInUse       = "RecordInUse"
)

// Setup adds both controllers to a manager.
func Setup(mgr manager.Manager) error {
	keeper, err := owned.NewKeeper(mgr)
	if err != nil {
		return err
	}
	shared := carrier{keeper}
	specs := builder.WithPredicates(watch.Changes(func(resource client.Object) any { return resource.GetGeneration() }))
	return errors.Join(
		builder.ControllerManagedBy(mgr).WithOptions(report.Retries()).For(&api.RecordImport{}, specs).Owns(&corev1.ConfigMap{}).Complete(&importer{shared}),
		builder.ControllerManagedBy(mgr).WithOptions(report.Retries()).For(&api.RecordExport{}, specs).Complete(&exporter{carrier: shared}))
}

// carrier has what both directions share.
type carrier struct{ keeper *owned.Keeper }

// caveats are the ways in which the two sides differ although all went well. The first gives the reason.
type caveats struct {
	reason   string
	messages []string
}

func (c *caveats) add(reason, message string) {
	if c.messages = append(c.messages, message); c.reason == "" {
		c.reason = reason
	}
}

func (c *caveats) leftOut(why string, keys []string) {
	if len(keys) > 0 {
		c.add(reasonKeysLeftOut, "left out, since "+why+": "+strings.Join(keys, ", "))
	}
}

// poll runs carry with the server that a resource names, and writes its status if that has changed.
func (c carrier) poll(ctx context.Context, resource client.Object, access api.ServerAccess, status *api.Status,
	carry func(context.Context, *howdah.Client, *caveats) error,
) (reconcile.Result, error) {
	if resource.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, nil
	}
	before, found := status.DeepCopy(), caveats{}
	set := func(kind string, holds bool, reason, message string) {
		condition := report.Condition(kind, holds, reason, message)
		condition.ObservedGeneration = resource.GetGeneration()
		meta.SetStatusCondition(&status.Conditions, condition)
	}

	server, hangUp, err := connect(ctx, c.keeper.Live, resource.GetNamespace(), access)
	if status.Server = ""; err == nil {
		defer hangUp()
		bounded, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		status.Server, err = server.Server(), carry(bounded, server, &found)
	}
	switch stall, isStall := errors.AsType[*report.Stall](err); {
	case ctx.Err() != nil:
		return reconcile.Result{}, ctx.Err()
	case isStall:
		set(commons.ConditionAvailable, false, stall.Reason, stall.Message)
	case report.IsPassing(err):
		return report.Outcome(pollPause, err)
	case err != nil:
		set(commons.ConditionAvailable, false, reasonFailed, err.Error())
	case found.reason != "":
		set(commons.ConditionAvailable, true, reasonPublished, "")
		set(commons.ConditionDegraded, true, found.reason, strings.Join(found.messages, "; "))
	default:
		set(commons.ConditionAvailable, true, reasonPublished, "")
		set(commons.ConditionDegraded, false, reasonComplete, "")
	}
	if equality.Semantic.DeepEqual(before, status) {
		return report.Outcome(pollPause, nil)
	}
	return report.Outcome(pollPause, c.keeper.Client.Status().Update(ctx, resource))
}
