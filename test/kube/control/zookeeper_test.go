package control

import (
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	zookeepers "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/internal/kube/certs"
	"howdah.dev/howdah/test/kube/space"
)

type (
	Ensemble = zookeepers.ZookeeperCluster
	Znode    = zookeepers.ZookeeperZnode
)

func ensemble(s *space.Space, name, spec string) {
	s.T.Helper()
	s.Create("{apiVersion: zookeeper.kubedoop.dev/v1alpha1, kind: ZookeeperCluster, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func reports(s *space.Space, name, kind, reason string) string {
	s.T.Helper()
	return conditionOf(s, name, kind, reason, func(found *Ensemble) []metav1.Condition { return found.Status.Conditions })
}

// conditionOf waits until a cluster's newest spec has a condition for this reason, and returns its message.
func conditionOf[T any, P space.Object[T]](s *space.Space, name, kind, reason string, conditions func(P) []metav1.Condition) string {
	s.T.Helper()
	found := space.Await(s, name, func(found P) error {
		if c := meta.FindStatusCondition(conditions(found), kind); c == nil || c.Reason != reason || c.ObservedGeneration != found.GetGeneration() {
			return fmt.Errorf("it has %v", conditions(found))
		}
		return nil
	})
	return meta.FindStatusCondition(conditions(found), kind).Message
}

func data(record *corev1.ConfigMap) map[string]string { return record.Data }

func ids(found *Ensemble) (members []string) {
	for _, member := range found.Status.Members {
		members = append(members, fmt.Sprint(member.ID, "=", strings.TrimPrefix(member.Pod, found.Name+"-server-")))
	}
	return members
}

func replicaCount(set *appsv1.StatefulSet) int32 { return *set.Spec.Replicas }

func TestAClusterPublishesItsRecord(t *testing.T) {
	s := begin(t)
	ensemble(s, "simple-zk", "servers: {roleGroups: {default: {}}}")
	host := "simple-zk-server-default." + s.Name + ".svc." + domain
	space.Becomes(s, "simple-zk", data, map[string]string{"ZOOKEEPER": host + ":2282/", "ZOOKEEPER_HOSTS": host, "ZOOKEEPER_PORT": "2282", "ZOOKEEPER_CHROOT": "/"})
	s.Contains(reports(s, "simple-zk", "Encrypted", "PlainTextAccepted"), "none is authenticated")
	reports(s, "simple-zk", "FieldsHonored", "AllHonored")
	reports(s, "simple-zk", "Available", "Forming")

	set := space.Get[appsv1.StatefulSet](s, "simple-zk-server-default")
	server := set.Spec.Template.Spec.Containers[0]
	s.Equal("the StatefulSet", fmt.Sprintln(*set.Spec.Replicas, server.Name, server.Image, server.Resources.Limits.Cpu(), server.Resources.Requests.Memory(), set.Spec.Template.Spec.ServiceAccountName),
		"1 server registry.example.com/team/howdah-zookeeper:3.9.6-1.2 200m 512Mi simple-zk-zookeeper\n")
	files, password := space.Get[corev1.ConfigMap](s, set.Name).Data, space.Get[corev1.Secret](s, "simple-zk-zookeeper").Data["super_password"]
	s.Contains(files["zoo.cfg"], "\ntickTime=3000\n", "\ninitLimit=5\n", "\nsyncLimit=2\n", "\nsslQuorum=true\n", "\nclient.portUnification=true\n")
	s.Contains(files[set.Name+"-0.json"], "-Xmx409m")
	s.Equal("whether the ConfigMap has the password", strings.Contains(fmt.Sprint(files), string(password)), false)
	s.Equal("the budget", space.Get[policyv1.PodDisruptionBudget](s, "simple-zk-server").Spec.MaxUnavailable.IntValue(), 1)

	space.Patch[Ensemble](s, "simple-zk", "spec: {clusterConfig: {tls: {}}, servers: {roleConfig: {podDisruptionBudget: {enabled: false}}, roleGroups: {idle: {replicas: 0}, b: {}}}}")
	other := strings.Replace(host, "default", "b", 1)
	space.Becomes(s, "simple-zk", data, map[string]string{"ZOOKEEPER": other + ":2181," + host + ":2181/", "ZOOKEEPER_HOSTS": other + "," + host, "ZOOKEEPER_PORT": "2181", "ZOOKEEPER_CHROOT": "/"})
	reports(s, "simple-zk", "Encrypted", "NoTLS")
	space.Gone[policyv1.PodDisruptionBudget](s, "simple-zk-server")
	space.Becomes(s, "simple-zk-server-idle", replicaCount, 0)
}

func TestAGroupsSettingsWinOverItsRoles(t *testing.T) {
	s := begin(t)
	ensemble(s, "zk", `image: {productVersion: 3.8.6, repo: other.example.com}, servers: {
  config: {tickTime: 1000, gracefulShutdownTimeout: 2m, resources: {memory: {limit: 1Gi}, storage: {capacity: 10737418240}}, logging: {stray: key}},
  configOverrides: {zoo.cfg: {a: role, b: role, syncLimit: "9"}}, envOverrides: {A: role, B: role},
  jvmArgumentOverrides: {add: [-Dadded], removeRegex: ['-XX:\+Exit.*']},
  podOverrides: {spec: {containers: [{name: server, workingDir: /role}]}},
  roleGroups: {g: {config: {resources: {cpu: {}}}, configOverrides: {zoo.cfg: {b: group}, security.properties: {networkaddress.cache.ttl: "1"}}, envOverrides: {B: group},
    podOverrides: {metadata: {labels: {app.kubernetes.io/instance: other, team: red}}, spec: {containers: [{name: server, tty: true}]}}}}}`)
	set := space.Get[appsv1.StatefulSet](s, "zk-server-g")
	pod, server := set.Spec.Template, set.Spec.Template.Spec.Containers[0]
	s.Equal("the pod", fmt.Sprintln(server.Image, server.Env[1].Value, server.Env[2].Value, server.WorkingDir, server.TTY, len(server.Resources.Limits),
		*pod.Spec.TerminationGracePeriodSeconds, pod.Labels["team"], pod.Labels["app.kubernetes.io/instance"], set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().Value()),
		"other.example.com/howdah-zookeeper:3.8.6-1.2 role group /role true 1 120 red zk 10737418240\n")
	files := space.Get[corev1.ConfigMap](s, "zk-server-g").Data
	s.Contains(files["zoo.cfg"], "\na=role\n", "\nb=group\n", "\ntickTime=1000\n", "\nsyncLimit=9\n")
	s.Contains(files["security.properties"], "cache.ttl=1\n", "negative.ttl=0\n")
	s.Contains(files["zk-server-g-0.json"], `"-Xmx819m","-cp"`, `"-Dadded","org.apache.zookeeper.server.quorum.QuorumPeerMain"`)
}

func TestWhatHasNoEffectIsReported(t *testing.T) {
	s := begin(t)
	ensemble(s, "zk", `image: {kubedoopVersion: 0.3.0}, clusterConfig: {listenerClass: typo, vectorAggregatorConfigMapName: v},
  servers: {cliOverrides: [a], configOverrides: {zoo.conf: {a: b}, zoo.cfg: {dataDir: /x}}, config: {logging: {enableVectorAgent: true, containers: {zookeeper: {file: {level: INFO}}}}}}`)
	space.Get[appsv1.StatefulSet](s, "zk-server-default")
	space.Patch[Ensemble](s, "zk", "spec: {servers: {config: {resources: {storage: {capacity: 2Gi}}}}}")
	s.Contains(reports(s, "zk", "FieldsHonored", "SomeHaveNoEffect"), "kubedoopVersion", `no ListenerClass "typo"`, "vectorAggregator", "cliOverrides",
		`"zoo.conf", which is no file`, "dataDir of zoo.cfg", "enableVectorAgent", "logging's file", "resources.storage")
	s.Equal("the Service's type", serviceType(space.Get[Service](s, "zk")), corev1.ServiceTypeClusterIP)
}

func TestAStatefulSetThatIsMadeAgainTakesTheNewStorage(t *testing.T) {
	s := begin(t)
	class := func(set *appsv1.StatefulSet) string { return *set.Spec.VolumeClaimTemplates[0].Spec.StorageClassName }
	ensemble(s, "zk", "servers: {config: {resources: {storage: {storageClass: typo}}}}")
	space.Becomes(s, "zk-server-default", class, "typo")
	space.Patch[Ensemble](s, "zk", "spec: {servers: {config: {resources: {storage: {storageClass: fast}}}}}")
	s.Contains(reports(s, "zk", "FieldsHonored", "SomeHaveNoEffect"), "kubectl delete statefulset zk-server-default --cascade=orphan")
	space.Delete[appsv1.StatefulSet](s, "zk-server-default")
	space.Becomes(s, "zk-server-default", class, "fast")
	reports(s, "zk", "FieldsHonored", "AllHonored")
}

func TestAClusterThatCannotBeAsAskedIsNotDeployed(t *testing.T) {
	s := begin(t)
	for name, bad := range map[string]struct{ spec, reason, says string }{
		"auth":     {"clusterConfig: {authentication: [{authenticationClass: tls}]}, servers: {}", "SecurityNotBuilt", "deploys nothing"},
		"kerberos": {"servers: {configOverrides: {zoo.cfg: {kerberos.removeHostFromPrincipal: 'true'}}}", "InvalidSpec", "Kerberos"},
		"version":  {"image: {productVersion: 3.9.3}, servers: {}", "UnknownVersion", "3.8.6 and 3.9.6"},
		"secret":   {"clusterConfig: {tls: {serverSecretClass: mine}}, servers: {}", "CertificateUnusable", `"mine"`},
		"memory":   {"servers: {config: {resources: {memory: {limit: 1GB}}}}", "InvalidSpec", `resources.memory.limit is "1GB"`},
		"tiny":     {"servers: {config: {resources: {memory: {limit: 512m}}}}", "InvalidSpec", "a heap of only 0 MiB"},
		"cpu":      {"servers: {config: {resources: {cpu: {min: 2}}}}", "InvalidSpec", "above its max"},
		"grace":    {"servers: {config: {gracefulShutdownTimeout: soon}}", "InvalidSpec", `"soon"`},
		"affinity": {"servers: {config: {affinity: {nodeAfinity: {}}}}", "InvalidSpec", `unknown field "nodeAfinity"`},
		"offsets":  {"servers: {config: {myidOffset: 1}, roleGroups: {default: {replicas: 2}, b: {config: {myidOffset: 2}}}}", "InvalidSpec", "both have the ID 2"},
		"ports":    {"servers: {roleGroups: {default: {}, b: {configOverrides: {zoo.cfg: {clientPort: '1234'}}}}}", "InvalidSpec", "different ports"},
		"group":    {"servers: {roleGroups: {default: {}, Big: {}}}", "InvalidSpec", `"Big"`},
		"a.b":      {"servers: {}", "InvalidSpec", "also that of a Service"},
	} {
		ensemble(s, name, bad.spec)
		s.Contains(reports(s, name, "Degraded", bad.reason), bad.says)
		reports(s, name, "Available", "Forming")
		space.Gone[appsv1.StatefulSet](s, name+"-server-default")
	}
}

func TestIDsLastAsLongAsTheData(t *testing.T) {
	s := begin(t)
	for pod, marks := range map[string]string{"b-0": "memberID: '4', howdah.dev/data: member", "b-1": "memberID: '3', howdah.dev/data: left", "old-0": "memberID: '6', howdah.dev/data: member"} {
		s.Create(`{apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}},
  metadata: {name: data-zk-server-%s, annotations: {howdah.dev/%s}, labels: {app.kubernetes.io/name: zookeepercluster, app.kubernetes.io/instance: zk,
  app.kubernetes.io/managed-by: zookeeper.kubedoop.dev, app.kubernetes.io/component: server, app.kubernetes.io/role-group: %s}}}`, pod, marks, strings.Split(pod, "-")[0])
	}
	ensemble(s, "zk", "clusterConfig: {minServerId: 2}, servers: {roleGroups: {a: {replicas: 3}, b: {}, c: {config: {myidOffset: 20}}}}")
	space.Becomes(s, "zk", ids, []string{"2=a-0", "4=b-0", "5=a-1", "6=old-0", "7=a-2", "20=c-0"})

	// Those with data run on until they have left, and the others go at once.
	space.Patch[Ensemble](s, "zk", "spec: {servers: {roleGroups: {a: {replicas: 1}, b: {replicas: 0}, c: null}}}")
	space.Becomes(s, "zk", ids, []string{"2=a-0", "4=b-0", "6=old-0"})
	space.Becomes(s, "zk-server-b", replicaCount, 1)
	space.Gone[appsv1.StatefulSet](s, "zk-server-c")
	space.Gone[corev1.ConfigMap](s, "zk-server-c")
	space.Gone[Service](s, "zk-server-c")

	space.Patch[Ensemble](s, "zk", "spec: {servers: {roleGroups: {b: {replicas: 1, config: {myidOffset: 9}}}}}")
	s.Contains(reports(s, "zk", "Degraded", "InvalidSpec"), "its data has the ID 4")
}

func TestAClusterCanBePausedAndStopped(t *testing.T) {
	s := begin(t)
	long := strings.Repeat("z", 63)
	ensemble(s, long, "servers: {}")
	name := strings.TrimSuffix(space.Await(s, long, func(found *Ensemble) error { return space.Differs(len(found.Status.Members), 1) }).Status.Members[0].Pod, "-0")
	space.Patch[Ensemble](s, long, "spec: {clusterOperation: {reconciliationPaused: true, stopped: true}}")
	reports(s, long, "Paused", "Paused")
	s.Equal("the replicas while paused", replicaCount(space.Get[appsv1.StatefulSet](s, name)), int32(1))
	space.Patch[Ensemble](s, long, "spec: {clusterOperation: {reconciliationPaused: false}}")
	reports(s, long, "Available", "Stopped")
	space.Becomes(s, name, replicaCount, 0)
	space.Patch[appsv1.StatefulSet](s, name, "spec: {replicas: 5}")
	space.Becomes(s, name, replicaCount, 0)
}

func TestTheExternalRecordFollowsThePods(t *testing.T) {
	s := begin(t)
	node(s, "a", "InternalIP", "10.0.0.1", "ExternalIP", "2001:db8::1")
	node(s, "b", "InternalIP", "10.0.0.2")
	ensemble(s, "zk", "clusterConfig: {listenerClass: external-unstable}, servers: {roleGroups: {default: {replicas: 3}}}")
	set := space.Get[appsv1.StatefulSet](s, "zk-server-default")
	labels := ""
	for key, value := range set.Spec.Template.Labels {
		labels += fmt.Sprintf("%s: %q,", key, value)
	}
	for i, on := range []string{"a", "b", "a"} {
		pod{name: fmt.Sprint(set.Name, "-", i), node: on, labels: labels,
			metadata: fmt.Sprintf("ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %s, uid: %s, controller: true}]", set.Name, set.UID)}.create(s)
	}
	port := fmt.Sprint(space.Get[Service](s, "zk").Spec.Ports[0].NodePort)
	space.Becomes(s, "zk-nodeport", data, map[string]string{
		"ZOOKEEPER": "10.0.0.2:" + port + ",[2001:db8::1]:" + port + "/", "ZOOKEEPER_HOSTS": "10.0.0.2,2001:db8::1", "ZOOKEEPER_PORT": port, "ZOOKEEPER_CHROOT": "/",
	})
	s.Contains(space.Get[corev1.ConfigMap](s, "zk").Data["ZOOKEEPER"], ".svc."+domain+":2282/")
	remove(s, set.Name+"-1")
	space.Becomes(s, "zk-nodeport", func(record *corev1.ConfigMap) string { return record.Data["ZOOKEEPER_HOSTS"] }, "2001:db8::1")
	space.Patch[Ensemble](s, "zk", "spec: {clusterConfig: {listenerClass: null}}")
	space.Gone[corev1.ConfigMap](s, "zk-nodeport")
	space.Becomes(s, "zk", serviceType, corev1.ServiceTypeClusterIP)
}

func TestAUsersCertificateReachesThePods(t *testing.T) {
	s := begin(t)
	authority, err := certs.NewAuthority("mine", time.Now())
	s.Must(err)
	issued, err := certs.Renew(authority, nil, []string{"zk.example.com"}, time.Now())
	s.Must(err)
	pair, err := tls.X509KeyPair(issued, issued)
	s.Must(err)
	traditional, err := x509.MarshalECPrivateKey(pair.PrivateKey.(*ecdsa.PrivateKey))
	s.Must(err)
	s.Create("{apiVersion: v1, kind: Secret, metadata: {name: mine}, stringData: {tls.crt: %q, tls.key: %q, ca.crt: %q}}",
		strings.ReplaceAll(string(issued.Certificates()), "\n", "\r\n"), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: traditional}), authority.Certificates())
	ensemble(s, "zk", "clusterConfig: {tls: {serverSecretClass: mine, quorumSecretClass: ''}}, servers: {}")
	mounted := space.Get[corev1.Secret](s, "zk-zookeeper").Data
	s.Equal("whether the pods have it, in PKCS #8", slices.Equal(mounted["client.pem"], issued), true)
	s.Contains(reports(s, "zk", "Encrypted", "PlainTextAccepted"), "plain text among themselves")
	space.Gone[corev1.Secret](s, "zk-ca")
}
