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
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"

	"searchd/internal/retry"
)

// A Store keeps objects under one prefix of a bucket.
type Store struct {
	location
	client    *minio.Core
	transport *transport
	timeout   time.Duration
	// encryption is nil if the bucket's own setting holds.
	encryption encrypt.ServerSide

	// Tests replace the clock of the credentials, and the pauses between attempts.
	now   func() time.Time
	sleep func(context.Context, time.Duration) bool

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
	connections, err := o.connections()
	if err != nil {
		return nil, err
	}
	s := &Store{location: p, transport: &transport{Transport: connections}, timeout: cmp.Or(o.Timeout, defaultTimeout), now: time.Now, sleep: retry.Sleep}
	if s.encryption, err = o.Encryption.headers(); err != nil {
		return nil, err
	}
	if s.customerKey() != nil && p.endpoint.Scheme != "https" {
		return nil, errors.New("sse-c sends its key with every request, so the storage endpoint must be https")
	}
	keys, err := s.credentials(o)
	if err != nil {
		return nil, err
	}
	s.client, err = minio.NewCore(p.endpoint.Host, &minio.Options{
		Creds:        keys,
		Secure:       p.endpoint.Scheme == "https",
		Region:       p.region,
		Transport:    s.transport,
		BucketLookup: p.addressing,
		MaxRetries:   1, // The count includes the first attempt.
	})
	if err != nil {
		return nil, fmt.Errorf("the storage endpoint %s: %w", p.endpoint, err)
	}
	s.client.SetS3EnableDualstack(p.dualStack)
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
	return versioning.Enabled() || versioning.Suspended(), s.explain(readVersioning, "", err)
}
