package endtoend

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/core"
	"searchd/internal/testkit/testbucket"
)

const (
	roundTrip = 50 * time.Millisecond
	wordsOnly = "[defaults]\nembedder = \"none\"\n"
)

func behindProxy(b *testing.B, proxy *testbucket.Proxy) *Server {
	s := New(b, Options{Storage: proxy.Options().URL, Env: proxy.Env(), Config: wordsOnly})
	s.Start()
	return s
}

func BenchmarkClientsOfASlowBucket(b *testing.B) {
	proxy := testbucket.New(b).Proxy(b)
	s := behindProxy(b, proxy)
	proxy.SetLatency(roundTrip)
	var one, many float64
	for b.Loop() {
		one, many = s.upsertRate("one", 1), s.upsertRate("many", 64)
	}
	b.ReportMetric(one, "one-client/s")
	b.ReportMetric(many, "64-clients/s")
	b.ReportMetric(many/one, "ratio")
}

// upsertRate has each client send one new source after another for five
// seconds, and returns the upserts a second.
func (s *Server) upsertRate(scope string, clients int) float64 {
	s.put(scope, "first")
	var (
		done  atomic.Int64
		group errgroup.Group
	)
	began := time.Now()
	for client := range clients {
		group.Go(func() error {
			for time.Since(began) < 5*time.Second {
				if _, err := s.Upsert(s.t.Context(), scope, note(fmt.Sprint(client, "/", time.Now().UnixNano()), "r1", "tea")); err != nil {
					return err
				}
				done.Add(1)
			}
			return nil
		})
	}
	s.must(group.Wait())
	return float64(done.Load()) / time.Since(began).Seconds()
}

// Each round times the first search of a server with no cache, and then a plain
// download of the objects that it fetched.
func BenchmarkColdOpen(b *testing.B) {
	proxy := testbucket.New(b).Proxy(b)
	s := behindProxy(b, proxy)
	s.loadVectors(50_000)
	_, err := s.Compact(b.Context(), scope)
	s.must(err)
	for _, latency := range []time.Duration{0, roundTrip} {
		b.Run(fmt.Sprint("latency=", latency), func(b *testing.B) {
			proxy.SetLatency(latency)
			var (
				opens, downloads []float64
				size             int64
			)
			for b.Loop() {
				for range 5 {
					s.Kill()
					s.loseCache()
					s.Start()
					s.AwaitIdle()
					began := time.Now()
					s.wantSources(scope, "0")
					opens = append(opens, time.Since(began).Seconds())
					var took time.Duration
					size, took = s.downloadPlainly(proxy)
					downloads = append(downloads, took.Seconds())
				}
			}
			b.ReportMetric(float64(size)/1e6, "MB")
			b.ReportMetric(1000*median(opens), "open-ms")
			b.ReportMetric(1000*median(downloads), "download-ms")
			b.ReportMetric(median(opens)/median(downloads), "ratio")
		})
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// loadVectors writes sources with a random vector each. Only the first is about tea.
func (s *Server) loadVectors(sources int) {
	const dimensions, perBatch = 768, 1000
	r := rand.New(rand.NewPCG(1, 2))
	for first := 0; first < sources; first += perBatch {
		var batch core.Batch
		for i := first; i < first+perBatch; i++ {
			u := note(fmt.Sprint(i), "r1", fmt.Sprint("note ", i))
			u.Space = &core.Space{Model: "random", Dimensions: dimensions}
			chunk := &u.Sections[0].Chunks[0]
			if i == 0 {
				chunk.Text = "tea"
			}
			for range dimensions {
				chunk.Vector = append(chunk.Vector, r.Float32()-0.5)
			}
			batch.Ops = append(batch.Ops, core.Op{Upsert: &u})
		}
		_, err := s.Batch(s.t.Context(), scope, batch)
		s.must(err)
	}
}

// downloadPlainly fetches the objects that the cache has copies of into files,
// all ranges at once, with net/http alone and no check of what arrives.
func (s *Server) downloadPlainly(proxy *testbucket.Proxy) (size int64, took time.Duration) {
	const part = 16 << 20
	copies, err := os.ReadDir(filepath.Join(s.cache(), "copies", "segments", scope))
	s.must(err)
	folder := s.t.TempDir()
	defer os.RemoveAll(folder)
	var group errgroup.Group
	began := time.Now()
	for _, entry := range copies {
		info, err := entry.Info()
		s.must(err)
		size += info.Size()
		signed, err := proxy.Client.PresignedGetObject(s.t.Context(), proxy.Name, testbucket.Prefix+"data/"+scope+"/"+entry.Name(), time.Hour, nil)
		s.must(err)
		file, err := os.Create(filepath.Join(folder, entry.Name()))
		s.must(err)
		defer file.Close()
		for offset := int64(0); offset < info.Size(); offset += part {
			request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, signed.String(), nil)
			s.must(err)
			request.URL.Host = strings.TrimPrefix(proxy.Endpoint, "http://") // The Host header stays as it was signed.
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, min(offset+part, info.Size())-1))
			group.Go(func() error { return save(request, io.NewOffsetWriter(file, offset)) })
		}
	}
	s.must(group.Wait())
	return size, time.Since(began)
}

func save(request *http.Request, to io.Writer) error {
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusPartialContent {
		return errors.New(answer.Status)
	}
	_, err = io.CopyBuffer(to, answer.Body, make([]byte, 256<<10))
	return err
}
