package textfile

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Decode fills a Go value, following its json tags, so Kubernetes types work as they are. An unknown field is an
// error. Field names match in any letter case, a time.Duration is written like 90s, a string takes any scalar as
// written, and what the document leaves out keeps its value.
func (v Value) Decode(into any) error {
	return decoder{strict: true}.decode(v, reflect.ValueOf(into).Elem())
}

// DecodeKnown is Decode for formats that others extend, such as Kubernetes objects: it skips unknown fields.
func (v Value) DecodeKnown(into any) error { return decoder{}.decode(v, reflect.ValueOf(into).Elem()) }

// JSON is the value as JSON.
func (v Value) JSON() ([]byte, error) {
	plain, err := v.plain()
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(plain)
	if err != nil {
		return nil, v.Errorf("%v", err)
	}
	return data, nil
}

// plain is the value as maps, slices and scalars.
func (v Value) plain() (any, error) {
	switch {
	case v.Absent():
		return nil, nil
	case v.node.Kind == yaml.MappingNode:
		var m map[string]any
		err := v.Decode(&m)
		return m, err
	case v.node.Kind == yaml.SequenceNode:
		var s []any
		err := v.Decode(&s)
		return s, err
	}
	var scalar any = v.node.Value
	if tag := v.node.ShortTag(); tag == "!!int" || tag == "!!float" || tag == "!!bool" {
		if err := v.node.Decode(&scalar); err != nil {
			return nil, v.Errorf("%s is not a valid %s", v.describe(), tag[2:])
		}
	}
	return scalar, nil
}

type decoder struct{ strict bool }

func (d decoder) decode(v Value, out reflect.Value) error {
	if target, ok := out.Addr().Interface().(*Value); ok {
		*target = v
		return nil
	}
	if v.Absent() {
		return nil
	}
	if own, err := decodeOwn(v, out.Addr().Interface()); own {
		return err
	}
	switch out.Kind() {
	case reflect.Pointer:
		if out.IsNil() {
			out.Set(reflect.New(out.Type().Elem()))
		}
		return d.decode(v, out.Elem())
	case reflect.Interface:
		plain, err := v.plain()
		if err == nil {
			out.Set(reflect.ValueOf(plain))
		}
		return err
	case reflect.Struct:
		return d.decodeStruct(v, out)
	case reflect.Map:
		return d.decodeMap(v, out)
	case reflect.Slice:
		return d.decodeSlice(v, out)
	}
	return decodeScalar(v, out)
}

const maxQuantityLength = 64

var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

// decodeOwn handles the types that have a spelling of their own.
func decodeOwn(v Value, target any) (own bool, err error) {
	text := strings.TrimSpace(v.Text())
	switch target := target.(type) {
	case *time.Duration:
		if *target, err = time.ParseDuration(strings.ToLower(text)); err != nil {
			return true, v.Errorf("expected a duration such as 90s, 10m or 2h, found %s", v.describe())
		}
	case *[]byte:
		*target, err = base64.StdEncoding.DecodeString(text)
	case *resource.Quantity:
		// The parser would spend minutes on the digits of a number like 1e-999999999.
		if len(text) > maxQuantityLength || hugeExponent.MatchString(text) {
			return true, v.Errorf("cannot use %s: the quantity is out of range", v.describe())
		}
		if *target, err = resource.ParseQuantity(text); err != nil {
			return true, v.Errorf("cannot use %s: expected a quantity such as 2, 500m or 4Gi", v.describe())
		}
	case json.Unmarshaler:
		data, jsonErr := v.JSON()
		if jsonErr != nil {
			return true, jsonErr
		}
		err = target.UnmarshalJSON(data)
	case encoding.TextUnmarshaler:
		if v.node.Kind != yaml.ScalarNode {
			return true, v.Errorf("expected a single value, found %s", v.describe())
		}
		err = target.UnmarshalText([]byte(text))
	default:
		return false, nil
	}
	if err != nil {
		return true, v.Errorf("cannot use %s: %v", v.describe(), err)
	}
	return true, nil
}

