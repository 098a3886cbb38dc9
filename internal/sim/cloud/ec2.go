package cloud

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

var (
	ec2Page   = pageLimits{1000, 5, 1000}
	typesPage = pageLimits{100, 5, 100}
)

func (c *Cloud) describeInstanceTypes(r *request, x *document) error {
	names, filters := r.list("InstanceType"), r.filters("Filter", "Value")
	if len(names) > 100 {
		return refuse("InvalidParameterValue", "At most 100 instance types may be named.")
	}
	for _, name := range names {
		if _, ok := c.Type(name); !ok {
			return refuse("InvalidInstanceType", "The following supplied instance types do not exist: [%s]", name)
		}
	}
	found := slices.DeleteFunc(slices.Clone(c.types), func(t InstanceType) bool {
		return !selects(names, t.Name) || !passes(filters, map[string]string{"instance-type": t.Name}, nil)
	})
	return writePage(r, x, "instanceTypeSet", found, typesPage, func(t InstanceType) { t.write(x) })
}

// AttachmentLimit is the number of EBS volumes that EC2 reports the type can hold.
func (t InstanceType) AttachmentLimit() int {
	if t.Xen {
		return 39
	}
	return 27
}

func (t InstanceType) write(x *document) {
	x.put("instanceType", t.Name, "currentGeneration", true, "bareMetal", false, "burstablePerformanceSupported", t.burstable(),
		"hypervisor", map[bool]string{true: "xen", false: "nitro"}[t.Xen])
	x.strings("supportedUsageClasses", "on-demand", "spot")
	x.strings("supportedVirtualizationTypes", "hvm")
	x.in("processorInfo", func() { x.strings("supportedArchitectures", image{arch: t.Arch}.ec2Arch()) })
	x.in("vCpuInfo", func() { x.put("defaultVCpus", t.VCPUs) })
	x.in("memoryInfo", func() { x.put("sizeInMiB", t.MemoryMiB) })
	x.in("ebsInfo", func() { x.put("maximumEbsAttachments", t.AttachmentLimit(), "attachmentLimitType", "shared") })
	x.in("networkInfo", func() {
		cards := make([]int, max(1, t.EFAs))
		for i := range cards {
			cards[i] = i
		}
		x.put("maximumNetworkInterfaces", t.ENIs*len(cards), "maximumNetworkCards", len(cards), "defaultNetworkCardIndex", 0,
			"ipv4AddressesPerInterface", t.IPsPerENI, "efaSupported", t.EFAs > 0)
		writeList(x, "networkCards", cards, func(i int) { x.put("networkCardIndex", i, "maximumNetworkInterfaces", t.ENIs) })
		if t.EFAs > 0 {
			x.in("efaInfo", func() { x.put("maximumEfaInterfaces", t.EFAs) })
		}
	})
	if t.GPUs > 0 {
		x.in("gpuInfo", func() {
			writeList(x, "gpus", []int{t.GPUs}, func(n int) {
				x.put("name", t.GPUName, "manufacturer", "NVIDIA", "count", n)
				x.in("memoryInfo", func() { x.put("sizeInMiB", t.GPUMemoryMiB) })
			})
		})
	}
	if t.Neurons > 0 {
		x.in("neuronInfo", func() {
			writeList(x, "neuronDevices", []int{t.Neurons}, func(n int) {
				x.put("name", "Inferentia2", "count", n)
				x.in("coreInfo", func() { x.put("count", 2, "version", 2) })
			})
		})
	}
}

func (c *Cloud) typesFromRequirements(r *request, x *document) error {
	const prefix = "InstanceRequirements."
	wanted := Requirements{
		MinVCPUs: r.number(prefix + "VCpuCount.Min"), MaxVCPUs: r.number(prefix + "VCpuCount.Max"),
		MinMemoryMiB: r.number(prefix + "MemoryMiB.Min"), MaxMemoryMiB: r.number(prefix + "MemoryMiB.Max"),
		Allowed: r.list(prefix + "AllowedInstanceType"), Excluded: r.list(prefix + "ExcludedInstanceType"),
	}
	arches := r.list("ArchitectureType")
	found := slices.DeleteFunc(slices.Clone(c.types), func(t InstanceType) bool {
		return !wanted.admits(t) || !slices.Contains(arches, image{arch: t.Arch}.ec2Arch())
	})
	return writePage(r, x, "instanceTypeSet", found, ec2Page, func(t InstanceType) { x.put("instanceType", t.Name) })
}

