package model

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
)

// AuthoritiesOf is the SHA-256, in hex, of each certificate in PEM text.
func AuthoritiesOf(certificates []byte) (digests []string) {
	for block, rest := pem.Decode(certificates); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			sum := sha256.Sum256(block.Bytes)
			digests = append(digests, hex.EncodeToString(sum[:]))
		}
	}
	return digests
}
