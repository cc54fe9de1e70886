package access

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"math"
	"sync/atomic"

	"golang.org/x/time/rate"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Key is one [[keys]] entry.
type Key struct {
	// Name is what messages and signed tokens call the key.
	Name string
	// Secret is sent as the bearer token, and signs the key's tokens.
	Secret string
	Right  Right
	// Scopes are patterns.
	Scopes []string
	// Rate is in requests a second, and 0 for no limit. Burst may come at once.
	Rate  float64
	Burst int
}

// OwnerOf returns the server's own token as a key.
func OwnerOf(token string) Key {
	return Key{Name: wire.OwnerKey, Secret: token, Right: Admin, Scopes: []string{"*"}}
}

// Grant returns what the key gives, with a new rate limiter.
func (k Key) Grant() *Grant {
	g := &Grant{Key: k.Name, Right: k.Right, Scopes: k.Scopes, secret: []byte(k.Secret)}
	if k.Rate > 0 {
		g.limiter = rate.NewLimiter(rate.Limit(k.Rate), k.Burst)
	}
	return g
}

// Spend counts one request against the rate that a key shares with its tokens, or
// refuses it with core.ErrBusy.
func (g *Grant) Spend() error {
	if g.limiter == nil || g.limiter.Allow() {
		return nil
	}
	perSecond := float64(g.limiter.Limit())
	seconds := max(1, int(math.Ceil((1-g.limiter.Tokens())/perSecond)))
	e := wire.Errorf(core.ErrBusy, "key %q is over its rate of %v requests a second; try again in %d s, or raise its rate", g.Key, perSecond, seconds)
	e.Cause = OverRateError{seconds}
	return e
}

// An OverRateError is the cause of a refusal by Spend.
type OverRateError struct {
	// Seconds is the wait, rounded up, until the key may make a request.
	Seconds int
}

func (OverRateError) Error() string { return "the key is over its rate" }

// A Keyring holds the keys in effect. The zero Keyring has none.
type Keyring struct{ now atomic.Pointer[keySet] }

type keySet struct {
	byName map[string]*Grant
	// byHash has secrets' hashes, so that the time of a look-up tells nothing of them.
	byHash map[[sha256.Size]byte]*Grant
}

func (r *Keyring) load() keySet {
	if set := r.now.Load(); set != nil {
		return *set
	}
	return keySet{}
}

// Set replaces all keys at one instant. A key that keeps its name and its rate
// keeps what it has spent.
func (r *Keyring) Set(keys []Key) {
	before := r.load()
	set := keySet{map[string]*Grant{}, map[[sha256.Size]byte]*Grant{}}
	for _, k := range keys {
		g := k.Grant()
		if old := before.byName[k.Name]; old != nil && old.limiter != nil && old.limiter.Limit() == rate.Limit(k.Rate) && old.limiter.Burst() == k.Burst {
			g.limiter = old.limiter
		}
		set.byName[k.Name], set.byHash[sha256.Sum256(g.secret)] = g, g
	}
	r.now.Store(&set)
}

// An Authenticator tells who a caller is.
type Authenticator struct {
	keys      *Keyring
	owner     *Grant
	ownerHash [sha256.Size]byte
	// node is nil outside a cluster.
	node     *Grant
	nodeHash [sha256.Size]byte
}

// NewAuthenticator admits the server's own token, the keys of a ring that may be nil, and the
// tokens that either has signed.
func NewAuthenticator(token string, keys *Keyring) *Authenticator {
	return &Authenticator{keys: cmp.Or(keys, new(Keyring)), owner: OwnerOf(token).Grant(), ownerHash: sha256.Sum256([]byte(token))}
}

// Identify returns the grant of an Authorization header, or wire.ErrUnauthorized.
func (a *Authenticator) Identify(header []byte) (*Grant, error) {
	scheme, sent, _ := bytes.Cut(header, []byte(" "))
	sent = bytes.TrimLeft(sent, " ")
	if len(sent) < wire.MinToken || !bytes.EqualFold(scheme, []byte("Bearer")) {
		return nil, errUnknown()
	}
	keys, hash := a.keys.load(), sha256.Sum256(sent)
	switch {
	case keys.byHash[hash] != nil: // First, so that a key is never more than its entry says.
		return keys.byHash[hash], nil
	case hash == a.ownerHash:
		return a.owner, nil
	case hash == a.nodeHash && a.node != nil:
		return a.node, nil
	case bytes.Count(sent, []byte(".")) != 2:
		return nil, errUnknown()
	}
	return verify(string(sent), func(name string) *Grant {
		if name == wire.OwnerKey {
			return a.owner
		}
		return keys.byName[name]
	})
}

func errUnknown() error {
	return wire.Errorf(wire.ErrUnauthorized, `the token is missing or wrong; send the server's token, a key or a signed token as "Authorization: Bearer <token>"`)
}

// AdmitNodes makes the authenticator know the secret that a cluster's nodes share. It must
// come before any Identify.
func (a *Authenticator) AdmitNodes(secret string) {
	a.node = &Grant{Key: "node", Right: Admin, Scopes: []string{"*"}, node: true}
	a.nodeHash = sha256.Sum256([]byte(secret))
}

// FromNode reports whether the caller is another node, which has checked its own
// caller's rights and counted the request against that one's rate.
func (g *Grant) FromNode() bool { return g.node }

// Within returns a node's grant for a caller whose token has a filter.
func (g *Grant) Within(filter core.Filter) *Grant {
	return &Grant{Key: g.Key, Right: Read, Scopes: g.Scopes, Token: &Bounds{Scopes: g.Scopes, Filter: filter}, node: g.node}
}