func decodeScalar(v Value, out reflect.Value) error {
	text, want := strings.TrimSpace(v.Text()), "a single value"
	switch {
	case out.Kind() == reflect.String:
		if v.node.Kind == yaml.ScalarNode {
			out.SetString(v.Text())
			return nil
		}
	case out.Kind() == reflect.Bool:
		want = "true or false"
		truth := map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
		if b, ok := truth[strings.ToLower(text)]; ok {
			out.SetBool(b)
			return nil
		}
	case out.CanInt():
		want = "a whole number"
		if n, err := strconv.ParseInt(text, integerBase(text), out.Type().Bits()); err == nil {
			out.SetInt(n)
			return nil
		}
	case out.CanUint():
		want = "a whole number of at least 0"
		if n, err := strconv.ParseUint(text, integerBase(text), out.Type().Bits()); err == nil {
			out.SetUint(n)
			return nil
		}
	case out.CanFloat():
		want = "a number"
		if f, err := strconv.ParseFloat(text, out.Type().Bits()); err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) {
			out.SetFloat(f)
			return nil
		}
	}
	return v.Errorf("expected %s, found %s", want, v.describe())
}

// integerBase follows YAML 1.2, in which a leading zero does not make a number octal.
func integerBase(text string) int {
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o") {
		return 0
	}
	return 10
}

func (d decoder) decodeSlice(v Value, out reflect.Value) error {
	if v.node.Kind != yaml.SequenceNode {
		return v.Errorf("expected a list, found %s", v.describe())
	}
	items := v.Items()
	out.Set(reflect.MakeSlice(out.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.decode(item, out.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) decodeMap(v Value, out reflect.Value) error {
	entries, err := v.entries()
	if err != nil {
		return err
	}
	if out.IsNil() {
		out.Set(reflect.MakeMapWithSize(out.Type(), len(entries)))
	}
	for _, e := range entries {
		key, value := reflect.New(out.Type().Key()).Elem(), reflect.New(out.Type().Elem()).Elem()
		if err := d.decode(e.key, key); err != nil {
			return err
		}
		if err := d.decode(e.value, value); err != nil {
			return err
		}
		out.SetMapIndex(key, value)
	}
	return nil
}

func (d decoder) decodeStruct(v Value, out reflect.Value) error {
	entries, err := v.entries()
	if err != nil {
		return err
	}
	fields := fieldsOf(out.Type())
	set := map[string]int{}
	for _, e := range entries {
		name := strings.ToLower(e.key.Text())
		index, known := fields.indexes[name]
		if !known && d.strict {
			return e.key.Errorf("unknown field %s; the fields here are %s", e.key.describe(), strings.Join(fields.names, ", "))
		}
		if !known {
			continue
		}
		if line, twice := set[name]; twice {
			return e.key.Errorf("%s is already set on line %d; keep one", e.key.describe(), line)
		}
		set[name] = e.key.Line()
		if err := d.decode(e.value, out.FieldByIndex(index)); err != nil {
			return err
		}
	}
	return nil
}

// fields is a struct's field names in order, and each one's index by its name in lower case.
type fields struct {
	names   []string
	indexes map[string][]int
}

var knownFields sync.Map // reflect.Type to *fields

func fieldsOf(t reflect.Type) *fields {
	if known, ok := knownFields.Load(t); ok {
		return known.(*fields)
	}
	all := &fields{indexes: map[string][]int{}}
	add := func(name string, index []int) {
		key := strings.ToLower(name)
		outer, taken := all.indexes[key]
		if !taken {
			all.names = append(all.names, name)
		}
		if !taken || len(index) < len(outer) {
			all.indexes[key] = index
		}
	}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct:
			inner := fieldsOf(f.Type)
			for _, name := range inner.names {
				add(name, append([]int{f.Index[0]}, inner.indexes[strings.ToLower(name)]...))
			}
		case !f.IsExported() || name == "-":
		case name == "":
			add(strings.ToLower(f.Name[:1])+f.Name[1:], f.Index)
		default:
			add(name, f.Index)
		}
	}
	knownFields.Store(t, all)
	return all
}
