// Package testbucket gives tests buckets on a real SeaweedFS or MinIO, and a proxy that
// makes it behave like a slower or a worse store.
package testbucket

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"searchd/core/storage/s3"
	"searchd/internal/testkit/testenv"
)

// A Bucket is one test's own bucket, as seen at one endpoint.
type Bucket struct {
	Name     string
	Endpoint string
	// Client reaches the server directly, to set up or inspect what a store cannot.
	Client *minio.Core
	// Authority is the certificate of a server with TLS, in PEM.
	Authority string
}

var own struct {
	sync.Once
	server *Server
	err    error
}

// New makes an empty bucket, which is removed when the test ends. It uses the
// server that EndpointVariable names, or else starts one for this test binary.
func New(t testing.TB) *Bucket {
	t.Helper()
	b := &Bucket{Endpoint: os.Getenv(EndpointVariable)}
	if b.Endpoint == "" {
		weed := testenv.Program(t, "weed")
		own.Do(func() { own.server, own.err = Start(weed) })
		if own.err != nil {
			t.Fatal(own.err)
		}
		b.Endpoint = own.server.Endpoint
	}
	return b.create(t)
}

func (b *Bucket) create(t testing.TB) *Bucket {
	t.Helper()
	var err error
	if b.Client, err = b.connect(); err != nil {
		t.Fatal(err)
	}
	// Client repeats nothing, and SeaweedFS now and then answers 500 here while other buckets come and go.
	for range 5 {
		b.Name = "test-" + strings.ToLower(rand.Text())
		if err = b.Client.MakeBucket(t.Context(), b.Name, minio.MakeBucketOptions{}); minio.ToErrorResponse(err).StatusCode < 500 {
			break
		}
		t.Logf("making a bucket: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		if err := b.Client.RemoveBucketWithOptions(ctx, b.Name, minio.RemoveBucketOptions{ForceDelete: true}); err != nil {
			t.Logf("the bucket stays until the server ends: %v", err)
		}
	})
	return b
}

// Prefix is where in the bucket Options and Env put a store.
const Prefix = "data/"

// Options returns what opens a store on the bucket.
func (b *Bucket) Options() s3.Options {
	return s3.Options{URL: "s3://" + b.Name + "/" + Prefix, Endpoint: b.Endpoint, Region: region,
		AccessKeyID: accessKey, SecretAccessKey: secretKey, AllowHTTP: true, Authorities: b.authorities()}
}

func (b *Bucket) authorities() *x509.CertPool {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(b.Authority)) {
		return nil
	}
	return pool
}

// Env returns the same as Options, as variables for the searchd command.
func (b *Bucket) Env() []string {
	o := b.Options()
	return []string{
		"SEARCH_STORAGE=" + o.URL,
		"SEARCH_STORAGE_AWS_ENDPOINT=" + o.Endpoint,
		"SEARCH_STORAGE_AWS_REGION=" + o.Region,
		"SEARCH_STORAGE_AWS_ACCESS_KEY_ID=" + o.AccessKeyID,
		"SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY=" + o.SecretAccessKey,
		"SEARCH_STORAGE_ALLOW_HTTP=true",
	}
}

// Open returns a new store on the bucket.
func (b *Bucket) Open(t testing.TB) *s3.Store {
	t.Helper()
	store, err := s3.Open(t.Context(), b.Options())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}
