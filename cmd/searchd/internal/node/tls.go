package node

import (
	"crypto/tls"
	"net"
	"strings"

	"searchd/cmd/searchd/internal/config"
)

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
