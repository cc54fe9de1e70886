package config

import (
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/wire"
)

func TestADestinationNeverMixesTwoSetsOfCredentials(t *testing.T) {
	const url = "s3://copies/a"
	stored := Config{Storage: Storage{URL: "s3://data", Bucket: wire.Bucket{Endpoint: "https://one.example", AccessKeyID: "one", SecretAccessKey: "1"}}}
	apart := stored
	apart.Backup = wire.Bucket{Endpoint: "https://two.example"}
	virtual := Config{Storage: Storage{URL: "s3://data/a", Bucket: wire.Bucket{Endpoint: "https://data.one.example", VirtualHostedStyleRequest: new(true)}}}
	for _, c := range []struct {
		config  Config
		request wire.Backup
		want    Storage
		refusal string
	}{
		{config: stored, request: wire.Backup{To: url}, want: Storage{URL: url, Bucket: wire.Bucket{Endpoint: "https://one.example", AccessKeyID: "one", SecretAccessKey: "1"}}},
		{config: apart, request: wire.Backup{To: url}, want: Storage{URL: url, Bucket: wire.Bucket{Endpoint: "https://two.example"}}},
		{config: apart, request: wire.Backup{To: url, Bucket: wire.Bucket{AccessKeyID: "three", SecretAccessKey: "3"}}, want: Storage{URL: url, Bucket: wire.Bucket{AccessKeyID: "three", SecretAccessKey: "3"}}},
		{config: stored, request: wire.Backup{To: "/var/copy"}, want: Storage{URL: "/var/copy"}},
		{config: stored, request: wire.Backup{To: url, Bucket: apart.Backup}, refusal: "credentials of its own"},
		{request: wire.Backup{To: url, Bucket: wire.Bucket{AccessKeyID: "three"}}, refusal: "only one of"},
		{request: wire.Backup{To: url, Bucket: wire.Bucket{Endpoint: "http://two.example", AccessKeyID: "a", SecretAccessKey: "b"}}, refusal: "plain HTTP"},
		{request: wire.Backup{To: "/var/copy", Bucket: apart.Backup}, refusal: "only for an s3://"},
		{config: virtual, request: wire.Backup{To: url}, want: Storage{URL: url, Bucket: wire.Bucket{Endpoint: "https://one.example", VirtualHostedStyleRequest: virtual.Storage.VirtualHostedStyleRequest}}},
		{request: wire.Backup{To: url, Bucket: wire.Bucket{SSEKMSKeyID: "key"}}, refusal: "SEARCH_BACKUP_AWS_SERVER_SIDE_ENCRYPTION"},
		{request: wire.Backup{To: "copy"}, refusal: "absolute"},
	} {
		got, err := c.config.Destination(c.request)
		if got != c.want || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %+v, %v; want %+v, %q", c.request, got, err, c.want, c.refusal)
		}
	}
}
