// Package userdata reads, from the user data of a launch template, which cluster a node joins and how its kubelet is
// set up. It keeps nothing else, since user data may hold secrets, and it runs nothing.
package userdata

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"regexp"
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	// maxBytes bounds all the text that is read, unpacked. EC2 allows 16 KiB, packed.
	maxBytes = 1 << 20
	maxDepth = 6
)

// reader gathers settings from the parts of one user data. Later parts override earlier ones, as on the node.
type reader struct {
	model.Bootstrap
	variables map[string]string
	budget    int
	depth     int
}

// Parse reads user data that has been decoded from base64. What it cannot make out, it leaves empty.
func Parse(data []byte) model.Bootstrap {
	r := &reader{variables: map[string]string{}, budget: maxBytes}
	r.read(data)
	return r.Bootstrap
}

var (
	mimeHeader = regexp.MustCompile(`(?i)^(mime-version|content-type):`)
	// EKS itself leaves out the blank line before a script, and cloud-init takes that.
	bodyAfterHeader = regexp.MustCompile(`(?mi)^((?:content-[\w-]+|mime-version):.*\n)(#|---\n)`)
	nodeConfig      = regexp.MustCompile(`(?m)^[\s{]*"?(apiVersion"?:\s*["']?node\.eks\.aws/|kind"?:\s*["']?NodeConfig)`)
	bottlerocket    = regexp.MustCompile(`(?m)^\s*\[?\s*"?settings"?\s*[.\]]`)
)

// read takes one document of any form.
func (r *reader) read(data []byte) {
	if r.budget -= len(data); r.budget < 0 || r.depth >= maxDepth {
		return
	}
	r.depth++
	defer func() { r.depth-- }()
	if unpacked, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		r.readAll(unpacked)
		return
	}
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	switch start := strings.TrimSpace(text); {
	case mimeHeader.MatchString(start):
		r.readMIME(start)
	case strings.HasPrefix(start, "#cloud-config"):
		r.readCloudConfig(start)
	case strings.Contains(strings.ToLower(start), "<powershell>"):
		r.Family = "windows"
		r.readScript(start, powerShell)
	case strings.HasPrefix(start, "#!"):
		r.readScript(start, shell)
	case nodeConfig.MatchString(text):
		r.readNodeConfigs(text)
	case bottlerocket.MatchString(text):
		r.readBottlerocket(text)
	case strings.Contains(text, "ClusterName:"):
		r.readKops(text)
	default:
		r.readScript(text, shell)
	}
}

// readAll reads as much as the stream gives: what comes before a fault is still of use.
func (r *reader) readAll(stream io.Reader) {
	data, _ := io.ReadAll(io.LimitReader(stream, int64(r.budget)))
	r.read(data)
}

func (r *reader) readMIME(text string) {
	text = bodyAfterHeader.ReplaceAllString(text, "$1\n$2")
	message, err := mail.ReadMessage(strings.NewReader(text + "\n"))
	if err != nil {
		return
	}
	r.readPart(message.Header.Get("Content-Type"), message.Header.Get("Content-Transfer-Encoding"), message.Body, 0)
}

func (r *reader) readPart(contentType, encoding string, body io.Reader, nesting int) {
	_, parameters, _ := mime.ParseMediaType(contentType) // a part with no readable type is sniffed like any other
	if boundary := parameters["boundary"]; boundary != "" && nesting < maxDepth {
		parts := multipart.NewReader(body, boundary)
		for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
			r.readPart(part.Header.Get("Content-Type"), part.Header.Get("Content-Transfer-Encoding"), part, nesting+1)
		}
		return
	}
	if strings.EqualFold(encoding, "base64") {
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	r.readAll(body)
}

func decodeBase64(text string) []byte {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil
	}
	return data
}
