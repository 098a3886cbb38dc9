package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxDepth is how deeply a document may nest.
	MaxDepth = 100
	// MaxAliased is how many values the aliases of one file may stand for, in all.
	MaxAliased = 500_000
	// aliasedValueBytes is how much text counts as one more value, so that a long string cannot be multiplied freely.
	aliasedValueBytes = 64
)

// Value is a document, or a part of one, that knows its place in the file. A struct field of this type keeps its part
// undecoded. The zero Value is absent.
type Value struct {
	file string
	node *yaml.Node
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// Documents parses the file as YAML, of which JSON is a part. It leaves out empty documents.
func (f *File) Documents() ([]Value, error) {
	var docs []Value
	bounds := bounds{file: f.Name}
	decoder := yaml.NewDecoder(bytes.NewReader(f.Text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			fault := &Error{File: f.Name, Cause: err.Error()}
			if m := syntaxError.FindStringSubmatch(fault.Cause); m != nil {
				fault.Line, _ = strconv.Atoi(m[1])
				fault.Cause = "not valid YAML: " + m[2]
			}
			return nil, fault
		}
		if err := bounds.check(doc.Content[0], nil, 0); err != nil {
			return nil, err
		}
		if v := (Value{file: f.Name}).child(doc.Content[0]); !v.Absent() {
			docs = append(docs, v)
		}
	}
}

// Document parses a file that must hold exactly one document.
func (f *File) Document() (Value, error) {
	docs, err := f.Documents()
	switch {
	case err != nil:
		return Value{}, err
	case len(docs) == 0:
		return Value{}, &Error{File: f.Name, Cause: "the file is empty"}
	case len(docs) > 1:
		return Value{}, docs[1].Errorf("a second document starts here; merge it into the first")
	}
	return docs[0], nil
}

// bounds refuses what would be too deep or too large once aliases are followed.
type bounds struct {
	file    string
	aliased int
}

// check walks n. via is the outermost alias that led here, if any.
func (b *bounds) check(n, via *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return Value{b.file, n}.Errorf("values are nested more than %d deep", MaxDepth)
	}
	if via != nil {
		if b.aliased += 1 + len(n.Value)/aliasedValueBytes; b.aliased > MaxAliased {
			return Value{b.file, via}.Errorf("aliases expand to more than %d values; use fewer", MaxAliased)
		}
	}
	if n.Kind == yaml.AliasNode {
		if via == nil {
			via = n
		}
		return b.check(n.Alias, via, depth+1)
	}
	for _, c := range n.Content {
		if err := b.check(c, via, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (v Value) child(n *yaml.Node) Value {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return Value{v.file, n}
}

// Absent reports whether the value is missing or null.
func (v Value) Absent() bool { return v.node == nil || v.node.ShortTag() == "!!null" }

// Line is where the value starts; 0 for the zero Value.
func (v Value) Line() int {
	if v.node == nil {
		return 0
	}
	return v.node.Line
}

// Text is a scalar as written, and empty for anything else.
func (v Value) Text() string {
	if v.Absent() {
		return ""
	}
	return v.node.Value
}

// Errorf makes an error that names the value's file and line.
func (v Value) Errorf(format string, args ...any) error {
	return &Error{File: v.file, Line: v.Line(), Cause: fmt.Sprintf(format, args...)}
}

// Items is the elements of a list, and nil for anything else.
func (v Value) Items() []Value {
	if v.node == nil || v.node.Kind != yaml.SequenceNode {
		return nil
	}
	items := make([]Value, len(v.node.Content))
	for i, n := range v.node.Content {
		items[i] = v.child(n)
	}
	return items
}

// Get finds a field of a mapping, in any letter case if none matches exactly. It is absent if there is none.
func (v Value) Get(name string) Value {
	entries, _ := v.entries()
	var found Value
	for _, e := range entries {
		if e.key.Text() == name {
			return e.value
		}
		if strings.EqualFold(e.key.Text(), name) {
			found = e.value
		}
	}
	return found
}

// At follows field names (strings) and list indexes (ints) as far as they exist. It finds the place for an error.
func (v Value) At(path ...any) Value {
	for _, step := range path {
		var next Value
		switch step := step.(type) {
		case string:
			next = v.Get(step)
		case int:
			if v.node != nil && v.node.Kind == yaml.SequenceNode && step < len(v.node.Content) {
				next = v.child(v.node.Content[step])
			}
		}
		if next.node == nil {
			break
		}
		v = next
	}
	return v
}

// CheckVersion refuses a document whose `version` field is missing or newer than this build's. Call it before Decode,
// so that a newer file is refused for its version and not for a field that this build lacks.
func (v Value) CheckVersion(current int) error {
	if _, err := v.entries(); err != nil {
		return err
	}
	field := v.Get("version")
	if field.Absent() {
		return v.Errorf("the version is missing; add the line `version: %d`", current)
	}
	version, err := strconv.Atoi(strings.TrimSpace(field.Text()))
	if err != nil || version < 1 {
		return field.Errorf("%s is not a version; write `version: %d`", field.describe(), current)
	}
	if version > current {
		return field.Errorf("version %d is newer than this davit reads (%d); upgrade davit", version, current)
	}
	return nil
}

type entry struct{ key, value Value }

// entries lists a mapping's own entries, then those that merge keys (<<) add.
func (v Value) entries() ([]entry, error) {
	if v.node == nil || v.node.Kind != yaml.MappingNode {
		return nil, v.Errorf("expected `name: value` lines, found %s", v.describe())
	}
	var entries []entry
	var merged []Value
	seen := map[string]int{}
	for i := 0; i+1 < len(v.node.Content); i += 2 {
		key, value := v.child(v.node.Content[i]), v.child(v.node.Content[i+1])
		switch first, twice := seen[key.Text()]; {
		case key.node.Kind != yaml.ScalarNode:
			return nil, key.Errorf("expected a name, found %s", key.describe())
		case key.node.ShortTag() == "!!merge" && value.node.Kind == yaml.SequenceNode:
			merged = append(merged, value.Items()...)
		case key.node.ShortTag() == "!!merge":
			merged = append(merged, value)
		case twice:
			return nil, key.Errorf("%s is already set on line %d; keep one", key.describe(), first)
		default:
			seen[key.Text()] = key.Line()
			entries = append(entries, entry{key, value})
		}
	}
	for _, m := range merged {
		inherited, err := m.entries()
		if err != nil {
			return nil, err
		}
		for _, e := range inherited {
			if _, set := seen[e.key.Text()]; !set {
				seen[e.key.Text()] = e.key.Line()
				entries = append(entries, e)
			}
		}
	}
	return entries, nil
}

func (v Value) describe() string {
	switch {
	case v.Absent():
		return "nothing"
	case v.node.Kind == yaml.MappingNode:
		return "`name: value` lines"
	case v.node.Kind == yaml.SequenceNode:
		return "a list"
	}
	return fmt.Sprintf("%.60q", v.node.Value)
}
