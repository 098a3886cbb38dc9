package convert

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	ebsDriver       = "ebs.csi.aws.com"
	inTreeEBSDriver = "kubernetes.io/aws-ebs"
)

// ebsVolumeID takes the ID out of forms such as aws://us-east-1a/vol-0123.
func ebsVolumeID(source *corev1.AWSElasticBlockStoreVolumeSource) string {
	return ebsDriver + "/" + path.Base(source.VolumeID)
}

// volume looks up a PersistentVolumeClaim, and adds what it demands to the class.
func (r *resolution) volume(v model.Volume) model.Volume {
	key := objectKey{r.pod.Identity.Namespace, v.Claim}
	v.ID = "claim/" + key.String()
	claim := r.volumeClaims[key]
	if v.Ephemeral && r.imaginary() {
		claim = &volumeClaim{class: cmp.Or(v.StorageClass, r.defaultStorageClass()), owner: r.pod.UID}
	}
	if claim == nil {
		r.stuck("needs the PersistentVolumeClaim %s, which does not exist", v.Claim)
		return v
	}
	v.OnePod = claim.onePod
	class, volume := r.storageClasses[claim.class], r.volumes[claim.volume]
	if volume != nil {
		v.Driver, v.ID = volume.driver, cmp.Or(volume.id, v.ID)
	} else if class != nil {
		v.Driver = class.driver
	}
	switch {
	case claim.deleted:
		r.stuck("needs the PersistentVolumeClaim %s, which is being deleted", v.Claim)
	case v.Ephemeral && claim.owner != r.pod.UID:
		r.stuck("needs the PersistentVolumeClaim %s, which was not made for it", v.Claim)
	case v.Ephemeral && r.pod.Node != "" && class != nil && class.waits:
		// The volume goes with the pod, and its successor's is made wherever that lands.
		r.unbound(&volumeClaim{class: claim.class}, class)
	case claim.lost || (claim.bound && volume == nil):
		r.stuck("needs the PersistentVolume %s of claim %s, which does not exist", claim.volume, v.Claim)
	case claim.bound:
		r.bound(volume, v.Ephemeral)
	case claim.volume == "" && class != nil && (class.waits || r.imaginary()):
		r.unbound(claim, class)
	default:
		r.stuck("waits for the PersistentVolumeClaim %s to be bound, which no new node brings about", v.Claim)
	}
	return v
}

func (r *resolution) bound(volume *persistentVolume, ephemeral bool) {
	if volume.affinity != nil {
		r.reach(model.Reach{Terms: volume.affinity})
	}
	// The scheduler does not read the zone labels of ephemeral volumes.
	if !ephemeral {
		for _, terms := range volume.zones {
			r.reach(model.Reach{Terms: terms})
		}
	}
}

// unbound adds where a claim that waits for its first consumer can get a volume.
func (r *resolution) unbound(claim *volumeClaim, class *storageClass) {
	anywhere, terms := class.provisions && len(class.topologies) == 0, []corev1.NodeSelectorTerm(nil)
	if class.provisions {
		terms = slices.Clone(class.topologies)
		if r.drivers[class.driver].tracksCapacity {
			r.unmodelled("storage class " + claim.class + ", whose driver tracks capacity by node")
		}
	}
	if claim.selectedNode != "" {
		r.reach(model.Reach{Terms: onlyNode(claim.selectedNode)})
	} else if claim.request != nil && !anywhere {
		for _, name := range slices.Sorted(maps.Keys(r.available)) {
			volume := r.volumes[name]
			if match, _ := storagehelpers.FindMatchingVolume(claim.request, []*corev1.PersistentVolume{volume.offer}, &corev1.Node{}, nil, true, true); match != nil {
				r.unmodelled("an unbound claim on hand-made volumes, for which other claims may compete")
				anywhere, terms = anywhere || volume.affinity == nil, append(terms, volume.affinity...)
			}
		}
	}
	switch {
	case anywhere:
	case len(terms) == 0:
		r.stuck("needs a volume of storage class %s, which has none available and cannot make one", claim.class)
	default:
		r.reach(model.Reach{Terms: terms})
	}
}

// defaultStorageClass is the newest class that is marked as the default, as in the API server.
func (l *Lookup) defaultStorageClass() string {
	var best string
	for _, name := range slices.Sorted(maps.Keys(l.storageClasses)) {
		if class := l.storageClasses[name]; class.isDefault && (best == "" || class.created.After(l.storageClasses[best].created)) {
			best = name
		}
	}
	return best
}

// zoneLabels pairs each label by which older volumes state their place with the label that succeeded it.
var zoneLabels = [...]struct{ key, successor string }{
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
	{key: corev1.LabelTopologyZone},
	{key: corev1.LabelTopologyRegion},
}

// reachOfLabels restates a volume's zone labels as node selector terms. A node with no such label at all meets them.
func reachOfLabels(labels map[string]string) [][]corev1.NodeSelectorTerm {
	term := func(requirements ...corev1.NodeSelectorRequirement) corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{MatchExpressions: requirements}
	}
	lacks := func(key string) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpDoesNotExist}
	}
	var reach [][]corev1.NodeSelectorTerm
	for _, label := range zoneLabels {
		values := strings.Split(labels[label.key], "__")
		if slices.Contains(values, "") {
			continue
		}
		in := func(key string) corev1.NodeSelectorRequirement {
			return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
		}
		terms := []corev1.NodeSelectorTerm{term(in(label.key))}
		if label.successor != "" {
			terms = append(terms, term(lacks(label.key), in(label.successor)))
		}
		var unlabelled []corev1.NodeSelectorRequirement
		for _, other := range zoneLabels {
			unlabelled = append(unlabelled, lacks(other.key))
		}
		reach = append(reach, append(terms, term(unlabelled...)))
	}
	return reach
}
