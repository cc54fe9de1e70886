package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/check"
)

// compiled spares each test the compiling of the module.
var compiled string

func TestMain(m *testing.M) {
	compiled = check.Must(os.MkdirTemp("", "searchd-openai-"))
	defer os.RemoveAll(compiled)
	m.Run()
}

// A service is a mock endpoint with an embedder of its own.
type service struct {
	core.Embedder
	mu       sync.Mutex
	requests [][]string
}

type answerFunc func(w http.ResponseWriter, inputs []string)

// serve lets change, unless nil, alter the plugin's declaration.
func serve(t *testing.T, answer answerFunc, change func(*host.Plugin)) *service {
	s := new(service)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			t.Error(err)
		}
		s.mu.Lock()
		s.requests = append(s.requests, body.Input)
		s.mu.Unlock()
		answer(w, body.Input)
	}))
	t.Cleanup(server.Close)
	plugin := declare(server.URL, map[string]string{"model": "m", "dimensions": "2"})
	if change != nil {
		change(&plugin)
	}
	s.Embedder = embedders(t, host.Options{CacheDir: compiled, Plugins: map[string]host.Plugin{"it": plugin}})("it")
	return s
}

// sent returns the length of each text as the endpoint embedded it.
func (s *service) sent(t *testing.T, texts ...string) (sizes []int, err error) {
	vectors, err := s.Embed(t.Context(), core.Texts{Items: texts})
	for _, v := range vectors {
		sizes = append(sizes, int(math.Round(float64(v[0]/v[1]))))
	}
	return sizes, err
}

// takeBatches returns the number of texts in each request since it was last called.
func (s *service) takeBatches() (counts []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, inputs := range s.requests {
		counts = append(counts, len(inputs))
	}
	s.requests = nil
	return counts
}

func refusing(status int, body string, when func(inputs []string) bool) answerFunc {
	return func(w http.ResponseWriter, inputs []string) {
		if when(inputs) {
			http.Error(w, body, status)
			return
		}
		lengths(w, inputs)
	}
}

func over32Texts(inputs []string) bool { return len(inputs) > 32 }

func overBytes(most int) func([]string) bool {
	return func(inputs []string) bool { return len(strings.Join(inputs, "")) > most }
}

func anyOver100Bytes(inputs []string) bool {
	return slices.ContainsFunc(inputs, func(s string) bool { return len(s) > 100 })
}

const (
	teiBatch       = `{"message": "batch size 64 > maximum allowed batch size 32", "type": "Validation"}`
	teiText        = `{"message": "Input validation error: ` + "`inputs`" + ` must have less than 512 tokens. Given: 600", "type": "Validation"}`
	openAITooLarge = `{"error": {"message": "Request too large for m on tokens per min (TPM): Limit 40000, Requested 64021.", "code": "rate_limit_exceeded"}}`
)

func TestARefusedBatchIsSplitAndWhatFittedIsRemembered(t *testing.T) {
	texts := slices.Repeat([]string{strings.Repeat("a", 40), strings.Repeat("a", 60)}, 32)
	for name, answer := range map[string]answerFunc{
		"TEI":          refusing(422, teiBatch, over32Texts),
		"EarlierTEI":   refusing(413, teiBatch, over32Texts),
		"Gemini":       refusing(400, `[{"error": {"message": "at most 32 requests can be in one batch"}}]`, over32Texts),
		"OpenAI":       refusing(429, openAITooLarge, overBytes(2000)),
		"Voyage":       refusing(400, `{"detail": "The max allowed tokens per submitted batch is 120000."}`, overBytes(2000)),
		"AProxy":       refusing(413, `<html>`, overBytes(2000)),
		"UnknownWords": refusing(400, `{"error": "no"}`, over32Texts),
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, answer, nil)
			for _, batches := range [][]int{{64, 32, 32}, {32, 32}} {
				sizes, err := s.sent(t, texts...)
				check.NoError(t, err)
				check.Equal(t, sizes, slices.Repeat([]int{40, 60}, 32))
				check.Equal(t, s.takeBatches(), batches)
			}
		})
	}
}

func TestANewInstanceKnowsWhatFitted(t *testing.T) {
	s := serve(t, refusing(422, teiBatch, over32Texts), nil)
	texts := slices.Repeat([]string{"a"}, 64)
	_, err := s.sent(t, texts...)
	check.NoError(t, err)
	// So large an input has the only instance discarded.
	_, err = s.CountTokens(t.Context(), "", strings.Repeat(" ", 2<<20+1))
	check.NoError(t, err)
	s.takeBatches()
	_, err = s.sent(t, texts...)
	check.NoError(t, err)
	check.Equal(t, s.takeBatches(), []int{32, 32})
}

