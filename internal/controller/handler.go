package controller

import (
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/shrink"
)

// fromHandler begins the text of a notice that stands for a taint of Node Termination Handler.
const fromHandler = "Node Termination Handler: "

// handlerWarning is the risk that the node's taints tell of; empty if there is none.
func handlerWarning(node *model.Node) string {
	switch {
	case node.HasTaint("aws-node-termination-handler/scheduled-maintenance"):
		return fromHandler + "Scheduled Maintenance"
	case node.HasTaint("aws-node-termination-handler/rebalance-recommendation"):
		return fromHandler + "Rebalance Recommendation"
	}
	return ""
}

// heedHandler gives those taints the effect of the queue's messages, for as long as they stand.
func (c *Controller) heedHandler() {
	for _, node := range c.Snapshot.Nodes {
		held, known := c.State.Notices[node.Instance]
		if node.Group == "" || (known && !strings.HasPrefix(held.Text, fromHandler)) {
			continue
		}
		switch text := handlerWarning(node); {
		case text == held.Text:
		case text != "":
			c.State.Notices[node.Instance] = model.Notice{Instance: node.Instance, Cause: model.CauseAtRisk, Text: text, At: c.Now()}
			c.cadence.owed = true
		default:
			delete(c.State.Notices, node.Instance)
			c.dropRetirement(node.Name, shrink.Withdrawn.Because("Node Termination Handler lifted its taint"), 0)
		}
	}
}
