package flags

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

func cloudProvider() value {
	return value{kind: "aws", initial: "aws", set: func(text string) error {
		return expecting("aws, the only cloud that davit scales", strings.EqualFold(text, "aws"))
	}}
}

func parseBounds(least, most string) (bounds model.Bounds, err error) {
	if bounds.Min, err = parseCount(least); err != nil {
		return bounds, fmt.Errorf("the minimum: %w", err)
	}
	if bounds.Max, err = parseCount(most); err != nil {
		return bounds, fmt.Errorf("the maximum: %w", err)
	}
	if bounds.Min > bounds.Max {
		return bounds, fmt.Errorf("the minimum %d is above the maximum %d", bounds.Min, bounds.Max)
	}
	return bounds, nil
}

func total(target *model.Bounds) value {
	return scalar("min:max", target, func(text string) (model.Bounds, error) {
		least, most, ok := strings.Cut(text, ":")
		if !ok {
			return model.Bounds{}, errors.New("expected min:max, such as 0:1000")
		}
		bounds, err := parseBounds(least, most)
		if err == nil && bounds.Max == 0 {
			err = errors.New("a maximum of 0 could mean no limit or no nodes; drop the flag for the first, or use `davit pause all` for the second")
		}
		return bounds, err
	}).withDefault(fmt.Sprintf("%d:%d", target.Min, target.Max))
}

func gpuTotals(target *map[string]model.Bounds) value {
	return value{kind: "type:min:max", set: func(text string) error {
		parts := strings.Split(text, ":")
		if len(parts) != 3 || parts[0] == "" {
			return errors.New("expected type:min:max, such as nvidia-a10g:0:8")
		}
		if *target == nil {
			*target = map[string]model.Bounds{}
		}
		bounds, err := parseBounds(parts[1], parts[2])
		(*target)[strings.TrimSpace(parts[0])] = bounds
		return err
	}}
}

// namedGroups lets a later flag for the same group replace an earlier one.
func namedGroups(target *[]model.NamedGroup) value {
	return value{kind: "min:max:name", set: func(text string) error {
		parts := strings.SplitN(text, ":", 3)
		if len(parts) != 3 || parts[2] == "" {
			return errors.New("expected min:max:name, such as 1:10:workers")
		}
		name := strings.TrimSpace(parts[2])
		bounds, err := parseBounds(parts[0], parts[1])
		others := slices.DeleteFunc(*target, func(g model.NamedGroup) bool { return g.Name == name })
		*target = append(others, model.NamedGroup{Name: name, Bounds: bounds})
		return err
	}}
}

func discoveryTags(target *map[string]string) value {
	return value{kind: "asg:tag=k[=v],...", set: func(text string) error {
		kind, tags, _ := strings.Cut(text, "=")
		if !strings.EqualFold(strings.ReplaceAll(kind, " ", ""), "asg:tag") {
			return errors.New("expected asg:tag=KEY[=VALUE],..., such as asg:tag=k8s.io/cluster-autoscaler/prod")
		}
		if *target == nil {
			*target = map[string]string{}
		}
		for tag := range strings.SplitSeq(tags, ",") {
			key, value, _ := strings.Cut(tag, "=")
			if key = strings.TrimSpace(key); key == "" {
				// Skipping it would select more groups than was meant.
				return errors.New("one tag has no key; remove the stray comma, or fill the key in")
			}
			(*target)[key] = strings.TrimSpace(value)
		}
		return nil
	}}
}

var expanderNames = []string{"least-waste", "price", "priority", "most-pods", "least-nodes", "grpc", "random"}

func expanders(target *[]string) value {
	return scalar("a,b", target, func(text string) ([]string, error) {
		names := splitCommas(strings.ToLower(text))
		for i, name := range names {
			switch {
			case !slices.Contains(expanderNames, name):
				return nil, fmt.Errorf("there is no expander %q; choose from %s", name, strings.Join(expanderNames, ", "))
			case slices.Contains(names[:i], name):
				return nil, fmt.Errorf("%s is named twice", name)
			case name == "random" && i < len(names)-1:
				return nil, errors.New("random leaves one group, so it must come last")
			}
		}
		return names, expecting("some of "+strings.Join(expanderNames, ", "), len(names) > 0)
	}).withDefault(strings.Join(*target, ","))
}

func managed(target *model.Manage) value {
	return scalar("a,b", target, func(text string) (manage model.Manage, err error) {
		switches := map[string]*bool{
			"rebalance": &manage.Rebalance, "hook": &manage.Hook, "protect": &manage.Protect, "nodegroups": &manage.NodeGroups,
		}
		names := splitCommas(strings.ToLower(text))
		if slices.Equal(names, []string{"none"}) {
			return manage, nil
		}
		for _, name := range names {
			if switches[name] == nil {
				return manage, errors.New("expected some of rebalance, hook, protect and nodegroups, or none alone")
			}
			*switches[name] = true
		}
		if manage == (model.Manage{NodeGroups: true}) {
			err = errors.New("nodegroups only extends the others; write rebalance,hook,nodegroups for instance")
		}
		return manage, err
	}).withDefault("rebalance,hook")
}

func drainBands(target *[]model.DrainBand) value {
	return scalar("priority:seconds,...", target, func(text string) (bands []model.DrainBand, err error) {
		for _, item := range splitCommas(text) {
			first, second, _ := strings.Cut(item, ":")
			priority, priorityErr := strconv.ParseInt(strings.TrimSpace(first), 10, 32)
			seconds, secondsErr := parseCount(second)
			if priorityErr != nil || secondsErr != nil {
				return nil, fmt.Errorf("expected priority:seconds, such as 1000:60, but found %q", item)
			}
			if slices.ContainsFunc(bands, func(b model.DrainBand) bool { return int64(b.Priority) == priority }) {
				return nil, fmt.Errorf("priority %d is listed twice", priority)
			}
			// A cap of no seconds would read as no cap.
			bands = append(bands, model.DrainBand{Priority: int32(priority), MaxGrace: time.Duration(max(seconds, 1)) * time.Second})
		}
		if len(bands) == 0 {
			return model.DefaultSettings().Drain.Bands, nil
		}
		slices.SortFunc(bands, func(a, b model.DrainBand) int { return cmp.Compare(a.Priority, b.Priority) })
		return bands, nil
	}).withDefault("")
}
