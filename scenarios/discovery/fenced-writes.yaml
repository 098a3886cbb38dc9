version: 1
about: A role lacks three reads and fences its writes by a tag. The group that lacks the tag is reported with the tags it has.
role:
  name: ca
  deny: [DescribeScalingActivities, DescribeImages, GetInstanceTypesFromInstanceRequirements]
  fenceTags: {team: platform}
groups:
  - {name: untagged, type: m5a.large, max: 10, tags: {team: Platform}}
  - {name: tagged, type: m5.large, max: 10, tags: {team: platform}}
steps:
  - workloads: [{name: web, replicas: 3, cpu: 1500m}]
    until: {running: 3}
    within: 3m
    expect:
      launched: {tagged: 3}
      log: {"SetDesiredCapacity * untagged * team=Platform": 1}
