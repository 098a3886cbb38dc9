package cli

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestDemoServesItsPageUntilInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	output, writer := io.Pipe()
	command := newDemoCommand()
	command.SetOut(writer)
	command.SetArgs([]string{"volume-zone", "--serve", "--speed=1e6", "--page-address=127.0.0.1:0"})
	ended := make(chan error, 1)
	go func() {
		ended <- command.ExecuteContext(ctx)
		_ = writer.Close()
	}()
	var url []string
	for lines := bufio.NewScanner(output); url == nil; url = regexp.MustCompile(`stays at (\S+)`).FindStringSubmatch(lines.Text()) {
		if !lines.Scan() {
			t.Fatalf("the demo ended without serving: %v", <-ended)
		}
	}
	response, err := http.Get(url[1] + "api/overview")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(body), `"kind":"Launched"`) {
		t.Errorf("the page shows no launch: %v, %s", err, body)
	}
	interrupt()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
