package endtoend

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core"
	"searchd/internal/testkit/tinybert"
)

var soakFor = flag.Duration("soak", time.Minute, "how long BenchmarkSoak runs")

// The load replaces and deletes among a fixed set of ids, so the content levels off,
// and whatever else keeps growing is a leak.
const (
	soakSources = 30_000
	soakTenants = 300
	soakPeriods = 6
)

var soakSpace = &core.Space{Model: "random", Dimensions: 128}

func soakText(r *rand.Rand, words int) string {
	var text strings.Builder
	for range words {
		fmt.Fprintf(&text, "w%d ", int(r.ExpFloat64()*2000))
	}
	return text.String()
}

func soakVector(r *rand.Rand) (v core.Vector) {
	for range soakSpace.Dimensions {
		v = append(v, float32(r.NormFloat64()))
	}
	return v
}

func soakSource(r *rand.Rand, id int) *core.Upsert {
	u := note(fmt.Sprint(id), "", soakText(r, 60))
	u.Space, u.Fields, u.Sections[0].Chunks[0].Vector = soakSpace, core.Fields{"group": int64(r.IntN(50))}, soakVector(r)
	return &u
}

// soakRequest sends one of: searches, writes and deletes in one large scope, and the
// same with drops among small ones, whose text goes through plugins.
func (s *Server) soakRequest(ctx context.Context, r *rand.Rand) (err error) {
	tenant := fmt.Sprint("tenant-", r.IntN(soakTenants))
	switch n := r.IntN(1000); {
	case n < 600:
		q := core.Query{Q: soakText(r, 3), Vector: soakVector(r), Space: soakSpace, Prefix: n%7 == 0}
		if n%3 == 0 {
			q.Filter, q.Facets = core.Filter{"group": int64(r.IntN(50))}, []string{"group"}
		}
		_, err = s.Search(ctx, "large", q)
	case n < 750:
		_, err = s.Search(ctx, tenant, core.Query{Q: soakText(r, 2)})
	case n < 900:
		_, err = s.Upsert(ctx, "large", *soakSource(r, r.IntN(soakSources)))
	case n < 940:
		_, err = s.Delete(ctx, "large", core.Delete{Source: fmt.Sprint(r.IntN(soakSources))})
	case n < 995:
		_, err = s.Upsert(ctx, tenant, core.Upsert{Source: fmt.Sprint(r.IntN(5)), MediaType: "text/markdown", Text: new("# Note\n\n" + soakText(r, 20))})
	default:
		_, err = s.Drop(ctx, tenant)
	}
	return err
}

var soakGauges = []string{"heap MB", "anonymous MB", "mappings", "descriptors", "goroutines", "disk MB"}

func (s *Server) gauges() []float64 {
	metrics := s.scrape()
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	maps, mapsErr := os.ReadFile(fmt.Sprintf("/proc/%d/maps", s.process.Process.Pid))
	s.must(errors.Join(statusErr, mapsErr))
	anonymousKiB, err := strconv.ParseFloat(string(regexp.MustCompile(`RssAnon:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	s.must(err)
	var disk int64
	_ = filepath.WalkDir(s.Storage, func(_ string, entry fs.DirEntry, err error) error { // Files come and go meanwhile.
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				disk += info.Size()
			}
		}
		return nil
	})
	return []float64{
		metrics["go_memstats_heap_inuse_bytes"] / 1e6, anonymousKiB * 1024 / 1e6, float64(strings.Count(string(maps), "\n")),
		metrics["process_open_fds"], metrics["go_goroutines"], float64(disk) / 1e6,
	}
}

func BenchmarkSoak(b *testing.B) {
	s := New(b, Options{Config: fmt.Sprintf(`
defaults = { embedder = "tiny", erase_within = "30s" }
plugins.tiny = { module = "builtin:bert", options = { model = %q } }`, tinybert.Write(b, tinybert.New(1).Files()))})
	s.Start()
	r := rand.New(rand.NewPCG(1, 1))
	for from := 0; from < soakSources; from += 1000 {
		var batch core.Batch
		for id := from; id < from+1000; id++ {
			if id%5 > 0 { // About as many as writes and deletes leave.
				batch.Ops = append(batch.Ops, core.Op{Upsert: soakSource(r, id)})
			}
		}
		_, err := s.Batch(b.Context(), "large", batch)
		s.must(err)
	}

	ctx, stop := context.WithCancel(b.Context())
	var clients sync.WaitGroup
	var answered atomic.Int64
	defer clients.Wait()
	defer stop()
	for client := range uint64(8) {
		clients.Go(func() {
			r := rand.New(rand.NewPCG(2, client))
			for range time.Tick(25 * time.Millisecond) {
				if err := s.soakRequest(ctx, r); ctx.Err() != nil {
					return
				} else if err != nil {
					b.Error(err)
				}
				answered.Add(1)
			}
		})
	}
	for b.Loop() {
		fmt.Printf("| until | requests | %s |\n", strings.Join(soakGauges, " | "))
		for period := range time.Duration(soakPeriods) {
			const samples = 61
			readings := make([][]float64, len(soakGauges))
			for range samples {
				time.Sleep(*soakFor / soakPeriods / samples)
				for i, value := range s.gauges() {
					readings[i] = append(readings[i], value)
				}
			}
			fmt.Printf("| %v | %d |", (period+1)**soakFor/soakPeriods, answered.Load())
			for _, values := range readings {
				slices.Sort(values)
				fmt.Printf(" %.0f (%.0f) |", values[samples/2], values[samples-1])
			}
			fmt.Println()
		}
	}
}
