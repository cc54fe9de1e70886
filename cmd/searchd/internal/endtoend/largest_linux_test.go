package endtoend

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
)

const (
	// memoryCap is in bytes. atOnce requests are sent together.
	memoryCap = 1_000_000_000
	atOnce    = 64
)

// A cappedServer has the default limits, and the scopes that the largest requests read. It is
// killed if its own memory passes memoryCap, as in a container.
type cappedServer struct {
	*Server
	requests []largeRequest
	peak     atomic.Int64
	// scopes counts those that requests have been given for themselves.
	scopes atomic.Int64
}

func startCapped(t testing.TB) *cappedServer {
	s := &cappedServer{Server: New(t, Options{Config: wordsOnly, Ulimit: fmt.Sprint("-m ", memoryCap>>10)})}
	s.requests = slices.Concat(largestSearches(), largestWrites(t), otherLargeRequests(t.TempDir()))
	s.Start()
	s.enforceCap()
	for scope, body := range map[string]func() []byte{wideScope: wideBody, longScope: longBody, vectorScope: vectorBody} {
		s.mustSend(largeRequest{route: "POST /v1/{scope}/upsert", scope: scope, body: body})
	}
	s.fillShop(shopBatches)
	for i := range limits.JointScopes {
		s.mustSend(largeRequest{route: "POST /v1/{scope}/upsert", scope: smallScope(i), body: asJSON(func() any { return product(i) })})
	}
	return s
}

func (s *Server) fillShop(batches int) {
	for from := 0; from < batches*limits.Ops; from += limits.Ops {
		s.mustSend(largeRequest{route: "POST /v1/{scope}/batch", scope: shopScope, body: asJSON(func() any {
			return batchOf(limits.Ops, func(i int) object { return product(from + i) })
		})})
	}
}

// enforceCap leaves out mapped files, whose pages the kernel takes back before it kills.
func (s *cappedServer) enforceCap() {
	process := s.process.Process
	go func() {
		for range time.Tick(2 * time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
			_, rest, _ := strings.Cut(string(status), "RssAnon:")
			var kibibytes int64
			if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
				return // The process has ended.
			}
			s.peak.Store(max(s.peak.Load(), kibibytes<<10))
			if kibibytes<<10 > memoryCap {
				_ = process.Kill() // The requests then fail.
			}
		}
	}()
}

// sendLarge returns the answer's status and its first bytes.
func (s *Server) sendLarge(token string, r largeRequest) (status int, start []byte, _ error) {
	method, path, _ := strings.Cut(r.route, " ")
	path = strings.NewReplacer("{scope}", r.scope, "{name}", "branch").Replace(path)
	var body []byte
	if r.body != nil {
		body = r.body()
	}
	request, err := http.NewRequest(method, s.URL+path+"?"+r.query, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	answer, err := largeClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer answer.Body.Close()
	start, _ = io.ReadAll(io.LimitReader(answer.Body, 300)) // The next read fails too.
	_, err = io.Copy(io.Discard, answer.Body)
	return answer.StatusCode, start, err
}

var largeClient = http.Client{Timeout: 5 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: atOnce}}

func (s *Server) mustSend(r largeRequest) {
	s.t.Helper()
	status, answer, err := s.sendLarge(Token, r)
	if err != nil || status != http.StatusOK {
		s.t.Fatalf("%s of %s: %d %s %v", r.route, r.scope, status, answer, err)
	}
}

// A tally is what became of some requests.
type tally struct {
	mu       sync.Mutex
	statuses map[int]int
	slowest  time.Duration
	// late names the requests that took more than search_timeout and a second.
	late []string
}

