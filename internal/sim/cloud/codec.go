package cloud

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// request is one call, parsed.
type request struct {
	service            *service
	region             string
	form               url.Values
	body               []byte
	cluster, nodegroup string // of a call to EKS

	groups []*group // those in the caller's region
	group  *group   // the one it names, if that exists
	call   Call

	fault   FaultKind
	lag     time.Duration
	pageCap int
	coin    func() bool
}

func (r *request) groupNotFound() error {
	return invalid("AutoScalingGroup name not found - AutoScalingGroup '%s' not found", r.form.Get("AutoScalingGroupName"))
}

func (r *request) number(key string) int {
	n, _ := strconv.Atoi(r.form.Get(key)) // an absent number is zero
	return n
}

// list reads prefix.1, prefix.2 and so on.
func (r *request) list(prefix string) (values []string) {
	for i := 1; r.form.Has(prefix + "." + strconv.Itoa(i)); i++ {
		values = append(values, r.form.Get(prefix+"."+strconv.Itoa(i)))
	}
	return values
}

type filter struct {
	name   string
	values []string
}

func (r *request) filters(prefix, values string) (filters []filter) {
	for i := 1; ; i++ {
		item := prefix + "." + strconv.Itoa(i) + "."
		if !r.form.Has(item + "Name") {
			return filters
		}
		filters = append(filters, filter{r.form.Get(item + "Name"), r.list(item + values)})
	}
}

// passes reports whether something with these fields and tags meets every filter.
func passes(filters []filter, fields, tags map[string]string) bool {
	for _, f := range filters {
		var candidates []string
		if v, ok := fields[f.name]; ok {
			candidates = append(candidates, v)
		}
		for k, v := range tags {
			switch f.name {
			case "tag-key":
				candidates = append(candidates, k)
			case "tag-value", "tag:" + k:
				candidates = append(candidates, v)
			}
		}
		if !slices.ContainsFunc(candidates, func(v string) bool { return matchesAny(f.values, v) }) {
			return false
		}
	}
	return true
}

// selects reports whether a list of wanted names, where none means all, includes name.
func selects(wanted []string, name string) bool {
	return len(wanted) == 0 || slices.Contains(wanted, name)
}

type object = map[string]any

// document is the body of a reply. Lists are made of item in EC2 and of member elsewhere.
type document struct {
	bytes.Buffer
	ec2 bool
}

func (x *document) json(value any) error { return json.NewEncoder(x).Encode(value) }

func (x *document) in(name string, content func()) {
	x.WriteString("<" + name + ">")
	content()
	x.WriteString("</" + name + ">")
}

// put writes pairs of a name and a value. It leaves out empty strings and zero times.
func (x *document) put(pairs ...any) {
	for i := 0; i < len(pairs); i += 2 {
		var text string
		switch v := pairs[i+1].(type) {
		case string:
			text = v
		case time.Time:
			if !v.IsZero() {
				text = v.UTC().Format("2006-01-02T15:04:05.000Z")
			}
		default:
			text = fmt.Sprint(v)
		}
		if text != "" {
			x.in(pairs[i].(string), func() { x.text(text) })
		}
	}
}

func (x *document) text(s string) {
	_ = xml.EscapeText(x, []byte(s)) // a Buffer takes every write
}

func (x *document) strings(name string, values ...string) { writeList(x, name, values, x.text) }

func writeList[T any](x *document, name string, items []T, write func(T)) {
	element := "member"
	if x.ec2 {
		element = "item"
	}
	x.in(name, func() {
		for _, item := range items {
			x.in(element, func() { write(item) })
		}
	})
}

// pageLimits are a listing's default, least and greatest page size.
type pageLimits struct{ usual, least, most int }

// page cuts out the page that size and token ask for, and applies the faults that strike listings.
func page[T any](r *request, items []T, limits pageLimits, size int, token string) ([]T, string, error) {
	if size != 0 && (size < limits.least || size > limits.most) {
		return nil, "", invalid("The page size %d must be between %d and %d.", size, limits.least, limits.most)
	}
	start, err := strconv.Atoi(cmp.Or(strings.TrimPrefix(token, "page-"), "0"))
	if err != nil || start < 0 {
		return nil, "", refuse("InvalidNextToken", "The token '%s' is invalid.", token)
	}
	if size = cmp.Or(size, limits.usual); r.pageCap > 0 {
		size = min(size, r.pageCap)
	}
	if r.fault == PartialRead {
		if size = 1; start > 0 {
			return nil, "", errInternal
		}
	}
	start = min(start, len(items))
	end, next := min(start+size, len(items)), ""
	if end < len(items) {
		next = "page-" + strconv.Itoa(end)
	}
	if items = items[start:end]; r.fault == MissingRead {
		items = slices.DeleteFunc(slices.Clone(items), func(T) bool { return r.coin() })
	}
	return items, next, nil
}

func writePage[T any](r *request, x *document, name string, items []T, limits pageLimits, write func(T)) error {
	items, next, err := page(r, items, limits, r.number("MaxRecords")+r.number("MaxResults"), r.form.Get("NextToken"))
	writeList(x, name, items, write)
	if x.ec2 {
		x.put("nextToken", next)
	} else {
		x.put("NextToken", next)
	}
	return err
}
