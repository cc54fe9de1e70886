package testbucket

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testnet"
	"searchd/internal/testkit/testproc"
)

const (
	// MinIODomain is what MinIO takes to follow a bucket's name in a host. It is a reserved
	// name, which only a Proxy that is used as an HTTP proxy leads to.
	MinIODomain = "s3.test"
	// MinIOKey names the one key of MinIO's key service.
	MinIOKey = "test-key"
)

var ownMinIO struct {
	sync.Once
	at Bucket
	// process is kept, since the server ends if that is collected.
	process *testproc.Process
	err     error
}

// NewMinIO is like New, on a MinIO with TLS that it starts for this test binary.
func NewMinIO(t testing.TB) *Bucket {
	t.Helper()
	program := testenv.Program(t, "minio")
	ownMinIO.Do(func() { ownMinIO.process, ownMinIO.err = startMinIO(t, program, &ownMinIO.at) })
	check.NoError(t, ownMinIO.err)
	return new(ownMinIO.at).create(t)
}

func startMinIO(t testing.TB, program string, at *Bucket) (*testproc.Process, error) {
	ports, err := testnet.Ports(1)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "minio")
	if err != nil {
		return nil, err
	}
	address := fmt.Sprint("127.0.0.1:", ports[0])
	at.Endpoint, at.Authority = "https://"+address, testnet.Certify(t, dir)
	client, err := at.connect()
	if err := errors.Join(err, os.Rename(filepath.Join(dir, "cert.pem"), filepath.Join(dir, "public.crt")),
		os.Rename(filepath.Join(dir, "key.pem"), filepath.Join(dir, "private.key"))); err != nil {
		return nil, err
	}
	process, err := testproc.Start(dir, []string{
		"MINIO_ROOT_USER=" + accessKey, "MINIO_ROOT_PASSWORD=" + secretKey, "MINIO_DOMAIN=" + MinIODomain,
		"MINIO_KMS_SECRET_KEY=" + MinIOKey + ":AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=",
		"MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off",
	}, program, "server", "--address", address, "--certs-dir", dir, filepath.Join(dir, "data"))
	if err != nil {
		return nil, err
	}
	return process, process.Await(func() error {
		if err := storeAnObject(client); err != nil {
			return err
		}
		_, err := at.assumeRole("") // Its token service starts later than its buckets.
		return err
	})
}

// TemporaryKeys returns keys from MinIO's token service that may do only what a policy allows.
func (b *Bucket) TemporaryKeys(t testing.TB, policy string) credentials.Value {
	t.Helper()
	keys, err := b.assumeRole(policy)
	check.NoError(t, err)
	return keys
}

func (b *Bucket) assumeRole(policy string) (credentials.Value, error) {
	client := &http.Client{Transport: b.transport()}
	defer client.CloseIdleConnections()
	role := credentials.STSAssumeRole{Client: client, STSEndpoint: b.Endpoint,
		Options: credentials.STSAssumeRoleOptions{AccessKey: accessKey, SecretKey: secretKey, Location: region, Policy: policy}}
	return role.RetrieveWithCredContext(nil)
}
