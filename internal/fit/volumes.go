package fit

import (
	"slices"
	"strconv"

	"github.com/davit-autoscaler/davit/internal/model"
)

// ebsDriver limits attachments on every node, also where there is none yet to say so.
const ebsDriver = "ebs.csi.aws.com"

// volumeUse knows which volumes several pods share. A volume of one pod is just a unit of its driver's dimension, which
// lets the pods of a StatefulSet be of one kind.
type volumeUse struct {
	// users counts the pods in play by volume ID.
	users map[string]int
	// exclusive counts the seated users of each shared ReadWriteOncePod claim, by namespace/name.
	exclusive map[string]int32
	// limited holds the drivers that are known to limit attachments.
	limited map[string]bool
}

func newVolumeUse() volumeUse {
	return volumeUse{users: map[string]int{}, exclusive: map[string]int32{}, limited: map[string]bool{ebsDriver: true}}
}

func (u *volumeUse) shared(v model.Volume) bool { return v.ID != "" && u.users[v.ID] > 1 }

func (c *Cluster) declareVolumes(pod *model.Pod) {
	for _, v := range pod.Claims.Volumes {
		c.volumes.users[v.ID]++
		if v.Driver != "" {
			c.dimension(dimension{v.Driver, true})
		}
	}
}

// appendVolumes spells out what sets a pod's volumes apart from those of other pods of its class.
func (c *Cluster) appendVolumes(text []byte, pod *model.Pod) []byte {
	for _, v := range pod.Claims.Volumes {
		switch {
		case c.volumes.shared(v):
			text = strconv.AppendBool(appendText(append(text, 's'), v.Driver, v.ID, v.Claim), v.OnePerNode)
		case v.Driver != "":
			text = appendText(append(text, 'v'), v.Driver)
		}
	}
	return text
}

// sortVolumes notes a kind's shared volumes, and gives the dimension of each of its others.
func (c *Cluster) sortVolumes(k *Kind) (attachments []int) {
	if k.Pod.Claims == nil {
		return nil
	}
	for _, v := range k.Pod.Claims.Volumes {
		if c.volumes.shared(v) {
			k.sharedVolumes = append(k.sharedVolumes, v)
			k.Intricate = k.Intricate || v.OnePod || v.OnePerNode || c.volumes.limited[v.Driver]
		} else if v.Driver != "" {
			attachments = append(attachments, c.dimension(dimension{v.Driver, true}))
		}
	}
	return attachments
}

func (c *Cluster) countAttachments(pod *model.Pod, n *Node, delta int) {
	for _, v := range pod.Claims.Volumes {
		if v.Driver == "" {
			continue
		}
		i, change := c.dimension(dimension{v.Driver, true}), int32(delta)
		if c.volumes.shared(v) {
			if n.attached == nil {
				n.attached = map[string]int32{}
			}
			users := bump(n.attached, v.ID, delta)
			change = min(users, 1) - min(users-int32(delta), 1)
		}
		n.free[i] -= int64(change)
	}
}

func (c *Cluster) countClaimUsers(pod *model.Pod, delta int) {
	for _, v := range pod.Claims.Volumes {
		if v.OnePod && c.volumes.shared(v) {
			bump(c.volumes.exclusive, claimKey(pod, v.Claim), delta)
		}
	}
}

func claimKey(pod *model.Pod, claim string) string { return pod.Identity.Namespace + "/" + claim }

func (c *Cluster) sharedVolumesAllow(k *Kind, n *Node, why *reasons) bool {
	ok := true
	var wanted Vector
	for _, v := range k.sharedVolumes {
		if v.OnePod && c.volumes.exclusive[claimKey(k.Pod, v.Claim)] > 0 {
			ok = false
			why.add(CodeVolumeInUse, "needs the ReadWriteOncePod claim %s, which another pod has", v.Claim)
		}
		if v.OnePerNode && slices.ContainsFunc(n.pods, func(p *model.Pod) bool { return p.Claims != nil && slices.Contains(p.Claims.Volumes, v) }) {
			ok = false
			why.add(CodeVolumeInUse, "needs the disk %s, which another pod has on %s", v.ID, n.title())
		}
		if v.Driver != "" && n.attached[v.ID] == 0 {
			if wanted == nil {
				wanted = slices.Clone(k.Requests)
			}
			wanted[c.dimensionOf[dimension{v.Driver, true}]]++
		}
	}
	for i, want := range wanted {
		if want > k.Requests[i] && want > n.free[i] {
			if ok = false; why != nil {
				c.explainShortage(i, want, n, why)
			}
		}
	}
	return ok
}
