package endtoend

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkBesideCostlySearches times a search of a one-source scope, and a small one of the
// large scope itself, while 64 clients with another key repeat a costly search of 200,000 sources.
func BenchmarkBesideCostlySearches(b *testing.B) {
	greedy := strings.Repeat("g", 32)
	s := New(b, Options{Config: wordsOnly + "[[keys]]\ntoken = { env = \"GREEDY\" }\nscopes = [\"*\"]\naccess = \"read\"\n", Env: []string{"GREEDY=" + greedy}})
	s.Start()
	s.fillShop(20)
	s.mustSend(largeRequest{route: "POST /v1/{scope}/compact", scope: shopScope})
	s.mustSend(largeRequest{route: "POST /v1/{scope}/upsert", scope: smallScope(0), body: asJSON(func() any { return product(0) })})
	small := []largeRequest{largeSearch("", smallScope(0), object{"q": "tea"}), largeSearch("", shopScope, object{"q": "b7"})}
	for _, costly := range costlySearches {
		b.Run(costly.name, func(b *testing.B) {
			began := time.Now()
			s.mustSend(costly)
			alone := time.Since(began)
			stop := s.repeat(b, greedy, costly)
			var took []time.Duration
			for b.Loop() {
				time.Sleep(20 * time.Millisecond)
				began := time.Now()
				s.mustSend(small[len(took)%len(small)])
				took = append(took, time.Since(began))
			}
			stop()
			slices.Sort(took)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*alone.Seconds(), "costly-alone-ms")
			b.ReportMetric(1000*took[len(took)/2].Seconds(), "median-ms")
			b.ReportMetric(1000*took[len(took)-1].Seconds(), "slowest-ms")
		})
	}
}

// repeat has atOnce clients send a request again and again, until it is stopped.
func (s *Server) repeat(b *testing.B, token string, r largeRequest) (stop func()) {
	var stopped atomic.Bool
	var clients sync.WaitGroup
	for range atOnce {
		clients.Go(func() {
			for !stopped.Load() {
				status, answer, err := s.sendLarge(token, r)
				if err != nil || !isOrderly(status, string(answer)) {
					b.Error(status, string(answer), err)
					return
				}
				if status == http.StatusTooManyRequests {
					time.Sleep(time.Second) // as Retry-After says
				}
			}
		})
	}
	return func() {
		stopped.Store(true)
		clients.Wait()
	}
}
