package access

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

const (
	defaultLife = 15 * time.Minute
	// clockSkew is how far a signer's clock may be ahead. It never delays an expiry.
	clockSkew = time.Minute
	// maxToken leaves half of a request's header to the rest of it.
	maxToken       = 8 << 10
	maxTokenScopes = 100
)

// claims is a token's payload.
type claims struct {
	jwt.RegisteredClaims
	Scopes []string        `json:"scopes"`
	Filter json.RawMessage `json:"filter,omitempty"`
	// all has every claim that was read, known or not.
	all map[string]json.RawMessage
}

var knownClaims = []string{"scopes", "filter", "exp", "nbf", "iat", "iss", "sub", "aud", "jti"}

func (c *claims) UnmarshalJSON(text []byte) error {
	type plain claims
	return errors.Join(json.Unmarshal(text, (*plain)(c)), json.Unmarshal(text, &c.all))
}

// Mint signs a token that reads some of the grant's scopes.
func (g *Grant) Mint(t wire.NewToken) (wire.Token, error) {
	if err := g.Allow(ops.ToMint, ""); err != nil {
		return wire.Token{}, err
	}
	if len(g.secret) < wire.MinToken {
		return wire.Token{}, g.refuse("has no secret here with which to sign")
	}
	if err := (&Bounds{t.Scopes, t.Filter}).check(); err != nil {
		return wire.Token{}, wire.Errorf(core.ErrInvalid, "%v", err)
	}
	for _, scope := range t.Scopes {
		// A pattern is held to the key's at each use.
		if err := g.Allow(ops.ToMint, scope); err != nil && !strings.ContainsAny(scope, "*?") {
			return wire.Token{}, err
		}
	}
	life := cmp.Or(time.Duration(t.ExpiresIn)*time.Second, defaultLife)
	c := claims{Scopes: t.Scopes}
	c.ExpiresAt = jwt.NewNumericDate(time.Now().Add(life))
	if t.Filter != nil {
		var err error
		if c.Filter, err = wire.MarshalRequest(t.Filter); err != nil {
			return wire.Token{}, err
		}
	}
	token := jwt.NewWithClaims(jwt.SigningMethodHS256, &c)
	token.Header["kid"] = g.Key
	signed, err := token.SignedString(g.secret)
	if len(signed) > maxToken {
		return wire.Token{}, wire.Errorf(core.ErrInvalid, "the token would have %d bytes, and the limit is %d; shorten the filter or the scopes", len(signed), maxToken)
	}
	return wire.Token{Token: signed, ExpiresAt: c.ExpiresAt.UTC()}, err
}

func (b *Bounds) check() error {
	if n := len(b.Scopes); n < 1 || n > maxTokenScopes {
		return fmt.Errorf("scopes: has %d names or patterns; give 1 to %d", n, maxTokenScopes)
	}
	for i, pattern := range b.Scopes {
		if err := wire.CheckScopePattern(pattern); err != nil {
			return fmt.Errorf("scopes[%d]: %w", i, err)
		}
	}
	if b.Filter != nil && len(b.Filter) == 0 {
		return errors.New("filter: is empty, and would hide nothing; give a condition, or leave it out")
	}
	return b.Filter.Check()
}

// The claims are judged after the signature, so that only a key's holder learns of them.
var parser = jwt.NewParser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithStrictDecoding(), jwt.WithoutClaimsValidation())

// verify returns the grant of a signed token. The signer is nil for an unknown name.
func verify(token string, signer func(name string) *Grant) (*Grant, error) {
	var c claims
	var key *Grant
	_, err := parser.ParseWithClaims(token, &c, func(t *jwt.Token) (any, error) {
		name, _ := t.Header["kid"].(string)
		key = signer(name)
		if key == nil || len(key.secret) < wire.MinToken {
			return nil, jwt.ErrInvalidKey
		}
		return key.secret, nil
	})
	if err != nil {
		return nil, wire.Errorf(wire.ErrUnauthorized, `the token is malformed, or no current key signed it; sign it by HS256 with a key's token, and give the key's name as "kid"`)
	}
	bounds, err := c.bounds(time.Now())
	if err != nil {
		return nil, wire.Errorf(wire.ErrUnauthorized, "the token is refused: %v", err)
	}
	return &Grant{Key: key.Key, Right: Read, Scopes: key.Scopes, Token: bounds, limiter: key.limiter}, nil
}

func (c *claims) bounds(now time.Time) (_ *Bounds, err error) {
	switch {
	case c.ExpiresAt == nil:
		return nil, errors.New("exp: is missing; give the time at which it ends")
	case !now.Before(c.ExpiresAt.Time):
		return nil, errors.New("it has expired; get a new one")
	case c.ExpiresAt.After(now.Add(wire.MaxTokenLife + clockSkew)):
		return nil, fmt.Errorf("exp: is more than %v hours away; give a nearer time, in seconds since 1970", wire.MaxTokenLife.Hours())
	case c.NotBefore != nil && c.NotBefore.After(now.Add(clockSkew)):
		return nil, errors.New("nbf: is still to come; wait, or check the signer's clock")
	}
	// A misspelt filter must not make a token that sees everything.
	for _, name := range slices.Sorted(maps.Keys(c.all)) {
		if !slices.Contains(knownClaims, name) {
			return nil, fmt.Errorf("the claim %s is unknown; use only %s", wire.Quote(name), strings.Join(knownClaims, ", "))
		}
	}
	b := &Bounds{Scopes: c.Scopes}
	if c.Filter != nil {
		if b.Filter, err = wire.Decode[core.Filter](c.Filter); err != nil || b.Filter == nil {
			return nil, errors.New("filter: must be an object in the form of a search's filter")
		}
	}
	return b, b.check()
}
