// Package space gives a test a namespace of its own, and words for what it does there.
package space

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	hdfs "howdah.dev/howdah/api/hdfs/v1alpha1"
	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
	records "howdah.dev/howdah/api/records/v1alpha1"
	zookeepers "howdah.dev/howdah/api/zookeeper/v1alpha1"
	"howdah.dev/howdah/test/steps"
)

// Space is one test's namespace. Whatever goes wrong in it ends the test.
type Space struct {
	steps.Runner
	Client client.Client
	// Name is the namespace's. In a manifest or a patch, $NS stands for it, which also
	// makes the names of cluster-wide objects the test's own.
	Name string
}

// Connect returns a client that knows Howdah's kinds, and refuses fields that the server does not.
func Connect(cluster *rest.Config) (client.Client, error) {
	kinds := runtime.NewScheme()
	for _, add := range []func(*runtime.Scheme) error{scheme.AddToScheme, listeners.AddToScheme, records.AddToScheme, zookeepers.AddToScheme, hdfs.AddToScheme} {
		if err := add(kinds); err != nil {
			return nil, err
		}
	}
	return client.New(cluster, client.Options{Scheme: kinds, FieldValidation: metav1.FieldValidationStrict})
}

// New creates a namespace, which is deleted when the test ends.
func New(t *testing.T, cluster client.Client) *Space {
	s := &Space{Runner: steps.Runner{T: t}, Client: cluster}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "howdah-test-"}}
	s.create(namespace)
	s.Name = namespace.Name
	return s
}

func (s *Space) create(object client.Object) {
	s.T.Helper()
	s.Must(s.Client.Create(s.T.Context(), object))
	if object.GetNamespace() == "" {
		s.T.Cleanup(func() { _ = s.Client.Delete(context.Background(), object) })
	}
}

// Expand fills in $NS.
func (s *Space) Expand(text string) string { return strings.ReplaceAll(text, "$NS", s.Name) }

// Parse reads one manifest, of an object in the namespace.
func (s *Space) Parse(manifest string) *unstructured.Unstructured {
	s.T.Helper()
	var object unstructured.Unstructured
	s.Must(yaml.Unmarshal([]byte(s.Expand(manifest)), &object))
	if namespaced, err := s.Client.IsObjectNamespaced(&object); err == nil && namespaced && object.GetNamespace() == "" {
		object.SetNamespace(s.Name)
	}
	return &object
}

// Create creates the object of a manifest.
func (s *Space) Create(format string, args ...any) *unstructured.Unstructured {
	s.T.Helper()
	object := s.Parse(fmt.Sprintf(format, args...))
	s.create(object)
	return object
}

// Listener creates a Listener with a spec in YAML.
func (s *Space) Listener(name, spec string) {
	s.T.Helper()
	s.Create("{apiVersion: listeners.kubedoop.dev/v1alpha1, kind: Listener, metadata: {name: %q}, spec: {%s}}", name, spec)
}

// Class creates a ListenerClass with a spec in YAML.
func (s *Space) Class(name, spec string) {
	s.T.Helper()
	s.Create("{apiVersion: listeners.kubedoop.dev/v1alpha1, kind: ListenerClass, metadata: {name: %q}, spec: {%s}}", name, spec)
}

// Object is a pointer to a kind's struct.
type Object[T any] interface {
	*T
	client.Object
}

func (s *Space) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.Name, Name: s.Expand(name)}
}

// Get waits until an object exists, and returns it.
func Get[T any, P Object[T]](s *Space, name string) P {
	s.T.Helper()
	return Await(s, name, func(P) error { return nil })
}

// Await waits until look accepts an object, and returns it.
func Await[T any, P Object[T]](s *Space, name string, look func(P) error) (object P) {
	s.T.Helper()
	s.Await(fmt.Sprintf("%T %s", object, name), func() error {
		object = new(T)
		if err := s.Client.Get(s.T.Context(), s.key(name), object); err != nil {
			return err
		}
		return look(object)
	})
	return object
}

