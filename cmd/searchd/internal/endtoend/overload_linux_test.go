package endtoend

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"searchd/core"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
)

// BenchmarkOverload sends 24 bodies of 64 MiB at once, and again at each 429 for half
// a minute, to a server that has 1,000 slow or stalled connections. It reports the
// peak of resident memory, which write_memory's default of 1,024 MiB should bound.
func BenchmarkOverload(b *testing.B) {
	body := largestUpsert(b)
	packed := zstd.EncodeTo(nil, body)
	for b.Loop() {
		s := New(b, Options{Config: wordsOnly})
		s.Start()
		s.must(s.putName("calm"))
		hangUp := s.stall(1000)

		var senders sync.WaitGroup
		var written, shed atomic.Int64
		end := time.Now().Add(30 * time.Second)
		for i := range 24 {
			senders.Go(func() {
				content, coding := body, "identity"
				if i%4 == 0 {
					content, coding = packed, "zstd"
				}
				for time.Now().Before(end) {
					switch status, err := s.send(tenant(i), content, coding); status {
					case http.StatusOK:
						written.Add(1)
						return
					case http.StatusTooManyRequests:
						shed.Add(1)
						time.Sleep(time.Second) // as Retry-After says
					default:
						b.Errorf("got %d, %v", status, err)
						return
					}
				}
			})
		}
		done := make(chan struct{})
		go func() { senders.Wait(); close(done) }()
		slowest := s.watchHealth(done)
		hangUp()
		s.must(s.putName("after"))
		s.must(s.findName("after"))

		b.ReportMetric(s.peakMebibytes(), "peak-MiB")
		b.ReportMetric(1000*slowest.Seconds(), "slowest-healthz-ms")
		b.ReportMetric(float64(written.Load()), "written")
		b.ReportMetric(float64(shed.Load()), "shed")
		s.Kill()
	}
}

// largestUpsert is a body of 64 MiB that is nearly all text.
func largestUpsert(b *testing.B) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var chunks []map[string]string
	for range 4000 {
		var text []byte
		for len(text) < 16<<10 {
			text = fmt.Appendf(text, "word%x ", random.IntN(50_000))
		}
		chunks = append(chunks, map[string]string{"text": string(text)})
	}
	body, err := json.Marshal(map[string]any{"source": "large", "revision": "r", "sections": []any{map[string]any{"id": "s", "chunks": chunks}}})
	if err != nil {
		b.Fatal(err)
	}
	return append(body, bytes.Repeat([]byte(" "), limits.Body-len(body))...)
}

// send reads the answer only once it has sent everything, as many clients do.
func (s *Server) send(scope string, body []byte, coding string) (status int, _ error) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	head := fmt.Appendf(nil, "POST /v1/%s/upsert HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n", scope, Token, coding, len(body))
	if _, err := (&net.Buffers{head, body}).WriteTo(conn); err != nil {
		return 0, err
	}
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0, err
	}
	return answer.StatusCode, answer.Body.Close()
}

// stall opens connections that stop at each stage of a request. Every other round
// of them goes on at a byte a second.
func (s *Server) stall(count int) (hangUp func()) {
	const head = "POST /v1/calm/search HTTP/1.1\r\nHost: test\r\n"
	const signed = head + "Authorization: Bearer " + Token + "\r\n"
	starts := []string{
		"",
		head + "Cookie: " + strings.Repeat("x", 15<<10),
		head + "Content-Length: 67108864\r\n\r\n" + strings.Repeat(" ", 100<<10),
		signed + "Content-Length: 1048576\r\n\r\n" + strings.Repeat(" ", 1000<<10),
		signed + "Transfer-Encoding: chunked\r\n\r\nfffff\r\n" + strings.Repeat(" ", 60<<10),
	}
	var clients sync.WaitGroup
	stop := make(chan struct{})
	for i := range count {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		s.must(err)
		_, _ = conn.Write([]byte(starts[i%len(starts)])) // The server may refuse it first.
		clients.Go(func() {
			defer conn.Close()
			for {
				select {
				case <-stop:
					return
				case <-time.After(time.Second):
					if i/len(starts)%2 == 0 {
						_, _ = conn.Write([]byte("x"))
					}
				}
			}
		})
	}
	return func() { close(stop); clients.Wait() }
}

// watchHealth asks for /healthz on new connections, and searches, until done.
func (s *Server) watchHealth(done <-chan struct{}) (slowest time.Duration) {
	client := http.Client{Timeout: check.HangTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	for {
		began := time.Now()
		answer, err := client.Get(s.URL + "/healthz")
		s.must(err)
		s.must(answer.Body.Close())
		slowest = max(slowest, time.Since(began))
		if answer.StatusCode != http.StatusOK {
			s.t.Errorf("/healthz gave %d", answer.StatusCode)
		}
		_, err = s.Search(s.t.Context(), "calm", core.Query{Q: "tea"})
		s.must(err)
		select {
		case <-done:
			return slowest
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *Server) peakMebibytes() (peak float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	s.must(err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &peak)
	s.must(err)
	return peak / 1024
}
