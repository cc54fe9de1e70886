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
