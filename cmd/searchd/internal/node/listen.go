package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/server"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// shutdownWait is how long Close waits for the requests in flight.
const shutdownWait = 30 * time.Second

// A Server is a Backend's HTTP side. It stops when the Backend is closed.
type Server struct {
	// URL reaches the server from this machine.
	URL string
	// MadeToken is the token, and TokenFile where it is kept, unless one was set.
	MadeToken, TokenFile string
	// Failed receives the error that stops the server early.
	Failed <-chan error
}

// CheckAddress refuses to serve beyond this machine with no token set.
func CheckAddress(address, token string) error {
	if name, _, _ := net.SplitHostPort(address); token == "" && !isLoopback(name) {
		return wire.Errorf(core.ErrInvalid,
			"listening on %s, which other machines can reach, needs a token; set SEARCH_TOKEN to %d or more random bytes, or listen on 127.0.0.1", address, wire.MinToken)
	}
	return nil
}

func isLoopback(name string) bool {
	ip, err := netip.ParseAddr(name)
	return err == nil && ip.IsLoopback() || strings.EqualFold(name, "localhost")
}

// HoldsStorage reports whether this process has the storage, and so can Listen.
func (b *Backend) HoldsStorage() bool { return b.engine != nil }

// Listen serves the API at an address that has passed CheckAddress, and tells
// other commands where.
func (b *Backend) Listen(address string) (_ *Server, err error) {
	cfg, failed := b.opts.Config, b.failed
	s, token := &Server{Failed: failed}, cfg.Token
	if token == "" {
		if token, err = ensureToken(cfg.Home()); err != nil {
			return nil, err
		}
		s.MadeToken, s.TokenFile = token, tokenFile(cfg.Home())
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	s.URL = localURL(listener.Addr().(*net.TCPAddr))
	listeners, announced := []net.Listener{listener}, s.URL
	if b.loader.current.Load().certificate != nil {
		// Commands on this machine get a loopback port, which needs no trust in the certificate.
		local, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, errors.Join(err, listener.Close())
		}
		listener, s.URL = b.loader.secure(listener, s.URL)
		listeners, announced = []net.Listener{listener, local}, localURL(local.Addr().(*net.TCPAddr))
	}
	node, handOver, err := b.joinCluster(s.URL)
	if err != nil {
		for _, listener := range listeners {
			err = errors.Join(err, listener.Close())
		}
		return nil, err
	}
	if m := b.memory; m.Together > 0 && b.opts.Logger != nil {
		b.opts.Logger.Info("requests are kept within the cap on this process's memory", "together_mib", m.Together>>20, "indexing_mib", m.Engine>>20)
	}
	srv := server.New(server.Options{
		Node: node, Keys: &b.loader.keys, Origins: b.loader.origins,
		Service: b.service, Token: token, Busy: b.engine.Busy, Logger: b.opts.Logger, Metrics: b.metrics,
		Indexing: b.indexingOf, Skipped: b.skippedOf, Served: b.servedOf,
		ReadTimeout: cfg.Server.ReadTimeout, WriteTimeout: cfg.Server.WriteTimeout,
		IdleTimeout: cfg.Server.IdleTimeout, SearchTimeout: cfg.Server.SearchTimeout, BodyMemory: b.memory.Bodies, ReadMemory: b.memory.Reads,
		Requests: int(cfg.Limits.Requests), Connections: int(cfg.Limits.Connections),
	})
	for _, listener := range listeners {
		go func() {
			if err := srv.Serve(listener); err != nil {
				failed <- err
			}
		}()
	}
	b.closers = append(b.closers, func() error {
		// Commands that come from now on wait for the lock instead.
		withdrawn := b.home.Announce("")
		ctx, cancel := context.WithTimeout(context.Background(), shutdownWait)
		defer cancel()
		handOver(ctx)
		if err := srv.Shutdown(ctx); err != nil {
			return fmt.Errorf("finish the requests in flight: %w", err)
		}
		return withdrawn
	})
	if err := b.home.Announce(announced); err != nil { // A full disk must not stop reads.
		b.opts.Logger.Warn("other commands will need --url to find this server", "error", err)
	}
	return s, nil
}

func localURL(bound *net.TCPAddr) string {
	ip := bound.IP
	if ip.IsUnspecified() {
		ip = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + net.JoinHostPort(ip.String(), strconv.Itoa(bound.Port))
}

// nextCertificate reads the certificate for a start or a reload. It is nil unless
// this process serves TLS, which only a restart turns on or off.
func (l *loader) nextCertificate(cfg *config.Config) (*tls.Certificate, error) {
	switch {
	case !l.opts.serving || l.opts.Config.Server.TLSCert == "":
		return nil, nil
	case cfg.Server.TLSCert == "":
		return l.current.Load().certificate, nil
	}
	return cfg.Server.Certificate()
}

// secure puts a listener under TLS, and returns its URL, by a name that the
// certificate has if there is one.
func (l *loader) secure(plain net.Listener, plainURL string) (net.Listener, string) {
	host, port, _ := net.SplitHostPort(strings.TrimPrefix(plainURL, "http://"))
	if leaf := l.current.Load().certificate.Leaf; leaf != nil && leaf.VerifyHostname(host) != nil {
		for _, name := range leaf.DNSNames {
			if !strings.Contains(name, "*") {
				host = name
				break
			}
		}
	}
	return tls.NewListener(plain, &tls.Config{
		MinVersion:     tls.VersionTLS12,
		NextProtos:     []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return l.current.Load().certificate, nil },
	}), "https://" + net.JoinHostPort(host, port)
}
