package runtime

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	maxRedirects    = 5
	maxReplyHeaders = 64 << 10
	connectTimeout  = 10 * time.Second
)

// newTransport serves all instances of a plugin. It keeps no cookies or credentials.
func newTransport(authorities *x509.CertPool) *http.Transport {
	return &http.Transport{
		TLSClientConfig:        &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12},
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           128,
		MaxIdleConnsPerHost:    32,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: maxReplyHeaders,
	}
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// ValidHost reports whether an entry of AllowHosts could ever match.
func ValidHost(entry string) bool {
	u, err := url.Parse("//" + entry)
	return err == nil && u.Host == entry && u.Hostname() != "" && !strings.Contains(entry, "*") && validPort(u)
}

func validPort(u *url.URL) bool {
	if u.Port() == "" {
		return !strings.HasSuffix(u.Host, ":")
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	return err == nil && port > 0
}

// A deniedError is a URL that a plugin's grant does not cover. It quotes only
// the host, since the rest of a URL may hold a secret.
type deniedError string

func (e deniedError) Error() string { return string(e) }

// mayReach checks u against allow_hosts. Names are compared as written, and an
// entry without a port covers only the scheme's own.
func (p *Plugin) mayReach(u *url.URL) error {
	usual, ok := defaultPorts[u.Scheme]
	if !ok || u.Hostname() == "" {
		return deniedError("a URL must start with http:// or https:// and a host")
	}
	for _, entry := range p.AllowHosts {
		allowed := url.URL{Host: entry}
		if lowerASCII(allowed.Hostname()) == lowerASCII(u.Hostname()) && cmp.Or(allowed.Port(), usual) == cmp.Or(u.Port(), usual) {
			return nil
		}
	}
	return deniedError(fmt.Sprintf("it may not reach %q: to let it, add that to plugins.%s.allow_hosts", Printable(u.Host), p.Name))
}

// lowerASCII folds no other letters, whose cases may be different hosts.
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// checkRedirect follows only reads, since a client may turn any other method
// into a GET whose success would pass for that of the write.
func (p *Plugin) checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if first.Method != http.MethodGet && first.Method != http.MethodHead {
		return http.ErrUseLastResponse
	}
	if err := p.mayReach(next.URL); err != nil {
		return fmt.Errorf("it was redirected, and %w", err)
	}
	if len(via) > maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	if via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("a redirect from https to http")
	}
	next.Header.Del("Referer")
	if next.URL.Host != first.URL.Host {
		// Any other header may be a credential.
		for name := range next.Header {
			if name != "Range" && name != "Accept" && name != "User-Agent" {
				delete(next.Header, name)
			}
		}
	}
	return nil
}
