package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Certificate reads the server's certificate, and returns nil without TLS. Load
// does not, so that a command needs no right to read the private key.
func (s Server) Certificate() (*tls.Certificate, error) {
	if s.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
	if err != nil {
		return nil, wire.Errorf(core.ErrInvalid, "server.tls_cert and server.tls_key: %v; give a PEM certificate, followed by its chain, and its private key", err)
	}
	return &certificate, nil
}

// checkAccess makes the checks that span the file and the environment.
func (c *Config) checkAccess() error {
	if (c.Server.TLSCert == "") != (c.Server.TLSKey == "") {
		return errors.New("TLS needs both server.tls_cert and server.tls_key, or SEARCH_TLS_CERT_PATH and SEARCH_TLS_KEY_PATH; set the other")
	}
	if c.Server.TLSKey != "" {
		c.SecretFiles = append(c.SecretFiles, c.Server.TLSKey)
	}
	for _, k := range c.Keys {
		if k.Secret == c.Token {
			return fmt.Errorf("SEARCH_TOKEN is also the token of key %q; give the server a token of its own", k.Name)
		}
	}
	return nil
}

func parseAuthorities(text string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(text)) {
		return nil, errors.New("holds no PEM certificate; give the server's own, or that of the authority which signed it")
	}
	return pool, nil
}

// parseOrigin returns an origin as a browser sends it.
func parseOrigin(text string) (string, error) {
	if text == "*" {
		return text, nil
	}
	origin := strings.ToLower(strings.TrimSuffix(text, "/"))
	u, err := url.Parse(origin)
	if err != nil || u.Hostname() == "" || origin != u.Scheme+"://"+u.Host || strings.ContainsFunc(origin, func(r rune) bool { return r == '*' || r > '~' }) {
		return "", fmt.Errorf(`%s is not an origin; write a scheme and a host in ASCII, with no path or wildcard, such as "https://shop.example"`, wire.Quote(text))
	}
	return strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[u.Scheme]), nil
}
