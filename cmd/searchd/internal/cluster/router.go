package cluster

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

// Members is what a Router needs of a Membership.
type Members interface {
	View() *View
	Withdraw(withdrawn bool)
	Leave(ctx context.Context) error
}

// RouterOptions configure a Router.
type RouterOptions struct {
	Members Members
	// Local serves the calls that stay on this node.
	Local ops.Service
	// SearchParts is that of this node's engine.
	SearchParts func(context.Context, core.JointQuery, []core.Part) (core.JointAnswer, error)
	// Secret is the same on every node.
	Secret string
	// Lease is how long a member may be silent before calls to it are given up.
	Lease time.Duration
	// Replicas gives the number of nodes, besides the owner, that search a scope.
	Replicas func(scope string) int
	// TestStorage makes a small request of the storage, and fails if it has no answer.
	TestStorage func(ctx context.Context) error
	// Authorities, unless nil, replace the system's for nodes that serve TLS.
	Authorities *x509.CertPool
	// Idle is how long nodes keep an unused connection open.
	Idle   time.Duration
	Logger *slog.Logger
}

// A Router is the Service of the whole cluster. It knows which nodes answer, this one
// included, and takes each call to the one that should serve it.
//
// A call makes one hop at most, since a node serves whatever another sends it. Any
// node may serve any scope safely, so a call that finds no better node is served
// here. A write is never sent twice: if it may have arrived, it is ambiguous.
type Router struct {
	opts      RouterOptions
	token     string
	transport *http.Transport

	// reachesStorage says that the last TestStorage succeeded.
	reachesStorage atomic.Bool
	forwarded      atomic.Uint64

	mu    sync.Mutex
	self  health
	peers map[Node]*peer

	open    context.Context
	close   context.CancelFunc
	running sync.WaitGroup
}

// NewRouter returns a Router that watches the storage and the other nodes until Close.
func NewRouter(opts RouterOptions) *Router {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	mac := hmac.New(sha256.New, []byte(opts.Secret))
	mac.Write([]byte("searchd node"))
	r := &Router{opts: opts, token: hex.EncodeToString(mac.Sum(nil)), self: newHealth(), peers: map[Node]*peer{}}
	r.transport = &http.Transport{
		DialContext:         (&net.Dialer{Timeout: peerTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: opts.Authorities, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: peerTimeout,
		MaxIdleConnsPerHost: 64,
		// This side closes first, or a write could meet the other's close and be ambiguous.
		IdleConnTimeout:    opts.Idle / 2,
		DisableCompression: true,
	}
	r.reachesStorage.Store(true)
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