func (c *Cloud) describeTemplateVersions(r *request, x *document) error {
	id, name := r.form.Get("LaunchTemplateId"), r.form.Get("LaunchTemplateName")
	if id != "" && name != "" {
		return refuse("InvalidParameterCombination", "Either provide launch template ID or launch template name, not both.")
	}
	i := slices.IndexFunc(r.groups, func(g *group) bool { return !g.Spec.LaunchConfiguration && (g.templateID == id || g.ASGName == name) })
	if i < 0 {
		return refuse("InvalidLaunchTemplateId.NotFound", "The specified launch template, %s, does not exist.", id+name)
	}
	g, wanted := r.groups[i], r.list("LaunchTemplateVersion")
	var found []template
	for v := 1; v <= g.Version; v++ {
		aliased := v == g.Version && (slices.Contains(wanted, "$Latest") || slices.Contains(wanted, "$Default"))
		if aliased || selects(wanted, strconv.Itoa(v)) {
			found = append(found, template{g, v})
		}
	}
	if len(found) == 0 {
		return refuse("InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version %v.", wanted)
	}
	return writePage(r, x, "launchTemplateVersionSet", found, pageLimits{200, 1, 200}, func(t template) {
		x.put("launchTemplateId", g.templateID, "launchTemplateName", g.ASGName, "versionNumber", t.version, "defaultVersion", t.version == g.Version)
		x.in("launchTemplateData", func() {
			boot := g.boot(t.version)
			x.put("imageId", g.image(boot).id(), "userData", encode(c.userData(boot)))
			if !g.Spec.mixed() {
				x.put("instanceType", g.types[0].Name)
			}
			writeDisks(x, "blockDeviceMappingSet", g.image(boot).disks(boot.DiskGiB))
		})
	})
}

func writeDisks(x *document, name string, disks map[string]int) {
	writeList(x, name, sortedKeys(disks), func(device string) {
		x.put("deviceName", device)
		x.in("ebs", func() { x.put("volumeSize", disks[device], "volumeType", "gp3") })
	})
}

func (c *Cloud) describeImages(r *request, x *document) error {
	ids, filters := r.list("ImageId"), r.filters("Filter", "Value")
	var found []image
	for _, os := range families {
		for _, arch := range []string{"amd64", "arm64"} {
			if i := (image{os, arch}); selects(ids, i.id()) && passes(filters, map[string]string{"image-id": i.id(), "name": i.name()}, nil) {
				found = append(found, i)
			}
		}
	}
	return writePage(r, x, "imagesSet", found, ec2Page, func(i image) {
		x.put("imageId", i.id(), "name", i.name(), "architecture", i.ec2Arch(), "imageState", "available", "virtualizationType", "hvm",
			"rootDeviceName", i.rootDevice())
		if i.os == Windows {
			x.put("platform", "windows", "platformDetails", "Windows")
		} else {
			x.put("platformDetails", "Linux/UNIX")
		}
		writeDisks(x, "blockDeviceMapping", i.disks(20))
	})
}

