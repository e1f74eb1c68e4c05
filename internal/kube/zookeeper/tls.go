package zookeeper

import (
	"cmp"
	"context"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/internal/kube/certs"
	"howdah.dev/howdah/internal/kube/product"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/workload"
)

const (
	plainClientPort   = "2181"
	tlsClientPort     = "2282"
	reasonCertificate = "CertificateUnusable"
	keyAuthority      = "ca.crt"
)

// secretClasses returns where the certificates for clients and for peers come from.
func secretClasses(zk *api.ZookeeperCluster) (clients, peers string) {
	given := zk.Spec.ClusterConfig.TLS
	if given == nil {
		return api.OwnCA, api.OwnCA
	}
	return given.ServerSecretClass, ptr.Deref(given.QuorumSecretClass, api.OwnCA)
}

// encryption explains a condition that is never true: a port that offers TLS takes plain text too.
func encryption(zk *api.ZookeeperCluster) (reason, message string) {
	reason, message = "NoTLS", "clients can only speak plain text"
	clients, peers := secretClasses(zk)
	if clients != "" {
		reason, message = "PlainTextAccepted", "clients can use TLS, but the same port takes plain text"
	}
	if peers != "" {
		message += ", and none is authenticated; servers use TLS among themselves"
	} else {
		message += ", and none is authenticated; servers speak plain text among themselves"
	}
	return reason, message
}

// addTLS gives the pods their certificates, and the pack the paths to them.
func (r *clusterReconciler) addTLS(ctx context.Context, zk *api.ZookeeperCluster, spec *workload.Spec) error {
	clients, peers := secretClasses(zk)
	spec.Secrets = map[string][]byte{}
	for _, use := range [][2]string{{"client", clients}, {"quorum", peers}} {
		name, class := use[0], use[1]
		if class == "" {
			continue
		}
		source := r.usersCertificate
		if class == api.OwnCA {
			source = r.ownCertificate
		}
		bundle, authority, err := source(ctx, spec, class)
		if err != nil {
			return err
		}
		spec.Secrets[name+".pem"], spec.Secrets[name+"-ca.pem"] = bundle, authority
		spec.Config.Set(envConfig, name+"_tls_pem", path.Join(product.SecretsDir, name+".pem"))
		spec.Config.Set(envConfig, name+"_tls_ca", path.Join(product.SecretsDir, name+"-ca.pem"))
	}
	if clients != "" {
		spec.Config.Set(zooConfig, "clientPort", tlsClientPort)
	}
	if peers == api.OwnCA {
		// This CA signs for these servers alone. A name would add nothing, and a pod's IP has several.
		spec.Config.Set(zooConfig, "ssl.quorum.hostnameVerification", "false")
	}
	return nil
}

func (r *clusterReconciler) usersCertificate(ctx context.Context, spec *workload.Spec, name string) (certs.Bundle, []byte, error) {
	var secret corev1.Secret
	err := r.keeper.Live.Get(ctx, client.ObjectKey{Namespace: spec.Owner.GetNamespace(), Name: name}, &secret)
	if apierrors.IsNotFound(err) {
		return nil, nil, report.Stalled(reasonCertificate, "clusterConfig.tls names %q, and there is no such Secret; create it with tls.crt, tls.key and ca.crt, or write %q for certificates of Howdah's own", name, api.OwnCA)
	} else if err != nil {
		return nil, nil, err
	}
	bundle, err := certs.FromUser(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey], secret.Data[keyAuthority], time.Now())
	if err != nil {
		return nil, nil, report.Stalled(reasonCertificate, "Secret %q: %v", name, err)
	}
	return bundle, secret.Data[keyAuthority], nil
}

// ownCertificate keeps the CA in a Secret that no pod mounts, and its public part in a ConfigMap for clients.
func (r *clusterReconciler) ownCertificate(ctx context.Context, spec *workload.Spec, _ string) (certs.Bundle, []byte, error) {
	const keyCA, keyServer = "ca.pem", "server.pem"
	kept := metav1.ObjectMeta{Name: spec.Owner.GetName() + "-ca", Labels: spec.Labels()}
	var stored corev1.Secret
	found, err := r.keeper.Get(ctx, spec.Owner, kept.Name, &stored)
	authority := certs.Bundle(stored.Data[keyCA])
	if err == nil && !found && spec.Status.Formed && !spec.Operation.Stopped {
		// Servers with certificates of another CA could not reach those that run.
		if had, err := r.keeper.Get(ctx, spec.Owner, kept.Name, &corev1.ConfigMap{}); err != nil || had {
			return nil, nil, cmp.Or(err, report.Stalled(reasonCertificate, "the Secret %q is gone; restore it, or stop and start the cluster, which gives it a new CA", kept.Name))
		}
	}
	if err == nil && !found {
		authority, err = certs.NewAuthority("ZooKeeper "+spec.Owner.GetNamespace()+"/"+spec.Owner.GetName(), time.Now())
	}
	if err != nil {
		return nil, nil, err
	}
	hosts := []string{spec.Host(spec.Owner.GetName())}
	for _, group := range spec.Role(serverRole).Groups {
		hosts = append(hosts, spec.Host(spec.GroupName(serverRole, group.Name)), "*."+spec.Host(spec.PeersName(serverRole, group.Name)))
	}
	server, err := certs.Renew(authority, stored.Data[keyServer], hosts, time.Now())
	if err != nil {
		return nil, nil, report.Stalled(reasonCertificate, "Secret %q: %v", kept.Name, err)
	}
	if err := r.keeper.Apply(ctx, spec.Owner, &corev1.Secret{ObjectMeta: kept, Data: map[string][]byte{keyCA: authority, keyServer: server}}); err != nil {
		return nil, nil, err
	}
	public := authority.Certificates()
	return server, public, r.keeper.Apply(ctx, spec.Owner, &corev1.ConfigMap{ObjectMeta: kept, Data: map[string]string{keyAuthority: string(public)}})
}