// sendAll sends the requests, atOnce at a time. An answer must be a success, or a refusal
// that names a limit or a state.
func (s *cappedServer) sendAll(t testing.TB, requests []largeRequest) *tally {
	result := &tally{statuses: map[int]int{}}
	for _, r := range requests {
		if r.body != nil {
			r.body() // Building it is no part of the answer's time.
		}
	}
	var next atomic.Int64
	var clients sync.WaitGroup
	for range atOnce {
		clients.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(requests); i = int(next.Add(1)) - 1 {
				r, began := requests[i], time.Now()
				r.scope = cmp.Or(r.scope, fmt.Sprint("own-", s.scopes.Add(1)))
				status, answer, err := s.sendLarge(Token, r)
				if err != nil || !isOrderly(status, string(answer)) {
					t.Errorf("%s, %s: %d %s %v", r.route, r.name, status, answer, err)
				}
				result.mu.Lock()
				result.statuses[status]++
				took := time.Since(began)
				result.slowest = max(result.slowest, took)
				if took > limits.DefaultSearchTimeout+time.Second {
					result.late = append(result.late, fmt.Sprintf("%s, %s: %d after %v", r.route, r.name, status, took))
				}
				result.mu.Unlock()
			}
		})
	}
	clients.Wait()
	return result
}

func isOrderly(status int, answer string) bool {
	switch status {
	case http.StatusOK, http.StatusTooManyRequests, http.StatusConflict:
		return true
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return strings.Contains(answer, "write_memory") || strings.Contains(answer, "MiB on an answer")
	case http.StatusNotFound:
		return strings.Contains(answer, "branch") // Another request has deleted it.
	}
	return status == http.StatusServiceUnavailable && strings.Contains(answer, "search_timeout")
}

func shuffled(seed uint64, requests []largeRequest, times int) []largeRequest {
	all := slices.Repeat(requests, times)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func TestEveryRouteHasALargestRequest(t *testing.T) {
	requests := slices.Concat(largestSearches(), largestWrites(t), otherLargeRequests(""))
	for _, op := range ops.All() {
		route := op.Method + " " + op.Path
		if op.Need != ops.AsNode && !slices.ContainsFunc(requests, func(r largeRequest) bool { return r.route == route }) {
			t.Errorf("%s has none", route)
		}
	}
}

func TestTheLargestRequestsLeaveTheServerUp(t *testing.T) {
	if testing.Short() {
		t.Skip("it sends gigabytes")
	}
	s := startCapped(t)
	result := s.sendAll(t, shuffled(1, s.requests, 1))
	t.Logf("statuses %v, slowest %v, peak %d MB", result.statuses, result.slowest, s.peak.Load()/1e6)
	// The reindex outlasts its request, and its one source rightly takes all of write_memory meanwhile.
	check.Eventually(t, func() error {
		status, err := s.ReindexStatus(t.Context(), longScope)
		if err == nil && status.State == core.ReindexRunning {
			err = fmt.Errorf("the reindex is not done: %+v", status)
		}
		return err
	})
	s.must(s.putName("after"))
	s.must(s.findName("after"))
}

// BenchmarkLargestRequests sends each of the largest requests 64 times at once, and then
// all of them mixed, to one server.
func BenchmarkLargestRequests(b *testing.B) {
	s := startCapped(b)
	run := func(name string, requests []largeRequest) {
		b.Run(name, func(b *testing.B) {
			s.peak.Store(0)
			for b.Loop() {
				result := s.sendAll(b, requests)
				b.ReportMetric(result.slowest.Seconds(), "slowest-s")
				b.ReportMetric(float64(result.statuses[http.StatusOK]), "served")
				b.ReportMetric(float64(result.statuses[http.StatusTooManyRequests]), "shed")
				if len(result.late) > 0 {
					b.Errorf("with a peak of %d MB, these came late:\n%s", s.peak.Load()/1e6, strings.Join(result.late, "\n"))
				}
			}
			b.ReportMetric(float64(s.peak.Load())/1e6, "peak-MB")
		})
	}
	for _, r := range s.requests {
		run(strings.NewReplacer("/v1", "", "/{scope}", "", "/", " ").Replace(r.route)+" "+r.name, slices.Repeat([]largeRequest{r}, atOnce))
	}
	for seed := range uint64(3) {
		run(fmt.Sprint("mixed ", seed+1), shuffled(seed+1, s.requests, 4))
	}
}
