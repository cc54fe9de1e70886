package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core/storage/s3"
)

// These start the variables that say how to reach a bucket.
const (
	storagePrefix = "SEARCH_STORAGE_"
	backupPrefix  = "SEARCH_BACKUP_"
)

// Storage is the [storage] table, with the SEARCH_STORAGE_ variables.
type Storage struct {
	// URL is s3://bucket/prefix, plugin://name/prefix, or the path of a directory,
	// absolute or from the working directory.
	URL string

	// Bucket says how to reach s3://. What is empty is left to the AWS defaults.
	wire.Bucket
}

// Proxy replaces HTTPS_PROXY and NO_PROXY for buckets, if it has a URL.
type Proxy struct{ URL, Excludes string }

// BucketOptions returns what opens the storage or a backup's destination, if that is a bucket.
func (c *Config) BucketOptions(s Storage) s3.Options {
	return s3.Options{
		URL: s.URL, Endpoint: s.Endpoint, Region: s.Region, AllowHTTP: s.AllowHTTP, VirtualHosted: s.VirtualHostedStyleRequest,
		AccessKeyID: s.AccessKeyID, SecretAccessKey: s.SecretAccessKey, SessionToken: s.SessionToken, Encryption: s.encryption(),
		Proxy: c.Proxy.URL, ProxyExcludes: c.Proxy.Excludes, Authorities: c.ServiceAuthorities(),
	}
}

func (s Storage) encryption() s3.Encryption {
	return s3.Encryption{Kind: s.ServerSideEncryption, KMSKeyID: s.SSEKMSKeyID, BucketKey: s.SSEBucketKeyEnabled, CustomerKey: s.SSECustomerKeyBase64}
}

// Remote reports whether the storage is not a directory, and so needs a cache.
// A path has been cleaned, so it never holds two slashes in a row.
func (s Storage) Remote() bool { return strings.Contains(s.URL, "://") }

// Plugin returns the name and the prefix of a plugin:// URL, and whether the storage is one.
func (s Storage) Plugin() (name, prefix string, ok bool) {
	rest, ok := strings.CutPrefix(s.URL, "plugin://")
	name, prefix, _ = strings.Cut(rest, "/")
	return name, prefix, ok
}

const leastCacheMax = 1_000_000

// Cache is the [cache] table.
type Cache struct {
	Dir string
	// Max is 0 for no cap.
	Max    int64
	Evict  bool
	Budget int64
	Idle   time.Duration
}

// Home is the directory that one process holds while it uses the storage: the
// storage itself, or the cache of a remote one.
func (c *Config) Home() string {
	if c.Storage.Remote() {
		return c.Cache.Dir
	}
	return c.Storage.URL
}

func (l *loader) storageURL(text string) (string, error) {
	// No message quotes more than the scheme: the rest may hold a password.
	scheme, rest, isURL := strings.Cut(text, "://")
	switch lower := strings.ToLower(scheme); {
	case !isURL && strings.HasPrefix(lower, "s3:"):
		return "", errors.New(`a bucket is written s3://bucket/prefix; start a directory of this name with "./"`)
	case !isURL && strings.HasPrefix(lower, "plugin:"),
		isURL && lower == "plugin" && (rest == "" || rest[0] == '/' || strings.ContainsAny(rest, "@?#")):
		return "", errors.New("a storage plugin is written plugin://name/prefix, with no user or query; its settings go in [plugins.name]")
	case !isURL:
		return l.path(text)
	case lower == "s3" && strings.ContainsAny(rest, "@?#"):
		return "", errors.New("a bucket is written s3://bucket/prefix, with no user or query; set the SEARCH_STORAGE_AWS_ variables for those")
	case lower == "s3" || lower == "plugin":
		return lower + "://" + strings.TrimRight(rest, "/"), nil
	case lower != "file":
		return "", fmt.Errorf("storage of the kind %s is not supported; give s3://bucket/prefix, with any address in SEARCH_STORAGE_AWS_ENDPOINT, plugin://name/prefix, or the path of a directory", wire.Quote(scheme))
	}
	u, err := url.Parse(text)
	if err != nil || u.Host != "" && u.Host != "localhost" || u.RawQuery != "" || u.Fragment != "" {
		return "", errors.New("a file URL looks like file:///var/lib/searchd; or give a plain path")
	}
	return l.path(u.Path)
}

func parseEndpoint(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", errors.New("must be an http or https URL with no user or query, such as https://s3.example.com")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// parseProxy quotes nothing, since the URL may hold a password.
func parseProxy(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return "", errors.New("must be an http, https or socks5 URL, such as http://proxy.example.com:3128")
	}
	return text, nil
}

// parseWord takes a region or a credential, which it never quotes.
func parseWord(text string) (string, error) {
	if strings.TrimSpace(text) != text || strings.ContainsAny(text, "\r\n") {
		return "", errors.New("has a line break, or a space at one end; remove it")
	}
	return text, nil
}

// parseBool takes the words that Go and LanceDB do.
func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "1", "yes", "y", "on":
		return true, nil
	case "false", "f", "0", "no", "n", "off":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", wire.Quote(text))
}

