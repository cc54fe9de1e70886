// Package routing takes each call on a scope to the node that should serve it.
//
// A call makes one hop at most, since a node serves whatever another sends it. Any
// node may serve any scope safely, so a call that finds no better node is served
// here. A write is never sent twice: if it may have arrived, it is ambiguous.
package routing

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"searchd/cmd/searchd/internal/cluster"
	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Members is what a Router needs of a cluster.Membership.
type Members interface {
	View() *cluster.View
	Withdraw(withdrawn bool)
	Leave(ctx context.Context) error
}

// Options configure a Router.
type Options struct {
	Members Members
	// Secret is the same on every node.
	Secret string
	// Lease is how long a member may be silent before calls to it are given up.
	Lease time.Duration
	// Replicas gives the number of nodes, besides the owner, that search a scope.
	Replicas func(scope string) int
	// Reach asks the storage a small question, and fails if it has no answer.
	Reach func(ctx context.Context) error
	// Authorities, unless nil, replace the system's for nodes that serve TLS.
	Authorities *x509.CertPool
	// Idle is how long nodes keep an unused connection open.
	Idle   time.Duration
	Logger *slog.Logger
}

// A Router knows which nodes answer, this one included.
type Router struct {
	opts      Options
	token     string
	transport *http.Transport

	// storage says that the last Reach succeeded.
	storage   atomic.Bool
	forwarded atomic.Uint64

	mu    sync.Mutex
	here  health
	peers map[cluster.Node]*peer

	open    context.Context
	close   context.CancelFunc
	running sync.WaitGroup
}

// New returns a Router that watches the storage and the other nodes until Close.
func New(opts Options) *Router {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	mac := hmac.New(sha256.New, []byte(opts.Secret))
	mac.Write([]byte("searchd node"))
	r := &Router{opts: opts, token: hex.EncodeToString(mac.Sum(nil)), here: newHealth(), peers: map[cluster.Node]*peer{}}
	r.transport = &http.Transport{
		DialContext:         (&net.Dialer{Timeout: patience}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: opts.Authorities, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: patience,
		MaxIdleConnsPerHost: 64,
		// This side closes first, or a write could meet the other's close and be ambiguous.
		IdleConnTimeout:    opts.Idle / 2,
		DisableCompression: true,
	}
	r.storage.Store(true)
	r.open, r.close = context.WithCancel(context.Background())
	r.running.Go(r.watchStorage)
	r.running.Go(r.watchPeers)
	return r
}

// Token is the bearer token of calls between nodes. It differs from the secret,
// which may also be the server's own token.
func (r *Router) Token() string { return r.token }

// Forwarded counts the calls that were sent to other nodes.
func (r *Router) Forwarded() uint64 { return r.forwarded.Load() }

// Close must come after the last call.
func (r *Router) Close() error {
	r.close()
	r.running.Wait()
	r.transport.CloseIdleConnections()
	return nil
}

// A kind says where a call may go, and whether it may be repeated.
type kind int

const (
	// A read goes to the owner, and may be repeated.
	read kind = iota
	// A search is a read that a replica may serve.
	search
	write
)

// An errand does its work on a peer, or on this node if the peer is nil.
type errand func(ctx context.Context, p service.Peer) error

func (r *Router) route(ctx context.Context, scope string, k kind, call errand) error {
	nodes := r.opts.Members.View().Rank(scope)
	if k != search {
		return r.first(ctx, nodes, k, call)
	}
	holders := min(1+r.opts.Replicas(scope), len(nodes))
	if i := rand.IntN(holders); i > 0 {
		if settled, err := r.attempt(ctx, nodes[i], k, call); settled && !ownerMayServe(err) {
			return err
		}
		nodes = append(slices.Delete(slices.Clone(nodes), i, i+1), nodes[i])
	}
	return r.first(ctx, nodes, k, call)
}

// ownerMayServe reports whether a replica's refusal says nothing of the owner.
func ownerMayServe(err error) bool {
	e, ok := errors.AsType[*core.Error](err)
	return ok && (e.Code == core.ErrStorage || e.Code == core.ErrBusy || e.Code == core.ErrUnavailable && e.Reason != "timeout")
}

// first runs a call on the first of some nodes that answers, or else on this one.
func (r *Router) first(ctx context.Context, nodes []cluster.Node, k kind, call errand) error {
	for _, node := range nodes {
		if settled, err := r.attempt(ctx, node, k, call); settled {
			return err
		}
	}
	return call(ctx, nil)
}

// attempt runs a call on one node. Unless that settles it, another node may have it.
func (r *Router) attempt(ctx context.Context, node cluster.Node, k kind, call errand) (settled bool, err error) {
	if node != r.opts.Members.View().Self {
		return r.forward(ctx, node, k, call)
	}
	r.mu.Lock()
	up := r.here.up
	r.mu.Unlock()
	if up.Err() != nil {
		return false, nil
	}
	limited, release := until(ctx, up)
	defer release()
	switch err = call(limited, nil); {
	case !errors.Is(err, context.Canceled) && !errors.Is(err, core.ErrStorage) || limited.Err() == nil || ctx.Err() != nil:
		return true, err
	case k == write:
		return true, errAmbiguous("was cut off from the storage", err)
	}
	return false, nil
}

// until returns a ctx that also ends with up.
func until(ctx, up context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(up, cancel)
	return ctx, func() { stop(); cancel() }
}

func errAmbiguous(what string, cause error) error {
	e := wire.Errorf(core.ErrAmbiguous, "the scope's node %s; the write may have been committed, so send it again", what)
	e.Cause = cause
	return e
}

func errLost(what string) error {
	e := wire.Errorf(core.ErrUnavailable, "the scope's node %s", what)
	e.Reason = "unreachable"
	return e
}
