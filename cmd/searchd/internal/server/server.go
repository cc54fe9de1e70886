// Package server serves the operations of package ops over HTTP, with the web page,
// the metrics and MCP beside them.
//
// Every request is checked in one order: token, route, scope name, right, body size,
// rate, query string and JSON, and then by the service. The first four, and a
// declared size, are judged on the header alone, before a body is buffered.
// Every answer is JSON, or lines of it. The log holds routes, scope names and
// codes, and never a token, a path, a body or an error's message.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/server/metrics"
	"searchd/cmd/searchd/internal/wire"
	"searchd/internal/budget"
	"searchd/internal/limits"
)

// defaultStallTimeout is what a zero Options.StallTimeout stands for.
const defaultStallTimeout = 20 * time.Second

// maxHeader bounds the request line and the headers together.
const maxHeader = 16 << 10

// Options configure a Server. Service and Token are required.
type Options struct {
	Service ops.Service
	// Token opens every route. One shorter than wire.MinToken opens none.
	Token string
	// Keys open what each one's grant allows.
	Keys *access.Keyring
	// Node is nil outside a cluster.
	Node *Node
	// Origins gives those whose pages may call the server, or "*" for all.
	Origins func() []string
	// Busy is the "busy" of /healthz.
	Busy func() bool
	// Indexing gives the "indexing" of a scope's status, or nil.
	Indexing func(scope string) *wire.Progress
	// Skipped gives its "skipped" likewise.
	Skipped func(scope string) *wire.Skipped
	// Served gives the "served" of a ref's status.
	Served func(scope, ref string) []string
	// Logger gets failures, and at debug level every request.
	Logger *slog.Logger
	// Metrics count the requests, and are what /metrics shows. Nil means new ones.
	Metrics *metrics.Metrics

	// ReadTimeout is the time to receive a whole request, WriteTimeout to send
	// a finished answer, and IdleTimeout between two requests on a connection.
	ReadTimeout, WriteTimeout, IdleTimeout time.Duration
	// SearchTimeout is the deadline of a search.
	SearchTimeout time.Duration
	// BodyMemory bounds the bytes that request bodies take between them. Zero
	// means limits.DefaultBodyMemory.
	BodyMemory int64
	// ReadMemory bounds those of large reads, with their answers. Zero means as much again.
	ReadMemory int64
	// StallTimeout is the longest pause within a body.
	StallTimeout time.Duration
	// Requests bounds the reads in hand, and apart from them the writes. Connections
	// bounds those that are open. Zero means limits.DefaultRequests or limits.DefaultConnections.
	Requests, Connections int
}

// A Node is what a server needs in order to answer the other nodes of its cluster.
type Node struct {
	// Secret is the bearer token of their requests.
	Secret string
	// Local serves those, and forwards none.
	Local ops.Service
}

// A Server answers the HTTP API.
type Server struct {
	opts          Options
	authenticator *access.Authenticator
	http          fasthttp.Server
	bodies        *budget.Pool
	reads         *budget.Pool
	connections   *connections
	// reading and writing count the requests in hand.
	reading, writing atomic.Int64
	counters         map[*route]func(status int, took time.Duration)
	// searchCounters are those of the routes that a search of a batch would take alone.
	searchCounters map[*ops.Operation]func(status int, took time.Duration)

	// work is the context of every call to the service. A RequestCtx will not
	// do: it is cancelled as soon as a shutdown begins.
	work    context.Context
	abandon context.CancelFunc

	mu        sync.Mutex
	listeners []net.Listener
	stopped   bool
}

// New returns a Server that is not yet listening.
func New(opts Options) *Server {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	opts.SearchTimeout = cmp.Or(opts.SearchTimeout, limits.DefaultSearchTimeout)
	opts.StallTimeout = cmp.Or(opts.StallTimeout, defaultStallTimeout)
	opts.Requests = cmp.Or(opts.Requests, limits.DefaultRequests)
	s := &Server{opts: opts, authenticator: access.NewAuthenticator(opts.Token, opts.Keys)}
	if opts.Node != nil {
		s.authenticator.AdmitNodes(opts.Node.Secret)
	}
	s.work, s.abandon = context.WithCancel(context.Background())
	s.http = fasthttp.Server{
		Handler:        s.handle,
		HeaderReceived: s.headerReceived,
		ExpectHandler:  s.expect,
		ErrorHandler:   s.malformed,
		ConnState:      connState,
		Logger:         quietLogger{opts.Logger},

		ReadTimeout:    cmp.Or(opts.ReadTimeout, limits.DefaultReadTimeout),
		WriteTimeout:   cmp.Or(opts.WriteTimeout, limits.DefaultWriteTimeout),
		IdleTimeout:    cmp.Or(opts.IdleTimeout, limits.DefaultIdleTimeout),
		ReadBufferSize: maxHeader,
		// A page of hits leaves in one system call.
		WriteBufferSize: 16 << 10,

		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		SecureErrorLogMessage:        true,
		NoDefaultServerHeader:        true,
		CloseOnShutdown:              true,
	}
	if opts.Metrics == nil {
		s.opts.Metrics = metrics.New()
	}
	s.counters, s.searchCounters = routeCounters(s.opts.Metrics), searchCounters(s.opts.Metrics)
	// The wait is part of the time that a request has to arrive in.
	s.bodies = budget.New(cmp.Or(opts.BodyMemory, limits.DefaultBodyMemory), min(memoryWait, s.http.ReadTimeout/2))
	s.reads = budget.New(cmp.Or(opts.ReadMemory, s.bodies.Size()), min(memoryWait, s.opts.SearchTimeout/2))
	s.connections = newConnections(cmp.Or(opts.Connections, limits.DefaultConnections))
	s.opts.Metrics.WatchLoad(func() (connections, requests int) {
		return s.connections.size(), int(s.reading.Load() + s.writing.Load())
	})
	return s
}

// Serve answers on ln, and closes it. After Shutdown it returns nil, without
// waiting for the requests in flight.
func (s *Server) Serve(ln net.Listener) error {
	ln = &listener{Listener: ln, server: s, close: sync.OnceValue(ln.Close)}
	defer ln.Close()
	s.mu.Lock()
	stopped := s.stopped
	s.listeners = append(s.listeners, ln)
	s.mu.Unlock()
	if stopped {
		return nil
	}
	return s.http.Serve(ln)
}

// Shutdown stops listening and waits for the requests in flight. If ctx ends
// first, it cancels them and returns ctx's error.
func (s *Server) Shutdown(ctx context.Context) error {
	defer s.abandon()
	s.mu.Lock()
	s.stopped = true
	var err error
	// fasthttp would miss a listener whose Serve has only just been called.
	for _, ln := range s.listeners {
		err = errors.Join(err, ln.Close())
	}
	s.mu.Unlock()
	return cmp.Or(s.http.ShutdownWithContext(ctx), err)
}

// quietLogger drops the arguments of fasthttp's messages, which can quote a
// request.
type quietLogger struct{ log *slog.Logger }

func (l quietLogger) Printf(format string, _ ...any) {
	l.log.Debug("connection failed", "kind", format)
}