// zones returns the zones of the caller's region: the first three and any that a group uses.
func (r *request) zones() []string {
	zones := []string{r.region + "a", r.region + "b", r.region + "c"}
	for _, g := range r.groups {
		zones = append(zones, g.Spec.Zones...)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

func (c *Cloud) describeZones(r *request, x *document) error {
	names := r.list("ZoneName")
	writeList(x, "availabilityZoneInfo", slices.DeleteFunc(r.zones(), func(z string) bool { return !selects(names, z) }), func(z string) {
		x.put("zoneName", z, "zoneId", c.zoneID(z), "regionName", r.region, "zoneState", "available", "zoneType", "availability-zone")
	})
	return nil
}

func (c *Cloud) describeSubnets(r *request, x *document) error {
	ids, filters := r.list("SubnetId"), r.filters("Filter", "Value")
	found := slices.DeleteFunc(r.zones(), func(z string) bool {
		return !selects(ids, SubnetID(z)) || !passes(filters, map[string]string{"subnet-id": SubnetID(z), "availability-zone": z}, nil)
	})
	for _, id := range ids {
		if !slices.ContainsFunc(r.zones(), func(z string) bool { return SubnetID(z) == id }) {
			return refuse("InvalidSubnetID.NotFound", "The subnet ID '%s' does not exist", id)
		}
	}
	return writePage(r, x, "subnetSet", found, ec2Page, func(z string) {
		free := 4000
		for _, s := range c.shortages {
			if s.Kind == SubnetFull && cmp.Or(s.Zone, z) == z && c.lasts(s.since, s.For) {
				free = max(s.Remaining, 0)
			}
		}
		x.put("subnetId", SubnetID(z), "availabilityZone", z, "availabilityZoneId", c.zoneID(z), "availableIpAddressCount", free, "state", "available")
	})
}

func (in *instance) ec2State() string {
	if in.Running {
		return "running"
	}
	return cmp.Or(map[State]string{Pending: "pending", Warmed: "stopped", Terminated: "terminated"}[in.State], "shutting-down")
}

func (in *instance) tags() map[string]string {
	tags := maps.Clone(in.group.Tags)
	tags["aws:autoscaling:groupName"] = in.group.ASGName
	tags["aws:ec2launchtemplate:version"] = strconv.Itoa(in.Version)
	if in.Joins || in.Nodegroup != "" {
		tags["aws:eks:cluster-name"] = in.Boot.Cluster
	}
	return tags
}

func (c *Cloud) describeInstances(r *request, x *document) error {
	ids, filters := r.list("InstanceId"), r.filters("Filter", "Value")
	if len(ids) > 0 && r.form.Has("MaxResults") {
		return refuse("InvalidParameterCombination", "The parameter instancesSet cannot be used with the parameter maxResults")
	}
	if slices.ContainsFunc(filters, func(f filter) bool { return len(f.values) > 200 }) {
		return refuse("FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200")
	}
	visible := func(in *instance) bool {
		return in != nil && r.region == c.cfg.Region && !in.LaunchedAt.After(c.now.Add(-r.lag)) &&
			(in.State != Terminated || c.now.Sub(in.goneAt) < time.Hour)
	}
	for _, id := range ids {
		if !visible(c.byID[id]) {
			return refuse("InvalidInstanceID.NotFound", "The instance ID '%s' does not exist", id)
		}
	}
	found := slices.DeleteFunc(slices.Clone(c.instances), func(in *instance) bool {
		return !visible(in) || !selects(ids, in.ID) || !passes(filters, map[string]string{"instance-id": in.ID,
			"instance-state-name": in.ec2State(), "client-token": in.Token, "availability-zone": in.Zone, "private-dns-name": in.DNSName}, in.tags())
	})
	return writePage(r, x, "reservationSet", found, ec2Page, func(in *instance) {
		x.put("reservationId", "r"+in.ID[1:], "ownerId", c.cfg.Account)
		writeList(x, "instancesSet", []*instance{in}, func(in *instance) { in.write(x) })
	})
}

func (in *instance) write(x *document) {
	x.put("instanceId", in.ID, "instanceType", in.Type.Name, "imageId", in.ImageID, "launchTime", in.LaunchedAt, "clientToken", in.Token,
		"privateDnsName", in.DNSName, "privateIpAddress", in.IP, "subnetId", SubnetID(in.Zone))
	if in.Spot {
		x.put("instanceLifecycle", "spot")
	}
	x.in("instanceState", func() { x.put("name", in.ec2State()) })
	x.in("placement", func() { x.put("availabilityZone", in.Zone, "availabilityZoneId", in.ZoneID) })
	tags := in.tags()
	writeList(x, "tagSet", sortedKeys(tags), func(k string) { x.put("key", k, "value", tags[k]) })
}

func (c *Cloud) describeSpotPrices(r *request, x *document) error {
	type pool struct {
		InstanceType
		zone string
	}
	names := r.list("InstanceType")
	var found []pool
	for _, t := range c.types {
		for _, z := range r.zones() {
			if selects(names, t.Name) && cmp.Or(r.form.Get("AvailabilityZone"), z) == z {
				found = append(found, pool{t, z})
			}
		}
	}
	return writePage(r, x, "spotPriceHistorySet", found, pageLimits{1000, 1, 1000}, func(p pool) {
		x.put("instanceType", p.Name, "availabilityZone", p.zone, "availabilityZoneId", c.zoneID(p.zone), "productDescription", "Linux/UNIX",
			"spotPrice", fmt.Sprintf("%.6f", p.SpotPrice(p.zone)), "timestamp", c.now.Truncate(time.Hour))
	})
}
