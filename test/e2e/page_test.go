package e2e

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"slices"
	"testing"

	"github.com/davit-autoscaler/davit/internal/explain"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestStatusPageHasItsOwnPortAndCanDoWithoutIt(t *testing.T) {
	x := newTrial(t, cloud.RoleCA)
	x.group(cloud.GroupSpec{})
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	x.must(err)
	l := x.controller("--page-address=" + taken.Addr().String())
	x.launch(l)
	x.awaitServing(x.deploy(rig.Service{CPU: "1"}))
	x.must(errors.Join(count("warnings of the taken port", x.logLines("the status page is off"), 1), taken.Close()))

	x.davit.Stop()
	x.launch(l)
	x.must(answers(x.davit, "/api/overview", http.StatusNotFound))
	x.eventually(func() error {
		response, err := http.Get("http://" + taken.Addr().String() + "/api/overview")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		var view struct{ Status explain.Status }
		err = json.NewDecoder(response.Body).Decode(&view)
		grown := slices.ContainsFunc(view.Status.Groups, func(g explain.GroupSummary) bool { return g.Name == "main-group" && g.Size == 1 })
		return errors.Join(err, expect(grown, "the page shows %+v", view.Status))
	})
}
