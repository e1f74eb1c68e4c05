package workload

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// What a cluster's data rests on is kept on the claims of its fixed roles, since a cluster
// that is made anew on old claims has no status.
const (
	annotationVersion = "howdah.dev/productVersion"
	annotationFixed   = "howdah.dev/fixedMembers"
)

// founding is what the claims remember. It is zero until a cluster has formed on them.
type founding struct {
	version string
	fixed   []string
}

func (e *Engine) recall(ctx context.Context, s *Spec) error {
	var claims corev1.PersistentVolumeClaimList
	err := e.Keeper.Client.List(ctx, &claims, client.InNamespace(s.Owner.GetNamespace()), client.MatchingLabels(s.Labels()))
	if at := slices.IndexFunc(claims.Items, func(claim corev1.PersistentVolumeClaim) bool { return claim.Annotations[annotationFixed] != "" }); at >= 0 {
		marks := claims.Items[at].Annotations
		s.founding = founding{version: marks[annotationVersion], fixed: strings.Fields(marks[annotationFixed])}
	}
	return err
}

func (t turn) remember(ctx context.Context) error {
	fixed := slices.DeleteFunc(slices.Clone(t.members), func(m *member) bool { return !m.role.Fixed })
	for _, m := range fixed {
		if !t.spec.Status.Formed || m.data() == "" || m.claim.Annotations[annotationFixed] != "" {
			continue
		}
		marks := map[string]string{annotationVersion: t.spec.version(), annotationFixed: strings.Join(podsOf(fixed), " ")}
		if err := t.annotate(ctx, m.claim, marks, nil); err != nil {
			return err
		}
	}
	return nil
}
