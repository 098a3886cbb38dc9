package convert

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"weak"

	"github.com/davit-autoscaler/davit/internal/model"
)

// digest stands for a value's content.
type digest [16]byte

func digestOf(content []byte) digest {
	sum := sha256.Sum256(content)
	return digest(sum[:])
}

// digestOfJSON is the same in every process, because JSON sorts map keys.
func digestOfJSON(value any) digest {
	// Model and API types hold nothing that JSON cannot encode.
	encoded, _ := json.Marshal(value)
	return digestOf(encoded)
}

func (d digest) String() string { return hex.EncodeToString(d[:8]) }

// interner shares equal values for as long as anything else holds them.
type interner[T any] struct {
	mutex   sync.Mutex
	values  map[digest]weak.Pointer[T]
	sweepAt int
}

func (in *interner[T]) get(key digest, build func() *T) *T {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if value := in.values[key].Value(); value != nil {
		return value
	}
	if len(in.values) >= in.sweepAt {
		live := map[digest]weak.Pointer[T]{}
		for key, pointer := range in.values {
			if pointer.Value() != nil {
				live[key] = pointer
			}
		}
		in.values, in.sweepAt = live, 2*len(live)+1024
	}
	value := build()
	in.values[key] = weak.Make(value)
	return value
}

func (c *Converter) identity(namespace string, labels map[string]string) *model.Identity {
	text := append(make([]byte, 0, 512), namespace...)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		text = append(append(append(append(text, 0), key...), 0), labels[key]...)
	}
	return c.identities.get(digestOf(text), func() *model.Identity {
		return &model.Identity{Namespace: namespace, Labels: maps.Clone(labels)}
	})
}

// class gives the shared class that equals the draft. It keeps nothing of the API object that the draft points into.
func (c *Converter) class(draft model.PodClass) *model.PodClass {
	draft.Key = ""
	key := digestOfJSON(&draft)
	return c.classes.get(key, func() *model.PodClass {
		class := draft
		class.Key, class.NodeSelector, class.Affinity = model.ClassKey(key.String()), maps.Clone(draft.NodeSelector), draft.Affinity.DeepCopy()
		class.Tolerations, class.Spread = slices.Clone(draft.Tolerations), slices.Clone(draft.Spread)
		for i := range class.Spread {
			class.Spread[i] = *class.Spread[i].DeepCopy()
		}
		return &class
	})
}
