package kube

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/textfile"
)

// PriorityConfigMap is the ConfigMap of the priority expander, in davit's namespace.
const PriorityConfigMap = "cluster-autoscaler-priority-expander"

// The findings about ConfigMaps.
const (
	CodePrioritiesInvalid model.Code = "PriorityConfigMapInvalid"
	CodePrioritiesMissing model.Code = "PriorityConfigMapMissing"
	CodePausesUnreadable  model.Code = "PausesUnreadable"
)

// maxConfigMapBytes is Kubernetes's own limit.
const maxConfigMapBytes = 1 << 20

func (s *Store) putConfigMap(configMap *corev1.ConfigMap, from origin) {
	switch keyOf(configMap) {
	case objectKey{s.settings.Namespace, s.settings.StatusConfigMap}:
		if s.statusVersion.admit(configMap, from) {
			s.statusUID = string(configMap.UID)
			s.setPauses(configMap)
			s.setReleased(configMap)
		}
	case objectKey{s.settings.Namespace, PriorityConfigMap}:
		s.setPriorities(configMap.Data["priorities"])
	}
}

func (s *Store) deleteConfigMap(configMap *corev1.ConfigMap) {
	switch keyOf(configMap) {
	case objectKey{s.settings.Namespace, s.settings.StatusConfigMap}:
		s.statusVersion = version{}
		s.setPauses(&corev1.ConfigMap{})
		s.setReleased(&corev1.ConfigMap{})
	case objectKey{s.settings.Namespace, PriorityConfigMap}:
		setField(s, &s.next.Priorities, nil)
		s.missPriorities()
	}
}

// missPriorities says that the priority expander has nothing to go by.
func (s *Store) missPriorities() {
	var finding *model.Finding
	if slices.Contains(s.settings.ScaleUp.Expanders, "priority") {
		finding = &model.Finding{Severity: model.Warning, Subject: PriorityConfigMap, Reason: CodePrioritiesMissing.
			Because("--expander has priority, but ConfigMap %s/%s was not found, so all groups rank alike", s.settings.Namespace, PriorityConfigMap).
			Fix("create it, or drop priority from --expander")}
	}
	s.setFinding(PriorityConfigMap, finding)
}

func (s *Store) setPauses(configMap *corev1.ConfigMap) {
	var finding *model.Finding
	pauses, err := decodePauses(configMap)
	if err != nil {
		pauses = []model.Pause{{}}
		finding = &model.Finding{Severity: model.Warning, Subject: configMap.Name, Reason: CodePausesUnreadable.
			Because("all scale-down is paused, because key %s of ConfigMap %s cannot be read: %v", KeyPauses, configMap.Name, err).
			Fix("`davit resume` clears it")}
	}
	setField(s, &s.next.Pauses, pauses)
	s.setFinding(KeyPauses, finding)
}

// setPriorities keeps the last good priorities through a bad edit.
func (s *Store) setPriorities(text string) {
	tiers, err := parsePriorities(text)
	if err != nil {
		s.setFinding(PriorityConfigMap, &model.Finding{Severity: model.Warning, Subject: PriorityConfigMap, Reason: CodePrioritiesInvalid.
			Because("ConfigMap %s is invalid, so the last good priorities, if any, stay in force: %v", PriorityConfigMap, err).
			Fix(`its key "priorities" maps each whole number to a list of regular expressions`)})
		return
	}
	setField(s, &s.next.Priorities, tiers)
	s.setFinding(PriorityConfigMap, nil)
}

func parsePriorities(text string) ([]model.PriorityTier, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("it has no priorities")
	}
	file, err := textfile.From("priorities", strings.NewReader(text), maxConfigMapBytes)
	if err != nil {
		return nil, err
	}
	document, err := file.Document()
	if err != nil {
		return nil, err
	}
	var patterns map[int][]string
	if err := document.Decode(&patterns); err != nil {
		return nil, err
	}
	var tiers []model.PriorityTier
	for _, priority := range slices.Backward(slices.Sorted(maps.Keys(patterns))) {
		for _, pattern := range patterns[priority] {
			if _, err := regexp.Compile(pattern); err != nil {
				return nil, fmt.Errorf("priority %d: %w", priority, err)
			}
		}
		tiers = append(tiers, model.PriorityTier{Priority: priority, Patterns: patterns[priority]})
	}
	return tiers, nil
}