// Becomes waits until a part of an object is as wanted, and returns the object.
func Becomes[T any, P Object[T], V any](s *Space, name string, part func(P) V, want V) P {
	s.T.Helper()
	return Await(s, name, func(object P) error { return Differs(part(object), want) })
}

// Differs returns the difference between two values as an error.
func Differs(got, want any) error {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("(-want +got):\n%s", diff)
	}
	return nil
}

// Gone waits until there is no such object.
func Gone[T any, P Object[T]](s *Space, name string) {
	s.T.Helper()
	s.Await(fmt.Sprintf("%T %s to go", P(nil), name), func() error {
		if err := s.Client.Get(s.T.Context(), s.key(name), P(new(T))); !apierrors.IsNotFound(err) {
			return fmt.Errorf("it is still there (%w)", err)
		}
		return nil
	})
}

func (s *Space) mergePatch(patch string) client.Patch {
	s.T.Helper()
	text, err := yaml.YAMLToJSON([]byte(s.Expand(patch)))
	s.Must(err)
	return client.RawPatch(types.MergePatchType, text)
}

// Patch merges YAML into an object.
func Patch[T any, P Object[T]](s *Space, name, patch string) {
	s.T.Helper()
	s.Must(s.Client.Patch(s.T.Context(), Get[T, P](s, name), s.mergePatch(patch)))
}

// PatchStatus merges YAML into an object's status.
func PatchStatus[T any, P Object[T]](s *Space, name, status string) {
	s.T.Helper()
	s.Must(s.Client.Status().Patch(s.T.Context(), Get[T, P](s, name), s.mergePatch("status: {"+status+"}")))
}

// Delete deletes an object.
func Delete[T any, P Object[T]](s *Space, name string, options ...client.DeleteOption) {
	s.T.Helper()
	s.Must(s.Client.Delete(s.T.Context(), Get[T, P](s, name), options...))
}

// Balance plays the cloud, and gives a Service a load balancer with the ingresses in YAML.
func (s *Space) Balance(service, ingresses string) {
	s.T.Helper()
	PatchStatus[corev1.Service](s, service, "loadBalancer: {ingress: ["+ingresses+"]}")
}

// Reaches waits until a Listener's current spec has a condition with this reason, and returns both.
func (s *Space) Reaches(listener, reason string) (l *listeners.Listener, found metav1.Condition) {
	s.T.Helper()
	l = Await(s, listener, func(l *listeners.Listener) error {
		at := slices.IndexFunc(l.Status.Conditions, func(c metav1.Condition) bool { return c.Reason == reason && c.ObservedGeneration == l.Generation })
		if at < 0 || meta.FindStatusCondition(l.Status.Conditions, listeners.ConditionReady) == nil {
			return fmt.Errorf("it has no %s among %v", reason, l.Status.Conditions)
		}
		found = l.Status.Conditions[at]
		return nil
	})
	return l, found
}

// Told waits for an event about an object that has the text in its reason or message.
func (s *Space) Told(object, text string) {
	s.T.Helper()
	s.Await("an event about "+object, func() error {
		var events corev1.EventList
		s.Must(s.Client.List(s.T.Context(), &events, client.InNamespace(s.Name), client.MatchingFields{"involvedObject.name": object}))
		var said []string
		for _, event := range events.Items {
			said = append(said, event.Reason+": "+event.Message)
		}
		if !strings.Contains(strings.Join(said, "\n"), s.Expand(text)) {
			return fmt.Errorf("none has %q: %q", text, said)
		}
		return nil
	})
}

// Contains ends the test unless text has each part.
func (s *Space) Contains(text string, parts ...string) {
	s.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, s.Expand(part)) {
			s.T.Fatalf("there is no %q in %q", part, text)
		}
	}
}