// checkStorage refuses settings that contradict each other. Those of a bucket,
// beside a directory, most likely mean that the bucket was left out, and that
// writes would go to a disk that nobody keeps. Only a flag says otherwise.
func (c *Config) checkStorage(flags Flags) error {
	const noBucket = "%s, but the storage is the directory %s; set SEARCH_STORAGE to s3://bucket/prefix, or remove that setting"
	name, _, isPlugin := c.Storage.Plugin()
	switch s := c.Storage; {
	case isPlugin && flags.Storage == "" && s != Storage{URL: s.URL}:
		return fmt.Errorf("a SEARCH_STORAGE_ variable describes a bucket, but the storage is the plugin %s; remove that setting", wire.Quote(name))
	case isPlugin:
	case !s.Remote() && flags.Storage != "":
	case !s.Remote() && s != Storage{URL: s.URL}:
		return fmt.Errorf(noBucket, "a SEARCH_STORAGE_ variable describes a bucket", s.URL)
	case !s.Remote() && c.Cache.Evict:
		return fmt.Errorf(noBucket, "cache.evict needs a bucket to fetch scopes from", s.URL)
	case !s.Remote() && c.Cache.Max > 0:
		return fmt.Errorf(noBucket, "cache.max needs a bucket to fetch blocks from", s.URL)
	case c.Cache.Max > 0 && c.Cache.Max < leastCacheMax:
		return errors.New(`cache.max is too small for the blocks of one search; set at least "1MB", or "0B" for no cap`)
	case (s.AccessKeyID == "") != (s.SecretAccessKey == ""):
		return errors.New("only one of SEARCH_STORAGE_AWS_ACCESS_KEY_ID and SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY is set; set both, or neither to use the AWS credential chain")
	case s.SessionToken != "" && s.AccessKeyID == "":
		return errors.New("SEARCH_STORAGE_AWS_SESSION_TOKEN is set without its keys; set SEARCH_STORAGE_AWS_ACCESS_KEY_ID and SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY too")
	case c.Proxy.URL == "" && c.Proxy.Excludes != "":
		return errors.New("SEARCH_STORAGE_PROXY_EXCLUDES is set without SEARCH_STORAGE_PROXY_URL; set that too, or use NO_PROXY")
	case strings.HasPrefix(s.Endpoint, "http:") && !s.AllowHTTP:
		return errors.New("SEARCH_STORAGE_AWS_ENDPOINT is plain HTTP, which is not allowed; use https, or set SEARCH_STORAGE_ALLOW_HTTP=true")
	default:
		return s.encryption().Check()
	}
	return nil
}

// ParseDestination reads a backup's destination as a user types it, and makes a
// directory's path absolute.
func ParseDestination(text string) (string, error) {
	if text == "" {
		return "", errors.New("the destination is empty; give a directory, s3://bucket/prefix or plugin://name/prefix")
	}
	url, err := (&loader{dir: "."}).storageURL(text)
	if err != nil || (Storage{URL: url}).Remote() {
		return url, err
	}
	return filepath.Abs(url)
}

// Destination returns the storage that a backup asks for. A bucket is reached as
// the request says, else as the SEARCH_BACKUP_ variables do, else as the storage is.
func (c *Config) Destination(b wire.Backup) (Storage, error) {
	url, err := ParseDestination(b.To)
	switch {
	case err != nil:
		return Storage{}, fmt.Errorf("to: %w", err)
	case !strings.Contains(b.To, "://") && !filepath.IsAbs(b.To):
		return Storage{}, errors.New("to: a directory's path must be absolute")
	case !strings.HasPrefix(url, "s3://") && b.Bucket != wire.Bucket{}:
		return Storage{}, errors.New("bucket: is only for an s3:// destination")
	case !strings.HasPrefix(url, "s3://"):
		return Storage{URL: url}, nil
	}
	own := cmp.Or(c.Backup, c.Storage.Bucket)
	use := cmp.Or(b.Bucket, own)
	switch {
	case (use.AccessKeyID == "") != (use.SecretAccessKey == ""):
		return Storage{}, errors.New("the destination has only one of an access key id and a secret access key; set both SEARCH_BACKUP_AWS_ACCESS_KEY_ID and SEARCH_BACKUP_AWS_SECRET_ACCESS_KEY")
	case use.AccessKeyID == "" && use.Endpoint != "" && use.Endpoint != own.Endpoint:
		// The server's own role must sign for no address that a caller picks.
		return Storage{}, errors.New("an endpoint other than the server's needs credentials of its own; set SEARCH_BACKUP_AWS_ACCESS_KEY_ID and SEARCH_BACKUP_AWS_SECRET_ACCESS_KEY, or start the server with this SEARCH_BACKUP_AWS_ENDPOINT")
	case strings.HasPrefix(use.Endpoint, "http:") && !use.AllowHTTP:
		return Storage{}, errors.New("the destination's endpoint is plain HTTP, which is not allowed; use https, or set SEARCH_BACKUP_ALLOW_HTTP=true")
	}
	if use == c.Storage.Bucket {
		use.Endpoint = c.Storage.endpointForAnyBucket()
	}
	destination := Storage{URL: url, Bucket: use}
	if err := destination.encryption().Check(); err != nil {
		return Storage{}, errors.New(strings.ReplaceAll(err.Error(), storagePrefix, backupPrefix))
	}
	return destination, nil
}

// endpointForAnyBucket returns the endpoint without the storage's own bucket, which a
// virtual host may have in its name.
func (s Storage) endpointForAnyBucket() string {
	if s.VirtualHostedStyleRequest == nil || !*s.VirtualHostedStyleRequest {
		return s.Endpoint
	}
	bucket, _, _ := strings.Cut(strings.TrimPrefix(s.URL, "s3://"), "/")
	return strings.Replace(s.Endpoint, "://"+bucket+".", "://", 1)
}
