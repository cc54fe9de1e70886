package wire

import (
	"fmt"
	"regexp"
	"time"

	"searchd/core"
)

// MaxTokenLife is the longest that a signed token may last.
const MaxTokenLife = 24 * time.Hour

// NewToken asks for a signed token.
type NewToken struct {
	Scopes []string `json:"scopes" schema:"minItems=1" doc:"The names or patterns that it may search."`
	// Filter refuses null, so that a backend's unset variable cannot make a token that sees everything.
	Filter core.Filter `json:"filter,omitzero" check:"notnull" doc:"It sees only what passes."`
	// In Go, a zero ExpiresIn stands for the default.
	ExpiresIn uint64 `json:"expires_in,omitzero" check:"min=1,max=TokenSeconds" doc:"Seconds."`
}

// Token answers NewToken.
type Token struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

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
