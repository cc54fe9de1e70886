package testbucket

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"searchd/internal/testkit/testnet"
	"searchd/internal/testkit/testproc"
)

// EndpointVariable names a server that Start has started already, so that
// test binaries can share one.
const EndpointVariable = "SEARCHD_TEST_S3"

const (
	accessKey = "searchd-test"
	secretKey = "searchd-test-secret"
	region    = "us-east-1"
)

// A Server is a SeaweedFS or a MinIO on loopback ports. It ends with this process.
type Server struct {
	Endpoint string
	process  *testproc.Process
}

// Start runs the program weed, and returns once it stores objects.
func Start(weed string) (*Server, error) {
	dir, err := os.MkdirTemp("", "weed")
	if err != nil {
		return nil, err
	}
	identities := fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List", "Tagging"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, accessKey, secretKey)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		return nil, err
	}
	ports, err := testnet.Ports(8)
	if err != nil {
		return nil, err
	}
	args := []string{weed, "server", "-s3", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=2000", "-volume.minFreeSpace=0",
		"-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"}
	for i, role := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", role, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", role, ports[2*i+1]))
	}
	s := &Server{Endpoint: fmt.Sprint("http://127.0.0.1:", ports[0])}
	client, err := (&Bucket{Endpoint: s.Endpoint}).connect()
	if err != nil {
		return nil, err
	}
	s.process, err = testproc.Start(dir, []string{"WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}, args...)
	if err != nil {
		return nil, err
	}
	return s, s.process.Await(func() error { return storeAnObject(client) })
}

// Stop ends the server and removes its data.
func (s *Server) Stop() error { return s.process.Kill() }

func storeAnObject(client *minio.Core) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	bucketErr := client.MakeBucket(ctx, "ready", minio.MakeBucketOptions{}) // An earlier try may have made it.
	if _, err := client.PutObject(ctx, "ready", "ready", strings.NewReader("yes"), 3, "", "", minio.PutObjectOptions{}); err != nil {
		return errors.Join(bucketErr, err)
	}
	return nil
}

func (b *Bucket) connect() (*minio.Core, error) {
	scheme, host, _ := strings.Cut(b.Endpoint, "://")
	return minio.NewCore(host, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""),
		Region: region, MaxRetries: 1, Secure: scheme == "https", Transport: b.transport()})
}

func (b *Bucket) transport() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 128, IdleConnTimeout: time.Minute, DisableCompression: true,
		TLSClientConfig: &tls.Config{RootCAs: b.authorities(), MinVersion: tls.VersionTLS12}}
}
