// Package bucket runs one bucket of SeaweedFS on loopback, and a proxy that delays and logs its requests.
package bucket

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"searchd/internal/testkit/testproc"
)

const (
	name      = "bench"
	accessKey = "searchd-bench"
	secretKey = "searchd-bench-secret"

	// searchd signs its requests, as it would anywhere. Uploads are anonymous, and so need no S3 client.
	identities = `{"identities": [{"name": "anonymous", "actions": ["Admin", "Read", "Write", "List"]},
		{"name": "searchd", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "` + accessKey + `", "secretKey": "` + secretKey + `"}]}]}`
)

// A Bucket is a running SeaweedFS. It ends with this process at the latest.
type Bucket struct {
	address string
	process *testproc.Process
}

// Start runs the program weed in a new folder under parent, and returns once it stores objects.
func Start(parent string) (*Bucket, error) {
	weed, err := exec.LookPath("weed")
	if err != nil {
		return nil, fmt.Errorf("SeaweedFS is needed: %w", err)
	}
	dir, err := os.MkdirTemp(parent, "weed-")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		return nil, err
	}
	roles := []string{"s3", "master", "volume", "filer"}
	ports, err := freePorts(2 * len(roles))
	if err != nil {
		return nil, err
	}
	command := []string{weed, "server", "-s3", "-s3.config=s3.json", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.minFreeSpace=0",
		"-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"}
	for i, role := range roles {
		command = append(command, fmt.Sprintf("-%s.port=%d", role, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", role, ports[2*i+1]))
	}
	b := &Bucket{address: fmt.Sprint("127.0.0.1:", ports[0])}
	if b.process, err = testproc.Start(dir, nil, command...); err != nil {
		return nil, err
	}
	return b, b.process.Await(func() error {
		_ = b.put("", http.NoBody, 0) // An earlier try may have made the bucket, and the next request tells.
		return b.put("ready", strings.NewReader("yes"), 3)
	})
}

// freePorts has the system pick ports. They are held together, so that they differ.
func freePorts(count int) (ports []int, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

// Stop ends the server and removes its data.
func (b *Bucket) Stop() error { return b.process.Kill() }

// Upload stores the file at path under a key.
func (b *Bucket) Upload(key, path string, size int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return b.put(key, file, size)
}

func (b *Bucket) put(key string, body io.Reader, size int64) error {
	request, err := http.NewRequest(http.MethodPut, "http://"+b.address+"/"+name+"/"+key, body)
	if err != nil {
		return err
	}
	request.ContentLength = size
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("uploading %q: %s", key, answer.Status)
	}
	return nil
}
