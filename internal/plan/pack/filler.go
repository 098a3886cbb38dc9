package pack

import "slices"

// filler is one bin being filled. Items go in and come out in stack order.
type filler struct {
	items []Item
	free  []int64
	// tagged and allowed are, for each tag, the units in the bin and the most that its items tolerate.
	tagged, allowed []int
	// inside counts the units of each item in the bin.
	inside  []int
	stack   []Share
	oldCaps []int
	// boundless is a capacity under which only caps matter.
	boundless []int64
}

func newFiller(items []Item) *filler {
	tags, dimensions := 0, 0
	for i := range items {
		dimensions = len(items[i].Size)
		for _, tag := range items[i].Tags {
			tags = max(tags, tag+1)
		}
		for _, c := range items[i].Caps {
			tags = max(tags, c.Tag+1)
		}
	}
	return &filler{
		items: items, inside: make([]int, len(items)), boundless: slices.Repeat([]int64{1 << 62}, dimensions),
		tagged: make([]int, tags), allowed: slices.Repeat([]int{unbounded}, tags),
	}
}

// reset empties the bin and gives it a capacity.
func (f *filler) reset(capacity []int64) {
	for len(f.stack) > 0 {
		f.pop()
	}
	f.free = append(f.free[:0], capacity...)
}

// room is how many more units of the item fit, up to limit.
func (f *filler) room(item, limit int) int {
	it := &f.items[item]
	for d, size := range it.Size {
		if size > 0 && size > f.free[d] {
			return 0
		}
	}
	for _, tag := range it.Tags {
		limit = min(limit, f.allowed[tag]-f.tagged[tag])
	}
	for _, c := range it.Caps {
		if f.tagged[c.Tag] > c.Most {
			return 0
		}
		if slices.Contains(it.Tags, c.Tag) {
			limit = min(limit, c.Most-f.tagged[c.Tag])
		}
	}
	if limit <= 1 {
		return max(limit, 0)
	}
	for d, size := range it.Size {
		if size > 0 {
			limit = min(limit, int(f.free[d]/size))
		}
	}
	return limit
}

func (f *filler) push(item, count int) {
	for _, c := range f.items[item].Caps {
		f.oldCaps = append(f.oldCaps, f.allowed[c.Tag])
		f.allowed[c.Tag] = min(f.allowed[c.Tag], c.Most)
	}
	f.stack = append(f.stack, Share{item, count})
	f.count(item, count)
}

func (f *filler) pop() {
	top := f.stack[len(f.stack)-1]
	f.stack = f.stack[:len(f.stack)-1]
	f.count(top.Item, -top.Count)
	for _, c := range slices.Backward(f.items[top.Item].Caps) {
		f.allowed[c.Tag] = f.oldCaps[len(f.oldCaps)-1]
		f.oldCaps = f.oldCaps[:len(f.oldCaps)-1]
	}
}

func (f *filler) count(item, count int) {
	it := &f.items[item]
	for d, size := range it.Size {
		f.free[d] -= size * int64(count)
	}
	for _, tag := range it.Tags {
		f.tagged[tag] += count
	}
	f.inside[item] += count
}

// pour adds a whole load, and reports whether all of it went in.
func (f *filler) pour(load []Share) bool {
	for _, share := range load {
		if f.room(share.Item, share.Count) < share.Count {
			return false
		}
		f.push(share.Item, share.Count)
	}
	return true
}

// load is the bin's content, with each item once and in order.
func (f *filler) load() []Share {
	load := make([]Share, len(f.stack))
	for i, share := range f.stack {
		load[i] = Share{share.Item, f.inside[share.Item]}
	}
	slices.SortFunc(load, func(a, b Share) int { return a.Item - b.Item })
	return slices.Compact(load)
}
