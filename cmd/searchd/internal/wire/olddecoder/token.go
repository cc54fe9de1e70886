package olddecoder

import (
	"time"

	"searchd/core"
)

// MaxTokenLife is the longest that a signed token may last.
const MaxTokenLife = 24 * time.Hour

// NewToken asks for a signed token.
type NewToken struct {
	// Scopes are names or patterns.
	Scopes []string    `json:"scopes"`
	Filter core.Filter `json:"filter,omitzero"`
	// ExpiresIn is in seconds, and 0 for the default.
	ExpiresIn uint64 `json:"expires_in,omitzero"`
}

// Token answers NewToken.
type Token struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

// DecodeNewToken reads the body of a request for a token.
func DecodeNewToken(body []byte) (NewToken, error) { return decode(body, (*reader).newToken) }

func (r *reader) newToken() (t NewToken) {
	for key := range r.members() {
		switch string(key) {
		case "scopes":
			t.Scopes = list(r, (*reader).string)
		case "filter":
			// A backend's unset variable must not make a token that sees everything.
			if t.Filter = r.filter(); t.Filter == nil {
				r.fail("is null, and would hide nothing; give a condition, or leave it out")
			}
		case "expires_in":
			if !r.null() {
				t.ExpiresIn = r.whole(1, uint64(MaxTokenLife/time.Second))
			}
		default:
			r.unknown("scopes, filter, expires_in")
		}
	}
	return t
}
