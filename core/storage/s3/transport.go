package s3

import (
	"bytes"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/net/http/httpproxy"

	"searchd/internal/limits"
)

// connections returns what connects to the store, and to the service that hands out a role's keys.
func (o Options) connections() (*http.Transport, error) {
	t, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	t.MaxIdleConns, t.MaxIdleConnsPerHost = limits.StoreRequests(), limits.StoreRequests()
	t.ResponseHeaderTimeout = 0 // Each attempt has a deadline of its own.
	if o.Authorities != nil {
		t.TLSClientConfig = &tls.Config{RootCAs: o.Authorities, MinVersion: tls.VersionTLS12}
	}
	if o.Proxy != "" {
		// The library would go direct, in silence, if it could not parse the address.
		if u, err := url.Parse(o.Proxy); err != nil || u.Host == "" {
			return nil, errors.New("the storage proxy is not an address such as http://proxy:3128")
		}
		proxyFor := (&httpproxy.Config{HTTPProxy: o.Proxy, HTTPSProxy: o.Proxy, NoProxy: o.ProxyExcludes}).ProxyFunc()
		t.Proxy = func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }
	}
	return t, nil
}

// A transport sends requests, and reads from the replies what the client library drops.
type transport struct {
	*http.Transport
	// date is that of the last reply, in Unix seconds, so that the age of an upload
	// does not depend on this machine's clock.
	date atomic.Int64
	// isMinIO says that a reply has named MinIO as its server.
	isMinIO atomic.Bool
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.send(r)
	if err != nil {
		return nil, err
	}
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		date = time.Now()
	}
	t.date.Store(date.Unix())
	if strings.HasPrefix(response.Header.Get("Server"), "MinIO") {
		t.isMinIO.Store(true)
	}
	if a, ok := r.Context().Value(attemptKey{}).(*attempt); ok {
		a.retryAfter.Store(int64(parseRetryAfter(response.Header.Get("Retry-After"), date)))
	}
	if response.StatusCode == http.StatusNotFound && r.Method != http.MethodHead {
		if err := requireStoreError(response); err != nil {
			return nil, err
		}
	}
	return response, nil
}

// send never reuses the connection of a create that found its key taken. MinIO closes
// that one without notice, and a create that was then sent on it could not tell
// whether it had arrived.
func (t *transport) send(r *http.Request) (*http.Response, error) {
	if r.Header.Get("If-None-Match") == "" {
		return t.Transport.RoundTrip(r)
	}
	var connection net.Conn
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { connection = info.Conn }}
	response, err := t.Transport.RoundTrip(r.WithContext(httptrace.WithClientTrace(r.Context(), trace)))
	// After a reply with no body, another request may have the connection already.
	if err == nil && response.StatusCode == http.StatusPreconditionFailed && response.Body != http.NoBody {
		connection.Close()
		response.Body.Close()
		response.Body = http.NoBody // The status says it all.
	}
	return response, err
}

func (t *transport) now() time.Time { return time.Unix(t.date.Load(), 0) }

const maxErrorBody = 64 << 10

// requireStoreError fails unless a 404 has the body of an S3 error. The library takes
// any other for a missing key, so a proxy that has lost its route would make a read
// look like damage, and a delete look done.
func requireStoreError(response *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	response.Body.Close()
	if err != nil {
		return err
	}
	var stated minio.ErrorResponse
	if xml.Unmarshal(body, &stated) != nil || stated.Code == "" {
		return errPlain404
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}
