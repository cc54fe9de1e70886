package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// roleTimeout bounds a request for a role's credentials. Outside AWS, nothing
// answers it.
const roleTimeout = 3 * time.Second

func (o Options) credentials() (*credentials.Credentials, error) {
	switch {
	case o.AccessKeyID != "" && o.SecretAccessKey != "":
		return credentials.NewStaticV4(o.AccessKeyID, o.SecretAccessKey, o.SessionToken), nil
	case o.AccessKeyID != "" || o.SecretAccessKey != "" || o.SessionToken != "":
		return nil, fmt.Errorf("%w: set both the access key id and the secret access key, or neither", ErrNoCredentials)
	}
	c := &chain{timeout: cmp.Or(o.Timeout, defaultTimeout), providers: []namedProvider{{"the environment", &credentials.EnvAWS{}}}}
	if profile := os.Getenv("AWS_PROFILE"); profile != "" {
		// Falling back to a role would act under another identity than the one that was named.
		c.providers = append(c.providers, namedProvider{fmt.Sprintf("the AWS profile %q", profile), &credentials.FileAWSCredentials{}})
		return credentials.New(c), nil
	}
	c.providers = append(c.providers, namedProvider{"the default AWS profile", &credentials.FileAWSCredentials{}})
	role := &credentials.IAM{Client: &http.Client{Timeout: roleTimeout, Transport: &http.Transport{DisableKeepAlives: true}}}
	switch {
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		role.Client = &http.Client{Timeout: defaultTimeout} // This one crosses the internet, perhaps by a proxy.
		c.providers = append(c.providers, namedProvider{"the web identity", role})
	case cmp.Or(os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != "":
		c.providers = append(c.providers, namedProvider{"the container's role", role})
	case !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true"):
		role.Endpoint = os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")
		c.providers = append(c.providers, namedProvider{"the instance's role", role})
	}
	return credentials.New(c), nil
}

// A chain takes credentials from the first provider that has any. The library's
// own would go on unsigned, and so report missing credentials as refused ones.
type chain struct {
	providers []namedProvider
	timeout   time.Duration
	current   credentials.Provider
	// pending has the outcome of a search that may have outlasted its caller.
	pending chan searchResult
	// due is one deadline for all callers, so that queued ones do not each wait a full timeout.
	due time.Time
}

type searchResult struct {
	value credentials.Value
	from  credentials.Provider
	err   error
}

type namedProvider struct {
	name string
	credentials.Provider
}

// RetrieveWithCredContext waits only so long, as the library gives a profile's
// credential_process no deadline.
func (c *chain) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	c.current = nil
	if c.pending == nil {
		pending := make(chan searchResult, 1)
		c.pending, c.due = pending, time.Now().Add(c.timeout)
		go func() { pending <- c.search(cc) }()
	}
	select {
	case f := <-c.pending:
		c.current, c.pending = f.from, nil
		return f.value, f.err
	case <-time.After(max(time.Until(c.due), time.Millisecond)):
		return credentials.Value{}, fmt.Errorf("%w: the AWS profile or role gave no answer for %v", ErrNoCredentials, c.timeout)
	}
}

func (c *chain) search(cc *credentials.CredContext) searchResult {
	var tried []string
	for _, l := range c.providers {
		value, err := l.RetrieveWithCredContext(cc)
		switch {
		case err == nil && value.AccessKeyID != "" && value.SecretAccessKey != "":
			return searchResult{value: value, from: l.Provider}
		case err == nil || errors.Is(err, fs.ErrNotExist):
			tried = append(tried, l.name)
		default:
			tried = append(tried, fmt.Sprintf("%s (%v)", l.name, err))
		}
	}
	return searchResult{err: fmt.Errorf("%w in %s: set SEARCH_STORAGE_AWS_ACCESS_KEY_ID and SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY",
		ErrNoCredentials, strings.Join(tried, " or "))}
}

func (c *chain) Retrieve() (credentials.Value, error) { return c.RetrieveWithCredContext(nil) }

func (c *chain) IsExpired() bool { return c.current == nil || c.current.IsExpired() }
