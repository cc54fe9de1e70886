// Package s3 is the storage.Store for a bucket on AWS S3, Cloudflare R2, MinIO,
// SeaweedFS or any other store that honours If-None-Match on writes.
//
// The client library signs and sends requests, and never repeats one. Every
// retry is made here, where it is known whether an earlier attempt may have
// taken effect.
package s3

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"

	"searchd/internal/limits"
)

// A Store keeps objects under one prefix of a bucket.
type Store struct {
	location
	client    *minio.Core
	transport *clockTransport
	timeout   time.Duration

	uploads     sync.Map    // id of an unfinished upload of this store's → running or abandoned
	bulkRefused atomic.Bool // the store has no bulk delete

	nextSweep struct { // the next Sweep, for uploads that were too recent to abort
		sync.Mutex
		cancel context.CancelFunc
		due    time.Time
		closed bool
	}
}

// Open checks the options and returns a store. It makes no request, so faults
// of the endpoint, the credentials or the bucket show at the first call.
func Open(_ context.Context, o Options) (*Store, error) {
	p, err := o.location()
	if err != nil {
		return nil, err
	}
	keys, err := o.credentials()
	if err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(p.endpoint.Scheme == "https")
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = limits.StoreRequests(), limits.StoreRequests()
	transport.ResponseHeaderTimeout = 0 // Each attempt has a deadline of its own.
	s := &Store{location: p, transport: &clockTransport{Transport: transport}, timeout: cmp.Or(o.Timeout, defaultTimeout)}
	s.client, err = minio.NewCore(p.endpoint.Host, &minio.Options{
		Creds:      keys,
		Secure:     p.endpoint.Scheme == "https",
		Region:     p.region,
		Transport:  s.transport,
		MaxRetries: 1, // The count includes the first attempt.
	})
	if err != nil {
		return nil, fmt.Errorf("the storage endpoint %s: %w", p.endpoint, err)
	}
	return s, nil
}

// Close closes idle connections, and cancels a scheduled Sweep.
func (s *Store) Close() error {
	s.nextSweep.Lock()
	defer s.nextSweep.Unlock()
	s.nextSweep.closed = true
	if s.nextSweep.cancel != nil {
		s.nextSweep.cancel()
	}
	s.transport.CloseIdleConnections()
	return nil
}

// Name implements storage.Named.
func (s *Store) Name() string { return s.endpoint.String() + "/" + s.bucket + "/" + s.prefix }

// KeepsVersions implements storage.Versioned. A bucket whose versioning is
// suspended counts, since it still holds the versions made before.
func (s *Store) KeepsVersions(ctx context.Context) (bool, error) {
	var versioning minio.BucketVersioningConfiguration
	err := s.retry(ctx, func(a *attempt) (err error) {
		versioning, err = s.client.GetBucketVersioning(a.ctx, s.bucket)
		return err
	})
	if storeError(err).StatusCode == http.StatusNotImplemented {
		return false, nil
	}
	return versioning.Enabled() || versioning.Suspended(), s.explain("read the versioning of", "", err)
}

// A clockTransport sends requests and notes the store's clock, so that the age of an
// upload does not depend on this machine's.
type clockTransport struct {
	*http.Transport
	date atomic.Int64 // of the last reply, in Unix seconds
}

func (w *clockTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := w.Transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		date = time.Now()
	}
	w.date.Store(date.Unix())
	return response, nil
}

func (w *clockTransport) now() time.Time { return time.Unix(w.date.Load(), 0) }
