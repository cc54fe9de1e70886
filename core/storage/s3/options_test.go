package s3_test

import (
	"cmp"
	"strings"
	"testing"

	"searchd/core/storage/s3"
	"searchd/internal/testkit/check"
)

// Open sends no request, so these tests reach none of the addresses they name.

func TestBadOrContradictoryOptionsFailAtOpen(t *testing.T) {
	isolate(t)
	for _, c := range []struct {
		s3.Options
		text string
		kind error
	}{
		{s3.Options{URL: "gs://bucket"}, "s3://bucket/prefix", s3.ErrScheme},
		{s3.Options{Endpoint: "ftp://127.0.0.1"}, "https://", s3.ErrScheme},
		{s3.Options{Endpoint: "http://127.0.0.1"}, "SEARCH_STORAGE_ALLOW_HTTP", s3.ErrPlainHTTP},
		{s3.Options{AccessKeyID: "id"}, "both", s3.ErrNoCredentials},
		{s3.Options{SecretAccessKey: "hunter2"}, "both", s3.ErrNoCredentials},
		{s3.Options{SessionToken: "hunter2"}, "both", s3.ErrNoCredentials},
		{s3.Options{URL: "s3://"}, "not a bucket's name", nil},
		{s3.Options{URL: "s3://127.0.0.1:9000/bucket"}, "as the endpoint", nil},
		{s3.Options{URL: "s3://bucket/a/../b"}, "element", nil},
		{s3.Options{URL: "s3://bucket//"}, "element", nil},
		{s3.Options{URL: "s3://bucket?secret=hunter2"}, "no query", nil},
		{s3.Options{URL: "s3://id:hunter2@bucket"}, "holds credentials", nil},
		{s3.Options{Endpoint: "https://id:hunter2@127.0.0.1"}, "holds credentials", nil},
		{s3.Options{Endpoint: "https://127.0.0.1/bucket"}, "has a path", nil},
		{s3.Options{Endpoint: "https://s3.eu-west-1.amazonaws.com", Region: "us-east-2"}, "change one", nil},
		{s3.Options{VirtualHosted: new(true)}, "by name", nil},
		{s3.Options{Proxy: "http://me:hunter2@[proxy"}, "proxy is not an address", nil},
		{s3.Options{Encryption: s3.Encryption{Kind: "kms"}}, "must be AES256", nil},
		{s3.Options{Encryption: s3.Encryption{KMSKeyID: "key"}}, "to aws:kms", nil},
		{s3.Options{Encryption: s3.Encryption{BucketKey: new(true)}}, "to aws:kms", nil},
		{s3.Options{Encryption: s3.Encryption{CustomerKey: "hunter2"}}, "to sse-c", nil},
		{s3.Options{Encryption: s3.Encryption{Kind: "sse-c", CustomerKey: "hunter2"}}, "32 bytes", nil},
		{s3.Options{Endpoint: "http://127.0.0.1", AllowHTTP: true, Encryption: s3.Encryption{Kind: "sse-c", CustomerKey: strings.Repeat("A", 43) + "="}}, "must be https", nil},
		{s3.Options{Timeout: -1}, "negative", nil},
	} {
		c.URL, c.Endpoint = cmp.Or(c.URL, "s3://bucket"), cmp.Or(c.Endpoint, "127.0.0.1")
		_, err := s3.Open(t.Context(), c.Options)
		wantMessage(t, err, c.text)
		check.Equal(t, strings.Contains(err.Error(), "hunter2"), false)
		if c.kind != nil {
			check.Equal(t, kindOf(err), c.kind.Error())
		}
	}
}

func TestAWSIsAddressedByADualStackNameOnlyOnRequest(t *testing.T) {
	isolate(t)
	address := func(endpoint string, virtualHosted *bool) string {
		o := s3.Options{URL: "s3://bucket", Endpoint: endpoint, Region: "eu-west-1", VirtualHosted: virtualHosted, AccessKeyID: "id", SecretAccessKey: "secret"}
		u, err := open(t, o).Address(t.Context(), "k")
		want(t, err, nil)
		return u.Host + u.Path
	}
	const plain, dual = "s3.eu-west-1.amazonaws.com", "s3.dualstack.eu-west-1.amazonaws.com"
	check.Equal(t, address("", nil), "bucket."+plain+"/k")
	check.Equal(t, address(plain, nil), "bucket."+plain+"/k")
	check.Equal(t, address("bucket."+plain, new(true)), "bucket."+plain+"/k")
	check.Equal(t, address("", new(false)), plain+"/bucket/k")
	check.Equal(t, address(dual, nil), "bucket."+dual+"/k")
	t.Setenv("AWS_USE_DUALSTACK_ENDPOINT", "true")
	check.Equal(t, address("", nil), "bucket."+dual+"/k")
}

func TestNameIsThePlaceHoweverItWasGiven(t *testing.T) {
	isolate(t)
	t.Setenv("AWS_ENDPOINT_URL", "https://127.0.0.1:1")
	check.Equal(t, open(t, s3.Options{URL: "s3://bucket/a"}).Name(), "https://127.0.0.1:1/bucket/a/")
	t.Setenv("AWS_ENDPOINT_URL_S3", "https://127.0.0.1:2/")
	check.Equal(t, open(t, s3.Options{URL: "s3://bucket/a/"}).Name(), "https://127.0.0.1:2/bucket/a/")
	check.Equal(t, open(t, s3.Options{URL: "s3://bucket/", Endpoint: "127.0.0.1:3"}).Name(), "https://127.0.0.1:3/bucket/")
}
