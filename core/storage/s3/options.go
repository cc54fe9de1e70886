package s3

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// Options say where a Store is and how to reach it.
type Options struct {
	// URL is s3://bucket or s3://bucket/prefix. The bucket must exist.
	URL string
	// Endpoint is the store's address, such as https://host:9000. The default is
	// AWS_ENDPOINT_URL_S3, then AWS_ENDPOINT_URL, then AWS itself.
	Endpoint string
	// Region defaults to AWS_REGION, then AWS_DEFAULT_REGION. Failing those, AWS
	// is asked where the bucket is, and any other store is given us-east-1.
	Region string
	// AccessKeyID and SecretAccessKey go together, and temporary ones with a
	// SessionToken. Without them the usual AWS credential chain is used.
	AccessKeyID, SecretAccessKey, SessionToken string
	// AllowHTTP permits an http:// endpoint, to which data travels unencrypted.
	AllowHTTP bool
	// VirtualHosted says whether the bucket's name goes before the endpoint's host, or in
	// the path. If true, the endpoint may have the name already. If nil, the name goes in
	// the host only for stores that are known to take it there, such as AWS.
	VirtualHosted *bool
	// Encryption is the server-side encryption of new objects.
	Encryption Encryption
	// Proxy is a URL that replaces HTTPS_PROXY and HTTP_PROXY. ProxyExcludes then replaces
	// NO_PROXY, and has its form. No proxy is used for a loopback address.
	Proxy, ProxyExcludes string
	// Authorities, unless nil, replace the system's.
	Authorities *x509.CertPool
	// Timeout ends a request that moves no byte for this long, and no retry
	// starts later than this after the first failure. The default is 30 s, since
	// SeaweedFS can keep a racing create waiting for 20 s.
	Timeout time.Duration
}

const defaultTimeout = 30 * time.Second

// A location is where the objects are.
type location struct {
	endpoint *url.URL
	region   string
	bucket   string
	prefix   string // empty, or ending in "/"

	addressing minio.BucketLookupType
	dualStack  bool
}

func (o Options) location() (p location, err error) {
	if o.Timeout < 0 {
		return p, fmt.Errorf("the storage timeout %v is negative", o.Timeout)
	}
	if p.bucket, p.prefix, err = parseURL(o.URL); err != nil {
		return p, err
	}
	endpoint := cmp.Or(o.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	if p.endpoint, err = parseEndpoint(endpoint, o.AllowHTTP); err != nil {
		return p, err
	}
	if err := p.setAddressing(o.VirtualHosted); err != nil {
		return p, err
	}
	// The library would always use AWS's dual-stack names, which a closed network may not reach.
	p.dualStack = strings.Contains(p.endpoint.Host, ".dualstack.") || strings.EqualFold(os.Getenv("AWS_USE_DUALSTACK_ENDPOINT"), "true")
	p.region = cmp.Or(o.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	named := s3utils.GetRegionFromURL(*p.endpoint)
	switch {
	case !s3utils.IsAmazonEndpoint(*p.endpoint):
		p.region = cmp.Or(p.region, "us-east-1")
	case named != "" && o.Region != "" && named != o.Region:
		return p, fmt.Errorf("the storage endpoint %s is in the region %s, but the region is set to %s: change one of them", p.endpoint, named, o.Region)
	default:
		p.region = cmp.Or(named, p.region)
	}
	return p, nil
}

func (p *location) setAddressing(virtualHosted *bool) error {
	switch {
	case virtualHosted == nil:
		p.addressing = minio.BucketLookupAuto
	case !*virtualHosted:
		p.addressing = minio.BucketLookupPath
	case net.ParseIP(p.endpoint.Hostname()) != nil:
		return fmt.Errorf("a bucket's name cannot go before the address in %s: give the endpoint by name, or unset SEARCH_STORAGE_AWS_VIRTUAL_HOSTED_STYLE_REQUEST", p.endpoint)
	default:
		// LanceDB wants the bucket's name in such an endpoint, and the library adds it again.
		p.addressing, p.endpoint.Host = minio.BucketLookupDNS, strings.TrimPrefix(p.endpoint.Host, p.bucket+".")
	}
	return nil
}

// parseURL and parseEndpoint repeat nothing that may hold a secret.
func parseURL(text string) (bucket, prefix string, err error) {
	scheme, rest, _ := strings.Cut(text, "://")
	bucket, prefix, _ = strings.Cut(rest, "/")
	switch {
	case strings.Contains(text, "@") && strings.Contains(rest, ":"):
		return "", "", errors.New("the storage URL holds credentials: give them as the access key id and the secret access key")
	case strings.ContainsAny(text, "?#"):
		return "", "", errors.New("the storage URL takes no query or fragment: write s3://bucket/prefix")
	case !strings.EqualFold(scheme, "s3"):
		return "", "", fmt.Errorf("%w in the storage URL %q: write s3://bucket/prefix, and give the store's address as the endpoint", ErrScheme, text)
	}
	if err := s3utils.CheckValidBucketName(bucket); err != nil || strings.Contains(bucket, ":") {
		return "", "", fmt.Errorf("%q in the storage URL is not a bucket's name: write s3://bucket/prefix, and give the store's address as the endpoint", bucket)
	}
	if prefix == "" {
		return bucket, "", nil
	}
	prefix = strings.TrimSuffix(prefix, "/")
	for element := range strings.SplitSeq(prefix, "/") {
		if element == "" || element == "." || element == ".." {
			return "", "", fmt.Errorf(`the prefix in the storage URL %q has an empty, "." or ".." element: remove it`, text)
		}
	}
	return bucket, prefix + "/", nil
}

func parseEndpoint(text string, allowHTTP bool) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	switch {
	case strings.Contains(text, "@"):
		return nil, errors.New("the storage endpoint holds credentials: give them as the access key id and the secret access key")
	case err != nil || u.Host == "" || strings.ContainsAny(text, "?#"):
		return nil, errors.New("the storage endpoint is not an address such as https://host:9000")
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("%w in the storage endpoint %q: write https://host", ErrScheme, text)
	case strings.Trim(u.Path, "/") != "":
		return nil, fmt.Errorf("the storage endpoint %q has a path: the bucket and prefix belong in the storage URL", text)
	case u.Scheme == "http" && !allowHTTP:
		return nil, fmt.Errorf("%w for the storage endpoint %s: use https, or set SEARCH_STORAGE_ALLOW_HTTP=true", ErrPlainHTTP, text)
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host)}, nil
}
