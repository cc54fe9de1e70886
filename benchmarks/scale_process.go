package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"
)

const scaleToken = "benchmark-benchmark-benchmark-token"

// A process is a run of the binary whose memory is sampled.
type process struct {
	cmd    *exec.Cmd
	stderr bytes.Buffer
	peakKB atomic.Int64
	ended  chan struct{}
}

// newProcess prepares a run in home, which holds its searchd.toml and its storage.
// Homes in one folder share a cache of compiled plugins.
func newProcess(binary, home string, threads int, args ...string) *process {
	p := &process{cmd: exec.Command(binary, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stderr = home, &p.stderr
	p.cmd.Env = []string{"HOME=" + filepath.Dir(home), "SEARCH_TOKEN=" + scaleToken, fmt.Sprint("GOMAXPROCS=", threads)}
	return p
}

func (p *process) start() error {
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		for tick := time.Tick(50 * time.Millisecond); ; {
			// Anonymous memory is the heap with all its slack, and no mapped segment.
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
			_, rest, _ := strings.Cut(string(status), "RssAnon:")
			var kB int64
			if _, err := fmt.Sscan(rest, &kB); err == nil && kB > p.peakKB.Load() {
				p.peakKB.Store(kB)
			}
			select {
			case <-tick:
			case <-p.ended:
				return
			}
		}
	}()
	return nil
}

func (p *process) wait() error {
	defer close(p.ended)
	if err := p.cmd.Wait(); err != nil {
		return fmt.Errorf("%s: %w\n%s", p.cmd, err, &p.stderr)
	}
	return nil
}

// peakMB returns the most memory seen since the last call, or zero without /proc.
func (p *process) peakMB() float64 { return float64(p.peakKB.Swap(0)) * 1024 / 1e6 }

// A server is searchd serve on loopback, with a client for its default scope.
type server struct {
	*process
	client fasthttp.HostClient
}

func startServer(binary, home string, threads int) (*server, error) {
	s := &server{process: newProcess(binary, home, threads, "serve", "--listen", "127.0.0.1:0")}
	stdout, err := s.cmd.StdoutPipe()
	if err == nil {
		err = s.start()
	}
	if err != nil {
		return nil, err
	}
	firstLine, _ := bufio.NewReader(stdout).ReadString('\n')
	address, ok := strings.CutPrefix(strings.TrimSpace(firstLine), "Listening on http://")
	if !ok {
		return nil, errors.Join(fmt.Errorf("the server began with %q", firstLine), s.stop())
	}
	s.client.Addr, s.client.ReadTimeout = address, time.Minute
	return s, nil
}

func (s *server) stop() error {
	return errors.Join(s.cmd.Process.Signal(syscall.SIGTERM), s.wait())
}

// post returns how long a request took. It fails unless the answer holds want.
func (s *server) post(route string, body []byte, want string) (time.Duration, error) {
	return s.exchange(route, body, func(answer []byte) error {
		if !bytes.Contains(answer, []byte(want)) {
			return fmt.Errorf("%s %s: no %s in %.300s", route, body, want, answer)
		}
		return nil
	})
}

// exchange returns how long a request took, and passes a successful answer to read,
// which must not keep it.
func (s *server) exchange(route string, body []byte, read func(answer []byte) error) (time.Duration, error) {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.SetRequestURI("http://" + s.client.Addr + "/v1/default/" + route)
	request.Header.SetMethod(fasthttp.MethodPost)
	request.Header.SetContentType("application/json")
	request.Header.Set(fasthttp.HeaderAuthorization, "Bearer "+scaleToken)
	request.SetBodyRaw(body)
	start := time.Now()
	err := s.client.Do(request, response)
	took := time.Since(start)
	if err == nil && response.StatusCode() != fasthttp.StatusOK {
		err = fmt.Errorf("%s %s: status %d: %.300s", route, body, response.StatusCode(), response.Body())
	}
	if err == nil {
		err = read(response.Body())
	}
	return took, err
}
