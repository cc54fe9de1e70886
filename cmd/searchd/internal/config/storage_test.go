package config

import (
	"maps"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/internal/testkit/check"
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
		{"SEARCH_STORAGE_ALLOW_HTTP", "maybe", "neither true nor false"},
		{"SEARCH_STORAGE_AWS_ENDPOINT", "localhost:9", "http or https URL"},
		{"SEARCH_STORAGE_AWS_ENDPOINT", "https://me:hunter2@localhost", "no user"},
	} {
		refused(t, Flags{}, onBucket.with(c[0], c[1]), c[2])
	}
	check.Equal(t, mustLoad(t, Flags{Storage: "here"}, onBucket).Home(), "here")
}