func TestATextThatTEIRefusesIsCutAndLeavesBatchesAsTheyWere(t *testing.T) {
	s := serve(t, refusing(422, teiText, anyOver100Bytes), nil)
	fits := strings.Repeat("a", 100)
	sizes, err := s.sent(t, "ab", strings.Repeat("a", 120), fits)
	check.NoError(t, err)
	check.Equal(t, sizes, []int{2, 90, 100})
	s.takeBatches()
	_, err = s.sent(t, fits, fits, fits, fits)
	check.NoError(t, err)
	check.Equal(t, s.takeBatches(), []int{4})
}

func TestARefusalThatBlamesNoLengthCutsNoText(t *testing.T) {
	for phrase, answer := range map[string]answerFunc{
		"for a single text":         refusing(429, openAITooLarge, anyOver100Bytes),
		"check the options url and": refusing(400, `{"error": "no such model"}`, anyOver100Bytes),
	} {
		s := serve(t, answer, nil)
		_, err := s.sent(t, strings.Repeat("a", 120), "b")
		if !errors.Is(err, core.ErrEmbedderUnavailable) || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
		check.Equal(t, s.takeBatches(), []int{2, 1})
	}
}

func TestGeminiLeavesOutAnIndexOfZero(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ []string) {
		fmt.Fprint(w, `{"data": [{"embedding": [3, 1]}, {"index": 1, "embedding": [4, 1]}]}`)
	}, nil)
	sizes, err := s.sent(t, "a", "b")
	check.NoError(t, err)
	check.Equal(t, sizes, []int{3, 4})
}

func TestTheTimeoutStartsAnewWithEachAnswer(t *testing.T) {
	var refuse atomic.Bool
	s := serve(t, refusing(429, "", func([]string) bool { return !refuse.Swap(!refuse.Load()) }), func(p *host.Plugin) {
		p.Options["batch_size"], p.Timeout = "1", 1500*time.Millisecond
	})
	// The plugin waits 250 ms for each.
	_, err := s.sent(t, slices.Repeat([]string{"a"}, 8)...)
	check.NoError(t, err)
	check.Equal(t, len(s.takeBatches()), 16)
}

func TestRequestsInFlightAreBounded(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for name, c := range map[string]struct {
		concurrency int64
		queries     bool
		want        int
	}{"ByDefault": {0, false, 4}, "ForDocuments": {2, false, 2}, "ForQueries": {2, true, 2}} {
		t.Run(name, func(t *testing.T) {
			arrived, release := make(chan struct{}, 16), make(chan struct{})
			s := serve(t, func(w http.ResponseWriter, inputs []string) {
				if inputs[0] == "held" {
					arrived <- struct{}{}
					<-release
				}
				lengths(w, inputs)
			}, func(p *host.Plugin) { p.Concurrency = c.concurrency })
			var calls sync.WaitGroup
			defer calls.Wait()
			defer close(release)
			for i := range c.want {
				calls.Go(func() {
					if _, err := s.Embed(t.Context(), core.Texts{Scope: fmt.Sprint(i), Queries: c.queries, Items: []string{"held"}}); err != nil {
						t.Error(err)
					}
				})
				<-arrived
			}
			// The other sort of call has turns of its own, and leaves an instance ready.
			_, err := s.Embed(t.Context(), core.Texts{Queries: !c.queries, Items: []string{"a"}})
			check.NoError(t, err)
			brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			if _, err := s.Embed(brief, core.Texts{Scope: "other", Queries: c.queries, Items: []string{"a"}}); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("one more call gave %v, and should have waited", err)
			}
		})
	}
}

func TestABadConcurrencyIsRefused(t *testing.T) {
	for _, c := range []struct {
		concurrency int64
		hosts       []string
		phrase      string
	}{{64, []string{"a.example"}, ""}, {65, []string{"a.example"}, "from 1 to 64"}, {-1, []string{"a.example"}, "from 1 to 64"}, {1, nil, "no allow_hosts"}} {
		h, err := host.New(host.Options{Plugins: map[string]host.Plugin{"it": {Module: "builtin:openai", Concurrency: c.concurrency, AllowHosts: c.hosts}}})
		if c.phrase == "" {
			check.NoError(t, err)
			check.NoError(t, h.Close())
		} else if err == nil || !strings.Contains(err.Error(), c.phrase) {
			t.Errorf("%d gave %v, want %q", c.concurrency, err, c.phrase)
		}
	}
}
