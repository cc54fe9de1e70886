package wire

import (
	"fmt"
	"regexp"
)

// OwnerKey is the name under which the server's own token counts as a key.
const OwnerKey = "server"

// SecretDigest names the digest of the secret that keys all of a node's other digests.
// Where it differs between two nodes, the others say nothing.
const SecretDigest = "cluster.secret"

var scopePatternForm = regexp.MustCompile(`^[a-z0-9*?][a-z0-9_*?-]{0,127}$`)

// CheckScopePattern refuses a pattern of scopes that no name could match.
func CheckScopePattern(pattern string) error {
	if !scopePatternForm.MatchString(pattern) {
		return fmt.Errorf("%s can match no scope; use up to 128 of a-z, 0-9, _ and -, with * and ? as wildcards", Quote(pattern))
	}
	return nil
}
