// Command davit is a node autoscaler for Kubernetes on AWS.
package main

import (
	"os"

	"github.com/davit-autoscaler/davit/internal/cli"
)

func main() { os.Exit(cli.Main()) }
