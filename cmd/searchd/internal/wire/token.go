package wire

import (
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
