// Package kubetest is a small API server for tests of davit's Kubernetes client: objects by path, versions, conflicts,
// paged lists and watches. It validates nothing, and selects by label only.
package kubetest

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

type key struct{ resource, namespace, name string }

// Server listens on loopback.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	objects  map[key]Object
	version  int
	watchers map[chan []byte]string
	refuse   func(verb, resource string) *apierrors.StatusError
	calls    map[string]int
}

// NewServer starts an empty server.
func NewServer() *Server {
	s := &Server{objects: map[key]Object{}, watchers: map[chan []byte]string{}, calls: map[string]int{}}
	s.Server = httptest.NewServer(http.HandlerFunc(s.serve))
	return s
}

// Close ends the watches and the server.
func (s *Server) Close() {
	s.CloseClientConnections()
	s.Server.Close()
}

// Refuse sets the function that may fail each call. The verb is an HTTP method, LIST or WATCH.
func (s *Server) Refuse(refuse func(verb, resource string) *apierrors.StatusError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuse = refuse
}

// Calls counts the calls of one verb and resource.
func (s *Server) Calls(verb, resource string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[verb+" "+resource]
}

// Put stores a copy of an object.
func (s *Server) Put(resource string, object Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(resource, object.DeepCopyObject().(Object))
}

// Get gives a copy of an object; nil if there is none.
func (s *Server) Get(resource, namespace, name string) runtime.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	if object := s.objects[key{resource, namespace, name}]; object != nil {
		return object.DeepCopyObject()
	}
	return nil
}

// Lose deletes an object without a word to the watches, and expires those of its resource.
func (s *Server) Lose(resource, namespace, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.objects, key{resource, namespace, name})
	s.announce(resource, "ERROR", statusOf(apierrors.NewResourceExpired("too old")))
}

func (s *Server) put(resource string, object Object) {
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	kinds, _, _ := scheme.Scheme.ObjectKinds(object)
	object.GetObjectKind().SetGroupVersionKind(kinds[0])
	s.objects[key{resource, object.GetNamespace(), object.GetName()}] = object
	s.announce(resource, "MODIFIED", object)
}

func (s *Server) announce(resource, change string, object any) {
	event, _ := json.Marshal(map[string]any{"type": change, "object": object})
	for watcher, watched := range s.watchers {
		if watched == resource {
			watcher <- event
		}
	}
}

func statusOf(err *apierrors.StatusError) metav1.Status {
	status := err.ErrStatus
	status.Kind, status.APIVersion = "Status", "v1"
	return status
}

func parse(urlPath string) (k key, groupVersion string) {
	parts := strings.Split(strings.Trim(urlPath, "/"), "/")
	prefix := min(map[string]int{"api": 2, "apis": 3}[parts[0]], len(parts))
	groupVersion, parts = path.Join(parts[min(1, prefix):prefix]...), parts[prefix:]
	if len(parts) > 2 && parts[0] == "namespaces" {
		k.namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	k.resource, k.name = parts[0], parts[1]
	return k, groupVersion
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	k, groupVersion := parse(r.URL.Path)
	verb := r.Method
	if r.URL.Query().Has("watch") {
		verb = "WATCH"
	} else if verb == http.MethodGet && k.name == "" {
		verb = "LIST"
	}
	w.Header().Set("Content-Type", "application/json")
	s.mu.Lock()
	s.calls[verb+" "+k.resource]++
	var reply any
	var err *apierrors.StatusError
	if s.refuse != nil {
		err = s.refuse(verb, k.resource)
	}
	switch {
	case err != nil:
	case verb == "WATCH":
		events := make(chan []byte, 1000)
		s.watchers[events] = k.resource
		s.mu.Unlock()
		s.stream(w, r, events)
		return
	case verb == "LIST":
		reply = s.list(k, groupVersion, r)
	default:
		reply, err = s.call(k, r)
	}
	if err != nil {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(int(err.ErrStatus.Code))
		reply = statusOf(err)
	}
	body, _ := json.Marshal(reply)
	s.mu.Unlock()
	_, _ = w.Write(body)
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request, events chan []byte) {
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case event := <-events:
			_, _ = w.Write(event)
		case <-r.Context().Done():
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.watchers, events)
			return
		}
	}
}

func (s *Server) list(of key, groupVersion string, r *http.Request) any {
	query := r.URL.Query()
	selector, _ := labels.Parse(query.Get("labelSelector"))
	items := slices.SortedFunc(maps.Values(s.objects), func(a, b Object) int { return strings.Compare(a.GetName(), b.GetName()) })
	items = slices.DeleteFunc(items, func(o Object) bool {
		return s.objects[key{of.resource, o.GetNamespace(), o.GetName()}] != o || !selector.Matches(labels.Set(o.GetLabels())) ||
			(of.namespace != "" && of.namespace != o.GetNamespace()) || o.GetName() <= query.Get("continue")
	})
	header := metav1.ListMeta{ResourceVersion: strconv.Itoa(s.version)}
	if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 && len(items) > limit {
		items, header.Continue = items[:limit], items[limit-1].GetName()
	}
	list := map[string]any{"apiVersion": groupVersion, "metadata": header, "items": items}
	for kind := range scheme.Scheme.AllKnownTypes() {
		if singular, isList := strings.CutSuffix(strings.ToLower(kind.Kind), "list"); isList && (singular+"s" == of.resource || singular+"es" == of.resource) {
			list["kind"] = kind.Kind
		}
	}
	return list
}

func (s *Server) call(k key, r *http.Request) (any, *apierrors.StatusError) {
	resource, stored := schema.GroupResource{Resource: k.resource}, s.objects[k]
	if k.name != "" && stored == nil {
		return nil, apierrors.NewNotFound(resource, k.name)
	}
	if r.Method == http.MethodGet {
		return stored, nil
	}
	body, _ := io.ReadAll(r.Body)
	decoded, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	object := decoded.(Object)
	switch {
	case path.Base(r.URL.Path) == "eviction":
		k.resource = "evictions"
	case r.Method == http.MethodPost && s.objects[key{k.resource, k.namespace, object.GetName()}] != nil:
		return nil, apierrors.NewAlreadyExists(resource, object.GetName())
	case r.Method == http.MethodPut && object.GetResourceVersion() != stored.GetResourceVersion():
		return nil, apierrors.NewConflict(resource, k.name, io.EOF)
	}
	s.put(k.resource, object)
	return object, nil
}
