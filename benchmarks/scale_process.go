package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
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
	// residentKB is the most that was ever resident, with mapped files.
	residentKB atomic.Int64
	ended      chan struct{}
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
			_, rest, _ = strings.Cut(string(status), "VmHWM:")
			if _, err := fmt.Sscan(rest, &kB); err == nil {
				p.residentKB.Store(kB)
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
	// received counts the bytes of all answers, with their headers.
	received atomic.Int64
}

// startServer returns once the server listens. It gets the variables in env besides its usual ones.
func startServer(binary, home string, threads int, env ...string) (*server, error) {
	p := newProcess(binary, home, threads, "serve", "--listen", "127.0.0.1:0")
	p.cmd.Env = append(p.cmd.Env, env...)
	return p.startServing()
}

func (p *process) startServing() (*server, error) {
	s := &server{process: p}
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
	s.client.Dial = func(address string) (net.Conn, error) {
		conn, err := net.Dial("tcp", address)
		return countedConn{conn, &s.received}, err
	}
	return s, nil
}

// A countedConn adds up the bytes that are read from it.
type countedConn struct {
	net.Conn
	total *atomic.Int64
}

func (c countedConn) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	c.total.Add(int64(n))
	return n, err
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
	return s.send(fasthttp.MethodPost, "/v1/default/"+route, body, read)
}

// send is exchange for any method and path.
func (s *server) send(method, path string, body []byte, read func(answer []byte) error) (time.Duration, error) {
	return s.sendAs("application/json", method, path, body, read)
}

// sendAs is send for any type of body.
func (s *server) sendAs(contentType, method, path string, body []byte, read func(answer []byte) error) (time.Duration, error) {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.SetRequestURI("http://" + s.client.Addr + path)
	request.Header.SetMethod(method)
	request.Header.SetContentType(contentType)
	request.Header.Set(fasthttp.HeaderAuthorization, "Bearer "+scaleToken)
	request.SetBodyRaw(body)
	start := time.Now()
	err := s.client.Do(request, response)
	took := time.Since(start)
	if err == nil && response.StatusCode()/100 != 2 {
		err = fmt.Errorf("%s %.300s: status %d: %.300s", path, body, response.StatusCode(), response.Body())
	}
	if err == nil {
		err = read(response.Body())
	}
	return took, err
}
