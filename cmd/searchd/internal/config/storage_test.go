package config

import (
	"crypto/x509"
	"maps"
	"strings"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core/storage/s3"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testnet"
)

var onBucket = env{
	"SEARCH_STORAGE":                       "S3://bucket/a/b/",
	"SEARCH_STORAGE_AWS_ENDPOINT":          "http://127.0.0.1:9/",
	"SEARCH_STORAGE_AWS_REGION":            "auto",
	"SEARCH_STORAGE_AWS_ACCESS_KEY_ID":     "me",
	"SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY": "hunter2",
	"SEARCH_STORAGE_ALLOW_HTTP":            "true",
}

func (e env) with(name, value string) env {
	e = maps.Clone(e)
	e[name] = value
	return e
}

func TestVariablesAloneDescribeABucketInEitherForm(t *testing.T) {
	t.Chdir(t.TempDir())
	files := env{}
	for name, value := range onBucket {
		files[name+"_FILE"] = write(t, name, value+"\r\n")
	}
	for _, e := range []env{onBucket, files} {
		c := mustLoad(t, Flags{}, e)
		check.Equal(t, c.Storage, Storage{"s3://bucket/a/b", wire.Bucket{Endpoint: "http://127.0.0.1:9", Region: "auto", AccessKeyID: "me", SecretAccessKey: "hunter2", AllowHTTP: true}})
		check.Equal(t, c.Home(), "cache")
	}
}

func TestLanceDBsSpellingsReachTheBucketAndShowNoSecret(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, prefix := range []string{"SEARCH_STORAGE_", "SEARCH_STORAGE_AWS_"} {
		e := env{"SEARCH_STORAGE": "s3://bucket"}
		for name, value := range (env{
			"ENDPOINT_URL": "http://bucket.store", "DEFAULT_REGION": "north", "ALLOW_HTTP": "Yes", "VIRTUAL_HOSTED_STYLE_REQUEST": "off",
			"ACCESS_KEY_ID": "me", "SECRET_ACCESS_KEY": "hunter2", "TOKEN": "hunter2!", "PROXY_URL": "me:hunter2@proxy:1", "PROXY_EXCLUDES": "a,b",
			"SERVER_SIDE_ENCRYPTION": "aws:kms", "SSE_KMS_KEY_ID": "key", "SSE_BUCKET_KEY_ENABLED": "true",
		}) {
			e[prefix+name] = value
		}
		c := mustLoad(t, Flags{}, e)
		check.Equal(t, c.BucketOptions(c.Storage), s3.Options{
			URL: "s3://bucket", Endpoint: "http://bucket.store", Region: "north", AllowHTTP: true, VirtualHosted: new(false),
			AccessKeyID: "me", SecretAccessKey: "hunter2", SessionToken: "hunter2!", Proxy: "http://me:hunter2@proxy:1", ProxyExcludes: "a,b",
			Encryption: s3.Encryption{Kind: "aws:kms", KMSKeyID: "key", BucketKey: new(true)},
		})
		shown := check.Must(c.Show())
		check.Equal(t, strings.Contains(shown, "hunter2"), false)
		check.Equal(t, strings.Contains(shown, `STYLE_REQUEST="false"`), true)
		check.Equal(t, mustLoad(t, Flags{}, e.with(prefix+"REGION", "south")).Storage.Region, "south")
	}
}

func TestABucketTrustsTheSystemsAuthoritiesBesideTheUsers(t *testing.T) {
	t.Chdir(t.TempDir())
	authority := testnet.Certify(t, ".")
	both := check.Must(x509.SystemCertPool())
	both.AppendCertsFromPEM([]byte(authority))
	c := mustLoad(t, Flags{}, onBucket.with("SEARCH_CA", authority))
	check.Equal(t, c.BucketOptions(c.Storage).Authorities.Equal(both), true)
}

func TestTheCacheTableIsRead(t *testing.T) {
	inFolder(t, "storage.url = 's3://bucket'\n[cache]\ndir = 'c'\nmax = \"2MB\"\nevict = true\nbudget = '1KB'\nidle = '2h'")
	check.Equal(t, mustLoad(t, Flags{}, nil).Cache, Cache{"c", 2_000_000, true, 1000, 2 * time.Hour})
	refused(t, Flags{}, env{"SEARCH_STORAGE": "data"}, "cache.evict needs a bucket")
	inFolder(t, "cache.max = '2MB'")
	refused(t, Flags{}, nil, "cache.max needs a bucket")
	inFolder(t, "storage.url = 's3://bucket'\ncache.max = '999KB'")
	refused(t, Flags{}, nil, "cache.max is too small")
	inFolder(t, "cache.evict = 'yes'")
	refused(t, Flags{}, nil, "cache.evict: must be true or false")
}

func TestContradictoryStorageSettingsAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range [][3]string{
		{"SEARCH_STORAGE", "", "the storage is the directory data"},
		{"SEARCH_STORAGE", "s3:/bucket", "s3://bucket/prefix"},
		{"SEARCH_STORAGE", "s3://me:hunter2@bucket", "no user or query"},
		{"SEARCH_STORAGE_AWS_ACCESS_KEY_ID", "", "set both"},
		{"SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY", "", "set both"},
		{"SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY", "hunter2 ", "a space at one end"},
		{"SEARCH_STORAGE_ALLOW_HTTP", "false", "plain HTTP"},
		{"SEARCH_STORAGE_SSE_KMS_KEY_ID", "key", "to aws:kms"},
		{"SEARCH_STORAGE_SERVER_SIDE_ENCRYPTION", "sse-c", "32 bytes"},
		{"SEARCH_STORAGE_PROXY_URL", "ftp://me:hunter2@proxy", "SEARCH_STORAGE_PROXY_URL: must be an http"},
		{"SEARCH_STORAGE_PROXY_EXCLUDES", "example.com", "without SEARCH_STORAGE_PROXY_URL"},
		{"SEARCH_STORAGE_ALLOW_HTTP", "maybe", "neither true nor false"},
		{"SEARCH_STORAGE_AWS_ENDPOINT", "localhost:9", "http or https URL"},
		{"SEARCH_STORAGE_AWS_ENDPOINT", "https://me:hunter2@localhost", "no user"},
	} {
		refused(t, Flags{}, onBucket.with(c[0], c[1]), c[2])
	}
	refused(t, Flags{}, env{"SEARCH_STORAGE": "s3://bucket", "SEARCH_STORAGE_TOKEN": "hunter2"}, "without its keys")
	check.Equal(t, mustLoad(t, Flags{Storage: "here"}, onBucket).Home(), "here")
}
