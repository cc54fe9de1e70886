package testbucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"searchd/internal/testkit/testnet"
)

// EndpointVariable names a server that Start has started already, so that
// test binaries can share one.
const EndpointVariable = "SEARCHD_TEST_S3"

const (
	accessKey = "searchd-test"
	secretKey = "searchd-test-secret"
	region    = "us-east-1"
)

// keeper runs the server until its own input closes, which happens however the
// process that started it ends.
const keeper = `dir=$1; shift; trap '' INT; "$@" >"$dir/log" 2>&1 & read -r _; kill -9 $!; wait; rm -rf "$dir"`

// A Server is a SeaweedFS on loopback ports. It ends with this process.
type Server struct {
	Endpoint string
	keeper   *exec.Cmd
	input    io.Closer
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
	args := []string{"-c", keeper, "sh", dir, weed, "server", "-s3", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=2000", "-volume.minFreeSpace=0",
		"-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"}
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
	}
	s := &Server{Endpoint: fmt.Sprint("http://127.0.0.1:", ports[0]), keeper: exec.Command("sh", args...)}
	s.keeper.Dir = dir
	s.keeper.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}
	if s.input, err = s.keeper.StdinPipe(); err != nil {
		return nil, err
	}
	if err := s.keeper.Start(); err != nil {
		return nil, err
	}
	if err := s.await(); err != nil {
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		return nil, errors.Join(fmt.Errorf("SeaweedFS did not start: %w\n%s", err, log[max(0, len(log)-4000):]), s.Stop())
	}
	return s, nil
}

// Stop ends the server and removes its data.
func (s *Server) Stop() error { return errors.Join(s.input.Close(), s.keeper.Wait()) }

func (s *Server) await() error {
	client, err := connect(s.Endpoint)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for {
		made := client.MakeBucket(ctx, "ready", minio.MakeBucketOptions{})
		_, err := client.PutObject(ctx, "ready", "ready", strings.NewReader("yes"), 3, "", "", minio.PutObjectOptions{})
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(made, err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func connect(endpoint string) (*minio.Core, error) {
	return minio.NewCore(strings.TrimPrefix(endpoint, "http://"),
		&minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: region, MaxRetries: 1})
}
