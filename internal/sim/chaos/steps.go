package chaos

import (
	"fmt"
	"time"
)

// step picks one change of load or one fault.
func (g *generator) step() object {
	kinds := []struct {
		weight int
		make   func() object
	}{
		{30, g.changeLoad}, {10, g.breakCall}, {7, g.shortage}, {10, g.loseNode}, {7, g.meddle}, {12, g.killController}, {8, g.breakKubernetes},
	}
	total := 0
	for _, k := range kinds {
		total += k.weight
	}
	for i, roll := 0, g.IntN(total); ; i++ {
		if roll -= kinds[i].weight; roll < 0 {
			return kinds[i].make()
		}
	}
}

func (g *generator) anyGroup() object { return oneOf(g.dice, g.groups...) }

func (g *generator) anyNode() []string {
	return []string{fmt.Sprintf("%s/live/%d", g.anyGroup()["name"], g.IntN(3))}
}

func (g *generator) changeLoad() object {
	w := oneOf(g.dice, g.workloads...)
	name := w["name"].(string)
	if w["kind"] == nil && g.percent(12) {
		return object{"rollOut": []string{name}}
	}
	return object{"scale": object{name: oneOf(g.dice, 0, 1, g.between(1, 5), g.between(5, 16))}}
}

func (g *generator) breakCall() object {
	fault := object{"kind": oneOf(g.dice, "throttle", "error", "timeout", "lost-reply", "lost-reply", "stale", "stale", "partial", "missing"),
		"for": g.duration(20*time.Second, 15*time.Minute)}
	switch fault["kind"] {
	case "stale":
		fault["lag"], fault["rate"] = g.duration(time.Second, 15*time.Second), oneOf(g.dice, 0.5, 1)
	case "missing":
		fault["rate"] = 0.3
	default:
		fault["rate"] = oneOf(g.dice, 0.3, 0.6, 1)
		g.maybe(60, fault, "action", oneOf(g.dice, "Describe*", "LaunchInstances", "SetDesiredCapacity", "Terminate*", "*Processes", "*Lifecycle*"))
	}
	return object{"faults": []object{fault}}
}

func (g *generator) shortage() object {
	s := object{"kind": oneOf(g.dice, "capacity", "capacity", "subnet", "quota"), "for": g.duration(time.Minute, 20*time.Minute), "remaining": g.IntN(2)}
	if s["kind"] == "quota" {
		s["vcpus"] = g.between(8, 48)
	} else {
		g.maybe(70, s, "zone", oneOf(g.dice, "a", "b", "c"))
		g.maybe(50, s, "group", g.anyGroup()["name"])
	}
	return object{"shortages": []object{s}}
}

func (g *generator) loseNode() object {
	if g.percent(8) {
		group := g.anyGroup()
		zone := oneOf(g.dice, group["zones"].([]string)...)
		return object{"say": "a zone fails", "hang": []string{fmt.Sprint(group["name"], "/", zone)},
			"shortages": []object{{"zone": zone, "for": g.duration(5*time.Minute, 20*time.Minute)}}}
	}
	return object{oneOf(g.dice, "kill", "retire", "interrupt", "interrupt", "recommend", "hang"): g.anyNode()}
}

// meddle is someone else changing a group.
func (g *generator) meddle() object {
	group := g.anyGroup()
	edit := object{"name": group["name"]}
	switch g.IntN(7) {
	case 0, 1:
		edit["desired"] = g.between(0, 8)
	case 2:
		edit["suspended"] = []string{}
	case 3:
		edit["boot"] = bootOf(group, true)
	case 4:
		return object{"editNodes": []object{{"node": g.anyNode()[0], "annotations": object{"davit/retire": "true"}}}}
	default:
		edit[map[bool]string{true: "update", false: "refresh"}[group["managed"] == true]] = true
	}
	return object{"editGroups": []object{edit}}
}

// bootOf is a new version of a group's launch template, with the same content.
func bootOf(group object, neverJoins bool) object {
	boot := object{"neverJoins": neverJoins}
	for _, key := range []string{"os", "labels", "taints", "startupTaints", "startupDelay"} {
		if value, ok := group[key]; ok {
			boot[key] = value
		}
	}
	return boot
}

// killController also stands for a change of leader, which is a kill and a start a few seconds later.
func (g *generator) killController() object {
	down := g.duration(time.Second, 2*time.Minute)
	if g.percent(25) {
		return object{"restart": down}
	}
	crash := object{"skip": g.IntN(4), "down": down}
	if g.percent(50) {
		crash["skip"] = 0
		crash["after"] = oneOf(g.dice, "LaunchInstances", "SetDesiredCapacity", "TerminateInstanceInAutoScalingGroup", "SuspendProcesses", "create pods/eviction")
	}
	step := g.changeLoad()
	step["crash"] = crash
	return step
}

func (g *generator) breakKubernetes() object {
	switch g.IntN(8) {
	case 0:
		return object{"apiOutage": true}
	case 1:
		return object{"brokenWatch": true}
	case 2, 3, 4:
		return object{"apiOutage": false, "brokenWatch": false}
	case 5:
		return object{"clockSkew": oneOf(g.dice, "", "-") + g.duration(5*time.Second, 20*time.Minute)}
	}
	fault := object{"kind": oneOf(g.dice, "error", "conflict", "lost-reply"), "skip": g.IntN(4), "count": g.between(1, 8)}
	g.maybe(70, fault, "call", oneOf(g.dice, "update nodes", "update configmaps", "list pods", "create pods/eviction"))
	return object{"kubeFaults": []object{fault}}
}

// calm ends every fault and mends every launch template. The cluster must then come to rest.
func (g *generator) calm(rest time.Duration) object {
	var mended []object
	for _, group := range g.groups {
		mended = append(mended, object{"name": group["name"], "boot": bootOf(group, false)})
	}
	return object{"say": "the faults end", "clear": []string{"faults", "shortages"}, "clockSkew": "0s", "editGroups": mended, "settle": rest.String()}
}
