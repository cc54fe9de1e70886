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

// credentials returns the keys of the options, or else those of the AWS credential chain.
func (s *Store) credentials(o Options) (*credentials.Credentials, error) {
	switch {
	case o.AccessKeyID != "" && o.SecretAccessKey != "":
		return credentials.NewStaticV4(o.AccessKeyID, o.SecretAccessKey, o.SessionToken), nil
	case o.AccessKeyID != "" || o.SecretAccessKey != "" || o.SessionToken != "":
		return nil, fmt.Errorf("%w: set both the access key id and the secret access key, or neither", ErrNoCredentials)
	}
	// Unlike a machine's own role, the token service is across the internet, perhaps by a proxy.
	files := profiles{sts: &http.Client{Timeout: defaultTimeout, Transport: s.transport.Transport}, region: s.region}
	profile := os.Getenv("AWS_PROFILE")
	sources := chain{
		{"the environment", new(credentials.EnvAWS).RetrieveWithCredContext},
		{"the default AWS profile", func(cc *credentials.CredContext) (credentials.Value, error) {
			return files.retrieve(cc, cmp.Or(profile, "default"))
		}},
	}
	if profile != "" {
		// Falling back to a role would act under another identity than the one that was named.
		sources[1].name = fmt.Sprintf("the AWS profile %q", profile)
	} else if role, ok := machineRole(files.sts); ok {
		sources = append(sources, role)
	}
	return credentials.New(&renewer{sources: sources, timeout: s.timeout, now: func() time.Time { return s.now() }}), nil
}

// machineRole returns the source of the role that the process runs under, if it may have one.
func machineRole(sts *http.Client) (source, bool) {
	role := &credentials.IAM{Client: &http.Client{Timeout: roleTimeout, Transport: &http.Transport{DisableKeepAlives: true}}}
	switch {
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		role.Client, role.Endpoint = sts, os.Getenv("AWS_ENDPOINT_URL_STS")
		return source{"the web identity", role.RetrieveWithCredContext}, true
	case cmp.Or(os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != "":
		return source{"the container's role", role.RetrieveWithCredContext}, true
	case !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true"):
		role.Endpoint = os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")
		return source{"the instance's role", role.RetrieveWithCredContext}, true
	}
	return source{}, false
}

// A source is one place that may have credentials.
type source struct {
	name     string
	retrieve func(*credentials.CredContext) (credentials.Value, error)
}

// A chain takes credentials from the first source that has any. The library's
// own would go on unsigned, and so report missing credentials as refused ones.
type chain []source

func (c chain) search(cc *credentials.CredContext) (credentials.Value, error) {
	var tried []string
	for _, s := range c {
		value, err := s.retrieve(cc)
		switch {
		case err == nil && hasKeys(value):
			return value, nil
		case errors.As(err, new(roleError)):
			return credentials.Value{}, fmt.Errorf("%w: %s %s", ErrNoCredentials, s.name, err.Error())
		case err == nil || errors.Is(err, fs.ErrNotExist):
			tried = append(tried, s.name)
		default:
			tried = append(tried, fmt.Sprintf("%s (%v)", s.name, err))
		}
	}
	return credentials.Value{}, fmt.Errorf("%w in %s: set SEARCH_STORAGE_AWS_ACCESS_KEY_ID and SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY",
		ErrNoCredentials, strings.Join(tried, " or "))
}

func hasKeys(v credentials.Value) bool { return v.AccessKeyID != "" && v.SecretAccessKey != "" }
